"""A teacher's own columns under our headings. In Chinese, 平均分, 总评 and 等级 head many a gradebook."""

from typing import Literal

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats
from xl_kmeans.sheet.cells.cell_values import cell_text
from xl_kmeans.sheet.cells.digests import Codes, cell_codes
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.tables.default_curve import (
    HALF,
    STRAY_OF_A_TOTAL,
    in_percent,
    most_edited,
    out_of_order,
    regraded,
)
from xl_kmeans.sheet.tables.derived_columns import rounding_step

SEARCHED_COLUMNS = 60
_SAMPLED_ROWS, _MOST_FITS, _HIGHEST = 200, 12, 1e9
_SMALLEST_GROUP = 5  # students; a curve needs five averages
_FEWEST_BY_ORDER = 24  # in a smaller class, a total may keep the order of the averages by chance

Author = Literal["ours", "theirs", "either"]


def author_of(grid: Grid, heading_row: int, place: int) -> Author:
    """Who made the averages in this column and the grades in the next.

    Our grades keep the order of the averages, and a teacher's total is a weighted sum of the scores.
    """
    before, top = range(max(grid.area.left, place - SEARCHED_COLUMNS), place), heading_row + 1
    *scores, averages, grades = (sample(grid, heading_row, at) for at in (*before, place, place + 1))
    if not (rows := np.abs(averages) + np.abs(grades) < _HIGHEST).any():
        return "theirs"
    if any(cell_text(grid.cell(heading_row, at))[-1:].isdigit() for at in (place, place + 1)):
        return "ours"  # numbered, as we head a second set
    parts = [np.nan_to_num(it[rows]) for it in scores if np.isfinite(it[rows]).mean() > 0.5]
    labels = [cell_codes(grid.column(at, top, top + _SAMPLED_ROWS))[rows] for at in before]
    return _author(averages[rows], grades[rows], np.reshape(parts, (-1, rows.sum())), labels)


def _author(averages: Floats, grades: Floats, parts: Floats, labels: list[Codes]) -> Author:
    percentages, step = in_percent(grades)
    rises, slack = percentages - averages, HALF * (step + rounding_step(averages))
    is_average, edited = np.abs(rises) <= slack, most_edited(grades)
    if is_average.all():  # whoever made them, only a plain mean can be worked out again
        means = np.cumsum(parts[::-1], axis=0) / np.arange(1, len(parts) + 1)[:, None]
        misses = np.sum(np.abs(means - averages) > HALF * rounding_step(averages), axis=1)
        return "ours" if np.any(misses <= edited) else "theirs"
    is_in_order, is_sum = _keep_order(grades, averages, labels), _by_formula(grades, parts)
    if np.sum(~is_sum) <= edited and np.any(is_sum & ~is_average):
        if not is_in_order or np.sum(is_sum & (rises < -slack)) > edited:  # a curve has a floor
            return "theirs"
        if np.sum(is_sum & ~is_average) > edited or is_sum.all():
            return "either"
    is_weak = len(grades) < _FEWEST_BY_ORDER or np.sum(~is_average) <= edited
    if is_in_order and is_weak and len(np.unique(averages)) >= _SMALLEST_GROUP:
        curve = regraded(grades, averages[:, None], averages, np.ones(1))
        is_near = (
            curve
            and min(
                curve.odds_over_score(STRAY_OF_A_TOTAL),
                curve.odds_over_total(int(np.sum(~curve.is_average()))),
            )
            > 2
        )
        is_in_order = bool(curve and (is_near or np.abs(curve.grades - curve.curved).max() < 1))
    return "ours" if is_in_order else "either"


def _keep_order(grades: Floats, averages: Floats, labels: list[Codes]) -> bool:
    """In the whole class or, as under `by`, within the groups of some column; a few may have been typed."""
    most = max(1, len(grades) // _SMALLEST_GROUP)
    groupings = ([it == code for code in np.unique(it)] for it in (np.zeros(len(grades), np.uint32), *labels))
    return any(
        sum(out_of_order(grades[it], averages[it]) for it in groups) <= most_edited(grades) // len(groups)
        for groups in groupings
        if len(groups) <= most
    )


def _by_formula(grades: Floats, parts: Floats) -> Bools:
    """The rows that one weighted sum of the parts gives, to the digits shown."""
    count, step, found = len(grades), rounding_step(grades), [np.zeros(len(grades), bool)]
    # Each fit starts without another row, since the teacher may have overruled a total.
    for start in range(min(count, _MOST_FITS) if 0 < len(parts) < count - 1 else 0):
        rows = np.delete(np.arange(count), start)
        for _ in range(3):
            weights = np.linalg.lstsq(parts.T[rows], grades[rows])[0]
            rows = np.abs(weights @ parts - grades).argsort(kind="stable")[: -most_edited(grades)]
        found.append(np.abs((20 * weights).round() / 20 @ parts - grades) <= HALF * step)
        if count > 3 * len(parts) + 5:  # with fewer rows, only weights in steps of 5% prove anything
            found.append(np.abs(weights @ parts - grades) <= 0.7 * step)
    return max(found, key=np.count_nonzero)


def sample(grid: Grid, heading_row: int, place: int) -> Floats:
    """The first numbers of a column, which a text file may spell with a decimal comma."""
    numbers = np.full(_SAMPLED_ROWS, np.nan)
    for row, cell in enumerate(grid.column(place, heading_row + 1, heading_row + 1 + _SAMPLED_ROWS).cells()):
        if (text := cell_text(cell).replace(",", ".")).removeprefix("-").replace(".", "", 1).isdecimal():
            numbers[row] = float(text)
    return numbers
