"""The options that say how to read a table, which both jobs take."""

from collections.abc import Mapping
from dataclasses import replace

from xl_kmeans.core.base.language import LANGUAGES, switch_language
from xl_kmeans.core.base.messages import tr_later
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.options import parsing
from xl_kmeans.sheet.options.option import Chosen, Option, with_defaults
from xl_kmeans.sheet.tables.table import Reading
from xl_kmeans.sheet.tables.table_language import language_of_table

_DECLARED = (
    Option(
        "columns",
        tr_later("The columns to use: headings, or letters such as D:G."),
        parsing.names,
        reads_table=True,
        names_columns=True,
    ),
    Option(
        "exclude",
        tr_later("The columns to leave out, by heading or letter. A row can be left out by its label."),
        parsing.names,
        reads_table=True,
        names_columns=True,
    ),
    Option(
        "header",
        tr_later("Whether the table starts with headings."),
        choices=("auto", "yes", "no"),
        reads_table=True,
    ),
    Option(
        "decimal",
        tr_later("The decimal mark of numbers stored as text."),
        choices=("auto", "point", "comma"),
        reads_table=True,
    ),
    Option(
        "by",
        tr_later("A column to group on; each class or region is fitted by itself."),
        parsing.text,
        names_columns=True,
    ),
)
_LANGUAGE = Option(
    "language",
    tr_later("The language of headings, bands, notes and reports. By default, that of the table's headings."),
    choices=("auto", *LANGUAGES),
    reads_table=True,
    default="auto",
)
TABLE_OPTIONS = (*with_defaults(Reading(), _DECLARED), _LANGUAGE)


def switch_to_table_language(
    given: Mapping[str, object], grid: Grid, within: Area | None = None, around: tuple[int, int] | None = None
) -> None:
    """To the `language` among the options, or else that of the table's headings."""
    switch_language(language_of_table(grid, within, around))
    switch_to_asked_language(given)


def switch_to_asked_language(given: Mapping[str, object]) -> None:
    if language := asked_language(given):
        switch_language(language)


def asked_language(given: Mapping[str, object]) -> str | None:
    language = _LANGUAGE.parse(given.get("language"))
    return None if language == "auto" else str(language)


def reading_of(job: str, chosen: Chosen) -> Reading:
    """The extra text columns to read are the categories, then the `by` column."""
    row_weights = chosen.get("row_weights")
    reading = Reading(
        job=job,
        header=chosen["header"],
        decimal=chosen["decimal"],
        columns=chosen["columns"],
        exclude=chosen["exclude"],
        label_columns=(chosen.get("categories") or ()) + ((chosen["by"],) if chosen["by"] else ()),
        category_count=len(chosen.get("categories") or ()),
        missing=chosen["missing"],
        weight_columns=(row_weights,) if isinstance(row_weights, str) else (),
    )
    if job != "grade":
        return reading
    full_marks, weights = chosen["full_marks"], chosen["weights"]
    counts = [len(given) for given in (full_marks, weights) if _is_one_for_each(given)]
    return replace(
        reading,
        full_marks=full_marks,
        weighted=bool(weights),
        total=chosen["total"],
        is_missing_given="missing" in chosen["given"],
        excused=chosen["excused"],
        drops=bool(chosen["drop_lowest"]),
        score_count=max(counts, default=0),
    )


def _is_one_for_each(given: object) -> bool:
    return isinstance(given, tuple) and len(given) > 1 and isinstance(given[0], float)
