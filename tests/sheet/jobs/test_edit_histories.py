"""Random histories of edits and reruns, on sheets held in memory."""

import random
from dataclasses import replace

import pytest

from tests.sheet.report_reading import rows_of, sheet
from tests.sheet.sheet_samples import gradebook
from xl_kmeans import KMeansError
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.cells.ownership import own_areas
from xl_kmeans.sheet.jobs.run_job import run_job
from xl_kmeans.sheet.jobs.run_record import EarlierReport


class History:
    """A sheet, and beside each row what its owner typed there, by column."""

    def __init__(self, job, rows):
        self.job, self.rows, self.typed = job, rows, [{} for _ in rows]
        self.names, self.report = {}, None

    def run(self, options):
        grid = sheet(self.rows, own_results=own_areas(self.names))
        outcome = run_job(self.job, grid, options, report=self.report)
        for row in self.rows:
            row += [None] * (outcome.area.right - len(row))
        for area in outcome.stale:
            for row in self.rows[area.top : area.bottom]:
                row[area.left : area.right] = [None] * area.width
        for column in outcome.columns:
            for row in (row for run in column.runs for row in range(run.top, run.bottom)):
                assert self.rows[row][column.place] is None
                self.rows[row][column.place] = column.cells.cell(row - outcome.area.top)
        self.names = {name: area for name, area in {**self.names, **outcome.names}.items() if area}
        self.report = EarlierReport(replace(Grid.from_rows(rows_of(outcome.report)), sheet="Report"))
        return outcome

    def edit(self, draw, results):
        row, kind = draw.randrange(1, len(self.rows)), draw.randrange(6)
        cells = self.rows[row]
        if kind == 0:
            pairs = draw.sample(list(zip(self.rows, self.typed, strict=True))[1:], len(self.rows) - 1)
            self.rows[1:], self.typed[1:] = zip(*pairs, strict=True)
        elif kind == 1:
            self.rows.insert(
                row, [f"Late {draw.random()}", "North", 71.0, 82.0, 64.0, *[None] * (len(cells) - 5)]
            )
            self.typed.insert(row, {})
        elif kind == 2:
            del self.rows[row], self.typed[row]
        elif kind == 3:
            cells[draw.randrange(2, 5)] = float(draw.randrange(40, 100))
        else:  # a value of their own, or one that we gave somebody else
            place = draw.choice(results)
            value = draw.choice(["Appeal", 61.5, draw.choice(self.rows[1:])[place]])
            if value is not None and value != cells[place] and place not in self.typed[row]:
                cells[place] = self.typed[row][place] = value


def band_of(typed):
    return "FDCBA"[sum(typed >= start for start in (60, 70, 80, 90))] if isinstance(typed, float) else typed


@pytest.mark.parametrize("seed", [0, 1, 2, 8, 16, 21, 24])
@pytest.mark.parametrize("job", ["grade", "cluster"])
def test_what_was_typed_stays_and_all_else_is_fresh(job, seed):
    draw, history = random.Random(seed), History(job, gradebook(30, seed))
    for number in range(4):
        options = {"weights": f"{number + 1},2,1"} if job == "grade" else {"k": 2 + number}
        outcome = history.run(options)
        fresh = run_job(job, sheet([row[:5] for row in history.rows]), options)
        assert (outcome.area, outcome.replaces_report) == (fresh.area, number > 0)
        for column in fresh.columns:
            results = column.cells.cells()
            for result, row, typed in zip(results, history.rows, history.typed, strict=True):
                if job == "grade" and column.result == 2 and column.place - 1 in typed:
                    result = band_of(typed[column.place - 1])
                assert row[column.place] == typed.get(column.place, result)
        for _ in range(5):
            history.edit(draw, [column.place for column in outcome.columns])


@pytest.mark.parametrize("job", ["grade", "cluster"])
@pytest.mark.parametrize("into", [None, "Result"])
@pytest.mark.parametrize("names", ["unique", "shared", "none"])
def test_swapped_results_stay_with_their_rows_however_these_are_named(job, into, names):
    rows = [[*row, None][: 6 if into else 5] for row in gradebook(12)]
    rows[0][5:] = [into] if into else []
    for number, row in enumerate(rows[1:]):
        row[0] = {"unique": row[0], "shared": "Wang " + "abc"[number % 3], "none": None}[names]
    history, option = History(job, rows), {"grade": "weights", "cluster": "k"}[job]
    first, *later = {"grade": ["1,1,1", "3,1,1", "1,1,1", "1,1,4"], "cluster": [3, 2, 3, 4]}[job]
    place = 5 + (job == "grade" and not into)
    history.run({option: first, "into": into})
    one, other = rows[1], next(row for row in rows[4::3] if row[place] != rows[1][place])
    typed = one[place], other[place] = other[place], one[place]
    rows[1:] = rows[:0:-1]
    for value in later:
        assert history.run({option: value}).columns[0].place == 5
        assert (one[place], other[place]) == typed
        fresh = run_job(job, sheet([row[:5] for row in rows]), {option: value}).columns[job == "grade"]
        for row, result in zip(rows[1:], fresh.cells.cells()[1:], strict=True):
            assert row[place] == result or row is one or row is other


@pytest.mark.parametrize("most_recorded", [10, 100])
@pytest.mark.parametrize("edit", ["none", "sorted", "renamed", "twins", "cleared"])
def test_a_typed_cluster_is_still_typed_after_runs_that_agree_with_it(edit, most_recorded, monkeypatch):
    monkeypatch.setattr("xl_kmeans.sheet.jobs.result_plan.MOST_RECORDED_ROWS", most_recorded)
    rows = gradebook(30)
    rows += [list(row) for row in rows[1:]] if edit == "twins" else []
    wanted = run_job("cluster", sheet(rows), {"k": 4}).columns[0].cells.cells()
    history, row = History("cluster", rows), rows[wanted.index(4)]
    history.run({"k": 2})
    row[5] = 4.0
    for _ in range(2):
        history.run({"k": 4})
    rows[1:] = rows[:0:-1] if edit == "sorted" else rows[1:]
    row[0], row[5] = "Renamed" if edit == "renamed" else row[0], None if edit == "cleared" else row[5]
    history.run({"k": 2})
    assert [it is row for it in rows[1:] if it[5] > 2] == ([] if edit == "cleared" else [True])


@pytest.mark.parametrize("most_recorded", [10, 100])
def test_a_typed_grade_that_a_run_agreed_with_outlasts_a_corrected_mark(most_recorded, monkeypatch):
    monkeypatch.setattr("xl_kmeans.sheet.jobs.result_plan.MOST_RECORDED_ROWS", most_recorded)
    history = History("grade", gradebook(30))
    typed = run_job("grade", sheet(history.rows), {"weights": "5,1,1"}).columns[1].cells.cell(3)
    history.run({})
    history.rows[3][6] = typed
    history.run({"weights": "5,1,1"})
    history.rows[3][2] -= 20
    history.run({})
    assert history.rows[3][6] == typed


def sorted_without_results(rows):
    data = [row[:5] for row in rows[1:7]]
    for row, cells in zip(rows[1:], data[::-1], strict=False):
        row[:5] = cells


def test_results_that_a_sort_left_behind_are_not_taken_for_typed():
    history = History("grade", gradebook(20))
    history.run({})
    before = [row[5:] for row in history.rows]
    sorted_without_results(history.rows)
    history.run({})
    fresh = run_job("grade", sheet([row[:5] for row in history.rows]), {})
    assert [row[5:8] for row in history.rows] == before
    assert [row[9] for row in history.rows[1:]] == fresh.columns[1].cells.cells()[1:]
    form = History("grade", [[*row, "Mark" if row[0] == "Name" else None] for row in gradebook(20)])
    form.run({"into": "Mark"})
    sorted_without_results(form.rows)
    with pytest.raises(KMeansError, match="not empty"):
        form.run({})
