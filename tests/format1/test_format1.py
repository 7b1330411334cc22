import csv
import json
from pathlib import Path

import openpyxl
import pytest

import xl_kmeans

STORED = Path(__file__).parent
PREDICTIONS = json.loads((STORED / "predictions.json").read_text(encoding="utf-8"))


def rows_of(name):
    with (STORED / name).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def job_of(name):
    if "curve" in name or "graded" in name:
        return xl_kmeans.grade_file, "late_students.csv", "grades"
    return xl_kmeans.cluster_file, "new_customers.csv", "labels"


def cells(path, sheet):
    return list(openpyxl.load_workbook(path, data_only=True)[sheet].values)


@pytest.mark.parametrize("name", PREDICTIONS)
def test_a_stored_file_predicts_as_it_did(name, tmp_path):
    run, new_rows, result = job_of(name)
    done = run(STORED / new_rows, tmp_path / "out.xlsx", model=STORED / name)
    assert done.to_dict()[result] == PREDICTIONS[name]


@pytest.mark.parametrize("name", [name for name in PREDICTIONS if name.endswith(".csv")])
def test_a_pasted_table_predicts_as_it_did(name):
    _, *predicted = xl_kmeans.KMEANS_PREDICT(rows_of(job_of(name)[1]), rows_of(name))
    assert [cell for (cell,) in predicted] == PREDICTIONS[name]


@pytest.mark.parametrize(("name", "sheet"), [("graded.xlsx", "Class"), ("clustered.xlsx", "Customers")])
def test_a_stored_workbook_under_its_own_rule_keeps_every_cell(name, sheet, tmp_path):
    done = job_of(name)[0](STORED / name, tmp_path / "out.xlsx", model=STORED / name)
    before, after = cells(STORED / name, sheet), cells(done.output, sheet)
    assert after == [pytest.approx(row) for row in before]
    assert openpyxl.load_workbook(done.output).sheetnames == openpyxl.load_workbook(STORED / name).sheetnames


def test_the_stored_template_recalculates_and_grades(tmp_path):
    template = STORED / "template.xlsx"
    done = xl_kmeans.recalc_file(template, tmp_path / "recalculated.xlsx")
    assert not done.notes
    before, after = cells(template, "Scores"), cells(done.output, "Scores")
    assert [row[:8] for row in after] == [row[:8] for row in before]
    graded = xl_kmeans.grade_file(template, tmp_path / "graded.xlsx").to_dict()
    assert graded["grades"] == [row[8] for row in after[1:]]


def test_a_column_that_was_empty_counts_once_it_is_filled(tmp_path):
    workbook = openpyxl.load_workbook(STORED / "graded_midterm.xlsx")
    for row in range(2, 22):
        workbook["Class"].cell(row, 4, 55 + row * 13 % 40)
    workbook.save(tmp_path / "in.xlsx")
    assert xl_kmeans.grade_file(tmp_path / "in.xlsx").to_dict()["columns"] == [
        "Essay",
        "Lab",
        "Project",
        "Exam",
    ]
