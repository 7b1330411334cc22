"""Values as the XML of cells."""

import datetime
import functools
from collections.abc import Callable, Sequence

import numpy as np
import orjson

from xl_kmeans.core.base.arrays import Floats, Ints, Objects
from xl_kmeans.files.ooxml.markup import encode_text, escape
from xl_kmeans.sheet.cells.address import SHEET_COLUMNS, column_letters
from xl_kmeans.sheet.cells.cell_values import BAD_VALUE, Cell, ExcelError, Moment
from xl_kmeans.sheet.cells.grid import Column

MAX_TEXT = 32_767  # characters in a cell

_MOMENT_FORMATS = {
    datetime.datetime: "yyyy\\-mm\\-dd\\ hh:mm:ss",
    datetime.date: "yyyy\\-mm\\-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
# The file format has these seven. Excel itself stores a newer one, such as #SPILL!, as #VALUE!.
_STORED_ERRORS = ("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A")
_SEPARATOR = "\n\t\n"


class CellWriter:
    """Writes many cells of one style at a time. Their places are keys, as `cell_keys` gives them."""

    def __init__(self, prefix: bytes, restyle: Callable[[int, str], int]) -> None:
        self._prefix = prefix
        self._restyle = restyle

    def values(self, keys: Ints, cells: Column, style: int) -> list[bytes]:
        """Plain values, none of them blank."""
        is_number = np.isfinite(cells.numbers)
        if is_number.all():
            return self._numbers(keys, cells.numbers, style)
        others = np.flatnonzero(~is_number)
        xml = np.empty(len(keys), dtype=object)
        xml[is_number] = _objects(self._numbers(keys[is_number], cells.numbers[is_number], style))
        xml[others] = _objects(self._others(keys[others], cells.pick(others).cells(), style))
        return xml.tolist()

    def results(self, keys: Ints, cells: Column, style: int) -> list[bytes]:
        """The stored results of a formula, where a blank is the empty text."""
        if np.isfinite(cells.numbers).all():
            return self._numbers(keys, cells.numbers, style)
        return [self.result(key, cell, style) for key, cell in zip(keys.tolist(), cells.cells(), strict=True)]

    def result(self, key: int, cell: Cell, style: int, formula: bytes = b"", metadata: int = 0) -> bytes:
        kind, value = _stored(cell)
        attributes = kind + (b' cm="%d"' % metadata if metadata else b"")
        row, column = divmod(key, SHEET_COLUMNS)
        template = self._template(style, attributes, b"%b<:v>%b</:v>")
        return template % (column_letters(column).encode(), row + 1, formula, value)

    def blanks(self, keys: Ints, style: int) -> list[bytes]:
        template = self._template(style, b"", b"")
        return [template % place if style else b"" for place in zip(_letters(keys), _rows(keys), strict=True)]

    def _numbers(self, keys: Ints, numbers: Floats, style: int) -> list[bytes]:
        if not len(keys):
            return []
        start, _, rest = self._template(style, b"", b"<:v>%b</:v>").partition(b"%d")
        middle, _, end = rest.partition(b"%b")
        # orjson spells floats ten times faster than `repr`. It gives `[[2.0,0.5],[3.0,7.0]]`.
        pairs = np.column_stack([keys // SHEET_COLUMNS + 1, numbers])
        xml = orjson.dumps(pairs, option=orjson.OPT_SERIALIZE_NUMPY).replace(b".0]", b"]")[2:-2]
        xml = xml.replace(b"],[", end + b"\0" + start).replace(b".0,", middle)
        return ((start + xml + end) % tuple(_letters(keys))).split(b"\0")

    def _others(self, keys: Ints, values: list[Cell], style: int) -> list[bytes]:
        template = self._template(style, b' t="inlineStr"', b'<:is><:t xml:space="preserve">%b</:t></:is>')
        texts = _escaped([value if type(value) is str else "" for value in values])
        return [
            template % cell if cell[2] else self._other(keys.item(at), values[at], style)
            for at, cell in enumerate(zip(_letters(keys), _rows(keys), texts, strict=True))
        ]

    def _other(self, key: int, value: Cell, style: int) -> bytes:
        if isinstance(value, datetime.date) and value.year < 1900:  # before Excel's calendar
            return self._others(np.array([key]), [str(value)], style)[0]
        if isinstance(value, Moment):
            code = next(code for kind, code in _MOMENT_FORMATS.items() if isinstance(value, kind))
            style = self._restyle(style, code)
        return self.result(key, value, style)

    def _template(self, style: int, attributes: bytes, content: bytes) -> bytes:
        """A cell that awaits its letters, row number and content. `<:` is `<` and the sheet's prefix."""
        styled = b' s="%d"' % style if style else b""
        xml = b'<:c r="%%b%%d"%b%b>%b</:c>' % (styled, attributes, content)
        return xml.replace(b"<:", b"<" + self._prefix).replace(b"</:", b"</" + self._prefix)


def _rows(keys: Ints) -> list[int]:
    return (keys // SHEET_COLUMNS + 1).tolist()


def _letters(keys: Ints) -> list[bytes]:
    columns = keys & (SHEET_COLUMNS - 1)
    return _first_letters(1 << int(columns.max(initial=0)).bit_length()).take(columns).tolist()


@functools.cache
def _first_letters(count: int) -> Objects:
    return _objects([column_letters(column).encode() for column in range(count)])


def _objects(texts: list[bytes]) -> Objects:
    return np.fromiter(texts, object, len(texts))


def _escaped(texts: Sequence[str]) -> list[bytes]:
    """Escapes all texts in one call, for speed, unless one holds the separator or is too long."""
    together = escape(encode_text(_SEPARATOR.join(texts))).split(_SEPARATOR.encode())
    is_safe = len(together) == len(texts) and "\t" not in "".join(texts)
    if is_safe and max(map(len, texts)) <= MAX_TEXT:
        return together
    return [escape(encode_text(text[:MAX_TEXT])) for text in texts]


def _stored(cell: Cell) -> tuple[bytes, bytes]:
    """The type attribute and the stored value."""
    if isinstance(cell, ExcelError):
        return b' t="e"', escape(cell if cell in _STORED_ERRORS else BAD_VALUE)
    if cell is None or isinstance(cell, str):
        return b' t="str"', escape(encode_text((cell or "")[:MAX_TEXT]))
    if isinstance(cell, bool):
        return b' t="b"', b"%d" % cell
    if isinstance(cell, Moment):
        from openpyxl.utils.datetime import to_excel

        return _stored(float(to_excel(cell)))  # type: ignore[no-untyped-call]
    number = float(cell)
    if not np.isfinite(number):
        return b' t="e"', b"#NUM!"
    return b"", repr(number).removesuffix(".0").encode()
