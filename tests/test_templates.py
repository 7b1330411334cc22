import html
import os
import re
import shutil
import subprocess
import sys

import openpyxl
import pytest
from openpyxl.workbook.defined_name import DefinedName

import xl_kmeans
from tests.files.commands.edits import write_csv
from tests.files.formulas.books import read
from tests.files.soundness import assert_sound, members
from tests.support import ROOT, program
from workbook_templates.build import build
from workbook_templates.contents import TEMPLATES
from xl_kmeans import cluster_file, grade_file, recalc_file
from xl_kmeans.files.commands.templates import write_template
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.ownership import report_name
from xl_kmeans.sheet.tables.question import Question

each_template = pytest.mark.parametrize("name", TEMPLATES)
JOBS = {"grade": grade_file, "cluster": cluster_file}


def edited(name, folder, rows=None, **settings):
    """The template as a script leaves it, which drops its spill marks and its formulas' stored values."""
    template, path = TEMPLATES[name], write_template(name, folder)
    workbook = openpyxl.load_workbook(path)
    data = workbook[template.data_sheet]
    for row in range(max(len(rows), data.max_row) if rows else 0):
        for column in range(len(rows[0])):
            data.cell(row + 1, column + 1).value = rows[row][column] if row < len(rows) else None
    for _, label, value, *_ in workbook[template.settings_sheet].rows:
        value.value = settings.get(label.value, value.value) if label.value else value.value
    workbook.save(path)
    return path


def spills(path):
    """The stored results of each formula, by function."""
    return {
        cell.value.text[1:].partition("(")[0]: read(path, f"{sheet.title}!{cell.value.ref}")
        for sheet in openpyxl.load_workbook(path)
        for row in sheet.rows
        for cell in row
        if cell.data_type == "f" and cell.value.text.startswith("=KMEANS_")
    }


def arguments_for(template, settings):
    given = {it.name: None for it in (*template.arguments, *template.options)} | settings
    arguments = [given.pop(it.name) for it in template.arguments]
    return [*arguments, [list(pair) for pair in given.items()]]


def assert_matches_python(path, template, rows, settings):
    stored = spills(path)
    assert len(stored) == {"grade": 2, "cluster": 4}[template.job]
    for function, cells in stored.items():
        assert cells == getattr(xl_kmeans, function)(rows, *arguments_for(template, settings))


def in_python(template, settings):
    function = {"grade": xl_kmeans.KMEANS_GRADE, "cluster": xl_kmeans.KMEANS_LABELS}[template.job]
    return [cell for [cell] in function(template.rows, *arguments_for(template, settings))[1:]]


def answers(path, template):
    column = len(template.rows[0]) + (template.job == "grade")
    cells = read(path, f"{template.data_sheet}!{Area(1, column, 500, column + 1).a1()}")
    return [cell for [cell] in cells if cell != ""]


@each_template
def test_a_template_is_current_and_sound(name, tmp_path):
    served, fresh = write_template(name, tmp_path), tmp_path / "fresh.xlsx"
    fresh.write_bytes(build(TEMPLATES[name]))
    assert members(served).keys() == members(fresh).keys()
    for part, content in members(fresh).items():
        assert rounded(members(served)[part]) == rounded(content), "run python -m workbook_templates.build"
    calculation = re.search(rb"<calcPr[^>]*>", members(served)["xl/workbook.xml"])[0]
    assert b'calcId="191029"' in calculation and b"fullCalcOnLoad" not in calculation
    assert_sound(served)


def rounded(xml):
    """The last digits of a result differ between processors."""
    return re.sub(rb"\d+\.\d{10,}", lambda number: b"%.9g" % float(number[0]), xml)


@each_template
@pytest.mark.parametrize("length", [25, 320])
def test_edited_data_recalculates_to_what_python_gives(name, length, tmp_path):
    template = TEMPLATES[name]
    header, *body = template.rows
    rows = [header, *([*body[n % len(body)][:-1], 40 + n * 7 % 60] for n in range(length))]
    rows[3][-1] = "缺考"
    settings = {"weights": "4,2,1,3"} if template.job == "grade" else {"k": 3, "scaling": "minmax"}
    output = recalc_file(edited(name, tmp_path, rows, **settings)).output
    assert_matches_python(output, template, rows, settings)
    assert len(answers(output, template)) == length


@each_template
def test_a_job_takes_the_settings_cells_and_a_flag_overrules_them(name, tmp_path):
    template = TEMPLATES[name]
    cells, flags = {
        "grade": (
            {"weights": "1, 0, 0, 3", "method": "classic"},
            {"method": "fair", "decimals": 0, "full_marks": 110},
        ),
        "cluster": ({"k": 3, "scaling": "none"}, {"k": 5, "metric": "manhattan"}),
    }[template.job]
    path = edited(name, tmp_path, **cells)
    for given in ({}, flags):
        result = JOBS[template.job](path, **given)
        assert spills(result.output) == {}
        assert answers(result.output, template) == in_python(template, cells | given)
    again = JOBS[template.job](result.output).output
    assert answers(again, template) == in_python(template, cells | flags)
    saved = openpyxl.load_workbook(again)
    assert len(saved.sheetnames) == len(openpyxl.load_workbook(path).sheetnames) + 1
    assert saved[template.data_sheet].max_column == len(template.columns)


@each_template
def test_untouched_settings_give_what_a_plain_table_gets(name, tmp_path):
    template, job = TEMPLATES[name], JOBS[TEMPLATES[name].job]
    header, *body = template.rows
    rows = [header, *(row for row in body if template.job == "grade" or row[1] < 60_000)]
    ours, plain = (
        job(it).to_dict()
        for it in (
            edited(name, tmp_path, rows + [[None] * len(header)] * 200),
            write_csv(tmp_path / "a.csv", rows),
        )
    )
    for key in ("grades", "bands") if template.job == "grade" else ("labels",):
        assert ours[key] == plain[key]


def with_gaps(name, count):
    """The first `count` rows each lack a number, or in clustering all but one."""
    header, *body = (list(row) for row in TEMPLATES[name].rows)
    for number, row in enumerate(body[:count]):
        for column in [3 + number % 4] if TEMPLATES[name].job == "grade" else [2, 3]:
            row[column] = None
    return [header, *body]


@pytest.mark.parametrize("name", ["gradebook", "gradebook_zh"])
def test_a_gradebook_asks_what_a_blank_means(name, tmp_path):
    rows = with_gaps(name, 41)
    with pytest.raises(Question) as question:
        grade_file(edited(name, tmp_path, rows))
    assert question.value.suggested == {"missing": "zero"}
    assert None not in grade_file(tmp_path / f"{name}.xlsx", missing="zero").to_dict()["grades"]
    (tmp_path / "set").mkdir()
    skipping = edited(name, tmp_path / "set", rows, missing="skip")
    assert grade_file(skipping).to_dict()["grades"].count(None) == 41


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("gradebook", {}, ["", "", "not graded"]),
        ("gradebook_zh", {}, ["", "", "未评定"]),
        ("gradebook", {"weights": "3,1,1,2"}, ["", "", "not graded"]),
        ("segmentation", {"k": 3}, ["", ""]),
    ],
)
def test_a_row_with_no_result_holds_no_error_in_any_copy(name, settings, expected, tmp_path):
    template, rows = TEMPLATES[name], with_gaps(name, 1)
    rows[2][-1] = "7o"
    path, job = edited(name, tmp_path, rows, **settings), JOBS[template.job]
    cells = f"{template.data_sheet}!{Area.sized(1, len(rows[0]), 2, len(expected)).a1()}"
    first = job(path).output
    again = job(first)
    for copy in (first, again.output, recalc_file(path, values=True).output):
        assert read(copy, cells) == [expected] * 2
    assert not any("kept" in note for note in again.notes if not note.startswith("Settings"))
    assert [row[0] for row in read(recalc_file(path).output, cells)] == ["#N/A", "#VALUE!"]


def test_recalc_points_out_a_report_that_it_outdates(tmp_path):
    path = write_template("gradebook", tmp_path)
    workbook = openpyxl.load_workbook(path)
    report = workbook.create_sheet("Report")
    workbook["Scores"].defined_names.add(DefinedName(report_name("grade"), attr_text=f"{report.title}!$A$1"))
    workbook["Scores"]["D2"] = 10
    workbook.save(path)
    assert recalc_file(path).notes[0].endswith("'Report' is out of date; run grade again.")


@each_template
def test_a_copy_keeps_its_stored_results_on_opening(name, tmp_path):
    copy = recalc_file(write_template(name, tmp_path)).output
    assert b"fullCalcOnLoad" not in members(copy)["xl/workbook.xml"]


@each_template
def test_results_left_as_values_are_replaced_and_not_read(name, tmp_path):
    template = TEMPLATES[name]
    values = recalc_file(write_template(name, tmp_path), values=True).output
    result = JOBS[template.job](values, sheet=template.data_sheet)
    assert result.to_dict()["columns"] == template.rows[0][-4 if template.job == "grade" else -3 :]
    headings = f"{template.data_sheet}!A1:Z1"
    assert read(result.output, headings) == read(values, headings)


@each_template
def test_a_chart_plots_numbers_and_no_text(name, tmp_path):
    """LibreOffice works out the chart's cells, after a text and an empty one have come into its x values."""
    template, x = TEMPLATES[name], {"grade": "H", "cluster": "B"}[TEMPLATES[name].job]
    path = write_template(name, tmp_path)
    stored = [cell for [cell] in read(path, f"{template.data_sheet}!{x}2:{x}61")]
    assert [cell for [cell] in read(path, f"{template.chart_sheet}!A2:A61")] == stored
    (chart,) = (xml for part, xml in members(path).items() if "charts/chart" in part)
    assert set(re.findall(rb"<(?:c:)?f>(.*?)!", html.unescape(chart.decode()).encode())) == {
        f"'{template.chart_sheet}'".encode()
    }
    if name != "gradebook":  # LibreOffice is slow to start
        return
    workbook = openpyxl.load_workbook(recalc_file(path, values=True).output)
    workbook[template.data_sheet][f"{x}3"], workbook[template.data_sheet][f"{x}4"] = "n/a", '=""'
    workbook.save(path)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "out", path]
    subprocess.run([program("soffice"), profile, *convert], check=True, capture_output=True)
    plotted = [cell for [cell] in read(tmp_path / "out" / path.name, "Chart data!A2:A61")]
    assert plotted == pytest.approx([stored[0], "#N/A", "#N/A", *stored[3:]])


def test_chinese_bands(tmp_path):
    bands = read(grade_file(write_template("gradebook_zh", tmp_path)).output, "成绩!J2:J61")
    assert {band for [band] in bands} == {"优秀", "良好", "中等", "及格", "不及格"}


def test_the_chinese_gradebook_holds_chinese_cells(tmp_path):
    path = write_template("gradebook_zh", tmp_path)
    assert read(path, "成绩!H1:K1") == [["平均分", "总评", "等级", "评定依据"]]
    assert spills(path)["KMEANS_GRADE_SUMMARY"][0][:2] == ["已评定人数", 60]
    assert b";;;" not in members(path)["xl/styles.xml"]


def test_a_class_pasted_over_the_formula_loses_no_score(tmp_path):
    path = write_template("gradebook", tmp_path)
    workbook = openpyxl.load_workbook(path)
    for index, (quiz, *others) in enumerate(workbook["Scores"]["H1:K61"]):
        quiz.value = 30 + index * 7 % 61 if index else "Quiz"
        for cell in others:
            cell.value = None
    workbook.save(path)
    with pytest.raises(xl_kmeans.KMeansError, match=r"numbers in column H, which .* such as A:H"):
        grade_file(path)
    assert grade_file(path, range="A:H").to_dict()["columns"][-1] == "Quiz"


def test_a_frozen_curve_takes_the_place_of_the_formulas(tmp_path):
    template = TEMPLATES["gradebook"]
    first = grade_file(write_template("gradebook", tmp_path), tmp_path / "first.xlsx")
    later = edited("gradebook", tmp_path, [*template.rows, [61, "Late", "202601061", 100, 100, 100, 100]])
    result = grade_file(later, model=first.output)
    assert answers(result.output, template) == [*first.to_dict()["grades"], 100]
    assert spills(result.output) == {}
    assert any("cannot follow that model" in note for note in result.notes)
    assert "Since the earlier run, 1 grade changed or came new." in result.notes
    assert_sound(result.output, later, validate=False)


def test_the_other_job_does_not_take_the_results_for_data(tmp_path):
    template = TEMPLATES["gradebook"]
    result = cluster_file(write_template("gradebook", tmp_path), k=3)
    assert result.to_dict()["columns"] == template.rows[0][3:]
    assert answers(result.output, template) == in_python(template, {})


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(source, tmp_path):
    def run(*command, **environment):
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    project, site = tmp_path / "project", tmp_path / "site"
    for folder in ["xl_kmeans", "workbook_templates"]:
        shutil.copytree(ROOT / folder, project / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ["pyproject.toml", "README.md", ".gitignore"]:
        shutil.copy(ROOT / name, project)
    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", project)
        [package] = (tmp_path / "dist").glob("*.whl")
    else:
        git = [program("git"), "-C", project, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in [["init"], ["add", "."], ["commit", "-m", "Copy"]]:
            run(*git, *step)
        package = f"git+{project.as_uri()}"
    run(
        sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site, package
    )
    where = "import xl_kmeans; print(ascii(xl_kmeans.__path__[0]))"
    assert run(sys.executable, "-c", where, PYTHONPATH=str(site)).strip() == ascii(str(site / "xl_kmeans"))
    run(site / "bin" / "xl-kmeans", "template", "gradebook", "-o", "g.xlsx", PYTHONPATH=str(site))
    assert "Wrote g.graded.xlsx" in run(site / "bin" / "xl-kmeans", "grade", "g.xlsx", PYTHONPATH=str(site))
    assert {path.stem for path in site.rglob("*.xlsx")} == set(TEMPLATES)
