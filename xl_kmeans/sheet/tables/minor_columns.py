"""When grading: columns that few students have or whose numbers are unlike scores, and gaps in the others."""

from collections import Counter

import numpy as np

from xl_kmeans.core.base.arrays import Floats
from xl_kmeans.core.base.messages import listed, tr, tr_later
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.derived_columns import FEWEST_VALUES, MOST_COLUMNS
from xl_kmeans.sheet.tables.edge_rows import add_up_to_a_whole
from xl_kmeans.sheet.tables.fields import Field, Role, with_role
from xl_kmeans.sheet.tables.named_columns import leave_out
from xl_kmeans.sheet.tables.question import Doubts, name_list
from xl_kmeans.sheet.tables.score_odds import unlike_scores
from xl_kmeans.sheet.tables.table import Reading, Table

_MOST_WORDS = 2_000  # cells


def mark_minor(data: CellKinds, scores: list[Field], reading: Reading) -> None:
    """Columns that few students have, or whose numbers are not like scores."""
    if len(data.rows) < FEWEST_VALUES or not 2 <= len(scores) <= MOST_COLUMNS:
        return
    fullest = max(field.numbers for field in scores)
    given = reading.full_marks[0] if reading.full_marks and len(reading.full_marks) == 1 else None
    unlike = unlike_scores(scores, data.numbers[[field.index for field in scores]], given)
    for field, is_unlike in zip(scores, unlike.tolist(), strict=True):
        is_unlike &= np.isfinite(data.extremes[field.index]).all()  # or the error would not name the cell
        field.is_minor = is_unlike or _is_sparse(data, field, fullest)


def _is_sparse(data: CellKinds, field: Field, fullest: int) -> bool:
    return bool(2 * (field.numbers + np.count_nonzero(data.excused(field.index))) <= fullest)


def doubt_minor_columns(
    data: CellKinds,
    candidates: list[Field],
    scores: list[Field],
    fields: list[Field],
    sources: dict[Field, Field],
    reading: Reading,
    doubts: Doubts,
) -> None:
    fullest = max((field.numbers for field in scores), default=0)
    minor = [field for field in candidates if field.is_minor and field.full_marks != 0]
    counts = [field for field in minor if not _is_sparse(data, field, fullest)]
    sparse = [field for field in minor if field not in counts and reading.missing == "skip"]
    if len(counts + sparse) == len(scores):
        return
    # Weights that add up without these columns have answered the question.
    if reading.wants_total and add_up_to_a_whole(
        np.array([it.weight or 0 for it in scores if it not in minor])
    ):
        for field in counts + sparse:
            field.role = field.role if field.weight else Role.NOT_A_SCORE
        counts, sparse = with_role(counts, Role.VALUES), with_role(sparse, Role.VALUES)
    # Work with stated marks that comes before other work was due, unlike a resit or next week's quiz.
    if sparse and all(field.weight or (field.full_marks and not scores[-1].is_minor) for field in sparse):
        doubt = tr(
            "few students have {names}, and the rest would get no grade (or exclude them)",
            names=listed([field.name for field in sparse]),
        )
        doubts.suggest(doubt, "missing", "zero")
        sparse = []
    for chosen, doubt in (
        (
            sparse,
            tr_later("few students have {names}, and the rest would get no grade (or give missing=zero)"),
        ),
        (
            counts,
            tr_later(
                "the numbers in {names} do not look like scores "
                "(if they are, give their full marks, or 0 for extra credit)"
            ),
        ),
    ):
        # Their copies go too, or those would count instead.
        chosen += [copy for copy, source in sources.items() if source in chosen]
        if chosen:
            leave_out(doubts, tr(doubt, names=listed([it.name for it in chosen])), data.grid, fields, chosen)


def doubt_words(data: CellKinds, scores: list[Field], table: Table, reading: Reading, doubts: Doubts) -> None:
    """Where a blank counts as 0, a word among the scores means 0 or excused. Only the teacher knows."""
    cells = np.argwhere(table.unreadable & (np.array(table.weights or 1) > 0))[:_MOST_WORDS].tolist()
    texts = Counter(data.text(scores[at].index, row).lower() for row, at in cells)
    found = [it for it, count in texts.items() if len(it) * count > 1 and not any(map(str.isdigit, it))]
    if found:
        doubt = tr(
            "{words} in place of a score may mean excused work (if it was not handed in, clear those cells)",
            words=listed(list(map(repr, found))),
        )
        doubts.suggest(doubt, "excused", name_list([*(reading.excused or ()), *found]))


def doubt_blanks(table: Table, weights: Floats, doubts: Doubts) -> None:
    """A curve on the few who have every score is seldom what a teacher wants."""
    counts = (np.array(table.full_marks) > 0) & (weights > 0)
    gaps = np.isnan(table.values) & ~table.unreadable
    gaps = (gaps if table.excused is None else gaps & ~table.excused)[:, counts]
    present = np.count_nonzero(~gaps.all(axis=1))
    lacking = present - np.count_nonzero(~gaps.any(axis=1))
    if present >= FEWEST_VALUES and 2 * lacking > present:
        doubt = tr(
            "{n:,} of {count:,} students lack a score, and would get no grade (or give missing=skip)",
            n=lacking,
            count=present,
        )
        doubts.suggest(doubt, "missing", "zero")
