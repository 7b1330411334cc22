"""A model as a table of cells, and back. Each row starts with its label; the docs describe the format."""

import re
from collections.abc import Iterator
from itertools import compress, takewhile
from typing import Any

import numpy as np

from xl_kmeans.core.base.arrays import Floats
from xl_kmeans.core.base.messages import KMeansError, tr, tr_as
from xl_kmeans.core.clustering.predictor import Predictor
from xl_kmeans.sheet.cells.cell_values import Cell, Rows, cell_text
from xl_kmeans.sheet.fits.curve_table import curve_rows, read_curve
from xl_kmeans.sheet.fits.features import Features
from xl_kmeans.sheet.fits.frozen_clusters import FrozenClusters
from xl_kmeans.sheet.fits.frozen_model import Model
from xl_kmeans.sheet.fits.stored_section import Section
from xl_kmeans.sheet.fits.table_grading import Curve
from xl_kmeans.sheet.options.cluster_options import distinct_names

FORMAT_VERSION = 2
_LIMITS = ("lowest", "highest")
_MARKS = ("blank is 0", "in words")
_NO_ANSWER = re.compile(r"no answer (-?\d+)")
_TITLES = {"grade": "xl-kmeans curve", "cluster": "xl-kmeans model"}


def model_rows(model: Model[Any]) -> Rows:
    features = model.features
    categories = [(name, level) for name, levels in features.categories for level in levels]
    rows: Rows = [
        [_TITLES[model.job], "format", FORMAT_VERSION],
        ["column", *features.numeric, *(name for name, _ in categories)],
    ]
    if categories:
        rows.append(["category", *[""] * len(features.numeric), *(level for _, level in categories)])
    rows += [["match by", "name" if model.named else "position"], ["missing", model.missing]]
    if model.excused:
        rows.append(["excused", *model.excused])
    marks = dict(zip(_MARKS, (model.ticks, model.answers), strict=True))
    marks |= {f"no answer {code:.0f}": columns for code, columns in model.no_answers.items()}
    for label, columns in marks.items():
        if marked := set(columns):
            rows.append([label, *(int(name in marked) for name in features.numeric)])
    if model.by is not None:
        rows.append(["by", model.by])
    for group, rule in model.rules.items():
        if group is not None:
            rows.append(["group", group])
        if rule.fill is not None:
            rows.append(["fill", *rule.fill.tolist()])
        rows += curve_rows(rule, features.numeric) if isinstance(rule, Curve) else _cluster_rows(rule)
    return [*rows, ["end"]]


def _cluster_rows(frozen: FrozenClusters) -> Iterator[list[Cell]]:
    rule = frozen.rule
    yield from ([f"centre {n}", *row] for n, row in enumerate(frozen.centers.tolist(), 1))
    for number, name in enumerate(frozen.names, 1):
        if name:
            yield [f"name {number}", name]
    if frozen.shares is not None:
        yield from ([f"share {n}", share] for n, share in enumerate(frozen.shares.tolist(), 1))
    if frozen.limits is not None:
        yield from ([side, *row] for side, row in zip(_LIMITS, frozen.limits.tolist(), strict=True))
    if frozen.scaling:
        yield ["scaling", frozen.scaling]
    yield ["metric", rule.metric]
    yield ["p", rule.p]
    yield ["log", *rule.logged.astype(int).tolist()]
    if rule.knee.any():
        yield ["knee", *rule.knee.tolist()]
    if rule.maps:
        sides = np.zeros(len(rule.offset), dtype=int)
        for number, pair in enumerate(rule.maps, 1):
            sides[[*pair]] = number, -number
        yield ["map", *sides.tolist()]
    yield ["offset", *rule.offset.tolist()]
    yield ["scale", *rule.scale.tolist()]
    yield ["weight", *rule.column_weights.tolist()]
    yield from ([f"scaled centre {n}", *row] for n, row in enumerate(rule.centers.tolist(), 1))


def _titles_in(rows: Rows) -> Iterator[tuple[str, int, int]]:
    jobs = {title: job for job, title in _TITLES.items()}
    for top, row in enumerate(rows):
        for left, cell in enumerate(row):
            if isinstance(cell, str) and cell in jobs:
                yield jobs[cell], top, left


def holds_model(rows: Rows, job: str) -> bool:
    return any(found == job for found, _, _ in _titles_in(rows))


def read_model(rows: Rows, job: str | None = None) -> Model[Any]:
    """The one model table among `rows`, wherever in them it starts."""
    found = [place for place in _titles_in(rows) if job in (None, place[0])]
    if len(found) != 1:
        raise KMeansError(
            "the model holds {count} tables from KMEANS_MODEL or KMEANS_GRADE_CURVE; "
            "give one whole table, from its first cell to its row 'end'",
            count=len(found) or tr_as("count", "no"),
        )
    job, top, left = found[0]
    head, groups = _sections([row[left:] for row in rows[top:]], job)
    features = _features(head)
    read = read_curve if job == "grade" else _read_clusters
    rules: dict[str | None, Any] = {name: read(section, features) for name, section in groups.items()}
    by = head.text("by") if "by" in head else None

    def marked(label: str) -> tuple[str, ...]:
        marks = head.numbers(label, len(features.numeric)) if label in head else ()
        return tuple(compress(features.numeric, marks))

    ticks, answers = map(marked, _MARKS)
    no_answers = {float(code[1]): marked(label) for label in head if (code := _NO_ANSWER.fullmatch(label))}
    named = head.text("match by") == "name"
    missing, words = head.option(job, "missing"), head.get("excused", ()) if job == "grade" else ()
    excused = tuple(takewhile(bool, (cell_text(word).strip() for word in words)))
    return Model(job, features, named, missing, by, rules, ticks, answers, no_answers, excused)


def _sections(rows: Rows, job: str) -> tuple[Section, dict[str | None, Section]]:
    version = cell_text([*rows[0], None, None][2])
    if version not in map(str, range(1, FORMAT_VERSION + 1)):
        raise KMeansError(
            "the model's format is {stated}, but this version reads up to format {known}; "
            "copy the whole table again, or upgrade xl-kmeans",
            stated=version or tr("not stated"),
            known=FORMAT_VERSION,
        )
    head = section = Section()
    groups: dict[str | None, Section] = {}
    for label, *cells in filter(None, rows[1:]):
        if label == "end":
            return head, groups or {None: head}
        if label == "group":
            section = groups[cell_text(next(iter(cells), None)).strip()] = Section()
        section[cell_text(label).strip()] = cells
    raise KMeansError(
        "the {title} table stops before its row 'end'; give the whole table", title=_TITLES[job]
    )


def _features(head: Section) -> Features:
    names = [*map(cell_text, head["column"]), ""]
    names = names[: names.index("")]
    levels = [*map(cell_text, head.get("category", [])), *[""] * len(names)]
    categories: dict[str, tuple[str, ...]] = {}
    for name, level in zip(names, levels, strict=False):
        if level:
            categories[name] = (*categories.get(name, ()), level)
    if not names:
        raise KMeansError("the model names no columns; copy the whole table again")
    numeric = tuple(name for name, level in zip(names, levels, strict=False) if not level)
    return Features(numeric, tuple(categories.items()))


def _read_clusters(section: Section, features: Features) -> FrozenClusters:
    d = len(features.names)
    k = max(sum(label.startswith("centre ") for label in section), 1)

    def optional(label: str) -> Floats:
        return section.numbers(label, d) if label in section else np.zeros(d)

    sides = optional("map").tolist()
    pairs = range(1, sum(side > 0 for side in sides) + 1)
    if sorted(filter(None, sides)) != sorted([*pairs, *(-pair for pair in pairs)]):
        raise KMeansError("the model's row 'map' does not pair its columns; copy the whole table again")
    rule = Predictor(
        logged=section.numbers("log", d) != 0,
        offset=section.numbers("offset", d),
        scale=section.numbers("scale", d),
        knee=optional("knee"),
        maps=tuple((sides.index(pair), sides.index(-pair)) for pair in pairs),
        column_weights=section.numbers("weight", d),
        metric=section.option("cluster", "metric"),
        p=float(section.numbers("p", 1)[0]),
        centers=section.numbered("scaled centre", k, d + len(pairs)),
    )
    names = tuple(section.text(f"name {n}") if f"name {n}" in section else "" for n in range(1, k + 1))
    return FrozenClusters(
        rule,
        section.numbered("centre", k, d),
        section.fill(features),
        names=distinct_names(names) if any(names) else (),
        shares=section.numbered("share", k, 1)[:, 0] if "share 1" in section else None,
        limits=np.array([section.numbers(side, d) for side in _LIMITS]) if _LIMITS[0] in section else None,
        scaling=section.option("cluster", "scaling") if "scaling" in section else None,
    )
