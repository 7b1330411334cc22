"""The settings that stand in a formula's arguments, or in the cells that it read before it became values."""

from collections.abc import Mapping

from xl_kmeans.excel.buttons.defined_names import Target
from xl_kmeans.excel.buttons.host import Host
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.options.job_options import read_options
from xl_kmeans.sheet.options.parsing import is_blank
from xl_kmeans.sheet.options.relettering import relettered


async def stated_settings(
    host: Host, job: str, data: Area, arguments: Mapping[str, Target | str | float]
) -> dict[str, object] | None:
    """The arguments after the range `data`, as options. None if a button cannot follow them."""
    book, given = host.sheet.book, dict[str, object](arguments)
    cells = {name: it for name, it in arguments.items() if isinstance(it, Target)}
    sheets = {it.sheet for it in cells.values()}
    if not sheets <= set(book.sheet_names):  # they are in another workbook
        return None
    grids = {name: await host.values(book.sheets[name]) for name in sheets}
    for name, (sheet, area) in cells.items():
        bottom = min(area.bottom, max(grids[sheet].area.bottom, area.top + 1))
        given[name] = grids[sheet].rows(area._replace(bottom=bottom))
    settings = read_options(given.pop("options", None))
    settings |= {name: value for name, value in given.items() if not is_blank(value)}
    if not data.left:
        return settings
    return relettered(job, settings, data, data.left, (await host.values(host.sheet)).rows)
