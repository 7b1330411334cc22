"""Which rows of a table take part, and in which group."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats, Ints
from xl_kmeans.core.base.limits import MAX_GROUPS
from xl_kmeans.core.base.messages import KMeansError, counted, listed, tr, tr_later
from xl_kmeans.core.geometry.column_spread import limits_of
from xl_kmeans.core.geometry.globe import coordinate_pairs
from xl_kmeans.sheet.cells.cell_values import cell_text
from xl_kmeans.sheet.options.option import Chosen
from xl_kmeans.sheet.tables.table import Labels, Table

NAMED_IN_A_NOTE = 8
NEW_LEVEL = -2  # the code of a category's value that a model does not know; a blank's is -1
_GAP_NOTES = {
    "partial": tr_later("{rows} placed despite {values}: {cells}."),
    "skip": tr_later("{rows} skipped for {values}: {cells}."),
    "zero": tr_later("{values} counted as zero: {cells}."),
    "mean": tr_later("{values} replaced by the column's mean: {cells}."),
}


@dataclass(frozen=True, eq=False)
class Group:
    name: str | None  # None without `by`
    rows: Ints  # into the table's rows
    kept: Bools  # which of `rows` take part

    @cached_property
    def members(self) -> Ints:
        return self.rows if self.kept.all() else self.rows[self.kept]


@dataclass(frozen=True, eq=False)
class Selection:
    table: Table
    by: Labels | None
    groups: tuple[Group, ...]
    skipped: Bools
    mistyped: Bools  # skipped for unreadable text, not for a gap
    sparse: Bools  # skipped under missing=partial, for having under half of their values
    notes: tuple[str, ...]

    def check_any(self) -> None:
        if not self.groups:
            raise KMeansError(
                "no row is complete (the first: {why}); leave columns out with columns, or set missing",
                why=self.why_skipped(0),
            )

    def why_skipped(self, index: int) -> str:
        table = self.table
        if self.mistyped[index]:
            column = int(table.unreadable[index].argmax())
            name, text = table.names[column], _typed(table, index, column)
            return tr("{name} is {text!r}, which is not a number", name=name, text=text)
        gaps = [name for name, value in zip(table.names, table.values[index], strict=True) if np.isnan(value)]
        gaps += [labels.name for labels in table.label_columns if labels.codes[index] < 0]
        return (
            tr("no value for {names}", names=listed(gaps, 4)) if gaps else tr("no value for the row weight")
        )


def place(table: Table, index: int, column: int) -> str:
    """A value's cell, as a message names it."""
    return f"{table.grid.name_cell(int(table.rows[index]), table.columns[column])} ({table.names[column]})"


def _typed(table: Table, index: int, column: int) -> str:
    return cell_text(table.grid.cell(int(table.rows[index]), table.columns[column]))[:40]


def row_number(table: Table, index: int) -> int:
    return int(table.rows[index]) + 1


def select(table: Table, chosen: Chosen) -> Selection:
    """Skip the rows whose gaps `missing` does not fill, and split the rest by the `by` column."""
    gaps, missing = np.isnan(table.values), chosen["missing"]
    if table.excused is not None:
        gaps &= ~table.excused
    skipped = mistyped = np.zeros(len(gaps), dtype=bool)
    notes = []
    categories = table.label_columns[: table.category_count] if missing == "partial" else ()
    is_sparse = _is_sparse(table, gaps, categories) if missing == "partial" else skipped
    if gaps.any():
        if missing == "error":
            index, column = np.argwhere(gaps)[0]
            cell = place(table, index, column)
            if text := _typed(table, index, column):
                raise KMeansError(
                    "{cell} is {text!r}, not a number; mend it, or set missing=skip", cell=cell, text=text
                )
            raise KMeansError("{cell} is empty; mend it, or set missing=skip", cell=cell)
        mistyped = np.asarray(table.unreadable.any(axis=1))
        skipped = np.asarray(gaps.any(axis=1)) if missing == "skip" else mistyped
        notes += _gap_note(table, gaps & ~(mistyped | is_sparse)[:, None], _GAP_NOTES[missing])
        unreadable = tr_later("{rows} skipped for text that is not a number: {cells}.")
        notes += _gap_note(table, table.unreadable, unreadable, quote=True)
        texts = (_typed(table, *cell) for cell in np.argwhere(table.unreadable)[:NAMED_IN_A_NOTE])
        if "excused" in chosen and not all(any(map(str.isdigit, text)) for text in texts):
            notes.append(tr("If such a word stands for excused work, name it in excused."))
    if rows := listed(table.rows[is_sparse & ~skipped] + 1, NAMED_IN_A_NOTE):
        notes.append(tr("Rows skipped because they have too few of their values: {rows}.", rows=rows))
        skipped = skipped | is_sparse
    required = []
    for each in table.label_columns:
        if each in categories and (
            rows := listed(table.rows[(each.codes == -1) & ~skipped] + 1, NAMED_IN_A_NOTE)
        ):
            notes.append(tr("Rows placed without their {column}: {rows}.", column=each.name, rows=rows))
        lacking = each.codes == NEW_LEVEL if each in categories else each.codes < 0
        required.append((tr("their {column}", column=each.name), lacking))
    required += [(tr("a row weight"), np.isnan(weights)) for weights in table.weight_columns]
    for what, blank in required:
        if rows := listed(table.rows[blank & ~skipped] + 1, NAMED_IN_A_NOTE):
            if missing == "error":
                raise KMeansError(
                    "some rows lack {what}: {rows}; mend them, or set missing=skip", what=what, rows=rows
                )
            notes.append(tr("Rows skipped because they lack {what}: {rows}.", what=what, rows=rows))
            skipped = skipped | blank
    by = table.label_columns[-1] if chosen["by"] else None
    return Selection(table, by, _groups(by, skipped), skipped, mistyped, is_sparse & ~mistyped, tuple(notes))


def _is_sparse(table: Table, gaps: Bools, categories: tuple[Labels, ...]) -> Bools:
    """The rows that have under half of their values. A latitude is of no use without its longitude."""
    lacking = np.zeros(len(gaps), dtype=np.int16)
    if gaps.any():
        lacking += gaps.sum(axis=1)
        for latitude, longitude in coordinate_pairs(table.names, *limits_of(table.values)):
            lacking += gaps[:, latitude] != gaps[:, longitude]
    for each in categories:
        lacking += each.codes < 0
    return 2 * lacking > gaps.shape[1] + len(categories)


def _gap_note(table: Table, marked: Bools, message: str, quote: bool = False) -> list[str]:
    """`message` about the marked cells, if there are any."""
    found = np.argwhere(marked)
    cells = ("; " if table.grid.sheet is None else ", ").join(
        place(table, index, column) + (f" {_typed(table, index, column)!r}" if quote else "")
        for index, column in found[:NAMED_IN_A_NOTE]
    )
    if len(found) > NAMED_IN_A_NOTE:
        cells = tr("{shown} and {more:,} more", shown=cells, more=len(found) - NAMED_IN_A_NOTE)
    rows, values = counted(int(marked.any(axis=1).sum()), "row"), counted(len(found), "missing value")
    return [tr(message, rows=rows, values=values, cells=cells)] if cells else []


def _groups(by: Labels | None, skipped: Bools) -> tuple[Group, ...]:
    if by is None:
        return () if skipped.all() else (Group(None, np.arange(len(skipped), dtype=np.int32), ~skipped),)
    if len(by.levels) > MAX_GROUPS:
        raise KMeansError(
            "{name} has {n:,} different values; by takes up to {most:,}",
            name=by.name,
            n=len(by.levels),
            most=MAX_GROUPS,
        )
    order = by.codes.argsort(kind="stable")
    parts = np.split(order, by.codes[order].searchsorted(np.arange(len(by.levels))))[1:]
    groups = (Group(name, rows, ~skipped[rows]) for name, rows in zip(by.levels, parts, strict=True))
    return tuple(group for group in groups if group.kept.any())


def take(values: Floats, members: Ints) -> Floats:
    """The members' rows, without a copy when they are all of them."""
    return values if len(members) == len(values) else values[members]


def fill_values(values: Floats, missing: str, names: tuple[str, ...]) -> Floats | None:
    """What replaces a gap in each column, if anything does."""
    if missing != "mean":
        return np.zeros(values.shape[1]) if missing == "zero" else None
    # Sorted, so that the order of rows cannot change the last bit.
    known = [np.sort(column[~np.isnan(column)]) for column in values.T]
    if empty := [name for name, column in zip(names, known, strict=True) if not len(column)]:
        raise KMeansError(
            "{names} has no values to take a mean of; leave it out with columns", names=listed(empty)
        )
    return np.array([column.mean() for column in known])


def imputed(values: Floats, fill: Floats | None) -> Floats:
    return values if fill is None else np.where(np.isnan(values), fill, values)
