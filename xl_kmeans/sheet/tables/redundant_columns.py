"""When clustering: columns that were worked out from others, and would count those twice."""

from collections.abc import Iterator

import numpy as np

from xl_kmeans.core.base.arrays import Floats, Ints
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.derived_columns import MOST_COLUMNS, find_copies, rounding_step
from xl_kmeans.sheet.tables.fields import Field, Role, with_role

_FEWEST_ROWS = 12  # to tell a copy or a total by its numbers


def mark_redundant(data: CellKinds, numeric: list[Field]) -> None:
    """Copies on another scale, running totals, and the sum or mean of neighbouring columns."""
    if not 1 < len(numeric) <= MOST_COLUMNS or len(data.rows) < _FEWEST_ROWS:
        return
    numbers, places = data.numbers[[field.index for field in numeric]], np.arange(len(numeric))
    copies = find_copies(numbers, _FEWEST_ROWS, shifted=True)
    for copy in copies if len(numeric) - len(copies) > 1 else ():
        numeric[copy].role = Role.COPY
    # A pivot table has its totals last, of as few as two columns, and shows up to three values in turn.
    turns = [places[last % step :: step] for step in (1, 2, 3) for last in places[2 * step :][-step:]]
    totals = [at for order in (places, places[::-1]) for at in _totals(numbers, order, 3)]
    totals += [order[-1] for order in turns if order[-1] in _totals(numbers, order, 2)]
    # An RFM score strings the digits of three others together.
    joined = 100 * numbers[:-3] + 10 * numbers[1:-2] + numbers[2:-1]
    totals += (3 + np.flatnonzero((joined == numbers[3:]).all(axis=1))).tolist()
    totals += _running_totals(numbers)
    for at in totals:
        numeric[at].role = Role.TOTAL
    if totals:  # a yearly total shows only once the quarterly ones are out of the way
        mark_redundant(data, with_role(numeric, Role.VALUES))


def _running_totals(numbers: Floats) -> Iterator[int]:
    """The columns that add up another one row by row, perhaps as a share, as in a Pareto table."""
    tops, wholes = numbers.max(axis=1), numbers.sum(axis=1)
    ends = np.broadcast_arrays(1, 100, np.roll(wholes, 1), np.roll(wholes, 2))
    for at in np.flatnonzero(np.isclose(tops, ends, rtol=0.002).any(axis=0)).tolist():
        if not at or len(np.unique(numbers[at, :_FEWEST_ROWS])) < _FEWEST_ROWS:
            continue
        # Either of the two columns before it may be the one that it adds up.
        ordered = numbers[max(at - 2, 0) : at + 1, numbers[at].argsort()]
        parts, steps = ordered[:-1], np.diff(ordered[-1], prepend=0)
        shares = parts / parts.sum(axis=1, keepdims=True)
        errors = np.abs(shares - steps / steps.sum())
        # Most rows must agree too, since one huge customer is nearly all of any two columns.
        fits = (errors.sum(axis=1) < 0.05) & (np.mean(errors <= 0.2 * shares, axis=1) > 0.5)
        if fits.any() and steps.std() > 0.3 * steps.mean():
            yield at


def _totals(numbers: Floats, order: Ints, fewest: int) -> Iterator[int]:
    """The columns that are the sum or mean of at least `fewest` that come just before them in `order`."""
    few = numbers[order, :: numbers.shape[1] // _FEWEST_ROWS]  # nearly every run of columns fails on these
    sums, counts = (np.cumsum([0 * it[0], *it], axis=0) for it in (np.nan_to_num(few), few == few))
    runs, terms = sums[:-1, None] - sums, counts[:-1, None] - counts  # by where each ends and starts
    errors = np.minimum(*(np.abs(it - few[:, None]).max(axis=2) for it in (runs, runs / terms.clip(1))))
    is_near = errors < np.minimum(0.21, np.ptp(few, axis=1, keepdims=True) / 15)
    for at, start in np.argwhere(np.tril(is_near, -fewest))[:MOST_COLUMNS].tolist():
        total, parts = numbers[order[at]], numbers[order[start:at]]
        added, step = np.nansum(parts, axis=0), min(rounding_step(total), 0.1)  # parts may be rounded too
        is_mean = np.all(np.abs(added / np.isfinite(parts).sum(axis=0) - total) <= 0.51 * step)
        fits = is_mean or np.all(np.abs(added - total) <= 2 * step)
        is_copy = np.all(parts == total)
        if fits and not is_copy and np.ptp(total) > 15 * step and np.ptp(np.nan_to_num(parts), axis=1).all():
            yield order[at]
