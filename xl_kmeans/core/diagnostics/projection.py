"""A clustering in two dimensions, for a scatter chart."""

import math
from typing import NamedTuple

import numpy as np

from xl_kmeans.core.base.arrays import Floats, Ints
from xl_kmeans.core.base.messages import tr
from xl_kmeans.core.clustering.fitted_clusters import Clustering
from xl_kmeans.core.geometry.components import principal_axes
from xl_kmeans.core.geometry.row_samples import even_sample, stratified_sample

_WIDE_SAMPLE_ROWS = 200
_DIGITS = 6  # of the farthest point
SHOWN_ROWS = 1_000  # more would only hide one another, and slow the workbook down


class Projection(NamedTuple):
    points: Floats  # (m, 2)
    labels: Ints  # (m,)
    centers: Floats  # (k, 2)
    axes: tuple[str, str]  # titles


def rows_to_show(clustering: Clustering) -> Ints:
    """A fixed sample that leaves no cluster out."""
    space, found = clustering.space, clustering.partition
    rows = space.order[stratified_sample(found.labels, len(found.centers), SHOWN_ROWS)[0]]
    if (outliers := clustering.outliers) is None:
        return rows
    in_proportion = len(outliers.order) * len(rows) // len(space.order)
    return np.append(rows, outliers.order[even_sample(len(outliers.order), max(in_proportion, 50))])


def project(clustering: Clustering) -> Projection:
    """One column against the cluster's number, two as they are, and more as principal components."""
    space, found, rows = clustering.space, clustering.partition, rows_to_show(clustering)
    shown, labels, centers = space.data[rows], clustering.labels[rows], clustering.centers
    names = space.columns.names
    if len(names) == 1:
        centers = np.column_stack([centers, np.arange(1, clustering.k + 1)])
        titles = names[0], tr("Cluster")
        return Projection(np.column_stack([shown, labels + 1]), labels, centers, titles)
    if len(names) == 2:
        return Projection(shown, labels, centers, (names[0], names[1]))

    mean, axes, shares = _main_axes(space.points)
    two = [0, min(1, len(axes) - 1)]  # a single row has a single axis
    placed = np.vstack([found.centers, space.place(centers[len(found.centers) :])])
    first, second = (
        tr("Component {n} ({share:.0%} of the variation)", n=n + 1, share=shares[two[n]]) for n in (0, 1)
    )
    flat = (np.vstack([space.place(shown), placed]) - mean) @ axes[two].T
    # The axes' last digits differ between processors, and a report must not.
    decimals = _DIGITS - math.ceil(math.log10(np.nanmax(np.abs(flat)) or 1))
    flat = (flat.round(decimals) + 0.0) * space.unit  # adding 0 turns -0 into 0
    return Projection(flat[: len(rows)], labels, flat[len(rows) :], (first, second))


def _main_axes(points: Floats) -> tuple[Floats, Floats, Floats]:
    """As `principal_axes`. Those of a wide table come far sooner from the products of its rows."""
    if points.shape[1] <= 2 * _WIDE_SAMPLE_ROWS:
        return principal_axes(points)
    sample = points[even_sample(len(points), _WIDE_SAMPLE_ROWS)]
    offsets = sample - (mean := sample.mean(axis=0))
    variances, mixes = np.linalg.eigh(offsets @ offsets.T)
    axes = mixes.T[::-1][:2] @ offsets
    lengths = np.linalg.norm(axes, axis=1) * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
    return (
        mean,
        axes / np.where(lengths != 0, lengths, 1)[:, None],
        variances[::-1].clip(0) / (variances.sum() or 1),
    )
