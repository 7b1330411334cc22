"""Answers in words as numbers. Each word has one value, whatever else is in its column."""

import datetime
import operator
import re
from collections import Counter
from functools import lru_cache

import numpy as np

from xl_kmeans.core.base.arrays import Floats
from xl_kmeans.sheet.cells.cell_values import Cell, cell_text
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.entries import DURATION, MISSING, NUMBER, TEXT, counted_as_number
from xl_kmeans.sheet.tables.fields import Field, Role, numbers_of, with_role

_YES = (
    "yes|y|true|t|x|✓|✔|☑|✅|√|checked|是|有|对|ja|wahr|oui|vrai|sí|si|sì|sim|verdadero|vero|да|истина|tak|ano"
    "|evet|kyllä|igen|ya|có|はい|○|예|네|نعم"
)
_NO = (
    "no|n|false|f|✗|✘|☐|❌|×|unchecked|否|没有|不是|无|nein|falsch|non|faux|não|nao|falso|нет|ложь|nie|ne|nee|nej|nei"
    "|hayır|ei|nem|tidak|không|いいえ|아니오|아니요|لا"
)
# From 1 to 5, by language and kind.
_SCALES = (
    "strongly disagree,completely disagree,totally disagree|disagree|neutral,neither agree nor disagree"
    ",undecided,neither|agree|strongly agree,completely agree,totally agree",
    "very dissatisfied,very unsatisfied,extremely dissatisfied|dissatisfied,unsatisfied"
    "|neither satisfied nor dissatisfied|satisfied|very satisfied,extremely satisfied",
    "very unlikely,extremely unlikely|unlikely|neither likely nor unlikely|likely"
    "|very likely,extremely likely",
    "not at all important,not important at all,very unimportant|not important,unimportant,slightly important"
    "|moderately important,somewhat important|important,very important|extremely important",
    "never|rarely,seldom|sometimes,occasionally|often,frequently,usually|always",
    "非常不同意,很不同意,完全不同意|不同意,不太同意,比较不同意|一般,中立,不确定|同意,比较同意|非常同意,很同意,完全同意",
    "非常不满意,很不满意|不满意,不太满意||满意,比较满意|非常满意,很满意",
    "从不|很少,偶尔|有时|经常|总是",
    "stimme überhaupt nicht zu,stimme gar nicht zu,trifft gar nicht zu,trifft überhaupt nicht zu"
    "|stimme nicht zu,stimme eher nicht zu,trifft nicht zu,trifft eher nicht zu|teils teils,weder noch"
    "|stimme zu,stimme eher zu,trifft zu,trifft eher zu"
    "|stimme voll zu,stimme voll und ganz zu,trifft voll zu",
    "pas du tout d accord|pas d accord,plutôt pas d accord|neutre,ni d accord ni pas d accord"
    "|d accord,plutôt d accord|tout à fait d accord",
    "totalmente en desacuerdo,muy en desacuerdo|en desacuerdo|ni de acuerdo ni en desacuerdo,neutro"
    "|de acuerdo|totalmente de acuerdo,muy de acuerdo",
    "discordo totalmente|discordo|indiferente,nem concordo nem discordo|concordo|concordo totalmente",
)
_VALUES = dict.fromkeys(_YES.split("|"), 1.0) | dict.fromkeys(_NO.split("|"), 0.0)
_STEPS = (step for scale in _SCALES for step in enumerate(scale.split("|"), 1))
_VALUES |= {word: float(value) for value, step in _STEPS for word in step.split(",") if word}
_SOFTENED = words.pattern(r"(?:somewhat|slightly|mostly|tend to) (.+)")
# `4 - Agree`, `Agree (4)` or `Love it! +5`, but not `UTC +5`.
_NUMBERED = words.pattern(
    r"([-+]?\d|10) ?(?:[-–=:.)] ?|\(| (?=\D+$))[^\W\d].*|[^\W\d].* \(([-+]?\d|10)\)|\D+[!:] ?([-+]\d)"
)
_KNOWN = 0.8  # the share of a column's cells that must be answers; the rest, such as `Don't know`, are gaps
_MOST_WORDS = 30
_MOST_STEPS = 12
_NO_ANSWER = (77, 88, 97, 98, 99, 997, 998, 999, 9999, -9, -66, -77, -88, -98, -99)  # among ratings
_NO_VALUE = (-999, -9999, -99999, -666666666, -999999999)  # among any positive numbers


@lru_cache(maxsize=1024)
def _value_of(text: str) -> float:
    text = words.narrow(text).strip().lower().removesuffix("\ufe0f")
    if numbered := _NUMBERED.fullmatch(text):
        return float(numbered[numbered.lastindex or 0])
    if stars := text.count("★") + text.count("⭐"):
        return stars
    text = " ".join(re.findall(r"\w+", text)) or text
    softened = text not in _VALUES and _SOFTENED.fullmatch(text)
    if softened and _VALUES.get(softened[1]) in (2, 4):
        return (_VALUES[softened[1]] + 3) / 2
    return _VALUES.get(text, np.nan)


def answers_in(data: CellKinds, column: int) -> Floats:
    """The column's numbers and answers, and NaN for anything else."""
    if not np.any(data.kinds[column] > NUMBER):
        return data.numbers[column]
    cells: list[Cell] = data.column(column).cells()
    values = {cell: _value_of(cell_text(cell)[:80]) for cell in set(cells)}
    answers = np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))
    return np.where(data.kinds[column] == NUMBER, data.numbers[column], answers)


def _words_in(sample: CellKinds, column: int) -> Counter[str]:
    """How often each text comes up, but for gaps. Empty if there are more than a question has answers."""
    cells = Counter(sample.column(column).pick(np.flatnonzero(sample.kinds[column] == TEXT)).cells())
    texts: Counter[str] = Counter()
    for cell, count in cells.items() if len(cells) <= _MOST_WORDS else ():
        text = " ".join(cell_text(cell).lower().split())[:80]
        texts[text] += count * (text not in words.MISSING or text in _VALUES)
    return +texts


def holds_answers(sample: CellKinds, column: int) -> bool:
    texts = _words_in(sample, column)
    if sample.numeric[column]:  # only the ends of the scale have words
        return bool(texts) and sample.extremes[column][1] <= 10 and all(map(_NUMBERED.fullmatch, texts))
    unknown = [text for text in texts if np.isnan(_value_of(text))]
    if len(texts) == 1 and texts.total() == len(sample.rows):
        return False  # the same answer from everyone tells nobody apart
    # `N` beside `S`, `E` and `W` is no answer, nor are the states `NE` and `NO`.
    is_coded = {"x", "y"} <= set(texts) or any(len(text) == 1 and text.isascii() for text in unknown)
    is_coded |= len(texts) > 1 and all(len(text) == 2 and not _value_of(text) > 0 for text in texts)
    return not is_coded and sum(texts[text] for text in unknown) < (1 - _KNOWN) * texts.total()


def unranked_answers(sample: CellKinds, fields: list[Field]) -> list[Field]:
    """Columns that share a few words are a survey's answers, in any language. These lack a known order."""
    scales: list[tuple[Counter[str], list[Field]]] = []
    for field in fields:
        is_text = field.is_answer or (field.role is Role.TEXT and field.heading and not field.identifies)
        texts = _words_in(sample, field.index) if is_text else Counter()
        if 1 < len(texts) <= min(_MOST_STEPS, 0.7 * texts.total()):
            shared = (it for it in scales if 2 * len(it[0].keys() & texts) > min(len(it[0]), len(texts)))
            if (scale := next(shared, None)) is None:
                scales.append(scale := (Counter(), []))
            scale[0].update(texts)
            scale[1].append(field)
    is_survey = any(field.is_answer for field in fields) or len(with_role(fields, Role.VALUES)) < 2
    found: list[Field] = []
    for texts, group in scales:
        values = {text: value for text in texts if not np.isnan(value := _value_of(text))}
        parts = [part for text in texts for part in text.split()]
        is_graded = len(set(parts)) < len(parts)  # as `good` and `very good` are
        is_pair = len(texts) == 2  # as `S` and `N` are
        if all(field.is_answer for field in group):
            found += [] if _has_whole_scale(texts, values) else group
        elif is_survey and any(len(text) > 2 for text in values):
            found += group
        # Two columns may be the parents' jobs. More may hold codes or full names, or repeat each other.
        elif len(group) > (1 if is_graded else 2 if _are_single_words(texts) else 3 if is_pair else np.inf):
            one, *others = (sample.column(field.index).cells() for field in group)
            found += group if any(sum(map(operator.eq, one, it)) < 0.9 * len(one) for it in others) else []
    return sorted(found, key=lambda field: field.index)


def _are_single_words(texts: Counter[str]) -> bool:
    return max(map(len, texts)) > 2 and not all(" " in text for text in texts)


def _has_whole_scale(texts: Counter[str], values: dict[str, float]) -> bool:
    """If so, the unknown words, such as `Don't know`, are gaps and no step of the scale."""
    steps, unknown = set(values.values()), sum(count for text, count in texts.items() if text not in values)
    is_whole = steps == {0, 1} or (3 in steps and steps == {6 - it for it in steps}) or max(steps) > 5
    return is_whole or unknown <= max(1, 0.02 * texts.total())


def holds_durations(sample: CellKinds, column: int) -> bool:
    """As `0:04:31`. Times of day are mostly after 7:00. Beside `1:02:10`, `59:30` may be minutes or hours."""
    cells = [it for it in sample.column(column).part(0, _MOST_WORDS).cells() if it is not None]
    days = [counted_as_number(it) or 0 for it in cells if DURATION.fullmatch(cell_text(it))]
    if len(days) <= _KNOWN * len(cells):
        return False
    if {1, 2} <= {it.count(":") for it in sample.column(column).cells() if isinstance(it, str)}:
        return False
    is_span = isinstance(cells[0], datetime.timedelta) or max(days) > 1
    return is_span or bool(0 < np.median(days) < 7 / 24 and min(days) < 4 / 24)


def drop_codes_for_no_answer(data: CellKinds, fields: list[Field]) -> dict[float, tuple[str, ...]]:
    """Make gaps of 99 in several columns of ratings, and of -999. Returns each code with its columns."""
    found: dict[float, list[Field]] = {}
    for field in (field for field in with_role(fields, Role.VALUES) if field.heading):
        low, high = data.extremes[field.index]
        if high in _NO_ANSWER or low in _NO_ANSWER or low in _NO_VALUE:
            levels = set(np.unique(numbers_of(data, field)).tolist())
            codes = levels - set(range(11))
            if len(levels) <= len(codes) + 1 or not codes <= {*_NO_ANSWER, *_NO_VALUE}:
                codes = {low} if low in _NO_VALUE and min(levels - {low}, default=-1) >= 0 else set()
            for code in codes:
                found.setdefault(code, []).append(field)
    if not any(len(columns) > 1 for code, columns in found.items() if code in _NO_ANSWER):
        found = {code: columns for code, columns in found.items() if code in _NO_VALUE}
    for code, columns in found.items():
        for column in (field.index for field in columns):
            rows = data.numbers[column] == code
            data.numbers[column, rows], data.kinds[column, rows] = np.nan, MISSING
    return {code: tuple(field.name for field in found[code]) for code in sorted(found)}


def drop_words_for_no_value(data: CellKinds, fields: list[Field]) -> list[str]:
    """Make gaps of the words that recur among numbers, as `n.d.` does. A slip such as `8O` has a digit."""
    places: dict[str, list[tuple[int, int]]] = {}
    for column in (it.index for it in with_role(fields, Role.VALUES) if it.numbers and not it.is_answer):
        if len(rows := np.flatnonzero(data.kinds[column] == TEXT)):
            for row, cell in zip(rows.tolist(), data.column(column).pick(rows).cells(), strict=True):
                places.setdefault(cell_text(cell).strip().lower(), []).append((column, row))
    found = sorted(text for text, at in places.items() if len(at) > 1 and not any(map(str.isdigit, text)))
    for text in found:
        data.kinds[*np.transpose(places[text])] = MISSING
    return found


def find_ticks(data: CellKinds, fields: list[Field]) -> list[Field]:
    """Columns of ticks and blanks. In three side by side, a tick may be any one word: the option chosen."""
    ticked, chosen = [], []
    for field in (field for field in fields if field.numbers < len(data.rows)):
        may_be = not field.numbers or data.extremes[field.index] == [1, 1]
        if may_be and len(filled := np.flatnonzero(data.kinds[field.index])) < len(data.rows):
            cells = set(data.column(field.index).pick(filled[:1000]).cells())
            marks = {cell_text(cell).strip().lower().removesuffix("\ufe0f") for cell in cells}
            ticked += [field] * (marks <= {"1", "1.0", *_YES.split("|")})
            chosen += [field] * (len(marks) == 1 and marks.isdisjoint({"1", *words.MISSING, *_VALUES}))
    common = [field.index for field in chosen if np.count_nonzero(data.kinds[field.index]) > 1]
    return ticked + chosen * any(index + 1 in common and index + 2 in common for index in common)
