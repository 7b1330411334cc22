"""In a copy, values take the place of our formulas, so that it opens with its results in any spreadsheet."""

import re
import shlex

import openpyxl
import pytest

from tests.files.commands.edits import CLASS, all_cells, by_name, changed, typing
from tests.files.formulas.books import LABELS, book, read, rewrite
from tests.files.soundness import assert_sound, convert, members
from tests.files.xlsx_samples import LINKS, MAIN, PACKAGE, TYPE, zipped
from tests.support import ROOT
from xl_kmeans import KMEANS_CENTERS, cluster_file, grade, grade_file, recalc_file
from xl_kmeans.cli import main
from xl_kmeans.files.commands.templates import write_template
from xl_kmeans.sheet.tables.question import Question


def test_the_first_command_of_the_readme_opens_with_its_grades(tmp_path, monkeypatch):
    command = re.search(r"xl-kmeans (grade \S+) -o \S+", (ROOT / "README.md").read_text("utf-8"))[1]
    monkeypatch.chdir(ROOT)
    output = tmp_path / "out.xlsx"
    assert main([*shlex.split(command), "-o", str(output)]) == 0
    assert not any(re.search(rb"<f[^>]*>[^<]*KMEANS_", part) for part in members(output).values())
    [opened] = convert([output], "xlsx", tmp_path / "opened")
    grades = grade_file(command.split()[1], tmp_path / "other.xlsx").to_dict()["grades"]
    assert [row["Grade"] for row in by_name(opened, "Scores").values()] == grades
    assert not any(b"#NAME?" in part for part in members(opened).values())
    assert grade_file(opened).to_dict()["grades"] == grades
    assert_sound(output)


def test_the_settings_cells_of_a_copy_still_count(tmp_path):
    template = write_template("gradebook", tmp_path)
    direct = grade_file(template, tmp_path / "direct.xlsx", weights="5,1,1,1", floor="none").output
    first = grade_file(template, weights="1,1,1,5", floor="none").output
    kept = grade_file(first, tmp_path / "kept.xlsx").output
    assert by_name(kept, "Scores") == by_name(first, "Scores")
    again = grade_file(changed(kept, typing({"C8": "5, 1, 1, 1"}, "Settings"))).output
    assert by_name(again, "Scores") == by_name(direct, "Scores")  # the reasons too
    assert read(again, "Settings!A9:H99") == read(direct, "Settings!A9:H99")  # and the summary


def test_weights_in_a_cell_are_asked_about_once_their_columns_have_moved(tmp_path):
    def swap(workbook):
        for one, other in workbook["Data"]["B1:C21"]:
            one.value, other.value = other.value, one.value

    cells = {"E1": "=KMEANS_GRADE(A1:D21,Set!A1)", "Set!A1": "1, 2, 7"}
    first = grade_file(book(tmp_path / "in.xlsx", cells, rows=CLASS))
    with pytest.raises(Question) as asked:
        grade_file(changed(first.output, swap))
    assert asked.value.suggested == {"weights": "2,1,7"}
    pasted = grade_file(first.output, **asked.value.suggested)
    edited = grade_file(changed(first.output, typing({"A1": "2, 1, 7"}, "Set")), tmp_path / "edited.xlsx")
    for done in pasted, edited, grade_file(pasted.output):
        assert done.to_dict()["grades"] == first.to_dict()["grades"]


def test_another_class_keeps_the_settings_that_its_formula_had(tmp_path):
    second = {
        f"Second!{'ABCD'[at]}{row}": it for row, cells in enumerate(CLASS, 1) for at, it in enumerate(cells)
    }
    second["Second!E1"] = '=KMEANS_GRADE(A1:D21,{1,1,6.5},,,"floor=none")'
    first = grade_file(book(tmp_path / "in.xlsx", second, rows=CLASS), sheet="Data").output
    again = grade_file(first, sheet="Second")
    expected = grade(CLASS, weights=[1, 1, 6.5], floor="none").grades.tolist()
    assert read(first, "Second!E2:E21") == read(again.output, "Second!E2:E21") == [[it] for it in expected]
    assert grade_file(again.output, sheet="Second").to_dict()["grades"] == expected
    assert grade_file(first, sheet="Second", fresh=True).to_dict()["grades"] == grade(CLASS).grades.tolist()


def test_a_grade_typed_into_a_spill_stays_and_the_class_gets_columns(tmp_path):
    output = grade_file(
        book(tmp_path / "in.xlsx", {"E1": "=KMEANS_GRADE(A1:D21)", "E5": 12}, rows=CLASS)
    ).output
    assert read(output, "E5") == [[12]]
    assert [row["Grade"] for row in by_name(output).values()] == grade(CLASS).grades.tolist()


def test_a_copy_whose_settings_sheet_was_deleted_keeps_its_settings(tmp_path):
    path = book(tmp_path / "in.xlsx", {"D1": "=KMEANS_LABELS(A1:B8,Set!A1)", "Set!A1": 3})
    first = cluster_file(path)
    rewrite(first.output, "'Set'!", "#REF!", "xl/workbook.xml")  # as Excel leaves the names
    assert (
        cluster_file(first.output).to_dict()["labels"] == first.to_dict()["labels"] != [1, 1, 1, 2, 2, 2, 2]
    )


def test_a_formula_that_read_an_error_loses_its_stored_value_with_the_error(tmp_path):
    cells = {"E1": '=KMEANS_GRADE_DETAIL(A1:D22,,,,"language=zh")', "K1": ("=COUNTA(F2:F22)", 21)}
    live = recalc_file(book(tmp_path / "in.xlsx", cells, rows=[*CLASS, ["Away", 70]])).output
    rewrite(live, "COUNTA(F2:F22)</f>", "COUNTA(F2:F22)</f><v>21</v>")
    done = grade_file(live)
    assert read(done.output, "E22:G22") == [["", "", "未评定"]]
    assert openpyxl.load_workbook(done.output, data_only=True)["Data"]["K1"].value is None


def test_edited_reasons_stay(tmp_path):
    first = grade_file(write_template("gradebook", tmp_path)).output
    again = grade_file(changed(first, typing({"K2": "Appeal upheld"}, "Scores")), weights="5,1,1,1")
    assert "Appeal upheld" in all_cells(again.output)
    assert any("K1:K61 came from a formula and are out of date" in note for note in again.notes)


def test_a_summary_that_has_no_room_to_grow_overwrites_nothing(tmp_path):
    cells = {"D1": "=KMEANS_LABELS(A1:B8,2)", "Other!A1": "=KMEANS_CENTERS(Data!A1:B8,2)", "Other!A4": "mine"}
    first = cluster_file(book(tmp_path / "in.xlsx", cells)).output
    assert read(first, "Other!A1:B3") == KMEANS_CENTERS(read(first, "A1:B8"), 2)
    again = cluster_file(first, k=3)
    assert read(again.output, "Other!A1:A4") == [[""], [""], [""], ["mine"]]
    assert any("Other!A1:B3 were out of date" in note for note in again.notes)


def linked_book(folder, formulas):
    """As Excel saves a workbook that calls the add-in."""
    parts = members(book(folder / "in.xlsx", {"D1": "=[1]!KMEANS_LABELS(A1:B8,2)", **formulas}))
    link = f'<Relationship Id="rId9" Type="{LINKS}/{{}}" Target="{{}}"{{}}/></Relationships>'
    place = "externalLinks/externalLink1.xml"
    for name, old, new in [
        (
            "xl/workbook.xml",
            "</sheets>",
            '</sheets><externalReferences><externalReference r:id="rId9"/></externalReferences>',
        ),
        ("xl/_rels/workbook.xml.rels", "</Relationships>", link.format("externalLink", place, "")),
        (
            "[Content_Types].xml",
            "</Types>",
            f'<Override PartName="/xl/{place}" ContentType="{TYPE}.externalLink+xml"/></Types>',
        ),
    ]:
        parts[name] = parts[name].replace(old.encode(), new.encode())
    parts[f"xl/{place}"] = (
        f'<externalLink xmlns="{MAIN}" xmlns:r="{LINKS}"><externalBook r:id="rId9"/></externalLink>'
    )
    to_add_in = link.format("externalLinkPath", "file:///C:/XLSTART/xl_kmeans.xlam", ' TargetMode="External"')
    parts["xl/externalLinks/_rels/externalLink1.xml.rels"] = (
        f'<Relationships xmlns="{PACKAGE}/relationships">{to_add_in}'
    )
    (folder / "in.xlsx").write_bytes(zipped(parts))
    return folder / "in.xlsx"


@pytest.mark.parametrize(
    ("run", "formulas", "stays"),
    [
        (cluster_file, {}, False),
        (lambda path: recalc_file(path, values=True), {}, False),
        (recalc_file, {}, True),
        (cluster_file, {"H20": ("=SUM([1]!KMEANS_LABELS(A1:B8,2))", 11)}, True),
    ],
)
def test_the_link_to_the_add_in_goes_once_nothing_uses_it(run, formulas, stays, tmp_path):
    output = run(path := linked_book(tmp_path, formulas)).output
    assert read(output, "D1:D8") == LABELS
    assert any(b"externalLink" in part for part in members(output).values()) == stays
    assert_sound(output, path, validate=False)


def test_recalc_does_not_pass_on_a_request_to_recalculate_on_opening(tmp_path):
    path = book(tmp_path / "in.xlsx", {"D1": "=KMEANS_LABELS(A1:B8,2)", "F1": ("=A2+1", 3)})
    assert b'calcId="124519" fullCalcOnLoad="1"' in members(path)["xl/workbook.xml"]
    output = recalc_file(path).output
    assert b'<calcPr calcId="191029"/>' in members(output)["xl/workbook.xml"]
    assert "KMEANS_LABELS" in openpyxl.load_workbook(output)["Data"]["D1"].value.text
