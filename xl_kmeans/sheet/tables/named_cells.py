"""The rows and cells that the caller names by their text."""

from collections.abc import Iterator, Sequence

import numpy as np

from xl_kmeans.core.base.arrays import Bools
from xl_kmeans.sheet.cells.cell_values import cell_text
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.entries import EXCUSED, MISSING
from xl_kmeans.sheet.tables.fields import Field
from xl_kmeans.sheet.tables.named_columns import has_column


def excluded_rows(
    body: CellKinds, fields: list[Field], names: tuple[str, ...]
) -> tuple[Bools, tuple[str, ...]]:
    """The rows that `exclude` names by a label, and the names that are left, which must be of columns."""
    rows, found = np.zeros(len(body.rows), dtype=bool), set()
    for _, label, cells in _cells_with(body, [it for it in names if not has_column(body.grid, fields, it)]):
        rows |= cells
        found.add(label)
    return rows, tuple(name for name in names if name not in found)


def mark_excused(body: CellKinds, excuses: tuple[str, ...]) -> None:
    for column, _, cells in _cells_with(body, excuses):
        body.kinds[column, cells], body.traits[column, cells] = MISSING, EXCUSED


def _cells_with(body: CellKinds, wanted: Sequence[str]) -> Iterator[tuple[int, str, Bools]]:
    """Each column that holds one of the texts, with that text and its rows."""
    has_text = body.kinds >= MISSING
    for column in np.flatnonzero(has_text.any(axis=1)).tolist() if wanted else ():
        texts = [" ".join(cell_text(cell).split()).casefold() for cell in body.column(column).cells()]
        for text in (text for text in wanted if text.casefold() in texts):
            if np.any(cells := has_text[column] & [it == text.casefold() for it in texts]):
                yield column, text, cells
