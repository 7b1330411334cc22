import dataclasses
import datetime
import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from openpyxl.styles import Font

from tests.core.cases import blobs
from tests.files.soundness import assert_sound, changed_members, convert, members
from tests.files.xlsx_samples import POINTS, columns, edited, saved, values, zipped
from tests.support import ROOT, shared
from xl_kmeans.files.read.earlier_report import earlier_report
from xl_kmeans.files.read.workbook import open_workbook
from xl_kmeans.files.write.editor import Editor
from xl_kmeans.files.write.workbook_results import apply, new_workbook
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.jobs.run_job import run_job

LABELS = [["Cluster"], *[[1], [2]] * 4]


def clustered(path, output, sheet="Data", within=None, k=2):
    workbook = open_workbook(path)
    report, _ = earlier_report(workbook, sheet, "cluster")
    outcome = run_job("cluster", workbook.grid(sheet), {"k": k}, within=within, report=report)
    editor = Editor(workbook)
    notes = apply(editor, sheet, outcome)
    return saved(editor, output), outcome, notes


def points_book(path, arrange=lambda book, sheet: None, rows=POINTS):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Data")
        for row, cells in enumerate(rows):
            sheet.write_row(row, 0, cells, book.add_format({"bold": True}) if row == 0 else None)
        arrange(book, sheet)
    return path


def with_table(rows=POINTS, area="A1:C9", **options):
    headers = [{"header": name} for name in rows[0]]
    return lambda book, sheet: sheet.add_table(area, {"name": "Points", "columns": headers, **options})


def test_public_workbooks_lose_nothing(tmp_path):
    pairs = []
    for original in sorted(shared("workbooks").glob("*.xlsx")):
        if original.name == "pass_protected.xlsx":
            continue
        workbook = open_workbook(original)
        sheet = workbook.sheets[0].name
        table = Area.sized(workbook.grid(sheet).area.bottom + 20, 1, len(POINTS), 3)
        editor = Editor(workbook)
        editor.write(sheet, table.top, table.left, columns(*POINTS))
        source = saved(editor, tmp_path / "source.xlsx")
        result, outcome, _ = clustered(source, tmp_path / original.name, sheet, table)
        folder = workbook.part.removesuffix("workbook.xml")
        five = {folder + name for name in ("workbook.xml", "_rels/workbook.xml.rels", "styles.xml")}
        five |= {"[Content_Types].xml", workbook.parts[sheet]}
        assert changed_members(original, result) <= five, original.name
        after, before = open_workbook(result).grid(sheet), workbook.grid(sheet)
        assert after.rows(before.area) == before.rows()
        assert after.rows(outcome.area._replace(right=outcome.area.left + 1)) == LABELS
        pairs.append((result, original))
    assert len(pairs) > 20
    with ThreadPoolExecutor(2) as pool:
        opened = pool.submit(convert, [result for result, _ in pairs], "xls", tmp_path)
        list(pool.map(lambda pair: assert_sound(*pair), pairs))
    assert all(path.stat().st_size for path in opened.result())


def test_a_workbook_by_openpyxl_goes_in_and_the_result_loads_in_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Data"
    for row in POINTS:
        book.active.append(row)
    book.active["C1"].font = Font(bold=True)
    book.save(tmp_path / "a.xlsx")
    result, outcome, notes = clustered(tmp_path / "a.xlsx", tmp_path / "b.xlsx")
    book = openpyxl.load_workbook(result)
    assert book.sheetnames == ["Data", outcome.report.name]
    assert [[cell.value] for cell in book["Data"]["D"]] == LABELS
    assert (book["Data"]["E1"].font.b, book["Data"]["E2"].font.b, notes) == (True, False, ())
    assert book["Data"]["E2"].number_format == outcome.columns[1].number_format


def test_macros_survive(tmp_path):
    project = tmp_path / "vbaProject.bin"
    project.write_bytes(bytes(range(256)) * 9)
    path = points_book(tmp_path / "a.xlsm", lambda book, sheet: book.add_vba_project(project))
    result = members(clustered(path, tmp_path / "b.xlsm")[0])
    assert result["xl/vbaProject.bin"] == project.read_bytes()
    assert b"macroEnabled.main+xml" in result["[Content_Types].xml"]
    assert b"vbaProject.bin" in result["xl/_rels/workbook.xml.rels"]


def test_running_again_replaces_our_columns_and_report(tmp_path):
    source = points_book(tmp_path / "a.xlsx")
    first = clustered(source, tmp_path / "1.xlsx", k=3)[0]
    again = clustered(first, tmp_path / "2.xlsx")[0]
    direct = clustered(source, tmp_path / "3.xlsx")[0]
    assert open_workbook(again).sheets == open_workbook(direct).sheets
    assert values(again) == values(direct)
    assert members(again).keys() == members(direct).keys()
    assert_sound(again)


def test_the_same_input_gives_the_same_bytes(tmp_path):
    source = points_book(tmp_path / "a.xlsx")
    first, second = (clustered(source, tmp_path / name)[0] for name in ("1.xlsx", "2.xlsx"))
    assert first.read_bytes() == second.read_bytes()
    with zipfile.ZipFile(first) as archive:
        assert {member.date_time[0] for member in archive.infolist()} == {1980}


def test_another_processors_arithmetic_gives_the_same_bytes(tmp_path):
    source, here, there = (tmp_path / name for name in ("a.csv", "here.xlsx", "there.xlsx"))
    np.savetxt(source, blobs(600, 4, 14)[0], fmt="%.3f", delimiter=",")
    for output, machine in (here, {}), (there, {"OPENBLAS_CORETYPE": "Nehalem"}):
        command = [sys.executable, "-m", "xl_kmeans", "cluster", source, "-o", output]
        subprocess.run(command, env=os.environ | machine, cwd=ROOT, check=True)
    assert here.read_bytes() == there.read_bytes()


def test_a_users_sheet_named_like_our_report_is_kept(tmp_path):
    name = clustered(points_book(tmp_path / "a.xlsx"), tmp_path / "b.xlsx")[1].report.name
    path = points_book(
        tmp_path / "a.xlsx", lambda book, sheet: book.add_worksheet(name.upper()).write(0, 0, "mine")
    )
    result = clustered(path, tmp_path / "b.xlsx")[0]
    assert values(result, sheet=name.upper()) == [["mine"]]
    assert open_workbook(result).reports == {("Data", "cluster"): f"{name} 2"}


def test_a_copied_sheet_gets_a_report_of_its_own(tmp_path):
    def arrange(book, sheet):
        copy = book.add_worksheet("Copy")
        for row, cells in enumerate(POINTS):
            copy.write_row(row, 0, cells)

    first, outcome, _ = clustered(points_book(tmp_path / "a.xlsx", arrange), tmp_path / "1.xlsx")
    name = outcome.report.name
    path = edited(first, lambda editor: editor.define("xl_kmeans_cluster_report", f"'{name}'!$A$1", "Copy"))
    reports = open_workbook(clustered(path, tmp_path / "2.xlsx", "Copy")[0]).reports
    assert reports == {("Data", "cluster"): name, ("Copy", "cluster"): f"{name} 2"}


@pytest.mark.parametrize(
    ("area", "totals", "filtered"), [("A1:C9", False, "A1:E9"), ("A1:C10", True, "A1:E9")]
)
def test_an_excel_table_takes_in_the_results(tmp_path, area, totals, filtered):
    rows = [["Name", "x", "Distance"], *POINTS[1:]]
    path = points_book(tmp_path / "a.xlsx", with_table(rows, area, total_row=totals), rows)
    for name in ("1.xlsx", "2.xlsx"):
        path = clustered(path, tmp_path / name)[0]
        sheet = openpyxl.load_workbook(path)["Data"]
        table = sheet.tables["Points"]
        assert (table.ref, table.autoFilter.ref) == (area.replace("C", "E"), filtered)
        assert table.column_names == [cell.value for cell in sheet[1]]
        assert table.column_names == ["Name", "x", "Distance", "Cluster", "Distance 2"]
    assert_sound(path)


def test_a_table_does_not_take_in_a_users_cell(tmp_path):
    def arrange(book, sheet):
        with_table()(book, sheet)
        sheet.write("E9", "mine")

    path = points_book(tmp_path / "a.xlsx", arrange)
    result = clustered(path, tmp_path / "b.xlsx", within=Area.parse("A1:C6"))[0]
    assert open_workbook(result).tables[0].area.a1() == "A1:C9"
    assert values(result, "E9") == [["mine"]]


def test_a_filter_takes_in_the_results(tmp_path):
    path = points_book(tmp_path / "a.xlsx", lambda book, sheet: sheet.autofilter("A1:C9"))
    result = clustered(path, tmp_path / "b.xlsx")[0]
    assert openpyxl.load_workbook(result)["Data"].auto_filter.ref == "A1:E9"
    assert ("_xlnm._FilterDatabase", "'Data'!$A$1:$E$9", "Data") in open_workbook(result).names


def test_results_avoid_merged_cells_and_formulas_that_look_blank(tmp_path):
    def arrange(book, sheet):
        sheet.merge_range("D4:D5", "")
        sheet.write_formula("F3", '=""', None, "")

    result, outcome, _ = clustered(points_book(tmp_path / "a.xlsx", arrange), tmp_path / "b.xlsx")
    assert outcome.area.left > 5
    assert len(open_workbook(result).formulas("Data")) == 1


@pytest.mark.parametrize(("corner", "covered"), [("E3", True), ("H3", False)])
def test_a_text_box_over_the_results_is_mentioned(tmp_path, corner, covered):
    path = points_book(tmp_path / "a.xlsx", lambda book, sheet: sheet.insert_textbox(corner, "Note"))
    notes = clustered(path, tmp_path / "b.xlsx")[2]
    assert any("covers some of the results in D1:E9" in note for note in notes) == covered


def test_protection_is_kept_and_mentioned(tmp_path):
    parts = members(points_book(tmp_path / "a.xlsx", lambda book, sheet: sheet.protect("secret")))
    lock = b'<workbookProtection lockStructure="1"/>'
    parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace(b"<bookViews>", lock + b"<bookViews>")
    (tmp_path / "a.xlsx").write_bytes(zipped(parts))
    result, _, notes = clustered(tmp_path / "a.xlsx", tmp_path / "b.xlsx")
    book = openpyxl.load_workbook(result)
    assert (book["Data"].protection.sheet, book.security.lockStructure, len(notes)) == (True, True, 2)
    assert values(result, "D1:D9") == LABELS


def test_a_new_workbook_leaves_out_our_earlier_results(tmp_path):
    rows = [[*row, None, None, "old", "mine"] for row in POINTS]
    outcome = run_job("cluster", Grid.from_rows(POINTS), {"k": 2})
    outcome = dataclasses.replace(outcome, stale=(Area.parse("F1:F8"),))
    result = saved(new_workbook(outcome, Grid.from_rows(rows)), tmp_path / "b.xlsx")
    assert values(result, "F1:G9") == [*[[None, "mine"]] * 8, ["old", "mine"]]


def test_a_grid_from_another_format_goes_into_a_new_workbook(tmp_path):
    extra = [["ID", "Joined"], *([f"00{n}", datetime.date(2024, 1, n + 1)] for n in range(8))]
    rows = [["=A title", *[None] * 4], *(more + row for more, row in zip(extra, POINTS, strict=True))]

    def arrange(book, sheet):
        sheet.merge_range("A1:E1", "")
        sheet.write_string("A1", "=A title")
        sheet.write_column("B3", [row[1] for row in extra[1:]], book.add_format({"num_format": "d mmm"}))

    grid = open_workbook(points_book(tmp_path / "a.xlsx", arrange, rows)).grid("Data")
    result = saved(new_workbook(run_job("cluster", grid, {"k": 2})), tmp_path / "b.xlsx")
    assert values(result, "A1:E10") == rows
    assert values(result, "F2:F10") == LABELS
    assert open_workbook(result).grid("Data").merges == grid.merges
    assert openpyxl.load_workbook(result)["Data"].column_dimensions["B"].width >= len("2024-01-01")
    assert_sound(result)
