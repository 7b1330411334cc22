"""Short codes for cells, by which a later run tells what we wrote from what a person typed."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from xl_kmeans.sheet.cells.cell_values import ERROR_CODES, Cell, cell_text
from xl_kmeans.sheet.cells.grid import Column

Codes = NDArray[np.uint32]

_ODD = np.uint32(0x9E3779B1)  # multiplying by an odd number loses no bits
_COMPARED_CHARACTERS = 30_000  # a longer text is cut to fit its cell


def cell_codes(column: Column) -> Codes:
    """0 for a blank or an error. Numbers count to seven digits, as programs save 15 or only 12."""
    codes = _number_codes(column.numbers)
    if column.leading_others is not None:
        rows = column.other_rows()
        cells = column.leading_others[rows].tolist()
        known = {cell: _text_code(cell) for cell in set(cells)}
        codes[rows] = np.fromiter(map(known.__getitem__, cells), np.uint32, len(cells))
    return codes


def cell_code(cell: Cell) -> int:
    return int(cell_codes(Column.of([cell]))[0])


def row_codes(columns: Sequence[Codes]) -> Codes:
    """One code for each row, and 0 for a blank row."""
    codes = np.zeros(len(columns[0]), np.uint32)
    for column in columns:
        codes = (codes ^ column) * _ODD
        codes ^= codes >> np.uint32(15)
    return codes


def digest(columns: Sequence[Codes]) -> int:
    """It changes with any cell, but not when the rows are sorted or blank ones added."""
    return int(row_codes([*columns, *columns[:1]]).sum(dtype=np.uint32)) if columns else 0


def _number_codes(numbers: NDArray[np.float64]) -> Codes:
    with np.errstate(over="ignore"):
        bits = (numbers.astype(np.float32) + np.float32(0)).view(np.uint32)  # adding 0 turns -0 into 0
    return np.where(np.isfinite(numbers), ~bits, np.uint32(0))


def _text_code(cell: Cell) -> int:
    """A number has one code, however it is spelled. Programs differ over spaces and line breaks."""
    text = "".join(cell_text(cell)[:_COMPARED_CHARACTERS].split())
    if not text or text in ERROR_CODES:
        return 0
    if text[-1].isdigit():
        try:
            return int(_number_codes(np.array([float(text.replace(",", "."))]))[0]) or 1
        except ValueError:
            pass
    return zlib.crc32(text.encode(errors="replace")) or 1
