"""Generated tables whose results were renamed and edited, in a file that has no record of them.

`python -m tests.sheet.tables.renamed_results` prints the rates that docs/workbooks.md gives.
"""

import contextlib
from collections import Counter

import numpy as np

from tests.sheet.tables.table_samples import read_with, sheet
from xl_kmeans import KMeansError
from xl_kmeans.sheet.jobs.run_job import run_job
from xl_kmeans.sheet.tables.question import Question

OTHER_SETTINGS = [
    {"scaling": "minmax"},
    {"scaling": "robust"},
    {"metric": "manhattan"},
    {"categories": "Alue"},
    {"by": "Alue"},
]


def people(rng, kind):
    """A name, a region, and the marks of a class, the ratings of a survey or the amounts of customers."""
    count = rng.choice([15, 30, 60] if kind == "class" else [15, 40, 150, 600])
    width, groups = rng.choice([2, 3, 4, 7]), rng.integers(3, size=count)
    levels = rng.choice([0, 1, 2]) * rng.normal(size=(3, width))[groups] + rng.normal(size=(count, width))
    if kind == "class":
        numbers = np.rint(rng.normal(68, 11, (count, 1)) + 4 * levels).clip(5, 99)
    elif kind == "survey":
        numbers = np.rint(3 + 0.7 * levels).clip(1, 5)
    else:
        sizes, is_tailed = 10.0 ** rng.integers(1, 4, width), rng.random(width) < 0.4
        numbers = (sizes * np.where(is_tailed, np.exp(0.7 * levels), 9 + levels)).round(2)
    headings = ["Alku", "Keski", "Loppu", "Suu", "Kirja", "Ryhmä", "Koti"][:width]
    regions = rng.choice(["Itä", "Länsi"], count).tolist()
    return [
        ["Name", "Alue", *headings],
        *([f"Person {n}x", regions[n], *it] for n, it in enumerate(numbers.tolist())),
    ]


def edited(seed, first, second, settings):
    """The table with the renamed results of the `first` job, and its width without them."""
    rng = np.random.default_rng(seed)
    rows = people(rng, "class" if "grade" in (first, second) else rng.choice(["survey", "shop", "shop"]))
    width, k = (
        len(rows[0]),
        {"k": int(rng.integers(2, 6))} if first == "cluster" and rng.random() < 0.7 else {},
    )
    results = [it.cells.cells() for it in run_job(first, sheet(rows), settings | k).columns]
    for column, heading in zip(results, ("Tulos", "Lisä", "Kirjain"), strict=False):
        column[0] = heading
    edits = [
        it for it in ("typed", "rounded", "corrected", "deleted", "added", "beside") if rng.random() < 0.3
    ]
    main = results[first == "grade"]
    for row in range(1, 2 + len(rows) // 40) if "typed" in edits else ():
        main[row] = ["VIP", main[-row]][rng.integers(2)]
    if "rounded" in edits and first == "cluster":
        results[1][1:] = [it and float(f"{it:.3g}") for it in results[1][1:]]
    if "corrected" in edits:
        rows[3][2] = rows[4][2]
    kept = rng.choice(["all", "all", "first", "second"])
    results = {"all": results, "first": results[:1], "second": results[1:2]}[kept]
    results += [["Huom", *rng.choice(["soita", "ok", "myöhemmin"], len(rows) - 1).tolist()]] * (
        "beside" in edits
    )
    header, *body = ([*row, *cells] for row, *cells in zip(rows, *results, strict=True))
    body = body[: -1 - len(body) // 10] if "deleted" in edits else body
    if "added" in edits:
        late = zip(range(1 + len(body) // 10), body[5:], body[6:], strict=False)
        body += [[f"Late {n}x", *one[1:3], *other[3:width], *[None] * len(results)] for n, one, other in late]
    return [header, *(body[at] for at in rng.permutation(len(body)))], width


def outcome(seed, first, second, settings, is_small):
    """Whether the second job reads the table as it would without the results. None if it is not counted."""
    try:
        rows, width = edited(seed, first, second, settings)
        wanted = read_with([row[:width] for row in rows], second).names
    except KMeansError:
        return None
    if (len(rows) <= 20) != is_small:
        return None
    try:
        return "right" if read_with(rows, second).names == wanted else "misread"
    except Question as question:
        with contextlib.suppress(Question):
            if read_with(rows, second, question.options).names == wanted:
                return "asked"
        return "misled"


def outcomes(seeds, first, second, is_small=False, settings=({},)):
    """Counted for the tables of under 20 rows, or for the others."""
    return Counter(outcome(seed, first, second, settings[seed % len(settings)], is_small) for seed in seeds)


if __name__ == "__main__":
    seeds = range(60_000, 60_600)
    for jobs in (("cluster", "cluster"), ("cluster", "grade"), ("grade", "cluster")):
        print(*jobs, outcomes(seeds, *jobs), "and under 20 rows", outcomes(seeds, *jobs, is_small=True))
    print("Other settings", outcomes(seeds, "cluster", "cluster", settings=OTHER_SETTINGS))
