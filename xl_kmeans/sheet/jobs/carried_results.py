"""Results typed in an earlier output, which go with their rows when its curve or model is used again."""

import contextlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Ints
from xl_kmeans.core.base.messages import KMeansError, listed, tr, tr_later
from xl_kmeans.sheet.cells.address import bounding, cell_address
from xl_kmeans.sheet.cells.cell_values import Cell, Rows, cell_text
from xl_kmeans.sheet.cells.digests import cell_code, cell_codes, digest
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.cells.ownership import MAIN_RESULT, marked
from xl_kmeans.sheet.fits.analysis import Analysis
from xl_kmeans.sheet.fits.earlier_model import reading_for
from xl_kmeans.sheet.fits.model_table import read_model
from xl_kmeans.sheet.jobs.job import Findings, Job
from xl_kmeans.sheet.jobs.run_record import EarlierReport
from xl_kmeans.sheet.jobs.typed_cells import Evidence, holds_result, result_codes, spread
from xl_kmeans.sheet.reports.grade_changes import earlier_table, matched_students
from xl_kmeans.sheet.reports.row_matching import match_rows
from xl_kmeans.sheet.tables.earlier_results import ResultAreas, result_areas
from xl_kmeans.sheet.tables.read_table import read_table, row_name
from xl_kmeans.sheet.tables.table import Table

_BASIS = 0  # Average or Cluster. What was typed in a row holds only while this stays as it was
_CARRIED = tr_later("What was typed in the earlier output was carried over for {students}.")
_NOT_FOUND = tr_later(
    "What was typed in the earlier output for {students} was not carried over, as nobody here matches."
)
_TYPED = tr_later("{name} ({typed} in {cell})")
_OUTDATED = tr_later(
    "the {result} has changed for {rows} since that was typed in the earlier output; "
    "clear each such cell and run again, then type it in the new output if it still holds"
)
_RENAMED = tr_later(
    "what was typed in the earlier output for {rows} may belong to a row here with the same values; "
    "give the row the same name or ID in both tables, or clear that cell"
)
_UNREADABLE = tr_later(
    "the results in {cells} of the earlier output may have been edited, but its table cannot be read; "
    "restore its columns, or copy its report to a workbook of its own and give that"
)


class Carried(NamedTuple):
    cells: Mapping[int, Mapping[int, Cell]] = {}  # by the result's place among the headings, then by row
    notes: tuple[str, ...] = ()


def carried_results(
    job: Job,
    analysis: Analysis[Any],
    found: Findings,
    model: Rows,
    earlier: Grid,
    typed_here: Callable[[int], Mapping[int, Cell]],
) -> Carried:
    """`typed_here` gives what was typed over a result in the new table, which comes first."""
    table, areas = analysis.table, _typable_columns(job.name, earlier)
    if not areas or _is_as_written(job.name, earlier, areas):
        return Carried()
    old = _earlier_table(job.name, analysis, model, earlier, areas)
    read = partial(read_table, earlier, around=(old.rows.item(0), old.columns[0] if old.columns else 0))
    then = Evidence(job, old, EarlierReport(Grid.from_rows(model)), False, read)
    rows = range(old.rows.item(0), old.area.bottom)
    typed = {at: it[old.rows - rows.start] for at, it in _typed(then, areas, rows).items()}
    if not any(it.any() for it in typed.values()):
        return Carried()
    if _BASIS in areas and not typed[_BASIS].any():
        before = cell_codes(earlier.column(areas[_BASIS].left, rows.start, rows.stop))
    else:
        before = then.results_under_rule(read, rows)[_BASIS]
    now = cell_codes(spread(found.columns[_BASIS][0], table.rows, range(table.area.bottom)))
    partners = _partners(job.name, old, table).tolist()
    successors = {was: index for index, was in enumerate(partners)}
    strangers = {table.values[index].tobytes(): index for index, was in enumerate(partners) if was < 0}
    overruled = {at: {*typed_here(at), *typed_here(MAIN_RESULT[job.name])} for at in areas}
    cells: dict[int, dict[int, Cell]] = {}
    told: dict[str, dict[int, str]] = {_OUTDATED: {}, _RENAMED: {}, _CARRIED: {}, _NOT_FOUND: {}}
    for was, at in sorted((was, at) for at, it in typed.items() for was in np.flatnonzero(it).tolist()):
        source, name = (old.rows.item(was), areas[at].left), _name(old, was)
        index, cell = successors.get(was, strangers.get(old.values[was].tobytes())), earlier.cell(*source)
        if was not in successors and typed_here(at).get(source[0]) == cell:
            continue  # the earlier output is this very table
        if index is None:
            told[_NOT_FOUND][was] = name
        elif (row := table.rows.item(index)) in overruled[at]:
            continue
        elif was in successors and now[row] in (before[source[0] - rows.start], cell_code(cell)):
            cells.setdefault(at, {})[row], told[_CARRIED][was] = cell, name
        else:
            where = tr(_TYPED, name=name, typed=cell_text(cell), cell=cell_address(*source))
            told[_OUTDATED if was in successors else _RENAMED][len(job.headings) * was + at] = where
    lists = {message: listed(list(who.values()), 30) for message, who in told.items() if who}
    if _OUTDATED in lists:
        raise KMeansError(_OUTDATED, result=tr(job.headings[_BASIS]).lower(), rows=lists[_OUTDATED])
    if _RENAMED in lists:
        raise KMeansError(_RENAMED, rows=lists[_RENAMED])
    return Carried(cells, tuple(tr(note, students=who) for note, who in lists.items()))


def _typable_columns(job: str, grid: Grid) -> ResultAreas:
    """The form that was filled, or else our columns. Nothing can be typed in what a formula spills."""
    forms = {at: grid.own_results[name] for name, at in marked(grid.own_results, job, "form").items()}
    areas = forms or result_areas(grid, job)
    spills = [it for it in grid.reserved if it.height > 1]
    return {at: area for at, area in areas.items() if not any(map(area.overlap, spills))}


def _is_as_written(job: str, grid: Grid, areas: ResultAreas) -> bool:
    """Whether our columns still have their digest, with or without a heading."""
    codes = [cell_codes(grid.column(it.left, it.top, it.bottom)) for _, it in sorted(areas.items())]
    seals = marked(grid.own_results, job, "seal").values()
    return any(digest([it[first:] for it in codes]) in seals for first in (1, 0))


def _earlier_table(job: str, analysis: Analysis[Any], model: Rows, grid: Grid, areas: ResultAreas) -> Table:
    first = areas[min(areas)]
    if job == "grade" and (old := earlier_table(grid, first, analysis.table)):
        return old
    with contextlib.suppress(KMeansError):
        if job == "cluster":
            reading = reading_for(read_model(model, job), analysis.chosen)
            return read_table(grid, reading, around=(first.top, first.left - 1))
    raise KMeansError(_UNREADABLE, cells=bounding(list(areas.values())).a1())


def _partners(job: str, old: Table, table: Table) -> Ints:
    """For each row of `table`, its index into the rows of `old`, or -1."""
    partners = matched_students(old, table) if job == "grade" else match_rows(table, old).partners
    return np.full(len(table.rows), -1) if partners is None else partners


def _typed(then: Evidence, areas: ResultAreas, rows: range) -> dict[int, Bools]:
    """Where nothing shows what was typed, any result that the rule does not give counts as typed."""
    grid, places = then.table.grid, {at: area.left for at, area in areas.items()}
    is_form = bool(marked(grid.own_results, then.job.name, "form"))
    if (typed := then.typed(places, rows, is_form)) is not None:
        return typed
    try:
        by_rule = then.results_under_rule(then.read, rows)
    except KMeansError:
        raise KMeansError(_UNREADABLE, cells=bounding(list(areas.values())).a1()) from None
    codes = result_codes(grid, places, rows)
    return {at: (it != by_rule[at]) & holds_result(it) for at, it in codes.items()}


def _name(table: Table, index: int) -> str:
    return row_name(table, index) or tr("row {row}", row=table.rows.item(index) + 1)
