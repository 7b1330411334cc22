"""The full marks of scores for which the sheet states none: assumed where that is safe, else asked for."""

from collections.abc import Callable, Sequence

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats
from xl_kmeans.core.base.limits import MAX_SCORE_RATIO
from xl_kmeans.core.base.messages import KMeansError, counted, listed, tr
from xl_kmeans.sheet.tables.question import Doubts
from xl_kmeans.sheet.tables.table import Reading

SURELY_OUT_OF_100 = 60  # a top score above this
USUAL_MARKS = np.array([1, 5, 10, 15, 20, 25, 30, 40, 50, 60, 100, 120, 150, *range(200, 1001, 50)], float)
# The first of a pair is suggested in place of the second if the scores reach it and none passes it.
_NATIONAL_SCALES = ((4, 5), (6, 10), (7, 10), (12, 20))
_PERHAPS_OUT_OF_100 = 50
_FEWEST_TO_SEE_A_SLIP = 4
_HIGHEST_MARKS = 10**9
_FULL_CLASS = 10  # in a smaller one, the best student may be far from full marks


def known_marks(names: Sequence[str], stated: Sequence[float | None], reading: Reading) -> Floats:
    """As given, else as the sheet states, else as the model has them; otherwise NaN."""
    if given := reading.full_marks:
        if len(given) not in (1, len(names)):
            raise KMeansError(
                "full_marks has {numbers} for {columns}: {names}",
                numbers=counted(len(given), "number"),
                columns=counted(len(names), "column"),
                names=listed(names, 30),
            )
        if max(given) > _HIGHEST_MARKS:
            raise KMeansError("full_marks is over {most:,}; give the points possible", most=_HIGHEST_MARKS)
        is_extra = [len(given) < len(names) and marks == 0 for marks in stated]
        return np.where(is_extra, 0.0, given)
    marks = np.array(stated, dtype=np.float64)
    if reading.model and len(reading.model.full_marks) == len(names):
        return np.where(np.isnan(marks), reading.model.full_marks, marks)
    return marks


def top_scores(points: Floats) -> Floats:
    """Each column's highest, ignoring a slip such as 850 for 85.

    `points` is (columns, rows), NaN for cells such as `85%`.
    """
    tops = np.fmax.reduce(points, axis=1, initial=0.0)
    is_high = points > tops[:, None] / 3
    for column in np.flatnonzero(is_high.sum(axis=1) <= 1 + points.shape[1] // 50).tolist():
        rest = points[column, ~is_high[column] & ~np.isnan(points[column])]
        if len(rest) >= _FEWEST_TO_SEE_A_SLIP and np.median(rest) > max(rest.max() / 2, 2):
            tops[column] = rest.max()
    return tops


def likely_marks(tops: Floats) -> Floats:
    """The usual mark at or above each top score, or another column's where the scores fit that as well."""
    own = USUAL_MARKS[USUAL_MARKS.searchsorted(tops.clip(0, USUAL_MARKS[-1]))]
    own = np.where(tops > USUAL_MARKS[-1], np.ceil(tops / 100) * 100, own)
    # Marks out of 20 are far commoner than marks out of 15.
    own[(own == 15) & ~np.isin(tops, (14, 15))] = 20
    own[(own == 15) & (np.sum(own == 20) > np.sum(own == 15) + (tops == 15))] = 20
    for scale, usual in _NATIONAL_SCALES if np.any(tops <= 12) else ():
        alike = (tops > 0.7 * scale) & (own <= usual)
        least = 0.92 if alike.sum() > 1 else 0.98
        if alike.sum() > (len(tops) > 1) and least * scale <= tops[alike].max() <= scale:
            own[alike] = scale
    own[(tops > 1) & (tops <= MAX_SCORE_RATIO)] = 1
    scales = np.unique(own)
    shared = np.where(0.75 * scales <= tops[:, None], scales, 0).max(axis=1, initial=0)
    return np.where((tops < 0.95 * own) & (own != 100) | (own == 120), np.maximum(own, shared), own)


def make_a_hundred(tops: Floats, is_stated: Bools) -> Floats | None:
    """Papers such as those of 30 and 70 points, if the top scores fit them."""
    tens = np.where(is_stated, tops, np.ceil(tops / 10) * 10)
    return tens if tens.sum() == 100 and tens.max() <= 80 else None


def settle_marks(
    names: Sequence[str], known: Floats, points: Floats, tops: Floats, doubts: Doubts
) -> tuple[Floats, list[str]]:
    """Every column's full marks, and the note on those that were assumed."""
    unstated = np.isnan(known) & (tops > 0)
    marks = np.where(np.isnan(known), 100.0, known)
    marks[unstated] = likely_marks(tops[unstated])
    scored = np.count_nonzero(~np.isnan(points), axis=1)
    # Marks over 100 are extra credit if they are few and near, or percentages such as 104.17. Else the paper
    # may be longer.
    is_rare = (tops <= 105) | ((tops <= 110) & ((points > 100).sum(axis=1) <= np.maximum(scored / 10, 1)))
    has_extra_credit = (tops <= 100 * MAX_SCORE_RATIO) & (is_rare | np.any(points % 0.25 > 0, axis=1))
    has_extra_credit &= not np.any(unstated & (tops > 100) & ~has_extra_credit)
    is_hundred = unstated & (tops > SURELY_OUT_OF_100) & ((tops <= 100) | has_extra_credit)
    if is_hundred.any():
        is_weak = (scored < _FULL_CLASS) | (tops[is_hundred].max() < 80)
        is_hundred |= unstated & is_weak & (tops > _PERHAPS_OUT_OF_100) & (tops <= SURELY_OUT_OF_100)
    marks[is_hundred] = 100
    is_share = (tops <= MAX_SCORE_RATIO) & (np.any(points % 1 > 0, axis=1) | (tops.max() <= MAX_SCORE_RATIO))
    is_unclear = unstated & ~is_hundred & ~is_share
    if (tens := make_a_hundred(np.where(unstated, tops, marks), ~unstated)) is not None:
        marks, is_unclear = tens, unstated
    if len(unclear := np.flatnonzero(is_unclear)):
        shown = [tr("{name} (top score {top:g})", name=names[at], top=tops[at]) for at in unclear.tolist()]
        doubt = tr("the sheet does not give the full marks of {names}", names=listed(shown, 8))
        doubts.suggest(doubt, "full_marks", marks.tolist() if np.ptp(marks) else marks[:1].tolist())
    assumed = listed([names[at] for at in np.flatnonzero(is_hundred).tolist()])
    return marks, [tr("Taken to be out of 100: {names}.", names=assumed)] if assumed else []


def check_no_stray_percentage(points: Floats, known: Floats, name_cell: Callable[[int, int], str]) -> None:
    """Excel delivers a cell typed as 85% as 0.85, which among marks out of 100 is next to nothing."""
    for column in np.flatnonzero(np.isnan(known)).tolist():
        scores = points[column]
        strays = np.flatnonzero((scores >= 0.3) & (scores < 1))
        if len(strays) and not ((scores >= 1) & (scores <= 20)).any() and np.nanmedian(scores) >= 60:
            raise KMeansError(
                "{cell} is {value:g} among marks out of 100; type {marks:g} if it means {value:.0%}, "
                "or give full_marks to take it as it is",
                cell=name_cell(int(strays[0]), column),
                value=scores[strays[0]],
                marks=scores[strays[0]] * 100,
            )


def looks_like_a_count(numbers: Floats, marks: float) -> bool:
    """Absences and bonus points crowd near zero; scores lie in the upper half of their scale."""
    return bool(np.nanmean(numbers) < 0.45 * marks)
