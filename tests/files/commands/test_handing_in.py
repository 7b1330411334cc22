"""A registrar's form, the upload files, and the printed sheet."""

import subprocess

import openpyxl
import pytest

from tests.files.commands.edits import CLASS, changed, read_csv, sort_rows, typing, write_csv
from tests.files.formulas.books import book, read
from tests.files.soundness import assert_sound, convert
from tests.support import program
from xl_kmeans import KMeansError, grade, grade_file

GRADED = grade(CLASS)
GRADES = GRADED.grades.tolist()
FORM = [["Name", "Mark", "Letter", *CLASS[0][1:]], *([name, None, None, *it] for name, *it in CLASS[1:])]
STUDENTS = list(enumerate(CLASS[1:], 1))


@pytest.mark.parametrize("into", ["Mark, Letter", "b:number, C:band", " mark ,Letter:letter"])
def test_a_form_is_filled_and_gains_no_column(into, tmp_path):
    path = book(tmp_path / "in.xlsx", {"A1": "Marks for the registrar"}, rows=[[], [], *FORM])
    output = grade_file(path, into=into).output
    assert read(output, "B4:C23") == [list(it) for it in zip(GRADES, GRADED.bands, strict=True)]
    assert read(output, "A3:G3") == [[*FORM[0], ""]]
    assert_sound(output, validate=False)


def test_a_letter_is_not_taken_for_a_students_cell(tmp_path):
    rows = [["Name", "Sex", *CLASS[0][1:], "Mark"], *([it[0], "FM"[n % 2], *it[1:]] for n, it in STUDENTS)]
    output = grade_file(book(tmp_path / "in.xlsx", {}, rows=rows), into="F").output
    assert read(output, "F2:F21") == [[it] for it in GRADES]


def test_a_form_in_a_text_file_is_filled(tmp_path):
    output = grade_file(write_csv(tmp_path / "in.csv", FORM), tmp_path / "out.csv", into="Mark").output
    expected = [[name, f"{GRADES[n - 1]:g}", "", *map(str, it)] for n, (name, *it) in STUDENTS]
    assert read_csv(output) == [FORM[0], *expected]


def test_a_filled_form_is_refreshed_around_what_was_typed(tmp_path):
    first = grade_file(book(tmp_path / "in.xlsx", {}, rows=FORM), into="Mark").output
    again = grade_file(changed(changed(first, typing({"B2": 12})), sort_rows), weights="4,1,1")
    fresh = grade(CLASS, weights="4,1,1").grades.tolist()
    assert read(again.output, "B2:B21") == [[it] for it in [12, *fresh[1:]][::-1]]
    count = sum(old != new for old, new in zip(GRADES[1:], fresh[1:], strict=True))
    assert any(f"{count} grades changed" in note for note in again.notes)


@pytest.mark.parametrize(
    ("cells", "into", "message"),
    [
        ({"B9": 64}, "Mark", "column 'Mark' is not empty, as B9 is filled"),
        ({"B9": "absent"}, "Mark", "B9 is filled"),
        ({"B9": '=IF(D9>100,1,"")'}, "Mark", "B9 is filled"),
        ({}, "Exam", "column 'Exam' is not empty, as F2 is filled"),
        ({}, "Result", "there is no column 'Result' to fill"),
        ({"C1": "Mark"}, "Mark", "columns B, C are each headed 'Mark'"),
        ({}, "Mark, C:grade", "names a column or a result twice"),
        ({"B1": "Mark out of 20"}, "B", "is out of 20, but the grades are out of 100; .* out_of=20"),
        ({"B1": "Mark /20"}, "B", "out_of=20"),
    ],
)
def test_a_column_that_cannot_take_the_grades_is_refused(cells, into, message, tmp_path):
    with pytest.raises(KMeansError, match=message):
        grade_file(book(tmp_path / "in.xlsx", cells, rows=FORM), into=into)
    assert [path.name for path in tmp_path.iterdir()] == ["in.xlsx"]


def canvas_export(path, *more):
    headings = [
        "Student",
        "ID",
        "SIS User ID",
        "SIS Login ID",
        "Section",
        "Essay (11)",
        "Lab (12)",
        "Exam (13)",
    ]
    rows = [[f"Lee, {name}", 500 + n, f"00{n}", f"s{n}", "Lab A", *it] for n, (name, *it) in STUDENTS]
    top = [[*headings, *more[:1]], ["    Points Possible", "", "", "", "", 100, 100, 100, *more[1:]]]
    return write_csv(path, [*top, *([*row, *[""] * len(more[:1])] for row in rows)])


def test_canvas_gets_its_five_columns_and_one_assignment(tmp_path):
    done = grade_file(canvas_export(tmp_path / "in.csv"), upload="canvas")
    assert done.output.name == "in.canvas.csv"
    assert done.output.read_bytes().startswith(
        b"Student,ID,SIS User ID,SIS Login ID,Section,Curved grade\r\n"
    )
    assert read_csv(done.output)[1:] == [
        ["Points Possible", "", "", "", "", "100"],
        *(
            [f"Lee, {it[0]}", f"{500 + n}", f"00{n}", f"s{n}", "Lab A", f"{GRADES[n - 1]:g}"]
            for n, it in STUDENTS
        ),
    ]


def test_an_empty_canvas_assignment_takes_the_grades_in_its_own_points(tmp_path):
    path = canvas_export(tmp_path / "in.csv", "Course (14)", 20)
    with pytest.raises(KMeansError, match="out_of=20"):
        grade_file(path, upload="canvas", into="Course (14)")
    done = grade_file(path, upload="canvas", into="Course (14)", out_of=20)
    expected = ["Course (14)", "20", *(f"{it:g}" for it in grade(CLASS, out_of=20).grades)]
    assert [line[-1] for line in read_csv(done.output)] == expected


def test_a_teachers_own_id_is_not_taken_for_that_of_canvas(tmp_path):
    path = write_csv(tmp_path / "in.csv", [["ID", *CLASS[0]], *([f"0{n}", *row] for n, row in STUDENTS)])
    with pytest.raises(KMeansError, match="with --id"):
        grade_file(path, upload="canvas")
    assert read_csv(grade_file(path, upload="canvas", id="ID").output)[2][:3] == ["Student 1", "", "01"]


def test_moodle_gets_typed_grades_by_email_and_no_row_for_the_ungraded(tmp_path):
    rows = [
        ["Name", "E-Mail-Adresse", *CLASS[0][1:]],
        *([it[0], f"S{n}@example.org", *it[1:]] for n, it in STUDENTS),
    ]
    first = grade_file(book(tmp_path / "in.xlsx", {}, rows=[*rows, ["Away", "away@example.org", 70]])).output
    done = grade_file(changed(first, typing({"G2": 12.5})), upload="moodle")
    expected = [[f"S{n}@example.org", f"{it:g}"] for n, it in enumerate([12.5, *GRADES[1:]], 1)]
    assert read_csv(done.output) == [["Email address", "Curved grade"], *expected]
    assert "Left out for want of a grade: 1 student." in done.notes


NUMBERED = [["ID number", *CLASS[0]], *([f"N{n}", *row] for n, row in STUDENTS)]


def uploaded(path, **options):
    return [float(row[-1]) for row in read_csv(grade_file(path, upload="moodle", **options).output)[1:]]


@pytest.mark.parametrize("kind", ["renamed", "mostly typed", "text"])
def test_both_remedies_for_earlier_grades_work_and_lose_nothing(kind, tmp_path):
    count = 15 if kind == "mostly typed" else 1
    earlier = [*(61.5 + n for n in range(count)), *GRADES[count:]]
    if kind == "text":
        rows = read_csv(grade_file(write_csv(tmp_path / "in.csv", NUMBERED), tmp_path / "out.csv").output)
        rows[1][6] = "61.5"
        path = write_csv(tmp_path / "edited.csv", rows)
    else:
        cells = {f"G{2 + n}": earlier[n] for n in range(count)} | ({"G1": "Agreed"} if count == 1 else {})
        path = changed(grade_file(book(tmp_path / "in.xlsx", {}, rows=NUMBERED)).output, typing(cells))
    with pytest.raises(KMeansError, match=r"grade without --upload .* add --grades G$"):
        grade_file(path, upload="moodle")
    assert uploaded(path, grades="G") == uploaded(path, grades="agreed" if kind == "renamed" else "Grade")
    assert uploaded(path, grades="G") == earlier
    copy = grade_file(path).output
    assert (uploaded(copy), uploaded(copy, grades="G")) == (GRADES, earlier)


@pytest.mark.parametrize("out_of", [70, 120, 150])
def test_canvas_is_not_told_that_other_grades_are_out_of_100(out_of, tmp_path):
    path = grade_file(canvas_export(tmp_path / "in.csv"), tmp_path / "out.csv", out_of=out_of).output
    with pytest.raises(KMeansError, match="--out-of"):
        grade_file(path, upload="canvas", grades="Grade")
    done = grade_file(path, upload="canvas", grades="Grade", out_of=out_of)
    assert read_csv(done.output)[1][-1] == str(out_of)


def test_grades_taken_as_they_stand_are_checked(tmp_path):
    path = grade_file(write_csv(tmp_path / "in.csv", NUMBERED), tmp_path / "out.csv", out_of=20).output
    for options, message in [
        ({"grades": "G"}, "add --upload"),
        ({"upload": "moodle", "grades": "Result"}, "does not name one column"),
        ({"upload": "moodle", "grades": "Band"}, "H2 holds"),
        ({"upload": "canvas", "id": "ID number", "grades": "G"}, "--out-of"),
    ]:
        with pytest.raises(KMeansError, match=message):
            grade_file(path, **options)
    done = grade_file(path, upload="canvas", id="ID number", grades="G", out_of=20)
    assert [float(row[-1]) for row in read_csv(done.output)[1:]] == [20, *grade(CLASS, out_of=20).grades]


@pytest.mark.parametrize(
    ("number", "message"), [("N2", "A3 and A5 have the same"), ("", "A5 has no ID number")]
)
def test_an_upload_needs_each_student_to_be_told_apart(number, message, tmp_path):
    rows = [["ID number", *CLASS[0]], *([number if n == 4 else f"N{n}", *row] for n, row in STUDENTS)]
    with pytest.raises(KMeansError, match=message):
        grade_file(write_csv(tmp_path / "in.csv", rows), upload="moodle")


def test_each_grade_is_printed_on_the_page_of_its_name(tmp_path):
    def form(name, repeats, prepare=lambda sheet: None):
        def arrange(_, sheet):
            sheet.set_column(0, 0, 24)
            prepare(sheet)

        rows = [["Name", *(f"Task {n}" for n in range(3 * repeats))]]
        rows += [
            [f"Student {n}.", *(mark - at % 7 * (n % 3) for at, mark in enumerate(it[1:] * repeats))]
            for n, it in STUDENTS
        ]
        return grade_file(book(tmp_path / f"{name}.xlsx", {}, arrange, rows), columns="B:D", decimals=3)

    runs = [
        form("narrow", 1),
        form("a little wide", 2),
        form("very wide", 8),
        form("print area", 2, lambda sheet: sheet.print_area("A1:G21")),
        form("wide print area", 8, lambda sheet: sheet.print_area("A1:Y21")),
    ]
    for done, pdf in zip(runs, convert([it.output for it in runs], "pdf", tmp_path), strict=True):
        text = subprocess.run(
            [program("pdftotext"), "-layout", pdf, "-"], capture_output=True, check=True
        ).stdout
        printed = text.decode().partition("Grade report")[0].splitlines()
        for n, mark in enumerate(done.to_dict()["grades"], 1):
            assert any(f"Student {n}." in line and f"{mark:.3f}" in line for line in printed), pdf.name
    assert openpyxl.load_workbook(runs[3].output)["Data"].print_area == "'Data'!$A$1:$J$21"
