"""A teacher may have overruled a few totals, or corrected a mark in an export that has no formulas."""

import numpy as np

from xl_kmeans.core.base.arrays import Floats, Ints
from xl_kmeans.core.base.messages import listed, tr
from xl_kmeans.sheet.tables.derived_columns import rounding_step
from xl_kmeans.sheet.tables.question import Doubts
from xl_kmeans.sheet.tables.table import CourseTotal

_LEAST_CORRECTION = 0.05  # percent; a smaller gap comes from rounding a subtotal or the weights


def total_misses(total: CourseTotal, from_scores: Floats) -> Floats:
    """How far each total is from what the scores give, in steps of its rounding; NaN if either is blank."""
    values = total.percentages * total.out_of / 100
    step = rounding_step(np.nan_to_num(values + 0 * from_scores))
    return np.abs(from_scores * total.out_of / 100 - values) / max(step, 0.01)


def odd_totals(
    total: CourseTotal,
    from_scores: Floats,
    rows: Ints,
    doubts: Doubts,
    must_fit: bool,
    were_kept: bool = False,
) -> Ints:
    """Ask about the rows whose scores give another total, and return their numbers.

    Many such rows are taken for a rule of the teacher's and pass, unless every total `must_fit`. If such
    totals `were_kept` in the run that made the curve, keeping them is suggested.
    """
    misses, gaps = total_misses(total, from_scores), from_scores - total.percentages
    is_capped = (total.percentages == 100) & (gaps > 0)
    usual = np.median(misses[np.isfinite(misses)]) if np.isfinite(misses).sum() > 4 and not must_fit else 0
    # Rounding leaves a median miss of a quarter of a step; weights that are a little off leave more.
    odd = (misses > max(1, 4 * usual)) & (np.abs(gaps) > _LEAST_CORRECTION) & ~is_capped
    # Several with one total were lifted to a pass mark, or held under it.
    changed = total.percentages[misses > 0.51]
    is_rule = total.is_adjusted or (len(changed) > 1 and np.ptp(changed) == 0)
    if is_rule or not odd.any() or not (must_fit or 3 * odd.sum() <= (misses <= 1).sum()):
        return rows[:0]
    doubt = tr(
        "{total} is not what the scores give in these rows: {rows} "
        "(total=yes keeps it as typed; total=no works it out again, as after a corrected mark)",
        total=total.name,
        rows=listed(rows[odd] + 1),
    )
    # Marks are mostly corrected upwards, and totals overruled upwards.
    doubts.suggest(doubt, "total", "no" if np.median(gaps[odd]) > 0 and not were_kept else "yes")
    return rows[odd] + 1
