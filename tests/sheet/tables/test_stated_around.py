"""Full marks and weights in a title, a note or a list, and numbers there that are neither."""

import numpy as np
import pytest

from tests.sheet.tables.table_samples import averages, options_asked, read
from tests.sheet.tables.test_gradebooks import PLAIN, WEIGHTED, A, B, C, book, three

SHORTER = np.rint(0.8 * np.array([A, B, C]))  # out of 80, and high enough to pass for percentages
OUT_OF_80 = book(Aine=SHORTER[0], Koe=SHORTER[1], Tentti=SHORTER[2])
MIXED = book(Aine=SHORTER[0], Koe=B, Tentti=SHORTER[2])


def titled(rows, title):
    return [[title], [], *rows]


def noted(rows, *notes):
    return [*rows, [], *([it] for it in notes)]


def beside(rows, *entries):
    return [[*row, None, *(entries[at] if at < len(entries) else ())] for at, row in enumerate(rows)]


AT_ONCE = {
    "marks in the title": (titled(OUT_OF_80, "Year 9: all papers out of 80"), SHORTER.mean(axis=0) / 0.8),
    "marks for some scores": (
        noted(MIXED, "Aine and Tentti are out of 80.", "Koe is out of 100."),
        (SHORTER[0] + B + SHORTER[2]) / 2.6,
    ),
    "marks in a list": (
        beside(OUT_OF_80, ["Osa", "Pisteet"], ["Aine", 80.0], ["Koe", 80.0], ["Tentti", 80.0]),
        SHORTER.mean(axis=0) / 0.8,
    ),
    "weights after names": (noted(three(), "Painot: Tentti 60%, Aine 25%, Koe 15%"), WEIGHTED),
    "weights before names": (titled(three(), "Arvosana = 25% Aine + 15% Koe + 60% Tentti"), WEIGHTED),
    "weights in a list": (
        beside(three(), ["Osa", "Paino"], ["Koe", 0.15], ["Aine", 0.25], ["Tentti", 0.6]),
        WEIGHTED,
    ),
    "one weight for numbered scores": (
        noted(book(Quiz1=A, Quiz2=B, Exam=C), "Quizzes 30%, exam 70%"),
        0.15 * A + 0.15 * B + 0.7 * C,
    ),
    "headings go before a note": (
        noted(book(**{"Aine 25%": A, "Koe 15%": B, "Tentti 60%": C}), "Ennen: Aine 40%, Koe 40%, Tentti 20%"),
        WEIGHTED,
    ),
    "the class's means": (noted(three(), "Keskiarvot: Aine 71.4, Koe 69.8, Tentti 73.1"), PLAIN),
    "the highest scores": (
        noted(OUT_OF_80, "Paras: Aine {:g}, Koe {:g}, Tentti {:g}".format(*SHORTER.max(axis=1))),
        SHORTER.mean(axis=0),
    ),
    "grade boundaries": (noted(three(), "A 90%, B 80%, C 70%, D 60%"), PLAIN),
    "a pass mark": (titled(three(), "Pass mark 40 out of 100"), PLAIN),
    "a head count": (noted(three(), "17 out of 19 passed"), PLAIN),
}


@pytest.mark.parametrize(("rows", "wanted"), AT_ONCE.values(), ids=AT_ONCE)
def test_what_stands_around_a_class_counts_if_it_is_about_the_scores(rows, wanted):
    assert averages(rows) == pytest.approx(wanted)


ASKED = {
    "a round number in unknown words": (titled(OUT_OF_80, "Enintään 80 pistettä"), "full_marks=80"),
    "weights by other names": (noted(three(), "Essay 25%, test 15%, exam 60%"), "weights=25,15,60"),
}


@pytest.mark.parametrize(("rows", "options"), ASKED.values(), ids=ASKED)
def test_numbers_that_may_be_about_the_scores_are_asked_about(rows, options):
    assert options_asked(rows) == options


def test_a_note_counts_though_totals_stand_under_it():
    rows = [*noted(OUT_OF_80, "All out of 80"), ["Total", *SHORTER.sum(axis=1).tolist()]]
    assert averages(rows)[: len(A)] == pytest.approx(SHORTER.mean(axis=0) / 0.8)


def test_options_go_before_a_note():
    rows = noted(OUT_OF_80, "All out of 80. Aine 25%, Koe 15%, Tentti 60%")
    assert averages(rows, "weights=1,1,1; full_marks=100") == pytest.approx(SHORTER.mean(axis=0))


def test_another_classs_title_says_nothing_about_this_one():
    rows = [["9A, out of 80"], *OUT_OF_80, [], [], ["9B"], *OUT_OF_80]
    assert list(read(rows, "grade", around=(30, 1)).full_marks) == [100, 100, 100]
