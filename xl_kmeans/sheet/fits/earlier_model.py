"""The option `like`: what an earlier result's model lends to a new fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from xl_kmeans.core.base.arrays import Floats, Ints
from xl_kmeans.core.base.messages import KMeansError, counted, listed, tr
from xl_kmeans.core.base.settings import ClusterSettings, Numbers
from xl_kmeans.core.clustering.earlier_clusters import Earlier
from xl_kmeans.sheet.cells.cell_values import Rows
from xl_kmeans.sheet.fits.features import Features, spelt_as_in
from xl_kmeans.sheet.fits.frozen_clusters import FrozenClusters
from xl_kmeans.sheet.fits.frozen_model import Model
from xl_kmeans.sheet.fits.model_table import holds_model, read_model
from xl_kmeans.sheet.options.job_options import choose
from xl_kmeans.sheet.options.option import Chosen
from xl_kmeans.sheet.options.parsing import is_blank
from xl_kmeans.sheet.options.table_options import reading_of
from xl_kmeans.sheet.tables.cell_names import in_no_language
from xl_kmeans.sheet.tables.table import Reading, Table


def plan_fit(job: str, given: Mapping[str, object]) -> tuple[Chosen, Reading]:
    """The options and how to read the table. What `given` leaves open is as in the model of `like`."""
    chosen = choose(job, given)
    if not chosen.get("like"):
        return chosen, reading_of(job, chosen)
    model = _model_in(chosen)
    rule = next(iter(model.rules.values())).rule
    lent: dict[str, object] = {"by": model.by, "missing": model.missing}
    if not chosen["columns"]:
        lent["categories"] = tuple(name for name, _ in model.features.categories) or None
    if chosen["algorithm"] == "kmeans" and is_blank(given.get("metric")):
        lent |= {"metric": rule.metric, "p": rule.p if rule.metric == "minkowski" else None}
    chosen = {**chosen, **{name: value for name, value in lent.items() if is_blank(given.get(name))}}
    return chosen, reading_for(model, chosen)


def options_behind(rows: Rows) -> dict[str, object]:
    """What `like` would lend, as options. A fit with another k cannot use `like` itself."""
    model = read_model(rows, "cluster")
    frozen, features = next(iter(model.rules.values())), model.features
    rule = frozen.rule
    weights = _asked_weights(frozen)[features.first_of_each_source]
    found: dict[str, object] = {
        "by": model.by,
        "missing": None if model.missing == "skip" else model.missing,
        "columns": list(features.numeric) if model.named else None,
        "categories": [name for name, _ in features.categories],
        "metric": None if rule.metric == "euclidean" else rule.metric,
        "p": rule.p if rule.metric == "minkowski" else None,
        "scaling": None if frozen.scaling == "auto" else frozen.scaling,
        "column_weights": None if (weights == 1).all() else weights.tolist(),
    }
    return {name: raw for name, raw in found.items() if not is_blank(raw)}


def _asked_weights(frozen: FrozenClusters) -> Floats:
    """A model stores 0 for a column that was constant, which gets 1 again here."""
    weights, limits = frozen.rule.column_weights, frozen.limits
    is_asked = weights > 0 if limits is None else (weights > 0) | (limits[1] > limits[0])
    return np.where(is_asked, weights, 1.0)


def reading_for(model: Model[FrozenClusters], chosen: Chosen) -> Reading:
    """Reads the model's own columns. Otherwise a 0/1 column that is all 0 this month would be left out."""
    return replace(reading_of("cluster", chosen), model=model.columns() if model.named else None)


def _model_in(chosen: Chosen) -> Model[FrozenClusters]:
    rows = [list(row) for row in chosen["like"]]
    if not holds_model(rows, "cluster"):
        raise KMeansError("like needs an earlier clustering: its report, or a whole table from KMEANS_MODEL")
    return read_model(rows, "cluster")


@dataclass(frozen=True, eq=False)
class Lent:
    """One group's earlier clusters, for a table that may have its columns in another order."""

    frozen: FrozenClusters
    names: tuple[str, ...]  # of the model's columns
    places: Ints  # of each of the table's columns among them; -1 for a new level of a category

    def settings(self, asked: ClusterSettings) -> ClusterSettings:
        """`auto` takes the model's scaling, or it might choose another from one month to the next."""
        scaling = (self.frozen.scaling or "auto") if asked.scaling == "auto" else asked.scaling
        return replace(asked, scaling=scaling, column_weights=asked.column_weights or self._weights())

    def _weights(self) -> Numbers | None:
        weights = np.append(_asked_weights(self.frozen), 1.0)[self.places]
        return None if (weights == 1).all() else tuple(weights.tolist())

    def earlier(self, data: Floats) -> Earlier:
        """The centres are in the units of `data`, so that a change of units swaps no names."""
        frozen, rule = self.frozen, self.frozen.rule
        centers = frozen.centers
        if rule.metric != "cosine":  # on a logarithmic scale, a centre is not the mean that is shown
            centers = np.where(rule.column_weights > 0, rule.scaler.undo(rule.centers), centers)
        centers, is_old = centers * frozen.unit_changes(self._in_model_order(data)), self.places >= 0
        tailed = (rule.knee[self.places] > 0) & is_old if frozen.scaling == "auto" else None
        return Earlier(np.where(is_old, centers[:, self.places], 0.0), tailed)

    def warnings(self, table: Table, members: Ints, data: Floats) -> tuple[str, ...]:
        return self.frozen.novelty(table, members, self._in_model_order(data), self.names).warnings

    def _in_model_order(self, data: Floats) -> Floats:
        rows, is_old = np.zeros((len(data), len(self.names))), self.places >= 0
        rows[:, self.places[is_old]] = data[:, is_old]
        return rows


class EarlierModel:
    def __init__(self, chosen: Chosen, table: Table, features: Features) -> None:
        if chosen["algorithm"] == "isodata":
            raise KMeansError(
                "algorithm=isodata finds its own k, so it cannot be used with like; drop one of them"
            )
        self.model, self.k = _model_in(chosen), chosen["k"]
        if self.model.by is None and chosen["by"] is not None:
            raise KMeansError("the result given in like was not made by groups; drop by")
        self.places = _places(
            features, self.model.features, self.model.named and table.header_row is not None
        )

    def lent_to(self, group: str | None) -> Lent | None:
        """None for a group that is new."""
        if (frozen := self.model.rule_for(group)) is None:
            return None
        if self.k not in (None, len(frozen.centers)):
            raise KMeansError(
                "k is {k} but the result given in like has {clusters}; drop k or like",
                k=self.k,
                clusters=counted(len(frozen.centers), "cluster"),
            )
        return Lent(frozen, self.model.features.names, self.places)


def _places(now: Features, then: Features, by_name: bool) -> Ints:
    """Columns are matched by name where both sides have names, else by position."""

    def keys(features: Features) -> list[tuple[object, str]]:
        sources = [_key(name) if by_name else place for place, name in enumerate(features.sources)]
        levels = [("",)] * len(features.numeric) + [levels for _, levels in features.categories]
        return [(source, level) for source, own in zip(sources, levels, strict=True) for level in own]

    new, old = keys(now), keys(then)
    if {(source, not level) for source, level in new} != {(source, not level) for source, level in old}:
        raise KMeansError(
            "the result given in like used {then} but this table gives {now}; {remedy}",
            then=listed(then.sources),
            now=listed(now.sources),
            remedy=tr("name the same ones in columns and categories")
            if then.categories or now.categories
            else tr("name the same ones in columns"),
        )
    places = {key: place for place, key in enumerate(old)}
    levels = {source: tuple(level for other, level in old if other == source) for source in dict(old)}
    return np.array([places.get((source, spelt_as_in(levels[source], level)), -1) for source, level in new])


def _key(name: str) -> str:
    return " ".join(in_no_language(name).casefold().split())
