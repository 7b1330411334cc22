"""Reading delimited text."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xl_kmeans.core.base.messages import KMeansError, cause_of, tr
from xl_kmeans.files.read.delimiters import find_delimiter
from xl_kmeans.files.read.markup_check import refuse_markup
from xl_kmeans.files.read.text_fields import Chunk, check_extent, chunk_rows, read_chunks
from xl_kmeans.sheet.cells.grid import Column, Grid, Strip
from xl_kmeans.sheet.tables import entries
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.decimals import MARKS, settle_numbers
from xl_kmeans.sheet.tables.earlier_results import TOP_LINES
from xl_kmeans.sheet.tables.table import Table

MAX_TEXT_BYTES = 512 * 1024**2
_ENOUGH_TO_DETECT = 1024**2  # bytes
_SEP_LINE = re.compile(r'"?sep=([ -~\t])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
# These need no slow detection. `+` and `~` are left out, as they shift UTF-7 and HZ to other characters.
_PLAIN_ASCII = b"\t\r\n" + bytes(range(ord(" "), ord("~"))).replace(b"+", b"")
_CELLS_AT_A_TIME = 1 << 20
_SHOWN_IN_FULL = 1e11  # Excel shows a longer whole number as 1E+11


class TextFile(NamedTuple):
    grid: Grid
    chunks: Sequence[Chunk]  # without the `sep=` line, which Excel does not count as a row
    has_sep_line: bool

    def rows(self) -> Iterator[list[str]]:
        """The fields as they were written."""
        return (row for chunk in self.chunks for row in chunk_rows(chunk, self.grid.delimiter))


def read_text(path: Path, encoding: str | None = None) -> TextFile:
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise KMeansError(
                "{name} is over {size} MB, the limit; split it or take a sample",
                name=path.name,
                size=MAX_TEXT_BYTES >> 20,
            )
        text, found = _decoded(path.read_bytes(), path.name, encoding)
        refuse_markup(text, path.name)
        source = parse_text(text, path.stem)
        if encoding or found.lower().startswith(("utf-8", "ascii")):
            return source

        def note() -> str:
            return tr(
                "The file was read as {encoding}; if names look wrong, give --encoding.", encoding=found
            )

        return source._replace(grid=replace(source.grid, notes=(note,)))
    except OSError as error:
        raise KMeansError("cannot read {path}: {cause}", path=path, cause=cause_of(error)) from None
    except MemoryError:
        raise KMeansError(
            "{name} does not fit in memory; split it or take a sample", name=path.name
        ) from None


def parse_text(text: str, name: str) -> TextFile:
    stated = _SEP_LINE.match(text)
    text = text[stated.end() :] if stated else text
    delimiter = stated[1] if stated and stated[1] != '"' else find_delimiter(text)
    check_extent(text, delimiter)
    chunks: list[Chunk] = []

    def strips() -> Iterator[Strip]:
        for chunk, strip in read_chunks(text, delimiter):
            chunks.append(chunk)
            yield strip

    grid = replace(Grid.from_strips(strips()), sheet=name, from_text=True, delimiter=delimiter)
    source = TextFile(grid, chunks, bool(stated))
    field_counts = tuple(map(len, itertools.islice(source.rows(), TOP_LINES)))
    return source._replace(grid=replace(grid, field_counts=field_counts))


def typed_grid(source: TextFile, table: Table) -> Grid:
    """The cells as a workbook should store them: numbers as numbers, and codes such as 0001 as text."""
    grid, used = source.grid, set(table.columns)
    columns, step = dict(grid.columns), max(1, _CELLS_AT_A_TIME // grid.area.height)
    for left in range(grid.area.left, grid.area.right, step):
        kinds = CellKinds.of(grid, grid.area._replace(left=left, right=left + step))
        guessed = settle_numbers(kinds, 0, MARKS[table.decimal])
        for at, place in enumerate(kinds.columns.tolist()):
            columns[place] = _typed_column(kinds, at, table, place in used, at in guessed)
    return replace(grid, columns=columns, from_text=False, delimiter="", field_counts=())


def _decoded(data: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    encoding = encoding or _detected_encoding(data)
    try:
        text = data.decode(encoding).removeprefix("\ufeff") if encoding else "\0"
    except LookupError:
        raise KMeansError(
            "{encoding!r} is not an encoding; try utf-8, utf-16, gbk or windows-1252", encoding=encoding
        ) from None
    except UnicodeError:
        raise KMeansError(
            "{name} is not text in {expected}; name its encoding with --encoding",
            name=name,
            expected=encoding,
        ) from None
    if not encoding or "\0" in text:
        raise KMeansError(
            "{name} is not a workbook or a text table; if it is text, give its --encoding", name=name
        )
    return text, encoding


def _detected_encoding(data: bytes) -> str | None:
    if data.isascii() and not data.translate(None, _PLAIN_ASCII):
        return "ascii"
    import chardet

    return chardet.detect(_words(data), max_bytes=len(data))["encoding"]


def _words(data: bytes) -> bytes:
    """The detector knows prose. Among a table's digits it takes `é` for `č`, and `€` for a Hebrew letter."""
    if len(data) > _ENOUGH_TO_DETECT or data.isascii() or b"\0" in data:
        return data
    return b"\n".join(dict.fromkeys(re.findall(rb"[A-Za-z\x80-\xff][0-9@-\xff]*", data)))


def _typed_column(kinds: CellKinds, at: int, table: Table, is_used: bool, is_guessed: bool) -> Column:
    """`is_guessed`: whether the column leaves its decimal mark in doubt."""
    top, _, bottom, _ = kinds.grid.area
    column = kinds.grid.column(kinds.columns.item(at), top, bottom)
    traits, numbers = kinds.traits[at], kinds.numbers[at]
    keeps_text = (traits & entries.PERCENT).astype(bool)  # as a number, 85% would lose its % sign
    if not is_used:
        is_long = (np.abs(numbers) >= _SHOWN_IN_FULL) & (numbers == np.rint(numbers))
        keeps_text |= bool(np.any(traits & entries.CODE) or is_long.any())
    if column.leading_others is not None:  # a footnote's star, or the class `12K`, is more than a number
        more = re.compile(r"\*" if is_used else r"\*|[^\W\d]$")
        for row in np.flatnonzero(np.isfinite(numbers) & np.isnan(column.numbers[kinds.rows - top])).tolist():
            keeps_text[row] |= bool(more.search(kinds.text(at, row)))
    if is_guessed:
        keeps_text |= (traits & entries.AMBIGUOUS).astype(bool)
    is_number = np.zeros(len(column), dtype=bool)
    is_number[kinds.rows - top] = np.isfinite(numbers) & ~keeps_text
    if table.header_row is not None:
        is_number[table.area.top - top : table.header_row + 1 - top] = False
    typed = np.full(len(column), np.nan)
    typed[kinds.rows - top] = np.where(is_number[kinds.rows - top], numbers, np.nan)
    rest = np.flatnonzero(~is_number)
    others = np.empty(rest.max(initial=-1) + 1, dtype=object)
    others[rest] = column.pick(rest).cells()
    return Column(typed, others)
