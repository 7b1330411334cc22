"""`grade` and its result."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from xl_kmeans.api.python_input import apply_model, input_table, on_input_rows
from xl_kmeans.api.python_result import PrintedResult, Share, frame, in_own_language, index_of, per_group
from xl_kmeans.core.base.arrays import Floats
from xl_kmeans.core.base.language import language_scope
from xl_kmeans.core.base.messages import counted, tr
from xl_kmeans.core.grading.inversions import count_inversions
from xl_kmeans.sheet.cells.cell_values import Rows
from xl_kmeans.sheet.fits.frozen_model import freeze_curve
from xl_kmeans.sheet.fits.table_grading import GradedClass, Grading, grade_table
from xl_kmeans.sheet.options.job_options import choose
from xl_kmeans.sheet.options.table_options import reading_of
from xl_kmeans.sheet.reports import grade_tables
from xl_kmeans.sheet.reports.summary_tables import stacked


@dataclass(frozen=True, eq=False, repr=False)
class GradeResult(PrintedResult):
    """A graded class. Where a student was not graded, numbers are NaN and the band is None."""

    _analysis: Grading
    averages: Floats
    grades: Floats
    bands: list[str | None]
    centers: Floats  # in percent, lowest band first
    _index: Any = None  # of the frame that was given

    @property
    def columns(self) -> tuple[str, ...]:
        return self._analysis.table.names

    @property
    @in_own_language
    def notes(self) -> list[str]:
        return grade_tables.notes(self._analysis)

    @property
    def scores(self) -> dict[str, Any]:
        """What the curve did to the class. Under `by`, such a dictionary for each class."""
        return per_group(self._analysis, map(_scores, self._analysis.parts))

    def to_frame(self) -> Any:
        """Each student's `average`, `grade` and `band`, under the index of the frame that was given."""
        return frame({"average": self.averages, "grade": self.grades, "band": self.bands}, self._index)

    @in_own_language
    def summary_frame(self) -> Any:
        """Each band's count and share, and its anchor, centre and cut-off, from the top band down."""
        keys = ["group", "band"] if self._analysis.selection.by else ["band"]
        names = [*keys, "students", "share", "anchor", "center", "cutoff"]
        rows = [[np.nan if cell == "" else cell for cell in row] for row in self._overview()[1][1:]]
        return frame(dict(zip(names, zip(*rows, strict=True), strict=True))).set_index(keys)

    def _overview(self) -> tuple[str, Rows]:
        def band_rows(part: GradedClass) -> Rows:
            header, *rows = grade_tables.band_rows(part)
            return [header, *([band, count, Share(share), *rest] for band, count, share, *rest in rows)]  # type: ignore[arg-type]

        students = counted(sum(len(part.members) for part in self._analysis.parts), "student")
        rows = stacked(self._analysis.selection, map(band_rows, self._analysis.parts))
        return tr("{students} graded.", students=students), rows

    @in_own_language
    def predict(self, rows: object) -> Floats:
        graded = apply_model(freeze_curve(self._analysis), rows)
        return on_input_rows(graded, lambda part: part.marks.grades, np.nan)


def _scores(part: GradedClass) -> dict[str, Any]:
    averages, grades = part.marks.averages, part.marks.grades
    return {
        "mean_average": float(averages.mean()),
        "mean_grade": float(grades.mean()),
        "sd_average": float(averages.std()),
        "sd_grade": float(grades.std()),
        "inversions": count_inversions(part.marks),
    }


@language_scope()
def grade(
    scores: object,
    weights: object = None,
    full_marks: object = None,
    anchors: object = None,
    **options: object,
) -> GradeResult:
    """Grade a class on a curve through the k-means centres of its scores. Bad input raises `KMeansError`.

    scores: an array, a list of rows or a pandas frame, with one row for each student.
    weights: one for each score column, or by name: `{"HW*": 30, "Exam*": 70}`. If omitted, the table's own
        total, weights or points decide, else all are equal.
    full_marks: one number, or one for each column. If omitted, as the table states, else 100 or 1.
    anchors: the grade that each band's centre earns.
    options: any other option of `KMEANS_GRADE`, such as `scale="plus_minus"` or `drop_lowest="HW*:1"`.

    Returns a `GradeResult`, with each student's `averages`, `grades` and `bands`, and `predict`.

    >>> marks = grade([[91, 95], [84, 80], [75, 77], [66, 62], [40, 52]], weights=[1, 3])
    >>> marks.averages.tolist(), marks.bands
    ([94.0, 81.0, 76.5, 63.0, 49.0], ['A', 'B', 'C', 'D', 'F'])
    """
    chosen = choose("grade", {"weights": weights, "full_marks": full_marks, "anchors": anchors, **options})
    graded = grade_table(input_table(scores, reading_of("grade", chosen), chosen["language"]), chosen)
    return GradeResult(
        graded,
        averages=on_input_rows(graded, lambda part: part.marks.averages, np.nan),
        grades=on_input_rows(graded, lambda part: part.marks.grades, np.nan),
        bands=on_input_rows(graded, lambda part: part.bands, None).tolist(),
        centers=graded.centers,
        _index=index_of(scores),
    )
