"""Whole numbers that name something, such as a store or a postcode, and measure nothing."""

import numpy as np

from xl_kmeans.core.base.arrays import Floats, Ints
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.fields import Field, Role, are_whole, with_role

_AT_EACH_END = 30  # columns; a wider table has its codes among these
_YEARS = (1800, 2100)
_MOST_LABELS = 12
_ODDS_AGAINST = 5.0  # log odds, like every weight here; all were tuned on generated and public tables


def find_code(data: CellKinds, fields: list[Field], numeric: list[Field]) -> Field | None:
    """A code is spread as no measurement is, stands among the labels, and does not follow the others."""
    numeric = numeric[:_AT_EACH_END] + numeric[_AT_EACH_END:][-_AT_EACH_END:]
    table = data.numbers[[field.index for field in numeric]]
    lows, highs = np.fmin.reduce(table, axis=1), np.fmax.reduce(table, axis=1)
    labels = {field.index for field in with_role(fields, Role.TEXT, Role.DATE, Role.LABEL)}
    if np.all((lows >= 1e4) & (highs < 1.2 * lows)):
        return None  # map coordinates, or readings of one kind
    ranks = None
    for at, field in enumerate(numeric):
        is_rating = highs[at] <= 10 and np.count_nonzero(np.abs(highs - highs[at]) <= highs[at] // 4) > 1
        # A survey may ask for a rating of the store, but seldom before anything else.
        is_named = bool(words.THING.fullmatch(field.words)) and not (is_rating and at)
        if (is_rating and not is_named) or not 1 <= lows[at] < highs[at] < 1e15:
            continue
        numbers = table[at][np.isfinite(table[at])]
        if len(numbers) < 6 or not are_whole(numbers):
            continue
        is_numbered = bool(words.PERHAPS_NUMBER.search(field.words)) and 3 * len(set(numbers)) <= len(numbers)
        if words.AMOUNT.search(field.words) and not is_numbered:
            continue
        is_named |= is_numbered
        if not data.text(field.index, int(np.nanargmax(table[at]))).strip("'+").removesuffix(".0").isdigit():
            continue  # a code has no unit, and no mark between thousands
        odds = _odds_from_spread(numbers) - _ODDS_AGAINST + 8 * is_named
        odds += 2 * (field.is_passed_over or is_numbered)
        odds += 0 if words.MEASURE.search(field.words) else _odds_from_lack_of_ties(numbers)
        odds += (at == 0) + (field.index == 0) / 2 + (at < 3 and field.index + 1 in labels)
        if odds > -1:
            ranks = _ranks(table) if ranks is None else ranks
            if odds + _odds_from_standing_apart(ranks[at], np.delete(ranks, at, axis=0)) > 0:
                return field
    return None


def _odds_from_spread(numbers: Floats) -> float:
    levels, counts = np.unique(numbers.astype(np.int64), return_counts=True)
    low, high, digits = levels[0], levels[-1], len(str(levels[-1]))
    repeats, recur = len(numbers) >= 3 * len(levels) > 6, _recur(levels, counts)
    is_one_length = np.mean(numbers >= 10 ** (digits - 1)) >= 0.8  # a postcode may have lost its zero
    endings = np.isin(levels % 10, (0, 5, 9)) if digits < 5 else np.isin(levels % 50, (0, 40, 45, 49))
    is_round = endings.mean() >= 0.7 or np.gcd.reduce(levels) > (1 if digits < 5 else 4)  # as prices are
    # Plans and sizes rise in wide or equal steps, where codes crowd together.
    is_ladder = recur and (np.all(levels[1:] >= 1.1 * levels[:-1]) or not np.diff(levels, 2).any())
    are_years = _YEARS[0] <= low and high <= _YEARS[1]
    signs = (
        (1.5 + min(digits, 4) if is_one_length else 3.0, recur),
        (3.5, repeats and np.ptp(counts) == 0),  # the same number of rows for each
        (2.0, repeats and np.count_nonzero(np.diff(numbers)) < len(levels)),  # the rows of each together
        (1.5, np.all(np.diff(numbers) > 0) and high > len(numbers)),  # a list in the order of its keys
        (1.5, repeats and low == 1),
        (5.0, low % 100 == 1 and low > 1 and high - low < 2 * len(levels) and not are_years),  # 101, 102
        (3.0, high < 1.2 * low and digits + repeats > 3 and not are_years),  # handed out in turn
        (6.0, high < 1.5 * low and digits > 7 and not is_round),  # large amounts differ more
        (1.0, is_one_length and digits > 2 and not are_years),
        (1.0 if digits in (6, 7) else 3.0, is_one_length and digits > 4 and not is_round),
        (-1.0 if recur and len(levels) <= _MOST_LABELS else -3.0, is_round and high > 10),
        (-4.0, not np.any(levels % 500) or (is_round and np.mean(levels % 10 == 9) > 0.3)),
        (-2.0, is_ladder),
        (-3.0, high in (2, 3, 4, 5, 7, 10) or are_years),  # the usual scales
    )
    flatness = max(0, _flatness(np.unique(numbers))) if recur else _flatness(numbers / np.gcd.reduce(levels))
    may_be_postcodes = is_one_length and high > 8_000 and len(numbers) >= _MOST_LABELS
    # Scattered postcodes fill all numbers of a length, and salaries do not.
    if may_be_postcodes and not recur and digits < 8:
        filled = (high - low) / (0.9 * 10**digits) + 6 / len(numbers)
        flatness = min(flatness, 3 + max(len(numbers) * np.log(filled), -7) * (high > 1.5 * low))
    if not (recur or may_be_postcodes or (repeats and np.ptp(counts) == 0)):
        flatness = min(flatness, 0)  # ages, days and RANDBETWEEN are spread evenly too
    return flatness + sum(odds for odds, holds in signs if holds)


def _odds_from_lack_of_ties(numbers: Floats) -> float:
    """Measurements are equal half as often as they are one apart. Keys are not, but for a row typed twice."""
    ordered = np.sort(numbers)
    may_be_made_up = ordered[-1] <= 100 and np.any(ordered != numbers)  # examples for a lesson avoid ties too
    if len(numbers) < _MOST_LABELS or may_be_made_up:
        return 0
    steps = np.diff(ordered)
    return float(max(np.count_nonzero(steps == 1) / 2 - 3 * np.count_nonzero(steps == 0), 0))


def _flatness(numbers: Floats) -> float:
    """The log odds that the numbers are spread evenly, and not bunched as measurements are."""
    count, low, high, logs = len(numbers), numbers.min(), numbers.max(), np.log(numbers)
    spread = min(np.sqrt(numbers.var() + 1 / 12), np.exp(logs.mean()) * logs.std() + 0.05)
    counts, digits = np.unique(numbers, return_counts=True)[1], len(f"{high:.0f}")
    # Negative log-likelihoods, with a penalty for each fitted parameter. Codes fill all numbers of a length.
    uneven = min(count * np.log(4.13 * spread), 3 * (high - low) - counts @ np.log(counts / count))
    even = [count * np.log(high - low + 1) + 2.5, count * np.log(high) - 0.5]
    even += [count * np.log(0.9 * 10**digits) - 3] if digits > 3 and low >= 10 ** (digits - 1) else []
    thinning = 6 * count * max(0, 0.5 - (numbers.mean() - 0.5) / high) ** 2 * (low == 1)  # as counts do
    return float(np.clip(min(uneven - min(even), 5 - thinning), -4, 3))


def _recur(levels: Ints, counts: Ints) -> bool:
    """Whether values come up again far more often than their neighbours do. One may be a limit or default."""
    is_short_list = len(levels) <= _MOST_LABELS and levels[0] >= 100  # where 510 and 520 are no neighbours
    steps = (levels - levels[0]) // (1 if is_short_list else min(np.gcd.reduce(np.diff(levels)), 10))
    pairs, running = counts * (counts - 1) / 2, np.cumsum(counts)
    near = counts @ (running[steps.searchsorted(steps + 5, "right") - 1] - running) / 5
    is_sparse = steps[-1] >= 3 * len(levels) > 6 and len(levels) < 0.8 * running[-1]
    return bool(is_sparse and pairs.sum() - pairs.max() > 1.5 * near + 3 * near**0.5 + 1)


def _ranks(table: Floats) -> Floats:
    """Centred and of length 1, so that their products are rank correlations."""
    ordered = zip(np.sort(table), table, strict=True)
    ranks = np.array([it.searchsorted(own) + it.searchsorted(own, "right") for it, own in ordered])
    ranks = np.where(np.isnan(table), 0, ranks - np.isfinite(table).sum(axis=1, keepdims=True))
    return ranks / (np.linalg.norm(ranks, axis=1, keepdims=True) + 1e-12)


def _odds_from_standing_apart(own: Floats, others: Floats) -> float:
    """Negative if another column rises, falls or bends with this one, as none does with a store number."""

    def strength(explained: Floats, count: int) -> Floats:
        return np.where(explained > 0.04, -max(count - 2, 1) * np.log1p(-explained.clip(max=1 - 1e-9)), 0)

    _, labels, counts = np.unique(own, return_inverse=True, return_counts=True)
    between = np.array([np.bincount(labels, it) ** 2 @ (1 / counts) for it in others])
    curve = own**2 - np.mean(own**2)
    trend = np.maximum((others @ own) ** 2, (others @ curve) ** 2 / (curve @ curve + 1e-12))
    follows = np.minimum(strength(trend, len(own)), strength(trend / between, len(counts))).max(initial=0)
    # Where no column goes with another, standing apart says little.
    together = strength(np.triu(others @ others.T, 1) ** 2, len(own)).max(initial=0)
    return float(np.clip(1.5 - follows / 4, -3, min(together / 6, 1)))
