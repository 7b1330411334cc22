"""Which rows are a header, and the name that it gives each column."""

import itertools
import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats, Ints
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.entries import BLANK, MISSING, NUMBER, TEXT

_MOSTLY = 0.6
_LOOK_AHEAD = 20  # rows under a header that show which columns it should cover
_TOP_ROWS = 50  # past these, a header has a blank row or a title before it
_YEARS = (1900, 2100)
_YEARS_APART = 10
_MISTYPED_NUMBER = re.compile(r"(?=.*\d)[\d.,oOlI]+")


class Header(NamedTuple):
    """Row indexes into a `CellKinds`."""

    start: int  # where the titles above it begin
    main: int  # the row with the most headings


def find_headers(cells: CellKinds) -> list[Header]:
    """The header of each of the tables that stand one above another.

    A header is text over columns of numbers. A student who was `away` for every test looks the same, and may
    be sorted anywhere, so every header after the first needs a blank row or a title before it.
    """
    is_number, is_text = cells.kinds == NUMBER, cells.kinds == TEXT
    numbers_by_column = is_number.sum(axis=1)
    numeric = (numbers_by_column > 0) & (3 * numbers_by_column + 2 >= is_text.sum(axis=1))
    texts = is_text[numeric].sum(axis=0, dtype=np.int16)
    numbers = is_number[numeric].sum(axis=0, dtype=np.int16)
    _count_numbered_headings(cells, numeric, texts, numbers)
    is_data = (numbers > 0) & (numbers >= texts)
    candidates, data = (texts > numbers).nonzero()[0], is_data.nonzero()[0]
    headers: list[Header] = []
    for following, run in itertools.groupby(candidates.tolist(), key=data.searchsorted):
        if following == len(data):
            break
        start, stop = int(data[following - 1]) + 1 if following else 0, int(data[following])
        main = _fullest(cells, list(run)[:_TOP_ROWS], texts)
        if not _is_header(cells, main, stop):
            continue
        if not following or _starts_table(cells, start, main, stop, headers):
            headers.append(Header(start, main))
    return headers


def first_full_row(cells: CellKinds) -> int:
    """The header when the caller says that there is one, though it looks like data."""
    fills = np.count_nonzero(cells.kinds[:, :_TOP_ROWS], axis=0)
    has_title = fills[0] == 1 and (fills.max() > 2 or cells.kinds[0, 0] == TEXT)
    return int((fills >= _MOSTLY * fills.max()).argmax()) if has_title else 0


def header_rows(cells: CellKinds, main: int) -> range:
    """`main`, with the row of groups above it and the rows of subheadings or units below it."""
    if main + 1 == len(cells.rows):
        return range(main, main + 1)
    numeric = (cells.kinds[:, main + 1 : main + 1 + _LOOK_AHEAD] == NUMBER).any(axis=1)
    stop = main + 1
    while stop < len(cells.rows) and _is_subheading(cells, main, stop, numeric):
        stop += 1
    return range(main - _is_group_row(cells, main), stop)


class Headings(NamedTuple):
    names: list[str]
    groups: list[str]  # the heading above each name; it is part of the name only where it has to be
    units: list[str]
    row: int | None  # the lowest sheet row that names a column; units may follow it


def read_headings(cells: CellKinds, rows: range) -> Headings:
    blanks = [""] * len(cells.columns)
    if not rows:
        return Headings(blanks, blanks, blanks, None)
    headings = Headings(cells.texts(rows[0]), blanks, blanks, int(cells.rows[rows[0]]))
    for row in rows[1:]:
        lower = cells.texts(row)
        if _is_complete(headings.names, lower):
            return headings._replace(units=lower)
        groups = list(itertools.accumulate(headings.names, _fill_merged))
        counts = Counter(lower)
        names = [
            f"{group} {low}".strip() if low and low != group and counts[low] > 1 else low or name
            for name, group, low in zip(headings.names, groups, lower, strict=True)
        ]
        headings = Headings(names, groups, blanks, int(cells.rows[row]))
    return headings


def _fill_merged(before: str, heading: str) -> str:
    """A merged heading stands only in the first of its cells."""
    return heading or before


def _is_complete(names: list[str], lower: list[str]) -> bool:
    """Whether every column with text in the lower row has a name of its own already."""
    counts = Counter(names)
    return all(name and counts[name] == 1 for name, low in zip(names, lower, strict=True) if low)


def _count_numbered_headings(cells: CellKinds, numeric: Bools, texts: Ints, numbers: Ints) -> None:
    """Count `Country, 2023, 2024`, `Name, 1, 2, 3` or `Name, 30%, 70%` as a row of text."""
    full = (texts + numbers)[:_TOP_ROWS] >= _MOSTLY * np.count_nonzero(numeric)
    row = int(full.argmax())
    unheaded = row > 0 and not texts[:row].any()
    if unheaded and _has_name_heading(cells, row - 1) and not _has_name_heading(cells, row):
        texts[row - 1] = 1  # `Name` with no heading over the numbers
    if full[row] and texts[row] <= numbers[row] and _has_numbered_headings(cells, row):
        texts[row] += numbers[row]
        numbers[row] = 0


def _has_numbered_headings(cells: CellKinds, row: int) -> bool:
    kinds = cells.kinds[:, row]
    is_number = kinds == NUMBER
    values = cells.numbers[is_number, row]
    if is_number.all() or not len(values) or not np.isfinite(values).all():
        return False
    below = cells.numbers[is_number, row + 1 : row + 1 + _LOOK_AHEAD]
    if _are_weights(values, below) or holds_years(cells, row):
        return True
    steps = np.diff(values)
    if _has_name_heading(cells, row):
        counts_up = np.all((steps > 0) | (values[1:] == 1))
        return bool(counts_up) and cells.text(0, row) != cells.text(0, min(row + 1, len(cells.rows) - 1))
    is_an_index = len(values) > 1 and values[0] in (0, 1) and np.all(steps == 1)  # as pandas writes
    return bool(is_an_index and kinds[0] == BLANK and cells.kinds[0, row + 1 :].all())


def _are_weights(values: Floats, below: Floats) -> bool:
    """Shares that make a whole, or round ones that make a part of it, over larger numbers."""
    percents = np.round(100 * values, 6)
    are_shares = abs(percents.sum() - 100) <= 1 or (percents.sum() < 100 and not np.any(percents % 2.5))
    if len(values) < 2 or values.min() <= 0 or not are_shares or not np.isfinite(below[:, :1]).any():
        return False
    return bool(np.sum(below > 1) > 0.9 * np.isfinite(below).sum())


def holds_years(cells: CellKinds, row: int) -> bool:
    """Whether a row's numbers are neighbouring years, over columns that are not years."""
    is_number = cells.kinds[:, row] == NUMBER
    values = cells.numbers[is_number, row]
    if len(values) < 2 or not _YEARS[0] <= values[0] <= _YEARS[1] or np.any(values % 1):
        return False
    steps, below = np.abs(np.diff(values)), cells.numbers[is_number, row + 1 :]
    return bool(0 < steps.max() <= _YEARS_APART and np.any((below < _YEARS[0]) | (below > _YEARS[1])))


def _has_name_heading(cells: CellKinds, row: int) -> bool:
    texts = (cells.text(column, row) for column in (cells.kinds[:, row] == TEXT).nonzero()[0][:3])
    headings = [words.heading_words(text) for text in texts if len(text) < 4 or not words.NOTE.search(text)]
    return any(words.NAME.fullmatch(heading) or words.NUMBER.fullmatch(heading) for heading in headings)


def _fullest(cells: CellKinds, rows: list[int], texts: Ints) -> int:
    """The first row with the most headings, or the row above it if only that one has a `Name` heading."""
    if len(rows) == 1:
        return rows[0]
    fills = np.count_nonzero(cells.kinds[:, rows], axis=0)
    fullest = [row for row, fill in zip(rows, fills, strict=True) if fill == fills.max()]
    best = fullest[0]
    for row in fullest[1:]:
        if texts[row] > texts[best] or _is_title(cells, best, narrow=fills.max() <= 2):
            best = row
    if best - 1 in rows and _has_name_heading(cells, best - 1) and not _has_name_heading(cells, best):
        return best - 1
    return best


def _is_title(cells: CellKinds, row: int, narrow: bool) -> bool:
    """Whether a row as full as the header is nonetheless a title."""
    if _has_name_heading(cells, row):
        return False
    set_apart = cells.rows[row + 1] - cells.rows[row] > 1
    return bool((narrow and set_apart) or words.NOTE.search(cells.text(0, row)))


def _is_header(cells: CellKinds, row: int, first_data: int) -> bool:
    """Whether a row of text is more than a title or a mistyped number."""
    if _has_name_heading(cells, row):
        return True
    kinds = cells.kinds[:, row]
    over_numbers = ((kinds == TEXT) & (cells.kinds[:, first_data] == NUMBER)).nonzero()[0].tolist()
    if over_numbers and all(_MISTYPED_NUMBER.fullmatch(cells.text(column, row)) for column in over_numbers):
        return False
    return bool(np.count_nonzero(kinds) > 1) or _coverage(cells, row, first_data) > _MOSTLY


def _coverage(cells: CellKinds, row: int, first_data: int) -> float:
    """The share of the numbers just below that stand under a heading."""
    numbers = (cells.kinds[:, first_data : first_data + _LOOK_AHEAD] == NUMBER).sum(axis=1)
    return float(numbers[cells.kinds[:, row] != BLANK].sum() / numbers.sum())


def _starts_table(cells: CellKinds, start: int, main: int, first_data: int, headers: list[Header]) -> bool:
    """Whether a row of text with numbers above it is the header of another table."""
    set_apart = cells.rows[main] - cells.rows[start - 1] > main - start + 1
    titled = main > start and np.count_nonzero(cells.kinds[:, start]) == 1
    if not (set_apart or titled or main < _TOP_ROWS):
        return False
    kinds = cells.kinds[:, main]
    if main == 1 and np.all(kinds == TEXT) and cells.kinds[0, 0] == BLANK:
        return True  # the numbers above, such as years, head groups of columns
    texts = [text for text in cells.texts(main) if text]
    if len(set(texts)) < _MOSTLY * len(texts) or _coverage(cells, main, first_data) < _MOSTLY:
        return False
    if _has_name_heading(cells, main):
        repeats = bool(headers) and cells.texts(headers[-1].main) == cells.texts(main)
        return bool(set_apart or titled or not repeats)
    over_numbers = (cells.kinds[:, first_data] == NUMBER) & (kinds != BLANK)
    if np.any(kinds[over_numbers] == NUMBER) or np.count_nonzero(kinds[over_numbers] == MISSING) > 1:
        return False
    headings = {cells.text(column, main) for column in over_numbers.nonzero()[0]}
    if len(headings) < _MOSTLY * np.count_nonzero(over_numbers):
        return False
    above = np.count_nonzero(cells.kinds[:, headers[-1].main if headers else 0 : main], axis=0)
    narrower_above = above.max() < len(texts)
    if len(headings) < 2:
        return bool(narrower_above or (set_apart and not headers))
    return bool(set_apart or titled or narrower_above or (not headers and main <= 2))


def _is_subheading(cells: CellKinds, main: int, row: int, numeric: Bools) -> bool:
    """A row of text under the header that, unlike a student's, has no name."""
    kinds, above = cells.kinds[:, row], cells.kinds[:, main]
    if cells.rows[row] - cells.rows[row - 1] > 1 or not np.any(kinds[numeric] == TEXT):
        return False
    if np.any(kinds == NUMBER):
        return False
    texts = [cells.text(column, row) for column in np.flatnonzero(numeric & (kinds == TEXT)).tolist()]
    if len(set(texts)) == len(texts) == np.count_nonzero(numeric) > 3:
        return True  # a survey tool's questions under their codes; nobody is absent in so many ways
    labels = (~numeric & cells.kinds[:, row + 1 : row + 1 + _LOOK_AHEAD].any(axis=1)).nonzero()[0]
    for column in labels[:1]:
        if (label := cells.text(column, row)) in ("", cells.text(column, main)):
            return True
        if above[column] != BLANK and not words.UNITS_ROW.fullmatch(words.heading_words(label)):
            return False
    are_units = 2 * sum(bool(words.UNIT.fullmatch(text)) for text in texts) >= len(texts)
    return are_units or bool(np.any(numeric & (above == BLANK) & (kinds == TEXT)) and kinds[0] == BLANK)


def _is_group_row(cells: CellKinds, main: int) -> bool:
    """Whether the row above supplies headings that are missing, or tells repeated ones apart."""
    if main == 0 or cells.rows[main] - cells.rows[main - 1] > 1:
        return False
    upper, lower = cells.texts(main - 1), cells.texts(main)
    if not any(upper[1:]) or any(words.NOTE.search(text) for text in upper):
        return False
    counts = Counter(lower)
    repeated = any(up and counts[low] > 1 for up, low in zip(upper, lower, strict=True))
    if np.any(cells.kinds[:, main - 1] == NUMBER):
        return repeated and not words.FULL_MARKS_ROW.fullmatch(words.heading_words(upper[0]))
    are_weights = sum(bool(words.STATED_WEIGHT.search(words.narrow(text))) for text in upper) > 1
    return repeated or are_weights or any(up and not low for up, low in zip(upper, lower, strict=True))
