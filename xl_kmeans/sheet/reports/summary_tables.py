"""What the tables on gradings and on clusterings share."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from xl_kmeans.core.base.messages import tr, tr_later
from xl_kmeans.sheet.cells.cell_values import Cell, ExcelError, Rows
from xl_kmeans.sheet.fits.analysis import Analysis
from xl_kmeans.sheet.fits.row_selection import Selection, row_number
from xl_kmeans.sheet.tables.read_table import row_name
from xl_kmeans.sheet.tables.table import Table

NOTE = tr_later("Note")


def figure(value: float) -> Cell:
    """A number as a cell can hold it: blank where undefined, `#NUM!` where too large."""
    if math.isfinite(value):
        return float(value)
    return "" if math.isnan(value) else ExcelError("#NUM!")


def figures(values: Iterable[float]) -> list[Cell]:
    return [figure(value) for value in values]


def for_reading(rows: Rows) -> Rows:
    """A score is infinite where clusters have no spread. In a report, #NUM! would look like a fault."""
    infinite = figure(float("inf"))
    return [["∞" if cell == infinite else cell for cell in row] for row in rows]


def name_row(table: Table, index: int) -> str:
    return row_name(table, index) or tr("row {row}", row=row_number(table, index))


def stacked(selection: Selection, tables: Iterable[Rows]) -> Rows:
    """Join the groups' tables under one header, with the group's name in a new first column."""
    each = list(tables)
    if selection.by is None:
        return each[0]
    groups = zip(selection.groups, each, strict=True)
    return [[selection.by.name, *each[0][0]], *([g.name, *row] for g, rows in groups for row in rows[1:])]


def summary_rows(
    analysis: Analysis[Any], opening: Rows, body: Callable[[Any], Rows], notes: list[str]
) -> Rows:
    rows = list(opening)
    for part in analysis.parts:
        if by := analysis.selection.by:
            rows += [[], [by.name, part.name]]
        rows += body(part)
    return rows + note_rows(notes)


def note_rows(notes: Sequence[str]) -> Rows:
    rows: Rows = [[tr(NOTE), note] for note in notes]
    return [[], *rows] if notes else []


def rows_from(columns: Mapping[str, Sequence[Cell]]) -> Rows:
    """A header and its rows, from columns by heading."""
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]
