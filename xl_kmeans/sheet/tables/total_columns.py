"""The totals among a gradebook's columns, and what each makes of the scores."""

from collections.abc import Mapping, Sequence

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.derived_columns import (
    FEWEST_VALUES,
    MOST_COLUMNS,
    TotalFormula,
    find_formula,
    find_usual_formula,
    fit_without_lowest,
    may_be_totals,
    rounding_step,
)
from xl_kmeans.sheet.tables.fields import Field, Role, numbers_of, with_role
from xl_kmeans.sheet.tables.full_marks import likely_marks, top_scores


class Total:
    """A total, and what it makes of the scores, if the numbers show that."""

    def __init__(self, field: Field, parts: list[Field], formula: TotalFormula | None) -> None:
        self.field, self.is_exact = field, bool(formula and formula.is_exact)
        self.misses = 0  # how many rows have a total that their scores do not give
        self.offset = formula.offset if formula else 0.0
        weights = zip(parts, formula.weights.tolist(), strict=True) if formula else ()
        self.weights: Mapping[Field, float] = {part: weight for part, weight in weights if weight}

    @property
    def is_weighted(self) -> bool:
        return bool(self.weights) and max(self.weights.values()) > 1.1 * min(self.weights.values())

    def taken_together(self, data: CellKinds) -> Bools:
        """Which of its parts one student can have, since nobody takes both of two electives."""
        is_marked = np.isfinite(data.numbers[[part.index for part in self.weights]])
        is_choice = is_marked.mean(axis=1) < 0.9
        return is_marked[:, is_marked.sum(axis=0).argmax()] | ~is_choice

    def omits(self, scores: list[Field]) -> list[Field]:
        """The scores that it leaves out. If its formula is not exact, those before it are taken to count."""
        lacking = [score for score in scores if score not in self.weights]
        if self.is_exact or not self.weights:
            return [score for score in lacking if self.is_exact or score.index > self.field.index]
        start = min(score.index for score in self.weights) if stem_of(self.field) else 0
        return [score for score in lacking if not start <= score.index < self.field.index]

    def agrees_with(self, other: "Total") -> bool:
        shares = np.array([[it.weights.get(score, 0) for score in self.weights] for it in (self, other)])
        return bool(np.abs(shares[0] / shares[0].sum() - shares[1] / shares[1].sum()).max() < 0.03)


def explain_totals(data: CellKinds, fields: list[Field]) -> list[Total]:
    totals: list[Total] = []
    for field in with_role(fields, Role.TOTAL):
        totals.append(explain(data, field, with_role(fields, Role.VALUES), True, subtotals=totals))
    return totals


def explain(
    data: CellKinds,
    field: Field,
    scores: list[Field],
    is_named: bool,
    may_fit: bool = True,
    subtotals: Sequence[Total] = (),
) -> Total:
    """The column as a total of the other scores; its weights are empty if it is none."""
    total, scores = data.numbers[field.index], [score for score in scores if score is not field]
    # The rows that a resit, a penalty or a bonus may have changed.
    changed = np.nan_to_num(data.numbers[[score.index for score in scores if score.is_minor]]) != 0
    scores = [score for score in scores if not score.is_minor or _may_count(numbers_of(data, score))]
    before = [score for score in scores if score.index < field.index]
    major = [score for score in before if not score.is_minor]

    def tried(parts: list[Field], is_usual: bool, rows: Bools | slice = slice(None)) -> TotalFormula | None:
        numbers = data.numbers[[part.index for part in parts]]
        if is_usual and len(parts) < 2:
            return None
        if is_usual:
            return find_usual_formula(total[rows], numbers[:, rows], scales_of(parts, numbers), is_named)
        return find_formula(total[rows], numbers[:, rows], is_named)

    found: list[Total] = []
    for parts, is_usual in [(major, True), (before, True)][major == before :] + [(scores, False)] * may_fit:
        if formula := tried(parts, is_usual):
            numbers = data.numbers[[part.index for part in parts]]
            misses = _misses(total, numbers, formula)
            # Totals differ by a rule, and not by slips, if many do, or they equal the exam, follow a resit
            # or drop a score.
            has_rule = (misses.sum() > 1 and np.all((total == numbers[-1])[misses])) or misses.mean() > 0.25
            has_rule |= any(3 * (misses & it).sum() > max(it.sum(), 2 * misses.sum()) for it in changed)
            if formula.is_exact and misses.any() and np.isfinite(numbers + total).all():
                has_rule |= bool(fit_without_lowest(total, numbers, is_named, most_misses=0))
            formula = formula._replace(is_exact=formula.is_exact and not has_rule)
            found.append(Total(field, parts, formula))
            found[-1].misses = int(misses.sum())
            if formula.is_exact and not misses.any():
                break
    best = min(found, key=lambda it: (not it.is_exact, it.misses), default=None)
    if best and best.is_exact:
        return best
    # Subtotals that round or drop scores stand in for those scores.
    inner = {it.field: it for it in subtotals if it.weights and it.field.index < field.index}
    counted = {score for it in inner.values() for score in it.weights}
    parts = sorted([*_outermost(list(inner.values())), *set(major) - counted], key=lambda it: it.index)
    if inner and (formula := tried(parts, True) or (tried(parts, False) if may_fit else None)):
        spread = [[inner[it].weights.get(s, 0) if it in inner else it is s for s in scores] for it in parts]
        return Total(field, scores, TotalFormula(formula.weights @ np.array(spread, dtype=np.float64), False))
    # A formula may hold only for those with no resit or penalty, or where the exam alone is not better.
    exam = data.numbers[major[-1].index] if major else total
    is_plain = ~changed.any(axis=0) & ((total != exam) | np.any(total < exam - 0.5))
    if not best and may_fit and 0.2 < is_plain.mean() < 1 and (formula := tried(major, True, is_plain)):
        return Total(field, major, formula._replace(is_exact=False))
    return best or Total(field, [], None)


def _may_count(minor: Floats) -> bool:
    """Not a penalty; nor a constant or a rank, which a fit would use as points that everyone gets."""
    are_places = minor.min() == 1 and 0.9 * len(minor) <= minor.max() <= len(minor)
    return bool(minor.min() >= 0 and (len(minor) < FEWEST_VALUES or (np.ptp(minor) and not are_places)))


def _misses(total: Floats, parts: Floats, formula: TotalFormula) -> Bools:
    """The rows that have every score, and another total than the formula gives."""
    counts = formula.weights > 0
    errors = np.abs(formula.weights[counts] @ parts[counts] + formula.offset - total)
    return errors > rounding_step(np.nan_to_num(total))


def _outermost(totals: list[Total]) -> list[Field]:
    return [
        total.field
        for at, total in enumerate(totals)
        if not any(total.weights.keys() <= later.weights.keys() for later in totals[at + 1 :])
    ]


def scales_of(fields: list[Field], numbers: Floats) -> Floats:
    """The full marks that each column has or is likely to have."""
    is_known = all(it.full_marks for it in fields)
    likely = [0.0] * len(fields) if is_known else likely_marks(top_scores(numbers)).tolist()
    return np.array(
        [it.full_marks or it.implied_marks or marks for it, marks in zip(fields, likely, strict=True)]
    )


def is_called_total(field: Field) -> bool:
    return field.is_computed or bool(words.TOTAL.search(field.words))


def mark_totals(data: CellKinds, fields: list[Field]) -> None:
    """By their headings, then by their numbers. `Lab total` is a score unless the labs are there too."""
    scores = with_role(fields, Role.VALUES)
    called = [field for field in scores if is_called_total(field)]
    if len(scores) == 2 and called == scores[:1] and not explain(data, scores[0], scores, True).weights:
        called = []  # in `Average, Exam` the first was not worked out from the second
    for field in called[len(called) == len(scores) :]:  # of nothing but totals, the first is the score
        field.role = Role.TOTAL
    scores = with_role(fields, Role.VALUES)
    if not 3 <= len(scores) <= MOST_COLUMNS:
        return
    subtotals = [explain(data, it, scores, True) for it in called if it.index < scores[-1].index]
    # The usual formulas go first, so that subtotals are out of the way when weights are fitted.
    for may_fit in (False, True):
        likely: dict[Field, bool] = {}
        for field in with_role(scores, Role.VALUES)[:: -1 if may_fit else 1]:
            left, is_named = with_role(scores, Role.VALUES), bool(words.PERHAPS_TOTAL.search(field.words))
            if may_fit and len(likely) != len(left):
                likely = dict(zip(left, may_be_totals(data.numbers[[it.index for it in left]]), strict=True))
            if may_fit and not (likely[field] or is_named or (subtotals and field is left[-1])):
                continue
            total = explain(data, field, left, is_named, may_fit, subtotals)
            is_found = len(total.weights) > 1 and (
                is_named or not _is_added_like_its_parts(data, total, scores[-1], left)
            )
            if is_found or (is_named and _is_beside_its_parts(field, left)):
                field.role = Role.TOTAL
                subtotals.append(total)


def _is_added_like_its_parts(data: CellKinds, total: Total, last: Field, scores: list[Field]) -> bool:
    """A score may fit a formula by chance. It is a score if the last column counts it along with the rest."""
    if total.field is last:
        return False
    whole = explain(data, last, scores, False, may_fit=False)
    is_plain = whole.is_exact and not (whole.misses or whole.is_weighted)
    return is_plain and {total.field, *total.weights} <= whole.weights.keys()


def stem_of(total: Field) -> str:
    """What a subtotal is the total of: `quiz` for `Quiz average`."""
    is_partial = words.PERHAPS_TOTAL.search(total.words) and not words.TOTAL.search(total.words)
    is_partial = is_partial and not is_of_a_period(total)
    return words.PERHAPS_TOTAL.sub("", total.words).strip().rstrip("s")[:4] if is_partial else ""


def is_of_a_period(total: Field) -> bool:
    """`Year average` may be that of all the work."""
    return bool(words.PERIOD.search(words.PERHAPS_TOTAL.sub("", total.words).strip()))


def _is_beside_its_parts(total: Field, others: list[Field]) -> bool:
    """`Quiz 1`, `Quiz 2`, `Quiz total`, however they were combined; or `Final`, `Final grade`."""
    if words.EXAM.search(total.words):
        return any(words.FINAL_EXAM.fullmatch(other.words) for other in others)
    stem, before = stem_of(total), [other for other in others if other.index < total.index]
    return bool(stem) and sum(it.words.startswith(stem) or it.group == total.group != "" for it in before) > 1
