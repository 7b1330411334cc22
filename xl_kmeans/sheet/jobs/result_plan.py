"""Which cells a run writes and clears. What a person typed or renamed is theirs, and stays."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from xl_kmeans.core.base.arrays import Bools
from xl_kmeans.core.base.messages import KMeansError, in_every_language, listed, tr, tr_later
from xl_kmeans.sheet.cells.address import Area, bounding, cell_address, column_letters
from xl_kmeans.sheet.cells.cell_values import Cell, cell_text
from xl_kmeans.sheet.cells.digests import cell_code, cell_codes, digest
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.cells.ownership import (
    MAIN_RESULT,
    Mark,
    free_name,
    mark_name,
    marked,
    result_index,
    results_name,
)
from xl_kmeans.sheet.jobs.carried_results import Carried
from xl_kmeans.sheet.jobs.forms import FormColumn, check_scale
from xl_kmeans.sheet.jobs.job import Findings
from xl_kmeans.sheet.jobs.outcome import ResultColumn
from xl_kmeans.sheet.jobs.placement import earlier_columns, free_columns
from xl_kmeans.sheet.jobs.run_record import MOST_RECORDED_ROWS, RunRecord, packed
from xl_kmeans.sheet.jobs.typed_cells import Evidence, holds_result, result_codes, spread, unseen_formulas
from xl_kmeans.sheet.tables.earlier_results import ResultAreas, older_results, result_areas

_APART = tr_later(
    "There was no room right beside the table, so the results start in column {column}; "
    "include them when you sort."
)
_TYPED = tr_later(
    "What was typed in {cells} was kept, though the report does not count it. "
    "Clear a cell and run again to get its result back."
)
_THEIRS = tr_later("The earlier results in {cells} were kept, and now count as your own.")
_UNSURE = tr_later(
    "The earlier results in {cells} may have been edited, so they were kept and not read as data; "
    "delete them if you do not need them."
)
_UNKNOWN_SETTINGS = tr_later(
    "The earlier results in {cells} differ from these, and no record gives their settings, so they were "
    "kept. To replace them, repeat this run with those settings, or with the option fresh."
)
OUTDATED = tr_later("The values in {cells} came from a formula and are out of date, but were kept as edited.")
CLEARED = tr_later("The values in {cells} were out of date, and were cleared; the report has the new ones.")
_NUMBER_ASSUMED = tr_later(
    "Column {heading!r} was filled with the number; for the letter, add :band to into."
)


class ResultPlan:
    def __init__(
        self,
        evidence: Evidence,
        found: Findings,
        forms: Sequence[FormColumn],
        translates: bool,
        carried: Carried,
    ) -> None:
        """Earlier headings keep their language unless this run `translates`: formulas may look them up."""
        self._evidence, self._found, self._translates = evidence, found, translates
        self._job, self._table, self._grid = evidence.job.name, evidence.table, evidence.table.grid
        table = self._table
        earlier = earlier_columns(table, self._job)
        self._top = int(table.rows[0]) if table.header_row is None else table.header_row
        self._first = self._top + (table.header_row is not None)
        self._rows = range(self._first, max([table.area.bottom, *(it.bottom for it in earlier.values())]))
        self._codes = [cell_codes(spread(values, table.rows, self._rows)) for values, _, _ in found.columns]
        self._typed: list[tuple[int, int]] = []
        self._carried = carried.cells
        self.columns: list[ResultColumn] = []
        self.stale: list[Area] = []
        self.names: dict[str, Area | None] = dict.fromkeys([*self._marked("seal"), *self._marked("form")])
        self.notes = list(carried.notes)
        self.keeps_earlier = False  # whether earlier results stay as the user's, and so need their report
        self.contradicted: Area | None = None
        if not earlier:
            self._keep(list(result_areas(self._grid, self._job).values()), _THEIRS)
        self._clear_extras()
        self._fill_forms(forms)
        reused = self._reuse(earlier)
        if not forms:
            self._add_columns(reused)
        if (self.keeps_earlier or not evidence.report) and (main := earlier.get(MAIN_RESULT[self._job])):
            then = cell_codes(self._grid.column(main.left, self._rows.start, self._rows.stop))
            differs = (then != self._codes[MAIN_RESULT[self._job]]) & (then != 0)
            differs[[row - self._first for row, place in self._typed if place == main.left]] = False
            self.contradicted = main if differs.any() else None
        self.columns.sort(key=lambda column: column.place)
        self._name_results()
        if self._typed:
            cells = [cell_address(*cell) for cell in sorted(self._typed)]
            self.notes.insert(0, tr(_TYPED, cells=listed(cells)))

    @property
    def area(self) -> Area:
        return Area(self._top, self.columns[0].place, self._table.area.bottom, self.columns[-1].place + 1)

    def typed_in(self, at: int) -> dict[int, Cell]:
        """What was typed in place of this result, by row."""
        places = {it.place for it in self.columns if it.result == at}
        here = {row: self._grid.cell(row, place) for row, place in self._typed if place in places}
        return {**self._carried.get(at, {}), **here}

    @property
    def facts(self) -> dict[str, object]:
        """The findings' facts, with what was typed in place of a result. Text is no number, so it is NaN."""
        facts = dict(self._found.facts)
        for at, name in enumerate(self._evidence.job.cell_facts):
            if not (typed := self.typed_in(at)):
                continue
            values = facts[name] = np.array(facts[name])
            for index in np.flatnonzero(np.isin(self._table.rows, list(typed))).tolist():
                cell = typed[self._table.rows.item(index)]
                number = cell if isinstance(cell, float) else np.nan
                values[index] = cell_text(cell) if values.dtype == object else number
        return facts

    def record(self, settings: RunRecord) -> RunRecord:
        record = replace(settings, headings=[column.heading for column in self.columns])
        is_small, agreed = len(self._table.rows) <= MOST_RECORDED_ROWS, np.array(self._agreed()).T
        marks = self._evidence.marks(self._rows) if is_small or agreed.size else []
        if is_small:
            indexes = self._table.rows - self._first
            record = replace(record, rows=packed([codes[indexes] for codes in (*marks, *self._codes)]))
        if agreed.size:
            record = replace(record, agreed=packed([*(codes[agreed[0]] for codes in marks), *agreed]))
        return record

    def _agreed(self) -> list[tuple[int, int]]:
        """The index and result of each typed cell that this run agrees with, so that it looks like ours."""
        return [
            (row - self._first, at)
            for at, codes in enumerate(self._codes)
            for row, cell in self.typed_in(at).items()
            if cell_code(cell) == codes[row - self._first]
        ]

    def _marked(self, mark: Mark) -> dict[str, int]:
        return marked(self._grid.own_results, self._job, mark)

    @property
    def _recorded_headings(self) -> Sequence[str]:
        report = self._evidence.report
        return report.record.headings if report and report.record else ()

    def _keep(self, areas: Sequence[Area], note: str | None) -> None:
        """Hand these columns to the user. Their names keep them from being read as data."""
        for area in areas:
            used = {*self._marked("kept").values(), *marked(self.names, self._job, "kept").values()}
            self.names[mark_name(self._job, "kept", max(used, default=0) + 1)] = area
        if areas and note:
            whole, self.keeps_earlier = bounding(areas), True
            cells = [whole] if whole.width == len(areas) else sorted(areas)
            self.notes.append(tr(note, cells=listed([area.a1() for area in cells])))

    def _clear_extras(self) -> None:
        """Values such as reasons, which took the place of a formula, would contradict the new results."""
        for name, sealed in self._marked("extra").items():
            area = self._grid.own_results[name]
            if not self.keeps_earlier and area_digest(self._grid, area) == sealed:
                self.stale.append(area)
                self.names[name] = None
            elif not self.keeps_earlier:
                self.notes.append(tr(OUTDATED, cells=area.a1()))

    def _changed(self, places: Mapping[int, int], is_form: bool) -> tuple[dict[int, Bools], bool]:
        """The cells that were or may have been typed, and whether that is certain."""
        rows, typed = self._rows, self._evidence.typed(places, self._rows, is_form)
        changed = {}
        for at, now in result_codes(self._grid, places, rows).items():
            place = places[at]
            changed[at] = (now != self._codes[at]) & (holds_result(now) if typed is None else typed[at])
            if typed is not None and 2 * typed[at].sum() <= len(self._table.rows):
                changed[at] |= typed[at]  # it stays theirs, though this run happens to agree
            changed[at] |= unseen_formulas(self._grid, Area(rows.start, place, rows.stop, place + 1))
        return changed, typed is not None

    def _would_move_unasked(self, places: Mapping[int, int], typed: Mapping[int, Bools]) -> bool:
        """Whether results of ours would change, perhaps only because their settings are lost."""
        if not self._evidence.may_lack_settings:
            return False
        then = result_codes(self._grid, places, self._rows)
        worded = {at for at in then if self._translates and self._found.columns[at][0].dtype == object}
        return any(
            ((then[at] != self._codes[at]) & holds_result(then[at]) & ~typed[at]).any()
            for at in then.keys() - worded
        )

    def _fill_forms(self, forms: Sequence[FormColumn]) -> None:
        grid, places = self._grid, {form.result: form.cells.left for form in forms}
        named = {grid.own_results[name].left: (name, at) for name, at in self._marked("form").items()}
        dropped = [
            grid.own_results[name] for place, (name, _) in named.items() if place not in places.values()
        ]
        self._keep(dropped, _THEIRS)
        if not forms:
            return
        changed, is_certain = self._changed(places, is_form=True)
        is_student = np.zeros(len(self._rows), bool)
        is_student[self._table.rows - self._first] = True
        for form in forms:
            place, at = form.cells.left, form.result
            if place in named and named[place][1] != at:
                raise KMeansError(
                    "column {heading!r} holds other results; clear it first", heading=form.heading
                )
            was_ours = place in named or form.heading in self._recorded_headings
            now = result_codes(grid, {at: place}, self._rows)[at]
            if not (was_ours and is_certain):
                column = Area(self._rows.start, place, self._rows.stop, place + 1)
                taken = ((now != 0) & (now != self._codes[at])) | unseen_formulas(grid, column)
                self._refuse_filled(form, taken & is_student)
                changed[at] = ~is_student
            elif self._would_move_unasked({at: place}, changed):
                raise KMeansError(
                    "column {heading!r} holds other results than these, and no record gives their settings; "
                    "give those settings, or the option fresh to replace them",
                    heading=form.heading,
                )
            self._add(at, place, form.heading, changed[at], is_form=True)
            self.names[mark_name(self._job, "form", at)] = Area(
                self._first, place, self._rows.stop, place + 1
            )
            if self._job == "grade" and at == MAIN_RESULT["grade"]:
                check_scale(form, self._table, float(str(self._found.facts["out_of"])))
            if form.is_assumed and self._job == "grade" and len(forms) == 1:
                self.notes.append(tr(_NUMBER_ASSUMED, heading=form.heading))

    def _refuse_filled(self, form: FormColumn, taken: Bools) -> None:
        column = Area(self._first, form.cells.left, self._table.area.bottom, form.cells.right)
        if merge := next((merge for merge in self._grid.merges if merge.overlap(column)), None):
            raise KMeansError(
                "the cells {cells} are merged, and cannot be filled; unmerge them", cells=merge.a1()
            )
        if taken.any():
            raise KMeansError(
                "column {heading!r} is not empty, as {cell} is filled; clear it, or give into another column",
                heading=form.heading,
                cell=cell_address(self._first + int(taken.argmax()), column.left),
            )

    def _reuse(self, earlier: ResultAreas) -> set[int]:
        """Refresh our earlier columns where they stand. Returns which results these are."""
        filled = {column.place for column in self.columns}
        earlier = {at: area for at, area in earlier.items() if area.left not in filled}
        if not earlier:
            return set()
        changed, is_certain = self._changed({at: area.left for at, area in earlier.items()}, is_form=False)
        headings = {at: self._own_heading(at, area) for at, area in earlier.items()}
        # A column that is mostly typed is the user's own work, not ours with corrections.
        is_theirs = any(not headings[at] or 2 * changed[at].sum() > len(self._table.rows) for at in earlier)
        # The columns of a run belong together: a published grade keeps the band that went with it.
        if is_theirs or any(map(self._is_obstructed, earlier.values())):
            self._keep(list(earlier.values()), _THEIRS)
        elif not is_certain and any(rows.any() for rows in changed.values()):
            self._keep(list(earlier.values()), _UNSURE)
        elif self._would_move_unasked({at: area.left for at, area in earlier.items()}, changed):
            self._keep(list(earlier.values()), _UNKNOWN_SETTINGS)
        else:
            for at, area in earlier.items():
                self._add(at, area.left, str(headings[at]), changed[at])
            return set(earlier)
        return set()

    def _own_heading(self, at: int, area: Area) -> str | None:
        """None if the user has renamed the column. `Grade 2` is ours only where we would have written it."""
        usual, row = tr(self._evidence.job.headings[at]), self._table.header_row
        heading = "" if row is None else cell_text(self._grid.cell(row, area.left)).strip()
        if row is None or (not heading and area.top > row):
            return usual
        if result_index(self._job, heading) != at:
            return None
        others = self._other_headings({area.left})
        ours = [free_name(it, others) for it in in_every_language(self._evidence.job.headings[at])]
        if heading[-1].isdigit() and heading not in (*self._recorded_headings, *ours):
            return None
        is_in_table = any(map(area.overlap, self._grid.tables))  # whose formulas name it by its heading
        if self._translates and not heading.startswith(usual) and not is_in_table:
            return free_name(usual, others)
        return heading

    def _is_obstructed(self, area: Area) -> bool:
        """A text file's column is dropped and written anew, and with it would go anything above it."""
        above = self._grid.column(area.left, 0, area.top).filled().any() if self._grid.from_text else False
        return bool(above) or any(merge.overlap(area) for merge in self._grid.merges)

    def _other_headings(self, ours: set[int]) -> list[str]:
        row, places = self._table.header_row, self._grid.columns.keys() - ours
        return [] if row is None else [cell_text(self._grid.cell(row, place)).strip() for place in places]

    def _add_columns(self, reused: set[int]) -> None:
        headings = self._evidence.job.headings
        if missing := [at for at in range(len(headings)) if at not in reused]:
            used = [column.place for column in self.columns]
            places, is_apart = free_columns(self._table, len(missing), used, self.stale)
            self.notes += [tr(_APART, column=column_letters(places[0]))] if is_apart else []
            for at, place in zip(missing, places, strict=True):
                self._add(at, place, free_name(tr(headings[at]), self._other_headings(set(places))), None)

    def _add(self, at: int, place: int, heading: str, typed: Bools | None, is_form: bool = False) -> None:
        """`typed` marks the rows to leave alone. Without it the column is new, and nothing is cleared."""
        table, (_, number_format, width) = self._table, self._found.columns[at]
        level = Area(self._top, place, table.area.bottom, place + 1)
        left_alone = [] if typed is None else (self._first + np.flatnonzero(typed)).tolist()
        theirs = {**self._carried.get(at, {}), **{row: self._grid.cell(row, place) for row in left_alone}}
        spare = level.height if theirs else 1
        cells = spread(self._found.columns[at][0], table.rows, range(level.top, level.bottom), spare)
        assert cells.leading_others is not None
        if table.header_row is not None:
            cells.leading_others[0] = heading
        for row, cell in theirs.items():
            if row < level.bottom:
                cells.numbers[row - level.top] = cell if isinstance(cell, float) else np.nan
                cells.leading_others[row - level.top] = None if isinstance(cell, float) else cell
        for row in left_alone:
            if theirs[row] is not None and (not is_form or row in table.rows):
                self._typed.append((row, place))
        edges = itertools.pairwise(
            [(self._first if is_form else self._top) - 1, *left_alone, self._rows.stop]
        )
        runs = [Area(above + 1, place, below, place + 1) for above, below in edges if below > above + 1]
        self.stale += [] if typed is None else runs
        written = tuple(part for run in runs if (part := run.overlap(level)))
        self.columns.append(
            ResultColumn(heading, cells, number_format, None if is_form else width, place, written, at)
        )

    def _name_results(self) -> None:
        self._keep(older_results(self._grid, self._job), None)
        self.names[results_name(self._job)] = None
        areas = {
            it.result: self.area._replace(left=it.place, right=it.place + 1)
            for it in self.columns
            if not it.is_form
        }
        self.names |= {mark_name(self._job, "result", at): areas.get(at) for at in range(len(self._codes))}
        for is_form in (False, True):
            if group := [column for column in self.columns if column.is_form == is_form]:
                area = self.area._replace(left=group[0].place, right=group[-1].place + 1)
                codes = {at: self._codes[at].copy() for at in sorted(column.result for column in group)}
                for at, it in codes.items():  # a typed cell must break the seal, whatever it holds
                    it[[row - self._first for row in self.typed_in(at)]] = 0
                self.names[self._evidence.seal_name(list(codes.values()), self._rows, is_form)] = area
                self.names |= {} if is_form else {results_name(self._job): area}


def area_digest(grid: Grid, area: Area) -> int:
    return digest([cell_codes(grid.column(at, area.top, area.bottom)) for at in range(area.left, area.right)])
