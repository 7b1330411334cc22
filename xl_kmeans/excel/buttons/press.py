"""What a ribbon button or a Lite script does: read the sheet, plan the results, and write them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from xl_kmeans.core.base.messages import KMeansError, listed, tr
from xl_kmeans.excel.buttons.defined_names import FIRST_CELL, DefinedNames, Target
from xl_kmeans.excel.buttons.earlier_result import find_result
from xl_kmeans.excel.buttons.existing_formulas import (
    AnsweringFormula,
    answering_formula,
    refuse_second_answer,
)
from xl_kmeans.excel.buttons.host import Host, activate, cells_at
from xl_kmeans.excel.buttons.live_output import draw_report, wipe, write_results
from xl_kmeans.excel.buttons.preview import preview
from xl_kmeans.excel.buttons.read_sheet import read_report, read_sheet, report_readers
from xl_kmeans.excel.buttons.stated_settings import stated_settings
from xl_kmeans.sheet.cells.address import Area, bounding, column_letters
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.cells.ownership import free_name, report_name
from xl_kmeans.sheet.jobs.job import Frozen
from xl_kmeans.sheet.jobs.moved_figures import STILL_READ, have_moved
from xl_kmeans.sheet.jobs.outcome import Outcome
from xl_kmeans.sheet.jobs.remembered import options_text
from xl_kmeans.sheet.jobs.result_plan import CLEARED, OUTDATED, area_digest
from xl_kmeans.sheet.jobs.run_job import choose_k_report, run_job
from xl_kmeans.sheet.jobs.run_record import EarlierReport, is_unedited
from xl_kmeans.sheet.jobs.run_settings import asks_afresh, offered_options
from xl_kmeans.sheet.options.job_options import OPTIONS, read_options, typed_options
from xl_kmeans.sheet.reports.report_data import Report

Pieces = tuple[Area, ...]

# The option that each button asks for first.
FIRST_OPTIONS = {"cluster": "k", "grade": "weights", "choose_k": "max_k"}


class WritePlan(NamedTuple):
    lines: tuple[str, ...]  # what was read and found, for the user to check
    report: Report
    replaces_report: bool
    outcome: Outcome | None  # None where no columns are written
    outdated: tuple[Target, ...] = ()  # summaries of ours that the results would contradict


@dataclass(frozen=True)
class Press:
    """Only `write` changes the workbook, and every refusal comes before its first change."""

    host: Host
    button: str
    selection: Pieces
    names: DefinedNames
    grid: Grid
    formulas: Mapping[Area, str]  # our own, by the cells that they fill
    answering: AnsweringFormula | None
    stated: Mapping[str, object] | None  # in the settings cells of a copy that the command made
    report: EarlierReport | None  # of the last press

    @classmethod
    async def read(cls, host: Host, button: str, selection: Pieces) -> "Press":
        host.say(tr("Reading the sheet"))
        names, book = DefinedNames(host), host.sheet.book
        report = names.report_of(host.sheet.name, button)
        # A report that two sheets name is replaced by neither.
        is_own = report and report in book.sheet_names and len(names.reported_on(report, button)) == 1
        report_sheet = book.sheets[report] if report and is_own else None
        host.check_editable(report_sheet)
        grid, formulas = await read_sheet(host, names)
        earlier = await read_report(host, report_sheet) if report_sheet else None
        within, around = _scope(grid, selection)
        answering = await answering_formula(host, button, grid, formulas, around) if around else None
        cells, stated = names.former_arguments(button), None
        if (table := cells.pop("table", None)) and cells:
            results = grid.own_results.get(button, table.area)
            if bounding([table.area, results]).overlap(within or selection[0]):
                stated = await stated_settings(host, button, table.area, cells)
        return cls(host, button, selection, names, grid, formulas, answering, stated, earlier)

    def remembered(self) -> dict[str, object]:
        """The options of the last press on this table, as they would be typed."""
        return dict(self._offered)

    @property
    def _has_settings(self) -> bool:
        """Whether the box, and no settings cells, stands for the settings of the last press."""
        return self.button != "choose_k" and self.report is not None and self.stated is None

    @cached_property
    def _offered(self) -> dict[str, object]:
        if not (self.report and self._has_settings):
            return {}
        found = offered_options(self.button, self.grid, self.report, *_scope(self.grid, self.selection))
        options = read_options(options_text(found))
        return options | {"like": self.report.grid.sheet} if "like" in found else options

    def changed(self, edited: Mapping[str, object], asked: Collection[str] = ()) -> dict[str, object]:
        """The options to run with, once the user has edited the remembered ones. A deleted one is blank.

        `asked` names the options that a later box showed, which could not follow their columns.
        """
        if asks_afresh(edited) or not self._has_settings:
            return dict(edited)
        box, known = {**dict.fromkeys([*self._offered, *asked], ""), **edited}, OPTIONS[self.button]
        changed = {name: value for name, value in box.items() if value != self._offered.get(name)}
        record = self.report and self.report.record
        is_frozen = "model" in edited or bool(record and record.is_frozen)
        picks_columns = any(it.names_columns for it in known.values() if it.name in changed)
        if (picks_columns or len(self.selection) > 1) and not is_frozen:
            # A list in the box is then meant for the columns now picked, not for the last ones.
            changed |= {it.name: box[it.name] for it in known.values() if it.per_column and it.name in box}
        return changed

    def options(self, answer: str, typed: str) -> dict[str, object]:
        """`answer` is the value of the button's first option, and `typed` holds the others."""
        options, first = read_options(typed), FIRST_OPTIONS[self.button]
        if answer.strip():
            if first in options:
                raise KMeansError("{name} is given twice; leave it out of the other options", name=first)
            options[first] = answer
        return options

    async def plan(self, given: Mapping[str, object]) -> WritePlan:
        """An option that is not given keeps its value from the last press, unless `fresh` is among them."""
        plan = await self._plan_results(given)
        if not (self.report and plan.replaces_report):
            return plan
        readers = await report_readers(self.host, name := str(self.report.grid.sheet))
        if not have_moved(chain(*readers.values()), self.report.grid, plan.report):
            return plan
        line = tr(STILL_READ, cells=listed(list(readers), most=5), report=name)
        return plan._replace(lines=(*plan.lines, line), replaces_report=False)

    async def _plan_results(self, given: Mapping[str, object]) -> WritePlan:
        if self.answering and not given:
            return self._plan_report(self.answering)
        options, (within, around) = dict(given), _scope(self.grid, self.selection)
        if len(self.selection) > 1 and not options.get("columns"):
            spans = (
                f"{column_letters(it.left)}:{column_letters(it.right - 1)}" for it in sorted(self.selection)
            )
            options["columns"] = ",".join(spans)
        if self.button == "choose_k":
            self.host.say(tr("Comparing numbers of clusters"))
            report, lines = choose_k_report(self.grid, options, within=within, around=around)
            return WritePlan(lines, report, bool(self.report and is_unedited(self.report)), None)
        frozen = await self._find(options.pop("model", None))
        model, earlier = frozen.rows, frozen.earlier
        if self.button == "cluster" and options.get("like"):
            followed = await self._find(options["like"])
            options["like"], earlier = followed.rows, followed.earlier
        outcome = run_job(
            self.button,
            self.grid,
            options,
            within=within,
            around=around,
            model=model,
            earlier=earlier,
            report=self.report,
            stated=None if model else self.stated,
            say=self.host.say,
        )
        refuse_second_answer(self.formulas, outcome)
        doing, outdated = list(self._doing(outcome, given, is_stated=bool(self.stated and not model))), []
        for place, sealed in self.names.former_summaries(self.button).items() if outcome.stale else ():
            grid = await self.host.values(self.host.sheet.book.sheets[place.sheet])
            if (found := area_digest(grid, place.area)) == sealed:
                outdated.append(place)
                doing.append(tr(CLEARED, cells=place))
            elif found:
                doing.append(tr(OUTDATED, cells=place))
        lines = preview(outcome, doing)
        return WritePlan(lines, outcome.report, outcome.replaces_report, outcome, tuple(outdated))

    async def write(self, plan: WritePlan) -> list[str]:
        """Returns lines for the user."""
        host, book = self.host, self.host.sheet.book
        if plan.outcome:
            await host.check_filter(plan.outcome)
            host.say(tr("Writing the results"))
            write_results(host, plan.outcome, self.names)
        for place in plan.outdated:
            cells_at(book.sheets[place.sheet], place.area).clear_contents()
        host.say(tr("Drawing the report"))
        if self.report and plan.replaces_report:
            sheet = book.sheets[str(self.report.grid.sheet)]
            wipe(sheet)
        else:
            sheet = book.sheets.add(free_name(plan.report.name, book.sheet_names), after=book.sheets[-1])
        self.names.define(report_name(self.button), FIRST_CELL.reference(sheet.name))
        notes = await draw_report(host, sheet, plan.report)
        if plan.outcome:
            activate(host.sheet)
        return [*notes, tr("The report is on the sheet {sheet}.", sheet=sheet.name)]

    def _doing(self, outcome: Outcome, given: Mapping[str, object], is_stated: bool) -> Iterator[str]:
        if is_stated:
            cells = [it for name, it in self.names.former_arguments(self.button).items() if name != "table"]
            yield tr("The cells {cells} supplied the default settings.", cells=listed(cells))
        if filled := {name: value for name, value in given.items() if value != ""}:
            yield tr("Options: {options}", options=typed_options(filled))
        letters = [column_letters(result.place) for result in outcome.columns]
        yield tr("Columns for the results: {letters}.", letters=listed(letters))

    def _plan_report(self, formula: AnsweringFormula) -> WritePlan:
        grid, options = formula.view(self.grid), formula.settings | {"fresh": True}
        outcome = run_job(
            self.button, grid, options, within=formula.data, report=self.report, say=self.host.say
        )
        line = tr(
            "The formula in {cell} gives the settings and the results, so only a report is written.",
            cell=formula.cell,
        )
        return WritePlan(preview(outcome, [line]), outcome.report, outcome.replaces_report, None)

    async def _find(self, place: object) -> Frozen:
        return (
            Frozen() if place is None else await find_result(self.host, self.names, self.button, str(place))
        )


def _scope(grid: Grid, selection: Pieces) -> tuple[Area | None, tuple[int, int] | None]:
    """One cell means the table around it. Columns picked with Ctrl mean the table that spans them."""
    first = selection[0]
    if len(selection) == 1 and (first.height * first.width == 1 or first in grid.merges):
        return None, (first.top, first.left)
    if any((piece.top, piece.bottom) != (first.top, first.bottom) for piece in selection):
        raise KMeansError(
            "the selected pieces cover different rows; select one block, or one cell of the table"
        )
    return first._replace(left=min(p.left for p in selection), right=max(p.right for p in selection)), None
