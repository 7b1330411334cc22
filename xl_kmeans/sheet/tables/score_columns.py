"""When grading: which columns of numbers are scores."""

import itertools

import numpy as np

from xl_kmeans.core.base.arrays import Floats
from xl_kmeans.core.base.limits import MAX_SCORE_RATIO
from xl_kmeans.core.base.messages import KMeansError, listed, tr
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.course_total import choose_totals
from xl_kmeans.sheet.tables.curved_columns import doubt_last_score, mark_curved
from xl_kmeans.sheet.tables.derived_columns import (
    FEWEST_VALUES,
    MOST_COLUMNS,
    ODDS_AMONG_SCORES,
    UNLIKELY_ORDER,
    find_copies,
    is_band,
    keeps_order,
    moments,
    rounding_step,
)
from xl_kmeans.sheet.tables.fields import Field, Role, are_keys, are_whole, numbers_of, with_role
from xl_kmeans.sheet.tables.minor_columns import doubt_minor_columns, mark_minor
from xl_kmeans.sheet.tables.named_columns import leave_out
from xl_kmeans.sheet.tables.question import Doubts
from xl_kmeans.sheet.tables.row_labels import share_of_full_names
from xl_kmeans.sheet.tables.score_odds import odds_against_score
from xl_kmeans.sheet.tables.table import Reading
from xl_kmeans.sheet.tables.total_columns import (
    Total,
    explain_totals,
    is_called_total,
    mark_totals,
    scales_of,
)
from xl_kmeans.sheet.tables.unmarked_clusters import find_cluster_results

_NEVER_A_SCORE = 1_900  # whole numbers all above this are years, student numbers or time stamps
_FIRST_STUDENT_NUMBER = 1_000
_FEWEST_ACROSS = 8
_FEWEST_STUDENTS = 6
_ODDS_OF_A_LABEL = 40  # under these it stays among the scores, where it may be asked about
_ODDS_OF_A_TOPIC = 0.1


def find_scores(data: CellKinds, fields: list[Field], reading: Reading, doubts: Doubts) -> list[Total]:
    """Change the role of each column of numbers that is not a score, and return the course total's forms.

    Excluded columns keep their part until the end, since a total may have been worked out from them.
    """
    _refuse_students_across(data, fields)
    _apply_headings(data, fields)
    sources = _mark_copies(data, [it for it in with_role(fields, Role.VALUES) if not it.is_excluded])
    _mark_differences(data, with_role(fields, Role.VALUES))
    _mark_bands(data, fields, doubts)
    mark_minor(data, with_role(fields, Role.VALUES), reading)
    if not reading.model and reading.score_count != len(with_role(fields, Role.VALUES)):
        for field in find_cluster_results(data, fields):
            field.is_minor = True
        mark_curved(data, fields, doubts)
    mark_totals(data, fields)
    for copy, source in sources.items():
        copy.role = Role.TOTAL if source.role is Role.TOTAL else Role.COPY
    scores = with_role(fields, Role.VALUES)
    totals = explain_totals(data, fields)
    for total in (it for it in totals if it.is_exact and all(part.is_minor for part in it.weights)):
        for part in total.weights:  # what a total adds up is work, however odd its numbers look
            part.is_minor = False
    uncounted = [field for field in scores if not any(field in total.weights for total in totals)]
    _mark_ranks(data, uncounted, scores, [total.field for total in totals])
    _mark_flags_and_constants(data, with_role(uncounted, Role.VALUES), with_role(scores, Role.VALUES))
    # Full marks or weights for just so many columns say that these count after all.
    wanted = [field for field in fields if not field.is_excluded]
    doubtful = with_role(wanted, Role.VALUES, Role.COPY, Role.CONSTANT, Role.FLAG)
    if len(doubtful) == (len(reading.model.names) if reading.model else reading.score_count):
        for field in doubtful:
            field.role, field.is_minor = Role.VALUES, False
    if reading.model:
        return []
    chosen = choose_totals(data, totals, fields, reading.missing, doubts) if reading.wants_total else []
    scores = [field for field in with_role(fields, Role.VALUES) if not field.is_excluded]
    if len(scores) == reading.score_count:
        return chosen
    if chosen:
        for field in scores:
            if field not in chosen[0].weights and (field.is_minor or chosen[0].is_exact):
                field.role = Role.UNCOUNTED if chosen[0].is_exact else Role.NOT_A_SCORE
        return [it for it in chosen if all(field.role is Role.VALUES for field in it.weights)]
    doubt_last_score(data, scores, fields, doubts)
    _doubt_judged_total(data, [it for it in scores if not it.is_excluded], fields, doubts)
    doubt_minor_columns(
        data, [it for it in scores if it in uncounted], scores, fields, sources, reading, doubts
    )
    return []


def _doubt_judged_total(data: CellKinds, scores: list[Field], fields: list[Field], doubts: Doubts) -> None:
    """A final mark by judgement lies nearer to the mean of the scores than even a very good test would."""
    *parts, last = [it for it in scores if not it.is_minor] or scores or fields
    is_named = bool(words.COURSE_TOTAL.search(last.words))
    if len(parts) < 2 or last.weight or (words.WORK.search(last.words) and not is_named):
        return
    numbers = data.numbers[[it.index for it in (*parts, last)]]
    marks = scales_of([*parts, last], numbers)
    shares = (numbers / marks[:, None])[:, np.isfinite(numbers).all(axis=0)]
    if (count := shares.shape[1]) < 2 * FEWEST_VALUES:
        return
    noise = (shares[:-1] - shares[:-1].mean(axis=1, keepdims=True)).var(axis=0, ddof=1).mean() / len(parts)
    step = rounding_step(np.nan_to_num(numbers[-1])) / marks[-1]
    error = np.mean((shares[-1] - shares[:-1].mean(axis=0)) ** 2) - step**2 / 12  # less what rounding leaves
    if is_named or error < noise * (1 + 0.15 * len(parts)) * (1 - 2 / np.sqrt(count)):
        doubt = tr(
            "{name} looks like the final mark for {names} (if it is a score, list them all in columns)",
            name=last.name,
            names=listed([it.name for it in parts], 3),
        )
        leave_out(doubts, doubt, data.grid, fields, parts)


def _refuse_students_across(data: CellKinds, fields: list[Field]) -> None:
    """Many columns headed by plain words; and few rows, or rows that differ less than the columns do."""
    scores, height = with_role(fields, Role.VALUES), len(data.rows)
    if len(scores) < _FEWEST_STUDENTS or fields[0].role is not Role.TEXT or not 2 <= height <= MOST_COLUMNS:
        return
    is_low = len(scores) >= max(_FEWEST_ACROSS, 1.5 * height)
    if not (is_low or (not fields[0].identifies and _do_columns_differ_more(data, scores))):
        return
    if 4 * sum(field.full_marks is not None or not field.heading for field in scores) > len(scores):
        return
    labels = [data.text(fields[0].index, row) for row in range(height)]
    down = np.mean([bool(words.WORK.search(words.heading_words(label))) for label in labels])
    across = np.mean([bool(words.SCORE.search(field.words)) for field in scores])
    # From -1 where only the rows have people's full names, to 1 where only the columns do.
    names_across = share_of_full_names([it.heading for it in scores]) - share_of_full_names(labels)
    is_flat = is_low and (len(scores) >= 3 * height or (height < _FEWEST_STUDENTS and names_across > -0.5))
    has_names_across = names_across > (0.5 if is_low else 0.8)
    is_wide = (is_flat or has_names_across) and across < 0.3 and not fields[0].identifies
    if is_wide or (down >= 0.5 and not any(words.WORK.search(field.words) for field in scores)):
        raise KMeansError(
            "each student seems to have a column ({names}), not a row; copy the table and use Paste Special, "
            "Transpose, or give columns if these are scores",
            names=listed([field.name for field in scores], 3),
        )


def _do_columns_differ_more(data: CellKinds, scores: list[Field]) -> bool:
    """Students differ more in their means than pieces of work on one scale do."""
    numbers = data.numbers[[field.index for field in scores]]
    by_column, by_row = (moments(it)[0] for it in (numbers, numbers.T))
    return bool(by_column.std() > moments(by_row[None])[1][0])


def _apply_headings(data: CellKinds, fields: list[Field]) -> None:
    numeric = with_role(fields, Role.VALUES)
    for field in numeric:
        numbers = numbers_of(data, field)
        if words.RANK.search(field.words):
            field.role = Role.RANK
        elif field.full_marks is not None or is_called_total(field):
            continue
        elif (
            words.NOT_A_SCORE.search(field.words)
            or (numbers.min() >= _NEVER_A_SCORE and are_whole(numbers))
            or (field is numeric[0] and _are_student_numbers(data, numbers, numeric[1:]))
        ):
            field.role = Role.NOT_A_SCORE
        elif words.PERIOD.search(field.words) or (words.CATEGORY.search(field.words) and are_whole(numbers)):
            field.role = Role.LABEL
    # `Group`, `Number` and `Time` may be topics, so such a column is left out only if its numbers agree.
    scores = with_role(fields, Role.VALUES)
    named_out = with_role(fields[1:], Role.IDENTIFIER, Role.NOT_A_SCORE, Role.RANK)
    for field in with_role(fields, Role.LABEL) + [it for it in named_out if words.TOPIC.fullmatch(it.words)]:
        trial, numbers = [*scores[:MOST_COLUMNS], field], np.unique(numbers_of(data, field))
        is_numbering = numbers[0] <= 1 and numbers[-1] <= 1.2 * len(numbers)
        odds = odds_against_score(trial, data.numbers[[it.index for it in trial]])[-1] if scores else np.inf
        is_like_scores = odds < (_ODDS_OF_A_LABEL if field.role is Role.LABEL else _ODDS_OF_A_TOPIC)
        if field.full_marks or field.weight or (is_like_scores and not is_numbering):
            field.role = Role.VALUES


def _are_student_numbers(data: CellKinds, numbers: Floats, later: list[Field]) -> bool:
    """All different, and far above the scores that follow. Alone, or beside their like, they are points."""
    top = min((data.extremes[field.index][1] for field in later), default=np.inf)
    return bool(numbers.min() >= max(_FIRST_STUDENT_NUMBER, 4 * top) and are_keys(numbers))


def _without_totals(columns: list[Field]) -> list[Field]:
    """A column headed `%` stays if it follows one of several scores: it may be that score's percentage."""
    has_several = sum(not is_called_total(it) for it in columns) > 1
    return [
        field
        for before, field in zip([*columns[:1], *columns], columns, strict=False)
        if not is_called_total(field)
        or (has_several and words.AS_PERCENTAGE.search(field.heading) and not is_called_total(before))
    ]


def _mark_copies(data: CellKinds, columns: list[Field]) -> dict[Field, Field]:
    """Each copy, with its source. A copy as a percentage shows what its source is out of."""
    sources, scores = {}, _without_totals(columns)
    for index, (original, ratio) in find_copies(data.numbers[[it.index for it in scores]], 2).items():
        copy, source = scores[index], scores[original]
        if is_called_total(source):
            continue
        numbers = numbers_of(data, copy)
        is_named = bool(words.AS_PERCENTAGE.search(copy.heading) or copy.implied_marks)
        are_both_set = ratio == 1 and (copy.weight or None not in (copy.full_marks, source.full_marks))
        if is_named or (len(np.unique(numbers)) >= FEWEST_VALUES and not are_both_set):
            copy.role, sources[copy], source.weight = Role.COPY, source, source.weight or copy.weight
            # An odd ratio such as 100/38 shows it too.
            is_odd = abs(100 / ratio - round(100 / ratio)) < 0.01 < abs(ratio * 2 - round(ratio * 2))
            is_share = numbers.max() <= 1 < numbers_of(data, source).max() / MAX_SCORE_RATIO
            if is_named or is_share or (is_odd and 60 < numbers.max() <= 100):
                source.implied_marks = round((100 if numbers.max() > MAX_SCORE_RATIO else 1) / ratio * 2) / 2
    return sources


def _mark_bands(data: CellKinds, fields: list[Field], doubts: Doubts) -> None:
    """A column that only follows the score before it: a place, a grade point, or that score with a curve."""
    for score, field in itertools.pairwise(with_role(fields, Role.VALUES)):
        source, column = data.numbers[[score.index, field.index]]
        if score.role is not Role.VALUES or field.full_marks or field.weight or is_called_total(field):
            continue
        rises = keeps_order(column, source, ODDS_AMONG_SCORES)
        may_be_places = np.nanmin(column) <= np.nanmax(column) / 4 or is_band(-column, source)
        if (may_be_places and keeps_order(-column, source, 1e6)) or (rises and is_band(column, source)):
            field.role = Role.RANK
        elif rises and not (score.is_excluded or field.is_excluded) and _is_lifted(column, source):
            doubt = tr(
                "{name} looks like {score} with points added, and only one can count",
                name=field.name,
                score=score.name,
            )
            leave_out(doubts, doubt, data.grid, fields, [score])


def _is_lifted(column: Floats, source: Floats) -> bool:
    """By the same points for all, up to a ceiling."""
    added = (column - source)[np.isfinite(column + source) & (column < np.nanmax(column))]
    return bool(np.ptp(added) < 1e-9 < added.max())


def _mark_differences(data: CellKinds, scores: list[Field]) -> None:
    """A gain or loss from one score to another. It would make the second look like a total."""
    numbers = np.nan_to_num(
        data.numbers[[field.index for field in scores[:MOST_COLUMNS]], : _FEWEST_ACROSS * 5]
    )
    for at in np.flatnonzero((numbers < 0).any(axis=1)).tolist():
        misses = np.abs(numbers[:at, None] - numbers[None, :at] - numbers[at])
        if len(data.rows) >= FEWEST_VALUES and np.any((misses < 1e-6).mean(axis=2) > 0.8):
            scores[at].role = Role.NOT_A_SCORE


def _mark_ranks(data: CellKinds, candidates: list[Field], scores: list[Field], totals: list[Field]) -> None:
    """Places, which fall as a score or total rises, and grades, which rise with a total or the average."""
    if len(scores) > MOST_COLUMNS:
        return
    numbers, worked_out = (data.numbers[[field.index for field in them]] for them in (scores, totals))
    weights = np.array([field.weight or 1 for field in scores]) / scales_of(scores, numbers)
    for field in candidates[::-1]:
        if field.full_marks is not None or field.weight:
            continue
        column = data.numbers[field.index]
        are_others = np.array(
            [it is not field and it.role is Role.VALUES and not it.is_minor for it in scores]
        )
        others = numbers[are_others]
        averages = [
            (factors @ np.nan_to_num(others)).round(9)
            for factors in (np.ones(len(others)), weights[are_others])
        ]
        if any(keeps_order(column, total) for total in worked_out) or (
            field is scores[-1]
            and any(keeps_order(column, average, ODDS_AMONG_SCORES) for average in averages)
            and not any(keeps_order(column, other) for other in others)
        ):
            field.role = Role.TOTAL
        elif are_whole(places := numbers_of(data, field)) and 1 <= places.min() <= places.max() / 4:
            odds = 20 if places.min() == 1 and places.max() <= len(places) else UNLIKELY_ORDER
            if any(keeps_order(-column, it, odds) for it in (*worked_out, *averages)) or any(
                keeps_order(-column, other) for other in others
            ):
                field.role = Role.RANK


def _mark_flags_and_constants(data: CellKinds, candidates: list[Field], scores: list[Field]) -> None:
    ends = {field: ((numbers := numbers_of(data, field)).min(), numbers.max()) for field in scores}
    if not any(low < high for low, high in ends.values()) or len(data.rows) < 3:
        return
    exams = sum(high > 5 for _, high in ends.values())
    are_exams = exams and 2 * exams >= sum(high > 0 for _, high in ends.values()) - 1
    for field in candidates:
        low, high = ends[field]
        is_stated = field.full_marks is not None or field.weight or field.implied_marks
        if low == high == 0:
            field.role = Role.CONSTANT  # nobody has points in it yet
        elif is_stated or len(data.rows) < FEWEST_VALUES:
            continue
        elif low == high and (high == 1 or field.numbers >= FEWEST_VALUES):
            field.role = Role.FLAG if high == 1 else Role.CONSTANT
        elif are_exams and np.isin(numbers_of(data, field), (0, 1)).all():
            field.role = Role.FLAG
