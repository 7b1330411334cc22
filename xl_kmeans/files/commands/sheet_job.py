"""Grading or clustering one sheet of a workbook. In the copy, values take the place of our formulas."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from xl_kmeans.core.base.messages import KMeansError, listed, tr, tr_later
from xl_kmeans.files.formulas.calls import LiveFormula, reads
from xl_kmeans.files.formulas.evaluate import Evaluator
from xl_kmeans.files.formulas.live_table import LiveTable, settings_in
from xl_kmeans.files.formulas.patched_cells import Patch
from xl_kmeans.files.formulas.places import Place, PlaceIndex
from xl_kmeans.files.formulas.plain_values import (
    TABLE,
    cell_arguments,
    former_arguments,
    former_constants,
    name_arguments,
    outdated_values,
    renewed_values,
)
from xl_kmeans.files.formulas.recalc import Recalculation
from xl_kmeans.files.formulas.stale import OrdinaryFormulas
from xl_kmeans.files.read.earlier_report import earlier_report
from xl_kmeans.files.read.workbook import Workbook
from xl_kmeans.files.write.editor import Editor
from xl_kmeans.files.write.print_setup import set_up_printing
from xl_kmeans.files.write.workbook_results import apply, apply_report, replaced_report
from xl_kmeans.sheet.cells.address import SHEET_COLUMNS, SHEET_ROWS, Area, column_letters
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.cells.ownership import mark_name, marked, written_areas
from xl_kmeans.sheet.jobs.job import Frozen, Job
from xl_kmeans.sheet.jobs.moved_figures import STILL_READ, have_moved
from xl_kmeans.sheet.jobs.outcome import Outcome
from xl_kmeans.sheet.jobs.remembered import options_text, range_to_remember
from xl_kmeans.sheet.jobs.result_plan import CLEARED
from xl_kmeans.sheet.jobs.run_job import run_job
from xl_kmeans.sheet.jobs.run_record import EarlierReport
from xl_kmeans.sheet.tables.earlier_results import result_areas

_MODEL_REPLACES = tr_later("The formulas in {cells} cannot follow that model, so the copy leaves them out.")
_RANGE_REPLACES = tr_later("The formulas in {cells} cannot follow that range, so the copy leaves them out.")
_VALUES = tr_later(
    "The copy holds values in place of the KMEANS_ formulas, so that it opens anywhere; recalc keeps them."
)
_FORMER_SETTINGS = tr_later("Settings kept from the formula that these values replaced: {settings}.")
_MORE_BELOW = tr_later("The formulas read only {cells}, but there are more numbers below it.")
_MORE_BESIDE = tr_later("The formulas read only {cells}, but there are more numbers beside it.")
_CHECK = tr_later("The formulas in {cells} read {report!r}, which was replaced; check them.")


class Request(NamedTuple):
    job: Job
    options: Mapping[str, object]
    say: Callable[[str], None]
    within: Area | None = None
    frozen: Frozen = Frozen()
    report: EarlierReport | None = None
    untouched: bool = False
    stated: Mapping[str, object] | None = None
    as_text: bool = False  # whether the output is a text file

    def run(self, grid: Grid) -> Outcome:
        return run_job(
            self.job.name,
            grid,
            self.options,
            within=self.within,
            model=self.frozen.rows,
            earlier=self.frozen.earlier,
            report=self.report,
            untouched=self.untouched,
            stated=self.stated,
            say=self.say,
        )


class SheetJob:
    """Runs the job when created. KMEANS_ formulas that already do that job supply the default settings."""

    def __init__(
        self, workbook: Workbook, sheet: str, formulas: Sequence[LiveFormula], request: Request
    ) -> None:
        report, untouched = earlier_report(workbook, sheet, request.job.name)
        report = replace(report, is_copied=False) if report and request.as_text else report
        self._request = request._replace(report=report, untouched=untouched)
        self._workbook, self._sheet, self._stored_formulas = workbook, sheet, formulas
        self._live = LiveTable.find(request.job.name, formulas, sheet, request.within)
        self._others = [it for it in formulas if not self._live or it not in self._live.formulas]
        self._edits: list[Patch] = []
        # Notes are worded after the run, whose settings may name another language.
        self._changes: list[Callable[[], str]] = []  # on what becomes of the formulas
        self._notes: list[Callable[[], str]] = []
        self._arguments: dict[str, Place] = {}  # the table and the settings cells
        self._is_blocked = False  # whether something was typed where the formula's results go
        self._was_given_range = request.within is not None
        if self._live:
            self._take_settings(self._live)
        elif not request.frozen.rows:
            self._take_settings_cells()
        self._grid = self._with_typed_formulas(self._evaluated_grid() if formulas else workbook.grid(sheet))
        self.outcome = self._run()

    def notes(self) -> list[str]:
        return [note() for note in self._notes]

    def store(self, editor: Editor) -> list[str]:
        """Make the changes, and return notes on them."""
        notes = [note() for note in self._notes + self._changes]
        notes += self._settle_readers(editor)
        outcome, sheet, live = self.outcome, self._sheet, self._live
        outdated = dict(outdated_values(self._workbook, sheet, outcome))
        edits = [*self._edits, *map(Patch, outdated.values())]
        for edit in edits:
            editor.clear(*edit.place)
        for name in outdated:
            editor.define(name, None, sheet)
        if self._needs_columns:
            notes += apply(editor, sheet, outcome)
            edits += [Patch(Place(sheet, area)) for area in outcome.stale]
            for column in outcome.columns:
                area = outcome.area._replace(left=column.place, right=column.place + 1)
                edits.append(Patch(Place(sheet, area), [column.cells]))
            if live and live.data.area.left < outcome.area.left and not outcome.columns[0].is_form:
                data = live.data.area  # it must not take in the new columns
                self._live = live.reading(data._replace(right=min(data.right, outcome.area.left)))
        else:
            apply_report(editor, sheet, outcome)
        renewed = self._renew(editor, outdated, edits)
        results = PlaceIndex(edit.place for edit in (*edits, *renewed) if edit.columns)
        if cleared := [place for place in outdated.values() if not results.first(place)]:
            notes.append(tr(CLEARED, cells=listed(cleared)))
        recalculation = self._recalculate([*edits, *renewed])
        recalculation.store(editor, values=True)
        if self._stored_formulas:
            self._name_values(editor, recalculation.evaluator)
            notes.append(tr(_VALUES))
        return [*notes, *recalculation.notes(renewed=(sheet, outcome.job))]

    @property
    def _needs_columns(self) -> bool:
        """A formula that gives each row's result stands in for the result columns."""
        has_columns = self._request.job.name in self._workbook.grid(self._sheet).own_results
        stands_in = self._live and self._live.results and not self._is_blocked
        return not stands_in or has_columns or bool(self._request.options.get("into"))

    def _renew(self, editor: Editor, outdated: Mapping[str, Place], edits: Sequence[Patch]) -> list[Patch]:
        """Work out old reasons and summaries again, if this run's table lies in the formulas' range."""
        table, area = self._arguments.get(TABLE), self.outcome.table.area
        if not (outdated and table and table.area.overlap(area) == area) or self._was_given_range:
            return []
        evaluator = Evaluator(self._workbook, (), edits)
        return list(renewed_values(editor, self.outcome, table, outdated, evaluator))

    def _name_values(self, editor: Editor, evaluator: Evaluator) -> None:
        """Keep the next run from reading the values of our formulas as data."""
        sheet, job, live = self._sheet, self._request.job.name, self._live
        if live:
            name_arguments(editor, job, self._arguments | {TABLE: live.data})
        spills = [evaluator.spills[it.cell] for it in self._others if it.cell in evaluator.spills]
        spills = [patch for patch in spills if patch.place != patch.place.corner]
        areas = [it.place.area for it in spills if it.place.sheet == sheet]
        used = marked([*self._grid.own_results, *self.outcome.names], job, "kept").values()
        for number, area in enumerate(areas, max(used, default=0) + 1):
            editor.define(mark_name(job, "kept", number), area.reference(sheet), sheet)
        if live and live.results and not self._needs_columns:
            within = range_to_remember(self._grid, live.data.area)
            editor.define(mark_name(job, "range"), within and within.reference(sheet), sheet)
            results = evaluator.spills[live.results.cell].place.area
            set_up_printing(editor, sheet, replace(self.outcome, area=results, columns=()))

    def _settle_readers(self, editor: Editor) -> list[str]:
        """Formulas that read the earlier report follow the new one, unless they would show other figures."""
        if not (report := replaced_report(editor, self._sheet, self.outcome)):
            return []
        whole = [Place(report, Area(0, 0, SHEET_ROWS, SHEET_COLUMNS))]
        formulas = OrdinaryFormulas(self._workbook, replaced=whole)
        if not (readers := formulas.stale(whole)):
            return []
        cells = listed([it.place.corner for it in readers], most=5)
        own_cells = {formula.cell for formula in self._stored_formulas}  # these find a model by its label
        readers = [it for it in readers if it.place.corner not in own_cells]
        read = (place.area for place in formulas.inputs(readers) if place.sheet == report)
        if have_moved(read, self._workbook.grid(report), self.outcome.report):
            made = self.outcome.report
            self.outcome = replace(self.outcome, replaces_report=False, make_report=lambda: made)
            return [tr(STILL_READ, cells=cells, report=report)]
        for place, formula in readers:
            editor.forget_value(place.sheet, formula)
        return [tr(_CHECK, cells=cells, report=report)]

    def _recalculate(self, edits: Sequence[Patch]) -> Recalculation:
        formulas = [*self._others, *(self._live.formulas if self._live else ())]
        try:
            return Recalculation(self._workbook, formulas, self._request.say, edits)
        except KMeansError as problem:
            places = (place for it in self._stored_formulas for place in (it.cell, *reads(it.expression)))
            if not formulas or any(place.sheet == self._sheet for place in places):
                raise
            self._others, self._stored_formulas = [], ()  # they have nothing to do with this sheet
            self._changes.append(
                partial(tr, tr_later("Not brought up to date: {problems}."), problems=problem)
            )
            return self._recalculate(edits)

    def _take_settings(self, live: LiveTable) -> None:
        """The flags overrule the formulas' settings, for the formulas too."""
        request, evaluator = self._request, Evaluator(self._workbook, self._stored_formulas)
        spills = PlaceIndex(formula.stored_place for formula in self._stored_formulas)
        if any(spills.first(place) for it in live.formulas[0].call.arguments[1:] for place in reads(it)):
            evaluator.run(request.say)
        settings, within = settings_in(live.job, live.arguments, evaluator), request.within or live.data.area
        if request.frozen.rows:
            reading = [
                it.name for it in request.job.options.values() if it.reads_table and not it.names_columns
            ]
            settings = {name: raw for name, raw in settings.items() if name in reading}
        options = {**settings, **request.options, "fresh": True}
        self._arguments = {} if request.frozen.rows else cell_arguments(live)
        stated = settings_in(live.job, self._arguments, evaluator) if self._arguments else None
        self._request = request._replace(options=options, within=within, stated=stated)
        if request.frozen.rows or within.top != live.data.area.top:
            self._live, self._edits = None, [Patch(formula.stored_place) for formula in live.formulas]
            message = _MODEL_REPLACES if request.frozen.rows else _RANGE_REPLACES
            self._changes.append(lambda: tr(message, cells=live))
        else:
            self._live = live.reading(within).with_settings(options, evaluator)
            cell = live.formulas[0].cell
            self._notes.append(
                lambda: tr("The formula in {cell} supplied the default range and settings.", cell=cell)
            )

    def _take_settings_cells(self) -> None:
        """In a copy with values, the cells that the formulas read are still the table's settings."""
        request, job = self._request, self._request.job.name
        arguments = former_arguments(self._workbook, self._sheet, job)
        table, *cells = arguments.values() or [None]
        if not (table and table.area.overlap(request.within or table.area)):
            return
        self._arguments, evaluator = arguments, Evaluator(self._workbook, ())
        if cells:
            self._request = request._replace(stated=settings_in(job, arguments, evaluator))
            self._notes.append(
                lambda: tr("The cells {cells} supplied the default settings.", cells=listed(cells))
            )
        # Settings typed into the formulas count on the first run only; then the report's record holds them.
        is_first = not request.report and not request.options.get("fresh")
        if is_first and (constants := former_constants(self._workbook, self._sheet, job)):
            settings = settings_in(job, {TABLE: table, **constants}, evaluator)
            self._request = self._request._replace(options={**settings, **request.options})
            self._notes.append(lambda: tr(_FORMER_SETTINGS, settings=options_text(settings)))

    def _evaluated_grid(self) -> Grid:
        """The sheet with the results of our formulas, which are not data."""
        evaluator = self._recalculate(self._edits).evaluator
        self._is_blocked = bool(self._live and self._live.formulas[0].cell in evaluator.blocked)
        grid, ours = evaluator.cells.sheet(self._sheet), evaluator.spills.items()
        spills = {str(cell): patch.place.area for cell, patch in ours if cell.sheet == self._sheet}
        return replace(grid, own_results={**grid.own_results, **spills})

    def _with_typed_formulas(self, grid: Grid) -> Grid:
        """A formula among our results is the user's, whatever value it stores. So is one in their form."""
        job, ours = self._request.job.name, {formula.cell for formula in self._stored_formulas}
        areas = written_areas(grid.own_results, job)
        if job in grid.own_results:  # the user may have put columns of their own between ours
            areas[:1] = result_areas(grid, job).values()
        formulas = self._workbook.formulas(self._sheet, lambda run: any(map(run.cells.overlap, areas)))
        cells = (formula.cells for formula in formulas)
        typed = [
            it for it in cells if any(map(it.overlap, areas)) and Place(self._sheet, it).corner not in ours
        ]
        return replace(grid, reserved=(*grid.reserved, *typed)) if typed else grid

    def _run(self) -> Outcome:
        grid, live = self._grid, self._live
        if live is None:
            return self._request.run(grid)
        data = live.data.area
        for note in (
            () if self._was_given_range else _outgrown_notes(grid, data, [*grid.own_results.values()])
        ):
            if data.bottom == SHEET_ROWS and not live.results:  # a wider table was pasted into a template
                first, extra = column_letters(data.left), column_letters(data.right)
                raise KMeansError(
                    "there are numbers in column {extra}, which the formulas in {cells} do not read; "
                    "name the table's columns with --range, such as {first}:{extra}",
                    extra=extra,
                    cells=live,
                    first=first,
                )
            self._notes.append(partial(tr, note, cells=live.data))
        if not self._needs_columns:
            # No columns will be placed, so what stands beside the table is no concern.
            columns = {index: column for index, column in grid.columns.items() if index < data.right}
            grid = replace(grid, columns=columns, reserved=())
        return self._request.run(grid)


def _outgrown_notes(grid: Grid, data: Area, ours: Sequence[Area]) -> Iterator[str]:
    """A message for each side on which a table has outgrown the range of its formulas."""
    below = data._replace(top=data.bottom, bottom=data.bottom + 1)
    beside = data._replace(left=data.right, right=data.right + 1)
    for note, edge in [(_MORE_BELOW, below), (_MORE_BESIDE, beside)]:
        cells = edge.overlap(grid.area)
        if cells and not any(map(cells.overlap, ours)):
            columns = (grid.column(at, cells.top, cells.bottom) for at in range(cells.left, cells.right))
            if any(np.isfinite(column.numbers).any() for column in columns):
                yield note
