"""Ordinary tables that come close to a rule for leaving something out, and must stay whole."""

import numpy as np
import pytest

from tests.sheet.tables.table_samples import averages, options_asked, read_with
from tests.sheet.tables.test_gradebooks import COUNT, ROW, A, B, C, book, but
from tests.sheet.tables.test_other_languages import SPEND, VISITS, clients, with_full_names
from tests.sheet.tables.test_real_shapes import export, survey
from xl_kmeans import KMEANS_MODEL, KMEANS_PREDICT, grade, kmeans
from xl_kmeans.core.base.messages import KMeansError


@pytest.mark.parametrize("name", ["Testa", "Prova", "Demond", "Zoe Contestabile"])
def test_a_name_that_only_holds_a_word_for_test_is_a_students(name):
    assert len(averages(export([name, 9001.0, None, None, None]))) == COUNT + 1


def test_the_best_student_may_have_one_name():
    header, *rows = with_full_names(book(Aine=A.clip(0, 95), Koe=B.clip(0, 86)))
    assert averages([header, ["Platon", 100.0, 88.0], *rows]) == pytest.approx(
        [94, *(A.clip(0, 95) + B.clip(0, 86)) / 2]
    )


def test_points_from_1000_in_the_first_column_are_scores():
    assert options_asked(book(Pisteet=1000 + 5 * A)) == "full_marks=1500"
    rows = book(Koe1=1000 + 2 * A, Koe2=1000 + 2 * B)
    assert read_with(rows, "grade", "full_marks=1200").names == ("Koe1", "Koe2")


def test_a_hard_exam_is_not_taken_for_ages():
    hard = 36 + ROW * 29 % 31
    assert averages(book(Aine=A, Koe=B, Tentti=hard)) == pytest.approx((A + B + hard) / 3)


def test_five_students_with_many_subjects_are_not_across():
    subjects = ["Kemia", "Fysiikka", "Historia", "Musiikki", "Taide", "Ruotsi", "Saksa", "Biologia"]
    rows = [[f"Etu{it} Suku{it}", *np.roll(A, 3 * at)[:8].tolist()] for at, it in enumerate("abcde")]
    assert read_with([[None, *subjects], *rows], "grade").names == tuple(subjects)


def test_a_heading_that_starts_like_a_word_for_excused_work():
    rows = [["Exemptions", "Dispensed"], *np.column_stack([SPEND, VISITS]).tolist()]
    assert read_with(rows, "cluster").names == ("Exemptions", "Dispensed")


def test_a_small_first_row_is_no_header_of_weights():
    rows = [["Pieni", 0.43, 0.12], *clients()[1:]]
    assert len(read_with(rows, "cluster").rows) == len(rows)


@pytest.mark.parametrize("labels", [["UTC +1", "UTC -5"], ["Taso -1", "Taso -2"]])
def test_a_label_that_ends_in_a_signed_digit_is_no_answer(labels):
    assert "Paikka" not in read_with(clients(Paikka=labels * 20), "cluster").names


def test_one_huge_customer_makes_no_running_total():
    units, sales = np.random.default_rng(3).lognormal(4, 0.5, (2, 40)).round(2)
    rows = clients(Määrä=but(units, row7=1e6), Myynti=but(sales, row7=4e5))
    assert read_with(rows, "cluster").names[-2:] == ("Määrä", "Myynti")


def test_prose_is_not_taken_for_rows_in_one_cell():
    with pytest.raises(KMeansError, match="holds no table of numbers"):
        read_with([["Diary"], ["On Monday, 12 came"], ["On Friday, 3 left"]], "grade")


def test_naming_a_category_keeps_the_survey_unless_it_is_one_of_the_questions():
    rows = [[*row, town] for row, town in zip(survey(), ["Koti", *["Oulu", "Turku"] * 10], strict=False)]
    for named, used in (("Koti", ["K0", "K1", "K2", "K3", "K4", "Koti"]), ("K1", ["K1"])):
        table = read_with(rows, "cluster", f"categories={named}")
        assert [it.name for it in table.label_columns[: table.category_count]] == used


def test_like_knows_a_level_in_another_case():
    shouted = [
        survey()[0],
        *([it.upper() if isinstance(it, str) else it for it in row] for row in survey()[1:]),
    ]
    before = kmeans(survey(), 2)
    after = kmeans(shouted, like=before)
    assert after.labels.tolist() == before.labels.tolist()
    assert not any("lie far" in note for note in after.notes)


@pytest.mark.parametrize("option", ["by", "categories"])
def test_a_stored_model_with_both_spellings_keeps_them_apart(option):
    rows = book(Luokka=["7A", "8B"] * 9, Aine=(A + 200 * (ROW % 2) * (option == "by"))[:18])
    model = KMEANS_MODEL(rows, 4, options=f"{option}=Luokka")

    def respelt(table):
        return [[it.replace("8B", "7a") if isinstance(it, str) else it for it in row] for row in table]

    assert KMEANS_PREDICT(respelt(rows), respelt(model)) == KMEANS_PREDICT(rows, model)


def test_late_students_are_excused_by_the_same_word():
    rows = book(Aine=but(A, row2="vapautettu"), Koe=B, Tentti=C)
    marks = grade(rows, excused="vapautettu")
    assert marks.predict(rows).tolist() == marks.grades.tolist()


@pytest.mark.filterwarnings("error")
def test_an_infinite_score_in_a_class_of_two_is_named_without_a_warning():
    rows = book(Aine=[67, 91], Koe=[74, np.inf], Tentti=[None, 81], Labra=[100, 100], Essee=[100, 100])
    with pytest.raises(KMeansError, match="C3 is infinite"):
        read_with(rows, "grade")
