"""The odds that a column is no score, by Bayes' rule. Arrays are (columns, rows).

A score rises and falls with the others, at about their level and with about their spread. Ages, minutes
and counts do not, and may lie anywhere below the usual mark that is next above them.
"""

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.derived_columns import moments
from xl_kmeans.sheet.tables.fields import Field
from xl_kmeans.sheet.tables.full_marks import make_a_hundred
from xl_kmeans.sheet.tables.total_columns import scales_of

_PRIOR_ODDS = 1 / 12
_WORTH_A_QUESTION = 0.5  # under evens, since a wrong grade costs more than a question
_USUAL_LEVEL, _USUAL_SPREAD, _USUAL_CORRELATION = 0.7, 0.14, 0.5


def unlike_scores(fields: list[Field], numbers: Floats, given: float | None) -> Bools:
    """The least likely goes first, and then casts no doubt on the rest. `given` is everyone's full marks."""
    is_low = (np.mean(numbers < 0, axis=1) > 0.1) | (np.fmax.reduce(numbers, axis=1) < (given or 0) / 4)
    unlike = is_low & ~_are_stated(fields)
    while len(kept := np.flatnonzero(~unlike)) > 1:
        odds = odds_against_score([fields[at] for at in kept], numbers[kept])
        if odds.max() <= _WORTH_A_QUESTION:
            break
        unlike[kept[odds.argmax()]] = True
    return unlike & ~unlike.all()


def odds_against_score(fields: list[Field], numbers: Floats) -> Floats:
    """For each column, if the others are scores. They are 0 if the sheet gives it marks or a weight."""
    marks, is_stated = scales_of(fields, numbers), _are_stated(fields)
    papers = make_a_hundred(np.where(is_stated, marks, np.fmax.reduce(numbers, axis=1)), is_stated)
    marks = marks if papers is None else papers
    numbers = np.where(numbers > 2 * marks[:, None], np.nan, numbers)  # slips, such as 850 for 85
    counts, alone = np.isfinite(numbers).sum(axis=1), _odds_by_itself(fields, numbers, marks)
    is_peer = is_stated | (alone <= 0.5) | np.all(alone > 0.5)  # two counts must not vouch for each other
    is_work = is_peer & np.array([bool(words.SCORE.search(it.words)) for it in fields])
    if is_work.sum() > 1:  # nor must a survey's ratings, beside columns that are headed as scores
        is_peer &= is_work | is_stated | (marks > 5)
    peers = is_peer * (1 - np.eye(len(fields)))  # for each column, the others
    size, unrelated = peers.sum(axis=1), _odds_by_correlation(numbers, peers, counts)

    levels, spreads = moments(numbers / marks[:, None])
    level = (peers @ np.nan_to_num(levels) + _USUAL_LEVEL / 2) / (size + 0.5)
    spread = (peers @ np.nan_to_num(spreads) + _USUAL_SPREAD / 2) / (size + 0.5)
    spread *= ((1 - levels).clip(0.05) / (1 - level).clip(0.05)).clip(0, 1) ** 0.25  # less near full marks
    wider = np.log(np.maximum(spreads / spread, 0.05))
    odds = alone * unrelated * 1.1 / _density(levels - level, 0.08**2 + spreads**2 / counts)
    odds *= _density(wider + 0.2, 0.9**2) / _density(wider, 0.3**2 + 0.7 / counts)

    shares_a_scale = (peers * (marks == marks[:, None])).any(axis=1)
    are_one_scale = (size > 1) & np.all((marks == marks[peers.argmax(axis=1), None]) | (peers == 0), axis=1)
    is_implied = np.array([bool(it.implied_marks) for it in fields])
    has_own_scale = ~shares_a_scale & ~is_implied & ~((marks == 100) & np.any(numbers > 75, axis=1))
    decimals = np.sum(numbers % 1 > 0, axis=1) / counts
    lacks_marks = (peers @ is_stated > size / 2) & ~is_implied  # those who state marks mostly mix scales
    stems = np.array([stem if (stem := it.words.rstrip("0123456789")) != it.words else "" for it in fields])
    may_be_ages = (marks > 40) & (decimals == 0) & ~np.any((numbers < 16) | (numbers > 75), axis=1)
    may_be_ages &= peers @ (marks == 100) > 0  # beside short papers, it is just a longer one
    may_be_ages &= np.any(numbers <= 25, axis=1) | (counts < 10)  # any larger class has someone young
    odds *= _product(
        (shares_a_scale, 0.25 / 0.8),
        (has_own_scale & ~lacks_marks, np.where(are_one_scale | (marks <= 5), 0.75 / 0.1, 0.75 / 0.5)),
        (~shares_a_scale & (decimals > 0.15) & (peers @ (decimals > 0.15) == 0), 0.3 / 0.03),
        ((decimals == 0) & (peers @ (decimals > 0.15) == size) & (size > 0), 0.9 / 0.3),
        (lacks_marks, np.select([marks <= 10, has_own_scale], [0.9 / 0.06, 0.5], 0.9 / 0.3)),
        (np.array([it.is_passed_over for it in fields]) & ~is_implied, 0.9 / 0.02),
        ((peers * (stems == stems[:, None])).any(axis=1) & (stems != ""), 0.002 / 0.3),  # Test 1, Test 2
        (may_be_ages & (unrelated > 0.2) & (levels * marks / 100 < level - 0.1), 0.5 / 0.01),
    )
    return np.where(is_stated | (counts <= 3), 0, np.nan_to_num(odds))


def _are_stated(fields: list[Field]) -> Bools:
    return np.array([it.full_marks is not None or bool(it.weight) for it in fields])


def _product(*signs: tuple[Bools, Floats | float]) -> Floats:
    """Each sign has a likelihood ratio: the share of non-scores that show it, over that of scores."""
    return np.asarray(np.prod([np.where(is_seen, ratio, 1) for is_seen, ratio in signs], axis=0))


def _odds_by_itself(fields: list[Field], numbers: Floats, marks: Floats) -> Floats:
    lowest, highest = np.fmin.reduce(numbers, axis=1), np.fmax.reduce(numbers, axis=1)
    are_whole, middle = ~np.any(numbers % 1 > 0, axis=1), moments(numbers)[0]
    crowds_low = are_whole & (middle - lowest < 0.5 * (highest - lowest))
    is_other = np.array([bool(words.OTHER_MEASURE.search(f"{it.heading} {it.words}")) for it in fields])
    is_label = np.array(
        [bool(words.CATEGORY.search(it.words) or words.PERIOD.search(it.words)) for it in fields]
    )
    is_work = np.array([bool(words.SCORE.search(it.words)) for it in fields])
    return _PRIOR_ODDS * _product(
        (is_work, 0.05 / 0.5),
        (is_label, 0.2 / 0.04),
        (is_other, 0.3 / 0.0002),
        (~are_whole, 0.08 / 0.3),
        ((crowds_low | (are_whole & (highest < 5))) & (lowest <= 1), 0.5 / 0.05),  # counts and class numbers
        (are_whole & (lowest >= 16) & (lowest <= 21) & (middle < lowest + 4.5), 0.15 / 0.01),  # ages
        (lowest > 100, 0.1 / 0.01),
        (marks > 300, 0.1 / 0.003),
    )


def _odds_by_correlation(numbers: Floats, peers: Floats, counts: Floats) -> Floats:
    """Only where the other scores go together does it mean much that a column does not."""
    means, spreads = moments(numbers)
    scaled = np.nan_to_num((numbers - means[:, None]) / (spreads[:, None] + 1e-12))
    known = np.isfinite(numbers) * 1.0
    pairs = (scaled @ scaled.T / np.maximum(known @ known.T, 1)).clip(-1, 1) * (1 - np.eye(len(numbers)))
    size, noise = peers.sum(axis=1), 1 / np.maximum(counts - 3, 1)
    among = ((peers @ pairs) * peers).sum(axis=1)
    trust = (size > 1) * counts / (counts + 8)
    seen = among / np.maximum(size * (size - 1), 1)
    mutual = (trust * seen + (1 - trust) * _USUAL_CORRELATION).clip(0, 0.7)
    # Each column's correlation with the mean of the others, after Fisher's transformation.
    expected = np.arctanh(mutual * np.sqrt(size / (1 + (size - 1) * mutual)))
    with_mean = (pairs * peers).sum(axis=1) / np.sqrt(np.maximum(size + among, 0.1))
    found = np.arctanh(with_mean.clip(-0.3, 0.95))
    related, unrelated = _density(found - expected, noise + 0.25**2), _density(found, noise)
    return (0.9 * unrelated + 0.1 * related) / (0.03 * unrelated + 0.97 * related)


def _density(gaps: Floats, variance: Floats | float) -> Floats:
    """Normal, but for one in twenty that strays more than twice as far."""
    squares = gaps**2 / variance
    return (0.95 * np.exp(-squares / 2) + 0.02 * np.exp(-squares / 12.5)) / np.sqrt(2 * np.pi * variance)
