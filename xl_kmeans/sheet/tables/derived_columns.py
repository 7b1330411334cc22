"""Whether a column was worked out from others, beyond chance. Arrays are (columns, rows)."""

import itertools
import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xl_kmeans.core.base.arrays import Bools, Floats

MOST_COLUMNS = 200  # no gradebook has more, and a fit takes cubic time
FEWEST_VALUES = 5  # fewer different values may match by chance
_FEWEST_WHEN_ROUNDED = 8
UNLIKELY_ORDER = 20_000  # the odds against chance; eight rows have 40,320 orders
ODDS_AMONG_SCORES = 1e10  # far longer than for unrelated columns, as any score follows the average
_ROUNDING = 0.29  # the root mean square that rounding leaves, in steps
_SIGNIFICANT = 3  # standard errors
_HIGHEST = 1e9
_SMALL_CLASS = 25
_TRIAL_ROWS = 12  # a formula that fails on these is not tried on the rest
_MOST_ROWS = 0.7
_MOST_WITH_A_DROP = 20  # columns; with more, the total is close to a plain formula anyway
_MOST_IN_TWENTIETHS = 6  # columns; six can be weighted in 11,628 ways


class TotalFormula(NamedTuple):
    weights: Floats  # one for each column that was offered
    is_exact: bool  # but for rounding; a total that drops the lowest score is only close
    offset: float = 0.0  # points that everyone gets


def find_formula(total: Floats, parts: Floats, is_named: bool) -> TotalFormula | None:
    """The non-negative weights that make `total` of `parts`."""
    stated = (np.abs(total) < _HIGHEST) & ~(np.abs(parts) > _HIGHEST).any(axis=0)
    total, parts = total[stated], parts[:, stated]
    if not parts.size or len(parts) > MOST_COLUMNS:
        return None
    filled, complete = np.nan_to_num(parts), ~np.isnan(parts).any(axis=0)
    # A sheet's formula may count a blank as zero, or leave it out.
    ways = [(total, filled), (total[complete], filled[:, complete])][: 1 + (0.3 < complete.mean() < 1)]
    # What holds for the few who have a resit shows nothing exact about the rest.
    fits = [
        fit._replace(is_exact=fit.is_exact and len(way[0]) >= _MOST_ROWS * len(total))
        for way in ways
        if (fit := _fit_beyond_chance(*way, is_named))
    ]
    best = max(fits, key=lambda fit: fit.is_exact, default=None)
    if best and best.is_exact:
        return best
    # Of the many formulas that are tried next, one may come within a coarse rounding by chance.
    if total.std() < 5 * rounding_step(total):
        return best
    lifted = _fit_beyond_chance(total, np.vstack([filled, np.ones(len(total))]), is_named)
    if lifted and lifted.is_exact:
        return TotalFormula(lifted.weights[:-1], False, lifted.weights[-1])
    return fit_without_lowest(total, filled, is_named) or best


def find_usual_formula(total: Floats, parts: Floats, marks: Floats, is_named: bool) -> TotalFormula | None:
    """A sum or mean of the last of `parts`, or of their best few; or all of them weighted in steps of 5%.

    With no weights to fit, these show even in a class of five. `marks` are the parts' full marks.
    """
    is_marked = np.isfinite(parts[:, np.isfinite(total)])
    total, parts = total[np.isfinite(total)], np.nan_to_num(parts[:, np.isfinite(total)])
    if len(parts) < 2 or not total.any():
        return None
    found, step = [], rounding_step(total)
    for family, values, is_plain in _usual_formulas(parts, is_marked, marks):
        is_sum = is_plain and np.all(family % 1 == 0)  # a sum is not rounded
        allowed, shifts = (0.011, [0]) if is_sum else (0.501 * step, [0, -0.49 * step, 0.49 * step])
        hits = (np.abs(values - total[: values.shape[1]]) <= allowed + shifts[-1]).sum(axis=1)
        if 2 * hits.max(initial=0) <= values.shape[1]:
            continue
        family, values = (it[hits >= hits.max() - 1] for it in (family, values))
        values = family @ parts if is_plain else values
        # A total may be rounded to the nearest, up or down.
        errors = np.vstack([np.abs(values - total[: values.shape[1]] - shift) for shift in shifts])
        best = np.lexsort([np.arange(len(errors)) >= len(family), (errors > allowed).sum(axis=1)])[0]
        weights, fits = family[best % len(family)], errors[best] <= allowed
        # A score of its own would stray from the formula as far as the parts stray from each other.
        shares = (parts / marks[:, None])[weights > 0]
        if len(shares) < 2:
            continue
        shares -= shares.mean(axis=1, keepdims=True)
        stray = np.sqrt(shares.var(axis=0, ddof=1).mean()) * (weights @ marks)
        # If some rows miss, those with equal totals count once: many may have full marks throughout.
        is_whole = is_plain and fits.all()
        proofs = np.count_nonzero(total if is_whole else np.unique(total[: len(fits)][fits]))
        ways = len(hits) * math.comb(len(fits), int(fits.sum()))  # in which chance could give such a fit
        ways *= 1 if is_whole and best < len(family) else 100
        chance = math.log(ways) + proofs * np.log(min(1, step / (2.5 * stray + 1e-12)))
        is_beyond_chance = chance < math.log((0.01 if is_sum else 2e-3) * (20 if is_named else 1))
        if is_beyond_chance and fits.mean() > 0.5 and np.count_nonzero(shares.any(axis=1)) > 1:
            # A plain mean is exact, though the few who lack a score have the mean of their others.
            is_close = int(is_plain and fits.mean() >= _MOST_ROWS)
            found.append((-is_close - is_whole, chance, TotalFormula(weights * parts.any(axis=1), is_plain)))
            if is_whole:
                break
    return min(found, key=lambda it: it[:2])[2] if found else None


def _usual_formulas(parts: Floats, is_marked: Bools, marks: Floats) -> Iterator[tuple[Floats, Floats, bool]]:
    """Families of formulas: their weights, their first values, and whether the weights give those."""
    runs = np.tri(len(parts)).T[:-1]
    sizes, marked = runs.sum(axis=1, keepdims=True), np.eye(len(parts))[parts.any(axis=1)]
    families = [
        runs,
        np.vstack([runs / sizes, runs / sizes * 100 / marks, runs * 100 / (runs @ marks)[:, None]]),
    ]
    if 2 <= len(marked) <= _MOST_IN_TWENTIETHS and parts.shape[1] <= _SMALL_CLASS:
        weightings = _in_twentieths(len(marked)) @ marked
        families += [weightings] if np.all(marks == 100) else [weightings, weightings * 100 / marks]
    for family in families:
        yield family, family @ parts[:, :_TRIAL_ROWS], True
    first, means = slice(2 * _TRIAL_ROWS), runs / sizes
    if not is_marked.all():
        yield means, runs @ parts[:, first] / (runs @ is_marked[:, first]), False
    # The sum and the mean of the best few.
    runs, means, sizes = (it[-_MOST_WITH_A_DROP:] for it in (runs, means, sizes))
    sums = np.sort(runs[:, :, None] * parts[:, first], axis=1)[:, ::-1].cumsum(axis=1)
    run, last = np.nonzero(np.arange(1, len(parts) + 1) < sizes)
    means, sums, kept = means[run], sums[run, last], last[:, None] + 1
    yield np.vstack([means * kept, means]), np.vstack([sums, sums / kept]), False


@cache
def _in_twentieths(count: int) -> Floats:
    cuts = np.array(list(itertools.combinations(range(1, 20), count - 1)))
    return np.diff(cuts, prepend=0, append=20) / 20


def may_be_totals(numbers: Floats) -> Bools:
    """A quick test that spares most columns the search for a formula: do the others nearly explain it?"""
    filled = np.nan_to_num(numbers).clip(-_HIGHEST, _HIGHEST)
    likely = np.zeros(len(numbers), dtype=bool)
    for rows in (filled, filled[:, ~np.isnan(numbers).any(axis=0)]):
        if rows.shape[1] > 1:
            scaled = (rows - rows.mean(axis=1, keepdims=True)) / (rows.std(axis=1, keepdims=True) + 1e-12)
            likely |= _unexplained(scaled @ scaled.T / rows.shape[1]) < 0.15
    return likely


def _fit_beyond_chance(total: Floats, parts: Floats, is_named: bool, tries: int = 1) -> TotalFormula | None:
    if len(total) < 3:
        return None
    step, weights = rounding_step(total), _significant_weights(total, parts)
    errors = np.abs(total - weights @ parts)
    if errors.max() > 0.75 * step and len(total) >= 10:  # the teacher may have overruled a few totals
        kept = errors < np.quantile(errors, 0.88)
        trimmed = _significant_weights(total[kept], parts[:, kept])
        if kept.any() and np.abs(total - trimmed @ parts)[kept].max() <= 0.75 * step:
            total, parts, weights = total[kept], parts[:, kept], trimmed
            errors = np.abs(total - weights @ parts)
    used = (weights > 0) & (np.ptp(parts, axis=1) > 0)
    count, spare = int(used.sum()), len(total) - np.count_nonzero(weights)
    is_exact = bool(errors.max() <= 0.75 * step)
    if count < (1 if is_named and is_exact else 2) or spare < 1:
        return None
    # Any score is near the mean of the others. Only a total also follows what is peculiar to each of them.
    peculiar = np.sort(weights[used] ** 2 * _unexplained(np.atleast_2d(np.cov(parts[used]))))
    followed = math.sqrt(peculiar.sum() if is_exact else peculiar[:-1].sum())
    ratio = max(math.sqrt(errors @ errors / spare), _ROUNDING * step) / max(followed, 1e-12)
    chance = (2 * ratio / (1 + ratio**2)) ** spare * math.comb(len(parts), count)  # the tail of an F ratio
    chance *= tries
    is_total = ratio < 0.8 and chance < 0.1 if is_named else ratio < 0.5 and chance < 5e-4
    return TotalFormula(weights, is_exact) if is_total else None


def fit_without_lowest(
    total: Floats, parts: Floats, is_named: bool, most_misses: float = np.inf
) -> TotalFormula | None:
    """A total that drops each student's lowest of some neighbouring scores."""
    runs = [run for run in itertools.combinations(range(len(parts) + 1), 2) if run[1] - run[0] > 1]
    if not runs or len(parts) > _MOST_WITH_A_DROP:
        return None

    def merged(run: tuple[int, int], rows: slice = slice(None)) -> Floats:
        group = parts[slice(*run), rows]
        return np.vstack(
            [parts[: run[0], rows], group.sum(axis=0) - group.min(axis=0), parts[run[1] :, rows]]
        )

    def error(run: tuple[int, int]) -> float:
        rows = slice(None, None, 1 + len(total) // 200)
        columns = merged(run, rows).T
        left = total[rows] - columns @ np.linalg.lstsq(columns, total[rows])[0]
        return float(left @ left) / spare if (spare := len(left) - len(columns.T)) > 2 else np.inf

    start, stop = min(runs, key=error)
    fit = _fit_beyond_chance(total, merged((start, stop)), is_named or stop - start == len(parts), len(runs))
    if not fit or not fit.is_exact or not fit.weights[start]:
        return None
    if np.sum(np.abs(fit.weights @ merged((start, stop)) - total) > rounding_step(total)) > most_misses:
        return None
    each = np.full(stop - start, fit.weights[start] * (1 - 1 / (stop - start)))
    return TotalFormula(np.concatenate([fit.weights[:start], each, fit.weights[start + 1 :]]), False)


def _unexplained(products: Floats) -> Floats:
    """What is left of each diagonal entry after least squares on the other columns."""
    ridge = 1e-10 * np.diag(products) + 1e-12
    return 1 / np.diag(np.linalg.inv(products + np.diag(ridge)))


def _significant_weights(total: Floats, parts: Floats) -> Floats:
    """Least squares, less the columns that get a negative weight or only fit the noise."""
    products, targets, used = parts @ parts.T, parts @ total, np.flatnonzero(parts.any(axis=1))
    weights = np.zeros(len(parts))
    while len(used):
        chosen = products[np.ix_(used, used)]
        inverse = np.linalg.inv(chosen + np.diag(1e-13 * np.diag(chosen) + 1e-12))
        fitted = inverse @ targets[used]
        errors = total - fitted @ parts[used]
        noise = max(float(errors @ errors) / max(len(total) - len(used), 1), 1e-12)
        strengths = fitted / np.sqrt(np.diag(inverse) * noise)
        if strengths.min() >= _SIGNIFICANT or len(used) == 1:
            weights[used] = fitted.clip(0)
            break
        used = np.delete(used, strengths.argmin())
    return weights


def find_copies(numbers: Floats, fewest: int, shifted: bool = False) -> dict[int, tuple[int, float]]:
    """Each column that is an earlier one on another scale, with that column and the ratio.

    A copy must have `fewest` different values, and more if it agrees only when rounded. A `shifted` one
    may have another zero, as Fahrenheit has.
    """
    copies: dict[int, tuple[int, float]] = {}
    if len(numbers) > MOST_COLUMNS:
        return copies
    filled = np.nan_to_num(numbers - np.nanmean(numbers, axis=1, keepdims=True) if shifted else numbers)
    products = filled @ filled.T
    cosines = products / np.sqrt(np.outer(np.diag(products), np.diag(products)))
    for copy, source in np.argwhere(np.tril(np.abs(cosines) > 0.9995, -1)).tolist():
        if copy in copies or source in copies:
            continue
        ratio = products[copy, source] / products[source, source]
        error, values = np.abs(filled[copy] - ratio * filled[source]).max(), len(np.unique(filled[copy]))
        step = rounding_step(np.nan_to_num(numbers[copy]))
        is_exact = error <= 1e-9 * np.abs(filled[copy]).max() or error <= 0.7 * step <= 0.07
        # The fitted ratio is inexact too, so allow a whole step where that is tiny beside the spread.
        room = step if step < filled[copy].std() / 100 else 0.7 * step
        is_rounded = error <= room < filled[copy].std() / 10 and values >= _FEWEST_WHEN_ROUNDED
        if values >= fewest and (is_rounded or (is_exact and error < filled[copy].std() / 30)):
            copies[copy] = source, float(ratio)
    return copies


def keeps_order(follower: Floats, source: Floats, odds: float = UNLIKELY_ORDER) -> bool:
    """Whether `follower` never falls as `source` rises, against at least these odds."""
    if np.any(np.diff(follower[:50]) * np.diff(source[:50]) < 0):  # most columns fail this quick test
        return False
    both = ~(np.isnan(follower) | np.isnan(source))
    follower, source = follower[both], source[both]
    if np.any(np.diff(follower[np.lexsort((follower, source))]) < 0):
        return False
    orders = math.lgamma(len(source) + 1) + _swaps(follower + 1j * source) - _swaps(follower) - _swaps(source)
    return orders > math.log(odds)


def is_band(grades: Floats, source: Floats) -> bool:
    """Whether the grades are a few steps that rise with the source."""
    return len(np.unique(grades)) <= min(len(np.unique(source)) / 2, 10) and keeps_order(grades, source, 20)


def _swaps(values: NDArray[np.inexact]) -> float:
    """The logarithm of the number of ways to swap equal values."""
    return sum(math.lgamma(count + 1) for count in np.unique(values, return_counts=True)[1])


def moments(numbers: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation, over the values that it has."""
    counts = np.isfinite(numbers).sum(axis=1)
    means = np.nansum(numbers, axis=1) / counts
    return means, np.sqrt(np.nansum((numbers - means[:, None]) ** 2, axis=1) / counts)


def rounding_step(column: Floats) -> float:
    for step in (1.0, 0.5, 0.1, 0.01):
        if np.abs(column / step - np.rint(column / step)).max() < 1e-6:
            return step
    return 0.001
