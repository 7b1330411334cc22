"""Changing cells of a sheet as its XML streams past. Every other cell is copied as it stands."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Ints, by_value
from xl_kmeans.core.base.messages import KMeansError
from xl_kmeans.files.ooxml.cell_xml import CellWriter
from xl_kmeans.files.ooxml.markup import encode_text, escape
from xl_kmeans.files.ooxml.row_stream import Batch, SheetStream, cell_keys, spliced
from xl_kmeans.files.read.records import Formula
from xl_kmeans.sheet.cells.address import SHEET_COLUMNS, Area, cell_address
from xl_kmeans.sheet.cells.grid import Column

# Below the sheet's last row, new rows are made this many cells at a time, but never fewer rows than this.
_NEW_CELLS = 30_000
_NEW_ROWS = 128

_STORED_VALUE = re.compile(rb"<((?:[\w.-]+:)?(?:v|is))\b[^<>]*?(?:/>|>.*?</\1\s*>)", re.DOTALL)
_VALUE_TYPE = re.compile(rb"""\s(?:t|vm)\s*=\s*["']\w*["']""")


class StoredFormula(NamedTuple):
    text: str
    is_array: bool = False
    metadata: int = 0  # the record that marks a dynamic array


class Write(NamedTuple):
    area: Area
    columns: Sequence[Column]
    number_format: str | None = None
    style_from: int | None = None  # the column whose cell in the same row lends its style
    formula: StoredFormula | None = None  # goes in the first cell; the values are its results


@dataclass
class Changes:
    writes: list[Write] = field(default_factory=list)  # on overlap, values beat formulas, then the later wins
    cleared: list[Area] = field(default_factory=list)  # the only cells whose values may be lost
    forgotten: list[Area] = field(default_factory=list)  # formulas that lose their stored values
    widths: dict[int, float] = field(default_factory=dict)


class _Cells(NamedTuple):
    keys: Ints
    xml: list[bytes]


@dataclass
class Patcher:
    sheet: str
    changes: Changes
    width: int  # the sheet stores no cell beyond so many columns
    column_styles: Ints  # what an absent cell of each column looks like
    restyle: Callable[[int, str], int]
    is_blank: Callable[[int, int], bool]  # whether a stored value is only the empty text

    def rows(self, stream: SheetStream) -> Iterator[bytes]:
        """The new content of `sheetData`."""
        writes = self.changes.writes
        self._bounds = _bounds([write.area for write in writes])
        self._cleared = _bounds(self.changes.cleared)
        self._forgotten = _bounds(self.changes.forgotten)
        among_cells = [it.area for it in writes if it.area.left < self.width or it.style_from is not None]
        touched = np.vstack([_bounds(among_cells), self._cleared, self._forgotten])

        def needs_cells(rows: Ints) -> bool:
            """Most results only go at the ends of rows."""
            return bool(len(rows) and len(_meeting(touched, rows[0], rows[-1] + 1)))

        top = 0
        for batch in stream.batches(needs_cells):
            bottom = int(batch.row_numbers.max(initial=top - 1)) + 1
            yield self._patched(batch, top, bottom)
            top = bottom
        count = len({column for write in writes for column in range(*write.area[1::2])})
        step = max(_NEW_ROWS, _NEW_CELLS // max(count, 1))
        for start in range(top, int(self._bounds[:, 2].max(initial=0)), step):
            yield self._patched(Batch(b"", stream.prefix), start, start + step)

    def _patched(self, batch: Batch, top: int, bottom: int) -> bytes:
        writes = [self.changes.writes[place] for place in _meeting(self._bounds, top, bottom)]
        targets = [_target(write, top, bottom) for write in writes]
        batch = _with_rows(batch, [keys // SHEET_COLUMNS for keys, _ in targets])
        values: list[_Cells] = []
        results: list[_Cells] = []
        for write, (keys, cells) in zip(writes, targets, strict=True):
            (results if write.formula else values).extend(self._written(batch, write, keys, cells))
        written = results + values
        places, exist = _locate(batch.keys, np.concatenate([batch.keys[:0], *(it.keys for it in written)]))
        taken = np.zeros(len(batch.keys), dtype=bool)
        taken[places[exist]] = True
        cleared = _inside(self._cleared, batch)
        self._refuse_losses(batch, taken & ~cleared)
        emptied = self._emptied(batch, cleared & ~taken)
        changed = [*results, *self._stripped(batch, results), *emptied, *values]
        return _with_cells(batch, changed) if changed else batch.xml

    def _written(self, batch: Batch, write: Write, keys: Ints, cells: Column) -> Iterator[_Cells]:
        writer = CellWriter(batch.prefix, self.restyle)
        corner = write.area.top * SHEET_COLUMNS + write.area.left
        models = keys if write.style_from is None else cell_keys(keys // SHEET_COLUMNS, write.style_from)
        for look, chosen in by_value(self._styles(batch, models)):
            style = self.restyle(look, write.number_format) if write.number_format else look
            alike = cells.pick(chosen).spelled_out()
            xml = (writer.results if write.formula else writer.values)(keys[chosen], alike, style)
            if write.formula and keys[chosen[0]] == corner:
                formula = _formula_xml(write.formula, write.area, batch.prefix)
                xml[0] = writer.result(corner, alike.cell(0), style, formula, write.formula.metadata)
            yield _Cells(keys[chosen], xml)

    def _styles(self, batch: Batch, keys: Ints) -> Ints:
        """How these cells look now: by their own style, else their row's, else their column's."""
        styles = self.column_styles.take(keys & (SHEET_COLUMNS - 1))
        if len(styled := batch.flagged_rows(b"customFormat")):
            places, exist = _locate(batch.row_numbers[styled], keys // SHEET_COLUMNS)
            styles[exist] = np.array(batch.styles(batch.row_starts[styled]))[places[exist]]
        places, exist = _locate(batch.keys, keys)
        styles[exist] = batch.cell_styles(places[exist])
        return styles

    def _emptied(self, batch: Batch, cells: Bools) -> Iterator[_Cells]:
        writer, keys = CellWriter(batch.prefix, self.restyle), batch.keys[cells]
        for style, chosen in by_value(batch.cell_styles(np.flatnonzero(cells))):
            yield _Cells(keys[chosen], writer.blanks(keys[chosen], style))

    def _stripped(self, batch: Batch, written: list[_Cells]) -> Iterator[_Cells]:
        """The forgotten cells, as stored or as a formula has just been written, without their values."""
        cells = np.flatnonzero(_inside(self._forgotten, batch))
        if len(cells):
            keys = batch.keys[cells]
            latest = {key: xml for it in written for key, xml in zip(it.keys.tolist(), it.xml, strict=True)}
            places = zip(keys.tolist(), cells.tolist(), strict=True)
            parts = ((latest.get(key) or batch.cell_xml(cell)).partition(b">") for key, cell in places)
            xml = [_VALUE_TYPE.sub(b"", tag) + b">" + _STORED_VALUE.sub(b"", rest) for tag, _, rest in parts]
            yield _Cells(keys, xml)

    def _refuse_losses(self, batch: Batch, overwritten: Bools) -> None:
        if not overwritten.any():
            return
        formulas = batch.have_formulas()
        for cell in np.flatnonzero(overwritten & (formulas | batch.have_values())):
            row, column = int(batch.rows[cell]), int(batch.columns[cell])
            if formulas[cell] or not self.is_blank(row, column):
                raise KMeansError(
                    "{cell} of sheet {sheet!r} is in the way of the results; clear or move it",
                    cell=cell_address(row, column),
                    sheet=self.sheet,
                )


def refuse_split_formulas(sheet: str, formulas: Sequence[Formula], cleared: Sequence[Area]) -> None:
    """A shared or array formula is stored in its first cell, so that cell cannot go while others stay."""
    bounds = _bounds(cleared)

    @functools.cache
    def is_cleared(place: tuple[int, int]) -> bool:
        return bool(((bounds[:, :2] <= place) & (place < bounds[:, 2:])).all(axis=1).any())

    for formula in formulas:
        first = formula.origin or (formula.row, formula.column)
        last = formula.cells.bottom - 1, formula.cells.right - 1
        if first != last and is_cleared(first) and not is_cleared(last):
            raise KMeansError(
                "the formula in {cell} of sheet {sheet!r} also serves cells beside the results; move it",
                cell=cell_address(*first),
                sheet=sheet,
            )


def _bounds(areas: Sequence[Area]) -> Ints:
    return np.array(areas, dtype=np.intp).reshape(-1, 4)


def _meeting(bounds: Ints, top: int, bottom: int) -> Ints:
    return np.flatnonzero((bounds[:, 0] < bottom) & (bounds[:, 2] > top))


def _inside(bounds: Ints, batch: Batch) -> Bools:
    inside = np.zeros(len(batch.keys), dtype=bool)
    if len(inside):
        for area in map(Area._make, bounds[_meeting(bounds, batch.rows[0], batch.rows[-1] + 1)]):
            span = slice(*np.searchsorted(batch.rows, (area.top, area.bottom)))
            inside[span] |= (batch.columns[span] >= area.left) & (batch.columns[span] < area.right)
    return inside


def _target(write: Write, top: int, bottom: int) -> tuple[Ints, Column]:
    """The rising keys and the values of the cells that a write fills, from row `top` to `bottom`."""
    start, stop = max(top, write.area.top), min(bottom, write.area.bottom)
    height, width = stop - start, len(write.columns)
    parts = (column.part(start - write.area.top, stop - write.area.top) for column in write.columns)
    cells = Column.joined([(at * height, part) for at, part in enumerate(parts) if len(part)], height * width)
    filled = np.ones(len(cells), dtype=bool) if write.formula else cells.filled()
    rows, columns = filled.reshape(width, height).T.nonzero()
    return cell_keys(start + rows, write.area.left + columns), cells.pick(columns * height + rows)


def _locate(rising: Ints, wanted: Ints) -> tuple[Ints, Bools]:
    """Where each wanted number is or belongs, and whether it is there."""
    places = np.searchsorted(rising, wanted)
    return places, np.append(rising, -1)[places] == wanted


def _with_rows(batch: Batch, wanted: list[Ints]) -> Batch:
    rows = np.concatenate([batch.rows[:0], *wanted])
    absent = rows[~_locate(batch.row_numbers, rows)[1]]
    if not len(absent):
        return batch
    absent = np.flatnonzero(np.bincount(absent - absent.min())) + absent.min()  # sorted, each once
    starts = np.append(batch.row_starts, len(batch.xml))[np.searchsorted(batch.row_numbers, absent)]
    template = b'<%brow r="%%d"></%brow>' % (batch.prefix, batch.prefix)
    texts = np.fromiter([template % row for row in (absent + 1).tolist()], object)
    return Batch(spliced(batch.xml, starts, starts, texts), batch.prefix, lambda _: len(batch.keys) > 0)


def _with_cells(batch: Batch, changed: list[_Cells]) -> bytes:
    keys = np.concatenate([cells.keys for cells in changed])
    xml = np.fromiter(itertools.chain(*(cells.xml for cells in changed), [b""]), object, len(keys) + 1)
    order = np.argsort(keys, kind="stable")
    order = order[np.diff(keys[order], append=-1) != 0]  # the last of each key
    keys = keys[order]
    places, exist = _locate(batch.keys, keys)
    row_ends = batch.row_ends[np.searchsorted(batch.row_numbers, keys // SHEET_COLUMNS)]
    starts = np.minimum(np.append(batch.starts, len(batch.xml))[places], row_ends)
    ends = np.where(exist, np.append(batch.ends, 0)[places], starts)
    # A row's `spans` hints at the columns that it uses, and is no longer true.
    span_starts, span_ends = batch.row_attribute(b"spans")
    slots = np.searchsorted(starts, span_starts)
    texts = xml[np.insert(order, slots, -1)]
    return spliced(batch.xml, np.insert(starts, slots, span_starts), np.insert(ends, slots, span_ends), texts)


def _formula_xml(formula: StoredFormula, area: Area, prefix: bytes) -> bytes:
    attributes = b' t="array" ref="%b"' % area.a1().encode() if formula.is_array else b""
    return b"<%bf%b>%b</%bf>" % (prefix, attributes, escape(encode_text(formula.text)), prefix)
