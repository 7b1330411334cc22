"""What reading a table tells the user: notes on what was left out or assumed, and refusals."""

from collections.abc import Iterator

import numpy as np

from xl_kmeans.core.base.arrays import Ints
from xl_kmeans.core.base.messages import KMeansError, counted, listed, tr, tr_later
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.cell_values import cell_text
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.cell_names import name_area, name_rows, shortened
from xl_kmeans.sheet.tables.data_rows import RowKinds
from xl_kmeans.sheet.tables.decimals import BOTH, marks_shown
from xl_kmeans.sheet.tables.entries import AMBIGUOUS, BLANK, COMMA, NUMBER, TEXT
from xl_kmeans.sheet.tables.fields import Field, Role, extent
from xl_kmeans.sheet.tables.header import holds_years
from xl_kmeans.sheet.tables.question import Doubts
from xl_kmeans.sheet.tables.regions import Region
from xl_kmeans.sheet.tables.table import Reading

_JOINED_ROWS = words.pattern(r".*([,;\t]).*(?:\n.*\1 ?-?\d.*){2}")  # headings, then two rows with numbers


def on_layout(region: Region, regions: list[Region]) -> Iterator[str]:
    cells, grid, header = region.cells, region.cells.grid, region.header
    if others := [name_area(grid, other.cells.area) for other in regions if other is not region]:
        at = name_area(grid, region.area)
        yield tr("The table is at {at}. Left out around it: {others}.", at=at, others=listed(others))
    if header.start:
        yield tr("Left out above the header: {rows}.", rows=_describe_rows(cells, np.arange(header.start)))
    is_mixed = np.any(cells.kinds[:, 0] == TEXT) and np.any(cells.kinds[:, 0] == NUMBER)
    rows = name_rows(grid, cells.rows[header or range(1)].tolist())
    if not header and (is_mixed or holds_years(cells, 0)):
        yield tr("No header was found, so {row} is data; header=yes reads it as headings.", row=rows)
    if len(header) > 1:
        yield tr("The header is {rows}.", rows=rows)
    if header and np.isfinite(cells.numbers[:, header]).any():
        yield tr("The numbers in {rows} were read as headings; header=no reads them as data.", rows=rows)


def on_rows(body: CellKinds, rows: RowKinds) -> Iterator[str]:
    for chosen, message in (
        (rows.summaries, tr_later("Left out as totals or other figures: {rows}.")),
        (rows.excluded, tr_later("Left out as asked, or as a test account: {rows}.")),
        (rows.repeats, tr_later("Left out as repeated headings: {rows}.")),
        (rows.remarks, tr_later("Left out as notes: {rows}.")),
    ):
        if chosen.any():
            yield tr(message, rows=_describe_rows(body, chosen.nonzero()[0]))


def _describe_rows(cells: CellKinds, rows: Ints) -> str:
    """`rows 61, 62 (Total; Average)`."""
    kinds = cells.kinds[:, rows[:3]]
    columns = ((kinds != BLANK) * 1 + (kinds == TEXT)).argmax(axis=0)
    labels = list(map(cells.text, columns.tolist(), rows.tolist()))
    shown = tr("; ").join([*map(shortened, labels), *(["…"] if len(rows) > len(labels) else [])])
    return tr("{rows} ({labels})", rows=name_rows(cells.grid, cells.rows[rows].tolist()), labels=shown)


def on_columns(unused: list[Field], reading: Reading) -> Iterator[str]:
    left_out: dict[Role, list[Field]] = {}
    for field in unused:
        if field.heading or field.role is not Role.EMPTY:
            left_out.setdefault(Role.VALUES if reading.columns else field.role, []).append(field)
    for role, found in left_out.items():
        reason = tr("not chosen") if role is Role.VALUES else tr(role.value)
        names = listed([shortened(field.name, 60) for field in found])
        note = tr("Columns left out as {reason}: {names}.", reason=reason, names=names)
        if role is Role.TEXT and reading.job == "cluster" and not all(it.identifies for it in found):
            note = tr("{note} To cluster on text, name it in categories.", note=note)
        yield note


def on_answers(used: list[Field], categories: list[Field], gaps: list[str]) -> Iterator[str]:
    if names := listed([shortened(field.name) for field in categories]):
        yield tr("Answers in no known order were read as categories in {names}.", names=names)
    if gaps:
        yield tr("Read as codes for no answer: {codes}.", codes=listed(gaps))
    if answers := listed([shortened(field.name) for field in used if field.is_answer]):
        yield tr(
            "Answers were read as numbers (no or no tick 0, yes 1, a scale 1 to 5) in {names}; "
            "exclude leaves a column out.",
            names=answers,
        )


def on_decimal_marks(data: CellKinds, used: list[Field], shown: int) -> Iterator[str]:
    if not shown & COMMA:
        return
    if mixed := [field.name for field in used if marks_shown(data.traits[field.index]) == BOTH]:
        yield tr("Both decimal points and decimal commas were read in {names}.", names=listed(mixed))
    elif shown == COMMA and any(np.any(data.traits[field.index] & AMBIGUOUS) for field in used):
        yield tr("Commas were read as decimal marks, and points as marks between thousands.")


def ask_decimal_mark(data: CellKinds, used: list[Field], guesses: dict[int, int], doubts: Doubts) -> None:
    for column in [field.index for field in used if field.index in guesses][:1]:
        row = int(np.argmax(data.traits[column] & AMBIGUOUS))
        doubt = tr(
            "{text!r} in {cell} can be read two ways, with decimal=point or decimal=comma",
            text=data.text(column, row),
            cell=data.name_cell(column, row),
        )
        doubts.suggest(doubt, "decimal", "comma" if guesses[column] == COMMA else "point")


def on_hidden_rows(data: CellKinds) -> Iterator[str]:
    hidden = data.grid.hidden_rows
    if hidden and (count := int(np.isin(data.rows, np.fromiter(hidden, np.intp, len(hidden))).sum())):
        yield tr("Included though hidden or filtered out: {rows}.", rows=counted(count, "row"))


def no_numbers(grid: Grid, bounds: Area) -> KMeansError:
    for cell in grid.uncomputed:
        if bounds.holds(*cell) or bounds == grid.area:
            return _not_computed(grid, *cell)
    lines = [cell_text(cell) for cell in grid.column(bounds.left, bounds.top, bounds.top + 3).cells()]
    if _JOINED_ROWS.fullmatch("\n".join(line[:200] for line in lines)):
        return KMeansError("each row is in one cell; split them in Excel with Data, Text to Columns")
    if grid.sheet is None:
        return KMeansError("the range holds no numbers; choose the cells of the table")
    place = repr(grid.sheet) if bounds == grid.area else name_area(grid, bounds)
    return KMeansError("{place} holds no table of numbers", place=place)


def _not_computed(grid: Grid, row: int, column: int) -> KMeansError:
    cell = grid.name_cell(row, column)
    return KMeansError(
        "the formula in {cell} has no stored value; open and save the workbook in Excel first", cell=cell
    )


def check_computed(
    region: Region, data: CellKinds, fields: list[Field], used: list[Field], ours: list[Area], named: bool
) -> None:
    """A formula with no stored value looks like a blank, and would pass for a missing score."""
    grid = data.grid
    if not grid.uncomputed:
        return
    top, left, bottom, right = extent(region, data, fields)
    matter = {field.place for field in used}
    if not named:
        known = {field.place for field in fields if field.role is not Role.EMPTY or field.identifies}
        known |= {f.place for f in fields if words.TOTAL.search(f.words) or words.RANK.search(f.words)}
        matter |= set(range(left, right)) - known
    not_data = set(region.body.rows.tolist()) - set(data.rows.tolist())
    for row, column in grid.uncomputed:
        is_ours = any(area.holds(row, column) for area in ours)
        if column in matter and top <= row <= bottom and row not in not_data and not is_ours:
            raise _not_computed(grid, row, column)


def no_columns(grid: Grid, bounds: Area, fields: list[Field], job: str) -> KMeansError:
    if not any(field.numbers for field in fields):
        error = no_numbers(grid, bounds)
        if job == "cluster" and len(fields) > 1 and not grid.uncomputed:
            return KMeansError("{error}; to cluster on text, name it in categories", error=error)
        return error
    found = listed([tr("{name} ({role})", name=shortened(it.name), role=tr(it.role.value)) for it in fields])
    return KMeansError(
        "no column of numbers is left to use among {found}; name the columns you want", found=found
    )


def check_field_counts(region: Region, data: CellKinds) -> None:
    """In a text file, a delimiter too many moves every later value into the wrong column."""
    counts = data.grid.field_counts
    rows = region.cells.rows[region.header].tolist()
    if not rows or rows[-1] >= len(counts):
        return
    surplus = data.kinds[data.columns >= max(counts[row] for row in rows)].any(axis=0)
    if surplus.any():
        raise KMeansError(
            "row {row} has more fields than the header; "
            "put quotes round any value that holds {delimiter!r}, or add the missing heading",
            row=data.rows[surplus.argmax()] + 1,
            delimiter=data.grid.delimiter,
        )
