"""What our grades look like, for telling them from a teacher's numbers where no record marks them."""

import bisect
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats
from xl_kmeans.core.base.messages import KMeansError
from xl_kmeans.core.grading.choose_scale import choose_scale
from xl_kmeans.core.grading.fit_rule import fit_rule
from xl_kmeans.core.grading.grade_settings import GradeSettings
from xl_kmeans.sheet.tables.derived_columns import rounding_step
from xl_kmeans.sheet.tables.full_marks import likely_marks

HALF = 0.501  # of a rounding step, with room for floating-point noise
_USUAL_STRAY = 5.0  # points by which a real score misses a student's average
STRAY_OF_A_TOTAL = 0.5  # the least, where its formula is not known
_ANCHORS = np.arange(55, 100, 10)
# What settings do to the bare curve: a stretch down from 100, a shift, a floor, and a cap on the rise.
# First the default, then floor=none, scale=uk and max_rise; the rest stand for a pass_mark or a mean.
_STRETCHES = np.concatenate([np.ones(4), np.linspace(0.3, 1.5, 25)])[:, None]
_NO_FLOOR, _SHIFTED, _CAPPED = 1, 2, 3
_PRIORS = np.concatenate([[0.6, 0.05, 0.05, 0.05], np.full(25, 0.01)])


@dataclass(frozen=True, eq=False)
class Regraded:
    """A column beside what the default curve gives. Even a very small class shows whether they agree."""

    grades: Floats  # in percent
    step: float  # to which they are rounded
    averages: Floats
    bare: Floats  # the curve without its floor

    @property
    def curved(self) -> Floats:
        return np.maximum(self.bare, self.averages)

    @property
    def is_exact(self) -> bool:
        """Whether the two agree to the digits shown, but for a few typed grades."""
        grades, step, averages, is_same = self.grades, self.step, self.averages, self._equal(self.curved)
        raised, typed = np.sum(is_same & (grades > averages + HALF * step)), np.sum(~is_same)
        chance = min(step / _USUAL_STRAY, 1) ** is_same.sum()
        return bool(typed <= most_edited(grades) and raised > bool(typed) and chance < 1e-4)

    def is_average(self, bonus: float = 0) -> Bools:
        """Which grades are the plain average, with so many points added."""
        return self._equal(np.minimum(self.averages + bonus, max(100, self.grades.max())))

    @cached_property
    def log_likelihood(self) -> float:
        """Of the column, if we filled it under any usual settings and a few edits may have followed."""
        grades, averages, bare = self.grades, self.averages, self.bare
        count, kinds = len(grades), np.arange(len(_PRIORS))[:, None]
        shifts = 20 * (kinds == _SHIFTED)
        curves, anchors = (100 - _STRETCHES * (100 - it) - shifts for it in (bare, _ANCHORS))
        floors, usual_rise = averages * (kinds != _NO_FLOOR), np.quantile(grades - averages, 0.7).round()
        caps = averages + np.where(kinds == _CAPPED, max(usual_rise, 1), 200)
        expected = curves.clip(floors, caps)
        # A corrected mark moves the curve a little, but a grade on its floor or cap stays exactly there.
        drift = 0.2 + 8 / count
        on_floor, on_cap = (0.5 + 0.5 * np.tanh(it / drift / 2) for it in (floors - curves, curves - caps))
        # In a very small class a student is often a cluster alone, and gets its anchor.
        at_anchor = np.any([self._equal(it[:, None]) for it in anchors.T], axis=0)
        at_anchor = at_anchor * 0.6 * np.exp(-(((grades - expected) / 12) ** 2))
        alone = 0.3 * min(1, 36 / count**2)
        between = (1 - alone) * self._near(grades - expected, drift) + alone * at_anchor
        between *= np.maximum(1 - on_floor - on_cap, 0.05) * self._equal(grades.clip(floors, caps))
        moved = between + on_floor * self._equal(floors) + on_cap * self._equal(caps)
        chances = [self._with_edits(it, grades - expected) for it in (self._equal(expected), moved)]
        # Whole grades take `decimals=0`, and few teachers change a second setting.
        priors = _PRIORS * np.where((kinds.ravel() > 0) & (self.step >= 1), 0.1, 1)
        return float(np.logaddexp.reduce((chances + np.log(priors / 2)).ravel()))

    def odds_over_total(self, misses: int) -> float:
        """The log odds against a formula of the teacher's that gives all the rows but so many."""
        is_miss = np.arange(len(self.grades)) < misses
        return self.log_likelihood - float(self._with_edits(~is_miss, np.where(is_miss, 3.0, 0)))

    def odds_over_score(self, least_stray: float = 3.5) -> float:
        """The log odds against a score: one with a level and slope of its own, and normal noise."""
        grades, step, averages = self.grades, self.step, self.averages
        basis = np.column_stack([np.full(len(grades), 8), 0.3 * (averages - averages.mean())])
        variances, rises = (least_stray * 1.4 ** np.arange(8)[:, None]) ** 2, grades - averages
        spreads = (basis**2).sum(axis=0) + variances  # its two columns are orthogonal
        squares = (rises @ rises - ((rises @ basis) ** 2 / spreads).sum(axis=1, keepdims=True)) / variances
        sizes = np.log(spreads / variances).sum(axis=1, keepdims=True)
        sizes += len(grades) * np.log(2 * np.pi * variances / step**2)
        as_score = np.logaddexp.reduce(-(squares + sizes).ravel() / 2) - np.log(len(variances))
        return self.log_likelihood - float(as_score)

    def _with_edits(self, chances: Floats | Bools, gaps: Floats) -> Floats:
        """The log-likelihood, if some students have since had a mark corrected or a grade typed."""
        edited = min(0.25, 0.03 + 1.5 / len(self.grades))
        return np.asarray(np.log((1 - edited) * chances + edited * self._near(gaps, 6)).sum(axis=-1))

    def _equal(self, values: Floats) -> Bools:
        return np.abs(self.grades - values) <= HALF * self.step

    def _near(self, gaps: Floats, spread: float) -> Floats:
        """The chance that a grade misses by so much, under a long-tailed distribution."""
        return np.minimum(self.step / spread / 2 / (1 + np.abs(gaps) / spread / 2) ** 3, 1)


def regraded(grades: Floats, percentages: Floats, averages: Floats, weights: Floats) -> Regraded | None:
    """None for a column that is not in the order of the averages, and for a class too small for a curve."""
    settings = GradeSettings(decimals=6)
    if out_of_order(grades, averages) > max(2, most_edited(grades)):
        return None
    try:
        rule, _ = fit_rule(percentages, averages, weights, choose_scale(settings), settings)
    except KMeansError:
        return None
    grades, step = in_percent(grades)
    if not (np.any(grades % 5) or np.any(percentages % 5)):  # marks in fives meet the anchors by chance
        step = max(step, 5)
    return Regraded(grades, step, averages, rule.apply(percentages, averages).curved)


def in_percent(grades: Floats) -> tuple[Floats, float]:
    """The grades, which may be out of 20 or 4, and the step to which they are rounded."""
    factor = 1 if grades.max() > 50 else 100 / likely_marks(grades.max(keepdims=True))[0]
    return grades * factor, rounding_step(grades) * factor


def most_edited(grades: Floats) -> int:
    """How many of these students may since have had a mark corrected or a grade typed."""
    return max(2 if len(grades) > 6 else 1, len(grades) // 8)


def out_of_order(grades: Floats, averages: Floats) -> int:
    """The fewest students to set aside so that a higher average never has a lower grade."""
    ends: list[float] = []  # of the longest rising runs, as in patience sorting
    for grade in grades[np.lexsort([grades, averages])].tolist():
        at = bisect.bisect_right(ends, grade)
        ends[at : at + 1] = [grade]
    return len(grades) - len(ends)
