"""Grids written as text, and a generated gradebook and customer table."""

import re
from dataclasses import replace

import numpy as np
import pytest

from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.fits.table_grading import grade_table
from xl_kmeans.sheet.options.job_options import choose, read_options
from xl_kmeans.sheet.options.table_options import reading_of
from xl_kmeans.sheet.reports.per_row import grade_results
from xl_kmeans.sheet.tables.question import Question
from xl_kmeans.sheet.tables.read_table import read_table
from xl_kmeans.sheet.tables.table import Reading


def cells(picture):
    """Rows parted by `;` and cells by `|`. Plain digits are numbers; after `~` they stay text."""

    def cell(text):
        return float(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else text.removeprefix("~") or None

    return [[cell(text.strip()) for text in line.split("|")] for line in picture.split(";")]


def sheet(rows, top=0, left=0, **known):
    rows = cells(rows) if isinstance(rows, str) else rows
    return replace(Grid.from_rows(rows, top, left), **{"sheet": "Sheet1", **known})


def read(rows, job="cluster", within=None, around=None, **reading):
    grid = rows if isinstance(rows, Grid) else sheet(rows)
    return read_table(grid, Reading(job, **reading), within=within, around=around)


def read_as_suggested(rows, **reading):
    """For grading, with the full marks that the reader suggests if it asks."""
    try:
        return read(rows, "grade", **reading)
    except Question as question:
        assert list(question.suggested) == ["full_marks"]
        marks = tuple(map(float, question.suggested["full_marks"].split(",")))
        return read(rows, "grade", full_marks=marks, **reading)


def read_with(rows, job, options=""):
    grid = rows if isinstance(rows, Grid) else sheet(rows)
    return read_table(grid, reading_of(job, choose(job, read_options(options))))


def averages(rows, options=""):
    """Each student's, or NaN for one who gets no grade."""
    chosen = choose("grade", read_options(options) | {"anchors": "90,70"})
    graded = grade_table(read_with(rows, "grade", options), chosen)
    return np.array(grade_results(graded)["Average"], dtype=float)


def options_asked(rows, job="grade"):
    with pytest.raises(Question) as asked:
        read_with(rows, job)
    return asked.value.options


def values(table):
    return [[None if np.isnan(value) else value for value in row] for row in table.values.tolist()]


def gradebook(count=24, seed=1):
    random = np.random.default_rng(seed)
    scores = np.clip(random.normal(72, 9, (count, 1)) + random.normal(0, 8, (count, 3)), 5, 100)
    rows = [
        [
            float(index + 1),
            f"Student {index + 1}",
            float(20270100 + 7 * index),
            *(round(2 * s) / 2 for s in row),
        ]
        for index, row in enumerate(scores.tolist())
    ]
    return [["No.", "Name", "Student ID", "Essay", "Midterm", "Final"], *rows]


def customers(count=300, seed=2):
    random = np.random.default_rng(seed)
    rows = [
        [
            f"{index + 1:05}",
            ["Müller, Söhne", "Total Wine", 'The "Café"', "Renée"][index % 4],
            float(random.integers(18, 80)),
            round(float(random.lognormal(8, 2)), 2),
            float(random.integers(1, 5000)),
        ]
        for index in range(count)
    ]
    return [["CustomerID", "Shop", "Age", "Paid", "Width"], *rows]


def with_column(rows, heading, formula):
    return [[*rows[0], heading], *([*row, formula(row)] for row in rows[1:])]
