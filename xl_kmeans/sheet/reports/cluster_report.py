"""The report on a clustering: a first page for a manager, then the analyst's detail."""

import datetime
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from xl_kmeans.core.base.arrays import Floats
from xl_kmeans.core.base.messages import counted, listed, tr, tr_later
from xl_kmeans.core.diagnostics.contrast import Contrast
from xl_kmeans.sheet.cells.address import cell_address
from xl_kmeans.sheet.cells.cell_values import Cell, Rows
from xl_kmeans.sheet.fits.analysis import Analysis
from xl_kmeans.sheet.fits.frozen_model import freeze_clusters
from xl_kmeans.sheet.fits.group_clusters import FittedClusters
from xl_kmeans.sheet.fits.model_table import model_rows, read_model
from xl_kmeans.sheet.reports import cluster_tables as view
from xl_kmeans.sheet.reports.choose_k_report import add_choice
from xl_kmeans.sheet.reports.cluster_charts import add_profile_chart, add_scatter
from xl_kmeans.sheet.reports.cluster_front_page import add_front_page
from xl_kmeans.sheet.reports.cluster_moves import Moves
from xl_kmeans.sheet.reports.cluster_portrait import Portrait, warnings_of
from xl_kmeans.sheet.reports.column_text import DEGREES_FORMAT, cell_format, in_sentence
from xl_kmeans.sheet.reports.comparison_tables import crossed_rows, mover_rows
from xl_kmeans.sheet.reports.formats import REPORT_TITLES, WARNING_INK, number_format
from xl_kmeans.sheet.reports.page import TEXT, WIDTHS, Look, Page
from xl_kmeans.sheet.reports.report_data import Report
from xl_kmeans.sheet.reports.summary_tables import figures, for_reading
from xl_kmeans.sheet.reports.unused_columns import ColumnProfile, UnusedColumns, strongest_links

MOST_GROUPS_IN_FULL = 12  # each costs ten more fits, and some three printed pages
_MOST_COLUMNS = 60
_MOST_NAMED = 4
_TOP_OF_SCALE = 5
_MOST_MOVERS_PRINTED, _MOST_MOVERS_LISTED = 10, 10_000
_MOST_CLUSTERS_CROSSED = 30
_MOST_TRACE_ROWS = 5_000
# From far below the mean to far above it: blue to orange, light enough for black text.
_SHADES = ("8DBFE3", "BBD8EE", "E2EEF8", None, "FDEFD9", "FAD9A6", "F5BC6B")
_SHADE_STEPS = (0.25, 0.75, 1.5)  # in standard deviations
_SHARE_FOR_A_DEVIATION = 0.2  # so that moves are shaded from 5% of a cluster, and deepest from 30%
_SCORES_EXPLAINED = tr_later(
    "Silhouette is near 1 for a cluster well apart from the rest. Stability is near 1 for one that comes "
    "back when the rows are resampled."
)


class _Line(NamedTuple):
    """A row of a table that has the clusters across it."""

    label: str
    cells: Sequence[Cell]
    number_format: str
    deviations: Sequence[float] = ()  # they shade the first cells


def cluster_report(
    clusters: Analysis[Any], portraits: Sequence[Portrait], notes: list[str], applied: Rows | None = None
) -> Report:
    """`applied` holds the frozen model that placed the rows, if one did."""
    page, by = Page(tr(REPORT_TITLES["cluster"]), clusters.table), clusters.selection.by
    if applied or all(isinstance(part, FittedClusters) and part.fit.rule for part in clusters.parts):
        model = read_model(applied, "cluster") if applied else freeze_clusters(clusters)
        page.side_table(tr("The model, for placing later rows"), model_rows(model))
    unused, counts = UnusedColumns(clusters), view.count_rows(clusters)
    if by:
        _groups(page, clusters, counts, warnings_of(clusters, portraits))
    for portrait in portraits[:MOST_GROUPS_IN_FULL]:
        part, profiles = portrait.part, unused.profiles(portrait)
        if by:
            page.new_page()
            page.banner(clusters.group_title(part))
        add_front_page(page, portrait, [] if by else _basis(clusters), strongest_links(profiles, portrait))
        if not by and page.is_first:
            page.new_page()
        if portrait.moves and portrait.moves.shared_rows:
            _moves(page, portrait, portrait.moves)
        _averages(page, portrait)
        if profiles:
            page.heading(tr("Columns that were not clustered"))
            _across(page, portrait, [line for profile in profiles for line in _unused_lines(profile)])
            for note in unused.notes:
                page.text(note)
        if isinstance(part, FittedClusters):
            _quality(page, portrait, part)
        page.heading(tr("Settings and scores") if portrait.fit else tr("Settings"))
        page.pairs(([] if by else counts) + for_reading(view.settings_rows(clusters, part)))
    return page.finish(notes)


def _basis(clusters: Analysis[Any]) -> list[str]:
    sources = clusters.parts[0].features.sources
    names = listed([in_sentence(name) for name in sources], _MOST_NAMED)
    found = [tr("Clustered on {columns}: {names}.", columns=counted(len(sources), "column"), names=names)]
    table = clusters.table
    in_words = table.values[:, np.isin(table.names, table.answers)]
    if (in_words > 1).any() and not (in_words > _TOP_OF_SCALE).any():
        found.append(tr("Answers on a scale count from 1 for the least to 5 for the most."))
    if skipped := int(clusters.selection.skipped.sum()):
        found.append(tr("Left out: {rows}; the notes say why.", rows=counted(skipped, "row")))
    return found


def _groups(page: Page, clusters: Analysis[Any], counts: Rows, warnings: list[str]) -> None:
    """A line for every group, ahead of the sections of the first few."""
    assert clusters.selection.by
    name, parts = clusters.selection.by.name, clusters.parts
    page.lead(
        tr("Each {name} has clusters of its own: {groups}.", name=name, groups=counted(len(parts), "group"))
    )
    for warning in warnings[:MOST_GROUPS_IN_FULL]:
        page.text(warning, WARNING_INK)
    if len(parts) > MOST_GROUPS_IN_FULL:
        most = MOST_GROUPS_IN_FULL
        page.text(tr("Only the first {count} groups are scored and described in this report.", count=most))
    page.gap()
    page.pairs(counts)
    rows: Rows = [[name, tr("Rows"), tr("Clusters"), tr("Sizes")]]
    for part in parts:
        rows.append([part.name, len(part.members), len(part.centers), listed(part.sizes.tolist())])
    page.heading(tr("Groups"))
    page.table(rows, [TEXT, *[Look("#,##0", align="center")] * 2, Look(span=len(WIDTHS) - 3, merged=False)])


def _averages(page: Page, portrait: Portrait) -> None:
    contrast = portrait.contrast
    columns = np.sort(contrast.ranking[:_MOST_COLUMNS]).tolist()
    page.heading(tr("Averages"))
    _across(page, portrait, [line for column in columns for line in _clustered_lines(portrait, column)])
    page.text(tr("Orange is above the value for all rows and blue below it; the deeper, the farther."))
    if contrast.skewed[columns].any():
        page.text(tr("Where a few extreme rows pull the mean away, the median is the more typical value."))
    if len(columns) < len(portrait.columns):
        page.text(
            tr(
                "These are the {shown} of {count:,} columns that differ most; KMEANS_PROFILE gives them all.",
                shown=len(columns),
                count=len(portrait.columns),
            )
        )


def _clustered_lines(portrait: Portrait, column: int) -> Iterator[_Line]:
    """The centres get a line of their own where they are not the averages, as with a long tail."""
    name, contrast, centers = portrait.columns[column], portrait.contrast, portrait.part.centers[:, column]
    label, cells = tr("{name} (centre)", name=name), [*figures(centers), None]
    if column in portrait.map_columns:  # an average of longitudes may lie on the far side of the globe
        yield _Line(label, cells, DEGREES_FORMAT)
        return
    yield from _lines(name, contrast, column)
    if portrait.fit and (np.abs(centers - contrast.means[:-1, column]) > contrast.spread[column] / 20).any():
        yield _Line(label, cells, cell_format(contrast, column))


def _lines(name: str, contrast: Contrast, column: int) -> Iterator[_Line]:
    code, shades = cell_format(contrast, column), contrast.deviations[:, column].tolist()
    is_skewed = contrast.skewed[column]
    yield _Line(name, figures(contrast.means[:, column]), code, () if is_skewed else shades)
    if is_skewed:
        yield _Line(tr("{name} (median)", name=name), figures(contrast.typical[:, column]), code, shades)


def _unused_lines(profile: ColumnProfile) -> Iterator[_Line]:
    names, contrast, is_date = profile
    if is_date:
        days = contrast.typical[:, 0].tolist()
        dates = ["" if math.isnan(day) else datetime.date.fromordinal(round(day)).isoformat() for day in days]
        yield _Line(
            tr("{name} (typical date)", name=names[0]), dates, "General", contrast.deviations[:, 0].tolist()
        )
    else:
        for column, name in enumerate(names):
            yield from _lines(name, contrast, column)


def _across(
    page: Page, portrait: Portrait, lines: Sequence[_Line], corner: str | None = None, last: str | None = None
) -> None:
    """Clusters across the page, as many at a time as fit, and then all rows."""
    headings = [*portrait.titles, last or tr("All rows")]
    for first in range(0, len(headings), len(WIDTHS) - 1):
        some = slice(first, first + len(WIDTHS) - 1)
        wide = _label_span(len(headings[some]))
        rows: Rows = [[corner or tr("Column"), *headings[some]]]
        rows += [[line.label, *line.cells[some]] for line in lines]
        fills = [[None, *map(_shade, line.deviations[some])] for line in lines]
        formats = [line.number_format for line in lines]
        if first:
            page.gap()
        page.table(rows, [Look(span=wide), *[Look("General")] * len(headings[some])], formats, fills)


def _label_span(columns: int) -> int:
    """The labels, which may be whole questions, take the room that the clusters leave."""
    return min(len(WIDTHS) - columns, 3)


def _shade(deviation: float) -> str | None:
    steps = sum(abs(deviation) >= step for step in _SHADE_STEPS)
    return _SHADES[len(_SHADE_STEPS) + (steps if deviation > 0 else -steps)]


def _moves(page: Page, portrait: Portrait, moves: Moves) -> None:
    if len(portrait.titles) <= _MOST_CLUSTERS_CROSSED:
        page.heading(tr("Who moved where"))
        shares = moves.counts / np.maximum(moves.counts.sum(axis=1, keepdims=True), 1)
        np.fill_diagonal(shares, 0)
        shares[-1] = 0
        header, *rows = crossed_rows(portrait, moves)
        shades = (shares / _SHARE_FOR_A_DEVIATION).tolist()
        lines = [_Line(str(row[0]), row[1:], "#,##0", own) for row, own in zip(rows, shades, strict=True)]
        _across(page, portrait, lines, str(header[0]), str(header[-1]))
        page.text(
            tr("The deeper the orange, the larger the share of its earlier cluster that made this move.")
        )
    rows, count = mover_rows(portrait, moves, _MOST_MOVERS_LISTED), len(moves.movers)
    heading = tr("Rows that changed cluster")
    page.listing(heading, rows[: 1 + _MOST_MOVERS_PRINTED], [TEXT, Look(span=2), Look(span=2)], count)
    if count > _MOST_MOVERS_PRINTED:
        names, _ = page.side_table(heading, rows)
        cell = cell_address(names.top, names.left)
        page.text(
            tr(
                "{rows} are listed beside this page, from cell {cell}.",
                rows=counted(len(rows) - 1, "row"),
                cell=cell,
            )
        )


def _quality(page: Page, portrait: Portrait, part: FittedClusters) -> None:
    if len(part.centers) > 1:
        page.heading(tr("How distinct the clusters are"))
        scores = np.column_stack([part.quality.silhouette_by_cluster, part.stability.by_cluster])
        rows: Rows = [[tr("Cluster"), tr("Silhouette"), tr("Stability")]]
        rows += [[title, *figures(pair)] for title, pair in zip(portrait.titles, scores, strict=True)]
        page.table(rows, [TEXT, Look("0.00"), Look("0.00")])
        for note in (tr(_SCORES_EXPLAINED), *part.quality.notes, *part.stability.notes):
            page.text(note)
        if not portrait.map_columns:
            add_scatter(page, portrait)
        elif len(portrait.columns) > len(portrait.map_columns):
            add_profile_chart(page, portrait, 16)
        _separation(page, portrait.columns, part.profile.f, part.profile.share, part.profile.notes)
    if part.fit.choice:
        add_choice(page, part.fit.choice, charted=True)
    if part.fit.trace:
        page.side_table(tr("Iterations"), view.trace_rows(part)[:_MOST_TRACE_ROWS])


def _separation(page: Page, names: Sequence[str], f: Floats, shares: Floats, notes: Sequence[str]) -> None:
    order = (-np.nan_to_num(shares)).argsort(kind="stable")[:_MOST_COLUMNS].tolist()
    rows: Rows = [[tr("Column"), tr("F (descriptive)"), tr("Share of separation")]]
    rows += [[names[column], *figures((f[column], shares[column]))] for column in order]
    page.heading(tr("What separates the clusters"))
    page.table(for_reading(rows), [Look(span=3), Look(number_format(f), 2), Look("0.0%", 2)])
    if len(order) < len(names):
        page.text(tr("And {count:,} more.", count=len(names) - len(order)))
    for note in notes:
        page.text(note)
