"""What a gradebook says about a student's average."""

from dataclasses import replace

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats
from xl_kmeans.core.base.limits import MAX_SCORE_RATIO
from xl_kmeans.core.base.messages import tr
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.course_total import choose_totals, implied_scale, stated_scale
from xl_kmeans.sheet.tables.curved_columns import refuse_counted_curve
from xl_kmeans.sheet.tables.derived_columns import rounding_step
from xl_kmeans.sheet.tables.entries import PERCENT
from xl_kmeans.sheet.tables.fields import Field, Role, with_role
from xl_kmeans.sheet.tables.full_marks import (
    check_no_stray_percentage,
    known_marks,
    likely_marks,
    looks_like_a_count,
    settle_marks,
    top_scores,
)
from xl_kmeans.sheet.tables.minor_columns import doubt_blanks, doubt_words
from xl_kmeans.sheet.tables.named_columns import spelt_here
from xl_kmeans.sheet.tables.odd_totals import odd_totals
from xl_kmeans.sheet.tables.question import Doubts
from xl_kmeans.sheet.tables.score_columns import find_scores
from xl_kmeans.sheet.tables.stated_around import Notes
from xl_kmeans.sheet.tables.stated_marks import stated_weights
from xl_kmeans.sheet.tables.table import CourseTotal, Reading, Table
from xl_kmeans.sheet.tables.total_columns import Total, explain_totals, mark_totals


class Gradebook:
    """First chooses the scores among `fields`; then, given their values, says how they make an average."""

    def __init__(
        self,
        data: CellKinds,
        fields: list[Field],
        named: list[Field] | None,
        reading: Reading,
        doubts: Doubts,
        lines_around: list[str],
    ) -> None:
        self._data, self._reading, self._doubts = data, reading, doubts
        self._sample = sample = _in_points(data.sample, fields)
        self._totals: list[Total] = []
        if named is None:
            self._totals = find_scores(sample, fields, reading, doubts)
        elif reading.wants_total and reading.score_count != len(named):
            named = self._without_total(named)
        self.scores = (
            [it for it in with_role(fields, Role.VALUES) if not it.is_excluded] if named is None else named
        )
        if reading.model and reading.model.total:
            name, out_of = reading.model.total
            (name,) = spelt_here((name,), (out_of,), fields)
            for field in [field for field in fields if field.name.casefold() == name.casefold()][:1]:
                field.full_marks, field.role = field.full_marks or out_of, Role.TOTAL
                self._totals = [Total(field, [], None)]
                self.scores = [score for score in self.scores if score is not field]
        if reading.total == "no" and self._totals and not self._totals[0].is_exact:
            self._totals = []
        self._not_set_yet = [it for it in with_role(fields, Role.EMPTY, Role.CONSTANT) if it.heading]
        if self.total:
            refuse_counted_curve(sample, self.total, self.scores, fields)
        is_weighed = reading.weighted or reading.model or self._totals
        notes = Notes(lines_around, sample, self.scores)
        notes.read()
        if not (reading.full_marks or reading.model or self._totals):
            notes.doubt_marks(doubts)
        self._weights = None if is_weighed else stated_weights(sample, self.scores, doubts, named is None)
        if not (is_weighed or self._weights or doubts.suggests("weights")):
            notes.doubt_weights(doubts)
        self.scores = [field for field in self.scores if not field.is_excluded]
        self._set_aside = None if is_weighed or self._weights or named else self._total_set_aside(fields)

    def _total_set_aside(self, fields: list[Field]) -> Total | None:
        """Dropping or excluding a score spoils the total, but not the weights that it shows."""
        scores = with_role(fields, Role.VALUES)
        if self._reading.wants_total and len(scores) == len(self.scores):
            return None
        totals = explain_totals(self._sample, fields)
        totals = [it for it in totals if it.is_exact and not it.omits(self.scores)]
        wanted = [field for field in fields if not field.is_excluded]
        return next(iter(choose_totals(self._sample, totals, wanted, self._reading.missing, Doubts())), None)

    def _without_total(self, named: list[Field]) -> list[Field]:
        """Named columns are scores, unless one is the total of all the others."""
        trial = sorted((replace(it, role=Role.VALUES) for it in named if it.numbers), key=lambda it: it.index)
        mark_totals(self._sample, trial)
        scores = with_role(trial, Role.VALUES)
        totals = explain_totals(self._sample, trial)
        totals = [it for it in totals if it.field.is_computed or (it.weights and not it.omits(scores))]
        self._totals = choose_totals(self._sample, totals, trial, self._reading.missing, self._doubts)
        by_index = {field.index: field for field in scores}
        return [by_index[it.index] for it in named if it.index in by_index] if self._totals else named

    @property
    def total(self) -> Field | None:
        return self._totals[0].field if self._totals else None

    def described(self, table: Table) -> Table:
        """The table with its full marks, weights and total."""
        scores, reading = self.scores, self._reading
        points = np.where(table.percent, np.nan, table.values).T if table.percent.any() else table.values.T
        tops, sampled = top_scores(points), points[:, :: 1 + len(table.rows) // 5_000]
        known = known_marks(table.names, self._stated(tops), reading)
        check_no_stray_percentage(
            points,
            known,
            lambda row, at: f"{self._data.name_cell(scores[at].index, row)} ({scores[at].name})",
        )
        # The total was explained by cells such as `85%` as points out of the marks that the sheet shows.
        shown = np.array([field.full_marks or field.implied_marks for field in scores], dtype=np.float64)
        shown[tops > 0] = known[tops > 0]
        total, out_of, likely = self._scale(np.where(np.isnan(shown), known, shown), sampled, tops)
        notes: list[str] = []
        if total and out_of:  # the total decides the average, so the others' full marks need not be certain
            marks = likely
        else:
            bonus_known = np.where(likely == 0, 0, known) if total else known
            marks, notes = settle_marks(table.names, bonus_known, sampled, tops, self._doubts)
            if total and total.weights:
                marks = np.where(np.isnan(shown), marks, shown)
                parts = marks[[scores.index(field) for field in total.weights]]
                out_of = implied_scale(total, parts * total.taken_together(self._sample))
                top = top_scores(self._sample.numbers[[total.field.index]])
                if not total.is_exact and top[0] > MAX_SCORE_RATIO * out_of:  # its weights are only a guess
                    out_of = float(likely_marks(top)[0])
        states_points = any(field.full_marks for field in scores)
        table = replace(
            table,
            full_marks=tuple(marks.tolist()),
            weights=self._weights,
            states_points=states_points,
            notes=(*table.notes, *notes),
        )
        if self._set_aside:
            parts = np.array([self._set_aside.weights[field] for field in scores])
            if np.ptp(parts) > 0.02 * parts.max() or not states_points:  # else it only adds up the points
                return replace(table, weights=tuple((parts * marks / (parts @ marks)).round(4).tolist()))
        if not total or not out_of:
            if reading.missing == "zero" and not reading.model:
                doubt_words(self._data, scores, table, reading, self._doubts)
            is_settled = reading.is_missing_given or reading.model or self._doubts.suggests("missing")
            if not (is_settled or reading.weighted):  # the caller's weights are worked out after reading
                doubt_blanks(table, np.array(self._weights or 1), self._doubts)
            is_weighed = reading.weighted or self._weights or states_points
            are_shares = marks.sum() == 100 and np.ptp(marks)
            if self._doubts.suggests("full_marks") and are_shares and not is_weighed:
                self._doubts.suggest(tr("they seem to add up to a total of 100"), "weights", marks.tolist())
            return table
        shares = [
            total.weights.get(field, 0) * mark / out_of for field, mark in zip(scores, marks, strict=True)
        ]
        is_known = total.is_exact and any(shares)
        weights = self._roundest(np.array(shares), marks, total, out_of) if is_known else None
        course_total = self._course_total(total, out_of)
        if weights and marks.all() and reading.total == "auto":  # the grading checks those with extra credit
            percentages = table.values * np.where(table.percent, 100, 100 / marks)
            counts = np.array(weights) > 0
            from_scores = percentages[:, counts] @ np.array(weights)[counts]
            odd_totals(course_total, from_scores, table.rows, self._doubts, must_fit=False)
        if reading.total == "no":
            return replace(table, weights=weights)
        return replace(table, total=course_total, weights=weights, unreadable=self._mistyped(table))

    def _mistyped(self, table: Table) -> Bools:
        """The total has allowed for a word such as `M` in place of a score, but not for `8O`."""
        mistyped = table.unreadable.copy()
        for row, at in np.argwhere(mistyped).tolist():
            mistyped[row, at] = any(map(str.isdigit, self._data.text(self.scores[at].index, row)))
        return mistyped

    def _roundest(self, shares: Floats, marks: Floats, total: Total, out_of: float) -> tuple[float, ...]:
        """A fit to rounded totals gives 19.6% where the teacher wrote 20%."""
        numbers = self._sample.numbers[[field.index for field in (*self.scores, total.field)]]
        numbers = numbers[:, np.isfinite(numbers[np.append(shares > 0, True)]).all(axis=0)]
        parts, totals = np.nan_to_num(numbers[:-1].T) / np.where(marks > 0, marks, np.inf), numbers[-1]
        bonus_weights = np.where(marks > 0, 0, [total.weights.get(field, 0) for field in self.scores])
        extra = bonus_weights @ np.nan_to_num(numbers[:-1])
        counts, slack = shares > 0, 0.501 * rounding_step(np.append(totals, 0))
        ways = [counts * marks, counts * 1.0, np.rint(shares * 20), np.rint(shares * 100), shares]
        ways = [way * shares.sum().round(1) / way.sum() for way in ways if np.array_equal(way > 0, counts)]
        ways.append(shares)
        rounded = totals - extra + np.array([[0], [-0.98], [0.98]]) * slack  # to the nearest, up or down
        fits = [(np.abs(parts @ way * out_of - rounded) <= slack).sum(axis=1).max() for way in ways]
        best = next((way for way, fit in zip(ways, fits, strict=True) if 0 < fit == max(fits)), shares)
        return tuple(best.round(6).tolist())

    def _stated(self, tops: Floats) -> list[float | None]:
        """Under `Essay (30%)` and `Exam (70%)`, marks that go up to 30 and 70 have been weighted already."""
        weights = np.array([field.weight for field in self.scores], dtype=np.float64)
        are_weighted = len(tops) > 1 and np.all((tops <= weights) & (0.7 * weights <= tops))
        stated = []
        for field, top in zip(self.scores, tops, strict=True):
            is_percentage = words.AS_PERCENTAGE.search(field.heading) and top > MAX_SCORE_RATIO
            implied = field.weight if are_weighted else 100.0 if is_percentage else field.implied_marks
            stated.append(implied if field.full_marks is None else field.full_marks)
        return stated

    def _scale(
        self, known: Floats, points: Floats, tops: Floats
    ) -> tuple[Total | None, float | None, Floats]:
        """The form of the total to use, what it is out of if that is clear, and the scores' likely marks."""
        likely = np.where(np.isnan(known), np.where(tops > 0, likely_marks(tops), 100), known)
        if not self._totals:
            return None, None, likely
        best = self._totals[0]
        parts = [self.scores.index(field) for field in best.weights]
        if abs(sum(best.weights.values()) - 1) < 0.02:  # a mean is taken over scores on one scale
            alike = [at for at in parts if np.isnan(known[at]) and tops[at] > 0.35 * tops[parts].max()]
            tops[alike], likely[alike] = tops[parts].max(), likely[parts].max()
        are_few_high = (points > 95).sum(axis=1) < (points <= 95).sum(axis=1)
        likely[np.isnan(known) & (likely == 120) & are_few_high] = 100  # the top scores had extra credit
        for at in parts:
            is_small = tops[at] <= tops.max() / 8
            is_bonus = is_small and (np.mean(points[at] == 0) > 0.25 or np.nansum(known[parts]) == 100)
            if np.isnan(known[at]) and is_bonus and looks_like_a_count(points[at], likely[at]):
                likely[at] = 0
        least = np.where(np.isnan(known), np.minimum(tops, likely), known)
        scaled = []
        for total in self._totals:
            total.field.full_marks = total.field.full_marks or total.field.implied_marks
            parts, taken = [self.scores.index(it) for it in total.weights], total.taken_together(self._sample)
            implied = implied_scale(total, likely[parts] * taken)
            is_running = total.is_exact and any(it.index < total.field.index for it in self._not_set_yet)
            if is_running and implied < 0.95 * (total.field.full_marks or 0):
                total.field.full_marks = None  # they count work that nobody has done yet
            if out_of := stated_scale(self._sample, total, least[parts] * taken, likely[parts] * taken):
                is_off = total.weights and abs(implied / out_of - 1) > 0.02
                scaled.append((bool(is_off) and not total.field.full_marks, total, out_of))
        _, total, out_of = min(scaled, key=lambda it: it[0]) if scaled else (False, best, None)
        return total, out_of, likely

    def _course_total(self, total: Total, out_of: float) -> CourseTotal:
        data, field = self._data, total.field
        maxima = data.numbers[field.maxima.index] if field.maxima else out_of
        shares = data.numbers[field.index] / np.where(data.traits[field.index] & PERCENT, 1, maxima)
        percentages = np.where(np.isfinite(shares), shares * 100, np.nan).round(10)
        return CourseTotal(field.name, percentages, out_of, bool(total.weights) and not total.is_exact)


def _in_points(sample: CellKinds, fields: list[Field]) -> CellKinds:
    """With `17/20` as 17 and `85%` as 85, the numbers that a teacher's total is made of."""
    is_share = (sample.traits & PERCENT).astype(bool)
    if not is_share.any():
        return sample
    numbers = sample.numbers.copy()
    for field in fields:
        if (cells := is_share[field.index]).any():
            if field.full_marks is None and cells.sum() == np.isfinite(numbers[field.index]).sum():
                field.implied_marks = 100.0
            numbers[field.index, cells] = (numbers[field.index, cells] * (field.full_marks or 100)).round(9)
    return replace(sample, numbers=numbers)
