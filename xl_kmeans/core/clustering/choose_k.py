"""Scores for each number of clusters, and the rule that recommends one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats, Ints
from xl_kmeans.core.base.messages import KMeansError, tr, tr_later
from xl_kmeans.core.base.settings import ClusterSettings
from xl_kmeans.core.clustering.gap_statistic import gap_statistic
from xl_kmeans.core.clustering.incomplete_rows import squares_by_known
from xl_kmeans.core.geometry.metrics import EUCLIDEAN, metric_named
from xl_kmeans.core.geometry.row_samples import sample_for, weights_at
from xl_kmeans.core.geometry.separation import (
    Scatter,
    scatter_of,
    silhouette_each,
    silhouette_rows,
    within_each,
)
from xl_kmeans.core.geometry.space import Space
from xl_kmeans.core.methods.dispatch import fit_graph
from xl_kmeans.core.methods.kmeans import kmeans
from xl_kmeans.core.methods.spectral import Graph, build_graph
from xl_kmeans.core.search.sweep import Task, sweep

_SAMPLE_ROWS = 10_000
_FULL_EFFORT_WORK = 50_000  # rows times values of k; a longer run of single fits uses the quick search
_FAVOUR_FOR_MORE = 0.1  # a power of k: the first cuts gain much in any data, which favours a coarse k
_FEWEST_JUDGED = 3  # values of k, however few the rows
_EIGENVALUE_FLOOR = 1e-4  # below it, parts of the graph are as good as disconnected
_CLEAR_EIGENGAP = 5.0  # along an even line, one eigenvalue is at most 4 times the last


@dataclass(frozen=True, eq=False)
class ChooseK:
    """One entry for each k from 1. A score that is undefined there is NaN.

    The scores that play no part in the choice are worked out on first use.
    """

    ks: Ints
    gap: Floats
    recommended: int
    runner_up: int | None
    has_clusters: bool
    notes: tuple[str, ...]
    sample: Space = field(repr=False)
    labelings: Ints = field(repr=False)  # of the sample, for each k
    observations: float = field(repr=False)  # in the whole table
    mass: float = field(repr=False)  # the whole table's weight
    is_sampled: bool = field(repr=False)
    is_rough: bool = field(repr=False)  # whether a fit of the sample may end with other labels

    def with_labels(self, by_k: Mapping[int, Ints]) -> "ChooseK":
        labelings = self.labelings.copy()
        for k, labels in by_k.items():
            labelings[k - 1] = labels
        return replace(self, labelings=labelings)

    @cached_property
    def sum_of_squares(self) -> Floats:
        """Over the values that the rows have, as a fit's is."""
        sample = self.sample
        if sample.known is None:
            sums = within_each(sample.points, self.labelings, sample.weights)
        else:
            sums = np.array(
                [squares_by_known(sample, labels, k) for k, labels in enumerate(self.labelings, 1)]
            )
        return np.array([sample.in_units(each, 2) for each in sums * (self.mass / _mass(sample))])

    @cached_property
    def silhouette(self) -> Floats:
        sample = self.sample
        return silhouette_each(sample.points, self.labelings, sample.weights, sample.repeats, sample.metric)

    @property
    def calinski_harabasz(self) -> Floats:
        return np.array([scatter.calinski_harabasz(self.observations) for scatter in self._scatters])

    @property
    def davies_bouldin(self) -> Floats:
        return np.array([scatter.davies_bouldin() for scatter in self._scatters])

    @cached_property
    def _scatters(self) -> list[Scatter]:
        points, weights = self.sample.points, self.sample.weights
        return [scatter_of(points, labels, k, weights) for k, labels in enumerate(self.labelings, 1)]


class _Fits(NamedTuple):
    labelings: Ints  # for each k from 1
    is_light: bool  # whether the search was lighter than the settings ask
    graph: Graph | None = None


def is_swept(settings: ClusterSettings) -> bool:
    """Whether every k is searched at once. Several small tables then take less time together than apart."""
    return (
        settings.effort == "normal"
        and settings.init == ClusterSettings.init
        and not settings.on_graph
        and metric_named(settings.metric, settings.p) is EUCLIDEAN
    )


def compare_ks(spaces: Sequence[Space], settings: ClusterSettings) -> list[ChooseK]:
    """Each space gets the choice that it would get alone."""
    # A k is judged by what follows it, so one more is fitted than is offered.
    fitted = [space.count_distinct(settings.max_k + (not settings.on_graph)) for space in spaces]
    allowed = [
        _allowed(min(count, settings.max_k), len(space.points), settings)
        for space, count in zip(spaces, fitted, strict=True)
    ]
    samples = list(map(_sample_of, spaces, fitted))
    if is_swept(settings):
        tasks = [Task(each.points, count, each.weights) for each, count in zip(samples, fitted, strict=True)]
        fits = [_Fits(labelings, is_light=True) for labelings in sweep(tasks, seed=settings.seed)]
    else:
        fits = [_fit_each_k(each, count, settings) for each, count in zip(samples, fitted, strict=True)]
    return [_choice(*each, settings) for each in zip(spaces, samples, fits, allowed, strict=True)]


def _choice(space: Space, sample: Space, fits: _Fits, allowed: Bools, settings: ClusterSettings) -> ChooseK:
    (labelings, is_light, graph), most = fits, len(allowed)
    mean_squares = within_each(sample.points, labelings, sample.weights) / _mass(sample)
    gap, gap_error = gap_statistic(sample.points, mean_squares[:most], settings.seed)

    if graph is None:
        scores = _elbows(mean_squares, sample.repeats.sum())[:most]
        reason = tr_later("Of k up to {most}, {k} is the sharpest elbow: further clusters add little.")
    else:
        scores = _eigengaps(graph)
        reason = tr_later("Of k up to {most}, {k} has the widest gap in the neighbour graph's eigenvalues.")
    best, others = _highest(scores, allowed), allowed.copy()
    others[best - 1] = False
    runner_up = _highest(scores, others) if others.any() else None
    if graph is None:
        has_clusters = bool(gap[best - 1] > gap[0] + 2 * gap_error[best - 1])
    else:
        has_clusters = bool(best > 1 and scores[best - 1] > _CLEAR_EIGENGAP)

    notes = [
        *space.notes,
        tr(reason, most=most, k=best) if most > 1 else tr("All rows are alike, so k is 1."),
    ]
    if runner_up:
        notes.append(tr("The runner-up is k = {k}.", k=runner_up))
    if best > 1 and not has_clusters:
        unclear = tr(
            "The data shows no clear clusters: any k only divides it up, so take one that suits you."
        )
        notes.insert(0, unclear)
    elif best == settings.max_k:
        notes.append(tr("The best k is the largest that was tried; raise max_k to look further."))
    return ChooseK(
        ks=np.arange(1, most + 1),
        gap=gap,
        recommended=best,
        runner_up=runner_up,
        has_clusters=has_clusters,
        notes=(*notes, *_cautions(space, sample, settings)),
        sample=sample,
        labelings=labelings[:most],
        observations=space.repeats.sum(),
        mass=_mass(space),
        is_sampled=sample is not space,
        is_rough=is_light or space.known is not None,
    )


def _sample_of(space: Space, k: int) -> Space:
    if len(space.points) <= _SAMPLE_ROWS:
        return space
    rows = sample_for(space.points, k, _SAMPLE_ROWS)
    weights, known = weights_at(space.weights, rows), None if space.known is None else space.known[rows]
    return replace(space, order=space.order[rows], points=space.points[rows], known=known, weights=weights)


def _mass(space: Space) -> float:
    return len(space.points) if space.weights is None else float(space.weights.sum())


def _fit_each_k(sample: Space, count: int, settings: ClusterSettings) -> _Fits:
    points, weights, ks = sample.points, sample.weights, range(1, count + 1)
    graph = build_graph(points, weights, count, settings.neighbors) if settings.on_graph else None
    settings = replace(settings, min_size=None, max_size=None, trace=False)
    if settings.effort == "normal" and len(points) * count > _FULL_EFFORT_WORK:
        settings = replace(settings, effort="quick")
    fits = (
        kmeans(points, k, weights, settings) if graph is None else fit_graph(graph, k, settings, sample.unit)
        for k in ks
    )
    return _Fits(np.array([each.labels for each in fits]), settings.effort == "quick", graph)


def _elbows(mean_squares: Floats, observations: float) -> Floats:
    """For each k, the drop in log sum of squares on reaching it, as a multiple of the largest later drop."""
    # With under two rows to a cluster the sum of squares collapses, whatever the data.
    judged = min(max(int(observations // 2) + 1, _FEWEST_JUDGED), len(mean_squares))
    floor = max(mean_squares[0] * 1e-24, 1e-300)  # rounding keeps equal rows from reaching exactly 0
    logs = np.log(np.maximum(mean_squares[:judged], floor))
    drops = logs[:-1] - logs[1:]
    later = np.maximum.accumulate(drops[:0:-1])[::-1]
    scores = np.zeros(len(mean_squares))
    scores[1 : judged - 1] = drops[:-1] / np.maximum(later, 1e-9) * np.arange(2, judged) ** _FAVOUR_FOR_MORE
    # In clusters of a few rows, chance alone makes one drop twice the next.
    scores[int(np.sqrt(observations)) :] /= 2
    if mean_squares[judged - 1] <= floor and 1 < judged <= observations / 2:
        scores[judged - 1] = np.inf  # a few rows that repeat
    return scores.round(9)


def _cautions(space: Space, sample: Space, settings: ClusterSettings) -> Iterator[str]:
    if settings.limits_sizes:
        yield tr("The scores for each k ignore the size limits, but the k chosen can meet them.")
    if sample is not space:
        yield tr(
            "The scores for each k are estimated from a fixed sample of {n:,} rows.", n=len(sample.points)
        )
    elif len(sample.points) > silhouette_rows(sample.metric, sample.points.shape[1]):
        yield tr("The silhouette for each k is estimated from a fixed sample of rows.")


def _eigengaps(graph: Graph) -> Floats:
    """For each k, how many times eigenvalue k + 1 is eigenvalue k (von Luxburg, 2007)."""
    values = np.append(graph.eigenvalues, 0.0) + _EIGENVALUE_FLOOR
    return values[1:] / values[:-1]


def _allowed(most: int, rows: int, settings: ClusterSettings) -> Bools:
    """The k that can meet the size limits; 1 only if no other can."""
    ks = np.arange(1, most + 1)
    allowed = (ks <= rows // (settings.min_size or 1)) & (ks >= rows / (settings.max_size or rows))
    if not allowed.any():
        raise KMeansError("no k up to {k} can meet min_size and max_size; change them, or give k", k=most)
    allowed[0] &= not allowed[1:].any()
    return allowed


def _highest(scores: Floats, among: Bools) -> int:
    """The k with the highest score; the lowest k, if they are equal or undefined."""
    places = among.nonzero()[0]
    return int(places[np.fmax(scores[places], -np.inf).argmax()]) + 1
