"""The columns that the caller names."""

import re
from collections import Counter
from collections.abc import Sequence

from xl_kmeans.core.base.messages import KMeansError, listed
from xl_kmeans.sheet.cells.address import column_index, column_letters
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.cell_names import in_no_language, origin, shortened
from xl_kmeans.sheet.tables.fields import Field, Role
from xl_kmeans.sheet.tables.question import Doubts

_LETTERS = re.compile(r"\$?([A-Za-z]{1,3})(?: ?: ?\$?([A-Za-z]{1,3}))?")
_PLAIN_NAME = re.compile(r'[^-"$`!\\][^"$`!\\]{0,40}')


class UnknownColumn(KMeansError):
    name = ""


def find_columns(grid: Grid, fields: list[Field], wanted: tuple[str, ...]) -> list[Field]:
    chosen: list[Field] = []
    position = 0
    while position < len(wanted):
        count = _pieces_of_one_name(fields, wanted[position:])
        chosen += _find(grid, fields, ",".join(wanted[position : position + count]))
        position += count
    if len(set(chosen)) < len(chosen):
        twice = next(field for field in chosen if chosen.count(field) > 1)
        raise KMeansError("the column {name!r} is named twice; name each column once", name=twice.name)
    return chosen


def find_column(grid: Grid, fields: list[Field], wanted: str) -> Field:
    found = _find(grid, fields, wanted)
    if len(found) > 1:
        raise KMeansError("{name!r} is {count} columns; name just one", name=wanted, count=len(found))
    return found[0]


def has_column(grid: Grid, fields: list[Field], wanted: str) -> bool:
    return bool(
        _by_heading(fields, wanted) or _by_letters(grid, fields, wanted) or _by_short_name(fields, wanted)
    )


def columns_headed(fields: list[Field], names: tuple[str, ...]) -> list[Field]:
    """The columns of those of the names that are there, in the order of the names."""
    by_key = {name_key(field.name): field for field in fields if field.heading} if names else {}
    return [by_key[key] for key in map(name_key, names) if key in by_key]


def spelt_here(
    names: tuple[str, ...], full_marks: Sequence[float], fields: Sequence[Field]
) -> tuple[str, ...]:
    """A curve's names as these columns have them, where just one differs only in the marks that it states."""
    present = {name_key(field.name) for field in fields} if full_marks else set()
    absent = {
        name: _without_marks(name, marks)
        for name, marks in zip(names, full_marks, strict=False)
        if name_key(name) not in present
    }
    if not absent:
        return names
    stems, wanted = Counter(absent.values()), set(map(name_key, names))
    others: dict[str, list[str]] = {}
    for field in (it for it in fields if it.heading and name_key(it.name) not in wanted):
        others.setdefault(_without_marks(field.heading, field.full_marks), []).append(field.name)
    found = {name: others.get(stem, []) for name, stem in absent.items() if stem and stems[stem] == 1}
    return tuple(found[name][0] if len(found.get(name, ())) == 1 else name for name in names)


def _without_marks(heading: str, marks: float | None) -> str:
    """Any other number stays, since `Quiz (2)` is not `Quiz (3)`."""
    text = words.narrow(heading)
    for match in filter(None, (it.search(text) for it in (words.STATED_MARKS, words.HINTED_MARKS))):
        if float(next(filter(None, match.groups())).replace(",", ".")) == marks:
            text = text[: match.start()] + text[match.end() :]
            break
    return re.sub(r"[(\[]\W*[)\]]|[-:,]$", "", name_key(text))


def own_headings(fields: Sequence[Field]) -> dict[int, str]:
    """By place, the headings that name just one column, and so find it wherever it goes."""
    counts = Counter(name_key(field.heading) for field in fields)
    return {it.place: it.name for it in fields if it.heading and counts[name_key(it.heading)] == 1}


def columns_by_place(grid: Grid, fields: Sequence[Field], wanted: str) -> list[int]:
    """The places that a name stands for, if it goes by letters or by a made-up heading."""
    if named := _by_heading(list(fields), wanted):
        return [field.place for field in named if field.name != field.heading]
    return [field.place for field in _by_letters(grid, list(fields), wanted)]


def span_of(grid: Grid, fields: Sequence[Field], wanted: str) -> range:
    """The places that letters such as `B:G` cover, empty ones too."""
    return range(0) if _by_heading(list(fields), wanted) else _places(grid, wanted)


def references(grid: Grid, fields: list[Field], chosen: list[Field]) -> list[str]:
    """Names for a suggestion, or letters where a name is long, repeated or unsafe in a shell."""
    return [
        field.name
        if _by_heading(fields, field.name) == [field] and _PLAIN_NAME.fullmatch(field.name)
        else column_letters(field.place - origin(grid)[1])
        for field in chosen
    ]


def leave_out(doubts: Doubts, doubt: str, grid: Grid, fields: list[Field], chosen: list[Field]) -> None:
    """Suggest that these of the fields be excluded, and go on without them."""
    doubts.exclude(doubt, references(grid, fields, chosen))
    for field in chosen:
        field.is_excluded = True


def _by_heading(fields: list[Field], wanted: str) -> list[Field]:
    exact, key = [field for field in fields if field.heading == wanted.strip()], name_key(wanted)
    return exact or [
        field for field in fields if key in (name_key(field.name), name_key(field.heading) or None)
    ]


def name_key(name: str) -> str:
    return "".join(words.narrow(in_no_language(name)).split()).casefold()


def _pieces_of_one_name(fields: list[Field], wanted: tuple[str, ...]) -> int:
    """How many items of `wanted` make up its first name: the list was split at commas in headings too."""
    for field in fields:
        count = field.name.count(",") + 1
        if 1 < count <= len(wanted) and name_key(field.name) == name_key(",".join(wanted[:count])):
            return count
    return 1


def _find(grid: Grid, fields: list[Field], wanted: str) -> list[Field]:
    named = _by_heading(fields, wanted)
    if len(named) > 1:
        places = listed([column_letters(field.place - origin(grid)[1]) for field in named])
        raise KMeansError(
            "columns {at} are each headed {name!r}; name the one you want by its letter",
            at=places,
            name=wanted,
        )
    found = named or _by_letters(grid, fields, wanted) or _by_short_name(fields, wanted)
    if not found and "、" in wanted:  # a list in Chinese, though a heading may hold the mark too
        found = [field for name in filter(None, wanted.split("、")) for field in _find(grid, fields, name)]
    if not found:
        names = listed([shortened(field.name) for field in fields], most=30)
        error = UnknownColumn(
            "there is no column {name!r}; the columns are {names}", name=wanted, names=names
        )
        error.name = wanted
        raise error
    return found


def _by_letters(grid: Grid, fields: list[Field], wanted: str) -> list[Field]:
    places = _places(grid, wanted)
    found = [field for field in fields if field.place in places]
    return [field for field in found if field.numbers] or found


def _places(grid: Grid, letters: str) -> range:
    if not (match := _LETTERS.fullmatch(letters.strip())):
        return range(0)
    first, last = sorted(column_index(end) + origin(grid)[1] for end in (match[1], match[2] or match[1]))
    return range(first, last + 1)


def _by_short_name(fields: list[Field], wanted: str) -> list[Field]:
    """The scores under a merged heading, or `Lab 01` for `Lab 01 (150834)`."""
    key = name_key(wanted)
    grouped = [
        field for field in fields if key and name_key(field.group) == key and field.role is Role.VALUES
    ]
    short = [field for field in fields if key and name_key(re.split(r"[(\[<（]", field.heading)[0]) == key]
    return grouped or (short if len(short) == 1 else [])
