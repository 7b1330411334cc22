"""How well a partition of points separates them."""

import math
from typing import NamedTuple

import numpy as np

from xl_kmeans.core.base.arrays import Floats, Ints
from xl_kmeans.core.geometry.lloyd import cluster_means, cluster_sums, squared_distances
from xl_kmeans.core.geometry.metrics import EUCLIDEAN, Euclidean, Metric
from xl_kmeans.core.geometry.row_samples import blocks, distinct_rows, members_of, stratified_sample

_SILHOUETTE_ROWS = 2_000  # the standard error from such a sample is about 0.005
_SILHOUETTE_WORK = 40_000_000  # pairs times columns, for metrics that cannot use a matrix product


class Scatter(NamedTuple):
    """Sums of squares about the clusters' means, and the scores that follow from them."""

    means: Floats  # (k, d)
    masses: Floats  # (k,)
    within: Floats  # (k,)
    radii: Floats  # (k,) mean distance to the mean

    @property
    def between(self) -> Floats:
        return between_by_column(self.means, self.masses)

    def calinski_harabasz(self, observations: float) -> float:
        k = len(self.means)
        return float(variance_ratio(self.between.sum(), self.within.sum(), k, observations))

    def davies_bouldin(self) -> float:
        if len(self.means) == 1:
            return math.nan
        gaps = np.sqrt(EUCLIDEAN.cost_table(self.means, self.means))
        ratios = (self.radii + self.radii[:, None]) / np.where(gaps > 0, gaps, np.inf)
        return float(ratios.max(axis=1).mean())


def scatter_of(points: Floats, labels: Ints, k: int, weights: Floats | None) -> Scatter:
    sums, masses = cluster_sums(points, labels, k, weights)
    means = sums / masses[:, None]
    squares = squared_distances(points, means, labels)
    each = 1.0 if weights is None else weights
    radii = np.bincount(labels, np.sqrt(squares) * each, k) / masses
    return Scatter(means, masses, np.bincount(labels, squares * each, k).astype(np.float64), radii)


def within_each(points: Floats, labelings: Ints, weights: Floats | None) -> Floats:
    """The sum of squares within the clusters of each of `labelings` (count, n)."""
    (n, d), k, totals = points.shape, int(labelings.max()) + 1, []
    for block in blocks(len(labelings), n * d, fewest=1):
        count = block.stop - block.start
        labels = (labelings[block] + np.arange(0, count * k, k)[:, None]).ravel()
        copies, each = np.tile(points, (count, 1)), None if weights is None else np.tile(weights, count)
        squares = squared_distances(copies, cluster_means(copies, labels, count * k, each), labels)
        totals.append((squares if each is None else squares * each).reshape(count, n).sum(axis=1))
    return np.concatenate(totals)


def between_by_column(means: Floats, masses: Floats) -> Floats:
    """The sum of squares between clusters with these means (k, d)."""
    return (masses[:, None] * np.square(means - np.average(means, 0, masses))).sum(axis=0)


def variance_ratio(between: Floats, within: Floats, k: int, observations: float | Floats) -> Floats:
    """F. Infinite with no variation inside the clusters, and NaN for one cluster or one row in each."""
    with np.errstate(all="ignore"):
        return np.where(
            (k > 1) & (observations > k), (between / (k - 1)) / (within / (observations - k)), np.nan
        )


def silhouette_rows(metric: Metric, columns: int) -> int:
    """Beyond so many rows, a silhouette comes from a sample."""
    if isinstance(metric, Euclidean):
        return _SILHOUETTE_ROWS
    return min(_SILHOUETTE_ROWS, max(math.isqrt(_SILHOUETTE_WORK // columns), 300))


def silhouettes(
    points: Floats, labels: Ints, k: int, weights: Floats | None, repeats: Floats, metric: Metric
) -> tuple[float, Floats, int]:
    """The mean silhouette (Rousseeuw, 1987), each cluster's, and the number of rows they come from."""
    if k == 1:
        return math.nan, np.full(1, np.nan), len(points)
    rows, masses = _silhouette_sample(points, labels, k, weights, metric)
    sums = _distance_sums(points[rows], labels[rows], labels[rows], masses, metric)
    return *_mean_silhouettes(sums, labels[rows], masses, repeats[rows]), len(rows)


def silhouette_each(
    points: Floats, labelings: Ints, weights: Floats | None, repeats: Floats, metric: Metric
) -> Floats:
    """The mean silhouette for k = 1, 2, ..., from labels (most, n). Each distance is worked out once."""
    rows, masses = _silhouette_sample(points, labelings[-1], len(labelings), weights, metric)
    # The rows of a cell share a cluster at every k.
    firsts, cells = distinct_rows(labelings.T[rows].astype(np.float64))
    sums, found = _distance_sums(points[rows], cells, labelings[-1, rows], masses, metric), [math.nan]
    for labels in labelings[1:, rows]:
        present, labels = np.unique(labels, return_inverse=True)  # the sample may miss a tiny cluster
        by_cluster = sums @ np.eye(len(present))[labels[firsts]]
        mean = (
            _mean_silhouettes(by_cluster, labels, masses, repeats[rows])[0] if len(present) > 1 else math.nan
        )
        found.append(mean)
    return np.array(found)


def _silhouette_sample(
    points: Floats, labels: Ints, k: int, weights: Floats | None, metric: Metric
) -> tuple[Ints, Floats]:
    rows, masses = stratified_sample(labels, k, silhouette_rows(metric, points.shape[1]))
    return rows, masses if weights is None else masses * weights[rows]


def _distance_sums(points: Floats, labels: Ints, near: Ints, masses: Floats, metric: Metric) -> Floats:
    """The weighted sum of the distances from each point to each cluster (n, k).

    Each cluster lies within one label of `near`. Such points are taken together, which keeps their distances
    exact. A block of them is measured only against the points from there on, and serves both ways.
    """
    order = np.lexsort((labels, near))
    points, masses, is_first = points[order], masses[order], np.diff(labels[order], prepend=-1) != 0
    starts, runs = np.flatnonzero(is_first), is_first.cumsum() - 1
    sums = np.zeros((len(order), len(starts)))
    for members in members_of(near[order], int(near.max()) + 1):
        for block in blocks(len(members), len(order) // 2 + 1):
            start, stop = members[block.start], members[block.stop - 1] + 1
            first, last = runs[start], runs[stop - 1] + 1
            distances = metric.between(points[start:stop], points[start:])
            np.fill_diagonal(distances, 0)
            by_run = (runs[start:stop, None] == np.arange(first, last)) * masses[start:stop, None]
            sums[stop:, first:last] += distances[:, stop - start :].T @ by_run
            distances *= masses[start:]
            sums[start:stop, first:] += np.add.reduceat(distances, (starts[first:] - start).clip(0), axis=1)
    return sums[order.argsort()][:, labels[order[starts]].argsort()]


def _mean_silhouettes(sums: Floats, labels: Ints, masses: Floats, repeats: Floats) -> tuple[float, Floats]:
    totals, everyone = np.bincount(labels, masses), np.arange(len(labels))
    peers = totals[labels] - masses / repeats
    inside = sums[everyone, labels] / np.where(peers > 0, peers, 1)
    sums[everyone, labels] = np.inf
    outside = (sums / totals).min(axis=1)
    larger = np.maximum(inside, outside)
    scores = (outside - inside) / np.where((peers > 0) & (larger > 0), larger, np.inf)
    by_label = np.bincount(labels, scores * masses)
    # The distances come from a matrix product, whose last digits differ between processors.
    return round(float(by_label.sum() / totals.sum()), 9), (by_label / totals).round(9)
