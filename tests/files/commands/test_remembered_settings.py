"""The settings of a run outlast a frozen curve, a rearranged table and the loss of their record."""

from itertools import count

import openpyxl
import pytest

import xl_kmeans
from tests.files.commands.edits import CLASS, by_name, changed, read_csv, typing, write_csv
from tests.files.formulas.books import book
from tests.sheet.sheet_samples import customers, gradebook, pasted
from xl_kmeans import KMeansError, cluster_file, grade, grade_file
from xl_kmeans.sheet.tables.question import Question

ILL = [[*row[:2], "ill", row[3]] if at in (2, 7) else row for at, row in enumerate(CLASS)]
TOTALS = [[*CLASS[0], "Total"], *([*row, round(sum(row[1:]) / 3, 1)] for row in CLASS[1:])]
TOTALS[4][4] -= 15  # overruled
SMALL = [CLASS[0], *([name, essay // 5, lab // 2, exam] for name, essay, lab, exam in CLASS[1:])]
SHOPS = [
    [*row, *extra]
    for row, extra in zip(
        customers(),
        [("Format", "Outlets"), *((("Mall", "Street", "Web")[n // 7 % 3], 1 + n * n % 5) for n in range(60))],
        strict=True,
    )
]


@pytest.fixture
def run(tmp_path):
    """Grades rows, a file or an earlier result into a new file."""
    numbers = count()

    def run(source, job=grade_file, suffix="xlsx", **options):
        if isinstance(source, list):
            source = book(tmp_path / f"in{next(numbers)}.xlsx", {}, rows=source)
        return job(getattr(source, "output", source), tmp_path / f"out{next(numbers)}.{suffix}", **options)

    return run


def grades(result):
    return result.to_dict()["grades"]


def headings(result):
    return list(next(openpyxl.load_workbook(result.output).worksheets[0].values))


def moved(result, *order):
    """The output with its first columns in this order."""

    def change(workbook):
        for row in workbook["Data"].iter_rows():
            for cell, value in zip(row, [row[at].value for at in order], strict=False):
                cell.value = value

    return changed(result.output, change)


def with_score(result, heading="Oral"):
    cells = {f"H{row}": 55 + row * 13 % 40 for row in range(2, len(CLASS) + 1)}
    return changed(result.output, typing({"H1": heading, **cells}))


def without_report(result, cells=None):
    def change(workbook):
        del workbook[workbook.sheetnames[-1]]
        typing(cells or {})(workbook)

    return changed(result.output, change)


def test_a_curve_holds_its_excused_words(run):
    published = run(ILL, excused="ill", missing="zero")
    assert grades(run(ILL, model=published.output)) == grades(published)
    curve = pasted(xl_kmeans.KMEANS_GRADE_CURVE(ILL, None, None, None, "excused=ill, away; missing=zero"))
    assert [row[0] for row in xl_kmeans.KMEANS_PREDICT(ILL, curve)[1:]] == grades(published)
    assert grade(ILL, excused="ill", missing="zero").predict(ILL).tolist() == grades(published)


def test_another_excused_word_adds_to_the_curves_also_in_a_refit(run):
    published = run(ILL, excused="ill", missing="zero")
    rows = [[cell if cell != "ill" or at == 2 else "away" for cell in row] for at, row in enumerate(ILL)]
    late = run(rows, model=published.output, excused="away")
    assert grades(late) == grades(run(late)) == grades(published)
    assert grades(run(late, floor="none")) == grades(run(ILL, excused="ill", missing="zero", floor="none"))


@pytest.mark.parametrize(
    ("rows", "options"),
    [(ILL, {"excused": "ill"}), (CLASS, {"exclude": "Student 4"}), (SMALL, {"full_marks": "20,50,100"})],
)
def test_a_frozen_output_keeps_how_it_was_read(rows, options, run):
    frozen = run(rows, model=run(CLASS, missing="zero").output, **options)
    again = run(run(frozen))
    assert grades(again) == grades(frozen) and again.to_dict()["rows"] == frozen.to_dict()["rows"]


def test_a_frozen_output_keeps_its_stand_in_columns(run):
    rows = [["Name", "Test", "Paper", "Practical"], *([row[0], row[3], *row[1:3]] for row in CLASS[1:])]
    published = run(CLASS, weights="1,2,7")
    assert grades(run(run(rows, model=published.output, columns="C,D,B"))) == grades(published)


def test_how_the_models_own_table_was_read_counts_only_in_a_refit(run):
    frozen = run(CLASS, model=run(CLASS, exclude="Student 4", weights="1,2,7").output)
    again = run(frozen)
    assert grades(again) == grades(frozen) and len(grades(again)) == 20
    assert grades(run(again, floor="none")) == grades(
        run(CLASS, exclude="Student 4", weights="1,2,7", floor="none")
    )


def test_a_blank_drops_one_setting_and_leaves_the_curve_frozen(run):
    published = run(CLASS, exclude="Student 4")
    again = run(run(published, model=published.output), exclude="")
    assert grades(again) == grades(run(again)) == grades(run(CLASS, model=published.output))


def test_either_answer_about_a_total_works_under_a_curve(run):
    published = run(TOTALS, total="yes")
    with pytest.raises(Question) as asked:
        run(TOTALS, model=published.output)
    frozen = run(TOTALS, model=published.output, **asked.value.suggested)
    assert grades(run(frozen)) == grades(frozen) == grades(published)
    averages = run(run(TOTALS, model=published.output, total="no")).to_dict()["averages"]
    assert averages == pytest.approx([sum(row[1:]) / 3 for row in CLASS[1:]])


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ("Lab /100", "Lab /200"),
        ("Lab", "Lab (out of 200)"),
        ("Lab (100 pts)", "lab [200]"),
        ("实验（满分100）", "实验（满分200）"),
    ],
)
def test_a_heading_is_matched_without_its_marks(then, now, run):
    published = run([["Name", "Essay", then, "Exam"], *CLASS[1:]], weights="1,2,7")
    rows = [["Name", now, "Exam", "Essay"], *([name, 2 * b, c, a] for name, a, b, c in CLASS[1:])]
    for some in rows, rows[:2]:
        assert grades(run(some, model=published.output)) == grades(published)[: len(some) - 1]


def test_a_total_is_matched_without_its_marks(run):
    def rows(factor):
        first = ["Name", *(f"{name} /{100 * factor}" for name in CLASS[0][1:]), f"Total /{300 * factor}"]
        marks = [[*row[1:], sum(row[1:]) - 30 * (at == 3)] for at, row in enumerate(CLASS[1:])]
        return [first, *([f"S{at}", *(factor * it for it in row)] for at, row in enumerate(marks))]

    published = run(rows(1), total="yes")
    assert grades(run(rows(2), model=published.output, total="yes")) == grades(published)


@pytest.mark.parametrize(
    ("then", "now"),
    [
        (["Essay", "Lab /100", "Exam"], ["Essay", "Lab /120", "Exam", "Lab /150"]),
        (["Lab /120", "Lab /100", "Exam"], ["Lab /120", "Essay", "Exam"]),
        (["Essay", "Lab (1)", "Exam"], ["Essay", "Lab (2)", "Exam"]),
    ],
)
def test_a_heading_that_may_be_another_column_is_refused(then, now, run):
    published = run([["Name", *then], *CLASS[1:]])
    rows = [["Name", *now], *([*row, 60 + at][: len(now) + 1] for at, row in enumerate(CLASS[1:]))]
    with pytest.raises(KMeansError, match="no column 'Lab"):
        run(rows, model=published.output)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (CLASS, {"weights": "1,2,7"}),
        (CLASS, {"weights": [1, 3], "exclude": "C"}),
        (CLASS, {"weights": "1,3", "columns": "C:D"}),
        (SMALL, {"full_marks": "20,50,100", "weights": "3,2,1"}),
        (gradebook(20), {"by": "B"}),
    ],
)
def test_settings_follow_their_scores(rows, options, run):
    first = run(rows, **options)
    second = run(moved(first, 0, *range(2, len(rows[0])), 1))
    assert grades(run(moved(second, 0, 3, 2, 1))) == grades(second) == grades(first)


def test_settings_follow_their_scores_under_a_frozen_curve_and_into_a_refit(run):
    frozen = run(SMALL, model=run(CLASS, weights="1,2,7").output, full_marks="20,50,100")
    again = run(moved(frozen, 0, 3, 1, 2))
    assert grades(again) == grades(frozen)
    wanted = grade(SMALL, "1,2,7", "20,50,100", floor="none").grades.tolist()
    assert grades(run(again, floor="none")) == wanted


def test_a_total_among_the_named_columns_still_counts(run):
    first = run(TOTALS, columns="B:E", total="yes")
    assert grades(run(first)) == grades(first)


@pytest.mark.parametrize(
    "options",
    [
        {"k": 3, "by": "B", "exclude": "F"},
        {"k": 3, "categories": "B,E", "column_weights": "1,4,0,2,0.5"},
        {"k": 3, "row_weights": "F"},
        {"init": "25,30000 | 45,90000 | 65,40000", "exclude": "F", "effort": "single"},
    ],
)
def test_settings_follow_their_measurements(options, run):
    first = run(SHOPS, cluster_file, **options)
    before = by_name(first.output)
    after = by_name(run(moved(first, 0, 4, 5, 3, 2, 1), cluster_file).output)
    assert [it["Distance"] for it in after.values()] == pytest.approx(
        [it["Distance"] for it in before.values()]
    )


def test_weights_follow_the_scores_that_are_left(run):
    assert grades(run(run(CLASS, weights="1,2,7"), exclude="Lab")) == grades(
        run(CLASS, weights="1,7", exclude="Lab")
    )


@pytest.mark.parametrize(
    "options", [{"weights": "1,2,7"}, {"weights": "E*:60, Lab:40"}, {"full_marks": "100,100,120"}]
)
def test_a_new_score_needs_its_own_setting(options, run):
    (name,) = options
    added = with_score(run(CLASS, **options))
    with pytest.raises(KMeansError, match=f"Oral; set {name} again"):
        run(added)
    assert run(added, **{name: "100,100,100,100"}).to_dict()["columns"][-1] == "Oral"


def test_a_renamed_score_is_asked_about(run):
    first = run(CLASS, weights="1,2,7")
    renamed = changed(first.output, typing({"C1": "Practical"}))
    with pytest.raises(Question, match="Practical") as asked:
        run(renamed)
    assert grades(run(renamed, **asked.value.suggested)) == grades(first)
    with pytest.raises(KMeansError, match="set weights again"):
        run(moved(first, 0, 2, 1, 3))


def test_drop_lowest_allows_a_new_score_but_not_a_renamed_one(run):
    rows = [["Name", "HW1", "HW2", "HW3"], *CLASS[1:]]
    assert len(run(with_score(run(rows, drop_lowest="HW*:1"))).to_dict()["columns"]) == 4
    with pytest.raises(KMeansError, match="set drop_lowest again"):
        run(changed(run(rows, drop_lowest="HW*:1").output, typing({"C1": "Homework 2"})))


def test_drop_lowest_allows_another_score_to_be_renamed(run):
    first = run([["Name", "HW1", "HW2", "Exam"], *CLASS[1:]], drop_lowest="HW*:1")
    assert grades(run(changed(first.output, typing({"D1": "Paper"})))) == grades(first)


def test_a_renamed_score_brings_the_marks_that_its_heading_states(run):
    renamed = changed(run(SMALL, full_marks="20,50,100").output, typing({"C1": "Lab /60"}))
    with pytest.raises(Question) as asked:
        run(renamed)
    assert asked.value.suggested == {"full_marks": "20,60,100"}


@pytest.mark.parametrize("frozen", [False, True])
def test_an_exclusion_lapses_with_its_student_or_column(frozen, run):
    def delete(workbook):
        workbook["Data"].delete_rows(5)
        for (cell,) in workbook["Data"]["C1:C21"]:
            cell.value = None

    first = run(CLASS, exclude="Student 4, Lab, Student 9", weights="1,3")
    again = run(changed(first.output, delete), **({"model": first.output} if frozen else {}))
    assert grades(run(again)) == grades(again) == grades(first)


def test_an_excluded_student_who_was_renamed_is_not_graded_unasked(run):
    renamed = changed(run(CLASS, exclude="Student 4").output, typing({"A5": "Student Four"}))
    with pytest.raises(KMeansError, match="set exclude again"):
        run(renamed)


def test_a_renamed_exclusion_is_noticed_though_another_student_has_left(run):
    def rename_one_and_delete_another(workbook):
        workbook["Data"]["A5"] = "Student Four"
        workbook["Data"].delete_rows(9)

    with pytest.raises(KMeansError, match="set exclude again"):
        run(changed(run(CLASS, exclude="Student 4").output, rename_one_and_delete_another))


@pytest.mark.parametrize("heading", ["Week 2", "To come", None])
def test_a_span_takes_in_the_columns_that_were_empty(heading, run):
    rows = [[*row[:2], heading if not at else None, *row[2:]] for at, row in enumerate(CLASS)]
    marks = {"C1": "Week 2"} | {f"C{row}": 55 + row * 13 % 40 for row in range(2, len(rows) + 1)}
    later = run(changed(run(run(rows, columns="B:D")).output, typing(marks)))
    assert later.to_dict()["columns"] == run(later).to_dict()["columns"] == ["Essay", "Week 2", "Lab"]


def test_another_k_keeps_what_like_lent(run):
    options = {"by": "B", "exclude": "F", "categories": "E", "column_weights": "1,4,2", "scaling": "minmax"}
    followed = run(SHOPS, cluster_file, like=run(SHOPS, cluster_file, k=2, **options).output)
    found, wanted = run(followed, cluster_file, k=3), run(SHOPS, cluster_file, k=3, **options)
    assert by_name(found.output) == by_name(wanted.output)


def test_placed_customers_stay_frozen(run):
    published = run(customers()[:41], cluster_file, k=3)
    placed = run(customers(), cluster_file, model=published.output)
    assert by_name(run(placed, cluster_file).output) == by_name(placed.output)


def test_a_curves_own_columns_may_be_named_in_any_order(run):
    published = run(CLASS, weights="1,2,7")
    assert grades(run(CLASS, model=published.output, columns="Exam,Essay,Lab")) == grades(published)
    small = run(SMALL, model=published.output, columns="Exam,Essay,Lab", full_marks="100,20,50")
    assert grades(small) == grades(run(SMALL, model=published.output, full_marks="20,50,100"))


def test_a_heading_that_is_gone_is_not_taken_for_a_letter(run):
    first = run([["Name", "Essay", "D", "Exam"], *CLASS[1:]], exclude="D")
    with pytest.raises(KMeansError, match="set exclude again"):
        run(changed(first.output, typing({"C1": "Draft"})))


@pytest.mark.parametrize("header", [[], [["Name", "Quiz", "Quiz", "Quiz"]]])
@pytest.mark.parametrize("options", [{"exclude": "C"}, {"weights": "1,2,7"}, {"columns": "B,D"}])
def test_columns_with_no_heading_of_their_own_must_stay_in_place(header, options, run):
    first = run([*header, *CLASS[1:]], **options)
    second = run(changed(first.output, typing({"C5": 91})))
    assert second.to_dict()["averages"][5:] == first.to_dict()["averages"][5:]
    with pytest.raises(KMeansError, match="have moved"):
        run(moved(second, 0, 2, 1))


def test_a_weight_for_each_row_needs_the_same_rows(run):
    def swap(workbook):
        one, other = workbook["Data"][2], workbook["Data"][3]
        for a, b in zip(one, other, strict=True):
            a.value, b.value = b.value, a.value

    first = run(customers(), cluster_file, k=3, row_weights=[1 + n % 4 for n in range(60)])
    again = run(first, cluster_file)
    assert again.to_dict()["centers"] == first.to_dict()["centers"]
    with pytest.raises(KMeansError, match="set row_weights again"):
        run(changed(again.output, swap), cluster_file)


@pytest.mark.parametrize("options", [{"weights": "1,2,7"}, {"floor": "none"}, {"scale": "plus_minus"}])
@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_results_whose_settings_are_lost_are_not_replaced_unasked(options, suffix, run, tmp_path):
    def rows(path):
        return read_csv(path) if suffix == "csv" else list(openpyxl.load_workbook(path)["Data"].values)

    first = run(write_csv(tmp_path / "in.csv", CLASS) if suffix == "csv" else CLASS, suffix=suffix, **options)
    path = first.output if suffix == "csv" else without_report(first)
    for answer in {}, {"full_marks": 100}:
        again = run(path, suffix=suffix, **answer)
        assert [row[:7] for row in rows(again.output)] == rows(path)
        assert any("no record gives their settings" in line for line in again.summary)
    for asked in {"fresh": True}, {"weights": "5,1,1"}, options:
        assert len(rows(run(path, suffix=suffix, **asked).output)[0]) == 7


def test_a_text_file_that_a_plain_run_gives_again_is_replaced(run, tmp_path):
    first = run(write_csv(tmp_path / "in.csv", CLASS), suffix="csv")
    assert read_csv(run(first, suffix="csv").output) == read_csv(first.output)
    assert len(read_csv(run(first, suffix="csv", language="zh").output)[0]) == 7


@pytest.mark.parametrize(("rows", "options"), [(CLASS, {}), (SMALL, {"full_marks": "20,50,100"})])
def test_a_corrected_mark_needs_no_report_if_the_settings_are_the_same(rows, options, run):
    first = run(rows, **options)
    again = run(without_report(first, {"D3": 99}), **options)
    assert headings(again) == headings(first) and grades(again) != grades(first)


def test_clusters_whose_settings_are_lost_are_kept(run):
    again = run(without_report(run(customers(), cluster_file, k=5)), cluster_file)
    assert headings(again)[4:] == ["Cluster", "Distance", "Cluster 2", "Distance 2"]


def test_a_form_whose_settings_are_lost_is_refused(run):
    path = without_report(run([[*CLASS[0], "Mark"], *CLASS[1:]], into="Mark", weights="1,2,7"))
    with pytest.raises(KMeansError, match="no record gives their settings"):
        run(path, into="Mark")
    assert grades(run(path, into="Mark", fresh=True)) == grade(CLASS).grades.tolist()


def test_a_refit_takes_the_marks_of_the_frozen_table_not_of_the_models(run):
    published = run(CLASS, full_marks=100)
    rows = [["Name", "Essay", "Lab /200", "Exam"], *([name, a, 2 * b, c] for name, a, b, c in CLASS[1:])]
    refit = run(run(rows, model=published.output), weights="1,2,7")
    assert grades(refit) == grade(CLASS, "1,2,7").grades.tolist()
