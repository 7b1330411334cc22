"""What each column of a table is: a measurement, an identifier, a date, or text."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from xl_kmeans.core.base.arrays import Floats
from xl_kmeans.core.base.messages import tr_later
from xl_kmeans.sheet.cells.address import Area, column_letters
from xl_kmeans.sheet.cells.ownership import RESULT_HEADINGS, free_name, result_index
from xl_kmeans.sheet.tables import entries, words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.cell_names import UNHEADED, default_name, in_no_language, origin
from xl_kmeans.sheet.tables.header import Headings
from xl_kmeans.sheet.tables.namesakes import author_of
from xl_kmeans.sheet.tables.regions import Region

RECENT_SERIAL_DATES = (36_526, 55_000)  # 2000 to 2050
# From 1902 and 1927: narrower for headings such as `Enrolled` and `Time`, which may be over measurements.
_SERIAL_DATES = (
    (words.DATE, (1_000, 80_000)),
    (words.PERHAPS_DATE, (10_000, 55_000)),
    (words.TIME, RECENT_SERIAL_DATES),
)
_WRITTEN_DATES = (19_000_101, 21_001_231)
_FEWEST_IN_A_RUN = 5  # fewer whole numbers in a row may be chance
_FEWEST_BY_NUMBERS = 8
_FEW_LEVELS = 12
_MANY = 5_000
_FIRST_CELLS = 60
_BAY = words.pattern(r"'?\d+[A-Za-z]\d+")  # a bay or class such as `2B3`, or `1E2`, which is also a number


class Role(Enum):
    VALUES = tr_later("values")
    CATEGORY = tr_later("categories")
    TEXT = tr_later("text")
    MOSTLY_TEXT = tr_later("mostly text")
    EMPTY = tr_later("empty")
    IDENTIFIER = tr_later("identifiers")
    DATE = tr_later("dates or times")
    STRAY = tr_later("loose cells with no heading")
    CONSTANT = tr_later("the same in every row")
    NOT_A_SCORE = tr_later("not scores")
    TOTAL = tr_later("totals or averages")
    RANK = tr_later("ranks")
    MAXIMUM = tr_later("maximum points")
    RESULT = tr_later("earlier results")
    EXCLUDED = tr_later("asked")
    LABEL = tr_later("labels")
    DETAIL = tr_later("details of the responses")
    FLAG = tr_later("flags")
    COPY = tr_later("copies of other columns")
    UNCOUNTED = tr_later("not needed to give the total")


@dataclass(eq=False)
class Field:
    index: int  # among the columns of the table's `CellKinds`
    place: int  # on the sheet
    heading: str  # as written; it may be blank or repeated
    group: str  # the heading above it, in a header of two rows
    unit: str  # what a row of units says under it
    name: str
    words: str  # the heading as `heading_words` gives it
    role: Role = Role.VALUES
    numbers: int = 0  # how many of its data cells are numbers
    is_answer: bool = False  # it holds words such as Yes and No, which stand for numbers
    is_ticked: bool = False  # its answers are ticks, and a blank is 0
    full_marks: float | None = None  # as the sheet states them
    implied_marks: float | None = None  # as a copy of it in percent shows them
    maxima: "Field | None" = None  # the column that gives each student's own full marks
    weight: float | None = None
    is_weight_unsure: bool = False  # its row may hold other small numbers
    is_computed: bool = False  # a course platform marks it as one of its totals
    is_passed_over: bool = False  # the sheet gives full marks, sums or means for the others only
    is_minor: bool = False  # few students have it, or it looks like a count or a flag
    is_excluded: bool = False

    @cached_property
    def identifies(self) -> bool:
        """Whether its heading is that of a name or an ID."""
        return bool(words.NAME.search(self.words) or words.NUMBER.search(self.words))


def name_fields(cells: CellKinds, headings: Headings) -> list[Field]:
    fields = []
    written = {heading.casefold() for heading in headings.names}
    taken: set[str] = set()
    for index, place in enumerate(cells.columns.tolist()):
        heading, group, unit = headings.names[index], headings.groups[index], headings.units[index]
        name = heading or default_name(place - origin(cells.grid)[1])
        if name.casefold() in taken or (not heading and name.casefold() in written):
            name = free_name(name, taken | written)
        if in_no_language(heading) == UNHEADED.format(letters=column_letters(place)):
            heading = ""  # as in our CSV of a table with no header
        taken.add(name.casefold())
        fields.append(Field(index, place, heading, group, unit, name, words.heading_words(heading)))
    return fields


def assign_roles(data: CellKinds, fields: list[Field], headed: bool) -> None:
    for field, (count, text_count) in zip(fields, data.counts.T.tolist(), strict=True):
        field.numbers = count
        if not count:
            field.role = Role.TEXT if text_count else Role.EMPTY
        elif field.identifies and (
            not words.ALSO_A_MEASURE.search(field.words) or are_whole(numbers_of(data, field))
        ):
            field.role = Role.IDENTIFIER
        elif text_count > count:
            field.role = Role.MOSTLY_TEXT
    first_text = next((field.index for field in fields if field.role is Role.TEXT), None)
    numeric = with_role(fields, Role.VALUES)
    for field in numeric if headed or first_text is not None else ():
        field.role = _role_of_numbers(data, field, headed, first_text, len(numeric) <= 2)
    numeric = with_role(numeric, Role.VALUES)
    has_names = first_text is not None and len(data.rows) >= _FEWEST_IN_A_RUN
    if has_names and len(numeric) > 1 and _is_key_of_names(data, numeric, first_text or 0):
        numeric[0].role = Role.IDENTIFIER
    _mark_copied_results(data, fields)


def mark_passed_over(fields: list[Field], figures: list[CellKinds]) -> None:
    """Mark the columns that the rows of maxima, sums or means leave blank, if they fill two others."""
    covered = {place for it in figures for place in it.columns[np.isfinite(it.numbers).any(axis=1)].tolist()}
    numeric = with_role(fields, Role.VALUES)
    lacking = [field for field in numeric if field.place not in covered]
    for field in lacking if len(numeric) - len(lacking) > 1 else ():
        field.is_passed_over = True


def extent(region: Region, data: CellKinds, fields: list[Field]) -> Area:
    places = [field.place for field in fields if field.heading or field.role is not Role.EMPTY]
    top = region.cells.rows[region.header.start] if region.header else data.rows[0]
    return Area(int(top), places[0], int(data.rows[-1]) + 1, places[-1] + 1)


def numbers_of(data: CellKinds, field: Field) -> Floats:
    numbers = data.numbers[field.index]
    gaps = np.isnan(numbers)
    return numbers[~gaps] if gaps.any() else numbers


def with_role(fields: list[Field], *roles: Role) -> list[Field]:
    return [field for field in fields if field.role in roles]


def are_whole(numbers: Floats) -> bool:
    return bool((numbers == np.rint(numbers)).all())


def is_a_run(numbers: Floats) -> bool:
    """Consecutive whole numbers, in any order."""
    count = len(numbers)
    return bool(count > 1 and numbers.max() == numbers.min() + count - 1 and are_keys(numbers))


def _mark_copied_results(data: CellKinds, fields: list[Field]) -> None:
    """Our columns, pasted where no defined name marks them. They are the user's to keep, but not data."""
    for job, headings in RESULT_HEADINGS.items():
        results, in_order = [result_index(job, it.heading) for it in fields], list(range(len(headings)))
        for start in (index for index, result in enumerate(results) if result == 0):
            ours = fields[start : start + len(headings)]
            if results[start : start + len(headings)] != in_order or not ours[0].numbers:
                continue
            if job == "grade" and author_of(data.grid, data.rows.item(0) - 1, ours[0].place) != "ours":
                continue
            if job == "grade" or is_a_run(np.unique(numbers_of(data, ours[0]))):
                for field in ours:
                    field.role = Role.RESULT


def _role_of_numbers(
    data: CellKinds, field: Field, headed: bool, first_text: int | None, is_one_of_two: bool
) -> Role:
    if headed and not field.heading and 2 * field.numbers < len(data.rows):
        return Role.STRAY
    low, high = data.extremes[field.index]
    if low >= 1_000 and _is_date(data, field, low, high):
        return Role.DATE
    if low % 1 > 0 or high % 1 > 0 or not are_whole((numbers := numbers_of(data, field))[:_MANY]):
        return Role.VALUES
    if _is_code(data, field) or _is_key(field, numbers, headed, first_text, is_one_of_two):
        return Role.IDENTIFIER
    if words.CATEGORY.search(field.words):
        levels = len(np.unique(numbers[:_MANY]))
        if numbers.min() >= 1000 or levels <= max(_FEW_LEVELS, min(len(numbers), _MANY) // 2):
            return Role.LABEL
    return Role.VALUES


def _is_date(data: CellKinds, field: Field, low: float, high: float) -> bool:
    """Numbers such as 20270104; or under a heading that suits them, serial numbers and Unix times."""
    if field.numbers >= _FEWEST_BY_NUMBERS and _WRITTEN_DATES[0] <= low and high <= _WRITTEN_DATES[1]:
        months, days = np.divmod(numbers_of(data, field) % 10_000, 100)
        if np.isin(months, range(1, 13)).all() and np.isin(days, range(1, 32)).all():
            return True
    return not words.NOT_A_DATE.search(field.words) and any(
        start <= low and high <= end
        for heading, serials in _SERIAL_DATES
        if heading.search(field.words)
        for start, end in (serials, _WRITTEN_DATES, (1e9, 2.2e9), (1e12, 2.2e12))
    )


def _is_code(data: CellKinds, field: Field) -> bool:
    """Digits kept as text for the sake of their zeros or their length. `07` alone may be a mark."""
    codes = (data.traits[field.index] & entries.CODE).nonzero()[0]
    if not len(codes):
        return False
    numbers = numbers_of(data, field)
    smallest = codes[data.numbers[field.index, codes].argmin()]
    text = data.text(field.index, smallest)
    first = [data.text(field.index, row) for row in np.flatnonzero(data.kinds[field.index])[:_FIRST_CELLS]]
    bays = list(filter(_BAY.fullmatch, first))
    are_bays = bays == first or (len(set(bays)) > 1 and 3 * len(bays) > len(first))
    if are_bays or "e" in text.lower():
        return are_bays
    width = len(text)
    all_padded = np.count_nonzero(numbers < np.float64(10) ** (width - 1)) <= len(codes)
    return bool(all_padded) and (width > 3 or (width == 3 and is_a_run(numbers)))


def _is_key(field: Field, numbers: Floats, headed: bool, first_text: int | None, is_one_of_two: bool) -> bool:
    """Whether the numbers are row or student numbers, where the heading alone does not tell."""
    count, low, high = len(numbers), numbers.min(), numbers.max()
    leads = field.index == 0 if first_text is None else field.index < first_text
    if words.PERHAPS_NUMBER.search(field.words):
        may_be_keys = (
            low >= 1000 or (count >= _FEW_LEVELS and high > 150) or (leads and count >= _FEWEST_BY_NUMBERS)
        )
        return is_a_run(numbers) or (may_be_keys and are_keys(numbers))
    if words.TELEPHONE.search(field.words):
        return bool(low >= 1e6)
    if leads and not field.heading:
        is_conclusive = headed or count >= _FEWEST_IN_A_RUN or field.index + 1 == first_text
        return (is_conclusive and is_a_run(numbers)) or (low >= 1e5 and are_keys(numbers))
    is_measurement = words.SCORE.search(field.words) or words.MEASURE.search(field.words)
    if count < _FEWEST_IN_A_RUN or (is_measurement and (is_one_of_two or low not in (0, 1))) or high > 1e18:
        return False
    if leads and count >= _FEWEST_BY_NUMBERS and _restart(numbers):
        return True
    if low in (0, 1) and (leads or count >= _FEWEST_BY_NUMBERS):
        # Some rows may have been deleted since they were numbered.
        reach = 1.25 * count if leads and count >= _FEWEST_BY_NUMBERS else count
        is_numbering = high - low < reach and not (is_one_of_two and first_text is None and count < 12)
        return bool(is_numbering) and are_keys(numbers)
    may_count = (leads and first_text is not None) or (low >= 100 and (leads or count >= _FEW_LEVELS))
    if may_count and is_a_run(numbers):
        return True
    # Numbers that are handed out in turn lie close together, for their size.
    is_close = high - low < (low / 20 if count >= _FEWEST_BY_NUMBERS and leads else 3 * count)
    is_long = low >= 1e9 and high < 10 * low and np.mean(numbers % 100 == 0) < 0.5
    return bool(low >= 1e5 and (is_close or is_long)) and are_keys(numbers)


def _is_key_of_names(data: CellKinds, numeric: list[Field], names: int) -> bool:
    """Whether the first are different numbers just before the names, or long and close ones near them."""
    field, numbers, following = numeric[0], numbers_of(data, numeric[0]), numbers_of(data, numeric[1])
    if words.WORK.search(field.words) or words.MEASURE.search(field.words) or not are_keys(numbers):
        return False
    is_close, is_paired = (it.min() >= max(1e4, 20 * np.ptp(it)) for it in (numbers, following))
    if abs(field.index - names) <= 2 and is_close and not is_paired:  # a pair are map coordinates
        return True
    labels = data.sample.column(names).cells()
    precedes = field.index + 1 == names and len(numeric) > 2 and len(numbers) >= _FEWEST_BY_NUMBERS
    return bool(precedes and np.mean(numbers % 10 == 0) < 0.5 and 2 * len(set(labels)) > len(labels))


def _restart(numbers: Floats) -> bool:
    """1, 2, 3 and so on, from 1 again in each class."""
    starts = numbers[:_MANY] == 1
    return bool(0 < starts.mean() < 0.2 and np.all(starts[1:] | (np.diff(numbers[:_MANY]) == 1)))


def are_keys(numbers: Floats) -> bool:
    """Whole numbers, all different."""
    return all(are_whole(it) and np.diff(np.sort(it)).all() for it in (numbers[:_MANY], numbers))
