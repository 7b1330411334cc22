"""Every function through xlwings' real CallUDF."""

import datetime
from decimal import Decimal

import pytest

import xl_kmeans
from tests.excel.com import MISSING, ComTime, call_udf, error_cell
from tests.excel.excel_samples import gradebook
from xl_kmeans.excel.udfs import with_short_lines
from xl_kmeans.sheet.cells.cell_values import ERROR_CODES, ExcelError
from xl_kmeans.sheet.functions.catalog import FUNCTIONS

POINTS = ((1.0, 1.0), (2.0, 1.0), (8.0, 9.0), (9.0, 9.0))


def with_cells(changes):
    rows = gradebook(40)
    for (row, column), cell in changes.items():
        rows[row][column] = cell
    return rows


def with_dates(make):
    rows = gradebook(40)
    return [[*rows[0], "When"], *([*row, make(2024, 3, 1 + n % 28)] for n, row in enumerate(rows[1:]))]


def com_date(*day):
    return ComTime(*day, tzinfo=datetime.UTC)


# Each case: the cells as COM carries them, and as a Python caller writes them.
CASES = {
    "plain": (gradebook(40),) * 2,
    "blanks": (with_cells({(2, 1): None, (3, 2): ""} | {(5, column): None for column in range(4)}),) * 2,
    "errors": (
        with_cells({(row, 2): error_cell(code) for row, code in enumerate(ERROR_CODES.values(), 1)}),
        with_cells({(row, 2): text for row, text in enumerate(ERROR_CODES, 1)}),
    ),
    "currency": (with_cells({(1, 1): Decimal("61.2500")}), with_cells({(1, 1): 61.25})),
    "dates": (with_dates(com_date), with_dates(datetime.datetime)),
    "text and truth": (with_cells({(1, 1): "8O", (2, 1): True, (3, 1): "85%"}),) * 2,
    "one row": ([[70.0, 80.0, 90.0]],) * 2,
    "one column": ([row[1:2] for row in gradebook(40)],) * 2,
}


def as_com(rows):
    return tuple(map(tuple, rows))


def as_python(rows):
    """Whole numbers are errors, and nothing else may be."""
    errors = {code: text for text, code in ERROR_CODES.items()}
    assert {type(cell) for row in rows for cell in row} <= {float, str, int, bool}
    return [[("error", errors[cell]) if type(cell) is int else cell for cell in row] for row in rows]


def marked(rows):
    return [[("error", cell) if isinstance(cell, ExcelError) else cell for cell in row] for row in rows]


def second_argument(name):
    if name == "KMEANS_COMPARE":
        return xl_kmeans.KMEANS_MODEL(gradebook(40), 3)
    if name == "KMEANS_PREDICT":
        return xl_kmeans.KMEANS_GRADE_CURVE(gradebook(40))
    return {"k": [[3.0]], "max_k": [[4.0]]}.get(FUNCTIONS[name].arguments[1].name)


def agrees(name, com_value, python_value):
    second = second_argument(name)
    omitted = [MISSING] * (len(FUNCTIONS[name].arguments) - 2)
    found = call_udf(name, com_value, MISSING if second is None else as_com(second), *omitted)
    assert as_python(found) == marked(with_short_lines(getattr(xl_kmeans, name)(python_value, second)))
    return found


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_agrees_with_python(name):
    for case, (com_rows, python_rows) in CASES.items():
        found = agrees(name, as_com(com_rows), python_rows)
        if not case.startswith("one"):
            assert found[0][0] != ERROR_CODES["#VALUE!"], (case, found)
    agrees(name, 75.0, [[75.0]])
    agrees(name, None, None)
    agrees(name, error_cell(2042), [["#N/A"]])
    agrees(name, (70.0, 80.0, 90.0), [[70.0, 80.0, 90.0]])


def test_labels_worked_by_hand():
    assert call_udf("KMEANS_LABELS", POINTS, 2.0) == [[1.0], [1.0], [2.0], [2.0]]


def test_one_row_and_one_cell_of_results_stay_tables():
    assert call_udf("KMEANS_CENTERS", POINTS, 1.0) == [[5.0, 5.0]]
    assert call_udf("KMEANS_CENTERS", ((1.0,), (3.0,)), 1.0) == [[2.0]]


@pytest.mark.parametrize("code", [*ERROR_CODES.values(), 2099])
def test_no_error_cell_is_taken_for_a_number(code):
    found = call_udf("KMEANS_LABELS", (*POINTS, (error_cell(code), 1.0)), 2.0, MISSING, "missing=skip")
    assert found == [[1.0], [1.0], [2.0], [2.0], [2042]]


def test_a_number_that_equals_an_error_code_is_a_number():
    far = float(error_cell(2042))
    assert call_udf("KMEANS_CENTERS", ((far,), (far,), (1.0,)), 2.0) == [[far], [1.0]]


def test_array_constants_and_blank_references_as_settings():
    scores = as_com(gradebook())
    expected = xl_kmeans.KMEANS_GRADE(gradebook(), [[4, 2, 1]])
    assert expected != xl_kmeans.KMEANS_GRADE(gradebook())
    assert call_udf("KMEANS_GRADE", scores, (4.0, 2.0, 1.0), None, MISSING, "") == expected
    assert call_udf("KMEANS_GRADE", scores, ((4.0,), (2.0,), (1.0,))) == expected


def test_options_from_a_range():
    options = (("metric", "manhattan"), (None, None))
    found = call_udf("KMEANS_DISTANCE", ((0.0,), (1.0,), (8.0,)), 1.0, None, options)
    assert found == [[1.0], [0.0], [7.0]]  # from the median


def test_a_refusal_is_a_real_error_over_a_sentence():
    error, (sentence,) = call_udf("KMEANS_LABELS", POINTS, 9.0)
    assert error == [2015]
    assert "9" in sentence and "4" in sentence


def test_a_range_past_the_limit_is_refused_the_same_way(monkeypatch):
    monkeypatch.setattr("xl_kmeans.sheet.cells.grid.MAX_CELLS", 7)
    error, (sentence,) = call_udf("KMEANS_LABELS", POINTS, 2.0)
    assert error == [2015] and "limit" in sentence
