"""Generated classes with a column that `into` filled, then edited, in a file that has no record of it.

`python -m tests.sheet.tables.filled_classes` prints the rates that docs/workbooks.md gives.
"""

import contextlib
from collections import Counter

import numpy as np

from xl_kmeans import KMeansError, grade
from xl_kmeans.sheet.tables.question import Question

OTHER_SETTINGS = [
    {"decimals": 0},
    {"out_of": 20},
    {"pass_mark": 50},
    {"floor": "none"},
    {"scale": "uk"},
    {"mean": 78},
    {"max_rise": 5},
]


def table(numbers, *more):
    headings = ["Essay", "Lab", "Exam", "Oral"][: numbers.shape[1] - len(more)]
    return [["Name", *headings, *more], *([f"Pupil {n}x", *row] for n, row in enumerate(numbers.tolist()))]


def class_marks(rng, widths):
    count, width = rng.choice([6, 7, 9, 12, 18, 30]), rng.choice(widths)
    levels = rng.normal(rng.choice([58, 66, 74, 82]), 12, (count, 1))
    return (levels + rng.normal(0, rng.choice([4, 8]), (count, width))).clip(5, 99)


def outcome(seed, settings):
    """Whether the second run grades by the scores alone. None if the class cannot be graded."""
    rng = np.random.default_rng(seed)
    marks = class_marks(rng, [1, 1, 2, 3, 4]).round()
    try:
        rows = np.column_stack([marks, grade(marks, full_marks=100, **settings).grades])
        edit = rng.integers(5)
        for row in range(edit if edit < 3 else 0):
            rows[row, 0] = np.clip(rows[row, 0] + rng.choice([-6, 2, 3, 5, 10, 15]), 0, 99)
        if edit == 3:
            rows[0, -1] = rng.choice([0.6, 0.7, 0.9]) * settings.get("out_of", 100)
        rows = rows[int(edit == 4) :]
        wanted = grade(table(rows[:, :-1])).averages
    except KMeansError:
        return None
    found, how = None, "right"
    try:
        found = grade(table(rows, "Tulos"))
    except Question as question:
        how = "asked"
        with contextlib.suppress(KMeansError):
            found = grade(table(rows, "Tulos"), **question.suggested)
    is_right = found and np.allclose(found.averages, wanted, rtol=0, atol=0.51)
    return how if is_right else {"right": "misread", "asked": "misled"}[how]


def is_doubted(seed, decimals):
    """Whether the last score of a class with no curved column is taken for one."""
    marks = class_marks(np.random.default_rng(seed), [2, 2, 3, 4, 5])
    try:
        grade(table(np.column_stack([marks[:, :-1].round(), marks[:, -1].round(decimals)]), "Tulos"))
    except KMeansError as error:
        return "curved grade" in str(error)
    return False


if __name__ == "__main__":
    seeds = range(20_000, 21_000)
    print("Default settings", Counter(outcome(seed, {}) for seed in seeds))
    print("Other settings", Counter(outcome(seed, OTHER_SETTINGS[seed % 7]) for seed in seeds))
    for decimals in (0, 1):
        print(
            f"Real scores, the last with {decimals} decimals",
            Counter(is_doubted(it, decimals) for it in seeds),
        )
