"""The clustering job."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from xl_kmeans.core.base.messages import counted, listed, paragraph, tr, tr_later
from xl_kmeans.sheet.cells.cell_values import text_width
from xl_kmeans.sheet.cells.ownership import RESULT_HEADINGS
from xl_kmeans.sheet.fits.analysis import Analysis
from xl_kmeans.sheet.fits.group_clusters import GroupClusters
from xl_kmeans.sheet.fits.table_clustering import ClusterInput
from xl_kmeans.sheet.jobs.job import Findings, Frozen, Job, common_facts
from xl_kmeans.sheet.options.job_options import OPTIONS
from xl_kmeans.sheet.reports import cluster_tables, per_row
from xl_kmeans.sheet.reports.cluster_moves import Comparison, Moves, compare_with_sheet
from xl_kmeans.sheet.reports.cluster_portrait import Portrait, warnings_of
from xl_kmeans.sheet.reports.cluster_report import cluster_report
from xl_kmeans.sheet.reports.comparison_tables import portraits_of
from xl_kmeans.sheet.reports.formats import number_format

_MOST_DESCRIBED = 10


def _findings(clusters: Analysis[Any], placement_notes: list[str], frozen: Frozen) -> Findings:
    numbers = per_row.cluster_numbers(clusters)["Cluster"]
    distances = per_row.cluster_distances(clusters)["Distance"]
    names, skipped = clusters.parts[0].features.names, clusters.selection.skipped
    model = frozen.rows or list(map(list, clusters.chosen["like"] or ()))
    comparison = compare_with_sheet(clusters, model, frozen.earlier, frozen.typed) if model else Comparison()
    portraits = portraits_of(clusters, comparison)
    notes = [*cluster_tables.notes(clusters), *comparison.notes, *placement_notes]
    labels = np.where(skipped, np.array(None), numbers) if skipped.any() else numbers
    warnings = warnings_of(clusters, portraits)
    facts = common_facts(clusters, names, labels=labels, warnings=warnings) | _facts(clusters, portraits)
    if widest := max((text_width(name) for part in clusters.parts for name in part.names), default=0):
        cells = cluster_tables.cluster_cells(clusters)["Cluster"]
        first = cells, "General", min(max(widest + 2.0, 10.0), 40.0)
    else:
        first = np.where(skipped, np.nan, numbers) if skipped.any() else numbers, "0", 10.0
    columns = [first, (distances, number_format(distances), 13.0)]
    if clusters.selection.by:
        lines = [paragraph([_sizes_line(each.part), *each.move_sentences[:1]]) for each in portraits]
    else:
        lines = ["\n".join(_summary_lines(portraits[0]))]
    report = partial(cluster_report, clusters, portraits, notes, frozen.rows)
    return Findings(columns, report, names, lines, notes, facts, tuple(warnings[:_MOST_DESCRIBED]))


def _sizes_line(part: GroupClusters) -> str:
    rows, count = counted(len(part.members), "row"), counted(len(part.centers), "cluster")
    sizes = listed([f"{size:,}" for size in part.sizes])
    return tr("{rows} in {clusters}; sizes {sizes}.", rows=rows, clusters=count, sizes=sizes)


def _summary_lines(portrait: Portrait) -> Iterator[str]:
    yield portrait.headline
    message = tr_later("  {cluster} ({rows}, {share:.0%}): {words}")
    if portrait.is_compared:
        message = tr_later("  {cluster} ({rows}, {share:.0%}, was {before:.0%}): {words}")
    sizes, shares, before = portrait.part.sizes.tolist(), portrait.shares, portrait.earlier_shares
    for at, title in enumerate(portrait.numbered_titles[:_MOST_DESCRIBED]):
        rows, words = counted(sizes[at], "row"), portrait.descriptions[at]
        yield tr(message, cluster=title, rows=rows, share=shares[at], before=before[at], words=words)
    if len(sizes) > _MOST_DESCRIBED:
        yield "  " + tr("And {count:,} more.", count=len(sizes) - _MOST_DESCRIBED)
    yield from portrait.move_sentences


def _facts(clusters: Analysis[Any], portraits: Sequence[Portrait]) -> dict[str, object]:
    """Lists have an entry for each centre, as `centers` has."""
    facts: dict[str, object] = {"sizes": np.concatenate([part.sizes for part in clusters.parts])}
    if any(part.names for part in clusters.parts):
        facts["names"] = [name for each in portraits for name in each.names]
    if not clusters.selection.by:
        (portrait,) = portraits
        facts |= {
            "descriptions": portrait.descriptions,
            "verdict": portrait.verdict,
            "has_clusters": portrait.has_clusters,
            "runner_up": portrait.runner_up,
        }
    if any(each.is_compared for each in portraits):
        facts["shares"] = np.concatenate([each.shares for each in portraits])
        facts["earlier_shares"] = np.concatenate([each.earlier_shares for each in portraits])
    if moves := {each.part: each.moves for each in portraits if each.moves}:
        earlier = clusters.by_row(lambda part: moves[part].before + 1, 0)
        facts["earlier_labels"] = np.where(earlier > 0, earlier, np.array(None))
        facts["moves"] = [entry for each in moves.values() for entry in _counted(each)]
    return facts


def _counted(moves: Moves) -> Iterator[dict[str, object]]:
    """`from` is None for new rows, and `to` for those that are gone."""
    numbers = [*range(1, len(moves.counts)), None]
    group = {} if moves.part.name is None else {"group": moves.part.name}
    for old, new in np.argwhere(moves.counts).tolist():
        yield {**group, "from": numbers[old], "to": numbers[new], "rows": int(moves.counts[old, new])}


CLUSTER = Job(
    name="cluster",
    headings=RESULT_HEADINGS["cluster"],
    options=OPTIONS["cluster"],
    stage=tr_later("Clustering"),
    model_function="KMEANS_MODEL",
    fit=lambda table, chosen: ClusterInput(table, chosen).clusters(),
    findings=_findings,
)
