"""Where a setting must go for a formula to take it: in which cell, or in which argument."""

import re
from collections.abc import Iterator, Mapping

from xl_kmeans.core.base.messages import tr
from xl_kmeans.excel.buttons.defined_names import Target
from xl_kmeans.excel.buttons.existing_formulas import AnsweringFormula
from xl_kmeans.excel.buttons.host import Host
from xl_kmeans.excel.buttons.press import Press
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.cell_values import Rows, cell_text
from xl_kmeans.sheet.jobs.remembered import options_text
from xl_kmeans.sheet.options.job_options import read_options
from xl_kmeans.sheet.options.parsing import is_blank
from xl_kmeans.sheet.options.relettering import relettered


async def steps_to_set(press: Press, formula: AnsweringFormula, given: Mapping[str, object]) -> str:
    """What the user must do, as one phrase. `given` are settings as a button takes them."""
    shifted = relettered(press.button, given, formula.data, -formula.data.left, press.grid.rows)
    settings = read_options(options_text(shifted))
    place = formula.arguments.get("options")
    rows: Rows = [[place]] if not isinstance(place, Target) else await _rows(press.host, place)
    current, names = read_options(rows), [it.name for it in formula.function.arguments]
    values = {name: _spaced(str(value)) for name, value in settings.items()}
    # A formula refuses a setting that is both an argument and among its options.
    options = {name: value for name, value in values.items() if name in current or name not in names}
    steps = [_set_argument(formula, name, value) for name, value in values.items() if name not in options]
    in_cells = list(_set_rows(place, rows, options)) if isinstance(place, Target) else []
    if len(in_cells) < len(options):
        in_cells = [_set_argument(formula, "options", options_text(current | options))]
    return tr(", and ").join([*steps, *in_cells])


async def _rows(host: Host, place: Target) -> Rows:
    """Of whole columns, the filled rows and a few more."""
    grid, area = await host.values(host.sheet.book.sheets[place.sheet]), place.area
    return grid.rows(area._replace(bottom=min(area.bottom, max(grid.area.bottom, area.top) + 20)))


def _spaced(value: str) -> str:
    """Excel would take 20,100 in a cell for one number."""
    return value.replace(",", ", ") if re.fullmatch(r"[\d.,]+", value) else value


def _set_argument(formula: AnsweringFormula, name: str, value: str) -> str:
    place = formula.arguments.get(name)
    if isinstance(place, Target) and place.area.height == place.area.width == 1:
        return _type(value, place, 0, 0)
    return tr(
        "set argument {number} ({name}) of the formula in {cell} to {value}",
        number=[it.name for it in formula.function.arguments].index(name) + 1,
        name=name,
        cell=formula.cell,
        value='"' + value.replace('"', '""') + '"',
    )


def _set_rows(place: Target, rows: Rows, options: Mapping[str, str]) -> Iterator[str]:
    """A step for each option that a range of names and values has a row for, or a free row."""
    current, free = read_options(rows), (at for at, row in enumerate(rows) if all(map(is_blank, row)))
    for name, value in options.items() if place.area.width > 1 else ():
        own = (at for at, row in enumerate(rows) if cell_text(row[0]).strip().lower() == name)
        if (at := next(own, None)) is not None and all(map(is_blank, rows[at][2:])):
            yield _type(value, place, at, 1)
        elif name not in current and (at := next(free, None)) is not None:
            yield tr(", and ").join([_type(name, place, at, 0), _type(value, place, at, 1)])


def _type(value: str, place: Target, down: int, across: int) -> str:
    cell = place._replace(area=Area.sized(place.area.top + down, place.area.left + across))
    return tr("type {value} in {cell}", value=value, cell=cell)
