"""Whether a row's numbers were worked out from the other rows.

Arrays are (columns, rows). Each `are_` test gives one answer for each candidate row.
"""

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats, Ints
from xl_kmeans.sheet.tables.derived_columns import moments

_AGREEING = 0.75  # the share of a row's numbers that must fit; a total row may also hold an average
_FEWEST_TERMS = 4  # over all columns; fewer add up by chance
_MOST_STATISTICS = 8  # rows of them under one table
_FEWEST_ABOVE = 5
_SAMPLE_COLUMNS = 4
_LONG = 1_000  # rows
_LONGEST_GROUP = 20_000  # rows over one subtotal
_ROUNDING_OF_SUMS = 1e-3
_MAX_CHANCE = 1e-4
_WORTH_A_DOUBT = 2e-3
UNSURE = _WORTH_A_DOUBT / 2  # a chance low enough to ask about a row, but not to leave it out
_FEW_CANDIDATES = 5  # among more than this, some fit by chance, so most must


def are_sums(numbers: Floats, candidates: Bools, undecided: Bools) -> Bools:
    """Which candidates add up all the other rows, or the run of rows since the candidate before them."""
    others = undecided & ~candidates
    stated = numbers[:, candidates]
    running = np.nancumsum(np.where(others, numbers, 0.0), axis=1)
    counts: Ints = np.cumsum(others, dtype=np.intp)
    fits = _agree(stated, as_stated(running[:, -1:], stated)) & _are_enough(counts[-1:], len(numbers))
    runs = np.diff(counts[candidates], prepend=0)
    sums = as_stated(np.diff(running[:, candidates], prepend=0.0), stated)
    fits |= _agree(stated, sums) & _are_enough(runs, len(numbers))
    fits = _beyond_chance(fits)
    # A grand total also counts the candidates that are data after all.
    everything = np.nansum(numbers[:, undecided], axis=1, keepdims=True)
    fits |= _agree(stated, everything - stated) & _are_enough(undecided.sum(keepdims=True) - 1, len(numbers))
    return fits & np.any(np.nan_to_num(stated) != 0, axis=0)


def as_stated(sums: Floats, stated: Floats) -> Floats:
    """`sums`, but the stated figure where it is nearly the same: rounded parts do not add up exactly.

    A row must be near in two columns, since one may be chance.
    """
    is_near = np.abs(stated - sums) <= _ROUNDING_OF_SUMS * np.abs(stated)
    return np.where(is_near & (is_near.sum(axis=0) > 1), stated, sums)


def are_far_above(numbers: Floats, candidates: Bools, others: Bools) -> Bools:
    """Which candidates may add up rows that are not shown, as `Total: account` does under a report."""
    above, times = np.nan_to_num(numbers[:, others]).clip(0), 2 if candidates.sum() > 1 else 4
    least = np.minimum(above.sum(axis=1), times * above.max(axis=1, initial=0))[:, None]
    return np.asarray(np.sum((numbers[:, candidates] >= least) & (least > 0), axis=0) > 1)


def are_means(numbers: Floats, candidates: Bools, undecided: Bools) -> Bools:
    """Which candidates are the mean of the other rows. Whole numbers must be unlikely to fit by chance."""
    others, stated = numbers[:, undecided & ~candidates], numbers[:, candidates]
    means = np.nansum(others, axis=1, keepdims=True) / np.isfinite(others).sum(axis=1, keepdims=True)
    spans = np.fmax.reduce(others, axis=1, initial=np.nan) - np.fmin.reduce(others, axis=1, initial=np.nan)
    is_fine = (stated % 1 > 0) & (10.0 ** -_decimals(stated) < spans[:, None] / 10)
    fits = _agree_when_rounded(stated, means) & is_fine.any(axis=0)
    if others.shape[1] >= _FEWEST_ABOVE:
        fits |= ((np.abs(stated - means) <= 0.5) & (stated % 1 == 0)).all(axis=0) & (
            _MAX_CHANCE * np.prod(spans + 1) > 1
        )
    return _beyond_chance(fits)


def trailing_statistics(numbers: Floats, is_top: bool) -> tuple[int, float]:
    """How many of the last rows, whatever their labels, are statistics of the rows above them.

    Also the chance that rows of data would seem so. `is_top` says that the table has been turned over:
    only sums and means stand above the data, where the highest numbers would be full marks.
    """
    count, best = numbers.shape[1], (0, _WORTH_A_DOUBT)
    starts = range(max(count - (2 if is_top else _MOST_STATISTICS), _FEWEST_ABOVE), count)
    if not len(numbers) or not starts:
        return best
    # A quick test on a few columns, where the last row has numbers, spares a large table the full one.
    chosen = np.argsort(np.isnan(numbers[:, -1]), kind="stable")[:_SAMPLE_COLUMNS]
    sample = numbers[:_SAMPLE_COLUMNS] if chosen.max() < _SAMPLE_COLUMNS else numbers[chosen]
    bulk_sums, bulk_counts = _sums_and_counts(sample[:, : starts[0]])
    for start in reversed(starts):
        stated = sample[:, start:]
        # More than three such rows hold a sum or a mean, and so do any under a long table.
        if count > _LONG or start < count - 3:
            sums, counts = _sums_and_counts(sample[:, starts[0] : start])
            sums, means = sums + bulk_sums, (sums + bulk_sums) / (counts + bulk_counts)
            is_near = (np.abs(stated - as_stated(sums, stated)) <= 0.5) | (np.abs(stated - means) <= 0.5)
            if not np.any(is_near.sum(axis=0) >= np.maximum(_AGREEING * np.isfinite(stated).sum(axis=0), 1)):
                continue
        if _chance_of_statistics(stated, sample[:, :start], is_top) is not None:
            chance = _chance_of_statistics(numbers[:, start:], numbers[:, :start], is_top)
            if chance is not None and chance < best[1] / 20 ** bool(best[0]):
                best = count - start, chance
    if best[0] or is_top:
        return best
    return _partial_mean(sample[:, -1:], sample[:, -_LONG:-1]) or best


def may_count_the_row_above(numbers: Floats, figures: int) -> bool:
    """Whether the last `figures` rows fit all above them, or all but a first row that may be full marks."""
    stated, above = numbers[:, -figures:], numbers[:, :-figures]
    return any(_chance_of_statistics(stated, rows, False) is not None for rows in (above, above[:, 1:]))


def _partial_mean(stated: Floats, above: Floats) -> tuple[int, float] | None:
    """As `trailing_statistics`, for a last row that is the mean of most rows, as before a newcomer joined."""
    is_finer = finer_than_halves(stated, above)
    if not is_finer.any() or np.isfinite(stated).sum() < 2:
        return None
    if _agree_when_rounded(stated, moments(above[:, :-1])[0][:, None], share=1.0):
        return 1, 0.0
    means, spreads = moments(above)
    is_near = is_finer.sum() > 1 and not np.any(np.abs(stated[:, 0] - means) > 0.35 * spreads)
    return (1, _MAX_CHANCE / 10) if is_near else None


def closing_figures(numbers: Floats) -> list[int]:
    """The rows, whatever their labels, that are the sum or mean of all since the last such row."""
    found: list[int] = []
    start, reach = 0, _LONGEST_GROUP
    while len(numbers) > 1 and start < numbers.shape[1]:
        if (row := _first_figure(numbers[: 3 * _SAMPLE_COLUMNS, start : start + reach])) is not None:
            found.append(start + row)
            start, reach = start + row + 1, 4 * row
        elif reach < _LONGEST_GROUP:
            reach *= 8
        else:
            break
    return found


def _first_figure(numbers: Floats) -> int | None:
    stated, above = numbers[:, 1:], numbers[:, :-1]
    sums = np.nancumsum(above, axis=1)
    means = sums / np.isfinite(above).cumsum(axis=1)
    sums = as_stated(sums, stated)
    is_near = (np.abs(stated - sums) < 0.01) | (np.abs(stated - means) < 0.06)
    for at in np.flatnonzero(is_near.sum(axis=0) > 1)[:_MOST_STATISTICS].tolist():
        row, group = stated[:, at, None], above[:, : at + 1]
        stands_out = np.count_nonzero(row > np.fmax.reduce(np.abs(group), axis=1, keepdims=True)) > 1
        is_sum = at > 0 and stands_out and _agree(row, sums[:, at, None])
        is_mean = at + 1 >= _FEWEST_ABOVE and _agree_when_rounded(row, means[:, at, None], share=1.0)
        if (is_sum and (at > 3 or np.nanprod(row + 1) > 1 / _WORTH_A_DOUBT)) or (
            is_mean and are_finer(row, group)
        ):
            return int(at + 1)
    return None


def are_finer(stated: Floats, above: Floats) -> Bools:
    """Whether each row has decimals that no row above it has, as a mean does."""
    above = above[:, :_LONG]
    has_more = _decimals(stated) > _decimals(above).max(axis=1, keepdims=True)
    return np.asarray((has_more | finer_than_halves(stated, above)).any(axis=0))


def finer_than_halves(stated: Floats, others: Floats) -> Bools:
    """Which stated numbers are neither whole nor halves, in columns where all the others are."""
    return np.asarray((stated % 0.5 > 0) & ~np.any(others % 0.5 > 0, axis=1, keepdims=True))


def _sums_and_counts(numbers: Floats) -> tuple[Floats, Ints]:
    known = np.isfinite(numbers)
    return numbers.sum(axis=1, keepdims=True, where=known), known.sum(axis=1, keepdims=True)


def _chance_of_statistics(stated: Floats, above: Floats, is_top: bool) -> float | None:
    """None unless each of the stated rows is a statistic."""
    sums, counts = _sums_and_counts(above)
    spreads = np.sqrt(_sums_and_counts((above - sums / counts) ** 2)[0] / counts)
    places = np.hstack([0 * counts, (counts - 1) // 2, counts // 2, counts - 1])
    lowest, below, over, highest = np.take_along_axis(np.sort(above), places, axis=1).T[:, :, None]
    figures = [sums, sums / counts, spreads, spreads * np.sqrt(counts / (counts - 1))]
    figures = figures[:2] if is_top else [*figures, lowest, highest, (below + over) / 2, counts * 1.0]
    figures = list(np.broadcast_arrays(as_stated(sums, stated), *figures[1:]))
    if not np.all((np.abs(stated - np.array(figures)) > 0.5).mean(axis=1).min(axis=0) <= 1 - _AGREEING):
        return None
    is_sum, is_mean = (_agree_when_rounded(stated, figure) for figure in figures[:2])
    stands_out = np.count_nonzero(stated > 2 * np.maximum(highest, -lowest), axis=0) > 1
    is_finer = are_finer(stated, above)
    fits = [_agree_when_rounded(stated, figure, share=1.0) for figure in figures[1:]]
    fits.append(_agree(stated, np.where(np.abs(stated - sums / counts) <= 0.5, stated.round(), np.nan), 1.0))
    if not np.any([*fits, is_sum, is_mean & is_finer], axis=0).all():
        return None
    if np.any((is_sum & stands_out) | (is_mean & is_finer)):
        return 0.0
    same = above[:, :_LONG, None] == stated[:, None, :]
    each = np.maximum(10.0 ** -_decimals(stated) / (2.5 * spreads), same.mean(axis=1))
    # The columns of real data go together, and there are several statistics to hit.
    chances = 3 * np.prod(np.fmin(1.5 * each, 1), axis=0, where=np.isfinite(stated))
    is_blank = np.isnan(stated)
    has_twin = (same | is_blank[:, None]).all(axis=0).any(axis=0)
    has_twin |= (stated[:, None] == stated[:, :, None]).all(axis=0).sum(axis=0) > 1
    chances = np.where(has_twin, 1, chances.clip(0, 1))
    # Sorted answers may well end with the lowest in every column. Few rows of data lack what all others have.
    chances = np.maximum(
        chances, _WORTH_A_DOUBT / 1.5 * ((stated == lowest) | (stated == highest)).all(axis=0)
    )
    lacks = (is_blank & (counts == above.shape[1])).any(axis=0)
    is_at_mean = (np.abs(stated - sums / counts) <= 0.5).sum(axis=0) >= np.maximum((~is_blank).sum(axis=0), 2)
    return float(np.prod(np.where(lacks, np.minimum(chances / 50, np.where(is_at_mean, UNSURE, 1)), chances)))


def _decimals(numbers: Floats) -> Ints:
    """How many each has, up to six."""
    return np.sum([np.abs(numbers - numbers.round(places)) > 1e-9 for places in range(6)], axis=0)


def are_highest(numbers: Floats, candidates: Bools, undecided: Bools) -> Bools:
    """Which candidates are the highest of the other rows in every column."""
    others, stated = numbers[:, undecided & ~candidates], numbers[:, candidates]
    highest = np.fmax.reduce(others, axis=1, keepdims=True, initial=-np.inf)
    return _agree(stated, highest, share=1.0)


def are_lowest(numbers: Floats, candidates: Bools, undecided: Bools) -> Bools:
    return are_highest(-numbers, candidates, undecided)


def are_other_statistics(numbers: Floats, candidates: Bools, undecided: Bools) -> Bools:
    """Which candidates are the rounded mean, standard deviation or count of the other rows."""
    others, stated = numbers[:, undecided & ~candidates], numbers[:, candidates]
    sums, counts = _sums_and_counts(others)
    squares = np.nansum((others - sums / counts) ** 2, axis=1, keepdims=True)
    rounding = np.minimum(0.501 * 10.0 ** -_decimals(stated), np.sqrt(squares / counts) / 6)
    fits = _agree(stated, counts.astype(np.float64))
    for figures in (sums / counts, np.sqrt(squares / counts), np.sqrt(squares / (counts - 1))):
        fits |= _agree(stated, np.where(np.abs(stated - figures) <= rounding, stated, np.nan), share=1.0)
    return fits


def _agree(stated: Floats, worked_out: Floats, share: float = _AGREEING) -> Bools:
    equal = np.count_nonzero(np.abs(stated - worked_out) <= 1e-9 * np.abs(stated), axis=0)
    return (equal > 0) & (equal >= share * np.isfinite(stated).sum(axis=0))


def _agree_when_rounded(stated: Floats, worked_out: Floats, share: float = _AGREEING) -> Bools:
    """To one decimal, to two, or in full. A half may have been rounded either way."""
    fits = _agree(stated, worked_out, share)
    for places in (1, 2):
        is_near = np.abs(stated - worked_out) <= 0.500001 * 10.0**-places
        fits |= _agree(stated, np.where(is_near, stated.round(places), np.nan), share)
    return fits


def _are_enough(rows: Ints, columns: int) -> Bools:
    return (rows > 1) & (rows * columns >= _FEWEST_TERMS)


def _beyond_chance(fits: Bools) -> Bools:
    return fits & (len(fits) <= _FEW_CANDIDATES or 2 * np.count_nonzero(fits) > len(fits))
