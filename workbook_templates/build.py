"""Build the templates. From the project's root: python -m workbook_templates.build"""

import io
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.formatting.rule import Rule
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.styles.numbers import NumberFormat
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.worksheet import Worksheet

from workbook_templates.contents import TEMPLATES, Setting, Template
from workbook_templates.saving import workbook_bytes
from xl_kmeans.files.formulas.calls import find_formulas
from xl_kmeans.files.formulas.recalc import Recalculation
from xl_kmeans.files.ooxml.markup import append
from xl_kmeans.files.ooxml.package import RELATIONSHIPS
from xl_kmeans.files.read.workbook import XlsxWorkbook
from xl_kmeans.files.write.charts import add_drawing
from xl_kmeans.files.write.editor import CURRENT_ENGINE, Editor
from xl_kmeans.sheet.cells.address import SHEET_ROWS, Area, cell_address, column_letters
from xl_kmeans.sheet.cells.cell_values import Cell, ExcelError
from xl_kmeans.sheet.cells.grid import Column
from xl_kmeans.sheet.functions.template_files import TEMPLATE_MARK
from xl_kmeans.sheet.options.job_options import OPTIONS
from xl_kmeans.sheet.reports.report_data import Axis, Chart, Series

NAVY, BLUE, GREY = "1F3864", "56B4E9", "595959"
YELLOW, PALE_BLUE = "FFF2CC", "DDEBF7"
SUMMARIES = {"grade": "KMEANS_GRADE_SUMMARY", "cluster": "KMEANS_SUMMARY"}
BESIDE_ROWS = {"grade": ("KMEANS_GRADE_DETAIL",), "cluster": ("KMEANS_LABELS", "KMEANS_DISTANCE")}
WIDTHS = {"grade": (16, 21, 58, 11, 11, 11, 38), "cluster": (16, 21, 48, 9, 11, 10, 64, 16)}
SETTINGS_TOP = 7
NAME_COLUMN, VALUE_COLUMN = 1, 2
SPARE_OPTIONS = 4
CHART_ROWS = 19
CHARTED_ROWS = 2000
NOTES_FROM = 20
RESULT_ROWS = 60  # formatted below the chart
CENTERS_SHEET, CHARTED_CENTERS, CENTER_COLUMNS = "Centres", 50, 26


class Layout:
    """Where things stand on the settings sheet. The data sheet holds the table alone, from A1."""

    def __init__(self, template: Template) -> None:
        self.widths = WIDTHS[template.job]
        self.data = Area(0, 0, SHEET_ROWS, len(template.rows[0]))
        self.arguments = Area.sized(SETTINGS_TOP, VALUE_COLUMN, len(template.arguments))
        self.options = Area.sized(
            self.arguments.bottom, NAME_COLUMN, len(template.options) + SPARE_OPTIONS, 2
        )
        self.chart = Area.sized(self.options.bottom + 1, 0, CHART_ROWS, len(self.widths))
        self.results = Area(
            self.chart.bottom + 2, NAME_COLUMN, self.chart.bottom + RESULT_ROWS, self.chart.right
        )


def build(template: Template) -> bytes:
    drawn = _draw(template)
    # Excel recalculates on opening a workbook from an older version, which without the add-in gives #NAME?.
    drawn.calculation.calcId, drawn.calculation.fullCalcOnLoad = CURRENT_ENGINE, None
    workbook = XlsxWorkbook(workbook_bytes(drawn))
    editor, file = Editor(workbook), io.BytesIO()
    recalculation = Recalculation(workbook, find_formulas(workbook)[0], say=lambda stage: None)
    evaluator = recalculation.evaluator
    if evaluator.troubles:
        raise RuntimeError(evaluator.troubles)
    for formula in find_formulas(workbook)[0]:
        editor.store_spill(formula.cell.sheet, formula.stored, evaluator.spills[formula.cell].columns)
    plotted: list[list[Cell]] = []
    for formula, (sheet, area) in zip(
        workbook.formulas(template.chart_sheet), _plotted(template), strict=True
    ):
        columns = zip(*evaluator.cells.sheet(sheet).rows(area), strict=True)
        numbers: list[list[Cell]] = [
            [it if isinstance(it, float | int) else ExcelError("#N/A") for it in cells] for cells in columns
        ]
        editor.store_value(template.chart_sheet, formula, [Column.of(cells) for cells in numbers])
        plotted += numbers
    _add_chart(template, editor, plotted)
    editor.save(file)
    return file.getvalue()


def _draw(template: Template) -> openpyxl.Workbook:
    workbook = openpyxl.Workbook()
    data = workbook.worksheets[0]
    data.title = template.data_sheet
    _draw_data(template, data)
    settings = workbook.create_sheet(template.settings_sheet)
    _draw_settings(template, settings)
    _add_choices(template, settings)
    _format_results(Layout(template).results, settings)
    _add_formulas(template, data, settings)
    _add_chart_data(template, workbook.create_sheet(template.chart_sheet))
    workbook.defined_names.add(DefinedName(TEMPLATE_MARK, attr_text="TRUE", hidden=True))
    data.sheet_view.tabSelected, settings.sheet_view.tabSelected = False, True
    workbook.active = settings
    return workbook


def _draw_data(template: Template, sheet: Worksheet) -> None:
    """Whole columns are formatted, so that new rows look like the rest."""
    for row in template.rows:
        sheet.append(row)
    for index, column in enumerate(template.columns):
        letter, is_result = column_letters(index), index >= len(template.rows[0])
        whole = sheet.column_dimensions[letter]
        whole.width = column.width
        heading, *cells = sheet[letter][: 1 if is_result else None]
        for styled in (whole, heading, *cells):
            styled.number_format = column.number_format
            styled.alignment = Alignment(horizontal=column.align, indent=column.align == "left")
        heading.font = Font(name="Calibri", size=11, bold=True, color=NAVY if is_result else "FFFFFF")
        heading.fill = PatternFill("solid", fgColor=PALE_BLUE if is_result else NAVY)
    sheet.freeze_panes = "A2"
    sheet.print_title_rows = "1:1"
    sheet.page_setup.orientation = "landscape" if template.job == "grade" else "portrait"
    sheet.page_setup.fitToHeight = 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True


def _draw_settings(template: Template, sheet: Worksheet) -> None:
    layout = Layout(template)
    spare = [Setting("", "", "" if index else template.spare_help) for index in range(SPARE_OPTIONS)]
    settings = [*template.arguments, *template.options, *spare]
    lines = ([line] for line in (template.title, *template.instructions, template.disclaimer))
    rows = ((it.label, it.name, "", it.help) for it in settings)
    form = enumerate((template.settings_header, *rows), SETTINGS_TOP - 1)
    for row, cells in (*enumerate(lines), *form, (layout.results.top - 1, [template.summary_heading])):
        for column, value in enumerate(cells):
            sheet.cell(row + 1, column + 1, None if value == "" else value)

    def cells_in(area: Area) -> list[Any]:
        rows, columns = range(area.top, area.bottom), range(area.left, area.right)
        return [sheet.cell(row + 1, column + 1) for row in rows for column in columns]

    def paint(area: Area, fill: str | None = None, **font: Any) -> None:
        for cell in cells_in(area):
            cell.font = Font(name="Calibri", family=2, **{"size": 11} | font)
            cell.fill = PatternFill("solid", fgColor=fill) if fill else PatternFill()

    # Centred, so that Chinese and Latin letters stand level.
    for cell in cells_in(Area(0, 0, layout.results.top, len(layout.widths))):
        cell.alignment = Alignment(vertical="center")
    named, line = len(settings) - SPARE_OPTIONS, Side("thin", color="BFBFBF")
    values = Area.sized(SETTINGS_TOP, VALUE_COLUMN, len(settings))
    paint(Area.sized(0, 0), bold=True, size=18, color=NAVY)
    paint(Area.sized(4, 0), color=GREY)
    paint(Area.sized(SETTINGS_TOP, NAME_COLUMN, named), color=GREY)
    paint(Area.sized(SETTINGS_TOP, VALUE_COLUMN + 1, len(settings)), color=GREY)
    for row in (SETTINGS_TOP - 1, layout.results.top - 1):
        paint(Area.sized(row, 0, 1, len(layout.widths)), NAVY, bold=True, color="FFFFFF")
    for to_fill_in in (values, Area.sized(SETTINGS_TOP + named, NAME_COLUMN, SPARE_OPTIONS)):
        paint(to_fill_in, YELLOW)
        for cell in cells_in(to_fill_in):
            cell.border = Border(line, line, line, line)
    for cell in cells_in(values):  # as text, since Excel would take 40,200,100 for one number
        cell.alignment, cell.number_format = Alignment("left", "center"), "@"
    for column, width in enumerate(layout.widths):
        sheet.column_dimensions[column_letters(column)].width = width
    sheet.row_dimensions[1].height = 28
    sheet.sheet_view.showGridLines = False
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "portrait", 1
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    sheet.page_margins.left = sheet.page_margins.right = 0.5


def _draw_centers(sheet: Worksheet) -> None:
    """On a sheet of their own they have room for any k and any number of columns."""
    columns = sheet.column_dimensions["A"]
    columns.min, columns.max, columns.width, columns.number_format = 1, CENTER_COLUMNS, 14, "#,##0.00"
    for heading in sheet[Area.sized(0, 0, 1, CENTER_COLUMNS).a1()][0]:
        heading.font, heading.alignment = Font(name="Calibri", size=11, bold=True), Alignment("right")


def _format_results(area: Area, sheet: Worksheet) -> None:
    """By rule and not by place, since the summary's rows move with the data."""
    for row in sheet[area.a1()]:
        for cell in row:
            cell.alignment = Alignment(
                horizontal="left", vertical="center", wrap_text=cell.column == area.left + 2
            )
    # Rows do not grow to fit a formula's result, so those where the notes fall have room for two lines.
    for row in range(area.top + NOTES_FROM, area.bottom):
        sheet.row_dimensions[row + 1].height = 32
    first, third = (cell_address(area.top, area.left + offset) for offset in (0, 2))
    for condition, look in [
        (f"LEN({first})>LEN(ROUND({first},0))", DifferentialStyle(numFmt=NumberFormat(4, "#,##0.00"))),
        (f'AND(ISTEXT(${third}),${third}<>"")', DifferentialStyle(font=Font(bold=True))),
    ]:
        sheet.conditional_formatting.add(area.a1(), Rule("expression", formula=[condition], dxf=look))


def _add_choices(template: Template, sheet: Worksheet) -> None:
    for row, setting in enumerate((*template.arguments, *template.options), SETTINGS_TOP):
        if choices := OPTIONS[template.job][setting.name].choices:
            menu = DataValidation(type="list", formula1=f'"{",".join(choices)}"', allow_blank=True)
            menu.add(Area.sized(row, VALUE_COLUMN).a1())
            sheet.add_data_validation(menu)


def _add_formulas(template: Template, data: Worksheet, settings: Worksheet) -> None:
    layout = Layout(template)
    cells = [Area.sized(row, VALUE_COLUMN) for row in range(layout.arguments.top, layout.arguments.bottom)]
    table = f"{data.title}!$A:${column_letters(layout.data.right - 1)}"
    arguments = ",".join(
        [table, *(f"{settings.title}!{it.a1(absolute=True)}" for it in (*cells, layout.options))]
    )
    for column, function in enumerate(BESIDE_ROWS[template.job], layout.data.right):
        data.cell(1, column + 1, f"={function}({arguments})")
    settings.cell(layout.results.top + 1, layout.results.left + 1, f"={SUMMARIES[template.job]}({arguments})")
    if template.job == "cluster":
        centers = data.parent.create_sheet(CENTERS_SHEET)
        centers["A1"] = f"=KMEANS_CENTERS({arguments})"
        _draw_centers(centers)


def _plotted(template: Template) -> list[tuple[str, Area]]:
    """The x and y of each series. They start at the headings, so that deleting every row leaves a range."""
    x = len(template.rows[0]) if template.job == "grade" else 1
    centers = [(CENTERS_SHEET, Area.sized(0, 0, CHARTED_CENTERS + 1, 2))] if template.job == "cluster" else []
    return [(template.data_sheet, Area.sized(0, x, CHARTED_ROWS + 1, 2)), *centers]


def _add_chart_data(template: Template, sheet: Worksheet) -> None:
    """One text among the x values, even "", makes Excel plot them all as 1, 2, 3. It passes over #N/A."""
    sheet.sheet_state = "hidden"
    for number, (source, area) in enumerate(_plotted(template)):
        cells, copy = f"{source}!{area.a1(absolute=True)}", Area.sized(0, 2 * number, area.height, 2)
        sheet.cell(1, copy.left + 1, ArrayFormula(copy.a1(), f"=IF(ISNUMBER({cells}),{cells},NA())"))


def _add_chart(template: Template, editor: Editor, plotted: list[list[Cell]]) -> None:
    """`plotted` holds the columns of the hidden sheet that the chart reads."""
    title, x_title, y_title, *names = template.chart_titles
    looks, series = [(BLUE, "circle", 5), ("000000", "plus", 14)], []
    for number, (_, area) in enumerate(_plotted(template)):
        x, y = (Area(1, left, area.bottom, left + 1) for left in (2 * number, 2 * number + 1))
        series.append(Series(names[number], x, y, *looks[number]))
    axes = [Axis(name, number_format="#,##0") for name in (x_title, y_title)]
    chart = Chart("scatter", title, Layout(template).chart, *axes, tuple(series), legend=len(series) > 1)
    part, source = editor.workbook.parts[template.settings_sheet], template.chart_sheet
    link = add_drawing(editor.package, part, [chart], source, lambda it: plotted[it.left][it.top : it.bottom])
    append(editor.layout(template.settings_sheet), "drawing", {"xmlns:r": RELATIONSHIPS, "r:id": link})


if __name__ == "__main__":
    for name, contents in TEMPLATES.items():
        Path(__file__).with_name(f"{name}.xlsx").write_bytes(build(contents))
