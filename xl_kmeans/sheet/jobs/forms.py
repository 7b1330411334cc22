"""`into`: the columns of the user's own form that are to hold results."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from xl_kmeans.core.base.messages import KMeansError, listed, tr
from xl_kmeans.sheet.cells.address import Area, column_index, column_letters
from xl_kmeans.sheet.cells.cell_values import cell_text
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.cells.ownership import MAIN_RESULT, RESULT_HEADINGS, result_index
from xl_kmeans.sheet.options import parsing
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.question import Question, name_list
from xl_kmeans.sheet.tables.table import Table

_HEADING_ROWS = 50  # a form may have a long letterhead
_BAND = 2  # its place among the headings
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_SYNONYMS = {"letter": "band", "number": "grade"}
_WANTS_LETTER = re.compile(r"\b(?:letter|band)\b|等级|等第", re.IGNORECASE)


class FormColumn(NamedTuple):
    heading: str
    result: int  # its place among the job's headings
    cells: Area  # all below the heading
    is_assumed: bool  # neither the option nor the heading says which result it wants


def form_columns(job: str, grid: Grid, into: object, within: Area | None) -> list[FormColumn]:
    """`into` is a list of headings or letters, each with an optional result: `Mark, Letter:band`."""
    if parsing.is_blank(into):
        return []
    kinds = [heading.lower() for heading in RESULT_HEADINGS[job]]
    found = []
    for item in parsing.names(into, "into"):
        name, _, kind = item.replace("：", ":").rpartition(":")
        kind = kind.strip().lower()
        result = result_index(job, _SYNONYMS.get(kind, kind).capitalize()) if name else None
        heading, cells = _find(grid, (item if result is None else name).strip(), within)
        if result is None and job == "grade" and _WANTS_LETTER.search(heading):
            result = _BAND
        found.append(
            FormColumn(heading, MAIN_RESULT[job] if result is None else result, cells, result is None)
        )
    if len({it.result for it in found}) < len(found) or len({it.cells.left for it in found}) < len(found):
        raise KMeansError(
            "into names a column or a result twice; say what each column takes, as in {example}",
            example=", ".join(f"{letter}:{kind}" for letter, kind in zip("GH", kinds[-2:], strict=True)),
        )
    return found


def into_by_heading(job: str, grid: Grid, into: object, within: Area | None) -> object:
    """The option with headings in place of letters, wherever the heading finds the same column."""
    items = list(parsing.names(into, "into"))
    for at, form in enumerate(form_columns(job, grid, into, within)):
        letters, colon, kind = items[at].replace("：", ":").partition(":")
        if letters.strip().upper() == column_letters(form.cells.left):
            with suppress(KMeansError):
                if _find(grid, form.heading, within)[1].left == form.cells.left:
                    items[at] = form.heading + colon + kind
    return name_list(items) if items != list(parsing.names(into, "into")) else into


def without_forms(grid: Grid, forms: list[FormColumn]) -> Grid:
    """The grid in which the reader takes nothing in these columns for data."""
    areas = {f"into {form.result}": form.cells._replace(top=max(form.cells.top - 1, 0)) for form in forms}
    return replace(grid, own_results={**grid.own_results, **areas}) if forms else grid


def check_scale(form: FormColumn, table: Table, out_of: float) -> None:
    """A column may state its full marks: in its heading, or above the first student as Canvas does."""
    heading = re.sub(r"\(\d+\)$", "", words.narrow(form.heading))  # `(14)` may be a serial number or a year
    match = words.STATED_MARKS.search(heading) or words.HINTED_MARKS.search(heading)
    above = table.grid.column(form.cells.left, form.cells.top, max(int(table.rows[0]), form.cells.top))
    texts = [*(match.groups() if match else ()), *map(cell_text, above.cells())]
    numbers = (float(it.replace(",", ".")) for it in texts if it and _NUMBER.fullmatch(it))
    if (marks := next(filter(None, numbers), out_of)) != out_of:
        doubt = tr(
            "column {heading!r} is out of {marks:g}, but the grades are out of {out_of:g}",
            heading=form.heading,
            marks=marks,
            out_of=out_of,
        )
        raise Question([doubt], {"out_of": f"{marks:g}"})


def _find(grid: Grid, name: str, within: Area | None) -> tuple[str, Area]:
    top, _, bottom, right = grid.area
    first = max(top, within.top) if within else top
    texts = {
        (row, place): " ".join(cell.split())
        for place in grid.columns
        for row, cell in enumerate(grid.column(place, first, first + _HEADING_ROWS).cells(), first)
        if isinstance(cell, str)
    }
    wanted = "".join(name.split()).casefold()
    # The lowest cell of each column, since a letterhead may use the same word as the heading.
    rows = {
        place: row
        for (row, place), text in sorted(texts.items())
        if text.replace(" ", "").casefold() == wanted
    }
    is_letter = bool(re.fullmatch("[A-Za-z]{1,3}", name)) and column_index(name) <= right
    if is_letter:  # a student's band or sex may be F too
        rows = {place: row for place, row in rows.items() if _may_be_a_heading(grid, texts, row, place)}
    if len(rows) > 1:
        empty = {at: row for at, row in rows.items() if not grid.column(at, row + 1, bottom).filled().any()}
        rows = empty if len(empty) == 1 else rows
    if len(rows) > 1:
        raise KMeansError(
            "columns {at} are each headed {name!r}; give into the letter of the one to fill",
            at=listed([column_letters(place) for place in sorted(rows)]),
            name=name,
        )
    for place, row in rows.items():
        return texts[row, place], Area(row + 1, place, max(bottom, row + 2), place + 1)
    if is_letter:
        place = column_index(name)
        headings = [row for row, at in texts if at == place]
        row = min(headings, default=first - 1)
        return cell_text(grid.cell(row, place)) or name.upper(), Area(row + 1, place, bottom, place + 1)
    raise KMeansError("there is no column {name!r} to fill; give into its heading or its letter", name=name)


def _may_be_a_heading(grid: Grid, texts: Mapping[tuple[int, int], str], row: int, place: int) -> bool:
    """Its column has it once, and its row has no number, even as text."""
    is_single = sum(at == place and text == texts[row, place] for (_, at), text in texts.items()) == 1
    return is_single and not any(_NUMBER.fullmatch(cell_text(grid.cell(row, at))) for at in grid.columns)
