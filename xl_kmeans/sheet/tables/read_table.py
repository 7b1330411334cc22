"""From a grid of cells to a table: find it, classify its rows, then its columns, then read the values."""

import itertools
import math
from collections.abc import Container
from dataclasses import replace

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats
from xl_kmeans.core.base.limits import MAX_COLUMNS
from xl_kmeans.core.base.messages import KMeansError
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.cell_values import ERROR_CODES, cell_text
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.tables import feedback, words
from xl_kmeans.sheet.tables.answers import answers_in, drop_codes_for_no_answer, drop_words_for_no_value
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.data_rows import classify_rows
from xl_kmeans.sheet.tables.decimals import BOTH, MARKS, marks_shown, settle_numbers
from xl_kmeans.sheet.tables.earlier_results import own_cells
from xl_kmeans.sheet.tables.entries import AMBIGUOUS, BLANK, EXCUSED, NUMBER, PERCENT, TEXT, counted_as_number
from xl_kmeans.sheet.tables.fields import (
    Field,
    Role,
    assign_roles,
    extent,
    mark_passed_over,
    name_fields,
    with_role,
)
from xl_kmeans.sheet.tables.gradebook import Gradebook
from xl_kmeans.sheet.tables.header import read_headings
from xl_kmeans.sheet.tables.hidden_dates import without_dates
from xl_kmeans.sheet.tables.measurements import are_bare_answers, find_measurements, mark_answers
from xl_kmeans.sheet.tables.named_cells import excluded_rows, mark_excused
from xl_kmeans.sheet.tables.named_columns import columns_headed, find_column, find_columns, spelt_here
from xl_kmeans.sheet.tables.question import Doubts
from xl_kmeans.sheet.tables.regions import Region, choose_region, find_regions, refuse_several
from xl_kmeans.sheet.tables.stated_around import lines_around
from xl_kmeans.sheet.tables.stated_marks import StatedRows, already_stated, read_stated, rows_above_header
from xl_kmeans.sheet.tables.table import Labels, ModelColumns, Reading, Table, UnusedColumn

_SAMPLE_ROWS = 2_000
_FIRST_COLUMNS = 6


@np.errstate(all="ignore")  # cells may hold 1e308 or infinity; a rule that overflows just does not apply
def read_table(
    grid: Grid, reading: Reading, *, within: Area | None = None, around: tuple[int, int] | None = None
) -> Table:
    ours = own_cells(grid, within)
    selected = (area for area in grid.tables if around and len(grid.tables) > 1 and area.holds(*around))
    bounds = within or next(selected, grid.area)
    cells = CellKinds.of(grid, bounds, ours)
    if reading.model and reading.header == "auto" and are_bare_answers(cells, reading.model, bounds):
        reading = replace(reading, header="no")
    regions = _regions_to_read(cells, reading, bounds, ours, chosen=grid.sheet is None or within is not None)
    region = choose_region(regions, around)
    if within is None:  # Excel tables may touch, with nothing in the cells to show where one ends
        refuse_several(grid, [area for area in grid.tables if area.overlap(region.area)])

    stated, shown = MARKS[reading.decimal], marks_shown(region.body.traits[region.body.numeric])
    guessed_marks = settle_numbers(region.body, stated, shown)
    headings = read_headings(region.cells, region.header)
    fields = name_fields(region.cells, headings)
    headed = any(field.heading for field in fields)
    doubts = Doubts(reading.exclude or ())
    mark_excused(region.body, reading.excused or ())
    excluded, excluded_names = excluded_rows(region.body, fields, reading.exclude or ())
    above = rows_above_header(cells, region) if reading.job == "grade" else StatedRows(None, None)
    known = already_stated(region.body, fields, above) if reading.job == "grade" else set()
    rows = classify_rows(region, _identifying(region.body, fields, headed), excluded, known, reading, doubts)
    data = region.body.part(rows=rows.is_data)
    if not len(data.rows):
        raise feedback.no_numbers(grid, bounds)
    feedback.check_field_counts(region, data)
    assign_roles(data, fields, headed)
    mark_passed_over(fields, [region.body.part(rows=rows.summaries), *filter(None, above)])
    label_columns = [find_column(grid, fields, name) for name in reading.label_columns]
    weight_columns = [find_column(grid, fields, name) for name in reading.weight_columns]
    extras = label_columns + weight_columns
    candidates = [field for field in fields if field not in extras]
    keeps_codes = reading.job == "grade" or (reading.model and reading.model.knows_codes)
    no_answers = {} if keeps_codes else drop_codes_for_no_answer(data, candidates)
    if reading.job == "grade":
        inside = (
            None if at is None else region.body.part(rows=slice(at, at + 1))
            for at in (rows.full_marks, rows.weights)
        )
        read_stated(
            data, fields, StatedRows(*(row or other for row, other in zip(inside, above, strict=True)))
        )
    else:
        mark_answers(data, candidates, reading.model, bounds)
    no_values = drop_words_for_no_value(data, candidates) if reading.missing == "partial" else []
    for field in find_columns(grid, fields, excluded_names):
        field.is_excluded = True
    named = _named_columns(grid, fields, candidates, reading)
    if named is None and not headed and not with_role(fields, Role.TEXT):
        named, reading = with_role(candidates, Role.VALUES), replace(reading, weighted=True)  # bare numbers
    gradebook = None
    if reading.job == "grade":
        gradebook = Gradebook(
            data, candidates, named, reading, doubts, lines_around(cells, region, regions, data)
        )
        used = gradebook.scores
    else:
        asked = label_columns[: reading.category_count]
        used = find_measurements(data, candidates, asked, reading, doubts) if named is None else named
        if grid.hides_dates and not (reading.columns or reading.model):
            used = without_dates(data, [it for it in used if not it.is_excluded], fields, doubts)
    categories = with_role(fields, Role.CATEGORY)
    label_columns, extras = categories + label_columns, categories + extras
    for field in fields:
        field.role = Role.EXCLUDED if field.is_excluded else field.role
    feedback.check_computed(region, data, fields, used + extras, ours, named=bool(reading.columns))
    if not used and (gradebook or not (label_columns or doubts.suggests("categories"))):
        raise feedback.no_columns(grid, bounds, fields, reading.job)
    if len(used) > MAX_COLUMNS:
        raise KMeansError("the table has over {n:,} columns of numbers, the limit; name fewer", n=MAX_COLUMNS)

    feedback.ask_decimal_mark(data, used + weight_columns, guessed_marks, doubts)
    columns = [_read_numbers(data, field, stated) for field in used]
    values = np.stack(columns, axis=1) if used else np.empty((len(data.rows), 0))
    traits = data.traits[[field.index for field in used]].T
    taken = set(used)
    unused = [field for field in fields if field not in taken and field not in extras]
    notes = [
        *(note() for note in grid.notes),
        *feedback.on_layout(region, regions),
        *feedback.on_rows(region.body, rows),
        *feedback.on_columns([it for it in unused if not gradebook or it is not gradebook.total], reading),
        *feedback.on_answers(used, categories, [*(f"{code:.0f}" for code in no_answers), *no_values]),
        *([] if stated else feedback.on_decimal_marks(data, used, shown)),
        *feedback.on_hidden_rows(data),
    ]
    table = Table(
        grid=grid,
        area=extent(region, data, fields),
        header_row=headings.row,
        rows=data.rows,
        names=tuple(field.name for field in used),
        columns=tuple(field.place for field in used),
        values=values,
        unreadable=_find_unreadable(data, used, values),
        percent=(traits & PERCENT).astype(bool),
        full_marks=tuple(field.full_marks for field in used),
        label_columns=tuple(_read_labels(data, field, reading.model) for field in label_columns),
        category_count=len(categories) + reading.category_count,
        weight_columns=tuple(_read_numbers(data, field, stated) for field in weight_columns),
        identity=_identity([field for field in fields if field not in taken]),
        notes=tuple(notes),
        decimal=next((name for name, mark in MARKS.items() if mark == (stated or shown)), "auto"),
        excused=(traits & EXCUSED).astype(bool) if gradebook and np.any(traits & EXCUSED) else None,
        ticks=tuple(field.name for field in used if field.is_ticked),
        answers=tuple(field.name for field in used if field.is_answer and not field.is_ticked),
        no_answers=no_answers,
        fields=tuple(fields),
        unused=() if gradebook else _unused_columns(data, unused, guessed_marks),
    )
    table = gradebook.described(table) if gradebook else table
    doubts.ask()
    return table


@np.errstate(all="ignore")
def holds_table(grid: Grid) -> bool:
    """Whether the top of a sheet has more than prose, a few settings or loose numbers."""
    cells = CellKinds.of(grid, grid.area._replace(bottom=grid.area.top + _SAMPLE_ROWS))
    if not np.any(cells.kinds == NUMBER):
        return bool(grid.uncomputed) or grid.area.height > _SAMPLE_ROWS
    return any(region.is_table for region in find_regions(cells, "auto", frozenset()))


def row_name(table: Table, index: int) -> str:
    """The name or number of a data row, or "" if it has none."""
    cells = [table.grid.cell(int(table.rows[index]), column) for column in table.identity]
    return " ".join(" ".join(map(cell_text, cells)).split())


def _regions_to_read(
    cells: CellKinds, reading: Reading, bounds: Area, ours: list[Area], chosen: bool
) -> list[Region]:
    if not np.any(cells.kinds == NUMBER):
        if reading.job == "grade" or not len(cells.rows):
            raise feedback.no_numbers(cells.grid, bounds)
        return find_regions(cells, "no" if reading.header == "no" else "yes", frozenset())
    if chosen and cells.kinds.max() == NUMBER:  # a plain array of numbers is one table, whatever its gaps
        bridges = frozenset(range(cells.area.left, cells.area.right))
    else:
        taken = (column for area in ours for column in range(area.left, area.right))
        bridges = frozenset(taken) | {column for _, column in cells.grid.uncomputed}
    return find_regions(cells, reading.header, bridges)


def _identifying(body: CellKinds, fields: list[Field], headed: bool) -> Bools:
    """The columns of names and IDs: by their headings, or by their numbers if they are among the first."""
    found = np.array([field.identifies for field in fields])
    trial = [replace(field) for field in fields[:_FIRST_COLUMNS]]
    if headed:
        assign_roles(body.part(slice(_FIRST_COLUMNS)), trial, headed)
    found[[field.index for field in with_role(trial, Role.IDENTIFIER)]] = True
    return found


def _named_columns(
    grid: Grid, fields: list[Field], candidates: list[Field], reading: Reading
) -> list[Field] | None:
    """Those that the caller names, or else a model's."""
    wanted = spelt_here(reading.model.names, reading.model.full_marks, fields) if reading.model else ()
    named = find_columns(grid, fields, reading.columns) if reading.columns else columns_headed(fields, wanted)
    if not reading.columns and not 0 < len(named) == len(wanted):
        return None
    return [field for field in named if field in candidates and not field.is_excluded]


def _unused_columns(data: CellKinds, fields: list[Field], unsure: Container[int]) -> tuple[UnusedColumn, ...]:
    def measured(field: Field) -> Floats | None:
        numbers, cells = data.numbers[field.index], np.count_nonzero(data.kinds[field.index])
        is_measurement = field.role in (Role.VALUES, Role.CONSTANT, Role.COPY, Role.TOTAL, Role.EXCLUDED)
        is_known = 2 * field.numbers > cells and field.index not in unsure and not np.isinf(numbers).any()
        return numbers if is_measurement and is_known and not field.identifies else None

    shown = [field for field in fields if field.role not in (Role.EMPTY, Role.STRAY, Role.RESULT)]
    return tuple(UnusedColumn(it.name, it.place, measured(it), it.identifies) for it in shown)


def _identity(fields: list[Field]) -> tuple[int, ...]:
    filled = [field for field in fields if field.role in (Role.TEXT, Role.IDENTIFIER, Role.MOSTLY_TEXT)]
    texts = [field for field in filled if field.role is not Role.IDENTIFIER]
    names = [field for field in texts if words.NAME.search(field.words)]
    numbers = [field for field in filled if field.identifies]
    numbers.sort(key=lambda field: not words.OWN_NUMBER.search(field.words))
    others = [field for field in filled if not words.CATEGORY.search(field.words)]
    return tuple(field.place for field in names[:2] or numbers[:1] or others[:1])


def _read_numbers(data: CellKinds, field: Field, stated_mark: int) -> Floats:
    if field.is_ticked:
        is_chosen = (data.kinds[field.index] == TEXT) & np.isnan(answers := answers_in(data, field.index))
        return np.where(data.kinds[field.index] == BLANK, 0.0, np.where(is_chosen, 1.0, answers))
    if field.is_answer:
        return answers_in(data, field.index)
    if not field.numbers:
        return _dates_or_truths(data, field)
    numbers, traits = data.numbers[field.index], data.traits[field.index]
    if stated_mark:  # text with the other mark is unreadable
        numbers = np.where(traits & (BOTH | AMBIGUOUS) == BOTH & ~stated_mark, np.nan, numbers)
    if math.inf in map(abs, data.extremes[field.index]):
        cell = data.name_cell(field.index, int(np.isinf(numbers).argmax()))
        raise KMeansError("the value in {cell} is infinite; correct it or leave the cell blank", cell=cell)
    return numbers


def _find_unreadable(data: CellKinds, fields: list[Field], values: Floats) -> Bools:
    unreadable = np.isnan(values)
    for at in np.flatnonzero(unreadable.any(axis=0)).tolist() if unreadable.any() else ():
        # In a column with no numbers, words such as `NA` have the kind TEXT but mean "missing".
        are_gaps = fields[at].is_answer or (not fields[at].numbers and unreadable[:, at].all())
        unreadable[:, at] &= not are_gaps and np.isin(data.kinds[fields[at].index], (TEXT, NUMBER))
    return unreadable


def _read_labels(data: CellKinds, field: Field, model: ModelColumns | None) -> Labels:
    cells = data.column(field.index).cells()
    texts = {cell: "" if cell in ERROR_CODES else " ".join(cell_text(cell).split()) for cell in set(cells)}
    # As in Excel's filters, case does not count. The spelling that sorts first names the level.
    key = str if model and model.heeds_case else str.casefold
    spellings = {key(text): text for text in sorted(texts.values(), reverse=True) if text}
    levels = tuple(sorted(spellings.values()))
    numbering = {key(level): code for code, level in enumerate(levels)}
    codes = {cell: numbering.get(key(text), -1) for cell, text in texts.items()}
    return Labels(field.name, levels, np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells)))


def _dates_or_truths(data: CellKinds, field: Field) -> Floats:
    """A column with no numbers that the caller asked for by name, or one of durations."""
    cells = data.column(field.index).cells()
    texts = set(itertools.compress(cells, (data.kinds[field.index] == TEXT) & ~data.excused(field.index)))
    counted = {cell: counted_as_number(cell) for cell in texts}
    others = {cell_text(cell).strip().lower() for cell in texts - set(ERROR_CODES)} - words.MISSING
    if others and set(counted.values()) == {None}:
        raise KMeansError("the column {name!r} holds no numbers; choose other columns", name=field.name)
    return np.array(list(map(counted.get, cells)), dtype=np.float64)
