"""On a table that a formula answers, a button says where a setting goes, and it works there."""

import re

import pytest
import xlsxwriter
import xlwings as xw

import xl_kmeans
from tests.excel.excel_samples import gradebook, small_marks
from tests.excel.session import OK, YES, Session, used_cells
from tests.excel.test_lite import run
from workbook_templates.contents import TEMPLATES
from xl_kmeans.excel import lite
from xl_kmeans.sheet.functions.template_files import template_folder

pytestmark = pytest.mark.usefixtures("plain_reports")
ROWS = TEMPLATES["gradebook"].rows


def template_with(rows):
    session = Session(template_folder() / "gradebook.xlsx")
    session.excel.Worksheets("Scores").Activate()
    session.put("D2", [[it and float(it) for it in row[3:]] for row in rows[1:]])
    session.sheet.Range("B3").Select()
    return session


def refusal(session, *answers):
    with pytest.raises(xw.XlwingsError) as error:
        run(session, lite.grade, *answers)
    return str(error.value)


def follow(session, message):
    steps = re.findall(r"type (.+?) in (\w+)!(\w+)", message)
    for value, sheet, cell in steps:
        session.excel.Worksheets(sheet).Range(cell).Value = value
    return [cell for _, _, cell in steps]


def reports(session, rows, *arguments):
    """Whether a press now writes a report with each student's grade under these settings."""
    assert "The report is on the sheet" in session.talk("Grade", YES)[-1].text
    grades, report = xl_kmeans.KMEANS_GRADE(rows, *arguments), used_cells(session.sheet)
    name = rows[0].index("Name")
    pairs = [{row[name], grade} for row, (grade,) in zip(rows[1:], grades[1:], strict=True)]
    return all(any(pair <= set(row) for row in report) for pair in pairs)


def out_of_ten():
    return [ROWS[0], *([*row[:5], round(row[5] / 10), row[6]] for row in ROWS[1:])]


def with_blanks():
    return [
        ROWS[0],
        *([None if at == 3 + n % 5 else it for at, it in enumerate(row)] for n, row in enumerate(ROWS[1:])),
    ]


@pytest.mark.parametrize(
    ("rows", "cell", "options"),
    [(out_of_ten(), "C9", "full_marks=100,100,10,100"), (with_blanks(), "C19", "missing=zero")],
)
def test_a_question_on_a_template_names_the_settings_cell(rows, cell, options):
    session = template_with(rows)
    (message,) = session.talk("Grade")
    assert refusal(session) in message.text
    assert follow(session, message.text) == [cell]
    assert reports(session, rows, None, None, None, options)


def test_settings_typed_in_lite_are_sent_to_their_cells_and_to_spare_rows():
    session = template_with(ROWS)
    message = refusal(session, "5,100,1,1", "decimals=0; floor=none; max_top=20%")
    assert follow(session, message) == ["C8", "B20", "C20", "C18", "B21", "C21"]
    assert reports(session, ROWS, "5,100,1,1", None, None, "decimals=0; floor=none; max_top=20%")


def test_no_box_is_offered_whose_answer_would_be_refused():
    session = template_with(out_of_ten())
    session.sheet.Range("A1:G61").Select()
    assert "already grades this table" in refusal(session)
    _, last = session.talk("Grade", OK)
    assert "already grades this table" in last.text


def with_call(folder, rows, arguments, left=0):
    with xlsxwriter.Workbook(folder / "class.xlsx") as book:
        sheet = book.add_worksheet("Class")
        for number, row in enumerate(rows):
            sheet.write_row(number, left, row)
        sheet.write_formula(0, left + len(rows[0]), f"=KMEANS_GRADE({','.join(arguments)})", None, "Grade")
        book.add_worksheet("Set").write_row("A1", ["decimals", 0])
    session = Session(folder / "class.xlsx")
    session.sheet.Cells(2, left + 1).Select()
    return session


def with_resit(heading):
    header, *body = gradebook()
    return [[*header, heading], *([*row, None if n % 5 else 50.0 + n] for n, row in enumerate(body))]


@pytest.mark.parametrize(
    ("rows", "arguments", "left", "expected"),
    [
        (small_marks(), ["A:C", "", "", "", ""], 0, (3, '"10, 20"')),
        (with_resit("Resit"), ["A:E", "", "", "", '"decimals=0"'], 0, (5, '"decimals=0; exclude=Resit"')),
        (with_resit("Resit"), ["C:G", "", "", "", "Set!A1:B1"], 2, (5, '"decimals=0; exclude=Resit"')),
        (with_resit("Resit!"), ["C:G", "", "", "", ""], 2, (5, '"exclude=E"')),
    ],
)
def test_without_a_cell_for_it_the_argument_is_named(rows, arguments, left, expected, tmp_path):
    (message,) = with_call(tmp_path, rows, arguments, left).talk("Grade")
    number, value = re.search(r'argument (\d) .* formula in [A-Z]1 to (".*")', message.text).groups()
    assert (int(number), value) == expected
    arguments[int(number) - 1] = value
    session = with_call(tmp_path, rows, arguments, left)
    assert reports(session, rows, *(it.strip('"') or None for it in arguments[1:]))
