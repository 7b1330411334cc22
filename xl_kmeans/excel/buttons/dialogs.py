"""What a button shows and asks before it writes: in boxes on Windows, in the pane in Lite."""

import re
from collections.abc import Mapping, Sequence
from typing import Protocol

from xl_kmeans.core.base.messages import KMeansError, tr, tr_as, tr_later
from xl_kmeans.excel.buttons.existing_formulas import SecondAnswer, second_answer
from xl_kmeans.excel.buttons.press import FIRST_OPTIONS, Press, WritePlan
from xl_kmeans.excel.buttons.setting_places import steps_to_set
from xl_kmeans.sheet.jobs.followed_columns import LostSettings
from xl_kmeans.sheet.jobs.remembered import options_text
from xl_kmeans.sheet.options.job_options import OPTIONS, read_options, typed_options
from xl_kmeans.sheet.tables.question import Question

_FIRST_QUESTIONS = {
    "cluster": tr_later("How many clusters? Leave this blank to have the number chosen for you."),
    "grade": tr_later(
        "The weight of each score column, left to right, such as 4,2,1,3. "
        "Leave this blank for the weights that the sheet states, or else equal ones."
    ),
    "choose_k": tr_later("The largest number of clusters to try. Leave this blank for the default."),
}
_EXAMPLES = {"grade": "full_marks=100,50,20; missing=zero", "cluster": "scaling=zscore; columns=B:D"}
# Excel's input box takes 255 characters as its prompt, and as many as its text.
_LONGEST_PROMPT = 255
_BOXFUL = re.compile(r".{1,230}(?:[,;]|\Z)|.{1,230}", re.DOTALL)
# A message box has no scroll bar, and its buttons must stay on the screen.
_MOST_CHARACTERS = 2000


class Dialogs(Protocol):
    def ask(self, title: str, question: str, offered: str) -> str | None:
        """The text in the box; None for Cancel."""

    def confirm(self, title: str, message: str) -> bool | None:
        """Yes or No; None for Cancel."""

    def warn(self, title: str, message: str) -> bool:
        """Whether the user goes on."""


async def converse(press: Press, dialogs: Dialogs) -> Sequence[str]:
    """Asks until the user agrees with what was read, then writes. Returns the last lines to show."""
    titles = {"cluster": tr("Cluster"), "grade": tr_as("button", "Grade"), "choose_k": tr("Choose k")}
    title, first = titles[press.button], FIRST_OPTIONS[press.button]
    if press.answering:
        plan = await _plan(press, {})
        return await press.write(plan) if _confirm(dialogs, title, plan, tr("Write this report?")) else ()
    options = press.remembered()
    answer = _edit(dialogs, title, tr(_FIRST_QUESTIONS[press.button]), str(options.pop(first, "")))
    if answer is None:
        return ()
    typed: str | None = typed_options({first: answer, **options} if answer.strip() else options)
    asked: set[str] = set()
    while typed is not None:
        try:
            plan = await _plan(press, press.changed(read_options(typed), asked))
        except SecondAnswer:
            raise
        except Question as question:
            asked |= question.suggested.keys()
            prompt = "\n".join([*question.doubts, tr("Check these options, and press OK.")])
            typed = _edit(dialogs, title, prompt, typed_options(read_options(typed) | question.suggested))
        except KMeansError as error:
            if isinstance(error, LostSettings):
                asked |= error.earlier.keys()
                typed = typed_options(read_options(typed) | read_options(options_text(error.earlier)))
            typed = _edit(dialogs, title, tr("{error}\nChange the options, or cancel.", error=error), typed)
        else:
            agreed = _confirm(dialogs, title, plan, tr("Write this? Choose No to change the options first."))
            if agreed:
                return await press.write(plan)
            example = _EXAMPLES.get(press.button, _EXAMPLES["cluster"])
            prompt = tr("The options, such as\n{example}\nHelp lists them all.", example=example)
            typed = None if agreed is None else _edit(dialogs, title, prompt, typed)
    return ()


async def fill_in_form(press: Press, answer: str, typed: str, write: bool) -> Sequence[str]:
    """Lite's form, which a script cannot fill in: a question ends with the whole text for its options box."""
    try:
        plan = await _plan(press, press.options(answer, typed))
    except Question as question:
        suggested = dict(question.suggested)
        if answer.strip() and FIRST_OPTIONS[press.button] in suggested:
            message = tr_later(
                "{doubts}; check this, empty the first box and put it under options: {options}"
            )
        else:
            message = tr_later("{doubts}; check this and put it under options: {options}")
        options = typed_options(read_options(typed) | suggested)
        raise KMeansError(message, doubts=tr("; ").join(question.doubts), options=options) from None
    if not write:
        return (*plan.lines, tr("Nothing is written yet. If this is right, tick write and run it again."))
    return (*plan.lines, *await press.write(plan))


async def _plan(press: Press, given: Mapping[str, object]) -> WritePlan:
    """A table that a formula answers takes its settings from the formula, so no box is offered for them."""
    formula = press.answering
    if formula and given and given.keys() <= OPTIONS[press.button].keys() - {"like"}:
        steps = await steps_to_set(press, formula, given)
        raise second_answer(press.button, formula.cell, tr("empty the boxes, then {steps}", steps=steps))
    try:
        return await press.plan(given)
    except Question as question:
        if formula and not given:
            steps = await steps_to_set(press, formula, question.suggested)
            doubts = tr("; ").join(question.doubts)
            message = tr_later("{doubts}; check this, then {steps}")
            raise SecondAnswer(message, doubts=doubts, steps=steps) from None
        if press.formulas:  # if the answer would be refused, say so now
            try:
                await press.plan({**given, **question.suggested})
            except KMeansError as error:
                if isinstance(error, SecondAnswer):
                    raise
        raise


def _confirm(dialogs: Dialogs, title: str, plan: WritePlan, question: str) -> bool | None:
    return dialogs.confirm(title, "\n".join([*_on_one_screen(plan.lines), "", question]))


def _edit(dialogs: Dialogs, title: str, prompt: str, text: str) -> str | None:
    """A prompt too long for the box is shown before it, and a text too long is edited a part at a time."""
    if len(prompt) > _LONGEST_PROMPT:
        if not dialogs.warn(title, "\n".join(_on_one_screen(prompt.split("\n")))):
            return None
        prompt = prompt.rpartition("\n")[2][:_LONGEST_PROMPT]
    parts, edited = _BOXFUL.findall(text) or [""], ""
    for number, part in enumerate(parts, 1):
        numbered = tr("{title}, part {number} of {count}", title=title, number=number, count=len(parts))
        answer = dialogs.ask(numbered if len(parts) > 1 else title, prompt, part)
        if answer is None:
            return None
        edited += answer
    return edited


def _on_one_screen(lines: Sequence[str]) -> list[str]:
    shown, room = list[str](), _MOST_CHARACTERS
    for line in lines:
        if room < 0:
            return [*shown, tr("And {count:,} more.", count=len(lines) - len(shown))]
        shown.append(line[:_MOST_CHARACTERS])
        room -= max(len(line), 60)
    return shown
