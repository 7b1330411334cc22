"""Which rows under the header are data. The answer does not depend on how the named rows are sorted."""

from dataclasses import dataclass

import numpy as np

from xl_kmeans.core.base.arrays import Bools
from xl_kmeans.core.base.messages import listed, tr
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.edge_rows import About
from xl_kmeans.sheet.tables.entries import NUMBER, TEXT
from xl_kmeans.sheet.tables.figure_rows import (
    extremes_beside_figures,
    find_closing_figures,
    find_opening_figures,
    find_summaries,
    statistics_at_the_ends,
)
from xl_kmeans.sheet.tables.outside_rows import outside_rows
from xl_kmeans.sheet.tables.question import Doubts
from xl_kmeans.sheet.tables.regions import Region
from xl_kmeans.sheet.tables.remark_rows import find_remarks
from xl_kmeans.sheet.tables.row_labels import Likeness
from xl_kmeans.sheet.tables.stating_rows import is_a_student, rows_about_columns
from xl_kmeans.sheet.tables.table import Reading
from xl_kmeans.sheet.tables.table_body import TableBody


@dataclass(frozen=True, eq=False)
class RowKinds:
    is_data: Bools
    full_marks: int | None  # the index of the row that states them
    weights: int | None
    summaries: Bools
    excluded: Bools
    repeats: Bools  # of the header
    remarks: Bools


def classify_rows(
    region: Region, identifying: Bools, excluded: Bools, known: set[About], reading: Reading, doubts: Doubts
) -> RowKinds:
    """`known` is what the sheet states outside these rows."""
    cells = region.body
    is_number = cells.kinds == NUMBER
    numbers = is_number.sum(axis=1)
    numeric = (numbers > 0) & (2 * numbers >= (cells.kinds == TEXT).sum(axis=1))
    measured = numeric & ~identifying
    labelling = ~measured & (2 * np.count_nonzero(cells.kinds, axis=1) > len(cells.rows))
    body = TableBody(cells, bool(region.header), identifying, numeric & identifying, measured, labelling)

    repeats = _repeated_headers(region)
    remarks = find_remarks(body) & ~repeats
    is_plain = not region.header and not labelling.any()
    closing, unsure = statistics_at_the_ends(body, ~(repeats | remarks | is_plain))
    subtotals = find_closing_figures(body, ~(repeats | remarks | is_plain))
    summaries, stated = find_summaries(body, ~(repeats | remarks), closing | subtotals)
    summaries |= find_opening_figures(body, ~(repeats | remarks | summaries | is_plain))
    for area in cells.grid.totals:
        columns, rows = cells.span(area)
        summaries[rows] |= measured[columns].any()
    if region.header and len(cells.rows) > 1:
        is_open = ~(repeats | remarks)
        is_open[list(stated.values())] = False
        wanted = set(About) - known - set(stated) if reading.job == "grade" and not reading.model else set()
        found, students = rows_about_columns(body, is_open, summaries, wanted), is_open & ~summaries
        students[[row for row, _, _ in found]] = False
        for row, about, is_unsure in found:
            if about in stated:
                continue
            if is_unsure and not excluded[row] and is_a_student(body, row, about, students, reading, doubts):
                continue
            stated[about], summaries[row] = row, True
            # Google Classroom puts the due dates, as text, over the points.
            summaries[0] |= row == 1 and not is_number[:, 0].any() and not cells.kinds[labelling, 0].all()
    if summaries.any() and not is_plain:  # these may have hidden others
        closing, unsure = statistics_at_the_ends(body, ~(repeats | remarks | summaries))
        summaries |= closing
        unsure |= extremes_beside_figures(body, ~(repeats | remarks | summaries), summaries)
    full_marks, weights = stated.get(About.FULL_MARKS), stated.get(About.WEIGHTS)
    is_grading = reading.job == "grade" and bool(region.header)
    for row in np.flatnonzero(unsure & ~(summaries | excluded)).tolist():
        likeness = body.labels.likeness(row)
        unsure[row], summaries[row] = likeness is not Likeness.SHARED_NAME, likeness is Likeness.UNLIKE
    outside, odd = outside_rows(body, ~(repeats | remarks | summaries), subtotals, full_marks, is_grading)
    summaries, unsure = summaries | outside, unsure | odd
    if labels := [body.labels.of(row) for row in np.flatnonzero(unsure & ~(summaries | excluded)).tolist()]:
        doubt = tr(
            "{labels} may have been worked out from the other rows (if not, move it in among them)",
            labels=listed(labels),
        )
        doubts.exclude(doubt, labels)
        excluded = excluded | unsure
    if is_grading and labelling.any():
        excluded = excluded | _test_students(body, full_marks, excluded, doubts)
    others = repeats | remarks | summaries
    return RowKinds(
        ~(others | excluded), full_marks, weights, summaries, excluded & ~others, repeats, remarks
    )


def _test_students(body: TableBody, full_marks: int | None, excluded: Bools, doubts: Doubts) -> Bools:
    """Course platforms list the teacher's own trial account last, often with full marks or with none."""
    cells, found = body.cells, np.zeros(len(body.cells.rows), dtype=bool)
    for row in range(max(0, len(found) - 500), len(found)):
        found[row] = bool(words.TEST_STUDENT.fullmatch(cells.text(int(body.labelling.argmax()), row)))
    if full_marks != 0 or not body.numbering.any() or found[-1] or excluded[-1]:
        return found
    points = cells.numbers[body.measured & (cells.numbers[:, 0] > 0)]
    are_perfect, label = (points[:, 1:] == points[:, :1]).all(axis=0), body.labels.of(len(found) - 1)
    ids = cells.kinds[body.identifying].astype(bool)
    lacks_an_id = bool(np.any(ids[:, 1:-1].all(axis=1) & ~ids[:, -1]))
    is_only_perfect = are_perfect[-1] and are_perfect.sum() == 1 and len(points) > 2
    if words.TEST_WORD.search(label.lower()):
        found[-1] = are_perfect[-1] or np.isnan(points[:, -1]).all() or lacks_an_id
    elif (lacks_an_id or is_only_perfect) and not body.labels.are_in_order():
        doubt = tr(
            "{label} comes last with full marks throughout or with no ID, as a test student does "
            "(if not, move it in among the others)",
            label=label,
        )
        doubts.exclude(doubt, [label])
        found[-1] = True
    return found


def _repeated_headers(region: Region) -> Bools:
    """The header again, as at the top of each printed page or where files were joined."""
    body = region.body
    repeats = np.zeros(len(body.rows), dtype=bool)
    for header_row in region.header:
        kinds = region.cells.kinds[:, header_row]
        over_numbers = ((kinds == TEXT) & (body.kinds == NUMBER).any(axis=1)).nonzero()[0]
        if len(over_numbers):
            for row in (body.kinds[over_numbers] == TEXT).all(axis=0).nonzero()[0]:
                repeats[row] |= body.texts(row) == region.cells.texts(header_row)
    return repeats
