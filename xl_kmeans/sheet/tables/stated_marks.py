"""The full marks and weights that a gradebook states: in a row, a column, a heading or the cells."""

import re
from typing import NamedTuple

import numpy as np

from xl_kmeans.core.base.limits import MAX_SCORE_RATIO
from xl_kmeans.core.base.messages import listed, tr
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.derived_columns import FEWEST_VALUES
from xl_kmeans.sheet.tables.edge_rows import About, add_up_to_a_whole
from xl_kmeans.sheet.tables.entries import FRACTION, NUMBER, TEXT
from xl_kmeans.sheet.tables.fields import Field, Role, numbers_of, with_role
from xl_kmeans.sheet.tables.named_columns import leave_out
from xl_kmeans.sheet.tables.question import Doubts
from xl_kmeans.sheet.tables.regions import Region

_LOOKED_AT = 50  # columns
_HIGHEST_COEFFICIENT = 10
_ROWS_ABOVE = 5  # how far above the header a row of full marks or weights may stand


class StatedRows(NamedTuple):
    full_marks: CellKinds | None
    weights: CellKinds | None


def rows_above_header(cells: CellKinds, region: Region) -> StatedRows:
    marks = weights = None
    first = 1 if len(region.body.rows) > 4 else 0  # the first row may be weights
    data = region.body.part(rows=slice(first, None)).sample
    top = region.area.top
    above = cells.part(*cells.span(region.area._replace(top=top - _ROWS_ABOVE, bottom=top)))
    for index in range(len(above.rows) if region.header else 0):
        row = above.part(rows=slice(index, index + 1))
        has_number = row.kinds[:, 0] == NUMBER
        # `Full marks, 100` over a wide table is a setting, not the full marks of that one column.
        if (
            has_number.sum() < min(2, region.shape[1])
            or not np.isin(row.columns[has_number], data.columns).all()
        ):
            continue
        label = words.heading_words(next(filter(None, row.texts(0)), ""))
        stated = np.abs(row.numbers[has_number, 0])
        tops = np.fmax.reduce(data.numbers[np.isin(data.columns, row.columns[has_number])], axis=1)
        fits = np.all((tops <= stated) & (stated <= 2 * tops) & (stated % 1 == 0))
        fits = fits and np.any((tops < stated) | (stated % 5 == 0))
        if words.FULL_MARKS_ROW.fullmatch(label) or words.PERHAPS_FULL_MARKS_ROW.fullmatch(label):
            marks = marks or row
        elif words.WEIGHTS_ROW.fullmatch(label) or (add_up_to_a_whole(stated) and not fits):
            weights = weights or row
        elif fits:
            marks = marks or row
    return StatedRows(marks, weights)


def already_stated(body: CellKinds, fields: list[Field], above: StatedRows) -> set[About]:
    """What no row under the header needs to say."""
    body = body.part(rows=slice(2, min(len(body.rows) // 2, 1000) + 3))  # clear of the first and last rows
    numeric = [field for field in fields if np.any(body.kinds[field.index] == NUMBER)][:_LOOKED_AT]
    has_marks = sum(bool(_in_heading(body, field) or _in_cells(body, field)) for field in numeric) > 1
    has_weights = sum(bool(_weight_in(_heading(field))) for field in numeric) > 1
    found = {About.FULL_MARKS: has_marks or above.full_marks, About.WEIGHTS: has_weights or above.weights}
    return {about for about, is_stated in found.items() if is_stated}


def read_stated(data: CellKinds, fields: list[Field], rows: StatedRows) -> None:
    for field in fields:
        stated = (_in_row(rows.full_marks, field), _in_heading(data, field), _in_cells(data, field))
        field.full_marks = next((marks for marks in stated if marks is not None), None)
        field.weight = _in_row(rows.weights, field) if rows.weights else _weight_in(_heading(field))
        # Canvas writes `(read only)` under its totals, in the user's language.
        field.is_computed = bool(words.ASIDE.fullmatch(_text_in_row(rows.full_marks, field)))
    if (row := rows.weights) and row.rows[0] > data.rows[-1]:  # where counts of students stand too
        is_named = words.WEIGHTS_ROW.fullmatch(words.heading_words(next(filter(None, row.texts(0)), "")))
        is_whole = add_up_to_a_whole(row.numbers[np.isfinite(row.numbers)])
        for field in fields:
            field.is_weight_unsure = not (is_named or is_whole)
    has_fractions = np.asarray((data.sample.traits & FRACTION).any(axis=1))
    for field in fields if has_fractions.sum() > 1 else ():
        field.is_passed_over |= not has_fractions[field.index]
    _read_maximum_columns(data, fields)
    _read_amounts(data, with_role(fields, Role.VALUES, Role.LABEL))
    scores = with_role(fields, Role.VALUES)
    for field in [field for field in scores if words.EXTRA_CREDIT.search(field.words) and not field.weight]:
        if 3 * numbers_of(data, field).max() <= max(numbers_of(data, it).max() for it in scores):
            field.full_marks = 0.0


def stated_weights(
    data: CellKinds, scores: list[Field], doubts: Doubts, may_exclude: bool
) -> tuple[float, ...] | None:
    """A weight over a merged heading is shared by the columns under it. No coefficient means 1."""
    coefficients = [words.COEFFICIENT.search(_heading(field)) for field in scores]
    if any(coefficients) and not any(field.weight for field in scores):
        return tuple(_amount(match) if match else 1.0 for match in coefficients)
    _doubt_coefficients(data, scores, doubts)
    for field in scores:
        if field.weight is None and (shared := _weight_in(words.narrow(field.group))):
            group = [other for other in scores if other.group == field.group]
            is_in_points = all(other.full_marks for other in group)
            points = {other: other.full_marks or 0 if is_in_points else 1 for other in group}
            field.weight = shared * points[field] / sum(points.values())
    weights = np.array([0 if field.full_marks == 0 else field.weight for field in scores], dtype=np.float64)
    lacking = [field for field, weight in zip(scores, weights, strict=True) if np.isnan(weight)]
    if not (stated := np.nansum(weights)):
        return None
    if scores[0].is_weight_unsure:
        doubt = tr("the numbers around the class look like weights (if they are not, give equal weights)")
        doubts.suggest(doubt, "weights", np.nan_to_num(weights, nan=1).tolist())
        return tuple(np.nan_to_num(weights, nan=1).tolist())
    if lacking:
        whole = 1 if stated <= 1.001 else 100
        rest = (whole - stated) / len(lacking) if stated < whole * 0.995 else 0
        doubt = tr("the sheet gives no weight for {names}", names=listed([field.name for field in lacking]))
        if not rest and may_exclude:
            leave_out(doubts, doubt, data.grid, scores, lacking)
            return tuple(weights[~np.isnan(weights)].tolist())
        weights[np.isnan(weights)] = rest
        if len(lacking) > 1 or not rest or len(scores) == 2:
            doubts.suggest(doubt, "weights", weights.round(4).tolist())
    return tuple(weights.tolist())


def _doubt_coefficients(data: CellKinds, scores: list[Field], doubts: Doubts) -> None:
    """One word and a small number in the brackets of each heading: a weight, unless it numbers the work."""
    matches = list(_amounts_in_headings(scores, words.BRACKETED_AMOUNT).values())
    if len(matches) < max(len(scores), 2) or any(field.weight or field.full_marks for field in scores):
        return
    amounts = [_amount(match) for match in matches]
    is_one_word = len({match[0].replace(match[1], "") for match in matches}) == 1
    are_told_apart = len({field.words for field in scores}) == len(scores)
    highest = min(_HIGHEST_COEFFICIENT, *(numbers_of(data, field).max(initial=0) - 1 for field in scores))
    if is_one_word and are_told_apart and 0 < min(amounts) < max(amounts) <= highest:
        doubt = tr(
            "the numbers in the headings {names} look like weights (if they are not, give equal weights)",
            names=listed([field.name for field in scores], 3),
        )
        doubts.suggest(doubt, "weights", amounts)


def _amounts_in_headings(fields: list[Field], *patterns: re.Pattern[str]) -> dict[Field, re.Match[str]]:
    found = ((field, pattern.search(_heading(field))) for pattern in patterns[::-1] for field in fields)
    return {field: match for field, match in found if match and not words.SERIAL.search(match[0])}


def _read_amounts(data: CellKinds, fields: list[Field]) -> None:
    """Numbers that end headings, in any words: full marks if the scores come up to them, or weights."""
    unweighted = [field for field in fields if not field.weight]
    found = _amounts_in_headings(unweighted, words.BRACKETED_AMOUNT, words.LAST_AMOUNT)
    amounts = {field: _amount(match) for field, match in found.items()}
    stated = np.array(list(amounts.values()))
    is_bracketed = all(match.re.pattern == words.BRACKETED_AMOUNT.pattern for match in found.values())
    is_round = len(stated) == 1 and stated[0] % 5 == 0 and stated[0] > (5 if is_bracketed else 20)
    if not is_round and np.all(np.diff(stated) == 1):  # they number the work
        return
    tops = np.array([numbers_of(data, field).max() for field in amounts])
    if np.all((tops <= stated) & (0.7 * stated <= tops)):
        for field, amount in amounts.items():
            field.full_marks = amount if field.full_marks is None else field.full_marks
    elif add_up_to_a_whole(stated) and np.any(tops > MAX_SCORE_RATIO * stated):
        for field, amount in amounts.items():
            field.full_marks, field.weight = None if field.full_marks == amount else field.full_marks, amount


def _read_maximum_columns(data: CellKinds, fields: list[Field]) -> None:
    """`HW1 - Max Points`, or under any heading one number that the column beside it comes up to."""
    before: Field | None = None
    columns = with_role(fields, Role.VALUES, Role.EMPTY)
    for field in columns[:: -1 if _do_maxima_lead(data, with_role(fields, Role.VALUES)) else 1]:
        numbers = numbers_of(data, field) if field.numbers else np.full(1, np.nan)
        marks = _positive(numbers[0]) if numbers.min() == numbers.max() else None
        is_full = before and 2 * field.numbers > before.numbers
        is_named = words.MAXIMUM.search(field.words) or (marks and words.MAXIMUM_STEM.search(field.words))
        if field.numbers and is_named and (marks or not words.PERHAPS_FULL_MARKS_ROW.search(field.words)):
            stem = words.MAXIMUM.sub("", field.words).strip()
            if stem not in ("", field.words):
                before = next((other for other in fields if other.words == stem), before)
        elif not (
            marks and before and is_full and field.full_marks is None and _comes_up_to(data, before, marks)
        ):
            before = field
            continue
        field.role = Role.MAXIMUM
        if before and marks:
            before.full_marks = marks
        elif before and numbers.min() > 0:
            before.maxima = field


def _do_maxima_lead(data: CellKinds, numeric: list[Field]) -> bool:
    """Whether each score follows its maximum. Before several scores, one constant is rather the year."""
    ends = [data.extremes[field.index] for field in numeric]
    pairs = [
        (low, score) for (low, high), score in zip(ends[::2], numeric[1::2], strict=False) if low == high
    ]
    is_each = len(pairs) == max(len(numeric) // 2, 1)
    return is_each and all(_comes_up_to(data, score, marks) for marks, score in pairs)


def _comes_up_to(data: CellKinds, field: Field, marks: float) -> bool:
    if field.full_marks is not None or field.numbers < FEWEST_VALUES:
        return False
    numbers = numbers_of(data, field)
    return bool(numbers.min() < numbers.max() and 0.6 * marks <= numbers.max() <= marks)


def _text_in_row(row: CellKinds | None, field: Field) -> str:
    if row is None:
        return ""
    found = np.flatnonzero((row.columns == field.place) & (row.kinds[:, 0] == TEXT))
    return words.narrow(row.text(found.item(0), 0)) if len(found) else ""


def _in_row(row: CellKinds | None, field: Field) -> float | None:
    if row is None:
        return None
    if worded := words.ONE_AMOUNT.fullmatch(_text_in_row(row, field)):
        return _amount(worded)
    found = row.numbers[(row.columns == field.place) & (row.kinds[:, 0] == NUMBER), 0]
    return abs(found.item(0)) if np.isfinite(found).any() else None  # `(20)` is read as -20


def _heading(field: Field) -> str:
    return words.narrow(f"{field.heading[:300]} {field.unit[:50]}")


def _in_heading(data: CellKinds, field: Field) -> float | None:
    if stated := words.STATED_MARKS.search(_heading(field)):
        return _amount(stated)
    unweighted = words.COEFFICIENT.sub("", words.STATED_WEIGHT.sub("", _heading(field)))
    hinted = words.HINTED_MARKS.search(unweighted.replace("()", "").rstrip("(,; "))
    if not hinted or not len(numbers_of(data, field)):
        return None
    # `Essay (30)` may as well be a weight, a year or a serial number. `Essay /30` is just a hard essay.
    marks, top = _amount(hinted), numbers_of(data, field).max()
    is_bare = not re.search(r"/|[^\W\d]", hinted[0])
    return _positive(marks) if marks / (2 if is_bare else 10) <= top <= marks * MAX_SCORE_RATIO else None


def _in_cells(data: CellKinds, field: Field) -> float | None:
    """The usual denominator of cells such as `17/20`."""
    rows = (data.traits[field.index] & FRACTION).nonzero()[0][:: 1 + len(data.rows) // 500].tolist()
    found = [words.FRACTION.fullmatch(words.narrow(data.text(field.index, row))) for row in rows]
    marks = sorted(float(match[2].replace(",", ".")) for match in found if match)
    return max(marks, key=marks.count, default=None)


def _weight_in(heading: str) -> float | None:
    if found := words.BRIGHTSPACE_WEIGHT.findall(heading):  # within its category, then the category's own
        return float(np.prod([float(weight) / 100 for weight in found])) * 100
    stated = words.STATED_WEIGHT.search(heading)
    return _amount(stated) if stated and _amount(stated) < 100 else None


def _amount(match: re.Match[str]) -> float:
    return float(next(filter(None, match.groups())).replace(",", "."))


def _positive(number: float) -> float | None:
    return float(number) if 0 < number < np.inf else None
