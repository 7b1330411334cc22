"""Earlier grades in a file that has no record of them, and totals that a correction left behind."""

import numpy as np
import pytest

from tests.files.commands.edits import changed, read_csv, typing, write_csv
from tests.files.formulas.books import book
from tests.files.soundness import convert
from tests.sheet.sheet_samples import customers
from tests.sheet.tables import filled_classes, renamed_results
from xl_kmeans import KMeansError, cluster_file, grade, grade_file
from xl_kmeans.sheet.tables.question import Question

SCORES = ["Essay", "Lab", "Exam"]


def students(count, seed=5):
    rng = np.random.default_rng(seed)
    marks = np.rint(rng.normal(66, 12, (count, 1)) + rng.normal(0, 8, (count, 3))).clip(5, 100)
    return [["Name", *SCORES], *([f"Pupil {number}x", *row] for number, row in enumerate(marks.tolist()))]


def beside(rows, **columns):
    added = zip(*([name, *np.asarray(cells).tolist()] for name, cells in columns.items()), strict=True)
    return [[*row, *more] for row, more in zip(rows, added, strict=True)]


def marks(rows):
    return np.array([row[1:4] for row in rows[1:]], dtype=float)


@pytest.mark.parametrize("count", [7, 14, 40, 400])
@pytest.mark.parametrize("options", [{}, {"decimals": 0}, {"out_of": 20}, {"weights": "1,2,4"}], ids=str)
@pytest.mark.parametrize("heading", ["Grade", "Arvosana", "Curved"])
def test_a_filled_text_file_is_not_curved_twice(count, options, heading, tmp_path):
    rows = students(count)
    form = write_csv(tmp_path / "form.csv", beside(rows, **{heading: [""] * count}))
    filled = read_csv(grade_file(form, tmp_path / "filled.csv", into=heading, **options).output)
    filled[2][1] = rows[2][1] = rows[2][1] + 3
    try:
        again = grade(filled)
    except KMeansError as question:
        assert str(question).endswith(f"exclude={heading}")
        again = grade(filled, exclude=heading)
    assert again.grades.tolist() == grade(rows).grades.tolist()


@pytest.mark.parametrize("seed", range(8))
def test_a_teachers_own_total_is_no_curve(seed):
    rows = students(30, seed)
    weighted = np.rint(marks(rows) @ [0.2, 0.2, 0.6])
    lifted = np.where((weighted >= 57) & (weighted < 60), 60, weighted)
    for total in (weighted, lifted, (marks(rows).mean(axis=1) + 15).clip(0, 100).round(1)):
        is_one_typed = total is lifted and np.count_nonzero(lifted != weighted) == 1  # that is asked about
        graded = grade(beside(rows, Total=total), total="yes" if is_one_typed else None)
        assert graded.averages.tolist() == total.tolist()


def test_renamed_results_in_an_ods_copy_do_not_hide_a_corrected_mark(tmp_path):
    rows, copies = students(14), []
    first = grade_file(book(tmp_path / "in.xlsx", {}, rows=rows), weights="1,1,3").output
    kept = grade_file(changed(first, typing({"F1": "Published"})), tmp_path / "kept.xlsx").output
    copies.append(changed(kept, typing({"B3": 99})))
    plain = grade_file(tmp_path / "in.xlsx", tmp_path / "plain.xlsx").output
    copies.append(changed(plain, typing({"E1": "Raw", "F1": "Published", "G1": "Letter", "B3": 99})))
    rows[2][1] = 99
    convert(copies, "ods", tmp_path)
    for name, weights in (("kept", [0.2, 0.2, 0.6]), ("plain", [1 / 3] * 3)):
        facts = grade_file(tmp_path / f"{name}.ods").to_dict()
        assert facts["columns"] == SCORES
        assert facts["averages"] == pytest.approx(marks(rows) @ weights)


def test_a_total_that_counts_the_uploaded_grade_is_refused():
    rows = students(25)
    total = marks(rows) @ [0.25, 0.25, 0.5]
    curved = grade(beside(rows, Total=total)).grades
    apart = beside(rows, **{"Curved grade (881)": curved, "Course total": total})
    assert grade(apart).grades.tolist() == curved.tolist()
    counted = beside(
        rows, **{"Curved grade (881)": curved, "Course total": (0.8 * total + 0.2 * curved).round(2)}
    )
    with pytest.raises(KMeansError, match=r"Course total counts Curved grade \(881\)"):
        grade(counted)


def test_a_total_that_a_corrected_mark_left_behind_is_asked_about(tmp_path):
    rows = students(25)
    rows = beside(rows, Total=np.floor(marks(rows) @ [0.2, 0.2, 0.6] + 0.5))
    first = grade_file(write_csv(tmp_path / "in.csv", rows))
    assert first.to_dict()["weights"] == pytest.approx([0.2, 0.2, 0.6])
    assert not any("give another" in note or "averages: Total" in note for note in first.notes)
    rows[4][3] -= 9
    for model in (None, first.output):
        source = write_csv(tmp_path / "new.csv", rows)
        with pytest.raises(KMeansError, match=r"Total is not what the scores give in these rows: 5 "):
            grade_file(source, model=model)
        kept = grade_file(source, model=model, total="yes", force=True)
        assert any("give another: 5." in note for note in kept.notes)
        assert kept.to_dict()["averages"][3] == rows[4][-1]
        redone = grade_file(source, model=model, total="no", force=True).to_dict()
        assert redone["averages"] == pytest.approx(np.array([it[1:4] for it in rows[1:]]) @ [0.2, 0.2, 0.6])


def as_suggested(rows):
    try:
        return grade(rows)
    except KMeansError as question:
        return grade(rows, exclude=str(question).rpartition("exclude=")[2])


@pytest.mark.parametrize("edit", ["none", "mark", "typed", "left"])
@pytest.mark.parametrize("count", [7, 9, 12])
def test_a_small_class_with_one_score_is_not_curved_twice(count, edit):
    for seed in range(6):
        rows = [[name, 97.0 if mark == 100 else mark] for name, mark, *_ in students(count, seed)]
        filled = beside(rows, Tulos=grade(rows).grades)
        if edit == "mark":
            filled[2][1] = rows[2][1] = rows[2][1] - 4
        elif edit == "typed":
            filled[2][2] = 90.0
        elif edit == "left":
            del filled[2], rows[2]
        assert as_suggested(filled).grades.tolist() == grade(rows).grades.tolist()


@pytest.mark.parametrize("headings", [("平均分", "总评", "等级"), ("Average", "Grade", "Band")])
@pytest.mark.parametrize("count", [8, 14, 40])
def test_a_teachers_weighted_total_under_our_headings_is_the_course_total(count, headings):
    for seed in range(6):
        rows = students(count, seed)
        total = np.floor(marks(rows) @ [0.25, 0.3, 0.45] + 0.5)
        own = marks(rows).mean(axis=1).round(2), total, np.where(total < 70, "C", "B")
        rows = beside(rows, **dict(zip(headings, own, strict=True)))
        try:
            averages = grade(rows).averages
        except KMeansError as question:
            assert f"exclude={headings[0]}" in str(question)
            averages = grade(rows, exclude=headings[0]).averages
        assert averages.tolist() == total.tolist()


def test_a_total_with_work_that_is_not_shown_is_asked_about():
    rows = students(20)
    total = np.rint(marks(rows) @ [0.2, 0.2, 0.3] + np.random.default_rng(0).integers(15, 30, 20))
    rows = beside(rows, 平均分=marks(rows).mean(axis=1), 总评=total, 等级=["良"] * 20)
    assert as_suggested(rows).averages.tolist() == total.tolist()


@pytest.mark.parametrize("order", [(0, 2, 3, 5), (0, 5, 2, 3, 4)], ids=["deleted", "moved"])
def test_a_distance_parted_from_its_cluster_in_a_text_file_is_asked_about(order, tmp_path):
    first = cluster_file(write_csv(tmp_path / "in.csv", customers()), tmp_path / "first.csv", k=3)
    edited = write_csv(tmp_path / "edited.csv", [[row[at] for at in order] for row in read_csv(first.output)])
    with pytest.raises(KMeansError, match=r"exclude=Distance$"):
        cluster_file(edited, k=3)


@pytest.mark.parametrize(
    ("settings", "hard"),
    [
        ({}, [10_144, 10_197, 10_344, 10_558, 10_562, 10_781, 10_873, 10_955]),
        ({"max_rise": 5}, [10_002, 10_016, 10_051, 10_422]),
        ({"floor": "none"}, [10_265, 10_363, 10_552]),
    ],
    ids=["default", "max_rise", "floor"],
)
def test_generated_classes_that_were_filled_and_edited(settings, hard):
    seeds = [*range(12), *hard]
    assert {filled_classes.outcome(seed, settings) for seed in seeds} <= {"right", "asked", None}


def test_real_scores_are_not_taken_for_a_filled_column():
    assert not any(filled_classes.is_doubted(seed, 0) for seed in range(60))


@pytest.mark.parametrize("jobs", ["cluster cluster", "cluster grade", "grade cluster"])
def test_generated_results_that_were_renamed_and_edited(jobs):
    outcomes = renamed_results.outcomes(range(3, 33), *jobs.split())
    assert outcomes["asked"] > 12 and outcomes.keys() <= {"right", "asked", None}


@pytest.mark.parametrize("kept", [[4, 5], [4], [5]], ids=["both", "cluster", "distance"])
@pytest.mark.parametrize("options", [{}, {"names": "Kulta,Hopea,Pronssi"}], ids=["numbers", "names"])
def test_renamed_clusters_in_a_text_file_are_kept_and_are_not_data(kept, options, tmp_path):
    first = cluster_file(write_csv(tmp_path / "in.csv", customers()), tmp_path / "first.csv", k=3, **options)
    rows = read_csv(first.output)
    rows[0][4:], rows[1][4] = ["Ryhmä 2026", "Sopivuus"], "VIP"
    rows = [[*row[:4], *(row[at] for at in kept)] for row in (rows[0], *sorted(rows[1:-3], reverse=True))]
    edited, suggested = write_csv(tmp_path / "edited.csv", rows), {}
    try:
        cluster_file(edited, k=3)
    except Question as question:
        suggested = question.suggested
    again = cluster_file(edited, tmp_path / "again.csv", k=3, **suggested)
    assert again.to_dict()["columns"] == first.to_dict()["columns"]
    assert [row[:-2] for row in read_csv(again.output)] == rows
