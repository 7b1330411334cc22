"""Grades as the CSV file that the grade import of Canvas or Moodle takes."""

import csv
import io
import re
import statistics
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from xl_kmeans.core.base.messages import KMeansError, counted, listed, tr
from xl_kmeans.files.write.csv_output import as_text
from xl_kmeans.sheet.cells.address import cell_address, column_letters
from xl_kmeans.sheet.cells.cell_values import Cell, cell_text
from xl_kmeans.sheet.cells.ownership import MAIN_RESULT, UPLOADED
from xl_kmeans.sheet.jobs.outcome import Outcome
from xl_kmeans.sheet.tables.read_table import row_name
from xl_kmeans.sheet.tables.table import Table

PLATFORMS = ("canvas", "moodle")
# What each platform matches students by, best first, with the headings of its own export.
_IDENTIFIERS = {
    "canvas": {"ID": "id", "SIS User ID": "sisuserid", "SIS Login ID": "sisloginid"},
    "moodle": {
        "ID number": "idnumber",
        "Email address": "emailaddress|email",
        "Username": "username",
    },
}
_CANVAS_COLUMNS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
_NUMBER = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?")
_SAME_UNITS = 1.04  # the most that a few edits are taken to move a class's mean, as a ratio


class Upload(NamedTuple):
    content: bytes
    notes: list[str]


def upload_file(outcome: Outcome, platform: str, named: str | None, source: str | None) -> Upload:
    """`named` is the heading of the column that identifies students, where the table's own do not tell.

    `source` is a column whose grades are to be uploaded in place of this run's.
    """
    if outcome.contradicted and source is None:
        raise KMeansError(
            "the earlier grades in {cells} differ from the new ones, and may have been typed or made with "
            "other settings; for the new ones, grade without --upload and upload from that copy; "
            "for the earlier ones as they stand, add --grades {column}",
            cells=outcome.contradicted.a1(),
            column=column_letters(outcome.contradicted.left),
        )
    table = outcome.table
    columns = _columns(table)
    found = _identifiers(columns, platform, named)
    key = _complete(table, found, columns, platform)
    # An export made after an upload has the item, and Canvas then knows it by the number in its heading.
    earlier = (it.heading for it in columns.values() if re.fullmatch(rf"{tr(UPLOADED)} \(\d+\)", it.heading))
    heading, new = _new_grades(outcome, next(earlier, tr(UPLOADED)))
    grades = new if source is None else _standing_grades(table, source)
    texts = {name: columns[place].texts for name, place in found.items()}
    if platform == "canvas":
        if source is not None:
            _check_units(outcome, grades, new)
        rows = _canvas_rows(outcome, columns, texts, heading, grades)
        advice = tr("In the Canvas gradebook choose Import. The grades go to {item!r}.", item=heading)
    else:
        rows = [[key, heading], *([it, grade] for it, grade in zip(texts[key], grades, strict=True) if grade)]
        advice = tr(
            "In Moodle's CSV grade import, map {key!r} to the same user field and {item!r} to a grade item.",
            key=key,
            item=heading,
        )
    notes = [advice, tr("Set the item not to count towards the course total, or the scores count twice.")]
    if source is not None:
        notes.append(tr("The upload has the grades in column {name}, not the new ones.", name=source))
    if ungraded := grades.count(""):
        notes.append(tr("Left out for want of a grade: {students}.", students=counted(ungraded, "student")))
    text = io.StringIO()
    csv.writer(text).writerows([map(as_text, row) for row in rows])
    return Upload(text.getvalue().encode(errors="replace"), notes)


class _Field(NamedTuple):
    heading: str
    texts: list[str]


def _key(heading: str) -> str:
    return re.sub(r"[\s_-]", "", heading).casefold()


def _columns(table: Table) -> dict[int, _Field]:
    """The table's columns that are not scores. A heading may stand a few rows above the first student."""
    grid, found = table.grid, {}
    for place in range(table.area.left, table.area.right):
        above = grid.column(place, table.area.top, int(table.rows[0])).cells()
        heading = None if table.header_row is None else grid.cell(table.header_row, place)
        cells = grid.column(place, 0, table.area.bottom).pick(table.rows).cells()
        if place not in table.columns:
            heading = heading or next(filter(None, above), None)
            found[place] = _Field(cell_text(heading).strip(), [cell_text(cell).strip() for cell in cells])
    return found


def _identifiers(columns: Mapping[int, _Field], platform: str, named: str | None) -> dict[str, int]:
    """The place of each identifier that the table has."""
    keys = {place: _key(field.heading) for place, field in columns.items()}
    places = {
        name: [place for place, key in keys.items() if re.fullmatch(pattern, key)]
        for name, pattern in _IDENTIFIERS[platform].items()
    }
    emails = [
        at
        for at, it in columns.items()
        if any(it.texts) and all(map(_EMAIL.fullmatch, filter(None, it.texts)))
    ]
    headings = set(keys.values())
    is_export = {"student", "section"} <= headings or any(key.startswith("sis") for key in headings)
    if named is not None:
        chosen = [place for place, key in keys.items() if key == _key(named)]
        if not chosen:
            known = listed([field.heading for field in columns.values() if field.heading])
            raise KMeansError(
                "there is no column {name!r} for --id; there are {names}", name=named, names=known
            )
        usual = {"canvas": ("SIS User ID", "SIS Login ID"), "moodle": ("ID number", "Email address")}
        kind = usual[platform][chosen[0] in emails]
        places = {next((name for name, at in places.items() if at == chosen and name != "ID"), kind): chosen}
    elif platform == "moodle":
        places["Email address"] = places["Email address"] or emails
    elif not is_export:
        places["ID"] = []  # only in Canvas's own export is it Canvas's number; another would grade a stranger
    for name, at in places.items():
        if len(at) > 1:
            raise KMeansError(
                "{headings} could each be the {identifier}; name one with --id",
                headings=listed([columns[place].heading for place in at]),
                identifier=name,
            )
    if not any(places.values()):
        raise KMeansError(
            "the table has no column by which {platform} knows its students: {identifiers}; "
            "start from its export, or name the column of student numbers or emails with --id",
            platform=platform.capitalize(),
            identifiers=listed(_IDENTIFIERS[platform]),
        )
    return {name: at[0] for name, at in places.items() if at}


def _complete(table: Table, found: Mapping[str, int], columns: Mapping[int, _Field], platform: str) -> str:
    """The first identifier that every student has, and no two share."""
    refusals = []
    for name, place in found.items():
        refusals.append(next(_faults(table, place, columns[place]), None))
        if refusals[-1] is None:
            return name
        if platform == "canvas" and any(columns[place].texts):  # it tries each in turn, so none may mislead
            break
    raise next(filter(None, refusals))


def _faults(table: Table, place: int, field: _Field) -> Iterator[KMeansError]:
    seen: dict[str, str] = {}
    for row, text in zip(table.rows.tolist(), field.texts, strict=True):
        cell = cell_address(row, place)
        if not text:
            yield KMeansError(
                "{cell} has no {heading}, which the upload needs", cell=cell, heading=field.heading
            )
        elif (other := seen.setdefault(text.casefold(), cell)) != cell:
            yield KMeansError(
                "{one} and {other} have the same {heading}; correct one",
                one=other,
                other=cell,
                heading=field.heading,
            )


def _new_grades(outcome: Outcome, item: str) -> tuple[str, list[str]]:
    """The item's name, and each student's grade as the sheet would show it, typed ones included."""
    column = next(
        (
            it
            for it in sorted(outcome.columns, key=lambda it: not it.is_form)
            if it.result == MAIN_RESULT["grade"]
        ),
        None,
    )
    if column is None:
        raise KMeansError("the upload takes the grade as a number; leave :band out of into")
    rows = outcome.table.rows.tolist()
    grades = [_number(column.cells.cell(row - outcome.area.top), row, column.place) for row in rows]
    return column.heading if column.is_form else item, grades


def _standing_grades(table: Table, source: str) -> list[str]:
    """`source` is a heading or a letter. A letter comes first in capitals, as the refusal suggests one."""
    grid, row = table.grid, table.header_row
    places = [at for at in grid.columns if column_letters(at) == source.strip()] or [
        at for at in grid.columns if row is not None and _key(cell_text(grid.cell(row, at))) == _key(source)
    ]
    cells = [(row, at) for at in places for row in table.rows.tolist()] if len(places) == 1 else []
    grades = [_number(grid.cell(*cell), *cell) for cell in cells]
    if not any(grades):
        raise KMeansError(
            "{name!r} does not name one column of grades; give --grades its letter, such as G", name=source
        )
    return grades


def _number(cell: Cell, row: int, place: int) -> str:
    text = cell_text(cell).strip()
    if text and not isinstance(cell, float) and not _NUMBER.fullmatch(text):
        raise KMeansError(
            "{cell} holds {text!r}, but the upload takes numbers; correct it, or clear it",
            cell=cell_address(row, place),
            text=text,
        )
    return text.replace(",", ".")


def _check_units(outcome: Outcome, standing: list[str], new: list[str]) -> None:
    """Canvas is told what the grades are out of, and a text file does not record that."""
    then, now = (statistics.mean(float(it) for it in grades if it) for grades in (standing, new))
    if "out_of" not in outcome.options and not now / _SAME_UNITS <= then <= now * _SAME_UNITS:
        raise KMeansError(
            "those grades may not be out of {out_of:g}; say what they are out of with --out-of",
            out_of=outcome.facts["out_of"],
        )


def _canvas_rows(
    outcome: Outcome,
    columns: Mapping[int, _Field],
    texts: Mapping[str, list[str]],
    item: str,
    grades: list[str],
) -> list[list[str]]:
    # Canvas passes over a column whose name holds "Final Grade" or "Final Score", as one of its own totals.
    if re.search("(?:Current|Final) (?:Score|Points|Grade)|Override Grade", item):
        raise KMeansError("Canvas ignores a column named {item!r}; give into another one", item=item)
    known = {
        field.heading: field.texts for field in columns.values() if field.heading in ("Student", "Section")
    }
    known.setdefault("Student", [row_name(outcome.table, index) for index in range(len(grades))])
    fields = [{**known, **texts}.get(name, [""] * len(grades)) for name in _CANVAS_COLUMNS]
    possible = ["Points Possible", "", "", "", "", cell_text(float(str(outcome.facts["out_of"])))]
    students = [list(row) for row in zip(*fields, grades, strict=True) if row[-1]]
    return [[*_CANVAS_COLUMNS, item], possible, *students]
