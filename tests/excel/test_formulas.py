"""The add-in's VBA wrappers, from a range to the spilled cells."""

import datetime

import pytest
from pyopenvba.interpreter._values import VBADate

import xl_kmeans
from tests.excel.excel_samples import customers, gradebook, takes_model
from xl_kmeans.sheet.cells.cell_values import ExcelError
from xl_kmeans.sheet.functions.catalog import FUNCTIONS

POINTS = [["x", "y"], [1, 1], [2, 1], [8, 9], [9, 9]]
LABELS = [["Cluster"], [1], [1], [2], [2]]


def sent(session):
    """The arguments of the last call, as Python received them."""
    return session.python.calls[-1][2]


def test_every_wrapper_agrees_with_python(session):
    session.put("B2", gradebook())
    model = xl_kmeans.KMEANS_MODEL(gradebook(), 2)
    for name in FUNCTIONS:
        more = [model] if takes_model(name) else []
        found = session.formula(name, "@B2:E26", *more)
        assert found == getattr(xl_kmeans, name)(gradebook(), *more), name
        assert len(found) > 2


def test_errors_come_back_real(session):
    session.put("A1", [*POINTS, ["#DIV/0!", 1], ["8O", 1], [None, None], [9, 8], [1, 2], [2, 2]])
    found = session.formula("KMEANS_LABELS", "@A1:B11", 2.0, None, "missing=skip")
    assert found == [*LABELS, ["#N/A"], ["#VALUE!"], [""], [2], [1], [1]]
    assert [isinstance(cell, ExcelError) for (cell,) in found].count(True) == 2


def test_text_that_spells_an_error_stays_text(session):
    session.put("A1", gradebook())
    found = session.formula("KMEANS_GRADE_DETAIL", "@A1:D25", None, None, None, "bands=#N/A,B,C,D,F")
    bands = [row[2] for row in found]
    assert "#N/A" in bands
    assert not any(isinstance(band, ExcelError) for band in bands)


def test_whole_columns_end_at_their_last_cell_and_keep_their_top(session):
    session.put("A3", POINTS)
    session.put("D40", [["a note further down"]])
    session.sheet.Range("A90").Font.Bold = True
    assert session.formula("KMEANS_LABELS", "@A:B", 2.0) == [[""], [""], *LABELS]
    assert len(sent(session)[0]) == 7


def test_whole_columns_include_rows_that_a_filter_hides(session):
    session.put("A1", POINTS)
    session.sheet.Range("A1:B5").AutoFilter(1, "<5")
    assert session.formula("KMEANS_LABELS", "@A:B", 2.0) == LABELS


def test_whole_rows_end_at_their_last_cell(session):
    session.put("A1", POINTS)
    assert session.formula("KMEANS_LABELS", "@1:5", 2.0) == LABELS
    assert len(sent(session)[0][0]) == 2


def test_a_bounded_range_stays_as_tall_as_written(session):
    session.put("A1", POINTS)
    session.put("D9", [["a note"]])  # the model reads no further than the used range
    assert session.formula("KMEANS_LABELS", "@A1:B7", 2.0) == [*LABELS, [""], [""]]


def test_currency_keeps_every_decimal_and_dates_stay_dates(session):
    session.put("A1", [[1.23456789], [3.0]])
    session.sheet.Range("A1:A2").NumberFormat = "$#,##0.00"
    session.sheet.Range("B1:B2").target.vba_set("Value", VBADate(45000))
    assert session.formula("KMEANS_CENTERS", "@A1:B2", 2.0) == [[1.23456789], [3.0]]
    assert isinstance(sent(session)[0][0][1], datetime.datetime)
    assert session.formula("KMEANS_CENTERS", "@A1", 1.0) == [[1.23456789]]


def test_settings_from_cells_constants_and_gaps(session):
    session.put("A1", customers())
    session.put("F1", [[3]])
    expected = xl_kmeans.KMEANS_DISTANCE(customers(), 3, None, "metric=manhattan")
    assert session.formula("KMEANS_DISTANCE", "@A1:C31", "@F1", None, "metric=manhattan") == expected
    assert session.formula("KMEANS_DISTANCE", customers(), 3.0, "@F2", ["metric", "manhattan"]) == expected


@pytest.mark.parametrize(
    ("reference", "words"), [("A1:A5,B1:B5", "several pieces"), ("A1:ZZ900000", "limit")]
)
def test_a_range_that_cannot_be_sent_is_refused_before_python_starts(session, reference, words):
    (error,), (sentence,) = session.formula("KMEANS_LABELS", "@" + reference)
    assert isinstance(error, ExcelError) and error == "#VALUE!"
    assert words in sentence
    assert not session.launches


def test_a_long_text_loses_its_middle_and_spoils_nothing_else(session):
    fits, long = "f" * 255, "a" * 200 + "z" * 200
    found = session.formula("KMEANS_CENTERS", [[fits, long], *POINTS[1:]], 2.0)
    assert found[0][-2:] == [fits, "a" * 152 + "..." + "z" * 100]
    assert found[1:] == xl_kmeans.KMEANS_CENTERS(POINTS, 2)[1:]
    session.launch_error = long
    _, (sentence,) = session.formula("KMEANS_LABELS", POINTS, 2.0)
    assert sentence.endswith("doctor in a terminal")


@pytest.mark.parametrize("name", ["KMEANS_GRADE", "KMEANS_SUMMARY"])
def test_a_long_question_or_note_goes_on_in_the_rows_below(session, name):
    headings = [f"Written work about the topic {letter}" for letter in "abcdefghijkl"]
    cells = (lambda row, at: 3 + row * (at + 2) % 13) if name == "KMEANS_GRADE" else (lambda row, at: "word")
    rows = [
        ["x", "y", *headings],
        *([70 + n, 60 + n * n % 17, *(cells(n, at) for at in range(12))] for n in range(9)),
    ]
    found, whole = (
        " ".join(cell for row in it for cell in row if isinstance(cell, str) and cell not in ("", "Note"))
        for it in (session.formula(name, rows), getattr(xl_kmeans, name)(rows))
    )
    assert max(len(str(cell)) for row in getattr(xl_kmeans, name)(rows) for cell in row) > 255
    assert found == whole


@pytest.mark.parametrize(("code", "words"), [(6, "date or currency format"), (18, "Esc")])
def test_python_is_not_blamed_for_excels_own_errors(session, code, words):
    assert words in session.app.interpreter.run("KMeansSentence", [code, "Excel's words"])


def test_a_python_that_will_not_start_gives_one_line(session):
    session.launch_error = "Could not create Python process.\nError message: not found\nCommand: ..."
    assert session.formula("KMEANS_LABELS", POINTS, 2.0) == [
        ["#VALUE!"],
        ["Python did not answer (Could not create Python process.); run xl-kmeans doctor in a terminal"],
    ]


def test_the_wizard_gets_its_help_once_a_workbook_is_visible(session):
    session.shows_workbook = False
    session.fire("Workbook_Open")
    assert not session.described
    session.shows_workbook = True
    session.fire("host_WorkbookActivate", session.app.workbook)
    assert session.described == {
        f"'Book1'!{name}": ("K-Means", function.help, tuple(argument.help for argument in function.arguments))
        for name, function in FUNCTIONS.items()
    }
