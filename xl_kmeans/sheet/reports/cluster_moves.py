"""Who moved where since an earlier result."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from xl_kmeans.core.base.arrays import Floats, Ints
from xl_kmeans.core.base.messages import KMeansError, counted, tr
from xl_kmeans.sheet.cells.cell_values import Rows, cell_text
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.cells.ownership import RESULT_HEADINGS
from xl_kmeans.sheet.fits.analysis import Analysis
from xl_kmeans.sheet.fits.earlier_model import reading_for
from xl_kmeans.sheet.fits.group_clusters import GroupClusters
from xl_kmeans.sheet.fits.model_table import read_model
from xl_kmeans.sheet.reports.row_matching import Matches, column_of, match_rows
from xl_kmeans.sheet.tables.earlier_results import result_areas
from xl_kmeans.sheet.tables.read_table import read_table


class Moves(NamedTuple):
    """One group's rows, then and now."""

    part: GroupClusters
    before: Ints  # each member's earlier cluster; -1 if it had none
    counts: Ints  # (k + 1, k + 1), from the row's cluster to the column's; the last is "not there"

    @property
    def movers(self) -> Ints:
        """Places among the members."""
        return np.flatnonzero((self.before != self.part.labels) & (self.before >= 0))

    @property
    def shared_rows(self) -> int:
        return int(self.counts[:-1, :-1].sum())

    @property
    def earlier_shares(self) -> Floats:
        sizes = self.counts[:-1].sum(axis=1)
        return sizes / (sizes.sum() or np.nan)

    def sentences(self, titles: Sequence[str]) -> list[str]:
        if not self.shared_rows:
            return [tr("None of the rows was in the earlier result.")]
        both = self.counts[:-1, :-1]
        moved = both - np.diag(np.diag(both))
        counts = tr(
            "Of the {rows} in both results, {moved:,} changed cluster ({share:.0%}). "
            "New: {new:,}. Gone: {gone:,}.",
            rows=counted(self.shared_rows, "row"),
            moved=int(moved.sum()),
            share=moved.sum() / self.shared_rows,
            new=int(self.counts[-1].sum()),
            gone=int(self.counts[:, -1].sum()),
        )
        old, new = divmod(int(moved.argmax()), len(moved))
        commonest = tr(
            "The most common move is from {old} to {new} ({rows}).",
            old=titles[old],
            new=titles[new],
            rows=counted(int(moved.max()), "row"),
        )
        return [counts, commonest] if moved.any() else [counts]


class Comparison(NamedTuple):
    """No moves where the rows could not be followed; a note then says why."""

    moves: tuple[Moves, ...] = ()  # one for each group
    notes: tuple[str, ...] = ()


def compare_results(now: Analysis[Any], then: Analysis[Any], matches: Matches | None = None) -> Comparison:
    """Both must number their clusters alike. Without `matches`, rows are matched by name or ID."""
    parts = {part.name: part for part in then.parts}

    def labels_then(part: GroupClusters) -> Ints:
        labels = np.full(len(then.table.rows), -1)
        if old := parts.get(part.name):
            labels[old.members] = old.labels
        return labels

    return _compare(now, matches or match_rows(now.table, then.table), labels_then)


def compare_with_sheet(
    now: Analysis[Any], model: Rows, earlier: Grid | None, typed: Collection[int] = ()
) -> Comparison:
    """Compare with the Cluster column on the sheet `earlier`, else with one beside the table itself.

    The clusters in the sheet rows `typed` stay as they are, so those rows have not moved.
    """
    old, frozen = now.table, read_model(model, "cluster")
    if earlier is not None:
        results = earlier.own_results.get("cluster")
        try:
            around = results and (results.top, results.left - 1)
            old = read_table(earlier, reading_for(frozen, now.chosen), around=around)
        except KMeansError as error:
            why = tr("Moves are not shown, as the earlier table could not be read: {why}", why=error)
            return Comparison(notes=(why,))
    if len(areas := result_areas(old.grid, "cluster")) != len(RESULT_HEADINGS["cluster"]):
        return Comparison()
    cells = column_of(old, areas[0].left).cells()
    different = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    codes = np.fromiter(map(different.__getitem__, cells), np.intp, len(cells))
    texts = [cell_text(cell).strip() for cell in different]

    def labels_then(part: GroupClusters) -> Ints:
        if (rule := frozen.rule_for(part.name)) is None:
            return np.full(len(codes), -1)
        known = {str(label + 1): label for label in range(len(rule.centers))}
        known |= {name: label for label, name in enumerate(rule.names) if name}
        labels = np.array([known.get(text, -1) for text in texts])[codes]
        if now.selection.by:
            groups = old.label_columns[-1]
            is_ours = np.array([*(frozen.rule_for(level) is rule for level in groups.levels), False])
            labels[~is_ours[groups.codes]] = -1
        if typed and matches.partners is not None:
            partners = matches.partners[part.members]
            stays = np.isin(now.table.rows[part.members], list(typed)) & (partners >= 0)
            labels[partners[stays]] = part.labels[stays]
        return labels

    matches = Matches(np.arange(len(old.rows))) if old is now.table else match_rows(now.table, old)
    return _compare(now, matches, labels_then)


def _compare(
    now: Analysis[Any], matches: Matches, labels_then: Callable[[GroupClusters], Ints]
) -> Comparison:
    if matches.partners is None:
        return Comparison(notes=matches.notes)
    found = []
    for part in now.parts:
        k, labels = len(part.centers), labels_then(part)
        labels[labels >= k] = -1
        before = np.append(labels, -1)[matches.partners[part.members]]
        pairs = before % (k + 1) * (k + 1) + part.labels
        counts = np.bincount(pairs, minlength=(k + 1) ** 2).reshape(k + 1, k + 1)
        counts[:k, k] = np.bincount(labels[labels >= 0], minlength=k) - counts[:k].sum(axis=1)
        found.append(Moves(part, before, counts))
    return Comparison(tuple(found), matches.notes)
