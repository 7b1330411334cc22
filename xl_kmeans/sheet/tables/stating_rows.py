"""Rows that state full marks, weights or pass marks, and how to tell them from a student's."""

import itertools

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats, Ints
from xl_kmeans.core.base.messages import tr
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.edge_rows import About, EdgeRow, add_up_to_a_whole, is_an_extreme, what_row_states
from xl_kmeans.sheet.tables.entries import BLANK, FRACTION, NUMBER, SUMMARY_HINT
from xl_kmeans.sheet.tables.question import Doubts
from xl_kmeans.sheet.tables.row_labels import Likeness
from xl_kmeans.sheet.tables.table import Reading
from xl_kmeans.sheet.tables.table_body import TableBody

_EDGE = 2  # rows at each end that may be about the columns
_MOST_AT_THE_FOOT = 5
_MOST_LOOKED_AT = 50
_MOST = 0.7  # of the rows


def rows_about_columns(
    body: TableBody, is_open: Bools, summaries: Bools, wanted: set[About]
) -> list[tuple[int, About, bool]]:
    """Each row that gives full marks, weights or dates, and whether it might be a student's after all."""
    cells, numbers, found = body.cells, body.cells.part(body.measured).numbers, []
    rows = np.flatnonzero(is_open & ~summaries)
    if len(rows) > _EDGE and not np.any(cells.kinds[:, rows[0]] == NUMBER):
        rows = rows[1:]  # due dates, or a student with no scores
    figures = np.flatnonzero(is_open & summaries)[:9]
    foot = _foot(body, rows) if wanted else rows[-1:]
    edges = {*rows[:_EDGE].tolist(), *rows[-_EDGE:].tolist(), *foot.tolist(), *figures.tolist()}
    first, usual = rows[:_EDGE], rows[:: 1 + len(rows) // 2_500]
    inner = np.setdiff1d(usual, list(edges), assume_unique=True) if len(rows) > 2 * _EDGE else rows[1:]
    filled = np.count_nonzero(cells.kinds[:, inner], axis=1) / len(inner)
    has_fractions = np.any(cells.traits[:, inner] & FRACTION, axis=1)
    # A row of weights must not pass for the top scores.
    usual = np.setdiff1d(usual, [row for row in edges if _may_be_weights(body, row)], assume_unique=True)
    likeness = {row: body.labels.likeness(row) if wanted else Likeness.UNKNOWN for row in edges}
    # Inwards from the top, then from the foot; but a perfect student must not go before the real full marks.
    is_foot_first = len(rows) > 1 and likeness[rows[0]] is not likeness[rows[-1]] is Likeness.UNLIKE
    lacks = {
        row: len(inner) > 3 and bool(np.any((filled == 1) & (cells.kinds[:, row] == BLANK))) for row in edges
    }
    is_foot_first |= len(rows) > 1 and lacks[rows[-1]] > lacks[rows[0]]
    in_order = sorted(edges, key=lambda row: row if row in first else -row)
    for row in sorted(in_order, key=lambda row: (not summaries[row], (row in first) == is_foot_first)):
        texts = [cells.text(column, row) for column in np.flatnonzero(~body.measured)[:9]]
        label, is_first = words.heading_words(" ".join(texts)), not len(rows) or row <= rows[0]
        is_last, others = not is_first and row in (rows[-1], *foot), numbers[:, usual[usual != row]]
        is_placed = is_first or (is_last and wanted) or words.MAXIMUM_STEM.search(label)
        if summaries[row]:
            is_candidate = not _is_a_statistic(body, row, label, is_first, others, figures)
        else:
            is_candidate = bool(is_placed) and not _is_identified(body, row, filled)
            # A row typed like the other students' scores, as in `8/20`, is a student's.
            is_candidate &= not np.any(cells.traits[has_fractions, row] & FRACTION)
            if row in foot[:-1]:
                is_candidate &= not is_an_extreme(numbers[:, row], others, numbers[:, foot])
        is_apart = _is_apart(body, row, filled, is_last and len(rows) > 2, bool(wanted))
        is_apart |= bool(summaries[row]) and not words.MAXIMUM_STEM.search(label)
        is_unlike = likeness[row] is Likeness.UNLIKE
        is_apart |= is_unlike and (lacks[row] or body.labels.is_spelt_unlike(row))
        edge = EdgeRow(numbers[:, row], others, label, is_apart, likeness[row], is_first, lacks[row])
        if is_candidate and (label or is_apart) and (finding := what_row_states(edge, wanted)):
            about, is_unsure = finding
            # A student with just such numbers is rare, and hardly also the only one to lack a cell.
            found.append((row, about, is_unsure and not (summaries[row] or lacks[row])))
            rows, usual, wanted = rows[rows != row], usual[usual != row], wanted - {about}
    return found


def _foot(body: TableBody, rows: Ints) -> Ints:
    """The last rows, as far as they are labelled unlike the students; at least one."""
    last = rows[len(rows) // 2 :][::-1][:_MOST_AT_THE_FOOT].tolist()
    unlike = itertools.takewhile(lambda row: body.labels.likeness(row) is Likeness.UNLIKE, last)
    return rows[-max(len(list(unlike)), 1) :]


def _is_a_statistic(
    body: TableBody, row: int, label: str, is_first: bool, others: Floats, figures: Ints
) -> bool:
    """Of the figures, only the highest scores, and `Total marks` over the scores, may state marks."""
    stated = body.cells.numbers[body.measured, row]
    if not np.any(body.cells.traits[:, row] & SUMMARY_HINT):
        return is_an_extreme(stated, others, body.cells.numbers[:, figures][body.measured])
    is_total_marks = (
        is_first and words.SUM_ROW.search(label) and not np.any(stated == np.nansum(others, axis=1))
    )
    return not (is_total_marks or words.MAXIMUM_STEM.search(label))


def _is_identified(body: TableBody, row: int, filled: Floats) -> bool:
    """Only a student has a number, or both a name and a class."""
    kinds = body.cells.kinds[:, row]
    naming = kinds[~body.measured & (filled > _MOST)]
    return bool(naming.all() and (len(naming) > 1 or np.any(kinds[body.numbering] == NUMBER)))


def _is_apart(body: TableBody, row: int, filled: Floats, is_last: bool, is_grading: bool) -> bool:
    """Whether it lacks a name or number that the others have, or stands under a blank row."""
    naming, places = ~body.measured & (filled > _MOST), body.cells.rows
    lacks = body.cells.kinds[naming, row] == BLANK
    lacks_identity = is_grading and (body.identifying[naming][lacks].any() or lacks.sum() > 1)
    is_alone = is_last and row - _EDGE <= np.append(np.diff(places[: row + 1]) > 1, True).argmax() < row
    return bool((lacks.any() and lacks.all()) or lacks_identity or is_alone)


def _may_be_weights(body: TableBody, row: int) -> bool:
    numbers = body.cells.numbers[body.measured, row]
    return add_up_to_a_whole(numbers[np.isfinite(numbers)])


def is_a_student(
    body: TableBody, row: int, about: About, students: Bools, reading: Reading, doubts: Doubts
) -> bool:
    """Whether a row that could be full marks or weights is a student's. Asks unless its label tells."""
    label, likeness = body.labels.of(row), body.labels.likeness(row)
    others = np.flatnonzero(students[: row if row >= _EDGE else None])[:_MOST_LOOKED_AT].tolist()
    if likeness is Likeness.UNLIKE and any(body.labels.likeness(it) is likeness for it in others):
        likeness = Likeness.UNKNOWN  # another student has only one name too
    # Whoever gives the full marks or weights, and does not exclude the row, says that it is a student's.
    is_given = reading.weighted if about is About.WEIGHTS else reading.full_marks
    if likeness is Likeness.SHARED_NAME or (is_given and likeness is not Likeness.UNLIKE):
        return True
    # Few teachers end a table with a row that only says 100, or label that row like a person.
    is_likelier = row >= _EDGE or likeness is Likeness.FULL_NAME
    numbers = body.cells.numbers[body.measured, row]
    is_perfect = np.all((numbers == 100) | (numbers == 100 * (numbers == 100).cumsum()))  # or their sum
    if is_likelier and is_perfect and not words.MAXIMUM_STEM.search(label.lower()):
        doubt = tr("the row {label!r} has 100 throughout (if it is not a student, exclude it)", label=label)
        if not is_given:
            doubts.suggest(doubt, "full_marks", [100])
        return True
    if likeness is Likeness.UNLIKE:
        return False
    if about is About.WEIGHTS:
        doubt = tr("the row {label!r} looks like weights (if it is a student, give weights)", label=label)
    else:
        doubt = tr(
            "the row {label!r} looks like full marks (if it is a student, give full_marks)", label=label
        )
    doubts.exclude(doubt, [label])
    return False
