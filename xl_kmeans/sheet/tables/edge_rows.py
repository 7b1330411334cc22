"""The first and last rows of a table may be about its columns: their full marks, weights or dates."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats
from xl_kmeans.core.base.limits import MAX_SCORE_RATIO
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.fields import RECENT_SERIAL_DATES, are_whole
from xl_kmeans.sheet.tables.full_marks import SURELY_OUT_OF_100, USUAL_MARKS, likely_marks, top_scores
from xl_kmeans.sheet.tables.row_labels import Likeness

_HIGHEST_SCORE = 10_000
_FEWEST_FOR_A_DOUBT = 5  # other rows
_SURE_ODDS = 2_000


class About(Enum):
    FULL_MARKS = auto()
    WEIGHTS = auto()
    DATES = auto()


def add_up_to_a_whole(numbers: Floats) -> bool:
    """To 1 or 100. The last may be the weight of the total itself."""
    sums = (numbers.sum(), numbers[:-1].sum() if len(numbers) > 2 and numbers[-1] in (1, 100) else 0)
    return len(numbers) > 1 and numbers.min() >= 0 and bool(np.isclose([sums], [[1], [100]], 0.006).any())


def are_round_shares(weights: Floats) -> bool:
    """Whether each is a multiple of 2.5% of their sum."""
    steps = weights / weights.sum() * 40
    return bool(np.allclose(steps, steps.round()))


class EdgeRow(NamedTuple):
    numbers: Floats
    others: Floats  # (columns, rows)
    label: str
    is_apart: bool  # it lacks a name or number that the others have, or stands apart from them
    likeness: Likeness  # of its label to the names in the other rows
    is_first: bool
    lacks_a_cell: bool  # that all the others have


Finding = tuple[About, bool] | None  # and whether the row might as well be a student's


def what_row_states(row: EdgeRow, wanted: set[About]) -> Finding:
    """`wanted` is what a row with a name may be: what a gradebook does not state elsewhere."""
    has_number: Bools = np.isfinite(row.numbers)
    is_marked = row.is_apart or words.MAXIMUM_STEM.search(row.label) or words.DATE.search(row.label)
    if not has_number.any() or not row.others.size or not (wanted or is_marked):
        return None
    stated = np.abs(row.numbers[has_number])  # `(20)` is read as -20
    row = row._replace(numbers=stated, others=row.others[has_number])
    tops = top_scores(row.others)
    if RECENT_SERIAL_DATES[0] <= stated.min() and stated.max() <= RECENT_SERIAL_DATES[1]:
        return (About.DATES, False) if len(stated) > 1 and tops.max() < _HIGHEST_SCORE else None
    labels = words.FULL_MARKS_ROW, words.PERHAPS_FULL_MARKS_ROW
    if row.label != "max" and any(it.fullmatch(row.label) for it in labels):
        is_highest_score = np.all(stated == tops) and not _are_round(stated)
        if np.all((tops <= stated * MAX_SCORE_RATIO) | (stated == 0)) and not is_highest_score:
            return About.FULL_MARKS, False
    fewest = 1 if row.likeness is Likeness.UNLIKE and len(row.others) == len(has_number) else 2
    if len(stated) < fewest or row.others.shape[1] < 2:
        return None
    # Among full marks may stand a 0 for extra credit, and the weight of a weighted subtotal.
    is_bonus = (stated == 0) & (tops > 1) & (3 * tops <= tops.max()) & (np.count_nonzero(stated) > 1)
    is_bonus |= (stated < 1) & (0.6 * stated <= tops / 100) & (tops / 100 <= stated) & (np.median(stated) > 1)
    row = row._replace(numbers=stated[~is_bonus], others=row.others[~is_bonus])
    stated, tops = row.numbers, tops[~is_bonus]
    over = np.count_nonzero((row.others > stated[:, None]) & (row.others <= tops[:, None]))
    is_passed = over > (max(row.others.size // 30, 1) if _are_round(stated) else 0)  # beyond extra credit
    covers = not is_passed and np.all(tops <= stated * MAX_SCORE_RATIO) and stated.max() <= _HIGHEST_SCORE
    is_reached = not wanted or (About.FULL_MARKS in wanted and np.all(tops >= 0.7 * stated))
    if not (covers and is_reached) and (weights := _as_weights(row, tops, wanted)):
        return weights
    # Lower down, a row far above the others is their sum.
    is_sum = not row.is_first and np.any(tops < 0.3 * stated)
    return _as_full_marks(row, wanted) if covers and not is_sum else None


def is_an_extreme(stated: Floats, others: Floats, figures: Floats) -> bool:
    """Whether one of the `figures` under a table is just its lowest or highest scores.

    Full marks equal the highest scores if somebody got them, but have no row of the lowest to go with them.
    """

    def equals(rows: Floats, end: np.ufunc) -> Bools:
        ends = end.reduce(others, axis=1, initial=np.nan, keepdims=True)
        return np.asarray(((rows == ends) | np.isnan(rows)).all(axis=0))

    if not equals(stated[:, None], np.fmax).all():
        return bool(equals(stated[:, None], np.fmin).all())
    is_spare = equals(figures, np.fmax).sum() > equals(figures, np.fmin).sum()
    marks = stated[np.isfinite(stated)]
    return not (is_spare and (_are_tens(marks) or np.isin(marks, USUAL_MARKS).all()))


def _as_weights(row: EdgeRow, tops: Floats, wanted: set[About]) -> Finding:
    stated, sums = row.numbers, np.nansum(row.others, axis=0)
    are_even = are_round_shares(stated) and stated.min() > 0
    is_whole = add_up_to_a_whole(stated) and (row.is_first or are_even)
    are_lowest = not row.is_first and np.all(stated == np.fmin.reduce(row.others, axis=1))
    if are_lowest or (wanted and About.WEIGHTS not in wanted):
        return None
    if is_whole and (row.is_apart or (wanted and stated.max() <= 1 and tops.min() > MAX_SCORE_RATIO)):
        return About.WEIGHTS, False
    if not wanted or len(sums) < _FEWEST_FOR_A_DOUBT:
        return None
    distance = abs(stated.sum() - sums.mean()) / sums.std()
    stands_out = distance > 2.5
    if is_whole and are_even and (stands_out or np.mean(row.others % 5 == 0) < 0.7):
        return About.WEIGHTS, not (stands_out and row.is_first and len(stated) > 2)
    is_placed = row.is_first or (row.likeness is Likeness.UNLIKE and not _may_count_students(row))
    if not (is_placed and np.all((stated > 0) & (stated % 0.5 == 0) & (stated <= np.minimum(tops, 15)))):
        return None
    # Coefficients or credits. In a row with a name they must lie far below any student's marks.
    margin = 1 if row.likeness is Likeness.UNLIKE and stated.min() <= 1 else 2
    are_low = np.all(stated <= tops / 2 / margin) and margin * stated.sum() < sums.min()
    if stated.sum() < sums.mean() if row.is_apart else are_low and distance > 1.5 + margin / 2:
        return About.WEIGHTS, not row.is_apart
    return None


def _may_count_students(row: EdgeRow) -> bool:
    """Those with no mark, or those on one side of a pass mark that is the same for every column."""
    marks = np.unique(row.others)[:: 1 + row.others.size // 5_000, None, None]
    counts = ((row.others < marks).sum(axis=2), (row.others >= marks).sum(axis=2))
    return bool(np.any(np.all(np.vstack([*counts, np.isnan(row.others).sum(axis=1)]) == row.numbers, axis=1)))


def _as_full_marks(row: EdgeRow, wanted: set[About]) -> Finding:
    marks, others, are_round = row.numbers, row.others, _are_round(row.numbers)
    if row.is_apart and (are_round or (wanted and row.is_first and are_whole(marks * 2))):
        return About.FULL_MARKS, False
    if About.FULL_MARKS not in wanted:
        return None
    is_person = row.likeness in (Likeness.FULL_NAME, Likeness.SHARED_NAME)
    if words.MAXIMUM_STEM.search(row.label) and are_round:  # it may be Max Chen or Maxime
        is_name = is_person or (row.label.isalpha() and len(row.label) > 5)
        return About.FULL_MARKS, is_name or bool(np.all(marks == 100))
    if others.shape[1] < _FEWEST_FOR_A_DOUBT or (odds := _odds_of_full_marks(row)) < 1:
        return None
    return About.FULL_MARKS, is_person or odds < _SURE_ODDS


def _odds_of_full_marks(row: EdgeRow) -> float:
    """The odds that a row which nobody exceeds gives the full marks, and is not the best student's."""
    if np.any((row.numbers > 1) & (row.numbers % 0.5 > 0)):
        return 0.0  # full marks have no decimals such as those of 98.8
    # A constant, a total, a copy or a flag adds no evidence. R's diagonal is how much of each column
    # the earlier ones do not explain.
    centred = np.nan_to_num(row.others, posinf=0, neginf=0)
    centred -= centred.mean(axis=1, keepdims=True)
    own = np.abs(np.diag(np.linalg.qr(centred.T).R))
    telling = np.flatnonzero(own > 0.05 * np.linalg.norm(centred[: len(own)], axis=1))
    telling = telling[row.numbers[telling] > 1]
    marks, others = row.numbers[telling], row.others[telling]
    if len(marks) < min(len(row.numbers), 2) or (
        np.all(likely_marks(marks) == 100) and not _are_round(marks)
    ):
        return 0.0  # 100 and 88 are the top scores of two papers out of 100
    steps = np.diff(np.nansum(others, axis=0)) * (1 if row.is_first else -1)
    perfect = np.count_nonzero((others == marks[:, None]).all(axis=0))
    # The chance that the student in this place is the best in every column, as in a list by rank.
    chance = 0.4 if np.all(steps <= 0) else (0.4 + perfect) / others.shape[1]
    # For each mark, how much likelier it is as a maximum than as a top score.
    is_round = np.array([_are_round(mark) for mark in marks[:, None]])
    ratios = np.select(
        [is_round, marks % 1 > 0, marks == 90, (marks > 80) & (marks < 100), marks % 2 == 0],
        [np.where(np.any(others == marks[:, None], axis=1), 1.2, 2.5), 0.005, 0.25, 0.01, 0.5],
        0.15,
    )
    ratios *= np.where(marks < 0.88 * likely_marks(marks), 2, 1)  # the best student is nearer a usual mark
    ratios *= np.where(np.fmax.reduce(others, axis=1) < 0.6 * marks, 0.1, 1)  # somebody comes near full marks
    # Few teachers leave mixed scales unstated, and few state 100.
    by_scale = 4 if marks.max() > 1.4 * marks.min() else 0.3 if marks.max() > SURELY_OUT_OF_100 else 1
    by_label = {Likeness.UNLIKE: 30, Likeness.UNKNOWN: 1}.get(row.likeness, 0.05)
    by_label *= 3 if words.MAXIMUM_STEM.search(row.label) else 1
    by_label *= 30 if row.is_apart or row.lacks_a_cell else 1
    prior = (0.15 if row.is_first else 0.05) * by_scale
    return float(prior / chance * ratios.prod() * by_label)


def _are_round(marks: Floats) -> bool:
    is_sum = (2 * marks == marks.sum()) & (len(marks) > 2)
    is_usual = (marks % 5 == 0) & ((marks <= 80) | ((marks >= 100) & (marks % 10 == 0)) | is_sum)
    return bool(is_usual.all()) or _are_tens(marks)


def _are_tens(marks: Floats) -> bool:
    """A top score of 90 is common, but three top scores are seldom all multiples of ten."""
    return len(marks) > 2 and not np.any(marks % 10) and marks.max() < 100
