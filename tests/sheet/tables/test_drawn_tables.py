"""On tables that no rule was written for: no wrong answer, few questions, and suggestions that work."""

from collections import Counter

import numpy as np
import pytest

from tests.sheet.tables import drawn_tables
from tests.sheet.tables.table_samples import averages, read_with
from xl_kmeans.sheet.tables.question import Question


def is_right(job, drawn, options):
    if job == "cluster":
        table = read_with(drawn.rows, job, options)
        return (len(table.rows), table.names) == drawn.answer and not np.isnan(table.values).any()
    found = averages(drawn.rows, options)
    return len(found) == len(drawn.answer) and np.allclose(found, drawn.answer, atol=0.06, rtol=0)


def outcome(job, seed):
    drawn = (drawn_tables.gradebook if job == "grade" else drawn_tables.customers)(seed)
    try:
        return "right" if is_right(job, drawn, "") else "wrong"
    except Question as question:
        return "asked" if is_right(job, drawn, question.options) else "misled"


@pytest.mark.parametrize(("job", "most_asked"), [("grade", 0.22), ("cluster", 0.1)])
def test_drawn_tables_are_read_rightly_or_after_one_question(job, most_asked):
    outcomes = {seed: outcome(job, seed) for seed in range(200)}
    assert {seed: it for seed, it in outcomes.items() if it not in ("right", "asked")} == {}
    assert Counter(outcomes.values())["asked"] <= most_asked * len(outcomes)


RARE = {
    "a student called Sum has the median marks": ("grade", 10_002_954),
    "a student called Max has the lowest marks": ("grade", 11_004_525),
    "8/20 and 12/20 add up to a whole": ("grade", 10_003_733),
    "the best student has a total of 98.8": ("grade", 10_002_760),
    "a converted count is rounded to cents": ("cluster", 10_101_826),
}


@pytest.mark.parametrize(("job", "seed"), RARE.values(), ids=RARE)
def test_a_rare_coincidence_is_read_rightly(job, seed):
    assert outcome(job, seed) == "right"
