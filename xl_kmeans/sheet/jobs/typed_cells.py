"""Which cells of our earlier result columns a person has typed over."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xl_kmeans.core.base.arrays import Bools, Ints
from xl_kmeans.core.base.messages import KMeansError, in_every_language
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.cell_values import ERROR_CODES, Rows, cell_text
from xl_kmeans.sheet.cells.digests import Codes, cell_codes, digest, row_codes
from xl_kmeans.sheet.cells.grid import Column, Grid
from xl_kmeans.sheet.cells.ownership import NOT_GRADED, mark_name, marked
from xl_kmeans.sheet.fits.model_table import read_model
from xl_kmeans.sheet.jobs.job import Frozen, Job
from xl_kmeans.sheet.jobs.run_record import EarlierReport, unpacked
from xl_kmeans.sheet.jobs.unrecorded_settings import stored_curve
from xl_kmeans.sheet.tables.read_table import read_table
from xl_kmeans.sheet.tables.table import Reading, Table

# The result that all but identifies a row, by its place among the job's headings: Average, and Distance.
_KEY = {"grade": 0, "cluster": 1}
_NAME, _VALUES, _RESULTS = range(3)  # the places of a recorded row's codes
_FEWEST_MOVED = 3  # of results with no such key, since a person may well swap two grades

ByResult = dict[int, Codes]  # by the place of the result among the job's headings


@dataclass(frozen=True)
class Evidence:
    """What is known of the results that the earlier run on this table wrote."""

    job: Job
    table: Table
    report: EarlierReport | None
    untouched: bool  # the file is known to be as we wrote it
    read: Callable[[Reading], Table]
    settings: int = 0  # the digest of this run's
    asks_for_a_fit: bool = True

    @property
    def may_lack_settings(self) -> bool:
        """Whether the earlier run may have had settings that this one neither knows nor overrules."""
        seals = marked(self.table.grid.own_results, self.job.name, "seal")
        is_shown = self.report and (self.report.record or not seals)  # version 0.1 wrote neither
        return not (self.asks_for_a_fit or is_shown or any(it.endswith(self._seal_end) for it in seals))

    @property
    def _seal_end(self) -> str:
        return f"_with_{self.settings:x}"

    def seal_name(self, results: list[Codes], rows: range, is_form: bool) -> str:
        """It ends with the settings' digest, which so outlasts the report."""
        return mark_name(self.job.name, "seal", self.seal(results, rows, is_form)) + self._seal_end

    def typed(self, places: Mapping[int, int], rows: range, is_form: bool) -> dict[int, Bools] | None:
        """For each result column, which of these rows were typed in. None if nothing shows it."""
        now, record = result_codes(self.table.grid, places, rows), self.report and self.report.record
        typed = self._differing(now, places, rows, is_form)
        if typed and record and record.agreed:
            for index, at in _found_again(self.marks(rows), unpacked(record.agreed, _RESULTS + 2)):
                if at in typed:
                    typed[at][index] = now[at][index] != 0
        return typed

    def _differing(
        self, now: ByResult, places: Mapping[int, int], rows: range, is_form: bool
    ) -> dict[int, Bools] | None:
        """The cells that do not hold the earlier run's result."""
        grid, record = self.table.grid, self.report and self.report.record
        is_sealed = (
            self.seal(list(now.values()), rows, is_form)
            in marked(grid.own_results, self.job.name, "seal").values()
        )
        if record and record.rows:
            recorded = unpacked(record.rows, _RESULTS + len(self.job.headings))
            typed = _unrecorded(now, self.marks(rows), recorded, _KEY[self.job.name])
            # The record is out of date if a button stopped between its results and its report.
            if typed is None or is_form or not is_sealed:
                return typed
        if is_sealed or (self.untouched and not record and not is_form):
            return {at: np.zeros(len(rows), bool) for at in now}
        with contextlib.suppress(KMeansError):
            return self._against_stored_rule(now, places, rows)
        return None

    def seal(self, results: list[Codes], rows: range, is_form: bool) -> int:
        """The digest of the results. A form's may be a single column, so each goes with its row."""
        return digest(
            [self.marks(rows)[_NAME if self.table.identity else _VALUES], *results] if is_form else results
        )

    def marks(self, rows: range) -> list[Codes]:
        """What each of these rows is known by: a code of its name, and one of its values."""
        grid, blank = self.table.grid, np.zeros(len(rows), np.uint32)
        return [
            row_codes([blank, *(cell_codes(grid.column(place, rows.start, rows.stop)) for place in places)])
            for places in (self.table.identity, self.table.columns)
        ]

    @cached_property
    def _report_rows(self) -> Rows:
        return self.report.grid.rows() if self.report else []

    def _against_stored_rule(
        self, now: ByResult, places: Mapping[int, int], rows: range
    ) -> dict[int, Bools] | None:
        """The report's curve or model gives the earlier results again, for rows whose data is unchanged."""
        key = _KEY[self.job.name]
        if key not in now:
            return None
        then = self.results_under_rule(self.read, rows)
        changed = np.flatnonzero((now[key] != then[key]) & (now[key] != 0))
        if len(changed) and self.job.name == "grade":
            averages = self.table.grid.column(places[key], rows.start, rows.stop).numbers[changed]
            for at, codes in self._results_of_averages(averages.tolist()).items():
                then[at][changed] = codes
            # A typed average is as likely as a typed grade where the two disagree.
            if any((now[at] != then[at])[changed].any() for at in now):
                return None
        elif len(changed):
            return None
        return {at: (codes != then[at]) & holds_result(codes) for at, codes in now.items()}

    def _results_of_averages(self, averages: list[float]) -> ByResult:
        """What the curve gives students who have these averages in every column."""
        curve = stored_curve(self._report_rows)
        full_marks = np.array([it for it in curve.get("full marks", ()) if isinstance(it, float)])
        grid = Grid.from_rows([curve.get("column", []), *np.outer(averages, full_marks / 100).tolist()])
        return self.results_under_rule(lambda it: read_table(grid, it), range(1, 1 + len(averages)))

    def results_under_rule(self, read: Callable[[Reading], Table], rows: range) -> ByResult:
        analysis = read_model(self._report_rows, self.job.name).apply(read, {})
        analysis.selection.check_any()
        columns = self.job.findings(analysis, [], Frozen()).columns
        results = (spread(values, analysis.table.rows, rows) for values, _, _ in columns)
        return dict(enumerate(map(cell_codes, results)))


def spread(values: NDArray[Any], at: Ints, rows: range, spare: int = 0) -> Column:
    """A column of these rows of the sheet, with the values in the rising rows `at`.

    Its first `spare` rows have room for text in `leading_others`.
    """
    inside = slice(*at.searchsorted([rows.start, rows.stop]))
    is_text = values.dtype == object
    numbers, others = np.full(len(rows), np.nan), np.empty(len(rows) if is_text else spare, dtype=object)
    (others if is_text else numbers)[at[inside] - rows.start] = values[inside]
    return Column(numbers, others)


def result_codes(grid: Grid, places: Mapping[int, int], rows: range) -> ByResult:
    """An error counts as blank where a formula gave it for the whole row, and else as something typed."""
    columns = {at: grid.column(place, rows.start, rows.stop) for at, place in sorted(places.items())}
    codes = {at: cell_codes(column) for at, column in columns.items()}
    has_result = np.any([*map(holds_result, codes.values())], axis=0) | (len(codes) == 1)
    for at, column in columns.items():
        for row in np.flatnonzero((codes[at] == 0) & column.filled() & has_result).tolist():
            codes[at][row] = cell_text(column.cell(row)) in ERROR_CODES
    return codes


def holds_result(codes: Codes) -> Bools:
    """Neither blank, nor what we write for a student with no grade."""
    return ~np.isin(codes, cell_codes(Column.of([None, *in_every_language(NOT_GRADED)])))


def unseen_formulas(grid: Grid, column: Area) -> Bools:
    """The rows whose cell looks blank but is taken, as by a formula that gives ""."""
    taken = np.zeros(column.height, bool)
    for area in (*grid.reserved, *(Area.sized(*cell) for cell in grid.uncomputed)):
        if part := area.overlap(column):
            taken[part.top - column.top : part.bottom - column.top] = True
    return taken


def _unrecorded(now: ByResult, marks: list[Codes], recorded: Codes, key: int) -> dict[int, Bools] | None:
    """Compares each row with the one that it was, though rows may have been sorted, added or deleted.

    None if that leaves a doubt, as when a sort left the results beside the wrong names.
    """
    cells = np.column_stack([*marks, *now.values()])
    written = recorded[:, [_NAME, _VALUES, *(_RESULTS + at for at in now)]]
    results = list(range(_RESULTS, cells.shape[1]))
    new = set(np.flatnonzero(cells[:, results].any(axis=1)).tolist())
    old, was = set(range(len(written))), np.zeros_like(cells)
    position = _RESULTS + list(now).index(key) if key in now else None
    for by in ([_NAME, _VALUES, *results], [_NAME, _VALUES], [_NAME], [_VALUES], results):
        ours, theirs = _groups(cells, by, new), _groups(written, by, old)
        sizes = [{code: len(rows) for code, rows in it.items()} for it in (ours, theirs)]
        if by is results and not position and sizes[0] != sizes[1]:
            break  # with no key, a typed result may equal that of a row which is gone
        for code in ours.keys() & theirs.keys():
            if by not in ([_NAME], [_VALUES]) or len(ours[code]) == len(theirs[code]) == 1:
                for index, partner in zip(ours[code], theirs[code], strict=False):
                    was[index] = written[partner]
                    new.remove(index)
                    old.remove(partner)
    whole, keys = set(map(bytes, written[:, results])), set(written[:, position].tolist() if position else ())
    for index in new:  # typed in a late row, or copied whole from another
        if position and bytes(cells[index, results]) in whole:
            was[index] = cells[index]
        elif 2 * np.count_nonzero(cells[index, results]) > len(results) and (
            old or cells[index, position or 0] in keys
        ):
            return None
    cells, was = cells[:, results], was[:, results]
    differs = (cells != was).any(axis=1) & was.any(axis=1)
    moved = (Counter(map(bytes, cells[differs])) & Counter(map(bytes, was[differs]))).total()
    if moved >= (2 if position else max(_FEWEST_MOVED, len(recorded) / 4)):
        return None
    return dict(zip(now, ((cells != was) & (cells != 0)).T, strict=True))


def _found_again(marks: list[Codes], listed: Codes) -> Iterator[tuple[int, int]]:
    """The row that each of `RunRecord.agreed` is in now, and its result. Of equal rows, it is the nearest."""
    cells, left = np.column_stack(marks), set(range(len(listed)))
    for by in ([_NAME, _VALUES], [_NAME], [_VALUES]):
        likely = np.flatnonzero(np.isin(cells[:, by[-1]], listed[list(left), by[-1]]))
        ours = _groups(cells, by, likely.tolist())
        for code, entries in _groups(listed, by, left).items():
            rows = ours.get(code, [])
            for entry in entries if len(rows) == 1 or (rows and len(by) == 2) else ():
                was, at = listed[entry, _RESULTS:].tolist()
                yield rows[np.abs(np.subtract(rows, was)).argmin()], at
                left.remove(entry)


def _groups(codes: Codes, by: list[int], rows: Iterable[int]) -> dict[tuple[int, ...], list[int]]:
    """These rows, by their codes in the columns `by`."""
    groups, chosen = defaultdict(list), sorted(rows)
    for index, row in zip(chosen, codes[chosen][:, by].tolist(), strict=True):
        groups[tuple(row)].append(index)
    return groups
