"""Grading a table: its scores become percentages, those an average, and that a grade."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats, Ints, Objects
from xl_kmeans.core.base.limits import MAX_SCORE_RATIO
from xl_kmeans.core.base.messages import KMeansError, listed, tr
from xl_kmeans.core.grading.averaging import AVERAGE_DECIMALS, Averaging
from xl_kmeans.core.grading.choose_scale import choose_scale
from xl_kmeans.core.grading.fit_rule import fit_rule
from xl_kmeans.core.grading.grade_rule import GradeRule, Marks
from xl_kmeans.core.grading.grade_settings import GradeSettings
from xl_kmeans.sheet.fits.analysis import Analysis, Part, each_group
from xl_kmeans.sheet.fits.average_rule import AverageRule, TotalColumn, total_column, weigh_columns
from xl_kmeans.sheet.fits.row_selection import (
    NAMED_IN_A_NOTE,
    Group,
    Selection,
    fill_values,
    place,
    select,
    take,
)
from xl_kmeans.sheet.options.job_options import settings_of
from xl_kmeans.sheet.options.option import Chosen
from xl_kmeans.sheet.tables.minor_columns import doubt_blanks
from xl_kmeans.sheet.tables.odd_totals import odd_totals
from xl_kmeans.sheet.tables.question import Doubts
from xl_kmeans.sheet.tables.table import Labels, Table


@dataclass(frozen=True, eq=False)
class Curve:
    """All that it takes to grade one more student of a class."""

    rule: GradeRule
    average: AverageRule
    full_marks: Floats
    fill: Floats | None  # percentages that stand in for missing scores


@dataclass(frozen=True, eq=False)
class GradedClass(Part):
    curve: Curve
    scores: Floats  # in percent, as they were clustered
    marks: Marks
    pull: Floats | None  # how much each member shaped the curve, from 0 to 1; None under a frozen curve

    @property
    def rule(self) -> GradeRule:
        return self.curve.rule

    @property
    def bands(self) -> Objects:
        return np.array(self.rule.scale.bands, dtype=object)[self.marks.bands]


Grading = Analysis[GradedClass]


def grade_table(table: Table, chosen: Chosen) -> Grading:
    settings = settings_of(GradeSettings, chosen)
    scale = choose_scale(settings)
    full_marks = np.array(table.full_marks)
    source, averaging = weigh_columns(table, full_marks, chosen)
    percentages = _percentages(table, np.arange(len(table.rows)), full_marks)
    average = AverageRule(source, averaging)
    if table.total is not None:
        from_scores = _from_scores(table, averaging, percentages)
        average = AverageRule("total", averaging, total_column(table, from_scores))
        table = _checking_totals(table, from_scores, chosen, None)
    elif source == "given" and "missing" not in chosen["given"] and table.header_row is not None:
        doubt_blanks(table, averaging.weights, doubts := Doubts())
        doubts.ask()
    selection = _select_students(table, average, chosen)
    selection.check_any()
    needed = averaging.possible > 0

    def grade_group(group: Group) -> GradedClass:
        own = take(percentages, group.members)
        fill = fill_values(own if needed.all() else np.where(needed, own, 0), chosen["missing"], table.names)
        scores, averages = _averaged(selection.table, own, group.members, average, fill)
        rule, pull = fit_rule(scores, averages, averaging.possible, scale, settings)
        curve, marks = Curve(rule, average, full_marks, fill), rule.apply(scores, averages)
        return GradedClass(group.name, group.members, rule.centers, curve, scores, marks, pull)

    return Analysis(selection, chosen, each_group(selection, grade_group))


def apply_curves(
    table: Table, chosen: Chosen, curve_of: Callable[[str | None], Curve], first: Curve
) -> Grading:
    """Grade each group by its frozen curve. The curves of one model all form the average in the same way."""
    average = first.average
    if average.total is None:
        table = replace(table, total=None)
    elif table.total is None and not average.total.follows_scores and chosen["total"] != "no":
        raise KMeansError(
            "the curve goes by {total}, which the scores alone do not give; add that column to the new rows",
            total=average.total.name,
        )
    marks = zip(table.names, table.full_marks, first.full_marks, strict=True)
    if changed := listed([f"{name} {old:g} → {new:g}" for name, new, old in marks if new != old]):
        note = tr(
            "The new rows have other full marks than the curve, and use theirs: {marks}.", marks=changed
        )
        table = replace(table, notes=(*table.notes, note))
    if table.total is not None:
        percentages = _percentages(table, np.arange(len(table.rows)), _new_full_marks(table, first, first))
        from_scores = _from_scores(table, average.averaging, percentages)
        table = _checking_totals(table, from_scores, chosen, average.total)
    selection = _select_students(table, average, chosen)

    def grade_group(group: Group) -> GradedClass:
        curve = curve_of(group.name)
        full_marks = _new_full_marks(table, curve, first)
        percentages = _percentages(table, group.members, full_marks)
        scores, averages = _averaged(selection.table, percentages, group.members, curve.average, curve.fill)
        curve, marks = replace(curve, full_marks=full_marks), curve.rule.apply(scores, averages)
        return GradedClass(group.name, group.members, curve.rule.centers, curve, scores, marks, None)

    return Analysis(selection, chosen, each_group(selection, grade_group))


def _new_full_marks(table: Table, curve: Curve, first: Curve) -> Floats:
    """Those that the new rows state, else this curve's.

    Where they state none, the table holds the first curve's, but in format 1 each class has its own.
    """
    full_marks = np.where(table.full_marks == first.full_marks, curve.full_marks, np.array(table.full_marks))
    if (differs := (full_marks == 0) != curve.average.averaging.extra).any():
        raise KMeansError(
            "{name} is extra credit in only one of the curve and the new rows; give the same full marks",
            name=table.names[differs.argmax()],
        )
    return full_marks


def _has_blanks(table: Table, averaging: Averaging) -> Bools:
    """Which students lack a score that counts, and were not let off it."""
    blanks = np.isnan(table.values) & (averaging.possible > 0)
    return np.asarray((blanks if table.excused is None else blanks & ~table.excused).any(axis=1))


def _from_scores(table: Table, averaging: Averaging, percentages: Floats) -> Floats:
    return np.where(_has_blanks(table, averaging), np.nan, averaging.of(percentages))


def _checking_totals(table: Table, from_scores: Floats, chosen: Chosen, frozen: TotalColumn | None) -> Table:
    """The reader has asked already, unless only a frozen curve or the stated points give the weights."""
    total, doubts = table.total, Doubts()
    assert total is not None
    must_fit = frozen is not None and frozen.follows_scores
    odd = odd_totals(
        total, from_scores, table.rows, doubts, must_fit, were_kept=bool(frozen) and not must_fit
    )
    if not (rows := listed(odd, NAMED_IN_A_NOTE)):
        return table
    if chosen["total"] == "auto":
        doubts.ask()
    note = tr(
        "Rows graded by their {total} though their scores give another: {rows}.", total=total.name, rows=rows
    )
    return replace(table, notes=(note, *table.notes))


def _select_students(table: Table, average: AverageRule, chosen: Chosen) -> Selection:
    """A blank is not missing if its column has weight 0 or is extra credit, or the student has a total."""
    gaps, averaging, total = np.isnan(table.values), average.averaging, table.total
    if total is None and not gaps.any():
        return select(table, chosen)
    counts, unreadable = averaging.possible > 0, table.unreadable & (averaging.weights > 0)
    excused = np.zeros(gaps.shape, dtype=bool) if table.excused is None else table.excused
    has_average, name, needless = ~excused[:, counts].all(axis=1), tr("average"), gaps & ~counts
    if total is not None and average.total is not None:
        # A sum over an empty row is 0, which is no mark.
        is_empty = gaps.all(axis=1) & (total.percentages == 0) & (chosen["missing"] != "zero")
        percentages = np.where(is_empty, np.nan, total.percentages)
        has_total, name = ~np.isnan(percentages), total.name
        has_average = has_total | (has_average & average.total.follows_scores)
        blank = has_total & _has_blanks(table, averaging) & ~unreadable.any(axis=1)
        table = replace(table, total=replace(total, percentages=percentages))
        if chosen["missing"] != "error" and blank.any():
            needless |= gaps & blank[:, None]
            rows = listed(table.rows[blank] + 1, NAMED_IN_A_NOTE)
            note = tr("Rows graded by their {total} though a score is blank: {rows}.", total=name, rows=rows)
            table = replace(table, notes=(*table.notes, note))
    # Like a blank `by` cell, a blank in this column leaves the student out, with the reason.
    required = () if has_average.all() else (Labels(name, ("",), np.where(has_average, 0, -1)),)
    table = replace(table, unreadable=unreadable, label_columns=(*required, *table.label_columns))
    selection = select(replace(table, excused=excused | (needless & ~unreadable)), chosen)
    return replace(selection, table=table)


def _averaged(
    table: Table, percentages: Floats, members: Ints, average: AverageRule, fill: Floats | None
) -> tuple[Floats, Floats]:
    """The members' scores to cluster, and their averages."""
    averaging, scores = average.averaging, percentages
    if fill is not None:
        gaps = np.isnan(scores) if table.excused is None else np.isnan(scores) & ~table.excused[members]
        scores = np.where(gaps & (averaging.possible > 0), fill, scores)
    averages = averaging.of(scores)
    if table.total is not None:
        totals = table.total.percentages[members].round(AVERAGE_DECIMALS)
        averages = np.where(np.isnan(totals), averages, totals)
    elif averaging.is_plain(scores):
        return scores, averages
    return averaging.scores_at(scores, averages), averages


def _percentages(table: Table, rows: Ints, full_marks: Floats) -> Floats:
    """Extra credit stays in points. A score far above its full marks is refused, unless a total is used."""
    values, percent, extra = take(table.values, rows), table.percent[rows], full_marks == 0
    out_of = np.where(percent, 1.0, np.where(extra, 100.0, full_marks))
    wrong = values < 0
    if table.total is None:
        wrong |= (values > out_of * (MAX_SCORE_RATIO + 1e-9)) & ~extra
    if wrong.any():
        index, column = np.argwhere(wrong)[0]
        cell, value = place(table, rows[index], column), values[index, column]
        score = f"{value * 100:g}%" if percent[index, column] else f"{value:g}"
        if value < 0:
            raise KMeansError(
                "{cell} is {score}, but a score cannot be negative; correct it", cell=cell, score=score
            )
        raise KMeansError(
            "{cell} is {score}, far above its full marks of {full:g}; correct it, or give full_marks",
            cell=cell,
            score=score,
            full=full_marks[column],
        )
    # Rounded, so that 0.57, 57% and 57 of 100 are one number.
    return (values / out_of * 100).round(10)
