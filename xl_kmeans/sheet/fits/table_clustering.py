"""Clustering a table."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from xl_kmeans.core.base.arrays import Floats
from xl_kmeans.core.base.messages import KMeansError, counted, tr
from xl_kmeans.core.base.settings import ClusterSettings
from xl_kmeans.core.clustering.choose_k import ChooseK, is_swept
from xl_kmeans.core.clustering.cluster import choose_k, choose_k_each, cluster, fitted_in_full
from xl_kmeans.core.clustering.fitted_clusters import Clustering
from xl_kmeans.core.clustering.outliers import Outliers, outlier_factors
from xl_kmeans.core.search.sweep import FEW_ROWS
from xl_kmeans.sheet.fits.analysis import Analysis, each_group
from xl_kmeans.sheet.fits.currencies import check_one_currency
from xl_kmeans.sheet.fits.earlier_model import EarlierModel, Lent
from xl_kmeans.sheet.fits.features import Features
from xl_kmeans.sheet.fits.group_clusters import FittedClusters
from xl_kmeans.sheet.fits.row_selection import Group, fill_values, imputed, select, take
from xl_kmeans.sheet.fits.sparse_table import ask_if_sparse
from xl_kmeans.sheet.options.job_options import settings_of
from xl_kmeans.sheet.options.option import Chosen
from xl_kmeans.sheet.tables.table import Table

_MOST_GROUPS_IN_FULL = 30  # with more, the scores for each k stay those of the light search


class ClusterInput:
    """A table's selected rows, features and settings, ready to be clustered group by group."""

    def __init__(self, table: Table, chosen: Chosen) -> None:
        self.table, self.chosen, self.selection = table, chosen, select(table, chosen)
        ask_if_sparse(self.selection, chosen)
        self.selection.check_any()
        check_one_currency(self.selection)
        self.features = Features.of(table)
        self.settings = settings_of(ClusterSettings, chosen)
        if weights := self.settings.column_weights:
            self.settings = replace(self.settings, column_weights=self.features.spread(weights))
        self.row_weights = _row_weights(table, chosen["row_weights"])
        self._like = EarlierModel(chosen, table, self.features) if chosen["like"] else None
        self._choices: dict[Group, ChooseK] = {}  # shared by `clusters` and `choices`, whichever comes first

    def clusters(self) -> Analysis[FittedClusters]:
        return self._clusters

    @cached_property
    def _clusters(self) -> Analysis[FittedClusters]:
        if not (self.chosen["k"] or self._like):
            self._choose_for_small_groups()
        return Analysis(self.selection, self.chosen, each_group(self.selection, self._cluster))

    def choices(self) -> tuple[ChooseK, ...]:
        return self._full_choices

    @cached_property
    def _full_choices(self) -> tuple[ChooseK, ...]:
        self._choose_for_small_groups()
        choices = each_group(self.selection, self._choose)
        if len(choices) > _MOST_GROUPS_IN_FULL:
            return choices
        return tuple(fitted_in_full(choice, self.settings) for choice in choices)

    def outliers(self) -> tuple[Outliers, ...]:
        find = partial(outlier_factors, names=self.features.names, indicators=self.features.indicators)
        neighbors, scaling = self.settings.neighbors, self.settings.scaling
        return each_group(self.selection, lambda group: find(self._data(group)[0], neighbors, scaling))

    def _choose_for_small_groups(self) -> None:
        """They take far less time together. An error is left for its group's own turn, which names it."""
        waiting = (group for group in self.selection.groups if group not in self._choices)
        small = [group for group in waiting if len(group.members) < FEW_ROWS]
        if len(small) > 1 and is_swept(self.settings):
            tables = ((self._data(group)[0], self._keywords(group)["row_weights"]) for group in small)
            names, indicators = self.features.names, self.features.indicators
            with suppress(KMeansError):
                choices = choose_k_each(tables, self.settings, names=names, indicators=indicators)
                self._choices.update(zip(small, choices, strict=True))

    def _choose(self, group: Group) -> ChooseK:
        if group not in self._choices:
            self._choices[group] = choose_k(self._data(group)[0], self.settings, **self._keywords(group))
        return self._choices[group]

    def _cluster(self, group: Group) -> FittedClusters:
        (data, fill), keywords = self._data(group), self._keywords(group)
        if lent := self._like.lent_to(group.name) if self._like else None:
            earlier = lent.earlier(data)
            fit = cluster(
                data, len(earlier.centers), lent.settings(self.settings), earlier=earlier, **keywords
            )
        else:
            k = self.chosen["k"]
            fit = cluster(data, k, self.settings, choice=None if k else self._choices.get(group), **keywords)
        if fit.choice:
            self._choices[group] = fit.choice
        warnings = lent.warnings(self.table, group.members, data) if lent else ()
        shares = lent.frozen.shares if lent else None
        return FittedClusters(
            group.name,
            group.members,
            fit.centers,
            self.features,
            fit.labels,
            fit,
            fill,
            names=_cluster_names(self.chosen["names"] or (lent.frozen.names if lent else ()), fit),
            earlier_shares=None if shares is None else fit.padded(shares),
            notes=(*warnings, *fit.notes, *self._like_notes(lent)),
            warnings=warnings,
        )

    def _like_notes(self, lent: Lent | None) -> list[str]:
        if lent:
            return [tr("The clusters take their count and numbers from the earlier result given in like.")]
        return [tr("The result given in like has no such group, so it was numbered afresh.")] * bool(
            self._like
        )

    def _data(self, group: Group) -> tuple[Floats, Floats | None]:
        numbers = take(self.table.values, group.members)
        fill = fill_values(numbers, self.chosen["missing"], self.table.names)
        return self.features.encode(self.table, group.members, imputed(numbers, fill)), fill

    def _keywords(self, group: Group) -> dict[str, Any]:
        weights = None if self.row_weights is None else self.row_weights[group.members]
        return {"row_weights": weights, "names": self.features.names, "indicators": self.features.indicators}


def _row_weights(table: Table, given: str | tuple[float, ...] | None) -> Floats | None:
    if given is None:
        return None
    weights = table.weight_columns[0] if isinstance(given, str) else np.array(given)
    if len(weights) != len(table.rows):
        numbers, rows = counted(len(weights), "number"), counted(len(table.rows), "row")
        raise KMeansError("row_weights has {numbers} for {rows}", numbers=numbers, rows=rows)
    if len(negative := table.rows[weights < 0]):
        raise KMeansError("the weight of row {row} is negative; use 0 or more", row=negative[0] + 1)
    return weights


def _cluster_names(names: tuple[str, ...], fit: Clustering) -> tuple[str, ...]:
    """The cluster of outliers needs no name."""
    if len(names) not in (0, fit.k, fitted := len(fit.partition.centers)):
        raise KMeansError(
            "names has {names} for {clusters}; give one for each, or set k",
            names=counted(len(names), "name"),
            clusters=counted(fitted, "cluster"),
        )
    return names and names + ("",) * (fit.k - len(names))
