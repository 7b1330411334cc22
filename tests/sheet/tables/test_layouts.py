import numpy as np
import pytest

from tests.sheet.tables.table_samples import cells, gradebook, read, sheet, values
from xl_kmeans.core.base.messages import KMeansError
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.tables.read_table import holds_table, row_name

BODY = "Ann|61|72; Bob|83|54; Cy|95|66; Di|47|88"
TABLE = f"Name|Essay|Exam; {BODY}"
SCORES = [[61, 72], [83, 54], [95, 66], [47, 88]]


@pytest.mark.parametrize(
    "picture",
    [
        TABLE,
        f"Biology 101; {TABLE}",
        f"|Biology 101; Spring term; ; ; {TABLE}",
        f"Course:|Biology; Year:|2027; {TABLE}",
        f"Course:|Biology|Room 5; ; {TABLE}",
        f"Pass mark|60; Decimals|1; ; {TABLE}",
        f"Setting|Value; Pass mark|60; Decimals|1; ; {TABLE}",
        f"Weight|0.4|0.6; {TABLE}",
        f"Name|Essay|Exam; Weight|0.4|0.6; {BODY}",
        f"Name|Essay|Exam; |points|points; {BODY}",
        f"Name|Essay|Exam; ; {BODY}",
        f"|Scores|; {TABLE}",
        f"Name|Scores|; |Essay|Exam; {BODY}",
        f"Name|Scores|Scores; Name|Essay|Exam; {BODY}",
        "Name|Essay|Exam; Ann|61|72; ; Bob|83|54; ; ; Cy|95|66; Di|47|88",
        "Name|Essay|Exam; Ann|61|72; Bob|83|54; Name|Essay|Exam; Cy|95|66; Di|47|88",
        f"{TABLE}; Total|286|280",
        f"{TABLE}; ; Average|71.5|70; Median|72|69; Highest|95|88",
        f"{TABLE}; Max|95|88; Min|47|54; Sum|286|280",
        f"{TABLE}; |286|280",
        f"{TABLE}; |71.5|70",
        f"{TABLE}; Total (4 students):|286|280",
        f"{TABLE}; Class A average|71.5|70",
        f"{TABLE}; 合　计|286|280; 平均分|71|70",
        f"{TABLE}; Source: the registry",
        f"{TABLE}; ; Checked by Lee",
        f"{TABLE}; 注：缺考不计",
        f"{TABLE}; ; Passed|3",
        f"{TABLE}; ; Band|Count; A|1; B|3",
        "Name|Essay|Exam; Ann|61|72; Bob|83|54; East Total|144|126; "
        "Cy|95|66; Di|47|88; West Total|142|154; Grand Total|286|280",
        "Name|Essay||Exam; Ann|61||72; Bob|83||54; Cy|95||66; Di|47||88",
        "Name||Essay|Exam; Ann||61|72; Bob||83|54; Cy||95|66; Di||47|88",
        "Name|Essay|Exam||Setting|Value; Ann|61|72||Pass|60; Bob|83|54||Top|95; Cy|95|66; Di|47|88",
        "Name|Essay|Exam||Anchors; Ann|61|72||90; Bob|83|54||70; Cy|95|66; Di|47|88",
        "Name|Essay|Exam; Ann|61|72; Bob|83|54|7; Cy|95|66; Di|47|88",
        "Name|Essay|Exam; Ann|61|72|late; Bob|83|54; Cy|95|66; Di|47|88",
    ],
)
@pytest.mark.parametrize("job", ["grade", "cluster"])
def test_a_layout_gives_the_same_table_from_a_sheet_and_from_a_range(picture, job):
    for grid in (sheet(picture), sheet(picture, top=4, left=2), sheet(picture, sheet=None)):
        table = read(grid, job)
        assert table.names == ("Essay", "Exam")
        assert values(table) == SCORES
        assert [row_name(table, index) for index in range(4)] == ["Ann", "Bob", "Cy", "Di"]


def test_whatever_is_left_out_is_named():
    table = read(f"Biology 101; ; {TABLE}; Total|286|280; Source: registry")
    assert table.notes == (
        "Left out above the header: row 1 (Biology 101).",
        "Left out as totals or other figures: row 8 (Total).",
        "Left out as notes: row 9 (Source: registry).",
        "Columns left out as text: Name.",
    )
    assert (table.area.a1(), table.header_row, table.rows.tolist()) == ("A3:C7", 2, [3, 4, 5, 6])


@pytest.mark.parametrize(
    "odd",
    [
        "Total Wine|30|40",
        "Max|100|93",
        "Min|50|60",
        "Average Joe|50|60",
        "Eve||",
        "Page||",
        "Dr. Juan Carlos de la Cruz||",
        "Eve|away|away",
        "Eve|absent|缺考",
        "Eve|8O|7O",
        "Eve|#DIV/0!|55",
        "|30|40",
        "Eve|286|280",
    ],
)
def test_an_odd_student_is_data_wherever_sorting_puts_them(odd):
    header, *rows = cells(TABLE)
    for position in range(5):
        table = read([header, *rows[:position], *cells(odd), *rows[position:]], "grade", full_marks=(300,))
        assert (table.names, table.rows.tolist()) == (("Essay", "Exam"), [1, 2, 3, 4, 5])


def test_a_customer_called_total_has_an_id_and_numbers_of_its_own():
    assert len(read("ID|Name|Spend; 7|Shell|50; 9|Total|80; 4|Esso|20").rows) == 3
    assert len(read("ID|Name|Spend; 1|Shell|50; 2|Esso|20; 3|Total|70").rows) == 3
    assert len(read("No.|Name|Spend; 1|a|50; 2|b|20; 3|c|1; 4|d|2; 5|Total|73").rows) == 4


def test_among_many_unnamed_rows_none_is_a_total_by_chance():
    answers = np.random.default_rng(0).integers(1, 6, (400, 2)).tolist()
    rows = [["f" if index % 3 else None, *pair] for index, pair in enumerate(answers)]
    assert len(read([["Sex", "a", "b"], *rows]).rows) == 400


@pytest.mark.parametrize(
    ("footer", "count"),
    [
        ("|Mean|60|70; |Std dev|14|14; |Failing|1|0", 2),
        ("Teacher: Lee||Date:|2027", 2),
        ("|Late Joiner|30|40", 3),
        ("|Mean|60|70; 3|Late Joiner|30|40", 3),
        ("; 3|Late Joiner||", 3),
    ],
)
def test_student_numbers_tell_a_footer_from_a_student(footer, count):
    assert len(read(f"ID|Name|a|b; 1|x|50|60; 2|y|70|80; {footer}").rows) == count


def test_average_as_a_rating_is_data():
    assert len(read("Rating|x; Good|3; Average|2; Poor|1").rows) == 3
    assert len(read("Shop|Size|x; a|Big|3; b|Average|2; c|Small|1").rows) == 3


def test_an_unlabelled_total_needs_enough_rows_to_rule_out_chance():
    assert len(read("x|y; 1|2; 2|3; 3|5").rows) == 3
    assert len(read("x|y; 1|2; 2|3; 4|5; 9|1; 3|3; 19|14").rows) == 5


def test_a_plain_block_uses_every_row_and_column():
    block = [[1, 5, 6, 20270001], [2, 5, 7, 20270002], [3, 5, 8, 20270003], [6, 15, 21, 60810006]]
    for job in ("grade", "cluster"):
        table = read(Grid.from_rows(block, left=3), job, full_marks=(1e8,))
        assert (values(table), table.header_row, table.notes) == (block, None, ())
        assert table.names == ("Column A", "Column B", "Column C", "Column D")


@pytest.mark.parametrize("first", ["8O|5", "NA|NA", "abc|5", "|5"])
def test_a_faulty_first_row_is_not_a_header(first):
    assert read(f"{first}; 1|2; 3|4; 5|9").rows.tolist() == [0, 1, 2, 3]


def test_names_with_no_header():
    table = read(BODY)
    assert (values(table), table.header_row, table.names) == (SCORES, None, ("Column B", "Column C"))
    assert table.notes[0] == "No header was found, so row 1 is data; header=yes reads it as headings."
    assert values(read(f"Biology 101; ; {BODY}")) == SCORES


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Country|2023|2024", ("2023", "2024")),
        ("Region|2020|2025", ("2020", "2025")),
        ("Name|1|2", ("1", "2")),
        ("|0|1", ("0", "1")),
        ("Name|Quiz|Quiz", ("Quiz", "Quiz 2")),
        ("Name||Exam", ("Column B", "Exam")),
        ("Name||", ("Column B", "Column C")),
        ("|Essay|Exam", ("Essay", "Exam")),
        ("Region|NA|EU", ("NA", "EU")),
        ("Name|Term 1|Term 2; |Score|Score", ("Term 1", "Term 2")),
        ("|Term 1|Term 2; Name|Score|Score", ("Term 1 Score", "Term 2 Score")),
    ],
)
def test_unusual_headings(header, names):
    table = read(f"{header}; {BODY}")
    assert (table.names, values(table)) == (names, SCORES)


def test_results_are_headed_level_with_the_names_and_not_with_the_units():
    assert read(f"Name|Essay|Exam; |points|points; {BODY}").header_row == 0
    assert read(f"Name|Scores|; |Essay|Exam; {BODY}").header_row == 1


def test_the_caller_overrules():
    assert read("2023|2024; 1|2; 3|4").rows.tolist() == [0, 1, 2]
    assert read("Sales; 2023|2024; 1|2; 3|4", header="yes").names == ("2023", "2024")
    assert read("x|y; 1|2; 3|4", header="no").unreadable.tolist() == [
        [True, True],
        [False, False],
        [False, False],
    ]


@pytest.mark.parametrize(
    ("picture", "ranges", "second"),
    [
        (f"{TABLE}; ; {TABLE}", "A1:C5, A7:C11", (8, 1)),
        (f"Class 1; {TABLE}; Class 2; {TABLE}", "A2:C6, A8:C12", (8, 1)),
        ("x|y; 1|2; 3|4; 5|6; ; u|v; 7|8; 9|1", "A1:B4, A6:B8", (6, 0)),
        ("x|y||x|y; 1|2||5|6; 3|4||7|8", "A1:B3, D1:E3", (0, 4)),
        ("Shop|x|y||Item|u|v; a|1|2||c|5|6; b|3|4||d|7|8", "A1:C3, E1:G3", (0, 4)),
    ],
)
def test_several_tables_are_an_error_unless_one_is_pointed_at(picture, ranges, second):
    with pytest.raises(KMeansError, match=f"2 separate tables, at {ranges}; give the range"):
        read(picture)
    area = Area.parse(ranges.split(", ")[1])
    assert read(picture, around=second).area == read(picture, within=area).area == area


def test_the_obvious_table_is_taken_with_a_note():
    table = read([*gradebook(), [], *cells("Band|From|To; A|90|100; B|80|90")], "grade")
    assert len(table.rows) == 24
    assert "The table is at A1:F25. Left out around it: A27:C29." in table.notes


def test_excel_tables_that_touch_are_told_apart():
    grid = sheet("x|y|u|v; 1|2|5|6; 3|4|7|8", tables=(Area.parse("A1:B3"), Area.parse("C1:D3")))
    assert read(grid, around=(1, 3)).names == ("u", "v")
    with pytest.raises(KMeansError, match="A1:B3, C1:D3"):
        read(grid)


@pytest.mark.parametrize("column", [1, 16_383])
def test_a_stray_value_in_the_last_row_neither_hides_the_table_nor_fills_memory(column):
    rows = cells(TABLE)
    grid = sheet([*rows, *[()] * (1_048_575 - len(rows)), (None,) * column + (1.0,)])
    assert values(read(grid)) == SCORES
    assert len(grid.columns[2]) < 10_000


def test_hidden_rows_are_included_and_counted():
    table = read(sheet(TABLE, hidden_rows=frozenset({2, 3, 40})))
    assert values(table) == SCORES
    assert "Included though hidden or filtered out: 2 rows." in table.notes


def test_a_formula_with_no_stored_value_is_an_error_where_it_matters():
    picture = "Name|Essay|Exam|Lab|Total; Ann|61|72; Bob|83|; Cy|95|66; Average"
    for cell, name in (((2, 2), "C3"), ((1, 3), "D2")):
        with pytest.raises(KMeansError, match=f"formula in {name} has no stored value; open and save"):
            read(sheet(picture, uncomputed=(cell,)), "grade")
    assert len(read(sheet(picture, uncomputed=((1, 4), (4, 1), (30, 1), (1, 9))), "grade").rows) == 3
    with pytest.raises(KMeansError, match="formula in A2"):
        read(sheet("x", uncomputed=((1, 0),)))


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        (TABLE, True),
        ("1|2; 3|4", True),
        ("Score; 5; 6", True),
        ("Name|a|b; Ann|1|2", True),
        ("", False),
        ("Read me; Fill in the next sheet", False),
        ("About this file; Version|2; Year|2027; Written by|Lee", False),
        ("Steps; 1|Open the sheet; 2|Type the scores; 3|Save", False),
        ("Setting|Value; Pass mark|60; Decimals|1", False),
    ],
)
def test_which_sheets_hold_a_table(picture, expected):
    assert holds_table(sheet(picture)) is expected


@pytest.mark.parametrize("picture", ["", "Name|Score", "a|b; c|d", "Name|Score; Total|5"])
def test_no_numbers(picture):
    with pytest.raises(KMeansError, match="'Sheet1' holds no table of numbers"):
        read(picture)


def test_a_range_is_honoured():
    assert np.array_equal(read(TABLE, within=Area.parse("C:C")).values, [[72], [54], [66], [88]])
    with pytest.raises(KMeansError, match="H1:J9 holds no table"):
        read(TABLE, within=Area.parse("H1:J9"))
