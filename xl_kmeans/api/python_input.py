"""Python's arrays, rows and frames as tables, and results level with their rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xl_kmeans.core.base.arrays import Floats
from xl_kmeans.core.base.language import ENGLISH, current_language, switch_language
from xl_kmeans.core.base.messages import KMeansError
from xl_kmeans.sheet.fits.analysis import Analysis
from xl_kmeans.sheet.fits.frozen_model import Model
from xl_kmeans.sheet.functions.declaration import argument_grid
from xl_kmeans.sheet.options.table_options import switch_to_table_language
from xl_kmeans.sheet.tables.plain_table import plain_table
from xl_kmeans.sheet.tables.read_table import read_table
from xl_kmeans.sheet.tables.table import Reading, Table


def input_table(data: object, reading: Reading, language: str) -> Table:
    """Bare numbers are taken as they are. Anything with headings or text is read as a sheet's table is.

    Switches to the table's language, so the caller needs a `language_scope`.
    """
    headings = list(getattr(data, "columns", ()))
    is_bare = reading.takes_all and not any(isinstance(name, str) for name in headings)
    if is_bare and (numbers := _numbers(data)) is not None:
        switch_language(ENGLISH if language == "auto" else language)
        return plain_table(numbers, reading)
    if headings != list(range(len(headings))):
        reading = replace(reading, header="yes")
    switch_to_table_language({"language": language}, grid := argument_grid(data))
    return read_table(grid, reading)


def _numbers(data: object) -> Floats | None:
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    first = data[0] if isinstance(data, list | tuple) and data else None
    if isinstance(first, list | tuple) and any(isinstance(cell, str) for cell in first):
        return None  # NumPy would turn every number into text
    try:
        array = np.asarray(data)
    except ValueError:  # ragged rows
        return None
    if array.ndim > 2:
        raise KMeansError("the data has {count} dimensions; give rows and columns", count=array.ndim)
    if array.dtype.kind not in "biuf":
        return None
    return array.astype(np.float64, copy=False).reshape(array.shape if array.ndim == 2 else (array.size, 1))


def apply_model(model: Model[Any], rows: object) -> Analysis[Any]:
    """Under a model of several columns, a flat list is one row."""
    if len(model.features.sources) > 1 and isinstance(rows, list | tuple | np.ndarray) and len(rows):
        rows = [list(rows)] if np.ndim(rows[0]) == 0 else rows
    return model.apply(lambda reading: input_table(rows, reading, current_language()), {})


def on_input_rows(
    analysis: Analysis[Any], pick: Callable[[Any], NDArray[Any]], blank: object
) -> NDArray[Any]:
    """One value for each input row below the header."""
    table, values = analysis.table, analysis.by_row(pick, blank)
    first = 0 if table.header_row is None else table.header_row + 1
    if len(values) == table.grid.area.bottom - first:
        return values
    spread = np.full(table.grid.area.bottom - first, blank)
    spread[table.rows - first] = values
    return spread
