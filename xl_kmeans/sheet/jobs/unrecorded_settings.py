"""The settings that a report with no record shows, such as one by version 0.1, or a pasted model."""

import contextlib
import itertools
import re
from collections.abc import Mapping

from xl_kmeans.core.base.messages import KMeansError
from xl_kmeans.sheet.cells.cell_values import Rows, cell_text
from xl_kmeans.sheet.fits.model_table import holds_model, read_model
from xl_kmeans.sheet.jobs.run_record import Layout
from xl_kmeans.sheet.options.job_options import OPTIONS
from xl_kmeans.sheet.options.parsing import is_blank

# The settings of version 0.1 that its reports show even when they were not given.
_FIRST_DEFAULTS = {
    "missing": "skip",
    "method": "fair",
    "pass_mark": 60,
    "decimals": 1,
    "anchors": [95, 85, 75, 65, 55],
    "bands": list("ABCDF"),
    "algorithm": "kmeans",
    "metric": "euclidean",
}
_FIRST_NOTE_ON_EMPTY_COLUMNS = "Columns left out as empty: "  # written only if `columns` was not given


def settings_shown(job: str, rows: Rows) -> dict[str, object]:
    found: dict[str, object] = {}
    with contextlib.suppress(KMeansError):
        if holds_model(rows, job):
            model = read_model(rows, job)
            found = {"missing": model.missing, "by": model.by}
            has_empty = any(cell_text(it[0]).startswith(_FIRST_NOTE_ON_EMPTY_COLUMNS) for it in rows if it)
            found["columns"] = list(model.features.numeric) if model.named and not has_empty else None
            found["categories"] = [name for name, _ in model.features.categories]
    found |= _first_curve_settings(rows) if job == "grade" else _first_cluster_settings(rows)
    return {
        name: raw for name, raw in found.items() if not is_blank(raw) and _FIRST_DEFAULTS.get(name) != raw
    }


def without_likely_defaults(shown: Mapping[str, object]) -> dict[str, object]:
    """A curve has equal weights and full marks of 100 whether or not anybody asked for them."""
    cells = {name: raw for name, raw in shown.items() if isinstance(raw, list)}
    are_usual = {
        "weights": len(set(cells.get("weights", ()))) == 1,
        "full_marks": set(map(cell_text, cells.get("full_marks", ()))) == {"100"},
    }
    return {name: raw for name, raw in shown.items() if not are_usual.get(name)}


def layout_shown(job: str, rows: Rows) -> Layout:
    try:
        model = read_model(rows, job)
    except KMeansError:
        return Layout()
    return Layout(model.features.sources, [model.by] if model.by else [])


def stored_curve(rows: Rows) -> dict[str, list[object]]:
    """The rows of the first group of a curve in format 1, by their labels."""
    for top, row in enumerate(rows):
        if (
            "xl-kmeans curve" in row
            and cell_text([*row, None, None][row.index("xl-kmeans curve") + 2]) == "1"
        ):
            left, curve = row.index("xl-kmeans curve"), dict[str, list[object]]()
            for label, *cells in (row[left:] for row in rows[top:]):
                if label == "end" or label in curve:
                    break
                curve[cell_text(label)] = list(itertools.takewhile(lambda cell: cell is not None, cells))
            return curve
    return {}


def _first_curve_settings(rows: Rows) -> dict[str, object]:
    """Version 0.1 kept no record, but its report has the curve."""
    curve, found = stored_curve(rows), dict[str, object]()
    for label in ("method", "floor", "pass mark", "decimals"):
        found[label.replace(" ", "_")] = next(iter(curve.get(label, ())), None)
    bands = {label.removeprefix("band "): it[0] for label, it in curve.items() if label[:5] == "band " and it}
    found |= {"weights": curve.get("weight"), "full_marks": curve.get("full marks")}
    found |= {"anchors": list(bands.values()), "bands": list(bands)}
    caps = (re.search(r"[\d.]+%", str(row[1])) for row in rows if row[:1] == ["Top band"] and row[1:])
    return found | {"max_top": next((cap[0] for cap in caps if cap), None)}


def _first_cluster_settings(rows: Rows) -> dict[str, object]:
    """Version 0.1 listed each option that was given, from the row `k` down to the scores."""
    pairs = [(cell_text(row[0]).lower().replace(" ", "_"), row[1]) for row in rows if len(row) > 1]
    counts = {value for name, value in pairs if name == "k"}
    listed = itertools.dropwhile(lambda pair: pair[0] != "k", pairs)
    listed_first = itertools.takewhile(lambda pair: pair[0] in OPTIONS["cluster"], listed)
    found: dict[str, object] = {name: value for name, value in listed_first if value != "as given"}
    # k was not given if the groups differ in it, or if the method chose it.
    return found if len(counts) == 1 and found.get("algorithm") != "isodata" else found | {"k": None}
