"""Whether a user's formula that reads the earlier report would find the same figures in the new one."""

import re
from collections.abc import Iterable, Mapping

from xl_kmeans.core.base.messages import tr_later
from xl_kmeans.sheet.cells.address import SHEET_ROWS, Area
from xl_kmeans.sheet.cells.cell_values import Cell
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.reports.report_data import CellBlock, Report

STILL_READ = tr_later(
    "The formulas in {cells} read {report!r}, whose figures would move, so it stays as it was; "
    "the new report has a sheet of its own."
)
_NUMBER = re.compile(r"(?<![^\s(])[-+]?\d[\d.,]*")

Labels = dict[tuple[int, int], tuple[str, ...]]


def have_moved(read: Iterable[Area], earlier: Grid, report: Report) -> bool:
    """Whether any of these cells now has other labels. Whole columns are taken to be searched by label."""
    areas = {area for area in read if area.height < SHEET_ROWS}
    if not areas:
        return False
    old, new = (
        _labels([CellBlock(earlier.area.top, earlier.area.left, earlier.rows())]),
        _labels(report.blocks),
    )
    moved = (cell for cell in old if old[cell] != new.get(cell))
    return any(area.holds(*cell) for cell in moved for area in areas)


def _labels(blocks: Iterable[CellBlock]) -> Labels:
    """A number is known by the nearest texts on its left and above it."""
    cells: Mapping[tuple[int, int], Cell] = {
        (row, column): cell
        for top, left, rows in blocks
        for row, line in enumerate(rows, top)
        for column, cell in enumerate(line, left)
        if cell not in (None, "")
    }
    labels: Labels = {}
    beside: dict[int, str] = {}
    above: dict[int, str] = {}
    for (row, column), cell in sorted(cells.items()):
        if not isinstance(cell, str):
            labels[row, column] = beside.get(row, ""), above.get(column, "")
            continue
        # A text beside a label is a value, such as a student's band; a sentence's figures may change.
        labels[row, column] = (beside.get(row, "") if (row, column - 1) in cells else _NUMBER.sub("", cell),)
        beside[row], above[column] = cell, cell
    return labels
