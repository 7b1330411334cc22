"""What a grading and a clustering of a table have in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from xl_kmeans.core.base.arrays import Floats, Ints
from xl_kmeans.core.base.messages import KMeansError, counted, listed, tr
from xl_kmeans.sheet.fits.row_selection import Group, Selection
from xl_kmeans.sheet.options.option import Chosen
from xl_kmeans.sheet.tables.table import Table


@dataclass(frozen=True, eq=False)
class Part:
    """One group's result. Without `by`, the whole table is the only part."""

    name: str | None
    members: Ints  # into the table's rows
    centers: Floats


P = TypeVar("P", bound=Part)
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Analysis(Generic[P]):
    selection: Selection
    chosen: Chosen
    parts: tuple[P, ...]

    @property
    def table(self) -> Table:
        return self.selection.table

    @property
    def centers(self) -> Floats:
        return np.concatenate([part.centers for part in self.parts])

    def by_row(self, pick: Callable[[P], NDArray[np.generic]], blank: object = np.nan) -> NDArray[Any]:
        """One value for each of the table's rows, gathered from the parts; `blank` where skipped."""
        result = np.full(len(self.table.rows), blank)
        for part in self.parts:
            result[part.members] = pick(part)
        return result

    def all_notes(self, notes_of: Callable[[P], Iterable[str]]) -> list[str]:
        notes = [*self.table.notes, *self.selection.notes]
        for part in self.parts:
            own, group = dict.fromkeys(notes_of(part)), self.group_title(part)
            notes += [tr("{group}: {note}", group=group, note=note) if group else note for note in own]
        return notes

    def group_title(self, part: P) -> str:
        return f"{self.selection.by.name} {part.name}" if self.selection.by else ""


_watcher: ContextVar[Callable[[int, int], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def watching_groups(report: Callable[[int, int], None]) -> Iterator[None]:
    """Inside it, `report` gets each `by` group's number, from 1, and their count, as its work starts."""
    token = _watcher.set(report)
    try:
        yield
    finally:
        _watcher.reset(token)


def each_group(selection: Selection, work: Callable[[Group], T]) -> tuple[T, ...]:
    """`work` on every group, with the group named in any error."""
    results, report = [], _watcher.get()
    for number, group in enumerate(selection.groups, 1):
        if report and selection.by:
            report(number, len(selection.groups))
        try:
            results.append(work(group))
        except KMeansError as error:
            raise _with_its_group(error, selection, group) from None
    return tuple(results)


def _with_its_group(error: KMeansError, selection: Selection, group: Group) -> KMeansError:
    """If most rows were skipped, that is the likely cause."""
    if 2 * len(skipped := group.rows[~group.kept]) >= len(group.rows):
        error = KMeansError(
            "{n:,} of {count:,} rows were skipped (the first: {why}; see missing), and then: {error}",
            n=len(skipped),
            count=len(group.rows),
            why=selection.why_skipped(skipped[0]),
            error=error,
        )
    if selection.by is None:
        return error
    return KMeansError("in {group}, {error}", group=f"{selection.by.name} {group.name}", error=error)


def check_count(option: str, values: Sequence[float], names: Sequence[str]) -> None:
    if len(values) != len(names):
        raise KMeansError(
            "{option} has {numbers} for {columns}: {names}",
            option=option,
            numbers=counted(len(values), "number"),
            columns=counted(len(names), "column"),
            names=listed(names, 30),
        )
