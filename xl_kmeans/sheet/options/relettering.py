"""A flag or a button counts column letters from column A, and a formula from its range's first column."""

import re
from collections.abc import Callable, Mapping

from xl_kmeans.sheet.cells.address import SHEET_COLUMNS, Area, column_index, column_letters
from xl_kmeans.sheet.cells.cell_values import Rows, cell_text
from xl_kmeans.sheet.options.job_options import OPTIONS

_LETTERS = re.compile(r"[A-Z]{1,3}(:[A-Z]{1,3})?", re.IGNORECASE)
_HEADING_ROWS = 20  # searched for a heading such as "HW", which would otherwise be read as column letters


def relettered(
    job: str, settings: Mapping[str, object], data: Area, shift: int, read: Callable[[Area], Rows]
) -> dict[str, object]:
    """The settings with their column letters shifted. `read` gives cells of the range `data`."""

    def shifted(value: object) -> object:
        if isinstance(value, tuple):
            return tuple(map(shifted, value))
        if not (isinstance(value, str) and _LETTERS.fullmatch(value)):
            return value
        top = read(data._replace(bottom=data.top + _HEADING_ROWS))
        if any(cell_text(cell).strip().casefold() == value.casefold() for row in top for cell in row):
            return value
        columns = ((column_index(end) + shift) % SHEET_COLUMNS for end in value.split(":"))
        return ":".join(map(column_letters, columns))

    options = [it for it in OPTIONS[job].values() if shift and it.names_columns and it.name in settings]
    return {**settings, **{it.name: shifted(it.parse(settings[it.name])) for it in options}}
