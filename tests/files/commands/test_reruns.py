"""Running again on our own output, after the user has worked on it."""

import openpyxl
import pytest

from tests.files.commands.edits import changed, typing
from tests.files.formulas.books import book, cell_xml, read
from tests.files.soundness import assert_sound, convert
from xl_kmeans import cluster_file, grade_file
from xl_kmeans.files.commands.templates import write_template

CLASS = [["Name", "Exam", "Essay"], *([f"S{n}", 50 + 4 * n, 70 + 7 * n % 25] for n in range(12))]


@pytest.fixture
def first(tmp_path):
    return grade_file(book(tmp_path / "in.xlsx", {}, rows=CLASS), tmp_path / "first.xlsx")


def test_an_output_saved_as_ods_is_still_known(first, tmp_path):
    def add_note(workbook):
        workbook["Data"]["E16"] = "checked"

    [saved] = convert([changed(first.output, add_note)], "ods", tmp_path)
    again = grade_file(saved)
    assert again.to_dict()["columns"] == ["Exam", "Essay"]
    assert read(again.output, "A1:G16") == read(first.output, "A1:G16")
    late = book(tmp_path / "late.xlsx", {}, rows=[*CLASS, ["Late", 80, 80]])
    assert any("1 grade changed" in note for note in grade_file(late, model=saved).notes)


def test_our_headings_in_an_ods_with_no_report_are_the_users(tmp_path):
    rows = [["x", "Cluster", "Distance"], *([n, n % 2, 2 * n] for n in range(9))]
    [saved] = convert([book(tmp_path / "in.xlsx", {}, rows=rows)], "ods", tmp_path)
    assert read(cluster_file(saved, k=2, columns="x").output, "A1:C10") == rows


def test_results_that_the_user_renamed_keep_their_report(first):
    def rename(workbook):
        for cell, heading in zip(workbook["Data"]["D1:F1"][0], ["Old 1", "Old 2", "Old 3"], strict=True):
            cell.value = heading

    again = grade_file(changed(first.output, rename), columns="B:C", weights=[3, 1])
    assert openpyxl.load_workbook(again.output).sheetnames == ["Data", "Grade report", "Grade report 2"]
    assert read(again.output, "D1:F13") == read(first.output, "D1:F13")
    assert "The earlier results in D1:F13 were kept, and now count as your own." in again.notes
    assert_sound(again.output, first.output, validate=False)


def test_formulas_that_read_a_replaced_report_are_not_left_stale(tmp_path):
    def add_formulas(workbook):
        workbook["Settings"]["J1"] = "='Grade report'!A2"
        workbook["Settings"]["L1"] = "=KMEANS_PREDICT(Scores!A1:G3,'Grade report'!K1:R40)"

    path = changed(grade_file(write_template("gradebook", tmp_path)).output, add_formulas)
    again = grade_file(path, weights=[4, 2, 1, 3])
    assert (
        "The formulas in Settings!J1, Settings!L1 read 'Grade report', which was replaced; check them."
    ) in again.notes
    assert "<v" not in cell_xml(again.output, "J1", sheet=2)
    assert openpyxl.load_workbook(again.output).calculation.fullCalcOnLoad
    assert_sound(again.output, path, validate=False)


@pytest.mark.parametrize(("cells", "stays"), [({"B3": 55}, False), ({"B3": None}, True)])
def test_a_formula_never_comes_to_read_another_figure_of_the_report(cells, stays, first):
    def row_before(path):
        return next(
            it.row for it in openpyxl.load_workbook(path)["Grade report"]["A"] if it.value == "Before"
        )

    row = row_before(first.output)
    again = grade_file(changed(first.output, typing({"K20": f"='Grade report'!B{row}", **cells})))
    assert row_before(again.output) == row
    assert len(openpyxl.load_workbook(again.output).sheetnames) == 2 + stays


@pytest.mark.parametrize(("top", "left", "cells"), [(16, 0, "A17:C29"), (0, 8, "I:K")])
def test_a_second_class_on_the_sheet_leaves_the_first_its_grades(top, left, cells, tmp_path):
    def add_class(workbook, sheet):
        for index, (name, exam, essay) in enumerate(CLASS):
            sheet.write_row(top + index, left, [name, essay, exam - 9 if index else exam])

    first = grade_file(book(tmp_path / "in.xlsx", {}, add_class, CLASS), range="A1:C13")
    second = grade_file(first.output, range=cells)
    assert read(second.output, "D1:F13") == read(first.output, "D1:F13")
    workbook = openpyxl.load_workbook(second.output)
    assert workbook["Data"].cell(top + 2, left + 5).value == second.to_dict()["grades"][0]
    assert workbook.sheetnames == ["Data", "Grade report", "Grade report 2"]
    assert grade_file(second.output, range="A1:C13").to_dict()["grades"] == first.to_dict()["grades"]


def test_a_late_student_sorted_in_leaves_no_old_grade_behind(first):
    def sort_in(workbook):
        workbook["Data"].insert_rows(2)
        for cell, value in zip(workbook["Data"][2], ["Late", 80, 80], strict=False):
            cell.value = value

    again = grade_file(changed(first.output, sort_in), weights=[3, 1])
    assert read(again.output, "E1:E14") == [["Grade"], *([grade] for grade in again.to_dict()["grades"])]
    assert read(again.output, "G1:I1") == [["", "", ""]]


def test_the_totals_row_of_an_excel_table_is_never_a_student(tmp_path):
    def add_table(workbook, sheet):
        scores = [{"header": name, "total_function": "max", "total_value": 94} for name in CLASS[0][1:]]
        sheet.add_table("A1:C14", {"total_row": True, "columns": [{"header": "Name"}, *scores]})

    path = book(tmp_path / "in.xlsx", {}, add_table, CLASS)
    again = grade_file(grade_file(path).output)
    assert again.to_dict()["rows"] == list(range(2, 14))
    assert openpyxl.load_workbook(again.output)["Data"].tables["Table1"].ref == "A1:F14"
    assert_sound(again.output, path)


def test_the_facts_hold_what_was_typed(first):
    typed = changed(first.output, typing({"E2": 99, "E3": "Incomplete", "F4": "A+", "D5": 1}))
    again = grade_file(typed)
    facts, cells = again.to_dict(), read(again.output, "D2:F13")
    assert cells[0][1:] == [99, "A"]
    cells[1][1] = None  # text is no grade
    assert [
        list(row) for row in zip(facts["averages"], facts["grades"], facts["bands"], strict=True)
    ] == cells
