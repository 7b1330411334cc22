"""Gradebooks as teachers keep them in many school systems, each with the averages that they mean."""

import numpy as np
import pytest

from tests.sheet.tables.table_samples import averages, options_asked, read_with
from tests.sheet.tables.test_gradebooks import (
    COUNT,
    LONG,
    PLAIN,
    ROW,
    SHORT,
    WEIGHTED,
    A,
    B,
    C,
    D,
    book,
    but,
    three,
)
from tests.sheet.tables.test_other_languages import with_full_names

PENALTY = np.array([0, 0, 5, 0, 10] * 4)[:COUNT]
BEST_TWO = A + B + C - np.minimum(A, np.minimum(B, C))
IS_ODD = ROW % 2 == 1
TASKS = np.rint(np.array([A, B, C]) / [[A.max()], [B.max()], [C.max()]] * [[4], [9], [13]])
ON_SIX = np.rint(np.array([A, B]) / [[A.max()], [B.max()]] * 24) / 4
LIFTED = np.where(ROW < 2, 50, np.rint(WEIGHTED))
TENS = np.rint(np.array([A, B, C, D]) / 10)
JUDGED = np.rint(TENS.mean(axis=0) + ROW * 7 % 9 / 10 - 0.3)


def numbered(rows):
    """With a number before each student's name, and before nothing else."""
    numbers = iter(ROW + 1.0)
    return [["Nro", *rows[0]], *([next(numbers) if "Oppilas" in row[0] else None, *row] for row in rows[1:])]


AT_ONCE = {
    "a penalty in the total": (
        book(Aine=A, Koe=B, Sakko=PENALTY, Tulos=(A + B) / 2 - PENALTY),
        (A + B) / 2 - PENALTY,
    ),
    "a negative penalty": (
        book(Aine=A, Koe=B, Sakko=-PENALTY, Tulos=(A + B) / 2 - PENALTY),
        (A + B) / 2 - PENALTY,
    ),
    "the best two, then an exam": (
        three(Parhaat=BEST_TWO / 2, Suullinen=D, Tulos=BEST_TWO / 4 + D / 2),
        BEST_TWO / 4 + D / 2,
    ),
    "a total rounded down": (three(Tulos=np.floor(WEIGHTED)), np.floor(WEIGHTED)),
    "totals set to one mark": (three(Tulos=LIFTED), LIFTED),
    "two versions of an exam": (
        book(
            Aine=A, Vasen=np.where(IS_ODD, C, None), Oikea=np.where(IS_ODD, None, C), Tulos=0.4 * A + 0.6 * C
        ),
        0.4 * A + 0.6 * C,
    ),
    "a running total": (
        book(
            ["Out of", 20.0, 50.0, 100.0, 170.0],
            Aine=SHORT,
            Koe=LONG,
            Tentti=[None] * COUNT,
            Summa=SHORT + LONG,
        ),
        (SHORT + LONG) / 0.7,
    ),
    "a word that the total counts as 0": (
        book(Aine=but(A, row3="puuttuu"), Koe=B, Tulos=(np.array(but(A, row3=0)) + B) / 2),
        (np.array(but(A, row3=0)) + B) / 2,
    ),
    "a grade point after each subject": (book(Aine=A, X=9 - A // 12, Koe=B, Y=9 - B // 12), (A + B) / 2),
    "a weight on a rescaled copy": (
        book(**{"Aine /20": SHORT, "Aine 40%": SHORT * 2, "Koe /50": LONG, "Koe 60%": LONG * 1.2}),
        SHORT * 2 + LONG * 1.2,
    ),
    "one score over its maximum": (
        with_full_names(book(["Pisteet", 20.0, 50.0], Aine=but(SHORT, row3=22), Koe=LONG)),
        (np.array(but(SHORT, row3=22)) + LONG) / 0.7,
    ),
    "short tasks": (
        with_full_names(book(["Pisteet", 4.0, 9.0, 13.0], **dict(zip("XYZ", TASKS, strict=True)))),
        TASKS.sum(axis=0) / 0.26,
    ),
    "a perfect student labelled like the rest": (
        [
            ["Nimi", "Aine", "Koe"],
            *([f"Oppilas {at}", *it] for at, it in enumerate([(100.0, 100.0), *zip(A, B, strict=True)])),
        ],
        [100, *(A + B) / 2],
    ),
    "credits": (numbered(three(["Op", 6.0, 3.0, 12.0])), (6 * A + 3 * B + 12 * C) / 21),
    "counts under a blank row": (with_full_names([*three(), [None] * 4, ["Läpi", 17.0, 15.0, 16.0]]), PLAIN),
}
ASKED = {
    "targets": (with_full_names(three(["KKM", 70.0, 75.0, 65.0])), "exclude=KKM", PLAIN),
    "a corrected mark": (
        book(Aine=but(A, row6=A[6] + 6), Koe=B, Tentti=C, Tulos=WEIGHTED),
        "total=no",
        WEIGHTED + 1.5 * (ROW == 6),
    ),
    "a corrected mark in a seminar": (
        book(Aine=but(A, row2=A[2] + 6), Koe=B, Tentti=C, Tulos=WEIGHTED)[:8],
        "total=no",
        (WEIGHTED + 1.5 * (ROW == 2))[:7],
    ),
    "an overruled total, and a doubtful row": (
        three(["Yläraja", 100.0, 100.0, 100.0, 100.0], Tulos=WEIGHTED + 2 * (ROW == 6)),
        "exclude=Yläraja; total=yes",
        WEIGHTED + 2 * (ROW == 6),
    ),
    "minutes in a small class": (three(**{"Aika (min)": D[::-1]})[:9], "exclude=Aika (min)", PLAIN[:8]),
    "adults' ages in a small class": (three(Ikä=24 + ROW * 29 % 41)[:9], "exclude=Ikä", PLAIN[:8]),
    "a score headed like a label": (
        book(Section=np.rint(A / 10), Koe=B),
        "full_marks=10,100",
        (np.rint(A / 10) * 10 + B) / 2,
    ),
    "a scale of six": (book(Aine=ON_SIX[0], Koe=ON_SIX[1]), "full_marks=6", ON_SIX.mean(axis=0) / 0.06),
    "points for everyone": (book(Raaka=A - 8, Aine=A, Koe=B), "exclude=Raaka", (A + B) / 2),
    "a final mark by judgement": (
        book(**dict(zip("KLMN", TENS, strict=True)), Arvio=JUDGED),
        "exclude=K,L,M,N; full_marks=10",
        10 * JUDGED,
    ),
}


@pytest.mark.parametrize("case", AT_ONCE)
def test_read_at_once(case):
    rows, expected = AT_ONCE[case]
    assert averages(rows) == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("case", ASKED)
def test_read_after_one_question(case):
    rows, options, expected = ASKED[case]
    assert options_asked(rows) == options
    assert averages(rows, options) == pytest.approx(expected, abs=0.006)


def test_a_student_called_max_may_have_the_class_mean():
    rows = book(Luokka=["7a", "7b"] * 9 + ["7a"], Aine=A, Koe=B, Tentti=C)
    rows.insert(9, ["Max Berg", "7b", *(float(round(it.mean())) for it in (A, B, C))])
    assert len(averages(rows)) == COUNT + 1


def test_sums_over_their_groups_are_no_customers():
    header, *rows = book(Ostot=A * 13, Käynnit=B)

    def total(label, group):
        return [label, *np.sum([row[1:] for row in group], axis=0).tolist()]

    groups = [row for at in (0, 7, 14) for row in (total(f"Alue{at}", rows[at : at + 7]), *rows[at : at + 7])]
    for table in (groups, [*groups, total("Kaikki", rows)], [["Suomi", (A * 13).sum(), 71.5], *rows]):
        assert read_with([header, *table], "cluster").values[:, 1].tolist() == B.tolist()


def test_a_last_total_may_count_rows_that_are_not_shown():
    rows = [*book(Ostot=A, Käynnit=B), ["Total: account", 2 * A.sum(), 2 * B.sum()]]
    assert len(read_with(rows, "cluster").rows) == COUNT
