"""Shapes that public files have, made again with generated numbers and Finnish words."""

import numpy as np
import pytest

from tests.sheet.tables.table_samples import averages, options_asked, read_with
from tests.sheet.tables.test_gradebooks import COUNT, LONG, PLAIN, ROW, SHORT, A, B, C, D, book, but, three
from tests.sheet.tables.test_other_languages import SPEND, VISITS, clients, with_full_names
from xl_kmeans import KMEANS_LABELS, KMEANS_MODEL, KMEANS_PREDICT
from xl_kmeans.core.base.messages import KMeansError

PAPERS = np.rint(np.array([A * 0.24, B * 1.2, C * 0.56]))
BY_PAPERS = PAPERS.sum(axis=0) / 2


def papers(*rows_under_header):
    return book(*rows_under_header, **dict(zip(("Aine", "Koe", "Tentti"), PAPERS, strict=True)))


def export(*last):
    rows = book(["Pisteet", None, 20.0, 50.0, 100.0], ID=5200 + 13 * ROW, Aine=SHORT, Koe=LONG, Tentti=C)
    return [*rows, *last]


@pytest.mark.parametrize("label", ["Korkein mahdollinen", "max_points"])
def test_uneven_maxima_under_a_label_unlike_the_names(label):
    marks = [label, 24.0, 120.0, 56.0]
    for rows in (papers(marks), [*papers(), marks]):
        assert averages(rows) == pytest.approx(BY_PAPERS)


def test_uneven_maxima_under_a_label_like_the_names_are_asked_about():
    rows = papers(["Katto", 24.0, 120.0, 56.0])
    assert averages(rows, options_asked(rows)) == pytest.approx(BY_PAPERS)


@pytest.mark.parametrize(("best", "other"), [("Aino K", "Aino"), ("王小明", "王大海")])
def test_a_perfect_student_who_shares_a_name_is_a_student(best, other):
    rows = book([best, 20.0, 20.0], Aine=SHORT, Koe=np.rint(B / 5))
    rows[5][0] = f"{other} L" if other.isascii() else other
    assert options_asked(rows) == "full_marks=20"


def test_the_maximum_of_a_single_score():
    assert averages(with_full_names(book(["Katto", 50.0], Koe=LONG))) == pytest.approx(2 * LONG)


def test_an_exam_beside_stated_marks_is_asked_for_its_own():
    rows = book(**{"Aine /20": SHORT, "Koe (max 25)": np.rint(D / 4), "Tentti": np.rint(C * 0.6)})
    assert options_asked(rows) == "full_marks=20,25,60"


def test_one_mark_far_over_100_is_asked_about():
    assert options_asked(book(Aine=but(A, row3=117), Koe=B)).startswith("full_marks=120")


def test_one_maximum_in_brackets_after_an_unknown_word():
    assert read_with(book(**{"Aine (enintään 20)": SHORT, "Koe": B}), "grade").full_marks == (20, 100)


def test_a_hard_test_counts_among_its_namesakes():
    rows = book(**{"Koe 1": A, "Koe 2": 24 + ROW * 29 % 47, "Koe 3": C})
    assert averages(rows) == pytest.approx((A + 24 + ROW * 29 % 47 + C) / 3)


def test_a_column_that_the_row_of_means_passes_over_is_asked_about():
    rows = three(Aika=np.roll(D, 1) - 6)
    assert len(read_with(rows, "grade").names) == 4
    means = ["Keskiarvo", *(round(float(it.mean()), 2) for it in (A, B, C)), None]
    assert options_asked([*rows, means]) == "exclude=Aika"


def test_a_mean_in_whole_numbers_that_lacks_its_number_is_asked_about():
    rows = book(ID=5200 + 13 * ROW, Aine=SHORT, Koe=np.rint(B / 5))
    rows.append(["Ka", None, *(float(round(it.mean())) for it in (SHORT, np.rint(B / 5)))])
    assert options_asked(rows) == "exclude=Ka; full_marks=20"


def test_short_student_numbers_after_the_names():
    assert averages(book(Tunnus=1003 + ROW * 37 % 700, Aine=A, Koe=B, Tentti=C)) == pytest.approx(PLAIN)


def test_weights_with_the_sign_first_and_weights_last():
    expected = pytest.approx(0.3 * A + 0.7 * B)
    assert averages(book(["Osuus", "%30", "%70"], Aine=A, Koe=B)) == expected
    assert averages(with_full_names([*book(Aine=A, Koe=B), ["Osuus arvosanasta", 30.0, 70.0]])) == expected


@pytest.mark.parametrize("marks", [[20.0, 50.0, 100.0], [None] * 3])
def test_a_test_account_is_no_student(marks):
    assert len(averages(export(["Testiopiskelija", 9001.0, *marks]))) == COUNT
    assert len(averages(export(["Testa", 9001.0, 14.0, 31.0, 77.0]))) == COUNT + 1


def test_a_perfect_last_row_out_of_order_may_be_a_test_account():
    assert options_asked(export(["Kokeilija", 9001.0, 20.0, 50.0, 100.0])) == "exclude=Kokeilija"
    assert len(averages(export(["Yrjö", 9001.0, 20.0, 50.0, 100.0]))) == COUNT + 1


def test_a_word_for_excused_work_can_be_named():
    rows = book(Aine=but(A, row2="vapautettu"), Koe=B, Tentti=C)
    assert np.isnan(averages(rows)[2])
    assert averages(rows, "excused=Vapautettu") == pytest.approx(but(PLAIN, row2=(B[2] + C[2]) / 2))


def test_a_total_that_drops_a_score_for_few_students_is_not_doubted():
    first = np.rint(A / 20)
    second = first + (ROW == 4) * 2 - (ROW == 11) * 2
    total = (np.maximum(first, second) * 8 + C * 0.6).round(2)
    rows = book(["Out of", 5.0, 5.0, 100.0, None], Aine=first, Koe=second, Tentti=C, Tulos=total)
    assert averages(rows) == pytest.approx(total)


def test_the_total_with_letters_beside_it_is_the_course_total():
    total, peers = (2 * A + 4 * B + 4 * C) / 10, np.roll(D, 3)
    letters = np.array(list("FDCBA"))[np.searchsorted([60, 70, 80, 90], total)].tolist()
    rows = book(
        Aine=2 * A, Koe=4 * B, Tentti=4 * C, Tulos=total, Arvo=letters, X=D, Y=peers, Z=(D + peers) / 2
    )
    assert averages(rows, options_asked(rows)) == pytest.approx(total)


@pytest.mark.parametrize("weights", [("30%", "20%"), (0.3, 0.2)])
def test_headings_that_are_only_weights(weights):
    rows = [["Nimi", *weights, "Tentti"], *three()[1:]]
    assert averages(rows) == pytest.approx(0.3 * A + 0.2 * B + 0.5 * C)


def test_blanks_in_most_rows_are_asked_about():
    columns = np.where(np.arange(3)[:, None] == ROW % 5, np.nan, [A, B, C])
    rows = book(
        **{
            name: [None if np.isnan(it) else it for it in column]
            for name, column in zip("KLM", columns, strict=True)
        }
    )
    assert options_asked(rows) == "missing=zero"
    assert np.isfinite(averages(rows, "missing=skip")).sum() == 7


@pytest.mark.parametrize(
    ("columns", "marks"),
    [
        ({"Aine": SHORT.clip(0, 14), "Koe": SHORT[::-1], "Tentti": np.rint(C / 5)}, 20),
        ({"Ka": A / A.max() * 3.99}, 4),
    ],
)
def test_the_usual_scale_is_suggested(columns, marks):
    assert options_asked(book(**columns)).endswith(f"full_marks={marks}")


def test_weights_within_a_category_as_brightspace_writes_them():
    form = "{} Points Grade <Numeric MaxPoints:100 Weight:{} Category:{} CategoryWeight:{}>".format
    rows = book(
        **{form("Aine", 25, "K", 40): A, form("Koe", 75, "K", 40): B, form("Tentti", 100, "L", 60): C}
    )
    assert averages(rows) == pytest.approx(0.1 * A + 0.3 * B + 0.6 * C)


def test_a_merged_heading_names_the_columns_under_it():
    rows = [["Nimi", "Syksy", None, "Kevät"], [None, "Aine", "Koe", "Tentti"], *three()[1:]]
    assert read_with(rows, "grade", "columns=Syksy").names == ("Aine", "Koe")


def test_a_total_out_of_each_students_own_maximum():
    possible = np.where(ROW % 4, 200, 100)
    second = [it if most == 200 else "EX" for it, most in zip(B, possible, strict=True)]
    rows = book(Aine=A, Koe=second, **{"Total": A + B * (possible == 200), "Total Possible": possible})
    assert averages(rows) == pytest.approx(np.where(ROW % 4, (A + B) / 2, A))


def test_a_final_grade_that_no_formula_gives_is_asked_about():
    assert options_asked(three(final_grade=D)) == "exclude=Aine,Koe,Tentti"


def test_a_subject_that_is_by_chance_the_mean_of_two_others():
    marks = np.array([A, B, np.rint((A + B) / 2), C, D])
    rows = book(**dict(zip("KLMNO", marks, strict=True)), Ka=marks.mean(axis=0))
    assert read_with(rows, "grade").names == tuple("KLMNO")


def test_a_total_with_points_for_everyone_is_no_curve():
    thirties = np.rint(np.array([A, B, C]) * 0.3)
    rows = book(
        **dict(zip("KLM", thirties, strict=True)), Käytös=ROW * 0 + 10, Summa=thirties.sum(axis=0) + 10
    )
    assert averages(rows) == pytest.approx(thirties.sum(axis=0) + 10)


def test_an_infinite_score_is_named():
    with pytest.raises(KMeansError, match="the value in E5 is infinite"):
        averages(three(Essee=but(D, row3=np.inf)))


def test_years_over_repeated_headings():
    rows = book(a=A, b=B, c=C, d=D)
    rows[:1] = [[None, 2025.0, None, 2026.0, None], ["Nimi", "Syksy", "Kevät", "Syksy", "Kevät"]]
    assert averages(rows) == pytest.approx((A + B + C + D) / 4)


@pytest.mark.parametrize("subjects", [3, 7])
def test_students_across_in_a_small_class(subjects):
    names = [f"Etu{letter} Suku{letter}" for letter in "abcdefghijk"]
    rows = [[f"Aine{'xyzåäöw'[at]}", *np.roll(A, at)[:11].tolist()] for at in range(subjects)]
    with pytest.raises(KMeansError, match="each student seems to have a column"):
        averages([["Kurssi", *names], *rows])


def test_students_across_under_a_heading_for_names():
    rows = [[work, *np.roll(A, at)[:9].tolist()] for at, work in enumerate(("Quiz", "Essay", "Exam"))]
    with pytest.raises(KMeansError, match="each student seems to have a column"):
        averages([["Name", *(f"Etu{letter}" for letter in "abcdefghi")], *rows])


@pytest.mark.parametrize(
    ("rows", "job", "cause"),
    [
        ([["Aine,Koe"], ["Ada,71,64"], ["Bo,80,75"]], "grade", "each row is in one cell"),
        (book(Arvosana=[None] * COUNT, Maksimi=ROW * 0 + 32), "grade", r"Arvosana \(empty\)"),
        (book(Zip=10_007 + 4_001 * ROW), "cluster", r"Zip \(labels\)"),
        (book(Väri=["sininen", "punainen"] * 4), "cluster", "name it in categories"),
    ],
)
def test_a_refusal_names_its_cause(rows, job, cause):
    with pytest.raises(KMeansError, match=cause):
        read_with(rows, job)


def test_blanks_are_named_where_they_leave_too_few_students():
    rows = book(**{"Aine /100": [71, *[None] * 9], "Koe /100": [64, *[None] * 9]})
    with pytest.raises(KMeansError, match=r"9 of 10 rows were skipped \(the first: no value for Aine"):
        averages(rows)


@pytest.mark.parametrize("is_first", [True, False])
def test_a_sum_of_figures_that_were_rounded(is_first):
    header, *rows = clients()
    total = ["Suomi", round(SPEND.sum() + 0.4, 1), VISITS.sum() * 1.0]
    table = read_with([header, total, *rows] if is_first else [header, *rows, total], "cluster")
    assert table.values[:, 0].tolist() == SPEND.tolist()


def test_a_grand_total_over_subtotals_over_their_rows():
    header, *rows = clients()
    parts = [
        [["Kaikki", *np.sum([it[1:] for it in part], axis=0).tolist()], *part]
        for part in (rows, rows[:9], rows[9:])
    ]
    table = read_with([header, parts[0][0], *parts[1], *parts[2]], "cluster")
    assert table.values[:, 0].tolist() == SPEND.tolist()


def test_a_company_called_total_in_its_place_by_the_alphabet():
    rows = book(Myynti=A[:9], Asemat=B[:9])
    rows[-1][0] = "Total"
    assert len(read_with(rows, "cluster").rows) == 9


def test_one_customer_called_min_may_have_the_lowest_of_each():
    rows = book(Lapset=ROW % 4, Autot=ROW % 3)
    rows[9], rows[1][0] = ["Min", 0.0, 0.0], "Mode"
    assert len(read_with([*rows, ["Total", 27.0, 16.0]], "cluster").rows) == COUNT


def test_evenly_spread_salaries_are_no_postcodes():
    assert (
        "Palkka"
        in read_with(clients(Palkka=np.random.default_rng(5).integers(30_000, 50_000, 40)), "cluster").names
    )


def test_an_earlier_grouping_of_0_and_1_is_asked_about_but_not_a_flag():
    groups = np.arange(40) % 2
    assert options_asked(clients(Ryhmä=groups), "cluster") == "exclude=Ryhmä"
    assert "Jäsen" in read_with(clients(Jäsen=np.where(np.arange(40) < 6, 1, groups)), "cluster").names


def test_a_score_that_strings_three_digits_together_is_left_out():
    r, f, m = np.random.default_rng(6).integers(1, 6, (3, 40))
    assert read_with(clients(R=r, F=f, M=m, RFM=100 * r + 10 * f + m), "cluster").names[-3:] == tuple("RFM")


@pytest.mark.parametrize("scale", [1, 100 / SPEND.sum()])
def test_a_running_total_is_left_out_in_any_order_of_the_rows(scale):
    order = np.argsort(-SPEND)
    running = (SPEND[order].cumsum() * scale).round(2)[order.argsort()]
    assert "Kertymä" not in read_with(clients(Kertymä=running), "cluster").names


def test_long_contract_numbers_are_asked_about():
    numbers = np.random.default_rng(9).lognormal(14, 1, 40).round() + 61_000_000
    assert options_asked(clients(Sopimus=numbers), "cluster") == "exclude=Sopimus"


def test_staff_numbers_with_gaps_and_round_salaries():
    salaries = [34_000.0, 37_500.0, 34_000.0, 40_000.0, 52_500.0, 40_000.0] * 2
    rows = [[3.0 * at + 1, f"Nimi{at}", pay, A[at]] for at, pay in enumerate(salaries)]
    assert read_with([["Hlö nr", "Nimi", "Palkka", "Ikä"], *rows], "cluster").names == ("Palkka", "Ikä")


def test_a_scale_with_words_only_at_its_ends():
    table = read_with(clients(Arvio=["Inhoan!-5", -2, 0, 3, "Rakastan! +5"] * 8), "cluster")
    assert table.values[:5, -1].tolist() == [-5, -2, 0, 3, 5]


def test_a_softened_answer_lies_nearer_the_middle():
    answers = ["Disagree", "Somewhat disagree", "Neutral", "Somewhat agree", "Agree"]
    assert read_with(clients(Arvio=answers * 8), "cluster").values[:5, -1].tolist() == [2, 2.5, 3, 3.5, 4]


def survey(spell=str):
    scale, random = ["täysin eri", "eri", "samaa", "täysin samaa"], np.random.default_rng(7)
    steps = 2 * ((ROW + np.arange(5)[:, None]) % 2) + random.integers(2, size=(5, COUNT))
    answers = {f"K{at}": [scale[it] for it in column] for at, column in enumerate(steps)}
    answers["K0"][::3] = map(spell, answers["K0"][::3])
    return book(**answers, Ikä=24 + ROW * 29 % 47)


def test_a_survey_in_unknown_words_is_clustered_on_its_answers():
    labels = np.ravel(KMEANS_LABELS(survey(), 2)[1:])
    assert len(set(labels[::2])) == len(set(labels[1::2])) == 1 != len(set(labels))


def test_the_case_of_a_category_does_not_count():
    clean, model = KMEANS_LABELS(survey(), 3), KMEANS_MODEL(survey(), 3)
    assert KMEANS_LABELS(survey(str.title), 3) == clean
    assert KMEANS_PREDICT(survey(str.upper), model) == clean
