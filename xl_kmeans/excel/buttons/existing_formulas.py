"""A table that a formula already answers gets a report with that formula's settings, and no second answer."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from xl_kmeans.core.base.messages import KMeansError, tr, tr_later
from xl_kmeans.excel.buttons.defined_names import Target
from xl_kmeans.excel.buttons.host import Host
from xl_kmeans.excel.buttons.stated_settings import stated_settings
from xl_kmeans.sheet.cells.address import Area, bounding, cell_address, parse_reference
from xl_kmeans.sheet.cells.formula_tokens import Token, tokens
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.functions.catalog import FUNCTIONS
from xl_kmeans.sheet.functions.declaration import Function
from xl_kmeans.sheet.jobs.outcome import Outcome

_ALREADY_ANSWERED = {
    "grade": tr_later("the formula in {cell} already grades this table; {remedy}"),
    "cluster": tr_later("the formula in {cell} already clusters this table; {remedy}"),
}


class SecondAnswer(KMeansError):
    """No option can lift this refusal."""


class AnsweringFormula(NamedTuple):
    cell: str
    data: Area
    settings: dict[str, object]
    function: Function
    arguments: Mapping[str, Target | str | float]  # those after the data that were not left out

    def view(self, grid: Grid) -> Grid:
        """The sheet as the formula sees it: the values in its columns, and nothing else."""
        columns = {
            at: column for at, column in grid.columns.items() if self.data.left <= at < self.data.right
        }
        return replace(Grid(grid.area, columns), sheet=grid.sheet)


async def answering_formula(
    host: Host, job: str, grid: Grid, formulas: Mapping[Area, str], around: tuple[int, int]
) -> AnsweringFormula | None:
    """The formula beside this cell's table, if it is one call whose arguments are plain values or ranges."""
    for spill, formula in formulas.items():
        _, call, *words = tokens(formula)
        function, arguments = _function_of(call, job), _plain_arguments(words)
        if not (function and arguments and (first := arguments[0]) and first.kind == "area"):
            continue
        data = Area.parse(first.text)
        if first.sheet not in (None, grid.sheet) or not bounding([data, spill]).holds(*around):
            continue
        pairs = zip(function.arguments[1:], arguments[1:], strict=False)
        given = {argument.name: _value(word, str(grid.sheet)) for argument, word in pairs if word}
        if (settings := await stated_settings(host, job, data, given)) is not None:
            return AnsweringFormula(cell_address(spill.top, spill.left), data, settings, function, given)
    return None


def refuse_second_answer(formulas: Mapping[Area, str], outcome: Outcome) -> None:
    for spill, formula in formulas.items():
        words = list(tokens(formula))
        for word, argument, after in zip(words, words[1:], words[2:], strict=False):
            if _function_of(word, outcome.job) and _may_read(argument, after, outcome):
                remedy = tr("change its settings, or delete it to get plain values and a report")
                cell = cell_address(spill.top, spill.left)
                raise second_answer(outcome.job, cell, remedy)


def second_answer(job: str, cell: str, remedy: str) -> SecondAnswer:
    return SecondAnswer(_ALREADY_ANSWERED[job], cell=cell, remedy=remedy)


def _function_of(word: Token, job: str) -> Function | None:
    """A host may put its namespace in front of the function's name."""
    answering = (it for it in FUNCTIONS.values() if it.job == job and it.per_row)
    return next((it for it in answering if word.kind == "function" and word.text.endswith(it.name)), None)


def _plain_arguments(words: list[Token]) -> list[Token | None] | None:
    """One token for each argument, or None for one left out. `{4,2,1}` becomes the text `4,2,1`."""
    found: list[Token | None] = [None]
    rest = iter(words[:-1])
    for word in rest:
        if word.text == ",":
            found.append(None)
            continue
        if word.text == "{":
            inside = list(takewhile(lambda it: it.text != "}", rest))
            if any(it.kind != "number" and it.text != "," for it in inside):
                return None
            word = word._replace(kind="text", text=f'"{"".join(it.text for it in inside)}"')
        if found[-1] or word.kind not in ("area", "number", "text"):
            return None
        found[-1] = word
    return found


def _value(word: Token, sheet: str) -> Target | str | float:
    if word.kind == "area":
        return Target(word.sheet or sheet, Area.parse(word.text))
    return float(word.text) if word.kind == "number" else word.text[1:-1].replace('""', '"')


def _may_read(argument: Token, after: Token, outcome: Outcome) -> bool:
    """A name or an expression may stand for any cells."""
    if argument.sheet not in (None, outcome.table.grid.sheet):
        return False
    found = parse_reference(argument.text) if argument.kind == "area" and after.text in (",", ")") else None
    return found is None or found[1].overlap(outcome.table.area) is not None
