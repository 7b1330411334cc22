"""What each cell of a column holds: a number however it is written, a word for "missing", or other text."""

import datetime
import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from xl_kmeans.core.base.arrays import Floats
from xl_kmeans.sheet.cells import number_text
from xl_kmeans.sheet.cells.cell_values import ERROR_CODES, Cell, cell_text
from xl_kmeans.sheet.cells.grid import Column
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.text_search import TextBlock, matches, text_blocks

Codes = NDArray[np.uint8]

# Kinds of cell. Dates and truth values count as text.
BLANK, NUMBER, MISSING, TEXT = range(4)

# Traits of a cell, as bits.
POINT = 1  # text with a decimal point, or with commas between thousands
COMMA = 2  # the other way round
AMBIGUOUS = 4  # `1,234` or `1.234`; held as 1.234 until the decimal mark is settled
PERCENT = 8
CODE = 16  # digits that a number would not keep: leading zeros, a leading plus, too many, or `1E2`
SUMMARY_HINT = 32  # text with a word such as `total`
EXCUSED = 64
FRACTION = 128  # `17/20`, which is held as 85% is

CURRENCY_SIGNS = "$£¥֏؋৳฿៛﷼" + "".join(map(chr, range(ord("₠"), ord("₿") + 1)))
_SYMBOL = rf"(?:[{CURRENCY_SIGNS}]|us\$|usd|eur|gbp|rmb|cny)"
_MINUS = "-–▲△"  # ▲ is the minus of Japanese accounts
# For speed, the look-ahead rejects most names at once. The last part is a footnote.
_NUMBER_CELL = words.pattern(
    r"\0(?![abdfhj-qstv-z]|[cegru][a-z]{3})"
    rf"\s*'?(?P<sign>[{_MINUS}+(])? ?(?P<symbol>%|{_SYMBOL})? *(?P<late_sign>[{_MINUS}(])?"
    r"(?:(?P<digits>[.,]?[0-9](?:[0-9.,']| [0-9]{3}){0,400})(?P<exponent>e[-+]?[0-9]+)?"
    r"|(?P<infinity>inf(?:inity)?|∞))"
    r"(?P<last_sign>(?<=[0-9.,]{3})-)?(?P<times>[kmt万亿億]|bn?)?"
    rf" ?(?P<unit>%|[分元円원]|pts?|points?|{_SYMBOL})?(?P<close>\))?"
    r"(?:[*†]|(?<=[0-9.,]{3})\+| ?\[[^\0]{1,20}\]| ?\([a-z]\)|\.[-–])?\s*(?=\0)"
)
# By decimal mark. Groups of two are the Indian way: 12,34,567.
_GROUPED = {
    POINT: re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{2,3})*[,' ]\d{3})(?:\.\d*)?"),
    COMMA: re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d*)?"),
}
_WITHOUT_GROUPS = {POINT: str.maketrans("", "", ",' "), COMMA: str.maketrans(",", ".", ".' ")}
_MISSING = "|".join(re.escape(word.lower()) for word in sorted({*words.MISSING, *ERROR_CODES}))
_GAP_CELL = words.pattern(
    r"\0(?![a-z]{3,}[ ,.@][ a-z]{2})"  # for speed: a name or an address
    rf"[ \t']*(?:(?P<excused>(?:{words.EXCUSED})\.?)|(?P<missing>{_MISSING}|[-.:…]+|\[[a-z]\])"
    rf"|(?P<zero>{_SYMBOL} *-|- *{_SYMBOL})|\s)\s*(?=\0)"  # `$ -` is 0 in Excel's accounting format
)
_FRACTION_CELL = words.pattern(rf"\0[ ']*{words.FRACTION.pattern}\s*(?=\0)")
# A unit before a number, as in `R$ 5` and `Rs. 1,200`, or after it. `Room 12`, `3b` and `902xx` have none.
# `[^\0-¯]` is any character from ° up; written as a range, it is slow to compile.
_UNIT_CELL = words.pattern(
    rf"\0 *[{_MINUS}(]?(?:(%|[a-z]{{1,2}}\$|[^\W\d_]{{1,3}}(?:\.? )?(?=-?\d+[.,' ]\d\d))[-0-9.,' ]+"
    r"|[0-9][0-9.,' ]{0,24}?(?<=[0-9]) ?((?:[a-z/]|[^\0-¯])[^\s\d\0)]{0,9})(?<![0-9][a-f]|xx))\)? *(?=\0)"
)
DURATION = words.pattern(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_YEAR = words.pattern(r"19\d\d|20(?!00)\d\d")
_FEWEST_AMOUNTS = 5
_SAMPLE_CELLS = 200
_SUMMARY_CELL = words.pattern(rf"\0 *(?:{words.SUMMARY_START})")
_GAP_IN_SUMMARY = re.compile(" +(?=[计分均和])")  # 合 计
_EXCEL_DAY_ZERO = datetime.datetime(1899, 12, 30)
_POINT_CURRENCIES = frozenset({"$", "us$", "£", "¥", "₹", "元", "円", "원", "₩"})
_POWERS = {"k": 3, "万": 4, "m": 6, "亿": 8, "億": 8, "b": 9, "bn": 9, "t": 12}
_LONGEST_WITH_PLUS = 8  # past this, it is a telephone number
_DAY = datetime.timedelta(days=1)

Found = list[tuple[int, float, int]]  # the index of a text, its number and its traits


def read_entries(column: Column, kinds: Codes, numbers: Floats, traits: Codes) -> None:
    """Fill the three arrays. `kinds` and `traits` must start as zeros."""
    numbers[:] = column.numbers
    np.equal(numbers, numbers, out=kinds.view(bool))
    if column.spellings is not None:
        traits[:] = _traits_of_spellings(column.spellings, numbers)
    if column.leading_others is None or not len(rows := column.other_rows()):
        return
    kinds[rows] = TEXT
    blocks = text_blocks(cells := column.leading_others[rows].tolist())
    found = _numbers_in(cells, blocks, numbers)
    gaps = list(matches(_GAP_CELL, blocks))
    if found := found + [(index, 0.0, 0) for index, match in gaps if match["zero"]]:
        indexes, values, marks = np.array(found, dtype=np.float64).T
        at = rows[indexes.astype(np.intp)]
        numbers[at], traits[at], kinds[at] = values, marks, np.where(np.isnan(values), TEXT, NUMBER)
    if gaps:
        kind = MISSING if NUMBER in kinds else TEXT
        kinds[rows[[index for index, match in gaps if not match.lastgroup]]] = BLANK
        kinds[rows[[index for index, match in gaps if match["missing"] or match["excused"]]]] = kind
        traits[rows[[index for index, match in gaps if match["excused"]]]] = EXCUSED
    if hints := _summary_hints(blocks):
        traits[rows[hints]] |= SUMMARY_HINT


def units_in(cells: list[Cell]) -> Counter[str]:
    """How many of the first cells are a number with each unit."""
    return Counter(it[1] or it[2] for _, it in matches(_UNIT_CELL, text_blocks(cells[:_SAMPLE_CELLS])))


def _numbers_in(cells: list[Cell], blocks: list[TextBlock], numbers: Floats) -> Found:
    """`2m` is a length and `2b` a class, unless beside `900k`. `2M` is two million."""
    if any("▼" in block.shapes or "▽" in block.shapes for block in blocks):
        return []  # so ▲ is a rise, which a model could not tell from a minus in one new row
    found: Found = []
    large, sizes = found.copy(), set()
    for index, match in matches(_NUMBER_CELL, blocks):
        is_large = match["times"] in ("m", "b", "bn", "t") and not (match["symbol"] or match["unit"])
        (large if is_large else found).append((index, *_number_in(match)))
        sizes.add(match["times"])
    are_millions = 2 * len(large) >= len(cells) and units_in(cells).keys() == {"m"}
    are_millions = are_millions and all("M" in cell_text(cells[index]) for index, _, _ in large)
    are_billions = "b" in sizes and ("m" in sizes or any(number % 1e9 for _, number, _ in large))
    found += large if "k" in sizes or are_millions or are_billions else []
    if 2 * len(cells) < (plain := int(np.count_nonzero(numbers == numbers))):
        return found
    if any(number for _, number, _ in found) or np.any(numbers > 0):  # `2 mln` beside 900 is not 2
        return found + _fractions(cells, plain + len(found))
    return found + (_fractions(cells, plain + len(found)) or _amounts(cells))


def counted_as_number(cell: Cell) -> float | None:
    """A date or a truth value as the number that Excel keeps for it."""
    if isinstance(cell, datetime.timedelta):
        return cell / _DAY
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(_EXCEL_DAY_ZERO, cell)
    if duration := DURATION.fullmatch(text := cell_text(cell).strip()):
        hours, minutes, seconds = map(float, duration.groups("0"))
        return (hours + minutes / 60 + seconds / 3600) / 24
    try:
        return (datetime.datetime.fromisoformat(text).replace(tzinfo=None) - _EXCEL_DAY_ZERO) / _DAY
    except ValueError:
        return words.TRUTHS.get(text.lower())


def _traits_of_spellings(spellings: number_text.Spellings, numbers: Floats) -> Codes:
    decimals = spellings & number_text.DECIMALS
    style = spellings - decimals
    traits = (decimals > 0) * (np.uint8(POINT) + (style == number_text.WITH_COMMA))
    three = ((decimals == 3) & (style != number_text.SCIENTIFIC)).nonzero()[0]
    sizes = np.abs(numbers[three])
    traits[three] |= ((sizes >= 1) & (sizes < 1000)) * np.uint8(AMBIGUOUS)
    return traits


def _amounts(cells: list[Cell]) -> Found:
    """Numbers that share one unit, in any language: `120 zł`. Classes such as `3组` count up from 1."""
    units, sampled = units_in(cells), min(len(cells), _SAMPLE_CELLS)
    if len({unit.removesuffix("s") for unit in units}) != 1 or 3 * units.total() < sampled - 1:
        return []
    unit, found = max(units, key=len), []
    sign = unit[-1] if unit[-1] in "%$" else ""
    for index, match in matches(_UNIT_CELL, text_blocks(cells)):
        bare = match[0].replace(written := match[1] or match[2], "").rstrip() + sign
        if written in (unit, unit.removesuffix("s")) and (number := _NUMBER_CELL.match(bare + "\0")):
            found.append((index, *_number_in(number)))
    values = {value for _, value, _ in found}
    low, high = min(values, default=0), max(values, default=0)
    is_label = (high - low < 1.3 * len(values) or high < 13) and (low == 1 or len(values) < _FEWEST_AMOUNTS)
    is_counted = sign or (unit.isalpha() and words.UNIT.fullmatch(unit))
    return [] if 2 * len(found) <= len(cells) or (is_label and not is_counted) else found


def _fractions(cells: list[Cell], plain_numbers: int) -> Found:
    """Marks such as `17/20`. Dates, seasons and blood pressures do not keep to one denominator."""
    sample = cells[:_SAMPLE_CELLS]
    # What follows the first number, such as `/20` or `of 20`. `Apr 25` does not stay the same.
    found = (it for _, it in matches(_FRACTION_CELL, text_blocks(sample)) if not _YEAR.fullmatch(it[2]))
    ends = Counter(match[0].partition(match[1])[2].replace(" ", "") for match in found)
    if 2 * (usual := max(ends.values(), default=0)) <= ends.total() or 3 * usual < len(sample) - 1:
        return []
    pairs = [
        (index, *(float(part.replace(",", ".")) for part in match.groups()))
        for index, match in matches(_FRACTION_CELL, text_blocks(cells))
    ]
    if 2 * sum(points <= marks < 1900 for _, points, marks in pairs) < len(pairs) + plain_numbers:
        return []
    return [(int(index), points / marks, FRACTION | PERCENT) for index, points, marks in pairs if marks]


def _summary_hints(blocks: list[TextBlock]) -> list[int]:
    hints = []
    for block in blocks:
        if not block.shapes.isascii() and _GAP_IN_SUMMARY.search(block.shapes):
            text = _GAP_IN_SUMMARY.sub("", block.text)
            block = TextBlock(block.first, text, text)
        patterns = [_SUMMARY_CELL, *(re.compile(it) for it in words.SUMMARY_WORDS if it in block.shapes)]
        hints += [index for pattern in patterns for index, _ in matches(pattern, [block])]
    return hints


def _number_in(match: re.Match[str]) -> tuple[float, int]:
    """The number and its traits; NaN for digits and marks that make no number, such as `1.2.3`."""
    sign, symbol, late_sign, digits, exponent, infinity, last_sign, times, unit, close = match.groups("")
    if ("(" in (sign, late_sign)) != bool(close):
        return np.nan, 0
    factor = -1.0 if late_sign or last_sign or sign not in ("", "+") else 1.0
    if infinity:
        return factor * np.inf, 0
    if digits.isdigit():
        longest = _LONGEST_WITH_PLUS if sign == "+" else number_text.EXACT_DIGITS
        traits = CODE if len(digits) > (1 if digits[0] == "0" else longest) or exponent[1:].isdigit() else 0
    elif ways := [trait for trait, pattern in _GROUPED.items() if pattern.fullmatch(digits)]:
        traits = ways[0] if len(ways) == 1 else _either_way(digits, symbol or unit, exponent)
        digits = digits.translate(_WITHOUT_GROUPS[COMMA if traits & COMMA else POINT])
    else:
        return np.nan, 0
    number = factor * float(digits + (exponent or f"e{_POWERS.get(times, 0)}"))
    return (number / 100, traits | PERCENT) if "%" in (symbol, unit) else (number, traits)


def _either_way(digits: str, unit: str, exponent: str) -> int:
    """The traits of digits that suit both decimal marks."""
    if unit in _POINT_CURRENCIES and "," in digits:
        return POINT
    mark = POINT if "." in digits else COMMA if "," in digits else 0
    return mark if exponent or " " in digits or "'" in digits else mark | AMBIGUOUS
