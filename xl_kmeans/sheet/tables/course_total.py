"""Which of a gradebook's totals is the student's result for the course, and what it is out of."""

import numpy as np

from xl_kmeans.core.base.arrays import Floats
from xl_kmeans.core.base.limits import MAX_SCORE_RATIO
from xl_kmeans.core.base.messages import listed, tr
from xl_kmeans.sheet.cells.cell_values import cell_text
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.derived_columns import is_band, keeps_order
from xl_kmeans.sheet.tables.fields import Field, Role, numbers_of, with_role
from xl_kmeans.sheet.tables.full_marks import SURELY_OUT_OF_100, USUAL_MARKS
from xl_kmeans.sheet.tables.named_columns import leave_out, references
from xl_kmeans.sheet.tables.question import Doubts
from xl_kmeans.sheet.tables.total_columns import Total, is_called_total, is_of_a_period, stem_of


def choose_totals(
    data: CellKinds, totals: list[Total], fields: list[Field], missing: str, doubts: Doubts
) -> list[Total]:
    """The course total in each of its forms, such as points and a percentage; or none."""
    scores = [field for field in with_role(fields, Role.VALUES) if not field.is_excluded]
    unwanted = [field for field in with_role(fields, Role.VALUES) if field.is_excluded]
    # A total that counts excluded work is not the average that was asked for.
    totals = [
        total
        for total in totals
        if not total.field.is_excluded
        if all(total.omits([it]) or (it.is_minor and it not in total.weights) for it in unwanted)
    ]
    if platform := _of_a_platform(data, totals, missing):
        return [platform]
    totals = [it for it in totals if not any(_revises(data, later, it) for later in totals)]
    major = [field for field in scores if not field.is_minor]
    whole = [total for total in totals if total.weights and not total.omits(major)]
    named = [it for it in totals if words.COURSE_TOTAL.search(it.field.words) and _has_scale(data, it)]
    whole = [total for total in whole if total.is_exact] or whole
    whole = [it for it in whole if not any(it.weights.keys() < other.weights.keys() for other in whole)]
    values = {it: data.numbers[it.field.index] for it in whole}  # a band may pass for a rounded total
    whole = [it for it in whole if not any(is_band(values[it], other) for other in values.values())]
    if chosen := [total for total in whole if total in named] or named or whole:
        best = max(chosen, key=lambda total: total.is_weighted)
        rivals = [it for it in chosen if it.is_exact and best.is_exact and not it.agrees_with(best)]
        if rivals:
            names = listed([total.field.name for total in (best, *rivals)])
            doubt = tr("{names} are different totals of the scores, and only one can count", names=names)
            doubts.exclude(doubt, references(data.grid, fields, [total.field for total in rivals]))
        return [best, *(it for it in whole if best.weights and it is not best and it.agrees_with(best))]
    partial = [total for total in totals if total.weights and not stem_of(total.field)]
    if not partial:
        return [total for total in totals if _is_unexplained_total(data, total, major)][:1]
    graded = [total for total in partial if _is_graded(data, total.field, fields)]
    partial = [it for it in partial if all(it.weights.keys() & other.weights for other in graded[:1])]
    best = max(partial, key=lambda total: len(total.weights))
    if not graded and any(it.weights and it.weights.keys().isdisjoint(best.weights) for it in totals):
        return []  # subtotals of different groups
    forms = [total for total in partial if total.agrees_with(best)]
    return _ask_whether_subtotal(data, best, forms, best.omits(major), fields, doubts)


def _revises(data: CellKinds, later: Total, total: Total) -> bool:
    """A total after resits repeats the first total for many students, and raises it for others."""
    gains = data.numbers[later.field.index] - data.numbers[total.field.index]
    is_revised = np.mean(gains == 0) > 0.3 and np.any(gains > 1) and not np.any(gains < 0)
    return bool(is_revised and later.weights and later.field.index > total.field.index)


def _has_scale(data: CellKinds, total: Total) -> bool:
    return bool(total.weights or stated_scale(data, total, np.empty(0), np.empty(0)))


def _of_a_platform(data: CellKinds, totals: list[Total], missing: str) -> Total | None:
    """Canvas ends with a Current Score, which ignores blanks, and a Final Score, which counts them as 0."""
    by_name = {total.field.words: total for total in totals}
    computed = [total for total in totals if total.field.is_computed]
    if current := by_name.get("current score"):
        chosen = by_name.get("final score", current) if missing == "zero" else current
    elif len(computed) > 1:
        final = data.numbers[computed[-1].field.index]
        gaps = [data.numbers[total.field.index] - final for total in computed[-3:]]
        higher = [
            it for it, gap in zip(computed[-3:], gaps, strict=True) if np.any(gap > 0) > np.any(gap < 0)
        ]
        chosen = higher[-1] if higher and missing != "zero" else computed[-1]
    else:
        return None
    chosen.field.full_marks = 100.0
    return chosen if numbers_of(data, chosen.field).max() <= 150 else None


def _is_unexplained_total(data: CellKinds, total: Total, scores: list[Field]) -> bool:
    """A last column headed `Total` that follows the scores may count work that the sheet does not show."""
    if not words.PLAIN_TOTAL.search(total.field.words) or total.omits(scores) or not _has_scale(data, total):
        return False
    sums = np.nansum(data.numbers[[field.index for field in scores]], axis=0)
    stated = ~np.isnan(numbers := data.numbers[total.field.index])
    return stated.sum() > 2 and bool(np.corrcoef(sums[stated], numbers[stated])[0, 1] > 0.7)


def _is_graded(data: CellKinds, total: Field, fields: list[Field]) -> bool:
    """Whether a rank follows the total, or letters beside it do. Nobody ranks or grades a subtotal."""
    numbers = data.numbers[total.index]
    for field in (it for it in with_role(fields, Role.TEXT) if it.index == total.index + 1):
        _, bands = np.unique(list(map(cell_text, data.column(field.index).cells())), return_inverse=True)
        means = np.bincount(bands, np.nan_to_num(numbers)) / np.bincount(bands)
        if 3 * len(means) <= len(bands) and means[bands].var() > 0.6 * np.nan_to_num(numbers).var():
            return True
    return any(keeps_order(-data.numbers[it.index], numbers, 20) for it in with_role(fields, Role.RANK))


def _ask_whether_subtotal(
    data: CellKinds,
    total: Total,
    forms: list[Total],
    omitted: list[Field],
    fields: list[Field],
    doubts: Doubts,
) -> list[Total]:
    least = min(part.full_marks or np.inf for part in total.weights)
    if any(field.weight or ((field.full_marks or 0) >= least and not total.is_weighted) for field in omitted):
        return []  # the sheet says that what it leaves out counts too
    name, names = total.field.name, listed([field.name for field in omitted])
    is_last = all(field.index < total.field.index for field in omitted)
    is_named = is_last and is_called_total(total.field) and "subtotal" not in total.field.words
    is_complete = sum(it.full_marks or np.inf for it in total.weights) == 100 or is_of_a_period(total.field)
    is_complete &= not any(field.full_marks or words.WORK.search(field.words) for field in omitted)
    if (
        total.is_weighted
        or len(forms) > 1
        or is_named
        or is_complete
        or _is_graded(data, total.field, fields)
    ):
        doubt = tr(
            "{total} looks like the course total but leaves out {names} "
            "(if it is a subtotal, exclude it instead)",
            total=name,
            names=names,
        )
        leave_out(doubts, doubt, data.grid, fields, omitted)
        return forms
    doubt = tr(
        "{total} looks like a subtotal, as it leaves out {names} "
        "(if those do not count, exclude them instead)",
        total=name,
        names=names,
    )
    doubts.exclude(doubt, references(data.grid, fields, [form.field for form in forms]))
    return []


def stated_scale(data: CellKinds, total: Total, least: Floats, likely: Floats) -> float | None:
    """What a total is out of, if that is clear while its parts' marks lie between `least` and `likely`."""
    if total.field.full_marks:
        return total.field.full_marks
    top = numbers_of(data, total.field).max()
    if words.AS_PERCENTAGE.search(total.field.heading) or not total.weights:
        is_clear = bool(total.weights) or SURELY_OUT_OF_100 < top <= 105
        return 1.0 if top <= MAX_SCORE_RATIO and total.weights else 100.0 if is_clear else None
    weights = np.array(list(total.weights.values()))
    slack = 0.015 if total.is_exact else 0.1
    is_hundred = weights @ least <= 100 * (1 + slack) and 100 * (1 - slack) <= weights @ likely + total.offset
    if np.allclose(weights, 1) and likely.sum() != 100:  # a plain sum may as well be out of 110
        tens = np.ceil(least / 10) * 10
        is_hundred = is_hundred and tens.sum() <= 100 and tens.max() <= 80
    return 100.0 if is_hundred and top > SURELY_OUT_OF_100 else None


def implied_scale(total: Total, marks: Floats) -> float:
    """What a student with full marks in each of its parts would get."""
    weights = np.array(list(total.weights.values()))
    implied = float(weights @ marks) + total.offset
    if np.allclose(weights, weights.round(2), atol=1e-7):
        return round(implied, 4)
    terms = np.rint(1 / weights.mean())  # of a mean, which may count work that nobody has done yet
    if total.is_exact and np.allclose(terms * weights, 1, atol=0.005):
        return round(float(marks.sum() / terms), 4)
    usual = USUAL_MARKS[np.abs(USUAL_MARKS - implied).argmin()]
    is_near = abs(usual - implied) <= (0.04 if total.is_exact else 0.1) * usual
    return float(usual) if is_near else round(implied, 0 if implied > 20 else 2)
