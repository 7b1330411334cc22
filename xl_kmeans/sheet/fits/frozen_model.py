"""A fit that has been frozen, so that new rows are scored by the same rule."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np

from xl_kmeans.core.base.messages import KMeansError, counted, listed
from xl_kmeans.sheet.fits.analysis import Analysis, Part, each_group
from xl_kmeans.sheet.fits.currencies import check_one_currency
from xl_kmeans.sheet.fits.features import Features, spelt_as_in
from xl_kmeans.sheet.fits.frozen_clusters import FrozenClusters
from xl_kmeans.sheet.fits.group_clusters import FittedClusters, assign_clusters
from xl_kmeans.sheet.fits.row_selection import Group, select
from xl_kmeans.sheet.fits.table_grading import Curve, Grading, apply_curves
from xl_kmeans.sheet.options.job_options import OPTIONS, choose
from xl_kmeans.sheet.options.option import Chosen
from xl_kmeans.sheet.options.table_options import reading_of
from xl_kmeans.sheet.tables.named_columns import name_key, spelt_here
from xl_kmeans.sheet.tables.table import ModelColumns, Reading, Table

R = TypeVar("R", Curve, FrozenClusters)


@dataclass(frozen=True, eq=False)
class Model(Generic[R]):
    job: str
    features: Features
    named: bool  # whether the columns had headings to be matched by
    missing: str
    by: str | None
    rules: Mapping[str | None, R]  # by group
    ticks: tuple[str, ...] = ()  # the columns in which a blank is 0
    answers: tuple[str, ...] = ()  # the columns of answers in words
    no_answers: Mapping[float, tuple[str, ...]] = field(default_factory=dict)  # the columns where 99 is a gap
    excused: tuple[str, ...] = ()  # the words for work that a student was let off

    def apply(self, read: Callable[[Reading], Table], given: Mapping[str, object]) -> Analysis[Any]:
        chosen = self._choose(given)
        table = self.features.with_known_levels(self._matching_table(read, chosen))
        if chosen["missing"] == "mean" and self.missing != "mean":
            raise KMeansError("missing=mean needs the means of the first fit, which the model does not hold")

        def rule_of(group: str | None) -> Any:
            if (rule := self.rule_for(group)) is None:
                raise KMeansError(
                    "the model has no rule for this group; it has {groups}", groups=listed(self.rules)
                )
            if chosen["missing"] == "zero" and self.missing != "zero":
                return replace(rule, fill=np.zeros(len(table.names)))
            return rule

        if isinstance(first := next(iter(self.rules.values())), Curve):
            return apply_curves(table, chosen, rule_of, first)

        def assign(group: Group) -> Part:
            return assign_clusters(table, group, self.features, rule_of(group.name))

        selection = select(table, chosen)
        check_one_currency(selection)
        return Analysis(selection, chosen, each_group(selection, assign))

    def table(self, read: Callable[[Reading], Table], given: Mapping[str, object]) -> Table:
        return self._matching_table(read, self._choose(given))

    def rule_for(self, group: str | None) -> R | None:
        return self.rules.get(group and spelt_as_in(tuple(map(str, self.rules)), group))

    def _choose(self, given: Mapping[str, object]) -> Chosen:
        options, chosen = OPTIONS[self.job], choose(self.job, {"missing": self.missing, **given})
        changed = [name for name in given if chosen[name] != options[name].default]
        if fixed := listed([name for name in changed if not options[name].reads_table]):
            raise KMeansError("{names} cannot be given with a model, which fixes the whole rule", names=fixed)
        categories = tuple(name for name, _ in self.features.categories)
        return self._with_excused({**chosen, "by": self.by, "categories": categories})

    def _with_excused(self, chosen: Chosen) -> Chosen:
        """Given words add to the curve's own, which would otherwise turn into missing scores."""
        words = tuple(dict.fromkeys([*self.excused, *(chosen.get("excused") or ())]))
        return {**chosen, "excused": words} if words else chosen

    def columns(self) -> ModelColumns:
        spellings = [tuple(map(str, self.rules)), *(levels for _, levels in self.features.categories)]
        heeds_case = any(len(set(map(str.casefold, each))) < len(each) for each in spellings)
        columns = ModelColumns(
            self.features.numeric, ticks=self.ticks, answers=self.answers, heeds_case=heeds_case
        )
        if not isinstance(curve := next(iter(self.rules.values())), Curve):
            return columns
        total = curve.average.total
        named_total = (total.name, total.out_of) if total else None
        return replace(columns, full_marks=tuple(curve.full_marks.tolist()), total=named_total)

    def _matching_table(self, read: Callable[[Reading], Table], chosen: Chosen) -> Table:
        """Columns are matched by name where both sides have names, else by position."""
        model, names = replace(self.columns(), knows_codes=True), self.features.numeric
        reading = replace(reading_of(self.job, chosen), model=model)
        table = read(reading)
        grid, headed = table.grid, table.header_row is not None
        if reading.columns and headed and self.named:
            table = _in_order_of(names, table, reading, read)
        elif not reading.columns and table.names != names:
            if headed and self.named:
                here = spelt_here(names, model.full_marks, table.fields)
                if table.names != here:
                    table = read(replace(reading, columns=here))
                    _check_names(table, here)
            elif not headed and len(grid.columns) == len(table.names) < len(names) == grid.area.width:
                table = _with_empty_columns(table, self.columns())
        if len(table.names) != len(names):
            raise KMeansError(
                "the new rows have {found} of numbers but the model has {count}: {names}",
                found=counted(len(table.names), "column"),
                count=len(names),
                names=listed(names),
            )
        if self.ticks and not headed:  # the reader knows a column of ticks by its heading
            is_unticked = np.isnan(table.values) & ~table.unreadable & np.isin(names, self.ticks)
            table = replace(table, values=np.where(is_unticked, 0.0, table.values))
        for code, columns in self.no_answers.items():  # a few new rows cannot show that it is a code
            is_gap = (table.values == code) & np.isin(names, columns)
            table = replace(table, values=np.where(is_gap, np.nan, table.values))
        return table


def _in_order_of(
    names: tuple[str, ...], table: Table, reading: Reading, read: Callable[[Reading], Table]
) -> Table:
    """Chosen columns stand for the model's by position, unless they are its own in another order."""
    wanted, found = (list(map(name_key, each)) for each in (names, table.names))
    if wanted == found or sorted(wanted) != sorted(found):
        return table
    order, marks = list(map(found.index, wanted)), reading.full_marks
    marks = tuple(marks[at] for at in order) if marks and len(marks) == len(order) else marks
    return read(replace(reading, columns=tuple(table.names[at] for at in order), full_marks=marks))


def _with_empty_columns(table: Table, model: ModelColumns) -> Table:
    """Put back the columns that are empty in every new row, as columns of missing values."""
    left, shape = table.grid.area.left, (len(table.rows), len(model.names))
    values, unreadable, percent = np.full(shape, np.nan), np.zeros(shape, bool), np.zeros(shape, bool)
    found = np.array(table.columns) - left
    values[:, found], unreadable[:, found], percent[:, found] = table.values, table.unreadable, table.percent
    excused = np.zeros(shape, bool)
    excused[:, found] = False if table.excused is None else table.excused
    columns = tuple(range(left, left + len(model.names)))
    table = replace(table, values=values, unreadable=unreadable, percent=percent, excused=excused)
    return replace(table, names=model.names, columns=columns, full_marks=model.full_marks)


def _check_names(table: Table, names: tuple[str, ...]) -> None:
    """A heading such as `x` that the new rows lack must not be taken for the column letter X."""
    for found, wanted in zip(table.names, names, strict=False):
        if wanted.isascii() and wanted.isalpha() and len(wanted) <= 3 and found.lower() != wanted.lower():
            raise KMeansError("the new rows have no column {name!r}, which the model needs", name=wanted)


def freeze_curve(grading: Grading) -> Model[Curve]:
    rules = {part.name: part.curve for part in grading.parts}
    return _model("grade", grading, Features(grading.table.names), rules)


def freeze_clusters(clusters: Analysis[FittedClusters]) -> Model[FrozenClusters]:
    rules = {part.name: part.frozen() for part in clusters.parts}
    return _model("cluster", clusters, clusters.parts[0].features, rules)


def _model(job: str, analysis: Analysis[Any], features: Features, rules: Mapping[str | None, R]) -> Model[R]:
    named, by = analysis.table.header_row is not None, analysis.selection.by
    missing, table = analysis.chosen["missing"], analysis.table
    marked = table.ticks, table.answers, table.no_answers
    excused = analysis.chosen.get("excused") or ()
    return Model(job, features, named, missing, by.name if by else None, rules, *marked, excused)
