"""Plain tables, which no rule for an unusual one may touch."""

import numpy as np
import pytest

from tests.sheet.tables import test_drawn_tables
from tests.sheet.tables.table_samples import read_with
from xl_kmeans import KMEANS_MODEL, KMEANS_PREDICT
from xl_kmeans.sheet.tables.question import Question

FIRST_NAMES = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy", "Jo", "Kit", "Lou"]


def table(columns):
    cells = zip(
        *((it * 1.0).tolist() if isinstance(it, np.ndarray) else it for it in columns.values()), strict=True
    )
    return [["Name", *columns], *([FIRST_NAMES[at % 12], *row] for at, row in enumerate(cells))]


def ratings(count, names=("Price", "Store", "Product", "Staff")):
    random = np.random.default_rng(count)
    return {name: random.normal(3.2, 1.2, count).round().clip(1, 5) for name in names}


def is_read_whole(rows):
    read = read_with(rows, "cluster")
    return (len(read.rows), read.names) == (len(rows) - 1, tuple(rows[0][1:])) and np.isfinite(
        read.values
    ).all()


@pytest.mark.parametrize("count", [8, 30, 500])
@pytest.mark.parametrize(("low", "high"), [(18, 70), (1, 366), (1, 7), (550, 850)])
def test_evenly_spread_numbers_are_no_codes(count, low, high):
    random = np.random.default_rng(count)
    even, others = random.integers(low, high, count), random.lognormal(4, 0.6, (2, count)).round(2)
    assert is_read_whole(table({"Arvo": even, "Kulut": others[0], "Tulot": others[1]}))


@pytest.mark.parametrize("count", [8, 30, 500])
def test_a_survey_may_rate_the_store(count):
    assert is_read_whole(table(ratings(count)))


@pytest.mark.parametrize("count", [10, 12, 15])
def test_a_small_survey_has_no_earlier_grouping(count):
    for seed in range(40):
        random = np.random.default_rng(seed)
        answers = (random.normal(3.3, 0.9, count) + random.normal(0, 0.6, (4, count))).round().clip(1, 5)
        assert is_read_whole(table(dict(zip(("Hinta", "Laatu", "Apu", "Sivut"), answers, strict=True))))


@pytest.mark.parametrize("count", [15, 40, 300])
def test_an_unrounded_time_or_ratio_is_no_distance_to_a_centre(count):
    random = np.random.default_rng(count)
    miles = random.lognormal(1.7, 0.6, count).round(1)
    climb = (miles * random.uniform(150, 450, count)).round(-1)
    for last in ((miles / 9 + climb / 6_000) * random.normal(1, 0.08, count), 100 * miles / climb):
        assert is_read_whole(table({"Matka": miles, "Nousu": climb, "Aika": last}))


def test_max_amid_the_rows_may_give_the_highest_ratings():
    rows = table(ratings(30))
    rows[12] = ["Max", 5.0, 5.0, 5.0, 5.0]
    assert is_read_whole(rows)


def test_sorted_answers_may_end_with_the_lowest():
    rows = table({name: it + 1 for name, it in ratings(200, "PQRSTUV").items()})
    assert is_read_whole(rows + [[name, *[2.0] * 7] for name in ("Mo", "Ned", "Oz")])


def test_equal_columns_are_not_each_the_mean_of_the_others():
    assert read_with(table(dict.fromkeys("PQRST", np.arange(16) ** 2)), "cluster").names


def test_lone_remarks_and_two_jobs_are_text():
    jobs = {
        name: (["nurse", "clerk", "driver"] * 11)[at : at + 30]
        for at, name in enumerate(("Mother", "Father"))
    }
    remarks = {name: [name.lower(), *[None] * 29] for name in ("Moved", "Phoned", "Wrote")}
    rows = table(ratings(30) | {"Member": ["Yes", "No"] * 15} | jobs | remarks)
    assert read_with(rows, "cluster").names == (*ratings(30), "Member")


@pytest.mark.parametrize(
    "texts", [["59:30", "1:02:10", "1:10:45"], ["▲ 5", "▼ 3", "▲ 12"], ["NE", "NO", "NE"]]
)
def test_unclear_times_arrows_and_states_stay_text(texts):
    assert read_with(table(ratings(30) | {"Muu": texts * 10}), "cluster").names == tuple(ratings(30))


def test_targets_under_a_blank_row_are_asked_about():
    random = np.random.default_rng(3)
    rows = table({"Calls": random.poisson(40, 20), "Sales": random.lognormal(7, 0.4, 20).round()})
    with pytest.raises(Question, match="exclude=Targets"):
        read_with([*rows, [None] * 3, ["Targets", 45.0, 1200.0]], "cluster")
    assert len(read_with([*rows, [None] * 3, ["Mo", 43.0, 1187.0]], "cluster").rows) == 21


def test_a_newcomer_with_one_name_and_no_id_is_not_dropped_unasked():
    marks = np.random.default_rng(4).normal(72, 9, (12, 1)).round() + [[0, 3], [4, -5], [-6, 1]] * 4
    rows = [
        [f"S{70 + 3 * at}", f"{FIRST_NAMES[at]} {FIRST_NAMES[at - 5]}son", *it]
        for at, it in enumerate(marks.tolist())
    ]
    with pytest.raises(Question, match="Sam may have been"):
        read_with([["ID", "Name", "Essay", "Exam"], *rows, [None, "Sam", 66.0, 71.0]], "grade")


def test_a_score_that_falls_as_another_rises_is_no_rank():
    rows = table({"Exam": np.arange(50, 98, 4), "Essay": np.arange(95, 83, -1)})
    assert read_with(rows, "grade").names == ("Exam", "Essay")


def with_codes():
    columns = ratings(40)
    columns["Price"][:6], columns["Store"][4:9] = 99, 99
    return columns


@pytest.mark.parametrize(
    "columns",
    [
        with_codes(),
        ratings(40) | {"Balance": np.array([-999, 120, 4300, 870, 15] * 8)},
        ratings(40) | {"Sales": ["900K", "1.2M", "40M", "35K", "7M"] * 8},
        ratings(40) | {"Wait": ["0:04:31", "0:12:00", "9:30:00", "0:00:40", "1:02:10"] * 8},
    ],
)
def test_a_model_places_a_row_alone_as_among_the_others(columns):
    header, *rows = table(columns)
    model = KMEANS_MODEL([header, *rows], 4)
    whole = KMEANS_PREDICT([header, *rows], model)
    for at, row in enumerate(rows[:10], 1):
        assert KMEANS_PREDICT([header, row], model)[-1] == whole[at]
        assert "Wait" in columns or KMEANS_PREDICT([row[1:]], model)[-1] == whole[at]


@pytest.mark.parametrize(
    "seed", [3000028, 3000571, 3000654, 3001168, 3001377, 3001567, 3001961, 3001983, 7000549, 8002501]
)
def test_gradebooks_that_were_misread(seed):
    assert test_drawn_tables.outcome("grade", seed) in ("right", "asked")
