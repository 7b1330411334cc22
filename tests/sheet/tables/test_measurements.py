"""Which columns and rows of a customer table or survey are clustered."""

import numpy as np
import pytest

from tests.sheet.tables.table_samples import read_with, values, with_column
from xl_kmeans.sheet.tables.question import Question

_random = np.random.default_rng(8)
KINDS = np.arange(30) % 3
SPENT, CALLS = (
    _random.normal(start + 6 * step * KINDS, step).round(1) for start, step in ((300, 40), (9, 2))
)
ROWS = [["Klant", "Omzet", "Bezoek"], *([f"k{row}", SPENT[row], CALLS[row]] for row in range(30))]
MEASURED = ("Omzet", "Bezoek")


def with_cells(cells, heading="Vraag"):
    return with_column(ROWS, heading, lambda row: cells[int(row[0][1:]) % len(cells)])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["Yes", "no", "YES "], [1, 0, 1]),
        ([True, False], [1, 0]),
        (["WAHR", "FALSCH"], [1, 0]),
        (["是", "否"], [1, 0]),
        (["✓", None], [1, 0]),
        (["X", None, None], [1, 0, 0]),
        ([1.0, None], [1, 0]),
        (["Yes", "No", None], [1, 0, None]),
        (["Strongly Agree", "Disagree", "Neutral", "strongly disagree", "Agree"], [5, 2, 3, 1, 4]),
        (["非常满意", "一般", "不满意"], [5, 3, 2]),
        (["1 - Helemaal oneens", "4 - Eens"], [1, 4]),
        (["Agree", "Disagree", "Agree", "Agree", "Neutral", "Don't know"], [4, 2, 4, 4, 3, None]),
    ],
)
def test_answers_are_data(cells, numbers):
    table = read_with(with_cells(cells), "cluster")
    assert [row[2] for row in values(table)[: len(cells)]] == numbers
    assert not table.unreadable.any()
    assert any(note.startswith("Answers were read") and "Vraag" in note for note in table.notes)


@pytest.mark.parametrize(
    "cells", [["N", "S", "E", "W"], ["NO", "SE", "DK"], ["X", "Y"], ["yes"], ["SD", "MN", "SD"]]
)
def test_other_text_stays_out_and_costs_no_row(cells):
    table = read_with(with_cells(cells), "cluster")
    assert (table.names, len(table.rows)) == (MEASURED, 30)
    assert "Columns left out as text: Klant, Vraag. To cluster on text, name it in categories." in table.notes


def test_a_row_labelled_like_a_statistic_is_one_only_if_its_numbers_are():
    assert len(read_with([*ROWS, ["SD", 512.5, 20.1]], "cluster").rows) == 31
    spreads = [round(column.std(ddof=1), 1) for column in (SPENT, CALLS)]
    assert len(read_with([*ROWS, ["SD", *spreads]], "cluster").rows) == 30


@pytest.mark.parametrize("shift", [0, 32])
def test_a_rescaled_copy_is_not_another_column(shift):
    rows = with_column(ROWS, "Dollar", lambda row: round(row[1] * 1.17 + shift, 2))
    assert read_with(rows, "cluster").names == MEASURED


def test_dates_written_as_numbers_need_no_heading():
    assert read_with(with_cells([20270104.0, 20261231.0, 20260719.0]), "cluster").names == MEASURED


def test_a_few_codes_are_labels():
    assert read_with(with_cells([1.0, 7.0, 3.0, 4.0], "Branch code"), "cluster").names == MEASURED


def test_exclude_takes_headings_letters_and_row_labels():
    table = read_with(with_cells(["Yes", "No"]), "cluster", "exclude=omzet, D, k7")
    assert (table.names, len(table.rows)) == (("Bezoek",), 29)
    assert "Columns left out as asked: Omzet, Vraag." in table.notes


NUMBERS = _random.choice(np.arange(13_000, 18_000), 30, replace=False).tolist()


@pytest.mark.parametrize(
    ("rows", "doubt", "name"),
    [
        (with_cells([2.0, 0.0, 1.0], "Soort"), "an earlier grouping", "Soort"),
        ([[key, *row[1:]] for key, row in zip(["Bon", *NUMBERS], ROWS, strict=True)], "an identifier", "Bon"),
    ],
)
def test_what_may_be_a_label_or_a_code_is_asked_about(rows, doubt, name):
    with pytest.raises(Question, match=f"{name} looks like {doubt}") as asked:
        read_with(rows, "cluster")
    assert read_with(rows, "cluster", asked.value.options).names == MEASURED
    assert len(read_with(rows, "cluster", f"columns={name},Omzet,Bezoek").names) == 3


def test_numbers_beside_the_names_are_identifiers_unless_they_are_coordinates():
    before = [[key, *row] for key, row in zip(["Bon", *NUMBERS], ROWS, strict=True)]
    assert read_with(before, "cluster").names == MEASURED
    east, north = (_random.choice(4_000, 30, replace=False) + start for start in (431_000, 5_412_000))
    sites = [
        ["Plaats", "Oost", "Noord"],
        *([f"p{row}", int(east[row]), int(north[row])] for row in range(30)),
    ]
    assert read_with(sites, "cluster").names == ("Oost", "Noord")


def test_rows_of_few_values_are_not_statistics_of_each_other():
    rows = [["Omzet", "Plan"], *([10 + row % 3 / 10, "ab"[row % 2]] for row in range(12))]
    assert len(read_with(rows, "cluster").rows) == 12


@pytest.mark.parametrize("twice", [0, 1])
def test_a_numbering_with_gaps_is_asked_about_though_a_measurement_follows_it(twice):
    numbers = np.delete(np.arange(77.0, 112), [3, 11, 12, 20, 29])[SPENT.argsort().argsort()]
    numbers[:twice] = numbers[1]
    with pytest.raises(Question) as asked:
        read_with(with_cells(numbers.tolist()), "cluster")
    assert asked.value.options == "exclude=Vraag"


def test_close_whole_numbers_that_tie_as_measurements_do_are_used():
    for seed in range(50):
        numbers = np.random.default_rng(seed).integers(77, 112, 30).astype(float)
        assert "Vraag" in read_with(with_cells(numbers.tolist()), "cluster").names
