"""The buttons, from their VBA through xlwings' real object model to the cells of a stand-in workbook."""

import subprocess
import sys

import openpyxl
import pytest
import xlsxwriter
from pyopenvba.apps.excel import Range

import xl_kmeans
from tests.excel.excel_samples import customers, gradebook
from tests.excel.model import Recorded, part, to_python
from tests.excel.session import Session, used_cells
from xl_kmeans.excel.buttons.live_output import draw_report
from xl_kmeans.sheet.cells.address import Area

DONE = "The report is on the sheet"
MANUAL, AUTOMATIC = -4135, -4105


def results(session, job="grade"):
    return Area.parse(session.sheet.Names(f"xl_kmeans_{job}_results").RefersTo.rpartition("!")[2])


def column(session, heading):
    header, *rows = used_cells(session.sheet)
    return [[heading], *([row[header.index(heading)]] for row in rows)]


def sheet_names(session):
    return [sheet.Name for sheet in session.excel.Worksheets]


def state(session):
    excel = session.excel
    return excel.ScreenUpdating, excel.Calculation, excel.EnableEvents, excel.DisplayAlerts, excel.StatusBar


@pytest.fixture
def class_sheet(session, monkeypatch):
    """Reports are left blank, as the model is slow to draw them, unless a test also asks for `drawn`."""

    async def leave_blank(host, sheet, report):
        return []

    monkeypatch.setattr("xl_kmeans.excel.buttons.press.draw_report", leave_blank)
    session.put("A1", gradebook())
    return session


@pytest.fixture
def drawn(class_sheet, monkeypatch):
    reports = []

    async def draw(host, sheet, report):
        reports.append(report)
        return await draw_report(host, sheet, report)

    monkeypatch.setattr("xl_kmeans.excel.buttons.press.draw_report", draw)
    return reports


def awkward_workbook(path, rows):
    """A merged title, a table away from A1, a gap, an error, a hidden row and a note to the right."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Ann's class")
        sheet.merge_range("B1:D1", "Spring term")
        for number, row in enumerate(rows, 2):
            sheet.write_row(number, 1, row)
        sheet.write_string("B4", "=1+1")
        sheet.write_string("C5", "absent")
        sheet.set_row(8, options={"hidden": True})
        sheet.write_string(6, len(rows[0]) + 2, "ask about this")
    return path


@pytest.mark.parametrize(
    ("button", "rows", "answers", "flags"),
    [
        ("Grade", gradebook(), ["4,2,1", "decimals=1"], ["grade", "--weights", "4,2,1", "--decimals", "1"]),
        ("Cluster", customers(), ["", "scaling=zscore"], ["cluster", "--scaling", "zscore"]),
    ],
)
def test_a_button_gives_the_cells_of_the_command_line(tmp_path, button, rows, answers, flags):
    source, output = awkward_workbook(tmp_path / "in.xlsx", rows), tmp_path / "out.xlsx"
    subprocess.run([sys.executable, "-m", "xl_kmeans", *flags, source, "-o", output], check=True)
    session = Session(source)
    session.sheet.Range("C6").Select()
    assert DONE in session.click(button, *answers)
    expected = openpyxl.load_workbook(output)
    assert sheet_names(session) == expected.sheetnames
    for sheet, wanted in zip(session.excel.Worksheets, expected, strict=True):
        found = {(r, c): v for r, row in enumerate(used_cells(sheet), 1) for c, v in enumerate(row, 1)}
        cells = {(cell.row, cell.column): cell.value for row in wanted for cell in row}
        filled = {place: value for place, value in cells.items() if value not in (None, "")}
        assert {place: value for place, value in found.items() if value is not None} == pytest.approx(filled)
        assert sheet.UsedRange.HasFormula is False
    names = {name.Name.rpartition("!")[2]: name.RefersTo for name in session.sheet.Names}
    assert {name: text.replace("'", "") for name, text in names.items()} == {
        name: "=" + defined.value.replace("'", "")
        for name, defined in expected.worksheets[0].defined_names.items()
    }

    # The file's results are ours to replace as well.
    reopened = Session(output)
    before = used_cells(reopened.sheet)
    reopened.sheet.Range("C6").Select()
    assert DONE in reopened.click(button)
    assert sheet_names(reopened) == expected.sheetnames
    assert used_cells(reopened.sheet) == before


@pytest.mark.parametrize(("mark", "stays"), [("71", False), ("absent", True)])
def test_a_formula_never_comes_to_read_another_figure_of_the_report(class_sheet, drawn, mark, stays):
    data = class_sheet.sheet
    class_sheet.click("Grade")
    report = class_sheet.excel.Worksheets(2)
    row = 1 + [it[0] for it in used_cells(report)].index("Before")
    data.Range("M40").Formula = f"='Grade report'!B{row}&\"\""
    data.Range("B3").Formula = mark
    data.Activate()
    data.Range("B4").Select()
    class_sheet.click("Grade")
    assert report.Range(f"A{row}").Value == "Before"
    assert len(sheet_names(class_sheet)) == 2 + stays


def test_pressing_again_replaces_results_and_report(class_sheet, drawn):
    class_sheet.click("Grade")
    report = class_sheet.excel.Worksheets(2)
    report.Name = "Ann's report"
    # Excel does this itself; the model does not.
    class_sheet.sheet.Names("xl_kmeans_grade_report").RefersTo = "='Ann''s report'!$A$1"
    charts = len(part(report.target, "ChartObjects").items)
    class_sheet.sheet.Range("A20:D25").ClearContents()
    class_sheet.sheet.Range("1:1").Insert()
    class_sheet.sheet.Range("B3").Select()
    assert "Ann's report" in class_sheet.click("Grade", "4,2,1")
    assert sheet_names(class_sheet) == ["Sheet1", "Ann's report"]
    assert results(class_sheet) == Area.parse("E2:G20")
    cells = used_cells(class_sheet.sheet)
    assert [row[5:6] for row in cells[1:20]] == xl_kmeans.KMEANS_GRADE(gradebook()[:19], "4,2,1")
    assert not any(cell for row in cells[20:] for cell in row)
    assert len(used_cells(report)) == max(it.top + len(it.rows) for it in drawn[-1].blocks)
    assert not any("Student 24" in row for row in used_cells(report))
    assert len(part(report.target, "ChartObjects").items) == charts > 0


def test_a_copied_sheet_gets_a_report_of_its_own(class_sheet):
    class_sheet.click("Grade")
    first_report = class_sheet.excel.Worksheets(2)
    first_report.Range("A1").Value = "the first class"
    class_sheet.sheet.Copy(After=first_report)
    assert DONE in class_sheet.click("Grade", "1,0,0")
    assert len(sheet_names(class_sheet)) == 4
    assert used_cells(first_report) == [["the first class"]]


def test_deleted_results_and_reports_are_made_again(class_sheet):
    class_sheet.click("Grade")
    before = used_cells(class_sheet.sheet)
    class_sheet.excel.Worksheets(2).Delete()
    class_sheet.sheet.Range("E:G").Delete()
    assert DONE in class_sheet.click("Grade")
    assert used_cells(class_sheet.sheet) == before
    assert len(sheet_names(class_sheet)) == 2


def test_a_users_sheet_with_the_reports_name_is_left_alone(class_sheet):
    class_sheet.click("Grade")
    name = sheet_names(class_sheet)[1]
    other = Session()
    other.excel.Worksheets.Add(After=other.sheet).Name = name.upper()
    other.put("A1", [["mine"]])
    other.excel.Worksheets(1).Activate()
    other.put("A1", gradebook())
    assert other.click("Grade").endswith(f"{name} 2.")
    assert used_cells(other.excel.Worksheets(2)) == [["mine"]]


@pytest.mark.parametrize("obstacle", ["value", "blank formula", "merge"])
def test_a_users_cell_is_never_overwritten(class_sheet, obstacle):
    cell = class_sheet.sheet.Range("F9:F10")
    if obstacle == "merge":
        cell.Merge()
    else:
        cell.Formula = "mine" if obstacle == "value" else '=""'
    before = cell.Formula
    assert DONE in class_sheet.click("Grade")
    assert cell.Formula == before
    assert results(class_sheet).left > 5


def test_our_own_formulas_are_neither_data_nor_overwritten(session):
    session.put("A1", customers())
    session.sheet.Range("D1").Formula2 = "=IF(TRUE,SEQUENCE(31,2,100,100),KMEANS_OUTLIERS(A1:C31))"
    assert DONE in session.click("Cluster", "3")
    area = results(session, "cluster")
    assert area.left >= 5
    labels = [row[area.left : area.left + 1] for row in used_cells(session.sheet)]
    assert labels[1:] == xl_kmeans.KMEANS_LABELS(customers(), 3)[1:]


@pytest.mark.parametrize(
    ("call", "refused"),
    [
        ("KMEANS_GRADE(B1:D25)", True),
        ("KMEANS_GRADE_DETAIL(Sheet1!$A:$D,Other!C8)", True),
        ("KMEANS_GRADE(OFFSET(A1,0,0,25,4))", True),
        ("KMEANS_GRADE(P1:R25)", False),
        ('"KMEANS_GRADE(B1:D25)"', False),
        ("KMEANS_GRADE(Other!B1:D25)", False),
        ("KMEANS_GRADE('Class (2), old'!B1:D25)", False),
        ("KMEANS_LABELS(B1:D25)", False),
    ],
)
def test_a_table_that_a_formula_grades_gets_no_second_answer(class_sheet, call, refused):
    for name in "Other", "Class (2), old":
        class_sheet.excel.Worksheets.Add(After=class_sheet.sheet).Name = name
    class_sheet.excel.Worksheets(1).Activate()
    class_sheet.sheet.Range("E1").Formula2 = f"=IF(TRUE,SEQUENCE(25),{call})"
    before = used_cells(class_sheet.sheet), sheet_names(class_sheet)
    assert ("the formula in E1 already grades" if refused else DONE) in class_sheet.click("Grade")
    assert ((used_cells(class_sheet.sheet), sheet_names(class_sheet)) == before) == refused


def test_text_stays_text(class_sheet):
    class_sheet.click("Grade", "", 'anchors=90,80,70,60; bands="=1+1",007,#N/A,1/2')
    bands = [band for (band,) in column(class_sheet, "Band")[1:]]
    assert set(bands) == {"=1+1", "007", "1/2", "#N/A"}
    assert {type(band) for band in bands} == {str}


FILTERS = {
    "one criterion": (2, ">70"),
    "two criteria": (2, ">60", 1, "<80"),
    "a list": (1, ["Student 2", "Student 3", "Student 9"], 7),
}


def hidden_rows(session):
    return [row for row in range(1, 26) if session.sheet.Range(f"{row}:{row}").Hidden]


@pytest.mark.parametrize("criteria", FILTERS.values(), ids=FILTERS)
def test_filtered_rows_get_their_own_results_and_the_filter_grows(class_sheet, criteria, monkeypatch):
    class_sheet.sheet.Range("A1:D25").AutoFilter(*criteria)
    hidden = hidden_rows(class_sheet)
    assert 3 < len(hidden) < 23
    class_sheet.click("Grade", "1,0,0")
    class_sheet.sheet.Range("F:F").Hidden = True
    # The model cannot set the width of a hidden column under a filter.
    monkeypatch.setattr(Range._vba_members["columnwidth"], "setter", lambda cells, width: None)
    assert DONE in class_sheet.click("Grade", "1,1,1")
    expected = [row[:3] for row in xl_kmeans.KMEANS_GRADE_DETAIL(gradebook())]
    assert [row[4:] for row in used_cells(class_sheet.sheet)] == expected
    assert class_sheet.sheet.AutoFilter.Range.Address == "$A$1:$G$25"
    assert hidden_rows(class_sheet) == hidden


def test_a_filter_that_cannot_be_set_again_is_refused(class_sheet):
    class_sheet.sheet.Range("A1:D25").AutoFilter(2, "5", 3)  # the top five
    hidden = hidden_rows(class_sheet)
    assert "turn off Data > Filter" in class_sheet.click("Grade")
    assert used_cells(class_sheet.sheet) == gradebook()
    assert hidden_rows(class_sheet) == hidden


def make_table(session):
    return session.sheet.ListObjects.Add(1, session.sheet.Range("A1:D25"), XlListObjectHasHeaders=1)


def test_an_excel_table_takes_in_the_results(class_sheet):
    table = make_table(class_sheet)
    for _ in range(2):
        assert DONE in class_sheet.click("Grade")
        assert table.Range.Address == "$A$1:$G$25"
        assert [column.Name for column in table.ListColumns][4:] == ["Average", "Grade", "Band"]
        assert column(class_sheet, "Grade") == xl_kmeans.KMEANS_GRADE(gradebook())


def test_a_totals_row_is_kept_and_not_graded(class_sheet, monkeypatch):
    make_table(class_sheet).ShowTotals = True
    class_sheet.put("A26", [["Best", 91, 77, 83]])
    sizes = []  # the model cannot resize a table that has a totals row
    monkeypatch.setattr("xlwings._xlwindows.Table.resize", lambda _, cells: sizes.append(cells.address))
    assert DONE in class_sheet.click("Grade")
    assert sizes == ["$A$1:$G$26"]
    assert column(class_sheet, "Grade") == [*xl_kmeans.KMEANS_GRADE(gradebook()), [None]]


def test_a_users_column_in_place_of_our_results_is_theirs(class_sheet):
    class_sheet.click("Grade")
    class_sheet.sheet.Range("E1:G25").ClearContents()
    class_sheet.put("E1", [["Remark"], ["see me"]])
    assert DONE in class_sheet.click("Grade")
    assert column(class_sheet, "Remark")[:3] == [["Remark"], ["see me"], [None]]


def test_the_selection_says_what_to_use(class_sheet):
    class_sheet.sheet.Range("B1:D13").Select()
    assert DONE in class_sheet.click("Grade")
    assert column(class_sheet, "Grade")[:14] == [*xl_kmeans.KMEANS_GRADE(gradebook()[:13]), [None]]
    for picked in "D1:D25,B1:B25", "B:B,D:D":
        class_sheet.sheet.Range(picked).Select()
        assert DONE in class_sheet.click("Grade")
        assert column(class_sheet, "Grade") == xl_kmeans.KMEANS_GRADE([row[1::2] for row in gradebook()])


def test_the_active_cell_picks_one_of_two_tables(class_sheet):
    class_sheet.put("K1", customers())
    class_sheet.sheet.Range("L5").Select()
    assert DONE in class_sheet.click("Cluster", "3")
    assert column(class_sheet, "Cluster") == xl_kmeans.KMEANS_LABELS(customers(), 3)


def test_choose_k_adds_one_sheet_and_no_columns(session):
    session.put("A1", customers())
    for _ in range(2):
        session.excel.Worksheets(1).Activate()
        assert DONE in session.click("Choose", "5")
    assert session.sheet.Name == sheet_names(session)[1] and len(sheet_names(session)) == 2
    assert used_cells(session.excel.Worksheets(1)) == customers()


@pytest.mark.parametrize("button", ["Grade", "Cluster", "Choose"])
def test_the_report_is_drawn_as_described(class_sheet, drawn, button):
    assert DONE in class_sheet.click(button)
    (report,), sheet = drawn, class_sheet.excel.Worksheets(2)

    def bgr(color):
        return int.from_bytes(bytes.fromhex(color), "little")

    for area, style in report.styles:
        cells = sheet.Range(area.a1())
        font = cells.Font
        assert (font.Bold, font.Size, font.Color) == (style.bold, style.size, bgr(style.color))
        assert cells.WrapText == style.wrap
        is_plotted = any(area.overlap(it) for c in report.charts for it in (c.series[0].x, c.series[0].y))
        assert cells.NumberFormat == style.number_format or (is_plotted and style.number_format == "General")
        assert cells.Interior.Color == bgr(style.fill or "FFFFFF")
        assert cells.MergeCells == (style.merge and area.height * area.width > 1)
    for place, width in report.widths.items():
        assert sheet.Cells(1, place + 1).ColumnWidth == pytest.approx(width, abs=0.2)
    for row, height in report.heights.items():
        assert sheet.Cells(row + 1, 1).RowHeight == pytest.approx(height, abs=0.75)

    assert report.charts
    for frame, chart in zip(part(sheet.target, "ChartObjects").items, report.charts, strict=True):
        place, native = sheet.Range(chart.area.a1()), frame["Chart"]
        assert frame["arguments"] == [place.Left, place.Top, place.Width, place.Height]
        assert native["ChartType"] == {"column": 51, "scatter": -4169}[chart.kind]
        assert (native["ChartTitle"]["Text"], native["HasLegend"]) == (chart.title, chart.legend)
        assert native["Axes", 2]["AxisTitle"]["Text"] == chart.y_axis.title
        for number, area, axis in (1, chart.series[0].x, chart.x_axis), (2, chart.series[0].y, chart.y_axis):
            assert native["Axes", number]["TickLabels"].settings == {"NumberFormatLinked": True}
            stated = {style.number_format for styled, style in report.styles if styled.overlap(area)}
            assert sheet.Range(area.a1()).NumberFormat in (stated - {"General"} or {axis.number_format})
            assert native["Axes", number].settings.get("MinimumScale") == (axis.limits or [None])[0]
        group = native.settings.get(("ChartGroups", 1))
        assert (group is not None and "VaryByCategories" in group.settings) == (len(chart.series) == 1)
        for plotted, series in zip(native["SeriesCollection"].items, chart.series, strict=True):
            assert plotted["Name"] == series.name
            if chart.kind == "column":
                assert plotted["Format"]["Fill"]["ForeColor"]["RGB"] == bgr(series.color)
            elif series.marker:
                assert plotted["MarkerForegroundColor"] == bgr(series.color)
            # The model keeps the values of a range that is assigned, where Excel keeps the range.
            assert to_python(plotted["XValues"]) == sheet.Range(series.x.a1()).Value
            assert to_python(plotted["Values"]) == sheet.Range(series.y.a1()).Value

    setup = part(sheet.target, "PageSetup")
    assert (setup["Zoom"], setup["FitToPagesWide"], setup["FitToPagesTall"]) == (False, 1, False)
    assert Area.parse(setup["PrintArea"]) == report.print_area
    assert len(part(sheet.target, "HPageBreaks").items) == len(report.page_breaks)
    sheet.Activate()
    window = class_sheet.excel.ActiveWindow
    assert (window.FreezePanes, window.SplitRow, window.DisplayGridlines) == (True, report.frozen_rows, False)


@pytest.mark.parametrize("refused", ["VaryByCategories", "MinimumScale", "MarkerSize", "Zoom", "XValues"])
def test_what_excel_refuses_of_a_chart_or_of_printing_costs_nothing_else(
    class_sheet, drawn, monkeypatch, refused
):
    monkeypatch.setattr(Recorded, "refused", {refused})
    message = class_sheet.click("Grade")
    assert DONE in message and ("refused a chart" in message) == (refused == "XValues")
    assert column(class_sheet, "Grade") == xl_kmeans.KMEANS_GRADE(gradebook())
    frames = part(class_sheet.excel.Worksheets(2).target, "ChartObjects").items
    assert len(frames) == len(drawn[0].charts)
    if refused != "XValues":
        assert [it["Chart"]["ChartTitle"]["Text"] for it in frames] == [it.title for it in drawn[0].charts]


@pytest.mark.parametrize(("button", "answer"), [("Grade", "4,2,1"), ("Cluster", "3"), ("Choose", "4")])
def test_a_press_makes_few_calls_to_excel(session, button, answer):
    """With a call for each setting of a cell or a chart, the smallest report takes 586."""
    session.put("A1", gradebook())
    data = session.sheet
    for _ in range(2):
        data.Activate()
        assert 20 < session.com_calls(button, answer) <= 586 // 3


def protect_report(session):
    session.click("Grade")
    session.excel.Worksheets(2).Protect()


REFUSALS = {
    "protected sheet": (lambda s: s.sheet.Protect(), [], "Unprotect Sheet"),
    "protected report": (protect_report, ["1,0,0"], "Unprotect Sheet"),
    "protected workbook": (lambda s: s.excel.ActiveWorkbook.Protect(Structure=True), [], "Protect Workbook"),
    "uneven selection": (lambda s: s.sheet.Range("B1:B9,D1:D20").Select(), [], "different rows"),
    "empty sheet": (lambda s: s.sheet.Cells.Clear(), [], ""),
    "bad weights": (lambda s: None, ["4,2"], "weights"),
    "weights twice": (lambda s: None, ["4,2,1", "weights=1,1,1"], "twice"),
    "unknown option": (lambda s: None, ["", "missing=red"], "missing"),
}


@pytest.mark.parametrize(("prepare", "answers", "words"), REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_is_one_sentence_and_changes_nothing(class_sheet, prepare, answers, words):
    prepare(class_sheet)
    before = used_cells(class_sheet.sheet), sheet_names(class_sheet), state(class_sheet)
    message = class_sheet.click("Grade", *answers).removesuffix("\nChange the options, or cancel.")
    assert words in message and "\n" not in message and "did not answer" not in message
    assert (used_cells(class_sheet.sheet), sheet_names(class_sheet), state(class_sheet)) == before


@pytest.mark.parametrize("calculation", [AUTOMATIC, MANUAL])
def test_excel_is_put_back_after_a_crash(class_sheet, monkeypatch, calculation):
    class_sheet.excel.Calculation = calculation
    before, during = state(class_sheet), []

    def crash(*_):
        during.append(state(class_sheet))
        raise RuntimeError("a fault")

    monkeypatch.setattr("xl_kmeans.excel.buttons.press.draw_report", crash)
    message = class_sheet.click("Grade")
    assert "a fault" in message and "\n" not in message
    assert during == [(False, MANUAL, False, False, "K-Means: Drawing the report")]
    assert state(class_sheet) == before


def test_a_button_with_no_workbook_open(session):
    session.excel.ActiveWorkbook.Close(False)
    assert "open the sheet" in session.click("Cluster")
