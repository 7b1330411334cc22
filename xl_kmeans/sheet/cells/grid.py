"""A sheet or range held column by column, so that a million rows cost little more than their numbers."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats, Ints, Objects, by_value
from xl_kmeans.core.base.limits import MAX_CELLS, MAX_ROWS
from xl_kmeans.core.base.messages import KMeansError, tr
from xl_kmeans.sheet.cells.address import SHEET_COLUMNS, Area, cell_address
from xl_kmeans.sheet.cells.cell_values import Cell, Rows, as_cell
from xl_kmeans.sheet.cells.number_text import Spellings, ascii_bytes, read_plain, spell

Convert = Callable[[object], Cell]

# Rows turned into columns at a time: few enough to stay in the processor's cache.
_CHUNK_ROWS = 2048
# Below this many strings, converting number text costs more than it saves.
_MANY_TEXTS = 128
_POOLED_NUMBERS = 1 << 22  # in one block
_CELL_TYPES = frozenset({float, str, type(None)})


@dataclass(frozen=True, eq=False)
class Column:
    numbers: Floats  # NaN where the cell is neither a number nor number text
    # Text, dates and truth values; None where blank or in `numbers`. It may end early, as after a heading.
    leading_others: Objects | None = None
    spellings: Spellings | None = None  # not 0 where a cell is text that `numbers` holds; see `number_text`

    @classmethod
    def of(cls, values: Sequence[object], convert: Convert = as_cell) -> "Column":
        """`convert` is asked about every value that is not a float, a string or None."""
        kinds = set(map(type, values))
        if kinds <= ({float, int, type(None)} if convert is as_cell else {float, type(None)}):
            return cls(np.fromiter(values, np.float64, len(values)))
        if not kinds <= _CELL_TYPES:
            values = [value if type(value) in _CELL_TYPES else convert(value) for value in values]
            kinds = set(map(type, values))
        cells = np.fromiter(values, object, len(values))
        numbers = np.full(len(values), np.nan)
        if any(issubclass(kind, float) for kind in kinds):
            is_number = np.fromiter(map(float.__instancecheck__, values), bool, len(values))
            numbers[is_number] = cells[is_number]
            cells[is_number] = None
        cells[cells == ""] = None
        return cls._with_number_text(numbers, cells, only_text=kinds <= _CELL_TYPES)

    @classmethod
    def _with_number_text(cls, numbers: Floats, others: Objects, only_text: bool) -> "Column":
        rows = np.flatnonzero(others != None)  # noqa: E711
        if len(rows) < _MANY_TEXTS:
            return cls(numbers, others if len(rows) else None)
        texts = others[rows].tolist()
        if not only_text:
            texts = [cell if isinstance(cell, str) else "" for cell in texts]
        lengths = np.fromiter(map(len, texts), np.intp, len(texts))
        stops = np.cumsum(lengths)
        spellings = np.zeros(len(others), dtype=np.uint8)
        numbers[rows], spellings[rows] = read_plain(ascii_bytes("".join(texts)), stops - lengths, stops)
        others[spellings > 0] = None
        spelled = np.count_nonzero(spellings)
        return cls(numbers, others if spelled < len(rows) else None, spellings if spelled else None)

    @classmethod
    def joined(cls, pieces: Sequence[tuple[int | Ints, "Column"]], height: int) -> "Column":
        """Each piece comes with its first row, or with all its rows. The rest is blank."""
        if len(pieces) == 1 and len(pieces[0][1]) == height:
            return pieces[0][1]
        numbers = np.full(height, np.nan)
        placed = [(at if isinstance(at, np.ndarray) else slice(at, at + len(it)), it) for at, it in pieces]
        ends = [_end(rows) for rows, piece in placed if piece.leading_others is not None]
        others, spellings = np.empty(max(ends), dtype=object) if ends else None, None
        for rows, piece in placed:
            numbers[rows] = piece.numbers
            if others is not None and piece.leading_others is not None:
                others[rows] = piece.others
            if piece.spellings is not None:
                spellings = np.zeros(height, dtype=np.uint8) if spellings is None else spellings
                spellings[rows] = piece.spellings
        return cls(numbers, others, spellings)

    @property
    def others(self) -> Objects | None:
        """`leading_others`, as long as the column."""
        leading = self.leading_others
        if leading is None or len(leading) == len(self):
            return leading
        return np.concatenate([leading, np.empty(len(self) - len(leading), dtype=object)])

    def __len__(self) -> int:
        return len(self.numbers)

    def part(self, start: int, stop: int) -> "Column":
        rows, leading = slice(start, stop), self.leading_others
        others = None if leading is None or start >= len(leading) else leading[rows]
        return Column(self.numbers[rows], others, None if self.spellings is None else self.spellings[rows])

    def pick(self, rows: Ints) -> "Column":
        others = None
        if (leading := self.leading_others) is not None and rows.min(initial=len(leading)) < len(leading):
            others = leading.take(rows, mode="clip")
            others[rows >= len(leading)] = None
        return Column(self.numbers[rows], others, None if self.spellings is None else self.spellings[rows])

    def other_rows(self) -> Ints:
        """The rows that hold something in `others`."""
        if self.leading_others is None:
            return np.empty(0, dtype=np.intp)
        return np.flatnonzero(self.leading_others != None)  # noqa: E711

    def lean(self) -> "Column":
        """Without `others` or `spellings` if no cell needs them."""
        has_others = self.others is not None and any(cell is not None for cell in self.others)
        has_spellings = self.spellings is not None and self.spellings.any()
        return Column(
            self.numbers, self.others if has_others else None, self.spellings if has_spellings else None
        )

    def is_blank(self) -> bool:
        """Only for a column that is `lean`: `others` that are all blank would count as cells."""
        return self.leading_others is None and bool(np.isnan(self.numbers).all())

    def filled(self) -> Bools:
        is_filled = ~np.isnan(self.numbers)
        if self.leading_others is not None and not is_filled.all():
            is_filled[self.other_rows()] = True
        return is_filled

    def cell(self, row: int) -> Cell:
        number = self.numbers.item(row)
        if math.isnan(number):
            return (
                None
                if self.leading_others is None or row >= len(self.leading_others)
                else self.leading_others[row]
            )
        spelling = 0 if self.spellings is None else self.spellings.item(row)
        return spell(number, spelling) if spelling else number

    def cells(self) -> list[Cell]:
        column = self.spelled_out()
        cells = np.full(len(self), None, dtype=object) if column.others is None else column.others.copy()
        np.copyto(cells, column.numbers, where=~np.isnan(column.numbers))
        return cells.tolist()

    def spelled_out(self) -> "Column":
        """The same cells, with all text in `others`."""
        if self.spellings is None:
            return self
        rows = np.flatnonzero(self.spellings)
        others = np.empty(len(self), dtype=object) if self.others is None else self.others.copy()
        others[rows] = list(map(spell, self.numbers[rows].tolist(), self.spellings[rows].tolist()))
        return Column(np.where(self.spellings > 0, np.nan, self.numbers), others)


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells, and what else their source knows about them. Every position is a sheet position."""

    area: Area
    columns: Mapping[int, Column]  # each from `area.top`; it may end early or be absent where blank
    sheet: str | None = None  # None for a function's argument, whose place on the sheet is unknown
    from_text: bool = False  # a delimited file, where every cell arrived as text
    delimiter: str = ""  # of such a file
    field_counts: tuple[int, ...] = ()  # of its first lines
    hides_dates: bool = False  # a date arrived as its serial number, as in a formula of xlwings Lite
    merges: tuple[Area, ...] = ()
    tables: tuple[Area, ...] = ()  # Excel tables, with their header and totals rows
    totals: tuple[Area, ...] = ()  # the totals rows of those tables
    hidden_rows: frozenset[int] = frozenset()
    uncomputed: tuple[tuple[int, int], ...] = ()  # (row, column) of each formula with no stored value
    reserved: tuple[Area, ...] = ()  # taken though they may look blank, such as formulas that give ""
    own_results: Mapping[str, Area] = field(default_factory=dict)  # by job; see `ownership`
    notes: tuple[Callable[[], str], ...] = ()  # worded once the language of the table is known

    @classmethod
    def from_rows(
        cls, rows: Iterable[Sequence[object]], top: int = 0, left: int = 0, convert: Convert = as_cell
    ) -> "Grid":
        """Take rows as they stream in; they may be ragged. Add the rest with `dataclasses.replace`."""
        remaining = iter(rows)
        chunks = iter(lambda: list(itertools.islice(remaining, _CHUNK_ROWS)), [])
        return cls.from_strips((strip_of(chunk, convert) for chunk in chunks), top, left)

    @classmethod
    def from_strips(cls, strips: Iterable["Strip"], top: int = 0, left: int = 0) -> "Grid":
        pool = _NumberPool()
        pieces: dict[int, list[tuple[int, Column]]] = {}
        lengths: dict[int, int] = {}
        height = width = 0
        for strip in strips:
            for offset, piece in enumerate(strip.columns):
                if not piece.is_blank():
                    pieces.setdefault(left + offset, []).append((height, pool.holding(piece)))
                    lengths[left + offset] = height + strip.height
            height += strip.height
            width = max(width, len(strip.columns))
            check_size(height, sum(lengths.values()) // max(height, 1))
        columns = {column: Column.joined(pieces.pop(column), lengths[column]) for column in sorted(pieces)}
        return cls(Area.sized(top, left, height, width), columns)

    @classmethod
    def from_cells(cls, groups: Iterable[tuple[Ints, Column]]) -> "Grid":
        """Each group has some cells' rising keys, row * SHEET_COLUMNS + column, and their values."""
        groups = [(keys, cells) for keys, cells in groups if len(keys)]
        if not groups:
            return cls(Area(0, 0, 0, 0), {})
        top = min(keys.item(0) for keys, _ in groups) // SHEET_COLUMNS
        height = max(keys.item(-1) for keys, _ in groups) // SHEET_COLUMNS + 1 - top
        pieces: dict[int, list[tuple[Ints, Column]]] = {}
        while groups:
            keys, cells = groups.pop()
            places = (keys & (SHEET_COLUMNS - 1)).astype(np.int16)  # NumPy sorts these by radix
            for place, chosen in by_value(places):
                pieces.setdefault(place, []).append(
                    (keys[chosen] // SHEET_COLUMNS - top, cells.pick(chosen).lean())
                )
        area = Area(top, min(pieces), top + height, max(pieces) + 1)
        ends = {place: 1 + max(rows.item(-1) for rows, _ in found) for place, found in sorted(pieces.items())}
        lengths = {place: min(max(end, _CHUNK_ROWS), height) for place, end in ends.items()}
        check_size(height, sum(lengths.values()) // height)
        columns = {place: Column.joined(pieces.pop(place), length) for place, length in lengths.items()}
        return cls(area, {place: column for place, column in columns.items() if not column.is_blank()})

    def column(self, column: int, top: int, bottom: int) -> Column:
        """Rows `top` up to `bottom` of one column, blank wherever that is outside the grid."""
        start, stop = max(top, self.area.top), min(bottom, self.area.bottom)
        if column not in self.columns or start >= stop:
            return Column.joined([], bottom - top)
        inside = self.columns[column].part(start - self.area.top, stop - self.area.top)
        return Column.joined([(start - top, inside)], bottom - top)

    def cell(self, row: int, column: int) -> Cell:
        cells = self.columns.get(column)
        index = row - self.area.top
        return cells.cell(index) if cells is not None and 0 <= index < len(cells) else None

    def rows(self, area: Area | None = None) -> Rows:
        top, left, bottom, right = area or self.area
        columns = [self.column(column, top, bottom).cells() for column in range(left, right)]
        return [list(row) for row in zip(*columns, strict=True)]

    def name_cell(self, row: int, column: int) -> str:
        """A cell as a message names it."""
        if self.sheet is not None:
            return cell_address(row, column)
        row, column = row - self.area.top + 1, column - self.area.left + 1
        return tr("row {row}, column {column} of the range", row=row, column=column)


class Strip(NamedTuple):
    """Consecutive rows of a grid that is being read, already split into columns."""

    height: int
    columns: Sequence[Column]


class _NumberPool:
    """Large blocks for the numbers of many strips. Small ones would leave holes that no column fits."""

    def __init__(self) -> None:
        self._free, self._used = np.empty(0), 0

    def holding(self, piece: Column) -> Column:
        if len(piece) > len(self._free):
            self._free = np.empty(len(piece) + min(4 * self._used, _POOLED_NUMBERS))
        numbers, self._free = self._free[: len(piece)], self._free[len(piece) :]
        numbers[:] = piece.numbers
        self._used += len(piece)
        return Column(numbers, piece.leading_others, piece.spellings)


def strip_of(rows: Sequence[Sequence[object]], convert: Convert = as_cell) -> Strip:
    return Strip(len(rows), [Column.of(values, convert) for values in itertools.zip_longest(*rows)])


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise KMeansError("the table has over {n:,} rows, the limit; split it or take a sample", n=MAX_ROWS)
    if rows * columns > MAX_CELLS:
        raise KMeansError("the table has over {n:,} cells, the limit; remove columns or rows", n=MAX_CELLS)


def _end(rows: Ints | slice) -> int:
    return rows.stop if isinstance(rows, slice) else int(rows.max(initial=-1)) + 1
