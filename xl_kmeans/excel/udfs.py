"""What the Windows add-in calls through xlwings: every worksheet function, and `press` for the ribbon."""

import asyncio
import textwrap
from collections.abc import Sequence
from typing import Any

import xlwings as xw

from xl_kmeans.core.base.messages import KMeansError, in_every_language
from xl_kmeans.excel.bridge.com_values import cell_from_com, grid_from_com, rows_for_vba
from xl_kmeans.excel.bridge.udf_declaration import Udf, declare
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.cell_values import Rows
from xl_kmeans.sheet.functions.catalog import FUNCTIONS
from xl_kmeans.sheet.functions.declaration import Function, Refusal
from xl_kmeans.sheet.reports.summary_tables import NOTE

_LONGEST_TEXT = 255  # that Excel takes in an add-in's array


def _udf(function: Function) -> Udf:
    def body(*values: object) -> list[list[object]]:
        try:
            cells = [grid_from_com(v) if isinstance(v, tuple) else cell_from_com(v) for v in values]
            rows = function.call(*cells)
        except KMeansError as error:
            rows = Refusal(str(error))
        # xlwings unwraps a result of one cell or one row. Nested in a single cell, the table keeps its shape.
        return [[rows_for_vba(with_short_lines(rows))]]

    # The stock converters lose errors, confuse a row with a column, and visit every cell.
    return declare(function, body, convert="raw", returning="raw")


def with_short_lines(rows: Rows) -> Rows:
    """A long note or reason goes on in the rows below. Cut from its end, a suggestion stays whole."""
    count, labels = len(rows), in_every_language(NOTE)
    while count and rows[count - 1][0] in labels and len(rows[0]) > 1:
        count -= 1
    count, place = (1, 0) if isinstance(rows, Refusal) else (count, 1)
    lines = rows[:count]
    for row in rows[count:]:
        is_long = isinstance(text := row[place], str) and len(text) > _LONGEST_TEXT
        pieces = textwrap.wrap(str(text)[::-1], _LONGEST_TEXT, break_on_hyphens=False) if is_long else []
        lines += [[*row[:place], it[::-1], *row[place + 1 :]] for it in pieces[::-1]] or [row]
    return lines


globals().update({name: _udf(function) for name, function in FUNCTIONS.items()})


@xw.func
@xw.arg("answer", empty="")
@xw.arg("options", empty="")
@xw.arg("values", "raw")
@xw.arg("used", "range")
@xw.arg("selection", "range")
def press(
    addin: str, button: str, answer: str, options: str, asks: bool, values: Any, used: Any, selection: Any
) -> Any:
    """Run a ribbon button, with dialogs if it `asks`. Returns whether it worked, and a message."""
    from xl_kmeans.excel.buttons.dialogs import converse
    from xl_kmeans.excel.buttons.live_output import draw_report
    from xl_kmeans.excel.buttons.press import Press
    from xl_kmeans.excel.buttons.reference import reference_report
    from xl_kmeans.excel.buttons.windows_host import WindowsHost, refusals_explained

    async def run(host: WindowsHost) -> Sequence[str]:
        if button == "help":
            report = reference_report()
            host.sheet.name = report.name
            return await draw_report(host, host.sheet, report)
        pieces = tuple(Area.parse(piece.Address) for piece in selection.api.Areas)
        pressed = await Press.read(host, button, pieces)
        if asks:
            return await converse(pressed, host)
        plan = await pressed.plan(pressed.options(answer, options))
        return (*plan.lines, *await pressed.write(plan))

    try:
        with refusals_explained():
            lines = asyncio.run(run(WindowsHost(addin, used, values)))
    except KMeansError as error:
        return [[False, str(error)]]
    return [[True, "\n".join(lines)]]
