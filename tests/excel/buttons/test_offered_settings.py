"""The box offers the last settings for the table as it is now, and all that stands in it applies."""

import pytest

import xl_kmeans
from tests.excel.excel_samples import gradebook
from tests.excel.session import NO, OK, YES, used_cells

DONE = "The report is on the sheet"
pytestmark = pytest.mark.usefixtures("plain_reports")


def column(session, heading="Grade"):
    header, *rows = used_cells(session.sheet)
    return [row[header.index(heading)] for row in rows]


def pressed(session, weights, options="", rows=None):
    session.put("A1", rows or gradebook())
    assert DONE in session.click("Grade", weights, options)
    return column(session)


def test_a_letter_follows_its_column(session):
    before = pressed(session, "1,3", "exclude=C")
    session.sheet.Range("B:B").Insert()
    session.put("B1", [["Email"], *([f"s{n}@school.example"] for n in range(24))])
    assert session.talk("Grade", OK, NO, OK, YES)[2].offered == "weights=1,3; exclude=Quiz"
    assert column(session) == before


def test_into_follows_its_column(session):
    header, *rows = gradebook()
    session.put("A1", [[*header, "Mark", "Signed"], *([*row, None, None] for row in rows)])
    session.click("Grade", "1,2,7", "into=E")
    session.sheet.Range("E:E").Insert()
    session.put("E1", [["Remark"]])
    assert DONE in session.click("Grade", "")
    assert column(session, "Remark") == [None] * 24
    assert column(session, "Mark") == xl_kmeans.grade(gradebook()).grades.tolist()


def test_weights_are_offered_in_the_order_of_the_columns(session):
    before = pressed(session, "1,2,7")
    session.put("B1", [row[:0:-1] for row in gradebook()])
    assert session.talk("Grade", OK, YES)[0].offered == "7,2,1"
    assert column(session) == before


def test_a_renamed_score_is_asked_about_once(session):
    before = pressed(session, "1,2,7")
    session.put("C1", [["Test"]])
    first, asked, _, done = session.talk("Grade", OK, OK, YES)
    assert (first.offered, asked.offered) == ("", "weights=1,2,7") and DONE in done.text
    assert column(session) == before


def test_fresh_keeps_what_is_in_the_box(session):
    before = pressed(session, "1,2,7", "floor=none")
    assert DONE in session.click("Grade", None, "fresh=yes")
    assert column(session) == before


def test_model_reads_as_the_box_says(session):
    rows = gradebook()
    rows[3][2] = "ill"
    before = pressed(session, "1,2,7", "excused=ill; missing=zero; exclude=Student 9", rows)
    assert DONE in session.click("Grade", None, "model=Sheet1")
    assert column(session) == before


def test_only_a_change_to_the_fit_unfreezes_a_curve(session):
    before = pressed(session, "1,2,7", "exclude=Student 9")
    session.click("Grade", None, "model=Sheet1")
    assert "frozen model still applies" in session.talk("Grade", OK, NO, "weights=1,2,7", YES)[3].text
    after = column(session)
    assert after[:8] + after[9:] == before[:8] + before[9:] and after[8] and not before[8]
    assert DONE in session.click("Grade", "")
    assert column(session) == xl_kmeans.grade(gradebook()).grades.tolist()


def test_weights_in_the_box_go_with_the_columns_in_the_box(session):
    pressed(session, "1,3", "columns=B,C")
    assert DONE in session.talk("Grade", OK, NO, "weights=1,3; columns=D,B", YES)[-1].text
    assert column(session) == xl_kmeans.grade(gradebook(), "1,3", columns="D,B").grades.tolist()


@pytest.mark.parametrize("weights", ["1,2,7,5", ""])
def test_a_new_score_brings_up_the_old_weights_to_extend_or_delete(weights, session):
    pressed(session, "1,2,7")
    rows = [[*row, 55 + at * 13 % 40 if at else "Oral"] for at, row in enumerate(gradebook())]
    session.sheet.Range("E:E").Insert()
    session.put("A1", rows)
    _, asked, _, done = session.talk("Grade", OK, weights and f"weights={weights}", YES)
    assert asked.offered == "weights=1,2,7" and "Oral" in asked.text and DONE in done.text
    assert column(session) == xl_kmeans.grade(rows, weights or None).grades.tolist()
