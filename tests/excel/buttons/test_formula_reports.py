"""A button on a table that a formula answers: a report with the formula's settings, or a refusal."""

import pytest
import xlsxwriter

import xl_kmeans
from tests.excel.excel_samples import gradebook
from tests.excel.session import NO, YES, Session, used_cells
from workbook_templates.contents import TEMPLATES
from xl_kmeans.sheet.cells.address import cell_address
from xl_kmeans.sheet.functions.template_files import template_folder

pytestmark = pytest.mark.usefixtures("plain_reports")


def with_formula(folder, formula, left=0):
    with xlsxwriter.Workbook(folder / "class.xlsx") as book:
        sheet = book.add_worksheet("Class")
        for number, row in enumerate(gradebook()):
            sheet.write_row(number, left, row)
        sheet.write_formula(0, left + 4, formula, None, "Grade")
        settings = book.add_worksheet("Ann's rules")
        settings.write_row("A1", [4, 2, 1])
        settings.write_row("A3", ["decimals", 0])
    session = Session(folder / "class.xlsx")
    session.sheet.Cells(2, left + 1).Select()
    return session


def lists_each(report, names, results):
    rows = used_cells(report)
    return all(any(set(pair) <= set(row) for row in rows) for pair in zip(names, results, strict=True))


@pytest.mark.parametrize(
    ("formula", "left"),
    [
        ('=KMEANS_GRADE(A1:D25,{4,2,1},,,"decimals=0")', 0),
        ('=KMEANS_GRADE(Class!$C:$F, "4,2,1", 100, , "decimals=0")', 2),
        ('=KMEANS_GRADE(C1:F25,{4,2,1},,,"decimals=0; columns=B:D")', 2),
        ("=KMEANS_GRADE(A:D,'Ann''s rules'!A1:C1,'Ann''s rules'!H9,,'Ann''s rules'!A3:B9)", 0),
    ],
)
def test_the_report_has_the_formulas_grades(tmp_path, formula, left):
    session = with_formula(tmp_path, formula, left)
    data = session.sheet
    before = data.UsedRange.Formula
    for reply, sheets in (NO, 2), (YES, 3), (YES, 3):
        data.Activate()
        assert "only a report" in session.talk("Grade", reply)[0].text
        assert (data.UsedRange.Formula, session.excel.Worksheets.Count) == (before, sheets)
    grades = [it for (it,) in xl_kmeans.KMEANS_GRADE(gradebook(), "4,2,1", None, None, "decimals=0")]
    assert lists_each(session.sheet, [row[0] for row in gradebook()[1:]], grades[1:])


@pytest.mark.parametrize(
    ("formula", "left"),
    [
        ("=KMEANS_GRADE(A1:D25)+1", 0),
        ("=KMEANS_GRADE(A1:D25,2*'Ann''s rules'!A1:C1)", 0),
    ],
)
def test_a_formula_whose_settings_are_not_plain_is_named(tmp_path, formula, left):
    session = with_formula(tmp_path, formula, left)
    assert "already grades this table" in session.click("Grade")
    assert session.excel.Worksheets.Count == 2


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_gets_its_report(name):
    session, button = Session(template_folder() / f"{name}.xlsx"), TEMPLATES[name].job.title()
    data = session.excel.Worksheets(1)
    data.Activate()
    before, typed = used_cells(data), data.UsedRange.Formula
    session.talk(button, YES)
    assert data.Range(f"A1:{cell_address(len(typed) - 1, len(typed[0]) - 1)}").Formula == typed
    assert session.sheet.Index == session.excel.Worksheets.Count
    if button == "Grade":
        assert lists_each(session.sheet, *zip(*((row[1], row[8]) for row in before[1:]), strict=True))
    else:
        sizes = [[row[4] for row in before].count(number) for number in range(1, 5)]
        assert lists_each(session.sheet, [size / 200 for size in sizes], sizes)


def test_the_settings_cells_of_the_commands_copy_count(tmp_path):
    rows = TEMPLATES["gradebook"].rows
    copy = xl_kmeans.grade_file(template_folder() / "gradebook.xlsx", tmp_path / "copy.xlsx", decimals=0)
    session = Session(copy.output)
    session.excel.Worksheets("Settings").Range("C8").Value = "1,0,0,3"
    session.excel.Worksheets("Scores").Activate()
    assert "on the sheet Grade report." in session.click("Grade")
    assert "Settings!C8" in session.dialogs[1].text and "were cleared" in session.dialogs[1].text
    cells = session.dialogs[1].text.partition("The values in Settings!")[2].split()[0]
    assert not any(cell for row in session.excel.Worksheets("Settings").Range(cells).Value for cell in row)
    grades = xl_kmeans.KMEANS_GRADE(rows, "1,0,0,3", None, None, "decimals=0")
    assert [row[8:9] for row in used_cells(session.sheet)] == grades
