"""Curved grades that nothing marks as ours, as in a CSV file that `into` filled. Only the numbers tell.

Read as a score or as the course total, such a column would put the class through the curve twice.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xl_kmeans.core.base.arrays import Floats
from xl_kmeans.core.base.messages import KMeansError, in_every_language, tr
from xl_kmeans.core.grading.averaging import averages_of
from xl_kmeans.sheet.cells.ownership import UPLOADED, result_index
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.default_curve import STRAY_OF_A_TOTAL, Regraded, regraded
from xl_kmeans.sheet.tables.derived_columns import (
    FEWEST_VALUES,
    MOST_COLUMNS,
    ODDS_AMONG_SCORES,
    fit_without_lowest,
    keeps_order,
    rounding_step,
)
from xl_kmeans.sheet.tables.fields import Field, Role, with_role
from xl_kmeans.sheet.tables.named_columns import references
from xl_kmeans.sheet.tables.namesakes import author_of
from xl_kmeans.sheet.tables.question import Doubts
from xl_kmeans.sheet.tables.total_columns import explain, is_called_total, scales_of

_MOST_TRIED = 3
_LEAST_CORRELATION = 0.8
_MOST_KNOTS, _MOST_BENT_ROWS = 8, 600
# The log odds for our curve at which to ask. Tenths beside whole marks are seldom a score's.
_ODDS_OVER_A_SCORE, _ODDS_IF_FINER, _ODDS_OVER_A_TOTAL, _ODDS_WHEN_CLUSTERING = 3, -6, 2, 5
_ODDS_FROM_HEADING = 3  # more, under a word such as Exam
_KEPT_SHARE = 0.9  # the rest may be typed grades, or marks that were corrected since
_STRAIGHT_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class _Suspect:
    """A column beside the other scores, for the students who have them all."""

    field: Field
    grades: Floats
    percentages: Floats  # (students, columns)
    weightings: Floats  # the ways in which the sheet may mean the scores to be weighted
    is_finer: bool  # it has tenths, and the scores do not

    @property
    def keeps_order(self) -> bool:
        return any(keeps_order(self.grades, averages_of(self.percentages, it)) for it in self.weightings)

    @property
    def is_new_scale(self) -> bool:
        """Whether it keeps the order of several scores' average beyond doubt, and hardly ever equals it."""
        curves = self.regradings if self.percentages.shape[1] > 1 else []
        return any(
            keeps_order(it.grades, it.averages, ODDS_AMONG_SCORES) and it.is_average().mean() < 0.2
            for it in curves
        )

    @property
    def is_best_of(self) -> bool:
        """Whether it is often one score alone, as where the exam counts alone if that is better."""
        return bool(np.any((self.grades[:, None] == self.percentages).mean(axis=0) > 0.25))

    @cached_property
    def regradings(self) -> list[Regraded]:
        grades, scores = self.grades, self.percentages
        found = (regraded(grades, scores, averages_of(scores, it), it) for it in self.weightings)
        return [it for it in found if it]


def mark_curved(data: CellKinds, fields: list[Field], doubts: Doubts) -> None:
    """Before the totals are looked for, since a mild curve is nearly a total."""
    _doubt_namesakes(data, fields, doubts)
    columns = with_role(fields, Role.VALUES)
    if not 2 <= len(columns) <= MOST_COLUMNS:
        return
    numbers = data.numbers[[field.index for field in columns]]
    likeness = _likeness_to_the_rest(numbers / scales_of(columns, numbers)[:, None])
    alike = [at for at in np.argsort(-likeness)[:_MOST_TRIED] if likeness[at] > _LEAST_CORRELATION]
    # One typed grade can spoil the likeness, so the last score is tried in any case.
    tried = {*alike, *[at for at, it in enumerate(columns) if not it.is_minor][-1:]}
    # Of two columns that follow each other, the later was worked out, unless a new fit shows otherwise.
    signs = (_is_exact, _is_bent_average, _is_likely)
    suspects: dict[int, tuple[list[Field], _Suspect | None]] = {}
    for sign, at in itertools.product(signs, sorted(tried)[::-1]):
        field = columns[at]
        if is_called_total(field) and with_role(columns[:at], Role.RESULT):
            continue  # it may count the curved column, and bend with it
        if at not in suspects:
            before = [it for it in columns if it.place == field.place - 1]
            average = [it for it in before if _is_our_average(data, it, columns)]
            suspects[at] = average, _suspect(data, field, [it for it in columns if it not in average])
        average, suspect = suspects[at]
        if suspect and sign(suspect) and not _has_other_cause(sign, suspect, data, columns, at):
            suspects.clear()  # they counted this column as a score
            for result in (*average, field):
                result.role = Role.RESULT
            is_sure = suspect.keeps_order if sign is _is_bent_average else sign is _is_exact or average
            is_sure = is_sure or (suspect.is_new_scale and not is_called_total(field))
            if not (is_sure or field.is_excluded or _is_called_curved(field)):
                _ask(data, field, fields, doubts)


def _has_other_cause(
    sign: Callable[[_Suspect], bool], suspect: _Suspect, data: CellKinds, columns: list[Field], at: int
) -> bool:
    """Whether a column that shows this sign of a curve is rather a score or a total."""
    field = columns[at]
    if sign is _is_exact or not at:  # without proof, the first column is a score
        return sign is not _is_exact
    # A total and its other parts give any score, so that score may seem to follow the others.
    is_counted = any(field in explain(data, it, columns, False).weights for it in columns[at + 1 :])
    is_amid_scores = any(not (it.is_minor or is_called_total(it)) for it in columns[at + 2 :])
    if is_counted or sign is _is_bent_average:
        return (is_counted or is_amid_scores) and not suspect.keeps_order
    if is_amid_scores or _follows_a_resit(data, field, columns[:at]):
        return True
    total, curves = explain(data, field, columns, False), suspect.regradings
    # A mean plus a constant may be our `max_rise`, but a sum plus a constant has points for everyone.
    is_sum = total.offset and np.allclose(list(total.weights.values()), 1)
    misses = [total.misses] if (total.is_exact or is_sum) and len(total.weights) > 1 else []
    if is_called_total(field):
        misses += [int(np.sum(~it.is_average(np.median(it.grades - it.averages).round()))) for it in curves]
    if suspect.is_best_of and len(columns) > 2:
        is_a_score = (suspect.grades[:, None] == suspect.percentages).any(axis=1)
        misses += [0 for it in curves if np.all(it.is_average() | is_a_score)]
    return bool(misses) and all(it.odds_over_total(min(misses)) < 1 for it in curves)


def _follows_a_resit(data: CellKinds, field: Field, before: list[Field]) -> bool:
    """Whether it repeats an earlier column for all but the few who have some other mark."""
    numbers = data.numbers[[it.index for it in before]]
    is_plain = ~np.any(numbers[[2 * it.numbers <= field.numbers for it in before]] > 0, axis=0)
    are_same = (numbers == data.numbers[field.index])[:, is_plain].all(axis=1)
    return bool(0.5 <= is_plain.mean() < 1 and are_same.any())


def _doubt_namesakes(data: CellKinds, fields: list[Field], doubts: Doubts) -> None:
    """Under our headings, grades that neither follow the averages nor add up from the scores."""
    for average, grade, band in zip(fields, fields[1:], fields[2:], strict=False):
        if [result_index("grade", it.heading) for it in (average, grade, band)] != [0, 1, 2]:
            continue
        is_open = grade.role is Role.VALUES and not (average.is_excluded or grade.is_excluded)
        if is_open and author_of(data.grid, data.rows.item(0) - 1, average.place) == "either":
            doubt = tr(
                "{grade} may be an earlier result or your own "
                "(if it is yours, exclude {average} alone, and otherwise both)",
                grade=grade.name,
                average=average.name,
            )
            unwanted = [average] if is_called_total(grade) else [average, grade]
            doubts.exclude(doubt, references(data.grid, fields, unwanted))
            for field in unwanted:
                field.is_excluded = True


def _is_our_average(data: CellKinds, field: Field, columns: list[Field]) -> bool:
    """Taken for the sheet's total, an earlier average would hide every mark that was corrected since."""
    suspect = _suspect(data, field, [it for it in columns if it.place <= field.place])
    if not suspect or (is_called_total(field) and result_index("grade", field.heading) != 0):
        return False
    averages = (averages_of(suspect.percentages, weights) for weights in suspect.weightings)
    return any(np.mean(np.abs(suspect.grades - it) < 0.006) > _STRAIGHT_SHARE for it in averages)


def doubt_last_score(data: CellKinds, scores: list[Field], fields: list[Field], doubts: Doubts) -> None:
    """A curve with other weights, in a class too small to show a bend: its decimals or its order tell."""
    if not scores or scores[-1].is_minor or not (suspect := _suspect(data, scores[-1], scores)):
        return
    grades, percentages = suspect.grades, suspect.percentages
    basis = np.column_stack([np.ones(len(grades)), percentages])
    left, spare = (grades - basis @ np.linalg.lstsq(basis, grades)[0]).round(6), len(grades) - len(basis.T)
    is_near = len(basis.T) > 2 < spare and left @ left / spare < 0.08 * grades.var(ddof=1)
    has_floor = any(np.all(grades > averages_of(percentages, it) - 1) for it in suspect.weightings)
    if (suspect.is_finer and is_near) or (has_floor and left.any() and suspect.keeps_order):
        _ask(data, scores[-1], fields, doubts)


def find_grade_results(data: CellKinds, numeric: list[Field]) -> list[Field]:
    """When clustering: the last columns, if they are the averages or curved grades of those before."""
    if not 2 <= len(numeric) <= MOST_COLUMNS:
        return []
    found: list[Field] = []
    for at, field in list(enumerate(numeric))[-_MOST_TRIED:]:
        scores, (low, high) = [it for it in numeric[:at] if it not in found], data.extremes[field.index]
        if not (scores and low >= 0 and 50 < high <= 100):
            continue
        few = data.numbers[[it.index for it in (*scores, field)], :_MOST_BENT_ROWS]
        few = few[:, np.isfinite(few).all(axis=0)]
        is_like = len(few.T) > 2 and np.corrcoef(few[:-1].sum(axis=0), few[-1])[0, 1] > 0.7  # a quick test
        if not (is_like and (suspect := _suspect(data, field, scores))):
            continue
        is_curved = (it.is_exact or it.odds_over_score() > _ODDS_WHEN_CLUSTERING for it in suspect.regradings)
        if (len(scores) > 1 and _is_our_average(data, field, scores)) or any(is_curved):
            found.append(field)
    return found


def refuse_counted_curve(data: CellKinds, total: Field, scores: list[Field], fields: list[Field]) -> None:
    """A platform adds an uploaded item to its course total, unless it is told not to."""
    for field in fields:
        is_curved = field.role is Role.RESULT or _is_called_curved(field)
        if is_curved and field.numbers and field.index < total.index and len(scores) < MOST_COLUMNS:
            without, with_it = (explain(data, total, it, True) for it in (scores, [*scores, field]))
            if with_it.is_exact and field in with_it.weights and not without.is_exact:
                raise KMeansError(
                    "{total} counts {name}, an earlier curved grade; "
                    "set that item not to count towards the course total, and export again",
                    total=total.name,
                    name=field.name,
                )


def _is_called_curved(field: Field) -> bool:
    return field.heading.startswith(tuple(in_every_language(UPLOADED)))


def _ask(data: CellKinds, field: Field, fields: list[Field], doubts: Doubts) -> None:
    doubt = tr(
        "{name} looks like a curved grade, not a score (if it counts, list it with the others in columns)",
        name=field.name,
    )
    doubts.exclude(doubt, references(data.grid, fields, [field]))
    field.is_excluded = True


def _suspect(data: CellKinds, field: Field, columns: list[Field]) -> _Suspect | None:
    others = [it for it in with_role(columns, Role.VALUES) if it is not field and not it.is_minor]
    if field.role is not Role.VALUES or field.is_computed or field.weight or not others:
        return None
    grades, scores = data.numbers[field.index], data.numbers[[it.index for it in others]]
    rows, marks = np.isfinite(grades + scores.sum(axis=0)), scales_of(others, scores)
    counts = np.array([not (is_called_total(it) or it.is_excluded) for it in others], dtype=np.float64)
    ways = np.array([counts, counts * marks, [it.weight or 0.0 for it in others]])
    ways = ways[ways.any(axis=1)]
    ways = np.unique((ways / ways.sum(axis=1, keepdims=True)).round(12), axis=0)
    percentages = 100 * scores[:, rows].T / marks
    is_usable = rows.sum() >= FEWEST_VALUES and np.abs([*percentages.T, grades[rows]]).max() < 1e4
    if not is_usable:
        return None
    is_finer = rounding_step(grades[rows]) <= 0.1 < rounding_step(scores[:, rows]) / 2
    return _Suspect(field, grades[rows], percentages, ways, is_finer)


def _likeness_to_the_rest(shares: Floats) -> Floats:
    """Each column's correlation with the mean of the others, or with the nearest one if that is higher."""
    centred = np.nan_to_num(shares - np.nanmean(shares, axis=1, keepdims=True))
    rest = centred.sum(axis=0) - centred
    centred, rest = (it / np.linalg.norm(it, axis=1, keepdims=True) for it in (centred, rest))
    pairs = np.nan_to_num(centred @ centred.T) - np.eye(len(centred))
    return np.fmax((centred * rest).sum(axis=1), pairs.max(axis=1))


def _is_exact(suspect: _Suspect) -> bool:
    return any(it.is_exact for it in suspect.regradings)


def _is_likely(suspect: _Suspect) -> bool:
    """A column that is the plain average in every row gives the same result whoever made it."""
    if any(it.is_average().all() for it in suspect.regradings):
        return False
    if is_called_total(suspect.field):
        return any(it.odds_over_score(STRAY_OF_A_TOTAL) > _ODDS_OVER_A_TOTAL for it in suspect.regradings)
    least = _ODDS_IF_FINER if suspect.is_finer else _ODDS_OVER_A_SCORE
    least += _ODDS_FROM_HEADING * bool(words.WORK.search(suspect.field.words))
    return any(it.odds_over_score() > least for it in suspect.regradings)


def _is_bent_average(suspect: _Suspect) -> bool:
    """Whether some weighted sum of the scores is a bent line in the grades, and far from a straight one."""
    uncapped = np.flatnonzero(suspect.grades < suspect.grades.max())
    uncapped = uncapped[:: 1 + len(uncapped) // _MOST_BENT_ROWS]
    grades, scores = suspect.grades[uncapped], suspect.percentages[uncapped]
    count, width = scores.shape
    knots = min((count - width) // 3 - 1, len(np.unique(grades)) // 3, _MOST_KNOTS)
    if knots < 1 or _STRAIGHT_SHARE * count < width + 3:
        return False
    bends = np.quantile(grades, np.arange(1, knots + 1) / (knots + 1))
    line = np.column_stack([np.ones(count), grades])
    bent = np.column_stack([line, np.maximum(grades[:, None] - bends, 0)])
    if _misfit(bent, scores, _KEPT_SHARE, rounds=1) > 0.25:  # most scores fail this quick test
        return False
    error, spare = _misfit(bent, scores, _KEPT_SHARE), _KEPT_SHARE * count - len(bent.T) - width
    ratio = error / max(_misfit(line, scores, _KEPT_SHARE), 1e-9)
    if error > 0.08 or ratio > 0.5 or ratio**spare > 1e-4:
        return False
    if suspect.is_best_of or fit_without_lowest(suspect.grades, suspect.percentages.T, True):
        return False
    # A total with resits, or with lifts to the pass mark, is still straight for most students.
    return bool(_misfit(line, scores, _STRAIGHT_SHARE) * grades.std() > 0.4 * rounding_step(grades))


def _misfit(basis: Floats, scores: Floats, share: float, rounds: int = 5) -> float:
    """How near a weighted sum of the scores comes to the basis, in its own SDs, on the best rows."""
    rows = np.arange(len(basis))
    for _ in range(rounds):
        centred = scores - scores[rows].mean(axis=0)
        _, sizes, directions = np.linalg.svd(centred[rows], full_matrices=False)
        usable = sizes > 1e-6 * sizes[0]
        if not usable.any():
            return np.inf
        white = centred @ (directions[usable].T / sizes[usable])
        left = white - basis @ np.linalg.lstsq(basis[rows], white[rows])[0]
        _, errors, mixes = np.linalg.svd(left[rows], full_matrices=False)
        rows = np.argsort(np.abs(left @ mixes[-1]), kind="stable")[: round(share * len(basis))]
    return float(errors[-1])
