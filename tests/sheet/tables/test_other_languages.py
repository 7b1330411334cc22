"""Rows, columns and cells that only their numbers and their form explain."""

import numpy as np
import pytest

from tests.sheet.tables.table_samples import averages, options_asked, read_with
from tests.sheet.tables.test_gradebooks import COUNT, LONG, PLAIN, ROW, SHORT, WEIGHTED, A, B, C, book, three
from xl_kmeans.files.read.text_file import read_text, typed_grid

_random = np.random.default_rng(8)
SPEND = _random.lognormal(5 + np.arange(40) % 2, 0.2).round(2)
VISITS = _random.poisson(5 + 20 * (np.arange(40) % 2))
LONGER = np.rint([0.7 * A, 0.8 * B, 0.9 * C])  # out of 70, 80 and 90
MEANS = ["Keskiarvo", *(round(float(it.mean()), 1) for it in (A, B, C))]


def with_full_names(rows):
    def name(label):
        letter = (label or "").removeprefix("Oppilas")
        return f"Etu{chr(97 + ord(letter) % 7)} Suku{letter}" if len(letter) == 1 else label

    return [[name(row[0]), *row[1:]] for row in rows]


def clients(**more):
    rows = book(Ostot=SPEND, Käynnit=VISITS, **more)
    return [rows[0], *([f"Asiakas {at}", *row[1:]] for at, row in enumerate(rows[1:]))]


def spelled(pattern, digits="0123456789"):
    columns = (
        [pattern.format(it).translate(str.maketrans("0123456789", digits)) for it in of] for of in (A, B)
    )
    return book(**dict(zip(("Aine", "Koe"), columns, strict=True)))


AT_ONCE = {
    "a label among full names": (with_full_names(three(["Kerroin", 1.0, 1.0, 2.0])), (A + B + 2 * C) / 4),
    "a perfect namesake": (with_full_names(three(["Etub Virta", 100.0, 100.0, 100.0])), [100, *PLAIN]),
    "an average namesake": (
        with_full_names([*three(), ["Etub Virta", *(float(round(it)) for it in MEANS[1:])]]),
        [*PLAIN, np.mean(np.round(MEANS[1:]))],
    ),
    "passes under the mean": (with_full_names([*three(), MEANS, ["Läpi", 17.0, 15.0, 16.0]]), PLAIN),
    "pass marks": (
        with_full_names(three(["Out of", 100.0, 100.0, 100.0], ["Raja", 40.0, 40.0, 40.0])),
        PLAIN,
    ),
    "extra credit out of 0": (
        with_full_names(book(["Pisteet", 20.0, 50.0, 0.0], Aine=SHORT, Koe=LONG, Lisä=ROW % 3)),
        (SHORT + LONG + ROW % 3) / 0.7,
    ),
    "a gain": (book(Alku=A, Loppu=B, Muutos=B - A), (A + B) / 2),
    "numbers that start again": (
        [[at, *row] for at, row in zip(["Nro", *(ROW % 10 + 1.0)], three(), strict=True)],
        PLAIN,
    ),
    "a count beside full weights": (
        three(["Weight", 25.0, 15.0, 60.0, None], Poissa=ROW * 7 % 4 // 2),
        WEIGHTED,
    ),
    "figures past columns that have none": (
        [
            *book(**{f"Lippu{at}": (ROW + at) // (at + 1) % 2 for at in range(4)}, Aine=A, Koe=B, Tentti=C),
            ["Ylin", *[None] * 4, *(float(it.max()) for it in (A, B, C))],
            [MEANS[0], *[None] * 4, *MEANS[1:]],
        ],
        PLAIN,
    ),
    "marks after a word": (book(**{"Aine enint. 20": SHORT, "Koe 50 pist": LONG}), (SHORT + LONG) / 0.7),
    "marks as a span": (book(**{"Aine (0-20)": SHORT, "Koe (0–50)": LONG}), (SHORT + LONG) / 0.7),
    "shares after a sign": (book(**{"Aine×0.3": A, "Koe *0,7": B}), 0.3 * A + 0.7 * B),
    "courses and minutes": (book(**{"Kemia 105": A, "Koe (110 min)": B}), (A + B) / 2),
    "the exam if it is better": (
        book(Aine=A, Koe=B, Tulos=np.maximum(B, (A + B) / 2)),
        np.maximum(B, (A + B) / 2),
    ),
    "a footnote's star": (spelled("{:g}*"), (A + B) / 2),
    "a unit": (spelled("{:g} pist."), (A + B) / 2),
    "a percent sign in front": (spelled("%{:g}"), (A + B) / 2),
    "a fraction in words": (spelled("{:g} av 100"), (A + B) / 2),
    "Persian digits": (spelled("{:g}", "۰۱۲۳۴۵۶۷۸۹"), (A + B) / 2),
    "a percentage beside each score": (
        [
            ["Nimi", "Aine", "%", "Koe", "%"],
            *book(A=LONGER[0], B=(LONGER[0] / 0.7).round(1), C=LONGER[1], D=(LONGER[1] / 0.8).round(1))[1:],
        ],
        (LONGER[0] / 0.7 + LONGER[1] / 0.8) / 2,
    ),
    "a mean that leaves out a newcomer": ([*three(), ["Oppilasz", 50.0, 91.0, 63.0], MEANS], [*PLAIN, 68]),
    "extremes that the average leaves out": (
        [
            *with_full_names(three()),
            ["Paras Tulos", *(float(it.max()) for it in (A, B, C))],
            ["Alin", *(float(it.min()) for it in (A, B, C))],
            ["Average", *MEANS[1:]],
        ],
        PLAIN,
    ),
    "bracketed weeks": (book(**{"Aine (week 2)": A, "Koe (week 5)": B}), (A + B) / 2),
}
ASKED = {
    "adults' ages": (three(Ikä=24 + ROW * 29 % 47), "exclude=Ikä", PLAIN),
    "students' ages": (three(Ikä=18 + (ROW * 5 % 11) ** 2 // 14), "exclude=Ikä", PLAIN),
    "attendance": (three(Läsnä=100 - ROW * 7 % 19), "exclude=Läsnä", PLAIN),
    "coefficients": (book(**{"Aine (paino 1)": A, "Koe (paino 4)": B}), "weights=1,4", (A + 4 * B) / 5),
    "pass marks in capitals": (
        [*with_full_names(three()), [], ["PASS MARK", 40.0, 40.0, 50.0]],
        "exclude=PASS MARK",
        PLAIN,
    ),
    "a mean that leaves out two newcomers": (
        [*three(), ["Oppilasz", 50.0, 91.0, 63.0], ["Oppilasy", 58.0, 71.0, 84.0], MEANS],
        "exclude=Keskiarvo",
        [*PLAIN, 68, 71],
    ),
    "a row under the mean": ([*three(), MEANS, ["Läpi", 17.0, 15.0, 16.0]], "exclude=Läpi", PLAIN),
}


@pytest.mark.parametrize("case", AT_ONCE)
def test_a_gradebook_is_read_at_once(case):
    rows, expected = AT_ONCE[case]
    assert averages(rows) == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("case", ASKED)
def test_a_gradebook_is_read_after_one_question(case):
    rows, options, expected = ASKED[case]
    assert options_asked(rows) == options
    assert averages(rows, options) == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("is_reached", [False, True])
def test_full_marks_in_tens_are_known_among_the_closing_figures(order, is_reached):
    scores = LONGER.copy()
    if is_reached:
        scores[[0, 1, 2], [2, 5, 8]] = 70, 80, 90
    foot = [["Enintään", 70.0, 80.0, 90.0], ["Keskiarvo", *scores.mean(axis=1).round(1).tolist()]]
    rows = with_full_names(book(Aine=scores[0], Koe=scores[1], Tentti=scores[2]))
    assert averages([*rows, *foot[::order]]) == pytest.approx(scores.sum(axis=0) / 2.4)


@pytest.mark.parametrize("foot", ["Ylin Average", "Ylin Alin Average", "Average Ylin Alin"])
def test_extremes_beside_a_rounded_average_are_never_graded(foot):
    figures = {"Ylin": np.max, "Alin": np.min, "Average": np.mean}
    for seed in range(20):
        random = np.random.default_rng(seed)
        scores = np.rint(random.normal(72, 11, COUNT) + random.normal(0, 8, (2, COUNT))).clip(20, 99)
        rows = with_full_names(book(Aine=scores[0], Koe=scores[1]))
        rows += [[label, *figures[label](scores, axis=1).round().tolist()] for label in foot.split()]
        assert averages(rows) == pytest.approx(scores.mean(axis=0))


@pytest.mark.parametrize(("heading", "codes"), [("Sales rep no", [11, 14, 17, 23]), ("Depot nr", [3, 4, 8])])
def test_a_few_small_numbers_under_a_heading_for_a_number_are_asked_about(heading, codes):
    column = np.random.default_rng(1).choice(codes, 40)
    assert options_asked(clients(**{heading: column}), "cluster") == f"exclude={heading}"


def test_a_total_that_drops_a_score_is_no_curve():
    for seed in range(12):
        random = np.random.default_rng(seed)
        marks = np.rint(random.normal(70, 12, COUNT + 8) + random.normal(0, 9, (5, COUNT + 8))).clip(10, 100)
        total = (np.sort(marks[:4], axis=0)[1:].mean(axis=0) / 2 + marks[4] / 2).round(2)
        assert averages(book(**dict(zip("KLMNO", marks, strict=True)), Tulos=total)) == pytest.approx(total)


@pytest.mark.parametrize(
    "column",
    [
        _random.integers(10_000, 100_000, 40),
        _random.choice([2134, 4410, 5003, 8021, 9562], 40),
        np.where(np.arange(40) == 7, 1, np.arange(40) % 2 + 1),
    ],
    ids=["scattered postcodes", "repeated postcodes", "a label with one stray"],
)
def test_codes_are_asked_about(column):
    assert options_asked(clients(Alue=column), "cluster") == "exclude=Alue"


@pytest.mark.parametrize(
    ("column", "is_data"),
    [
        (_random.normal(48_000, 9_000, 40).round(), True),
        (_random.choice([1299, 2499, 4995, 8990], 40), True),
        ([f"{it:.2f} Kč".replace(".", ",") for it in SPEND[::-1]], True),
        ([f"R$ {it:.0f}" for it in SPEND[::-1]], True),
        ([f"₩{it:.0f}" for it in SPEND[::-1]], True),
        ([f"{it % 8 + 1}组" for it in range(40)], False),
        ([f"{it + 3}B" for it in range(40)], False),
        ([f"{it % 12 + 8} h 30" for it in range(40)], False),
        (_random.permutation(40) + 501, False),
    ],
)
def test_measurements_and_labels_that_need_no_question(column, is_data):
    assert ("Muu" in read_with(clients(Muu=column), "cluster").names) == is_data


def test_thousands_in_short_and_a_minus_at_the_end():
    table = read_with(book(Saldo=["1.2k", "950", "3万", "12.50-"], Käynnit=[4, 9, 2, 7]), "cluster")
    assert table.values[:, 0].tolist() == [1200, 950, 30_000, -12.5]


def test_subtotals_are_known_by_their_numbers():
    header, *rows = clients()

    def total(group):
        return ["Yhteensä", *np.sum([row[1:] for row in group], axis=0).round(2).tolist()]

    groups = [[*group, total(group)] for group in (rows[:12], rows[12:15], rows[15:])]
    table = read_with([header, *(row for group in groups for row in group), total(rows)], "cluster")
    assert table.values[:, 0].tolist() == SPEND.tolist()


def test_a_few_accents_among_many_digits_keep_their_encoding(tmp_path):
    text = "Client;Achats;Année\n" + "".join(f"Hélène {at};{it} €;{at}\n" for at, it in enumerate(SPEND))
    (tmp_path / "a.csv").write_bytes(text.encode("cp1252"))
    assert read_text(tmp_path / "a.csv").grid.rows()[1][:2] == ["Hélène 0", f"{SPEND[0]} €"]


def test_a_workbook_keeps_a_star_and_a_class_as_typed(tmp_path):
    (tmp_path / "a.csv").write_text("Name,Class,Exam\nAnn,12K,85*\nBo,11K,71\nCy,12K,64\n", encoding="utf-8")
    source = read_text(tmp_path / "a.csv")
    typed = typed_grid(source, read_with(source.grid, "grade", "columns=Exam"))
    assert [typed.cell(1, 1), typed.cell(1, 2), typed.cell(2, 2)] == ["12K", "85*", 71]


def test_places_after_each_subject_cast_no_doubt_on_the_subjects():
    for seed in range(8):
        random = np.random.default_rng(seed)
        marks = np.rint(random.normal(70, 12, 30) + random.normal(0, 9, (3, 30))).clip(10, 100)
        columns = {}
        for name, subject in zip(("Kieli", "Luku", "Laulu"), marks, strict=True):
            columns |= {name: subject, f"Sija {name}": 1 + (subject[:, None] < subject).sum(axis=1)}
        assert averages(book(**columns)) == pytest.approx(marks.mean(axis=0))
