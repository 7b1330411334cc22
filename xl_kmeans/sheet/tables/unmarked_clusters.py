"""Cluster numbers and distances that nothing marks as ours, as when they were renamed in a CSV file."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress

import numpy as np

from xl_kmeans.core.base.arrays import Floats, Ints
from xl_kmeans.core.geometry.column_spread import Columns, spread_of
from xl_kmeans.core.geometry.lloyd import cluster_means
from xl_kmeans.core.geometry.scaling import fit_scaler
from xl_kmeans.core.search.best_clustering import search
from xl_kmeans.sheet.cells.digests import cell_codes, row_codes
from xl_kmeans.sheet.tables.answers import answers_in
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.derived_columns import rounding_step
from xl_kmeans.sheet.tables.fields import Field, Role, are_whole, is_a_run, numbers_of, with_role
from xl_kmeans.sheet.tables.redundant_columns import mark_redundant

_FEWEST_ROWS, _MOST_ROWS, _MOST_REFITTED_ROWS = 10, 2_000, 300
_LAST_COLUMNS = 4  # results are written last, though a few columns may have been added since
_MOST_CLUSTERS, _MOST_REFITTED_CLUSTERS, _MOST_SPLITS = 30, 12, 2
_MOST_RATINGS = 5
_PLAIN_SCALINGS = ("zscore", "none")
_SCALINGS = ("auto", *_PLAIN_SCALINGS, "log")  # edits can change what `auto` does
_KEPT_SHARE = 0.8  # of the rows; the rest may have a typed label or a corrected value


def find_cluster_results(data: CellKinds, fields: list[Field]) -> list[Field]:
    """Those among the columns of values that look like the results of clustering the others."""
    values = with_role(fields, Role.VALUES)
    numeric = [it for it in values if it.numbers and not it.is_answer]
    if len(data.rows) < _FEWEST_ROWS:
        return []
    data, found = data.part(rows=slice(None, None, 1 + len(data.rows) // _MOST_ROWS)), list[Field]()
    for field in dict.fromkeys([*numeric[:1], *numeric[-_LAST_COLUMNS:]]):
        others = [it for it in values if not (it is field or it in found or it.is_excluded)]
        before = [it for it in others if it.index < field.index]
        if may_be_labels(data, field):
            is_at_end = field in (numeric[0], fields[-1])
            found += [field] if others and _are_labels(data, field, before or others, is_at_end) else []
        elif before:
            found += _as_distances(data, field, before, fields[: fields.index(field)])
    return [it for it in values if it in found]


def is_unrounded(numbers: Floats) -> bool:
    return bool(np.mean(np.abs(numbers - numbers.round(4)) > 1e-9) > 0.5)


def may_be_labels(data: CellKinds, field: Field) -> bool:
    low, high = data.extremes[field.index]
    return low in (0, 1) and low < high <= _MOST_CLUSTERS and are_whole(numbers_of(data, field))


def _are_labels(data: CellKinds, field: Field, others: list[Field], is_at_end: bool) -> bool:
    """Whether nearly every row is nearest to the mean of its own group."""
    rows = np.isfinite(numbers := data.numbers[field.index])
    levels, labels, sizes = np.unique(numbers[rows], return_inverse=True, return_counts=True)
    count, table = len(labels), _table(data, others)[rows]
    if levels[-1] > len(levels) + 1 or count < max(2 * len(levels), _FEWEST_ROWS, len(others)):
        return False
    varied = sum(len(set(it[:60].tolist())) > min(_MOST_RATINGS, count / 3) for it in table.T)
    rest, is_after_data = count - sizes.max(), field.index > others[0].index
    is_flag = levels[-1] == 1 or (len(levels) == 2 and not is_after_data)
    is_likely = (
        is_at_end and varied >= 2 and is_a_run(levels) and max(5 * len(levels), 12) <= count <= 10 * rest
    )
    # A real flag may well go with the measurements, so its two levels must part them cleanly, and alone.
    is_likely &= not (is_flag and np.any(np.fmax.reduce(table) - np.fmin.reduce(table) == 1))
    # Elsewhere, or among ratings, the groups must also be numbered as ours are: from 1, and from low to high.
    may_be_ours = levels[0] == 1 and is_after_data and count >= (14 if varied >= 2 else 20)
    if not (is_likely or may_be_ours):
        return False
    # Last year's segments have drifted. A rating goes with the measurements as closely, but in order.
    may_have_drifted = len(levels) > 2 and count >= 10 * len(levels) and not _are_ordered(labels, table)
    for points in _scalings(table, others, _SCALINGS if may_be_ours else _PLAIN_SCALINGS):
        known, means = np.isfinite(points), _means(points, labels)
        nearest = (known @ means.T**2 - 2 * np.nan_to_num(points) @ means.T).argmin(axis=1)
        misses, heights = np.count_nonzero(nearest != labels), means[sizes > 1].sum(axis=1)
        if is_likely and misses <= (0.03 if is_flag else 0.4 if may_have_drifted else 0.2) * rest:
            return True
        if may_be_ours and misses <= 0.15 * (rest - 4) and np.all(np.diff(heights) > -0.2 * heights.std()):
            return True
    return False


def _are_ordered(labels: Ints, table: Floats) -> bool:
    """Whether the groups' means of some column only rise, or only fall, with their numbers."""
    steps = np.sign(np.diff(_means(table, labels), axis=0))
    return bool(np.any(np.abs(steps.sum(axis=0)) == len(steps)))


def _as_distances(data: CellKinds, field: Field, before: list[Field], left: list[Field]) -> list[Field]:
    """The column, if it holds each row's distance to its cluster's mean; and any labels on its left."""
    rows = np.isfinite(distances := data.numbers[field.index])
    distances = distances[rows]
    if len(distances) < _FEWEST_ROWS or distances.min() < 0 or are_whole(distances):
        return []
    # With no labels beside it, a column that is rounded like the one before it is one more measurement.
    has_labels = left[-1].role is not Role.VALUES or may_be_labels(data, left[-1])
    if not has_labels and _step(distances) == _step(numbers_of(data, before[-1])):
        return []
    # No scaling leaves the rows farther from their centres than from the mean of them all.
    table = _table(data, before)[rows]
    if not np.median(distances**2) < 2 * np.fmax(spread_of(table, None).sd ** 2, 1).sum():
        return []
    # A chance fit is rarer among many rows, and hardly any measured column is left unrounded.
    allowed = 0.75 - 1.6 / np.sqrt(min(len(distances), _MOST_REFITTED_ROWS))
    allowed += 0.55 * (is_unrounded(distances) and not any(map(is_unrounded, table.T)))
    is_other = [it is not left[-1] for it in before]
    for labels in _groupings(data.part(rows=rows), left) if has_labels and any(is_other) else ():
        scalings = _scalings(table[:, is_other], list(compress(before, is_other)))
        if any(_follow_groups(distances, it, labels, allowed) for it in scalings):
            return [left[-1], field]
    allowed = min(allowed, 2 * _misfit_of_a_trend(distances, table))
    trial = [replace(it) for it in before]
    mark_redundant(data, [it for it in trial if it.numbers and not it.is_answer])
    scalings = _scalings(table[:, [it.role is Role.VALUES for it in trial]], with_role(trial, Role.VALUES))
    return [field] if any(_follow_a_new_fit(distances, it, allowed) for it in scalings) else []


def _step(numbers: Floats) -> float:
    return rounding_step(np.append(numbers[np.isfinite(numbers)][:_MOST_REFITTED_ROWS], 0))


def _misfit_of_a_trend(numbers: Floats, table: Floats) -> float:
    """Of the nearest weighted sum of the other columns, or product such as spending per visit."""
    plain, misfits = np.column_stack([numbers, np.full(len(table), np.e), table]), [np.inf]
    for cells, undo in ((plain, np.abs), (np.log(np.abs(plain)), np.exp)):
        rows = np.isfinite(cells).all(axis=1)
        if rows.sum() > 2 * cells.shape[1]:
            fitted = cells[rows, 1:] @ np.linalg.lstsq(cells[rows, 1:], cells[rows, 0])[0]
            misfits.append(_misfit(numbers[rows], undo(fitted) ** 2))
    return min(misfits)


def _groupings(data: CellKinds, fields: list[Field]) -> Iterator[Ints]:
    """The rows by the last column, which may hold words; then also by a text column, as under `by`."""
    own, texts = cell_codes(data.column(fields[-1].index)), with_role(fields[:-1], Role.TEXT, Role.LABEL)
    splits = (cell_codes(data.column(it.index)) for it in texts[-_MOST_SPLITS:])
    for codes in chain([own], (row_codes([own, it]) for it in splits)):
        labels = np.unique(codes, return_inverse=True)[1]
        if 0 < labels.max() < min(len(labels) / 2, 2 * _MOST_CLUSTERS):
            yield labels


def _follow_groups(distances: Floats, points: Floats, labels: Ints, allowed: float) -> bool:
    """Whether the groups' means give the distances, and far better than the mean of all the rows does."""
    grouped, whole = (np.nan_to_num(points - _means(points, it)[it]) ** 2 for it in (labels, 0 * labels))
    error, rival = (_misfit(distances, it.sum(axis=1)) for it in (grouped, whole))
    if len(points) >= 3 * points.shape[1] + _FEWEST_ROWS:
        error = min(error, 1.3 * _misfit(distances, _weighted(grouped, distances)))
        rival = min(rival, 1.3 * _misfit(distances, _weighted(whole, distances)))
    return error < min(allowed, rival / 1.5)


def _follow_a_new_fit(distances: Floats, points: Floats, allowed: float) -> bool:
    """With no labels left, the rows are clustered again."""
    rows = slice(None, None, 1 + len(points) // _MOST_REFITTED_ROWS)
    distances, points = distances[rows], points[rows]
    filled = np.nan_to_num(points - _means(points, np.zeros(len(points), np.intp)))
    squares = np.square(filled).sum(axis=1)
    if np.mean(distances**2) > 1.2 * squares.mean():
        return False
    # Most columns fail this quick test: a row that is far from its centre has few near neighbours.
    gaps = np.sort(squares + squares[:, None] - 2 * filled @ filled.T)[:, 1 : 3 + len(points) // 15]
    if not np.corrcoef(np.sqrt(np.abs(gaps.mean(axis=1))), distances)[0, 1] > 0.2:
        return False
    for k in range(2, min(_MOST_REFITTED_CLUSTERS, len(np.unique(filled, axis=0)) // 2) + 1):
        labels = search(filled, k, effort="quick")
        squares = np.nansum((points - _means(points, labels)[labels]) ** 2, axis=1)
        if _misfit(distances, squares) < allowed:
            return True
        if squares.mean() < 0.7 * np.mean(distances**2):
            break
    return False


def _misfit(distances: Floats, squares: Floats) -> float:
    """How far most distances are from the roots of these, as a share of their own spread."""
    misses = np.abs([distances - np.sqrt(squares.clip(0)), distances - np.median(distances)])
    error, spread = np.sort(misses)[:, : round(_KEPT_SHARE * len(distances))].sum(axis=1)
    return float(error / spread)


def _weighted(squares: Floats, distances: Floats) -> Floats:
    """The weighted sum of the columns that is nearest to the squared distances, as under other scalings."""
    rows, basis = np.arange(len(distances)), np.column_stack([squares, np.ones(len(squares))])
    for _ in range(3):
        fitted = basis @ np.linalg.lstsq(basis[rows], distances[rows] ** 2)[0]
        rows = np.abs(fitted - distances**2).argsort(kind="stable")[: round(_KEPT_SHARE * len(distances))]
    return fitted


def _table(data: CellKinds, fields: list[Field]) -> Floats:
    columns = [answers_in(data, it.index) if it.is_answer else data.numbers[it.index] for it in fields]
    columns = [
        np.nan_to_num(cells) if it.is_ticked else cells for it, cells in zip(fields, columns, strict=True)
    ]
    return np.where(np.abs(columns) < 1e100, columns, np.nan).T


def _scalings(table: Floats, fields: list[Field], scalings: tuple[str, ...] = _SCALINGS) -> Iterator[Floats]:
    """The rows as a run may have seen them, with NaN for a gap."""
    columns = Columns([it.name for it in fields], np.ones(len(fields)), np.zeros(len(fields), bool))
    spread, seen = spread_of(table, None), set()
    for wanted in scalings:
        if wanted not in seen and not (wanted == "log" and np.any(table < 0)):
            used, scaler, _ = fit_scaler(table, None, spread, columns, wanted, p=2, keep_zero=False)
            seen.add(used)
            yield scaler.apply(table.copy())


def _means(points: Floats, labels: Ints) -> Floats:
    k, known = labels.max() + 1, 1.0 * np.isfinite(points)
    return np.nan_to_num(cluster_means(np.nan_to_num(points), labels, k) / cluster_means(known, labels, k))
