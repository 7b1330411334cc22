"""Rows that were worked out from the others, found by their labels, their places and their numbers."""

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Ints
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.derived_columns import moments
from xl_kmeans.sheet.tables.edge_rows import About
from xl_kmeans.sheet.tables.entries import NUMBER, SUMMARY_HINT, TEXT
from xl_kmeans.sheet.tables.full_marks import USUAL_MARKS
from xl_kmeans.sheet.tables.remark_rows import MOST_STRAY_ROWS
from xl_kmeans.sheet.tables.summary_rows import (
    UNSURE,
    are_far_above,
    are_finer,
    are_highest,
    are_lowest,
    are_means,
    are_other_statistics,
    are_sums,
    closing_figures,
    may_count_the_row_above,
    trailing_statistics,
)
from xl_kmeans.sheet.tables.table_body import TableBody

_SURE = 1e-6  # a chance below which nobody is asked
_MOST_FIGURES = 8  # rows of them under one table
_LONGEST_OPENING = 500  # rows under the first subtotal
_LEAST_LONE_SUM = 1_000  # a smaller one may fit a single column by chance
_FEWEST_FOR_CHANCE = 5  # with fewer rows than this, one may be the sum of the rest by chance
_LEAST_SPAN = 15  # between a column's lowest and highest; in a shorter one, students often tie
_SUMMARY_LABELS = (words.SUMMARY_ROW, words.FULL_MARKS_ROW, words.WEIGHTS_ROW, words.NAME_OR_SUMMARY_ROW)


def find_summaries(body: TableBody, undecided: Bools, closing: Bools) -> tuple[Bools, dict[About, int]]:
    """Totals, averages and full marks: found by a clear label, or by an unclear one and their numbers."""
    cells = body.cells
    perhaps_sums, perhaps_means, perhaps_any, perhaps_highs, perhaps_lows, perhaps_people = np.zeros(
        (6, len(cells.rows)), dtype=bool
    )
    summaries, stated = closing.copy(), {}
    hints = (cells.traits & SUMMARY_HINT).astype(bool)
    plain_rows_above = np.cumsum(undecided & ~closing & ~hints.any(axis=0))
    at_an_end = (plain_rows_above == 0) | (plain_rows_above == plain_rows_above[-1:])
    for column in np.flatnonzero(hints.any(axis=1)).tolist():
        for label, rows in _by_label(cells, column, np.flatnonzero(hints[column] & undecided)).items():
            anonymous = _are_anonymous(body, column, rows, hints)
            if words.FULL_MARKS_ROW.fullmatch(label):
                stated[About.FULL_MARKS], summaries[rows] = int(rows[0]), True
            elif words.WEIGHTS_ROW.fullmatch(label) and anonymous[0] and len(rows) == 1:
                stated[About.WEIGHTS], summaries[rows] = int(rows[0]), True
            elif label and _is_category(body, column, rows, label):
                perhaps_sums[rows] |= bool(words.SUM_ROW.search(label))
            else:
                summaries[rows] |= anonymous & _is_clearly_a_summary(body, label, rows)
                if label and body.numbering.any():  # `Max` with no student number
                    summaries[rows] |= anonymous & ~cells.kinds[:, rows][body.numbering].any(axis=0)
                if label in ("max", "min"):
                    anonymous &= at_an_end[rows] | (len(rows) == 1)
                if words.NAME_OR_SUMMARY_ROW.fullmatch(label):
                    are_whole = ~np.any(cells.numbers[:, rows] % 1 > 0, axis=0)
                    perhaps_people[rows] = are_whole & ~(at_an_end | summaries)[rows]
                perhaps_any[rows] |= anonymous & bool(label)
                perhaps_highs[rows] |= anonymous & label.startswith("max")
                perhaps_lows[rows] |= anonymous & label.startswith("min")
                perhaps_means[rows] |= anonymous | (not label)
                perhaps_sums[rows] = True
    if body.labelling.any():
        unlabelled = undecided & ~cells.kinds[body.labelling].any(axis=0)
        perhaps_sums |= unlabelled
        perhaps_means |= unlabelled
    tests = (are_sums, perhaps_sums), (are_means, perhaps_means), (are_highest, perhaps_highs)
    perhaps_others = perhaps_any & ~(perhaps_highs | perhaps_lows)
    for test, doubtful in (*tests, (are_lowest, perhaps_lows), (are_other_statistics, perhaps_others)):
        if np.any(candidates := doubtful & ~summaries):
            others = ((undecided & ~perhaps_any) | doubtful) & ~summaries
            summaries[candidates] = test(cells.numbers[body.measured], candidates, others)
        if test is are_sums:  # no student's marks are the sum of others by chance
            perhaps_people &= ~summaries
    # Under the last student, `Mode` needs no proof once a row above it has been shown to be a figure.
    last = np.logical_and.accumulate((summaries | perhaps_any | ~undecided)[::-1])[::-1]
    # Amid the rows, whole numbers may fit a figure by chance, unless other figures were sorted in too.
    if np.count_nonzero(summaries & ~last) == 1:
        summaries &= ~perhaps_people
    summaries |= perhaps_any & np.logical_or.accumulate(summaries & last)
    last = np.logical_and.accumulate((summaries | hints.any(axis=0) | ~undecided)[::-1])[::-1]
    if np.any(totals := last & perhaps_sums & ~summaries) and np.count_nonzero(~last) >= _FEWEST_FOR_CHANCE:
        summaries[totals] = are_far_above(cells.numbers[body.measured], totals, ~last & ~summaries)
    return summaries | _after_the_totals(body, summaries, undecided), stated


def _is_clearly_a_summary(body: TableBody, label: str, rows: Ints) -> bool:
    """A `Total` that is smaller than some of the rows above it may be the company of that name."""
    if label != "total" or len(rows) > 1 or not (rows[0] and body.measured.any()):
        return bool(words.SUMMARY_ROW.fullmatch(label))
    numbers = body.cells.numbers[body.measured]
    stated, above = numbers[:, rows[0]], numbers[:, : rows[0]]
    is_smaller = stated < np.fmax.reduce(above, axis=1)
    if are_finer(stated[:, None], above)[0]:
        return True
    if rows[0] < len(body.cells.rows) - MOST_STRAY_ROWS // 3 or body.labels.are_in_order():
        return not is_smaller.any()
    # At the foot it may also hold means, weighted ones too, or how many rows there are.
    means, spreads = moments(above)
    is_a_count = np.ptp(stated) <= 1 or rows[0] in stated
    is_usual = is_smaller.mean() > 0.5 and np.all(np.abs(stated - means) < 3 * spreads)
    return bool(is_a_count or not is_usual or np.all(np.abs(stated - means) <= 0.75 * spreads))


def _after_the_totals(body: TableBody, summaries: Bools, undecided: Bools) -> Bools:
    """Where every student has a number, rows that follow the totals and have none are summaries too."""
    after = np.zeros(len(summaries), dtype=bool)
    if summaries.any() and body.numbering.any():
        numbered = (body.cells.kinds[body.numbering] == NUMBER).any(axis=0)
        end = len(numbered) - int(numbered[::-1].argmax())
        after[end:] = np.logical_or.accumulate(summaries[end:])
    return after & undecided


def _by_label(cells: CellKinds, column: int, rows: Ints) -> dict[str, Ints]:
    """Under "" are the rows whose label is not wholly a summary's, such as `East Total` or `Total Wine`."""
    found: dict[str, list[int]] = {}
    for row in rows.tolist():
        label = words.heading_words(cells.text(column, row))
        is_whole = any(pattern.fullmatch(label) for pattern in _SUMMARY_LABELS)
        if is_whole or not label.startswith(("max ", "min ")):  # Max Berg
            found.setdefault(label if is_whole else "", []).append(row)
    return {label: np.array(labelled) for label, labelled in found.items()}


def _are_anonymous(body: TableBody, column: int, rows: Ints, hints: Bools) -> Bools:
    """Whether each row has no name or number apart from its label."""
    others = (body.identifying if body.identifying.any() else body.labelling).copy()
    others[column] = False
    at = np.ix_(np.flatnonzero(others), rows)
    filled = (body.cells.kinds[at] == TEXT) | (body.cells.kinds[at] == NUMBER)
    if body.measured[column]:  # text in place of a score, beside a name
        return ~(filled & ~hints[at]).any(axis=0)
    return ~(filled & ~hints[at]).all(axis=0) | ~filled.any(axis=0)


def _is_category(body: TableBody, column: int, rows: Ints, label: str) -> bool:
    """Whether the label is an ordinary value of its column, as `Average` is among `Good` and `Poor`."""
    if body.identifying[column] or body.measured[column] or (words.SUM_ROW.search(label) and len(rows) == 1):
        return False
    labels = set(body.cells.column(column).cells())
    repeats = 2 * len(labels) <= len(body.cells.rows)
    rated = any(isinstance(cell, str) and cell.lower() in words.RATINGS for cell in labels)
    return rated or (repeats and len(rows) > 1)


def find_closing_figures(body: TableBody, undecided: Bools) -> Bools:
    """The rows that sum up those just above them."""
    rows, figures = np.flatnonzero(undecided), np.zeros(len(undecided), dtype=bool)
    found = closing_figures(body.cells.part(body.measured, undecided).numbers)
    if len(found) > 2 or (found and found[-1] >= max(len(rows) - _MOST_FIGURES, _FEWEST_FOR_CHANCE)):
        figures[rows[found]] = (
            np.count_nonzero(body.cells.kinds[:, rows[found]][body.identifying], axis=0) < 2
        )
    return figures


def find_opening_figures(body: TableBody, undecided: Bools) -> Bools:
    """Sums that stand over their rows, as in a pivot table; or at either end, the sum of all beside rates."""
    rows, numbers = np.flatnonzero(undecided), body.cells.part(body.measured, undecided).numbers
    figures = np.zeros(len(undecided), dtype=bool)
    if len(rows) <= _MOST_FIGURES:
        return figures
    for end, turned in ((0, numbers), (-1, numbers[:, ::-1])):
        stated, nearest = turned[:, 0], turned[:, 1:_LONGEST_OPENING]
        is_high = stated > np.maximum(2 * np.fmax.reduce(nearest, axis=1), _LEAST_LONE_SUM)
        figures[rows[end]] = np.any(np.abs(stated[is_high] - np.nansum(turned[is_high, 1:], axis=1)) < 0.01)
    # A grand total may come first or last.
    for start, end in ((0, len(rows)), (0, len(rows) - 1), (1, len(rows))):
        first, following = numbers[:, start, None], numbers[:, start + 1 : _LONGEST_OPENING]
        if np.count_nonzero(np.abs(following.cumsum(axis=1) - first) < 0.01) > 1:  # a cheap first test
            found = [end - 1 - at for at in closing_figures(numbers[:, start:end][:, ::-1])]
            if len(found) > 1 and start in found:
                is_grand = not start or np.allclose(numbers[:, found].sum(axis=1), numbers[:, 0])
                figures[rows[[*found, *range(start * is_grand), *range(end, len(rows))]]] = True
                break
    return figures


def statistics_at_the_ends(body: TableBody, undecided: Bools) -> tuple[Bools, Bools]:
    """The first and last rows that their numbers alone show to be figures, and those that may be."""
    cells, rows = body.cells, np.flatnonzero(undecided)
    sure, unsure = np.zeros((2, len(undecided)), dtype=bool)
    for way in (1, -1):
        if np.count_nonzero(cells.kinds[:, rows[::way][-1:]][body.identifying]) > 1:
            continue  # no figure has both a name and an ID
        is_unnumbered = body.numbering & ~cells.kinds[:, rows[::way][-1:]].any(axis=1)
        numbers = cells.part(body.measured | is_unnumbered, undecided).numbers
        count, chance = trailing_statistics(numbers[:, ::way], is_top=way < 0)
        block = rows[::way][len(rows) - count :]
        before = int((cells.traits[:, block] & SUMMARY_HINT).any(axis=0).argmax()) if count else 0
        if before and may_count_the_row_above(numbers[:, ::way], count - before):
            block = block[before:]  # the rows before `Average` get a test of their own
        kinds = cells.kinds[:, block]
        if not count or np.any(kinds[body.identifying].astype(bool).sum(axis=0) > 1):
            continue
        lacks_something = (kinds[body.labelling] == 0).any(axis=0).all()
        if chance < _SURE or (lacks_something and chance < UNSURE):
            sure[block] = True
        elif (lacks_something or body.labelling.sum() == 1) and (kinds == TEXT).any(axis=0).all():
            unsure[block] = True
    return sure, unsure


def extremes_beside_figures(body: TableBody, undecided: Bools, figures: Bools) -> Bools:
    """The last rows, if figures close the table and they just repeat the highest or lowest of the rest."""
    rows, found = np.flatnonzero(undecided), np.zeros(len(undecided), dtype=bool)
    if len(rows) < _FEWEST_FOR_CHANCE + 2 or not figures[rows[-3] :].any():
        return found
    numbers = body.cells.part(body.measured, undecided).numbers
    for count in (1, 2):
        stated, above = numbers[:, -count:], numbers[:, :-count]
        lows, highs = (it.reduce(above, axis=1, keepdims=True) for it in (np.fmin, np.fmax))
        are_extremes = (stated == lows).all(axis=0) | (stated == highs).all(axis=0)
        # Students do tie on a short scale, and at 0 or full marks.
        is_long_scale = np.count_nonzero(highs - lows >= _LEAST_SPAN) > 1
        is_telling = is_long_scale and not np.isin(stated, [0, *USUAL_MARKS]).all()
        are_anonymous = np.count_nonzero(body.cells.kinds[:, rows[-count:]][~body.measured], axis=0) < 2
        found[rows[-count:]] |= np.all(are_extremes & are_anonymous) and is_telling
    return found
