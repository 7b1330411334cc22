"""What a copy needs once values have taken the place of our formulas."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from xl_kmeans.files.formulas.calls import LiveFormula, reads
from xl_kmeans.files.formulas.evaluate import Evaluator
from xl_kmeans.files.formulas.live_table import LiveTable, call_with
from xl_kmeans.files.formulas.patched_cells import Patch
from xl_kmeans.files.formulas.places import Place
from xl_kmeans.files.formulas.skipped_rows import without_errors
from xl_kmeans.files.formulas.stale import OrdinaryFormulas
from xl_kmeans.files.formulas.syntax import Constant, parse, spelled
from xl_kmeans.files.ooxml.markup import find_all, relationship_id
from xl_kmeans.files.read.records import DefinedName
from xl_kmeans.files.read.workbook import Workbook
from xl_kmeans.files.write.editor import Editor
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.cell_values import ExcelError
from xl_kmeans.sheet.cells.digests import cell_codes, digest
from xl_kmeans.sheet.cells.grid import Column
from xl_kmeans.sheet.cells.ownership import JOBS, argument_name, mark_name, marked, result_index, results_name
from xl_kmeans.sheet.fits.model_table import holds_model
from xl_kmeans.sheet.functions.catalog import FUNCTIONS
from xl_kmeans.sheet.functions.declaration import Function, Refusal
from xl_kmeans.sheet.jobs.outcome import Outcome
from xl_kmeans.sheet.jobs.result_plan import area_digest

_ADD_IN = re.compile(r"kmeans[^/\\]*\.xlam$", re.IGNORECASE)
TABLE = "table"  # among the arguments, whatever its function calls it


def claim_results(editor: Editor, formulas: Sequence[LiveFormula], spills: Mapping[Place, Patch]) -> None:
    """Name the values, so that a later run replaces them and does not read the grades as one more score.

    The settings are named too, and so go on counting.
    """
    data = {place.sheet for it in formulas for place in reads(it.call.arguments[0])}
    for sheet, job in itertools.product(sorted(data), JOBS):
        live = LiveTable.find(job, formulas, sheet)
        if not live:
            continue
        name_arguments(editor, job, cell_arguments(live))
        for argument, it in live.arguments.items():
            if isinstance(it, Constant) and it.value is not None and not isinstance(it.value, Mapping):
                editor.define(argument_name(job, argument), spelled(it.value), sheet)
        for formula in live.formulas:
            patches = [spills[formula.cell]]
            if formula is live.results and job not in editor.workbook.grid(sheet).own_results:
                patches = _claim_columns(editor, job, patches[0])
            for patch in patches:
                _claim_extra(editor, sheet, formula.function, patch)


def name_arguments(editor: Editor, job: str, arguments: Mapping[str, Place]) -> None:
    for argument, place in arguments.items():
        editor.define(argument_name(job, argument), place.area.reference(place.sheet), arguments[TABLE].sheet)


def outdated_values(workbook: Workbook, sheet: str, outcome: Outcome) -> Iterator[tuple[str, Place]]:
    """Reasons and summaries that took the place of formulas and were not edited, with their names."""
    targets = {name.name: name.target() for name in workbook.names if name.sheet == sheet}
    others = {it.name for it in workbook.sheets} - {sheet} if outcome.stale else set()
    for name, sealed in marked(targets, outcome.job, "extra").items():
        if (target := targets[name]) and (
            name in outcome.names
            or (target[0] in others and area_digest(workbook.grid(target[0]), target[1]) == sealed)
        ):
            yield name, Place(*target)


def renewed_values(
    editor: Editor, outcome: Outcome, table: Place, outdated: Mapping[str, Place], evaluator: Evaluator
) -> Iterator[Patch]:
    """Work those values out again, and write each where there is still room for it."""
    for name, place in outdated.items():
        function = next((it for it in FUNCTIONS.values() if name.endswith(it.name)), None)
        call = function and call_with(function, table, outcome.options, evaluator)
        rows = call and evaluator.value(call)
        if function and call and isinstance(rows, list) and not isinstance(rows, Refusal):
            columns = without_errors(Patch.of(place, rows), call, evaluator).columns
            columns = columns[-place.area.width :] if function.per_row == "result" else columns
            area = Area.sized(*place.area[:2], len(rows), len(columns))
            if not evaluator.cells.obstacle((patch := Patch(Place(place.sheet, area), columns)).place):
                evaluator.cells.put(patch)
                editor.write(place.sheet, *place.area[:2], patch.columns)
                _claim_extra(editor, table.sheet, function, patch)
                yield patch


def former_arguments(workbook: Workbook, sheet: str, job: str) -> dict[str, Place]:
    """The table, then the settings cells, that the formulas read before values took their place."""
    names = _argument_names(workbook, sheet, job).items()
    found = {name: Place(*target) for name, it in names if (target := it.target())}
    sheets = {it.name for it in workbook.sheets}  # a deleted one is called #REF
    found = {name: place for name, place in found.items() if place.sheet in sheets}
    return {TABLE: found.pop(TABLE), **found} if TABLE in found else {}


def former_constants(workbook: Workbook, sheet: str, job: str) -> dict[str, Constant]:
    """The settings that were typed into those formulas."""
    names = _argument_names(workbook, sheet, job).items()
    found = {name: parse(it.text) for name, it in names if not it.target()}
    constants = {name: it for name, it in found.items() if isinstance(it, Constant)}
    return {name: it for name, it in constants.items() if not isinstance(it.value, ExcelError)}


def _argument_names(workbook: Workbook, sheet: str, job: str) -> dict[str, DefinedName]:
    start = argument_name(job, "")
    names = (it for it in workbook.names if it.sheet == sheet and it.name.startswith(start))
    return {it.name.removeprefix(start): it for it in names}


def cell_arguments(live: LiveTable) -> dict[str, Place]:
    """The table and the settings cells of these formulas, in the form that `former_arguments` gives."""
    _, *others = live.arguments.items()
    return {TABLE: live.data, **{name: it for name, it in others if isinstance(it, Place)}}


def side_sheets(workbook: Workbook) -> set[str]:
    """The sheets that hold the settings or the summary of a table on another."""
    starts = tuple(it for job in JOBS for it in (argument_name(job, ""), mark_name(job, "extra")[:-1]))
    names = [it for it in workbook.names if it.name.startswith(starts)]
    return {target[0] for it in names if (target := it.target())} - {it.sheet for it in names}


def drop_add_in_link(editor: Editor, remaining: OrdinaryFormulas) -> None:
    """Drop the link to the add-in if it is unused and last, since formulas refer to links by number."""
    package, part = editor.package, editor.workbook.part
    links = {link.id: link.part for link in package.links(part, "externalLink") if link.part in package}
    if not links:
        return
    linking = remaining.where(lambda _, run: "[" in run.first.source)
    texts = [*(it.formula.source for it in linking), *(name.text for name in editor.workbook.names)]
    root = package.edit(part)
    for references in find_all(root, "externalReferences"):
        while len(references) and (link := relationship_id(references[-1]) or "") in links:
            is_used = any(f"[{len(references)}]" in text for text in texts)
            if is_used or not any(map(_ADD_IN.search, package.external_targets(links[link]))):
                break
            references.remove(references[-1])
            package.unlink(part, "externalLink", link)
        if not len(references):
            root.remove(references)


def _claim_extra(editor: Editor, sheet: str, function: Function, patch: Patch) -> None:
    """Name reasons or a summary, so that a later run renews them. A model table is left as it is."""
    assert function.job
    if not holds_model([[patch.columns[0].cell(0)]], function.job):
        name = mark_name(function.job, "extra", digest([cell_codes(column) for column in patch.columns]))
        editor.define(f"{name}_{function.name}", patch.place.area.reference(patch.place.sheet), sheet)


def _claim_columns(editor: Editor, job: str, patch: Patch) -> list[Patch]:
    """Name and seal the result columns that a spill starts with. Returns the rest of it, such as reasons."""
    (sheet, area), first = patch.place, patch.columns[0]
    heading = next((row for row in range(min(len(first), 20)) if first.cell(row) is not None), 0)
    headed = [result_index(job, column.cell(heading)) is not None for column in patch.columns]
    count = sum(headed) or min(len(headed), 3)
    top = heading + any(headed)
    columns: list[Column] = [column.part(top, len(column)) for column in patch.columns[:count]]
    results = area._replace(top=area.top + heading, right=area.left + count)
    for name in (results_name(job), mark_name(job, "seal", digest(list(map(cell_codes, columns))))):
        editor.define(name, results.reference(sheet), sheet)
    rest = replace(
        patch, place=Place(sheet, area._replace(left=results.right)), columns=patch.columns[count:]
    )
    return [rest] if rest.columns else []
