"""When clustering: which columns measure something."""

import numpy as np

from xl_kmeans.core.base.messages import listed, tr, tr_later
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.cell_values import cell_text
from xl_kmeans.sheet.cells.ownership import result_index
from xl_kmeans.sheet.tables import answers, words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.cell_names import shortened
from xl_kmeans.sheet.tables.codes import find_code
from xl_kmeans.sheet.tables.curved_columns import find_grade_results
from xl_kmeans.sheet.tables.entries import units_in
from xl_kmeans.sheet.tables.fields import Field, Role, with_role
from xl_kmeans.sheet.tables.named_columns import columns_headed, references
from xl_kmeans.sheet.tables.question import Doubts, name_list
from xl_kmeans.sheet.tables.redundant_columns import mark_redundant
from xl_kmeans.sheet.tables.table import ModelColumns, Reading
from xl_kmeans.sheet.tables.unmarked_clusters import find_cluster_results, is_unrounded, may_be_labels

_SAMPLE_CELLS = 60
_FEWEST_QUESTIONS = 4
_BEFORE_NUMBER = words.pattern(r"(?<=[^\W\d]) (?=\d)")
_MIXED = tr_later("{name} mixes {units} (to use it, convert it to one unit)")
_UNRANKED = tr_later("{names} look like answers in no known order (if they are not wanted, exclude them)")
_BLANKS = tr_later("{name} counts blank cells as 0 (if they are not, name the columns)")
_CODE = tr_later("{name} looks like an identifier or a date (if not, list it with the others in columns)")
_RESULT = tr_later("{name} looks like an earlier result (if not, list it with the others in columns)")
_GROUPING = tr_later("{name} looks like an earlier grouping (if not, list it with the others in columns)")


def mark_answers(data: CellKinds, fields: list[Field], model: ModelColumns | None, bounds: Area) -> None:
    """A model says which columns hold answers, as one new row cannot."""
    if model:
        is_bare = bounds.width == len(model.names) and not any(field.heading for field in fields)
        for names in (model.answers, model.ticks):
            by_place = [it for it in fields if is_bare and model.names[it.place - bounds.left] in names]
            for field in by_place or columns_headed(fields, names):
                field.role, field.is_answer, field.is_ticked = Role.VALUES, True, names is model.ticks
    unknown = with_role(fields, Role.TEXT, Role.MOSTLY_TEXT, Role.VALUES)
    unknown = [field for field in unknown if field.heading and not (field.is_answer or field.identifies)]
    for field in (field for field in unknown if data.counts[1, field.index]):
        field.is_answer = answers.holds_answers(data.sample, field.index)
        if field.is_answer or answers.holds_durations(data.sample, field.index):
            field.role = Role.VALUES
    for field in [] if model else answers.find_ticks(data, unknown):
        field.role, field.is_answer, field.is_ticked = Role.VALUES, True, True


def are_bare_answers(cells: CellKinds, model: ModelColumns, bounds: Area) -> bool:
    """Whether new rows lack headings, though the first holds words that could be taken for them."""
    first, in_words = cells.part(rows=slice(1)), model.answers + model.ticks
    places = cells.columns.tolist() if bounds.width == len(model.names) else []
    return any(
        name in in_words and first.text(at, 0) != name and answers.answers_in(first, at)[0] >= 0
        for at, name in enumerate(model.names[place - bounds.left] for place in places)
    )


def find_measurements(
    data: CellKinds, fields: list[Field], categories: list[Field], reading: Reading, doubts: Doubts
) -> list[Field]:
    """Leave out constants, copies and totals, and ask about what may be a code or a survey's answers."""
    all_fields, fields = fields, [field for field in fields if not field.is_excluded]
    for field in [] if with_role(fields, Role.VALUES, Role.TEXT) else with_role(fields, Role.LABEL):
        field.role = Role.VALUES
    if reading.model:
        return with_role(fields, Role.VALUES)
    if any(field.words == "response id" for field in all_fields):
        for field in (field for field in fields if words.RESPONSE_DETAIL.fullmatch(field.words)):
            field.role = Role.DETAIL

    def numeric() -> list[Field]:
        return [field for field in with_role(fields, Role.VALUES) if field.numbers and not field.is_answer]

    def exclude(field: Field, doubt: str) -> None:
        doubts.exclude(doubt, references(data.grid, fields, [field]))
        field.role = Role.EXCLUDED

    worded = answers.unranked_answers(data.sample, fields + categories)
    if any(field in categories for field in worded):  # the caller has chosen among the questions
        worded = []
    if len(worded) >= max(_FEWEST_QUESTIONS, 2 * len(numeric())):  # they are the survey
        for field in worded:
            field.role = Role.CATEGORY
    elif worded and not categories:
        doubt = tr(_UNRANKED, names=listed([shortened(field.name) for field in worded]))
        doubts.suggest(doubt, "categories", name_list(references(data.grid, fields, worded)))
    for field in with_role(fields, Role.TEXT, Role.MOSTLY_TEXT):
        cells = data.sample.column(field.index).part(0, _SAMPLE_CELLS).cells()
        parts = [part for cell in cells for part in _BEFORE_NUMBER.split(cell_text(cell))]  # `2 h 30 min`
        units, are_varied = units_in(parts), len(set(cells)) > 0.4 * len(cells)
        if are_varied and 1 < len(units) < 5 and units.total() > 0.8 * len(parts):
            exclude(field, tr(_MIXED, name=field.name, units=listed(sorted(units))))
    for field in [it for it in numeric() if _is_lone_result(data.sample, it)][: len(numeric()) - 1]:
        exclude(field, tr(_RESULT, name=field.name))
    ends = data.extremes
    constant = [field for field in numeric() if ends[field.index][0] == ends[field.index][1] < np.inf]
    for field in constant if len(constant) < len(with_role(fields, Role.VALUES)) else []:
        field.role = Role.CONSTANT
    has_categories = bool(categories or worded)
    while left := numeric():  # each round sees the table as it will be once the suggestion is pasted
        mark_redundant(data.sample, left)
        if len(with_role(fields, Role.VALUES)) + has_categories < 2:
            break
        code = find_code(data.sample, fields, numeric())
        found = [code] if code else find_cluster_results(data.sample, all_fields)
        found = found or find_grade_results(data.sample, numeric())
        if not (doubtful := [field for field in found if not field.is_excluded]):
            break
        for field in left:
            field.role = Role.VALUES
        for field in doubtful:
            message = _CODE if code else _GROUPING if may_be_labels(data.sample, field) else _RESULT
            exclude(field, tr(message, name=field.name))
    if reading.missing == "partial":
        _ask_about_blanks(data.sample, left, doubts)
    return with_role(fields, Role.VALUES)


def _is_lone_result(data: CellKinds, field: Field) -> bool:
    """Our Cluster or Distance without the other. Unlike a measured distance, ours is not rounded."""
    at, numbers = result_index("cluster", field.heading), data.numbers[field.index]
    if at == 1:
        return is_unrounded(numbers)
    return at == 0 and np.nanmin(numbers, initial=2) == 1


def _ask_about_blanks(data: CellKinds, numeric: list[Field], doubts: Doubts) -> None:
    """A pivot table, with its total last, has no zeros: it leaves a blank where there was nothing to add."""
    if numeric and numeric[-1].role is Role.TOTAL:
        parts = data.numbers[[field.index for field in numeric[:-1]]]
        if np.isnan(parts).mean() > 0.05 and parts.all() and np.nanmax(parts) > 10:
            doubts.suggest(tr(_BLANKS, name=numeric[-1].name), "missing", "zero")
