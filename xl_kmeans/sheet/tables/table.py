"""A table that has been read, and the options for reading one."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from xl_kmeans.core.base.arrays import Bools, Floats, Ints
from xl_kmeans.core.base.language import current_language
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.grid import Grid

if TYPE_CHECKING:
    from xl_kmeans.sheet.tables.fields import Field


@dataclass(frozen=True)
class ModelColumns:
    """What a frozen model knows about its columns, which a few new rows cannot show."""

    names: tuple[str, ...]
    full_marks: tuple[float, ...] = ()  # for the columns whose full marks the new rows do not state
    total: tuple[str, float] | None = None  # the name of the course total, and what it is out of
    ticks: tuple[str, ...] = ()  # the columns in which a blank is 0
    answers: tuple[str, ...] = ()  # the columns of answers in words
    knows_codes: bool = False  # the model itself says which numbers stand for no answer
    heeds_case: bool = False  # it has groups or levels, such as `7a` and `7A`, that only case tells apart


@dataclass(frozen=True)
class Reading:
    job: str = "cluster"  # or "grade", which also leaves out totals and ranks, and looks for full marks
    header: str = "auto"  # or "yes", "no"
    decimal: str = "auto"  # or "point", "comma"
    columns: tuple[str, ...] | None = None  # headings, letters, or spans of letters such as "D:G"
    exclude: tuple[str, ...] | None = None  # likewise, or the label of a row
    label_columns: tuple[str, ...] = ()  # columns wanted as labels, not as values: `by`, `categories`
    category_count: int = 0  # how many of those, from the first, are clustered on
    weight_columns: tuple[str, ...] = ()  # columns wanted as numbers, not as values: `row_weights`
    model: ModelColumns | None = None
    full_marks: tuple[float, ...] | None = None  # as given: one for all the scores, or one for each
    missing: str = "skip"
    is_missing_given: bool = False
    excused: tuple[str, ...] | None = None  # more words for work that a student was let off
    weighted: bool = False  # whether the caller weighs the scores, so that the sheet's total is not wanted
    total: str = "auto"  # "yes" takes the sheet's total as typed, and "no" works it out again
    drops: bool = False  # whether the caller drops scores: the total is not wanted, but stated weights are
    score_count: int = 0  # how many scores the caller's full marks or weights are for; 0 if they do not say

    @property
    def wants_total(self) -> bool:
        return not (self.weighted or self.drops or self.model)

    @property
    def takes_all(self) -> bool:
        """Whether nothing is said about where the table is, or which of its columns are wanted."""
        names_some = self.columns or self.exclude or self.label_columns or self.weight_columns
        return self.header == "auto" and not names_some


@dataclass(frozen=True, eq=False)
class Labels:
    """A column read as text."""

    name: str
    levels: tuple[str, ...]  # sorted, so that row order changes nothing
    codes: Ints  # (rows,) index into `levels`; -1 where blank


@dataclass(frozen=True, eq=False)
class CourseTotal:
    """The sheet's own total of all the scores."""

    name: str
    percentages: Floats  # (rows,) NaN where the sheet has none
    out_of: float = 100.0  # in the units of its cells
    is_adjusted: bool = False  # by a rule that weights cannot express, such as a resit or a penalty


@dataclass(frozen=True, eq=False)
class UnusedColumn:
    """A column of the table that takes no part in the fit."""

    name: str
    place: int  # on the sheet
    numbers: Floats | None  # (rows,) if it holds measurements; None for text, dates, identifiers and codes
    identifies: bool  # whether its heading is that of a name or an ID


@dataclass(frozen=True, eq=False)
class Table:
    grid: Grid
    area: Area  # from the first header row to the last data row, over all its columns but our own results
    header_row: int | None  # the lowest row of the header that names a column
    rows: Ints  # the sheet row of each data row; blank, total and note rows are not among them
    names: tuple[str, ...]  # of the columns used; distinct, and made up where there is no heading
    columns: tuple[int, ...]  # the sheet column of each
    values: Floats  # (rows, columns), NaN where missing or unreadable
    unreadable: Bools  # (rows, columns): text that is neither a number nor a word for "missing"
    percent: Bools  # (rows, columns): text such as `85%`, held in `values` as 0.85
    full_marks: tuple[float | None, ...]  # when grading, a number for each column; 0 is extra credit
    label_columns: tuple[Labels, ...] = ()  # a survey's answers, then `Reading.label_columns`
    category_count: int = 0  # how many of those, from the first, are clustered on
    weight_columns: tuple[Floats, ...] = ()  # in the order of the reading; NaN where not a number
    identity: tuple[int, ...] = ()  # the sheet columns that best identify a row: a name, else a number
    notes: tuple[str, ...] = ()  # everything left out or assumed, but for the rows with gaps in `values`
    decimal: str = "auto"  # "point" or "comma" where the table's text shows which it uses
    excused: Bools | None = None  # (rows, columns): work that a student was let off; NaN in `values`
    weights: tuple[float, ...] | None = None  # as the sheet states them, or as its total implies
    states_points: bool = False  # whether the sheet gives the points possible, which then weigh the scores
    total: CourseTotal | None = None
    ticks: tuple[str, ...] = ()  # the columns in which a blank was read as 0
    answers: tuple[str, ...] = ()  # the columns in which words were read as numbers
    no_answers: dict[float, tuple[str, ...]] = field(default_factory=dict)  # where 99 was made a gap
    unused: tuple[UnusedColumn, ...] = ()  # when clustering
    fields: "tuple[Field, ...]" = ()  # all its columns, used or not
    language: str = field(default_factory=current_language)  # of its notes, and of all its results
