"""A report's cells as the rows of a sheet."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from xl_kmeans.core.base.arrays import Objects, by_value
from xl_kmeans.files.ooxml.cell_xml import CellWriter
from xl_kmeans.files.ooxml.row_stream import cell_keys
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.cell_values import Cell
from xl_kmeans.sheet.cells.grid import Column
from xl_kmeans.sheet.reports.report_data import Report, Style


class ReportCells:
    """Each cell's value, and its style as a place in `palette`, or -1 where the report has nothing."""

    def __init__(self, report: Report) -> None:
        blocks = [block for block in report.blocks if block.rows]
        areas = [Area.sized(it.top, it.left, len(it.rows), len(it.rows[0])) for it in blocks]
        styled = [*((area, Style()) for area in areas), *report.styles]
        bottom = max([1, *(area.bottom for area, _ in styled), *(row + 1 for row in report.heights)])
        self.area = Area(0, 0, bottom, max([1, *(area.right for area, _ in styled)]))
        self.values = np.full((self.area.bottom, self.area.right), None, dtype=object)
        self.styles = np.full(self.values.shape, -1, dtype=np.int32)
        for area, block in zip(areas, blocks, strict=True):
            self.values[_slices(area)] = np.array(block.rows, dtype=object)
        places: dict[Style, int] = {}
        for area, style in styled:
            self.styles[_slices(area)] = places.setdefault(style, len(places))
        self.palette = list(places)

    def values_in(self, area: Area) -> list[Cell]:
        return self.values[_slices(area)].ravel().tolist()

    def rows(self, style_numbers: Sequence[int], heights: Mapping[int, float]) -> Iterator[bytes]:
        """`style_numbers` are the workbook's, one for each style of the palette."""
        rows, columns = np.nonzero(self.styles >= 0)
        keys, cells = cell_keys(rows, columns), _column(self.values[rows, columns])
        is_filled, xml = cells.filled(), np.full(len(keys), b"", dtype=object)
        writer = CellWriter(b"", lambda style, _: style)
        for place, chosen in by_value(self.styles[rows, columns].astype(np.intp)):
            filled, blank, number = (
                chosen[is_filled[chosen]],
                chosen[~is_filled[chosen]],
                style_numbers[place],
            )
            xml[filled] = writer.values(keys[filled], cells.pick(filled), number)
            if self.palette[place].fill:
                xml[blank] = writer.blanks(keys[blank], number)
        texts, edges = xml.tolist(), rows.searchsorted(np.arange(self.area.bottom + 1)).tolist()
        for row, (start, stop) in enumerate(itertools.pairwise(edges)):
            height = b' ht="%g" customHeight="1"' % heights[row] if row in heights else b""
            yield b'<row r="%d"%b>%b</row>' % (row + 1, height, b"".join(texts[start:stop]))


def _column(values: Objects) -> Column:
    """Text stays text, even a band named `4.0`. A number that is not finite is left blank."""
    is_number = np.array(
        [isinstance(it, int | float) and type(it) is not bool for it in values.tolist()], bool
    )
    numbers = np.where(is_number, values, np.nan).astype(np.float64)
    others = values.copy()
    others[is_number | (values == "")] = None
    return Column(np.where(np.isinf(numbers), np.nan, numbers), others)


def _slices(area: Area) -> tuple[slice, slice]:
    return slice(area.top, area.bottom), slice(area.left, area.right)
