"""Labelled rows before and after the data that no formula explains: pass marks, targets, counts of passes."""

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats
from xl_kmeans.sheet.tables.entries import TEXT
from xl_kmeans.sheet.tables.row_labels import Likeness
from xl_kmeans.sheet.tables.summary_rows import finer_than_halves
from xl_kmeans.sheet.tables.table_body import TableBody

_MOST_ABOVE, _MOST_BELOW = 2, 8
_FEWEST_ROWS = 6
_MOST_COMPARED = 500
_PASS_SHARES = (0.4, 0.5, 0.55, 0.6, 0.7)


def outside_rows(
    body: TableBody, undecided: Bools, figures: Bools, full_marks: int | None, is_grading: bool
) -> tuple[Bools, Bools]:
    """The sure ones, and those that stand under the closing figures or differ from the rest in two ways."""
    cells, rows = body.cells, np.flatnonzero(undecided)
    sure, found = np.zeros((2, len(undecided)), dtype=bool)
    if len(rows) < _FEWEST_ROWS or not body.labelling.any():
        return sure, found
    count = min(_MOST_BELOW, len(rows) // 3)
    others = cells.numbers[:, rows[_MOST_ABOVE:-count][:_MOST_COMPARED]][body.measured]
    gaps = rows[1:][np.diff(cells.rows[rows]) > np.diff(rows)]
    for end in (rows[:_MOST_ABOVE], rows[: -count - 1 : -1]):
        for at, row in enumerate(end.tolist()):
            stated, kinds = cells.numbers[body.measured, row], cells.kinds[body.labelling, row]
            if np.count_nonzero(kinds) != 1 or TEXT not in kinds or not np.nansum(stated):
                break
            is_under = figures[rows[-count - 1] : row].any() and not figures[rows[0] : rows[-count - 1]].any()
            found[end[: at + 1]] |= is_under
            is_under_gap = len(gaps) < 3 and bool(np.any((rows[-count] <= gaps) & (gaps <= row)))
            if not (is_grading or is_under_gap):
                continue
            likeness, is_strange = body.labels.likeness(row), _are_strange(stated, others)
            are_targets = _are_targets(stated, others, is_under_gap)
            # A label such as `PASS MARK` is written like a full name, so the numbers can overrule it.
            is_person = likeness in (Likeness.FULL_NAME, Likeness.SHARED_NAME)
            if is_person and not (is_strange or (are_targets and is_under_gap)):
                break
            is_pass = row - 1 == full_marks and _are_pass_marks(stated, cells.numbers[body.measured, row - 1])
            signs = (
                is_strange or are_targets,
                likeness is Likeness.UNLIKE,
                body.labels.is_spelt_unlike(row),
                (len(kinds) > 1) * (1 + (row < rows[_MOST_ABOVE])),  # no ID; a newcomer would be at the end
                is_under_gap,
            )
            found[end[: at + 1]] |= (is_pass or sum(signs) > 1) and likeness is not Likeness.SHARED_NAME
            is_proved = is_pass or (signs[0] and sum(signs) + is_under > 2)
            sure[row] = is_proved and likeness is Likeness.UNLIKE
    return sure, found


def _are_strange(stated: Floats, others: Floats) -> bool:
    """Far outside the others' range, or with decimals that they lack."""
    lowest, highest = np.fmin.reduce(others, axis=1), np.fmax.reduce(others, axis=1)
    are_finer = finer_than_halves(stated[:, None], others)
    return bool(are_finer.sum() > 1 or not np.any((lowest / 2 <= stated) & (stated <= 1.5 * highest)))


def _are_targets(stated: Floats, others: Floats, is_apart: bool) -> bool:
    """Round numbers, where the others seldom are. Unless the row stands apart, they must all be equal."""
    is_round = len(stated) > 1 and (is_apart or np.ptp(stated) == 0) and np.all(stated % 5 == 0)
    return bool(is_round and np.any(others > stated[:, None]) and np.mean(others % 5 == 0) < 0.4)


def _are_pass_marks(stated: Floats, marks: Floats) -> bool:
    """One round share of all the full marks, on papers so long that no student would score just so."""
    shares = (stated / marks)[marks > 0].round(6)
    return bool(len(set(shares)) == 1 and shares[0] in _PASS_SHARES and marks[marks > 0].prod() > 2_000)
