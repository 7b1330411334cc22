"""How messages name rows, columns and ranges. In a function's argument they count from its first cell."""

import re
from collections.abc import Sequence
from functools import lru_cache

from xl_kmeans.core.base.messages import in_every_language, listed, tr, tr_later
from xl_kmeans.sheet.cells.address import Area, column_letters
from xl_kmeans.sheet.cells.grid import Grid

UNHEADED = tr_later("Column {letters}")


def origin(grid: Grid) -> tuple[int, int]:
    return (grid.area.top, grid.area.left) if grid.sheet is None else (0, 0)


def default_name(column: int) -> str:
    return tr(UNHEADED, letters=column_letters(column))


@lru_cache(maxsize=1024)
def in_no_language(name: str) -> str:
    """Models and CSV results store a `default_name`, which a run in another language must match."""
    for start, _, end in (form.partition("{letters}") for form in in_every_language(UNHEADED)):
        if name.startswith(start) and name.endswith(end):
            letters = name.removeprefix(start).removesuffix(end)
            if re.fullmatch("[A-Z]{1,3}", letters):
                return UNHEADED.format(letters=letters)
    return name


def name_rows(grid: Grid, rows: Sequence[int]) -> str:
    """`row 3`, `rows 3, 7`."""
    numbers = [row - origin(grid)[0] + 1 for row in rows]
    if len(numbers) == 1:
        message = tr_later("row {rows} of the range") if grid.sheet is None else tr_later("row {rows}")
    else:
        message = tr_later("rows {rows} of the range") if grid.sheet is None else tr_later("rows {rows}")
    return tr(message, rows=listed(numbers))


def name_area(grid: Grid, area: Area) -> str:
    if grid.sheet is not None:
        return area.a1()
    top, left = origin(grid)
    rows, columns = f"{area.top - top + 1}-{area.bottom - top}", f"{area.left - left + 1}-{area.right - left}"
    return tr("rows {rows} of columns {columns}", rows=rows, columns=columns)


def shortened(text: str, most: int = 40) -> str:
    """Without its middle, since the questions of a survey's grid differ only at their ends."""
    return text if len(text) <= most else text[: most // 2] + "…" + text[1 - most // 2 :]
