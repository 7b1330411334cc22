"""Read a live sheet into a grid, with all that decides where results may go."""

import re
from collections.abc import Sequence
from dataclasses import replace

import xlwings as xw

from xl_kmeans.excel.buttons.defined_names import DefinedNames
from xl_kmeans.excel.buttons.host import Host, area_of
from xl_kmeans.sheet.cells.address import SHEET_COLUMNS, Area, cell_address
from xl_kmeans.sheet.cells.formula_tokens import tokens, untrimmed
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.cells.ownership import JOBS, written_areas
from xl_kmeans.sheet.jobs.run_record import EarlierReport

# Results go to the right of the used cells, where a merged or hidden cell may be empty.
_MARGIN_COLUMNS = 16
_OUR_FORMULA = re.compile(r"=.*KMEANS_\w+\(", re.IGNORECASE | re.DOTALL)

Typed = Sequence[Sequence[object]]


async def read_sheet(host: Host, names: DefinedNames) -> tuple[Grid, dict[Area, str]]:
    """The grid, and our own formulas by the cells that they fill."""
    grid = await host.values(host.sheet)
    tables = tuple(area_of(table.range) for table in host.sheet.tables)
    totalled = (area_of(table.range) for table in host.sheet.tables if table.show_totals)
    own = names.own_results(host.sheet.name)
    bottom = max(area.bottom for area in (grid.area, *tables, *own.values()))
    reach = Area(0, 0, bottom, min(grid.area.right + _MARGIN_COLUMNS, SHEET_COLUMNS))
    written = [area for job in JOBS for area in written_areas(own, job)]
    unseen, spills = _formula_cells(grid, await host.formulas(host.sheet, grid.area), written)
    visible = {row for part in await host.visible_parts(reach) for row in range(part.top, part.bottom)}
    grid = replace(
        grid,
        sheet=host.sheet.name,
        merges=tuple(sorted(await _merges(host, reach))),
        tables=tables,
        totals=tuple(area._replace(top=area.bottom - 1) for area in totalled),
        hidden_rows=frozenset(range(bottom)) - visible,
        reserved=(*unseen, *spills),
        # The spills of our formulas are results too, and must not be read as data.
        own_results=own | {f"formula {spill.a1()}": spill for spill in spills},
    )
    return grid, spills


async def read_report(host: Host, sheet: xw.Sheet) -> EarlierReport:
    grid = replace(await host.values(sheet), sheet=sheet.name)
    has_formulas = bool(await host.formulas(sheet, grid.area))
    return EarlierReport(grid, await host.count_objects(sheet) + has_formulas)


async def report_readers(host: Host, report: str) -> dict[str, list[Area]]:
    """The cells of the report that each of the user's formulas names. Ours find a model by its label."""
    found, mention = {}, report.replace("'", "''")
    for sheet in (it for it in host.sheet.book.sheets if it.name != report):
        area = area_of(sheet.used_range)
        for row, entries in enumerate(await host.formulas(sheet, area), area.top):
            for column, entry in enumerate(entries, area.left):
                if isinstance(entry, str) and entry.startswith("=") and mention in entry:
                    named = (it for it in tokens(entry) if (it.kind, it.sheet) == ("area", report))
                    if not _OUR_FORMULA.match(entry) and (areas := [Area.parse(it.text) for it in named]):
                        found[f"{sheet.name}!{cell_address(row, column)}"] = areas
    return found


async def _merges(host: Host, area: Area) -> set[Area]:
    """Excel has no list of merged cells, but says whether a range holds any: halve those that do."""
    state = await host.is_merged(area)
    if state is False:
        return set()
    if state and (merge := await host.merge_at(area.top, area.left)).overlap(area) == area:
        return {merge}
    if area.height > 1:
        middle = area.top + area.height // 2
        first, second = area._replace(bottom=middle), area._replace(top=middle)
    else:
        middle = area.left + area.width // 2
        first, second = area._replace(right=middle), area._replace(left=middle)
    return await _merges(host, first) | await _merges(host, second)


def _formula_cells(grid: Grid, typed: Typed, written: list[Area]) -> tuple[list[Area], dict[Area, str]]:
    """The user's formulas that results could overwrite, in runs down each column, and our functions' spills.

    A formula is at risk if it shows nothing, or stands among the results that an earlier press has `written`.
    """
    blank: list[Area] = []
    spills = {}
    for column, entries in enumerate(zip(*typed, strict=True), grid.area.left):
        for row, entry in enumerate(entries, grid.area.top):
            if not (isinstance(entry, str) and entry.startswith("=")):
                continue
            if _OUR_FORMULA.match(entry):
                spills[_spill(grid, typed, row, column)] = untrimmed(entry)
            elif grid.cell(row, column) is None or any(area.holds(row, column) for area in written):
                continues = blank and (blank[-1].bottom, blank[-1].left) == (row, column)
                blank.append(Area(blank.pop().top if continues else row, column, row + 1, column + 1))
    return blank, spills


def _spill(grid: Grid, typed: Typed, top: int, left: int) -> Area:
    """A spilled cell shows a value though nothing was typed in it."""

    def untyped(row: int, column: int) -> bool:
        return grid.area.holds(row, column) and typed[row - grid.area.top][column - grid.area.left] == ""

    right = left + 1
    while untyped(top, right) and grid.cell(top, right) is not None:
        right += 1
    row = bottom = top + 1
    while untyped(row, left):
        row += 1
        if grid.cell(row - 1, left) is not None:
            bottom = row
    return Area(top, left, bottom, right)
