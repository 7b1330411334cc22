"""The settings of the earlier run on a table, which are the defaults of the next."""

import json
import re
from collections.abc import Mapping

from xl_kmeans.sheet.cells.address import SHEET_ROWS, Area, bounding
from xl_kmeans.sheet.cells.cell_values import cell_text
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.cells.ownership import written_areas
from xl_kmeans.sheet.jobs.run_record import EarlierReport, Layout
from xl_kmeans.sheet.jobs.unrecorded_settings import layout_shown, settings_shown
from xl_kmeans.sheet.options.job_options import typed_options
from xl_kmeans.sheet.options.parsing import as_rows, is_blank
from xl_kmeans.sheet.tables.earlier_results import own_cells

_RANGE = re.compile(r"\b[A-Z]{1,3}\d+:[A-Z]{1,3}\d+\b", re.ASCII)
_LONGEST_SETTING = 20_000  # characters; a longer one has a value for each row, and will not fit again


def remembered_options(
    job: str,
    grid: Grid,
    report: EarlierReport | None,
    *,
    within: Area | None = None,
    around: tuple[int, int] | None = None,
) -> dict[str, object]:
    """Empty if there was no earlier run, or if it was on another table of the sheet."""
    if report is None or not is_same_table(job, grid, report, within, around):
        return {}
    options = settings_of_report(job, report)
    source, results = _source_cells(report), grid.own_results.get(job)
    if report.record is None and source and results and results.left > source.right:
        options.pop("columns", None)  # a column was added since, and must not be passed over
    return options


def settings_of_report(job: str, report: EarlierReport) -> dict[str, object]:
    return dict(report.record.options) if report.record else settings_shown(job, report.grid.rows())


def layout_of_report(job: str, report: EarlierReport) -> Layout:
    if report.record and report.record.layout:
        return Layout(*report.record.layout)
    return layout_shown(job, report.grid.rows())


def is_same_table(
    job: str, grid: Grid, report: EarlierReport, within: Area | None, around: tuple[int, int] | None
) -> bool:
    wanted, source = within or (around and Area.sized(*around)), _source_cells(report)
    written = written_areas(grid.own_results, job)
    if not wanted or not source:
        return True
    top, left, bottom, right = bounding(written or [source])  # these moved with the table's rows
    return wanted.overlap(Area(top - 1, min(left, source.left), bottom, max(right, source.right))) is not None


def storable(options: Mapping[str, object]) -> dict[str, object]:
    """The options as JSON holds them."""
    stored: dict[str, object] = {}
    for name, raw in options.items():
        if name == "like":
            raw = True  # the next run follows this run's own model
        text = json.dumps(raw, default=_plain)
        if not is_blank(raw) and raw is not False and len(text) < _LONGEST_SETTING:
            stored[name] = json.loads(text)
    return stored


def range_to_remember(grid: Grid, within: Area | None) -> Area | None:
    """None if the range left nothing out. It takes in later rows, unless something stands below it."""
    if within is None:
        return None
    ours, outside = own_cells(grid), {}
    for place in grid.columns:
        filled = outside[place] = grid.column(place, 0, grid.area.bottom).filled()
        for area in (area for area in (within, *ours) if area.left <= place < area.right):
            filled[area.top : area.bottom] = False
    if not any(filled.any() for filled in outside.values()):
        return None
    is_last = not any(
        it[within.bottom :].any() for at, it in outside.items() if within.left <= at < within.right
    )
    return within._replace(bottom=SHEET_ROWS) if is_last else within


def options_text(options: Mapping[str, object]) -> str:
    """The options as a user would type them in a box or a formula."""
    return typed_options({name: _as_typed(raw) for name, raw in options.items() if name != "like"})


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    rows = as_rows(value)
    return cell_text(rows[0][0]) if len(rows) == len(rows[0]) == 1 else rows


def _as_typed(raw: object) -> str:
    if isinstance(raw, str):
        return raw
    if isinstance(raw, Mapping):
        return ", ".join(f"{name}:{_as_typed(value)}" for name, value in raw.items())
    rows = [[cell_text(cell) for cell in row if cell is not None] for row in as_rows(raw)]
    rows = [
        ['"' + it.replace('"', '""') + '"' if re.search('[,，;；"]', it) else it for it in row]
        for row in rows
    ]
    return (" | " if max(map(len, rows), default=0) > 1 else ", ").join(", ".join(row) for row in rows if row)


def _source_cells(report: EarlierReport) -> Area | None:
    """Where the table was, as the line under the report's title says."""
    found = _RANGE.search(cell_text(report.grid.cell(1, 0)))
    return Area.parse(found[0]) if found else None
