import csv
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.files.formulas.books import LABELS, POINTS, book, read
from tests.sheet.sheet_samples import gradebook
from tests.support import SHARED_DATA, shared
from xl_kmeans import __version__, cluster_file, grade_file, progress
from xl_kmeans.cli import main
from xl_kmeans.files.write.editor import Editor
from xl_kmeans.sheet.options.job_options import OPTIONS

POINTS_CSV = "".join(f"{x},{y}\n" for x, y in POINTS)
CLASS_CSV = "Name,Exam,Essay\n" + "".join(f"S{n},{50 + 4 * n},{95 - n}\n" for n in range(12))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("points.csv").write_text(POINTS_CSV)
    Path("class.csv").write_text(CLASS_CSV)

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        return status, *capsys.readouterr()

    return run


def files():
    return {path: path.read_bytes() if path.is_file() else None for path in Path().rglob("*")}


def test_the_first_thing_users_run(run):
    assert run("template gradebook -o g.xlsx") == (0, "Wrote g.xlsx\n", "")
    status, out, err = run("grade g.xlsx")
    assert (status, err) == (0, "")
    assert "Final presentation" in out
    assert out.endswith("Wrote g.graded.xlsx\n")


def test_json_has_null_for_a_skipped_row(run):
    Path("points.csv").write_text(POINTS_CSV + "9,\n")
    status, out, _ = run("cluster points.csv -k 2 --missing skip --json")
    result = json.loads(out)
    assert (status, result["columns"], result["rows"]) == (0, ["x", "y"], [2, 3, 4, 5, 6, 7, 8, 9])
    assert '"labels": [1, 1, 1, 2, 2, 2, 2, null]' in out
    assert result["centers"] == [[2, pytest.approx(4 / 3)], [6, 3.25]]
    assert (result["output"], len(result["notes"])) == ("points.clustered.xlsx", 1)


@pytest.mark.parametrize("job", OPTIONS)
def test_every_option_is_a_flag(run, job):
    words = run(f"{job} --help")[1].replace(",", " ").split()
    assert {f"--{name.replace('_', '-')}" for name in OPTIONS[job]} <= set(words)


def test_version_and_help(run):
    assert run("--version") == (0, f"xl-kmeans {__version__}\n", "")
    assert "template gradebook" in run("")[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("grade nowhere.xlsx", "there is no file nowhere.xlsx"),
        ("grade *.ods", "there is no file *.ods"),
        ("grade folder", "folder is a folder"),
        ("cluster book.xlsx --sheet Nope", "there is no sheet named 'Nope'; the sheets are Data"),
        ("cluster points.csv --sheet Nope", "a text file has no sheets"),
        ("cluster book.xlsx --range B", "'B' is not a range"),
        ("cluster book.xlsx --columns x,nope", "there is no column 'nope'"),
        ("grade broken.xlsx", "broken.xlsx is not a workbook"),
        ("grade empty.csv", "empty"),
        ("grade words.csv", "numbers"),
        ("cluster points.csv -k 8", "k is 8 but the data has only 7 distinct rows"),
        ("cluster points.csv -k two", "k needs a number, not 'two'"),
        ("cluster points.csv --scaling huge", "scaling cannot be 'huge'; choose from auto"),
        ("grade typo.csv", "850"),
        ("grade class.csv --weights 1,2,3", "weights has 3 numbers for 2 columns: Exam, Essay"),
        ("grade class.csv -o missing/out.xlsx", "cannot write missing"),
        ("grade class.csv -o class.csv --force", "class.csv is the input"),
        ("grade class.csv -o book.xlsx", "replace it with --force"),
        ("grade class.csv -o out.xlsm", "the output must end in .xlsx, or .csv"),
        ("grade class.csv --model book.xlsx", "book.xlsx holds no model"),
        ("grade class.csv --encoding klingon", "klingon"),
        ("grade class.csv points.csv -o out.xlsx", "with several files, -o names a folder"),
        ("grade words.csv -o new/folder/", "numbers"),
        ("grade class.csv -o class.csv/", "cannot make the folder class.csv"),
        ("recalc points.csv", "points.csv is not a workbook"),
        ("recalc book.xlsx -o out.csv", "the output must end in .xlsx"),
        ("recalc nested.xlsx", "cannot evaluate Data!D1: it nests"),
        ("template", "name a template; the templates are gradebook, gradebook_zh, segmentation"),
        ("template ../book", "there is no template '../book'"),
        ("template gradebook -o book.xlsx", "replace it with --force"),
        ("template gradebook -o g.csv", "must end in .xlsx"),
        ("grade", "missing argument 'FILE...' (see xl-kmeans grade --help)"),
        ("grade class.csv --wieghts 1", "--weights"),
        ("cluster points.csv -k", "requires an argument"),
        ("sort points.csv", "no such command 'sort'"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(run, line, message):
    book("book.xlsx", {})
    book("nested.xlsx", {"D1": "=SUM(KMEANS_LABELS(A1:B8,2))"})
    Path("folder").mkdir()
    Path("broken.xlsx").write_text("not a workbook")
    Path("empty.csv").touch()
    Path("words.csv").write_text("Name,Town\nAda,Leeds\nBo,York\n")
    Path("typo.csv").write_text(CLASS_CSV + "S12,850,85\n")
    before = files()
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("xl-kmeans: ")
    assert message in err
    assert files() == before


def test_a_password_is_named_as_the_cause(run):
    status, _, err = run("grade -o out.xlsx", shared("workbooks/pass_protected.xlsx"))
    assert (status, "password" in err, Path("out.xlsx").exists()) == (2, True, False)


def test_one_bad_file_does_not_stop_the_rest(run):
    book("more.xlsx", {})
    status, out, err = run("cluster points.csv gone.csv more.xlsx -k 2 -o out --json")
    lines = [json.loads(line) for line in out.splitlines()]
    assert (status, err) == (2, "xl-kmeans: gone.csv: there is no file gone.csv\n")
    assert [line["input"] for line in lines] == ["points.csv", "gone.csv", "more.xlsx"]
    assert lines[1]["error"] == "there is no file gone.csv"
    assert sorted(os.listdir("out")) == ["more.clustered.xlsx", "points.clustered.xlsx"]  # noqa: PTH208
    assert read("out/more.clustered.xlsx", "C1:C8") == LABELS


def test_outputs_that_would_collide(run):
    book("points.xlsx", {}, rows=POINTS[:5])
    status, _, err = run("cluster points.csv points.xlsx ./points.csv -k 2")
    assert (status, err.count("\n")) == (2, 1)
    assert "points.xlsx: its output points.clustered.xlsx would replace that of points.csv" in err
    assert read("points.clustered.xlsx", "points!C1:C8") == LABELS


def test_an_output_never_replaces_another_input(run):
    book("points.clustered.xlsx", {})
    before = files()
    status, _, err = run("cluster points.csv points.clustered.xlsx -k 2 --force")
    assert (status, "is one of the inputs" in err) == (2, True)
    assert before.items() < files().items()


def test_wildcards_pass_over_lock_files_and_earlier_outputs(run):
    for name in ["a [1].xlsx", "b.xlsx"]:
        book(name, {})
    Path("~$b.xlsx").write_text("lock")
    for _ in range(2):
        status, out, _ = run("cluster *.xlsx -k 2 --json")
        outputs = [json.loads(line)["output"] for line in out.splitlines()]
        assert (status, outputs) == (0, ["a [1].clustered.xlsx", "b.clustered.xlsx"])


def signalled_while_writing(name, handler, run, monkeypatch):
    """The command starts with `handler`, and gets the signal again as it cleans up."""
    if os.name == "nt" and name != "SIGINT":
        pytest.skip("Windows ends a process without a signal")
    number, save = getattr(signal, name), Editor.save

    def signalled(editor, file):
        save(editor, file)
        try:
            signal.raise_signal(number)
        finally:
            signal.raise_signal(number)
            cleaned.append(True)

    monkeypatch.setattr(Editor, "save", signalled)
    before, cleaned = signal.signal(number, handler), []
    try:
        done = run("cluster points.csv -k 2")
    finally:
        assert signal.signal(number, before) == handler
    assert cleaned
    return done


@pytest.mark.parametrize(
    ("name", "status", "word"),
    [("SIGINT", 130, "interrupted"), ("SIGTERM", 143, "terminated"), ("SIGHUP", 129, "terminated")],
)
def test_a_signal_while_writing_leaves_nothing(name, status, word, run, monkeypatch):
    before = files()
    done = signalled_while_writing(name, signal.default_int_handler, run, monkeypatch)
    assert (*done, files()) == (status, "", f"xl-kmeans: {word}\n", before)


def test_nohup_keeps_the_command_running(run, monkeypatch):
    assert signalled_while_writing("SIGHUP", signal.SIG_IGN, run, monkeypatch)[0] == 0
    assert Path("points.clustered.xlsx").exists()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on the size of files")
@pytest.mark.parametrize("most_bytes", [500, 6000])
def test_no_room_for_files_gets_one_line_and_leaves_nothing(run, most_bytes):
    before = files()
    script = (
        "import resource, sys; from xl_kmeans.cli import main; "
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({most_bytes},) * 2); "
        "sys.exit(main(['grade', 'class.csv']))"
    )
    done = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n"), files()) == (2, 1, before), done.stderr


def into_closed_pipe(line, *streams):
    reading, writing = os.pipe()
    os.close(reading)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | dict.fromkeys(streams, writing)
    done = subprocess.run([sys.executable, "-m", "xl_kmeans", *line.split()], **pipes)
    os.close(writing)
    return done


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("grade class.csv --json", {"class.graded.xlsx"}),
        ("cluster class.csv points.csv -k 2", {"class.clustered.xlsx", "points.clustered.xlsx"}),
        ("template gradebook", {"gradebook.xlsx"}),
        ("--version", set()),
        ("grade --help", set()),
        ("", set()),
    ],
)
def test_a_closed_output_stops_no_work_and_has_a_status_of_its_own(line, written, run):
    done = into_closed_pipe(line, "stdout")
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert done.stderr.startswith(b"xl-kmeans: the work is done, but its result cannot be printed")
    assert {path.name for path in Path().glob("*.xlsx")} == written


@pytest.mark.parametrize("line", ["grade none.csv", "grade class.csv none.csv", "doctor --to none"])
def test_a_failure_keeps_its_status_though_nothing_can_be_printed(line, run):
    assert into_closed_pipe(line, "stdout", "stderr").returncode == 2


def test_streams_that_were_closed_before_the_start(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        patch.setattr(sys, "stderr", None)
        assert main(["grade", "class.csv"]) == 1
    assert Path("class.graded.xlsx").exists()


def test_a_question_ends_with_flags_that_can_be_pasted(run):
    rows = (f"S{n},{3 + n * 5 % 8},{21 + n * 7 % 29}\n" for n in range(14))
    Path("small.csv").write_text("Name,Quiz,Essay\n" + "".join(rows))
    status, _, err = run("grade small.csv")
    assert status == 2
    result = json.loads(run("grade small.csv --json", *shlex.split(err[err.index(" --") :]))[1])
    assert result["full_marks"] == [10, 50]


def test_like_keeps_the_earlier_numbers_and_names(run):
    run("cluster points.csv -k 2 --names low,high")
    Path("later.csv").write_text(POINTS_CSV + "1,2\n2,1\n0,1\n")
    result = json.loads(run("cluster later.csv --like points.clustered.xlsx --json")[1])
    assert read(result["output"], "later!C2:C11") == [["low"]] * 3 + [["high"]] * 4 + [["low"]] * 3
    again = json.loads(run("cluster later.clustered.xlsx --json")[1])
    assert (again["labels"], again["names"]) == (result["labels"], ["low", "high"])


@pytest.mark.parametrize("work", [grade_file, cluster_file])
def test_progress_counts_the_groups(work, tmp_path):
    stages = []
    work(book(tmp_path / "in.xlsx", {}, rows=gradebook()), by="Class", progress=stages.append)
    assert [stage.partition(", ")[2] for stage in stages if ", " in stage] == ["group 1 of 2", "group 2 of 2"]


def test_piped_output_is_utf_8_whatever_the_code_page(run):
    Path("成绩.csv").write_text(CLASS_CSV.replace("Exam", "期末"), encoding="utf-8")
    command = [sys.executable, "-m", "xl_kmeans", "grade", "成绩.csv", "没有.csv"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert "期末" in done.stdout.decode()
    assert "没有.csv" in done.stderr.decode()
    assert Path("成绩.graded.xlsx").exists()


def test_a_command_imports_only_what_it_needs(run):
    script = "import sys; from xl_kmeans.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    for line, unneeded in [
        ("--version", {"numpy"}),
        ("template gradebook", {"openpyxl", "python_calamine", "xlwings"}),
        ("recalc gradebook.xlsx", {"openpyxl", "chardet", "xlwings"}),
    ]:
        done = subprocess.run([sys.executable, "-c", script, *line.split()], capture_output=True, text=True)
        assert "xl_kmeans.cli" in done.stdout.split()
        assert (done.stderr, unneeded & set(done.stdout.split())) == ("", set())


def test_progress_shows_on_a_terminal_and_is_wiped(monkeypatch):
    written, shown = [], threading.Event()

    class Terminal:
        def isatty(self):
            return True

        def write(self, text):
            written.append("" + text)  # refuses bytes, as a text stream does
            if "Searching" in text:
                shown.set()

        def flush(self):
            pass

    monkeypatch.setattr(sys, "stderr", Terminal())
    with progress.progress():
        pass
    assert written == []
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    with progress.progress("File 1 of 2: ") as say:
        say("Searching")
        assert shown.wait(30)
    *_, line, blank, rest = "".join(written).split("\r")
    assert line.startswith("File 1 of 2: Searching ... ")
    assert (blank, rest) == (" " * len(line), "")


def test_install_doctor_and_uninstall(run):
    status, out, _ = run("doctor --to addins")
    assert (status, "PROBLEM" in out) == (2, True)
    assert run("install --to addins")[0] == 0
    assert len(list(Path("addins").glob("*.xlam"))) == 1
    assert re.search("^ok +Add-in", run("doctor --to addins")[1], re.MULTILINE)
    assert run("uninstall --to addins")[1].startswith("Removed ")
    assert run("uninstall --to addins") == (0, "The add-in is not installed.\n", "")


def expected_readings():
    path = SHARED_DATA / "tables" / "EXPECTED.tsv"
    lines = csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t") if path.exists() else []
    return [pytest.param(line, id=line["file"]) for line in lines]


# Where the list describes the columns in words: how many there are, and what each name holds.
DESCRIBED_COLUMNS = {
    "both": (2, ""),
    "the six subjects": (6, ""),
    "the 18 Aufgabe columns": (18, "Aufgabe"),
    "the Quiz 3 column": (1, "Quiz 3"),
}


@pytest.mark.parametrize("expected", expected_readings())
def test_public_tables_are_read_as_expected(run, expected):
    path, command, used = shared(f"tables/{expected['file']}"), expected["command"], expected["columns_used"]
    status, out, err = run(
        f"{command} --json -o out.xlsx", path, *([] if "--missing" in command else ["--missing", "skip"])
    )
    if used == "-":
        assert (status, out) == (2, "")
        assert "1 student" in err or "1 distinct" in err
        return
    assert (status, err) == (0, "")
    result = json.loads(out)
    answers, columns = result.get("grades") or result["labels"], result["columns"]
    assert len(result["rows"]) == len(answers) == int(expected["data_rows"])
    assert answers.count(None) == int(expected["skipped"])
    if used in DESCRIBED_COLUMNS:
        count, word = DESCRIBED_COLUMNS[used]
        assert [word in name for name in columns] == [True] * count
    elif used.startswith("all numeric but "):
        assert len(columns) == 23
        assert not set(columns) & set(used.removeprefix("all numeric but ").split(", "))
    else:
        named = command.partition("--columns ")[2].partition(" ")[0]
        assert ",".join(columns) == (named if used == "as named" else used)


def test_public_tables_that_need_a_flag_say_so(run):
    assert (
        "一班, 二班; choose one with --sheet"
        in run("grade -o out.xlsx", shared("tables/cn_two_sheets.xls"))[2]
    )
    assert "anchors" in run("grade -o out.xlsx", shared("tables/canvas_export.csv"))[2]
