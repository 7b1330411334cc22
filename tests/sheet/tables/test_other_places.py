"""What a sheet states counts wherever it stands, and a word does not overrule the numbers."""

import numpy as np
import pytest

from tests.sheet.tables.table_samples import averages, options_asked, read_with
from tests.sheet.tables.test_gradebooks import COUNT, LONG, PLAIN, ROW, SHORT, A, B, C, D, book, but, three
from tests.sheet.tables.test_other_languages import MEANS, SPEND, VISITS, clients, with_full_names
from xl_kmeans.core.base.messages import KMeansError

BLANK_ROW = [None] * 4


def test_maxima_may_come_before_their_scores():
    rows = book(Katto=[20] * COUNT, Aine=SHORT, Raja=[50] * COUNT, Koe=LONG)
    assert averages(rows) == pytest.approx((SHORT + LONG) / 0.7)


def test_a_constant_before_several_scores_is_no_maximum():
    assert options_asked(book(Ikä=[20] * COUNT, Aine=SHORT, Koe=LONG, Tentti=C, Essee=D)).startswith(
        "full_marks=20,50,"
    )


def test_full_marks_may_come_before_a_coefficient():
    rows = book(**{"Aine /20 coef. 2": SHORT, "Koe /50 (coef 1)": LONG})
    assert averages(rows) == pytest.approx((10 * SHORT + 2 * LONG) / 3)


@pytest.mark.parametrize("topic", ["Number", "Time", "Position"])
def test_a_topic_is_a_score_whatever_else_its_name_suggests(topic):
    assert averages(three(**{topic: D})) == pytest.approx((A + B + C + D) / 4)
    assert averages(three(**{topic: 20 + ROW * 7 % 23})) == pytest.approx(PLAIN)


def test_coefficients_under_the_class_are_asked_about():
    rows = with_full_names([*three(), BLANK_ROW, ["Kerroin", 2.0, 1.0, 4.0]])
    assert averages(rows, options_asked(rows)) == pytest.approx((2 * A + B + 4 * C) / 7)


def test_counts_of_fails_under_the_class_are_no_coefficients():
    fails = [float(np.sum(it < 66)) for it in (A, B, C)]
    assert min(fails) > 0
    assert averages(with_full_names([*three(), BLANK_ROW, ["Hylätyt", *fails]])) == pytest.approx(PLAIN)


@pytest.mark.parametrize("label", ["Korkein mahdollinen", "mahdolliset Pisteet"])
def test_maxima_under_the_class_may_have_means_under_them(label):
    papers = dict(zip(("Aine", "Koe", "Tentti"), np.rint([A * 0.24, B * 0.36, C * 0.8]), strict=True))
    means = [MEANS[0], *(round(float(it.mean()), 1) for it in papers.values())]
    rows = with_full_names([*book(**papers), [label, 24.0, 36.0, 80.0], means])
    assert averages(rows) == pytest.approx(sum(papers.values()) / 1.4)


def test_students_across_are_noticed_under_many_tests():
    marks = np.rint(A[:7] + np.random.default_rng(2).normal(0, 3, (14, 7))).clip(0, 100)
    names = [f"Etu{letter} Suku{letter}" for letter in "abcdefg"]
    rows = [["Viikko", *names], *([f"Vko {week}", *it] for week, it in enumerate(marks.tolist(), 1))]
    with pytest.raises(KMeansError, match="each student seems to have a column"):
        read_with(rows, "grade")
    subjects = np.rint(A[:14, None] + np.random.default_rng(2).normal(0, 3, (14, 7))).clip(0, 100)
    rows = [rows[0], *([f"Oppilas {at}", *it] for at, it in enumerate(subjects.tolist(), 1))]
    assert averages(rows) == pytest.approx(subjects.mean(axis=1))


def test_a_test_student_is_the_last_and_lacks_an_id():
    columns = {"ID": 5200 + 13 * ROW, "SIS User ID": [f"s{it}" for it in ROW], "Aine": SHORT, "Koe": LONG}
    rows = book(["Pisteet", None, None, 20.0, 50.0], **columns)
    assert len(averages([*rows, ["Aluno de teste", 9001.0, None, 20.0, 0.0]])) == COUNT
    assert len(averages([*rows, ["Aluno de teste", 9001.0, "s99", 20.0, 0.0]])) == COUNT + 1
    assert options_asked([*rows, ["Kokeilija", 9001.0, None, 20.0, 0.0]]) == "exclude=Kokeilija"


def test_a_last_row_may_add_up_one_column_and_average_another():
    figures = ["Yhteensä", round(float(SPEND.sum()), 2), round(float(VISITS.mean()), 1)]
    assert len(read_with([*clients(), figures], "cluster").rows) == len(SPEND)


def test_a_mean_that_counts_a_term_still_to_come():
    rows = book(Aine=A, Koe=B, Tentti=0 * C, Average=((A + B) / 3).round(1))
    assert averages(rows) == pytest.approx((A + B) / 2, abs=0.06)


def test_a_final_mean_after_resits_is_no_curve():
    mean = (A + B) / 2
    resits = np.where(mean < np.sort(mean)[3], mean + 20 + ROW % 3, np.nan).round()
    final = np.fmax(mean, (mean + resits) / 2)
    rows = book(
        Aine=A, Koe=B, Keskiarvo=mean, Uusinta=[None if np.isnan(it) else it for it in resits], Ka=final
    )
    assert averages(rows) == pytest.approx(final)


def test_stated_marks_that_add_up_to_100_make_the_course_total():
    first, second = np.rint(A * 0.4), np.rint(B * 0.6)
    rows = book(**{"Aine (40)": first, "Koe (60)": second}, Saatu=first + second, Edellinen=C)
    assert options_asked(rows) == "exclude=Edellinen"


def test_the_question_about_blanks_is_asked_with_weights_too():
    rows = book(Aine=but(A, **{f"row{it}": None for it in range(7)}), Koe=[*B[:13], *[None] * 6], Tentti=C)
    with pytest.raises(KMeansError, match="13 of 19 students lack a score"):
        averages(rows, "weights=1,1,2")
    assert averages(rows, "weights=0,0,1") == pytest.approx(C)


def test_a_last_firm_called_total_is_told_from_a_row_of_means():
    rows = clients(Henkilöstö=30 + VISITS % 7 * 9)
    assert len(read_with([*rows, ["Total", 180.25, 27.0, 41.0]], "cluster").rows) == 41
    weighted_means = ["Total", *(float(np.mean([it[at] for it in rows[1:]]) * 1.1) for at in (1, 2, 3))]
    assert len(read_with([*rows, weighted_means], "cluster").rows) == 40


def test_a_word_that_recurs_among_numbers_is_a_gap():
    ages = but(25.0 + VISITS % 9 * 4, **{f"row{it}": "ei tiedossa" for it in range(0, 40, 3)}, row1="4O")
    table = read_with(clients(Ikä=ages), "cluster")
    assert np.isnan(table.values).sum() == 15
    assert np.argwhere(table.unreadable).tolist() == [[1, 2]]
    assert "Read as codes for no answer: ei tiedossa." in table.notes


def test_bays_are_codes_though_some_are_numbers():
    bays = ["1E2", "2E1", 104.0, 215.0, "2B3"] * 8
    assert read_with(clients(Hylly=bays), "cluster").names == ("Ostot", "Käynnit")


def test_a_registration_number_is_asked_about_in_the_last_column():
    numbers = np.random.default_rng(3).integers(24_000_000, 87_000_000, len(SPEND))
    assert options_asked(clients(Tunnus=numbers), "cluster") == "exclude=Tunnus"


def test_segments_that_have_drifted_are_asked_about():
    groups, random = np.arange(90) % 3, np.random.default_rng(4)
    earlier = np.where(np.arange(90) < 18, (groups + 1) % 3, groups)
    spend, visits = (random.normal(np.array(it)[groups], 3).round(1) for it in ([50, 90, 20], [40, 10, 70]))
    rows = book(Ostot=spend, Käynnit=visits, Ryhmä=earlier + 1)
    assert options_asked(
        [rows[0], *([f"Asiakas {at}", *it[1:]] for at, it in enumerate(rows[1:]))], "cluster"
    ) == ("exclude=Ryhmä")


def test_a_word_among_scores_is_asked_about_where_blanks_count_as_zero():
    rows = book(Aine=but(A, row2="vap.", row5=None), Koe=but(B, row7="Vap."), Tentti=but(C, row9="7O"))
    with pytest.raises(KMeansError, match=r"add it: excused=vap\.$"):
        averages(rows, "missing=zero")
    wanted = but(PLAIN, row2=(B + C)[2] / 2, row5=(B + C)[5] / 3, row7=(A + C)[7] / 2, row9=np.nan)
    assert averages(rows, "missing=zero; excused=vap.") == pytest.approx(wanted, nan_ok=True)


def test_a_years_average_that_leaves_out_a_target_is_the_total():
    rows = three(**{"Year average": PLAIN.round(2), "Target": D})
    assert averages(rows, options_asked(rows)) == pytest.approx(PLAIN, abs=0.01)


def test_columns_of_the_same_two_letters_are_a_survey():
    answers = np.where(np.random.default_rng(5).random((5, COUNT)) < 0.5, "K", "E").tolist()
    table = read_with(
        book(Ikä=20 + ROW * 7 % 40, **dict(zip("abcde", answers[:1] + answers[:4], strict=True))), "cluster"
    )
    assert (table.names, table.category_count) == (("Ikä",), 5)
