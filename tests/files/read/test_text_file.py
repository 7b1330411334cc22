import csv
import io
import random

import pytest

from tests.sheet.tables.table_samples import customers, gradebook, read, values
from xl_kmeans.cli import main
from xl_kmeans.core.base.messages import KMeansError
from xl_kmeans.files.read import text_fields, text_file
from xl_kmeans.files.read.text_file import parse_text, read_text, typed_grid
from xl_kmeans.sheet.cells.cell_values import cell_text
from xl_kmeans.sheet.tables.question import Question


def saved(rows, delimiter=",", number=cell_text, before="", **style):
    out = io.StringIO()
    fields = [[number(cell) if isinstance(cell, float) else cell for cell in row] for row in rows]
    csv.writer(out, delimiter=delimiter, **style).writerows(fields)
    return before + out.getvalue()


def with_comma(number):
    return cell_text(number).replace(".", ",")


def grouped(number):
    return f"{number:,}".removesuffix(".0") if number < 1e7 else cell_text(number)


FORMS = {
    "commas": {},
    "semicolons": {"delimiter": ";"},
    "tabs": {"delimiter": "\t"},
    "spaces": {"delimiter": " "},
    "bars": {"delimiter": "|"},
    "line feeds": {"lineterminator": "\n"},
    "returns": {"lineterminator": "\r"},
    "all quoted": {"quoting": csv.QUOTE_ALL},
    "sep line": {"delimiter": ";", "before": "sep=;\r\n"},
    "title": {"delimiter": ";", "before": "Spring term, room 5, all groups\r\n\r\n"},
    "decimal commas": {"delimiter": ";", "number": with_comma},
    "quoted decimal commas": {"number": with_comma},
    "decimal commas and tabs": {"delimiter": "\t", "number": with_comma},
    "decimal commas and spaces": {"delimiter": " ", "number": with_comma},
    "thousands": {"number": grouped},
    "German thousands": {"delimiter": ";", "number": lambda n: grouped(n).translate({44: 46, 46: 44})},
    "padded": {"number": lambda number: f"{cell_text(number):>12}"},
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("make", "job"), [(gradebook, "grade"), (customers, "cluster")])
def test_each_form_gives_the_same_table(form, make, job):
    table, clean = read(parse_text(saved(make(), **FORMS[form]), "t").grid, job), read(make(), job)
    assert len(clean.names) == 3
    assert (table.names, values(table)) == (clean.names, values(clean))


CHINESE = "姓名,学号,语文,数学\n张三,001,85,缺考\n李四,002,70,90\n"
WESTERN = "Name,Größe,Preis €\nMüller,1,2\nRenée,3,4\n"


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        *((CHINESE, name) for name in ("utf-8", "utf-8-sig", "utf-16", "gbk")),
        *((WESTERN, name) for name in ("utf-8", "utf-16", "cp1252")),
        (saved(customers()), "cp1252"),
        (saved(customers()), "utf-8"),
        ("x,y\n1,2\n3,4\n", "ascii"),
        ("1,2\n3,4\n", "ascii"),
        ("a,#,%\n$,&,1\n@@,!!,2\n", "ascii"),
        ("Name,x\nJosé,1\nAnn,2\n", "cp1252"),
        ("Name,x\nJosé,1\nAnn,2\n", "utf-8"),
        ("Name,x\nMüller,1\nAnn,2\n", "cp1252"),
        ("Shop,Takings,Change\nNord,€12,−3\nSud,€40,5\n", "utf-8"),
        ("氏名,理科,社会\n佐藤花子,81,77\n鈴木一郎,64,90\n高橋さくら,72,68\n", "cp932"),
        ("Фамилия,История,Биология\nСмирнова,81,77\nКузнецов,64,90\n", "cp1251"),
        ("이름,국어,수학\n김민준,81,77\n이서연,64,90\n박지훈,72,68\n", "cp949"),
    ],
    ids=lambda value: value[:10],
)
def test_encodings(content, encoding, tmp_path):
    path = tmp_path / "class.csv"
    path.write_bytes(content.encode(encoding))
    for named in (None, encoding):
        source = read_text(path, named)
        assert (list(source.rows()), source.grid.sheet) == (list(parse_text(content, "t").rows()), "class")


def test_the_notes_name_an_encoding_other_than_utf8(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(CHINESE.encode("utf-16"))
    assert "read as utf-16" in read(read_text(path).grid, "grade").notes[0].lower()
    path.write_bytes(CHINESE.encode("utf-8-sig"))
    assert read_text(path).grid.notes == ()


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("\n<TABLE border=1><tr><td>Name<td>Mark</TABLE>", "a web page"),
        ('<html xmlns:x="urn:schemas-microsoft-com:office:spreadsheet"><body>', "a web page"),
        ("Term 2, set B\n<table>\n" + "<tr><td>Lee, Ann</td><td>1,234,567</td></tr>\n" * 9, "a web page"),
        ("Marks: <br><table><tr><td>Ann<td>71</table>", "a web page"),
        ("Printed today\n" * 600 + "<html>\n\t<table>\n" + "\t\t<td>\n71\n</td>\n" * 9, "a web page"),
        ("MIME-Version: 1.0\nContent-Type: multipart/related\n", "a web page"),
        (
            '<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">',
            "an XML Spreadsheet",
        ),
    ],
)
def test_markup_named_xls_is_called_what_it_is(content, kind, tmp_path, capsys):
    (tmp_path / "marks.xls").write_text(content, encoding="utf-8")
    assert main(["grade", str(tmp_path / "marks.xls")]) == 2
    assert f"marks.xls is {kind}; open it in Excel and save it as .xlsx" in capsys.readouterr().err


@pytest.mark.parametrize("heading", ["Answer", "<b>Answer</b>", "<table> task"])
@pytest.mark.parametrize(
    "cell",
    ["<table><tr><td>a</td></tr></table>", '"<html>\n<table>\n<tr><td>a, b\n</html>"', "<table><tr><td>cut"],
)
def test_markup_in_the_cells_of_a_table_is_text(heading, cell, tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text(f"{heading},x,y\n" + "".join(f"{cell},{n},{n * n % 7}\n" for n in range(8)))
    assert [row[1:] for row in read_text(path).rows()][-2:] == [["6", "1"], ["7", "0"]]


def test_a_code_that_looks_like_a_power_of_ten_stays_text():
    source = parse_text("Class,x,y\n1E2,1,2e3\n1E3,4,5\n2B1,2,7\n3A4,3,1\n3A5,9,1\n", "t")
    assert typed_grid(source, read(source.grid)).rows()[1] == ["1E2", 1, 2000]
    source = parse_text("Bay,x,y\n1E2,1,2\n4E1,4,5\n2E3,2,7\n", "t")
    table = read(source.grid)
    assert (table.names, typed_grid(source, table).rows()[1]) == (("x", "y"), ["1E2", 1, 2])


def test_the_encoding_can_be_named(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes("имя,x\nЯн,1\n".encode("cp1251"))
    assert read_text(path, "windows-1251").grid.cell(0, 0) == "имя"
    with pytest.raises(KMeansError, match=r"a\.csv is not text in utf-8"):
        read_text(path, "utf-8")
    with pytest.raises(KMeansError, match="'klingon' is not an encoding"):
        read_text(path, "klingon")


def test_files_that_are_not_text(tmp_path):
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0")
    with pytest.raises(KMeansError, match=r"a\.png is not"):
        read_text(tmp_path / "a.png")
    with pytest.raises(KMeansError, match="cannot read"):
        read_text(tmp_path / "none.csv")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Score\n85,5\n90\n", [[85.5], [90]]),
        ("Income\n1,200,000\n35,000\n900\n", [[1_200_000], [35_000], [900]]),
        ("Final exam\n85\n90\n", [[85], [90]]),
        ("85,5\n90,2\n", [[85, 5], [90, 2]]),
        ("1,5;2,5\n3,5;4,5\n", [[1.5, 2.5], [3.5, 4.5]]),
        ("  x    y\n  1  2.5\n 30    4  \n", [[1, 2.5], [30, 4]]),
        ("x, y\n1, 2\n3, 4", [[1, 2], [3, 4]]),
        ('Name, x\n"Lee, A", "2"\n"Wu, B", "4"', [[2], [4]]),
        ("Name,Tags,x\nA,p;q;r,1\nB,s;t;u,2\n", [[1], [2]]),
        ("Name,x\nStudent 1 A,1\nStudent 2 B,5\n", [[1], [5]]),
        ('Name,x\n5" disk,1\n"two\nlines",5\n', [[1], [5]]),
        ("x,y,\n1,2,\n3\n4,5\n\n", [[1, 2], [3, None], [4, 5]]),
    ],
)
def test_splitting(content, expected):
    assert values(read(parse_text(content, "t").grid)) == expected


@pytest.mark.parametrize("content", ['a,x\nb,1\n"c,2\nd,3\n', 'a,x\nb,1\n"c,2\nd,3\n"e",4\n'])
def test_an_open_quote_does_not_swallow_rows(content):
    with pytest.raises(KMeansError, match="a quote opened in row 3 is not closed"):
        parse_text(content, "t")


def test_spaces_in_a_very_long_header_are_not_the_delimiter():
    header = ",".join(f"Weekly spend {week}" for week in range(3_000))
    assert parse_text(header + ("\n" + "1234.56," * 2_999 + "7") * 5, "t").grid.delimiter == ","


def test_a_row_with_an_unquoted_delimiter_is_refused():
    rows = "".join(f"Shop {n},{n * 7 % 11},{n * n}\n" for n in range(9))
    with pytest.raises(KMeansError, match="row 11 has more fields than the header"):
        read(parse_text(f"Name,x,y\n{rows}Kiosk,1,200,5\n", "t").grid)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(text_fields, "_BLOCK", 16)
    monkeypatch.setattr(text_fields, "_FEWEST_LINES", 1)


@pytest.mark.usefixtures("small_blocks")
def test_blocks_split_as_the_csv_module_does():
    chance = random.Random(0)
    fields = [
        "",
        "1",
        "-2.50",
        "007",
        "1e+05",
        "a",
        "汉",
        "1",
        "2",
        "3",
        "4",
        "5",
        "6",
        "a,b",
        'q"',
        "x\r\ny\n",
    ]
    for _ in range(200):
        rows = [chance.choices(fields, k=chance.choice([3, 3, 3, 3, 2, 0])) for _ in range(20)]
        source = parse_text(saved(rows, before="sep=,\n", lineterminator=chance.choice(["\n", "\r\n"])), "t")
        assert list(source.rows()) == rows
        assert source.grid.rows() == [[field or None for field in [*row, "", "", ""][:3]] for row in rows]


def check_damaged_text(seed):
    """Whether it still held a table."""
    chance = random.Random(seed)
    content = list(saved(chance.choice([gradebook, customers])(6), **chance.choice(list(FORMS.values()))))
    for _ in range(chance.randint(1, 6)):
        start = chance.randint(0, len(content))
        content[start : start + chance.choice([0, 1, 5, 500])] = chance.choices(
            '",;\t \r\n-=1.e%汉\x0b\x85', k=chance.randrange(4)
        )
    try:
        source = parse_text("".join(content), "t")
        table = read(source.grid, chance.choice(["grade", "cluster"]), full_marks=(100,))
    except KMeansError as error:
        return isinstance(error, Question)
    assert len(list(source.rows())) == source.grid.area.height == typed_grid(source, table).area.height
    return True


def test_damaged_text_gives_a_table_or_a_message():
    assert sum(map(check_damaged_text, range(500))) > 200


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\n" * 1_048_577, "1,048,576 rows"),
        (("," * 99 + "\n") * 310_000, "30,000,000 cells"),
        (("1 " * 99 + "1\n") * 310_000, "30,000,000 cells"),
        ("1," * 20_000, "16,384 columns"),
    ],
    ids=["rows", "cells", "cells with spaces", "columns"],
)
def test_limits(content, message):
    with pytest.raises(KMeansError, match=f"over {message}"):
        parse_text(content, "t")


def test_too_large_a_file_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(text_file, "MAX_TEXT_BYTES", 1 << 20)
    (tmp_path / "a.csv").write_bytes(b"1\n" * 600_000)
    with pytest.raises(KMeansError, match="over 1 MB"):
        read_text(tmp_path / "a.csv")


def test_a_workbook_gets_numbers_as_numbers_and_codes_as_text():
    content = "ID;Card;No.;2024;Rate;Name\n0001;110101199003071234;1;1.234;85%;=A1\n1000;5;2;0,5;9%;-\n"
    source = parse_text(content, "t")
    assert typed_grid(source, read(source.grid)).rows() == [
        ["ID", "Card", "No.", "2024", "Rate", "Name"],
        ["0001", "110101199003071234", 1, 1234, "85%", "=A1"],
        ["1000", "5", 2, 0.5, "9%", "-"],
    ]
