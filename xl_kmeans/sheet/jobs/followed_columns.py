"""A remembered setting stays with the columns that it was given for, or the run asks for it again."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xl_kmeans.core.base.arrays import Floats
from xl_kmeans.core.base.messages import KMeansError, listed, tr
from xl_kmeans.core.grading.grade_settings import NamedNumbers
from xl_kmeans.sheet.cells.address import column_letters
from xl_kmeans.sheet.cells.digests import Codes, cell_codes, digest, row_codes
from xl_kmeans.sheet.fits.average_rule import pattern_owners
from xl_kmeans.sheet.jobs.run_record import MOST_RECORDED_ROWS, Layout, packed, unpacked
from xl_kmeans.sheet.options import parsing
from xl_kmeans.sheet.options.job_options import OPTIONS, shown
from xl_kmeans.sheet.tables.fields import Role, with_role
from xl_kmeans.sheet.tables.named_columns import (
    UnknownColumn,
    columns_by_place,
    columns_headed,
    name_key,
    own_headings,
    span_of,
)
from xl_kmeans.sheet.tables.question import Question
from xl_kmeans.sheet.tables.table import Reading, Table

Read = Callable[[Reading], Table]
# Reads the table as this run will, with these in place of the remembered settings.
TableBy = Callable[[Read, Mapping[str, object]], Table]
_ENDS_A_SETTING = re.compile(r'[;；"{}]')  # only a list of names can quote these


class LostSettings(KMeansError):
    """Settings that the user must give again, and for which there is no likeliest value."""

    earlier: Mapping[str, object] = {}


class Followed(NamedTuple):
    options: dict[str, object]  # those that could follow their columns, as they are to be given now
    lost: tuple[str, ...] = ()  # the names of the others
    problem: KMeansError | None = None  # what to ask or say about those


def depends_on_layout(job: str, name: str, raw: object) -> bool:
    if not (option := OPTIONS[job].get(name)):
        return False
    return option.names_columns or _numbers(job, name, raw) is not None or _patterns(job, name, raw) != ()


def layout_of(job: str, options: Mapping[str, object], table: Table) -> Layout:
    """What a later run needs to find the columns of these options again."""
    used = [*table.names, *(it.name for it in table.label_columns[: table.category_count])]
    labels = [it.name for it in table.label_columns[table.category_count :]]
    layout = Layout(used, labels)
    if not any(depends_on_layout(job, *it) for it in options.items()):
        return layout

    def codes(place: int) -> Codes:
        return cell_codes(table.grid.column(place, 0, table.area.bottom).pick(table.rows))

    headed = own_headings(table.fields)
    unheaded = [(it.place, digest([codes(it.place)])) for it in table.fields if it.place not in headed]
    order = 0
    if _is_by_row(job, "row_weights", options.get("row_weights")):
        numbers = np.arange(len(table.rows), dtype=np.uint32)
        order = digest([numbers, *map(codes, table.identity or table.columns)])
    if "exclude" in options and len(table.rows) <= MOST_RECORDED_ROWS:
        layout = layout._replace(rows=packed([row_codes([*map(codes, table.identity or table.columns)])]))
    return layout._replace(unheaded=[it for it in unheaded if it[1]], order=order)


def span_given(job: str, options: Mapping[str, object], table: Table) -> range:
    """The places from the first to the last that a span in `columns` covers."""
    spans = (
        span_of(table.grid, table.fields, it) for it in _references(job, "columns", options.get("columns"))
    )
    ends = [end for span in spans if len(span) > 1 for end in (span.start, span.stop)]
    return range(min(ends, default=0), max(ends, default=0))


def with_span(layout: Layout, span: range, table: Table) -> Layout:
    """The layout with the means to find the span again, once its columns are known by their headings."""
    if not (span and table.columns):
        return layout
    margins = [min(table.columns) - span.start, span.stop - max(table.columns)]
    unused = [it.name for it in table.fields if it.numbers and it.place not in table.columns]
    return layout._replace(margins=margins, unused=unused)


def span_kept(then: Layout, table: Table) -> range:
    if not (then.margins and table.columns):
        return range(0)
    return range(min(table.columns) - then.margins[0], max(table.columns) + then.margins[1])


def by_heading(job: str, options: Mapping[str, object], table: Table) -> dict[str, object]:
    """The options with headings in place of letters, wherever a column has a heading of its own."""
    headings, changed = own_headings(table.fields), dict(options)
    for name, raw in options.items():
        items = {it: columns_by_place(table.grid, table.fields, it) for it in _references(job, name, raw)}
        if not any(items.values()):
            continue
        names = []
        for item, places in items.items():
            names += [headings.get(place, column_letters(place)) for place in places] or [item]
        if OPTIONS[job][name].parser is parsing.names:
            changed[name] = names
        elif not _ENDS_A_SETTING.search(names[0]):
            changed[name] = names[0]
    return changed


def follow(
    job: str, remembered: Mapping[str, object], then: Layout, read: Read, table_by: TableBy
) -> Followed:
    """The remembered settings as they are to be given for the table as it is now."""
    if not any(depends_on_layout(job, *it) for it in remembered.items()):
        return Followed(dict(remembered))
    options, table = _with_current_names(job, remembered, then, read, table_by)
    now = layout_of(job, remembered, table)
    old, new = ([name_key(name) for name in it.used] for it in (then, now))
    has_moved = _has_moved(then, now)
    are_same = old == new and list(map(name_key, then.labels)) == list(map(name_key, now.labels))
    are_known = not has_moved or own_headings(table.fields).keys() >= set(table.columns)
    added = [name for name, key in zip(now.used, new, strict=True) if key not in old]
    gone = [name for name, key in zip(then.used, old, strict=True) if key not in new]
    lost, suggested = {}, {}
    # What was left out and is no longer there may have been renamed, unless nothing new is read.
    if options.get("exclude") != remembered.get("exclude") and (added or _has_new_rows(then, now)):
        lost["exclude"] = remembered["exclude"]
        options.pop("exclude", None)
    for name, raw in list(options.items()):
        if (numbers := _numbers(job, name, raw)) is not None:
            if are_known and old == new:
                continue
            if are_known and not added and numbers.shape[-1] == len(old):
                options[name] = _as_text(numbers[..., [old.index(key) for key in new]])
                continue
            if are_known and _are_renamed(old, new):
                stated = _marks_of(added, table) if name == "full_marks" else np.nan
                suggested[name] = _as_text(np.where(np.isnan(stated), numbers, stated))
        elif patterns := _patterns(job, name, raw):
            # A new score needs a weight. It need not be dropped, unless it is an old one renamed.
            matters = name == "weights" or (pattern_owners(patterns, tuple(gone)) >= 0).any()
            if not matters or (pattern_owners(patterns, tuple(added)) >= 0).all():
                continue
        elif _is_by_row(job, name, raw):
            if then.order in (0, now.order):
                continue
        elif (are_same and not has_moved) or not any(
            columns_by_place(table.grid, table.fields, it) for it in _references(job, name, raw)
        ):
            continue
        lost[name] = options.pop(name)
    return Followed(options, tuple(lost), _problem(lost, suggested, then, now) if lost else None)


def _with_current_names(
    job: str, remembered: Mapping[str, object], then: Layout, read: Read, table_by: TableBy
) -> tuple[dict[str, object], Table]:
    """`exclude` loses the names that are gone, and `columns` gains those of the columns now filled."""
    options, table = dict(remembered), None
    while table is None:
        try:
            table = _in_any_order(read, table_by, options)
        except UnknownColumn as error:
            excluded = _references(job, "exclude", options.pop("exclude", None))
            if error.name not in excluded:
                raise
            if rest := [name for name in excluded if name != error.name]:
                options["exclude"] = rest
    span, known = span_kept(then, table), {*map(name_key, [*then.unused, *table.names])}
    numeric = with_role(list(table.fields), Role.VALUES) if "columns" in options else []
    if not (filled := [it for it in numeric if it.place in span and name_key(it.name) not in known]):
        return options, table
    chosen = [*columns_headed(list(table.fields), table.names), *filled]
    options["columns"] = [it.name for it in sorted(chosen, key=lambda it: it.place)]
    return options, _in_any_order(read, table_by, options)


def _marks_of(names: Sequence[str], table: Table) -> Floats:
    """For each score, the full marks that the sheet states, if it is one of these."""
    stated = {it.name: it.full_marks for it in table.fields if it.name in names}
    return np.array([stated.get(name) for name in table.names], dtype=np.float64)


def _in_any_order(read: Read, table_by: TableBy, options: Mapping[str, object]) -> Table:
    """Full marks in the wrong order must not stop the reading that shows the right one."""

    def loosely(reading: Reading) -> Table:
        marks = reading.full_marks and (max(reading.full_marks),)
        return read(replace(reading, full_marks=marks, total="no" if reading.total == "no" else "yes"))

    try:
        return table_by(read, options)
    except KMeansError:
        return table_by(loosely, options)


def _has_moved(then: Layout, now: Layout) -> bool:
    """Whether the values of a column with no heading of its own stand under another letter."""
    here = dict(now.unheaded)
    return any(here.get(place) != code and code in here.values() for place, code in then.unheaded)


def _has_new_rows(then: Layout, now: Layout) -> bool:
    return not (now.rows and np.isin(unpacked(now.rows, 1), unpacked(then.rows, 1)).all())


def _are_renamed(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether each new heading stands where one has gone."""
    pairs = zip(old, new, strict=False)
    return len(old) == len(new) and all(a == b or (a not in new and b not in old) for a, b in pairs)


def _problem(
    lost: Mapping[str, object], suggested: Mapping[str, str], then: Layout, now: Layout
) -> KMeansError:
    old, new = (listed([*it.used, *it.labels], 30) for it in (then, now))
    options = listed(lost)
    if old == new:
        doubt = tr(
            "columns or rows have moved or changed since the earlier run set {options}", options=options
        )
    else:
        doubt = tr(
            "the earlier run set {options} for the columns {then}, but this run has {now}",
            options=options,
            then=old,
            now=new,
        )
    if len(suggested) == len(lost):
        return Question([doubt], suggested)
    error = LostSettings(
        "{doubt}; set {options} again, or give the option fresh", doubt=doubt, options=options
    )
    error.earlier = lost
    return error


def _parsed(job: str, name: str, raw: object) -> object:
    option = OPTIONS[job].get(name)
    return option.parse(raw) if option and (option.names_columns or option.per_column) else None


def _references(job: str, name: str, raw: object) -> tuple[str, ...]:
    """The headings or letters that a setting names."""
    value = _parsed(job, name, raw) if name in OPTIONS[job] and OPTIONS[job][name].names_columns else ()
    return tuple(it for it in (value if isinstance(value, tuple) else (value,)) if isinstance(it, str))


def _patterns(job: str, name: str, raw: object) -> tuple[str, ...]:
    return value.names if isinstance(value := _parsed(job, name, raw), NamedNumbers) else ()


def _numbers(job: str, name: str, raw: object) -> Floats | None:
    """A setting's numbers, if its last axis has one for each column."""
    value = _parsed(job, name, raw)
    if type(value) is not tuple or not OPTIONS[job][name].per_column:
        return None
    return numbers if (numbers := np.array(value)).shape[-1] > 1 else None


def _is_by_row(job: str, name: str, raw: object) -> bool:
    return name == "row_weights" and isinstance(_parsed(job, name, raw), tuple)


def _as_text(numbers: Floats) -> str:
    return " | ".join(",".join(map(shown, row)) for row in np.atleast_2d(numbers).tolist())
