"""Whether a row's label is written like the names in the other rows, in any language."""

import re
from collections import Counter
from enum import Enum, auto

from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.entries import TEXT

_FEWEST_NAMES = 6
_MOST_NAMES = 100
_ODD_SHARE = 0.1  # of the names; the rows about the table are among these


class Likeness(Enum):
    UNKNOWN = auto()
    UNLIKE = auto()  # `Peso` or `Nota máxima` among full names
    FULL_NAME = auto()
    SHARED_NAME = auto()  # a full name that shares a part with another name


class RowLabels:
    """A row's label is its first text."""

    def __init__(self, cells: CellKinds) -> None:
        self._cells = cells
        self._columns: dict[int, dict[int, tuple[str, list[str]]]] = {}

    def of(self, row: int) -> str:
        return self._cells.text(self._column(row), row)

    def likeness(self, row: int) -> Likeness:
        names = [parts for _, parts in self._others(row)]
        if 2 * names.count(label := _parts(self.of(row))) > len(names):  # `Student 23`
            return Likeness.SHARED_NAME
        telling = [part for part in _name_parts(label) if not words.MAXIMUM_STEM.search(part.lower())]
        known = Counter(part for name in names for part in _name_parts(name))
        if any(0 < known[part] < len(names) / 2 for part in telling):
            return Likeness.SHARED_NAME
        if _is_phrase(label) and len(names) >= _FEWEST_NAMES and not any(map(_is_phrase, names)):
            return Likeness.UNLIKE
        odd = sum(not _is_full_name(name) for name in names)
        if len(names) - odd < _FEWEST_NAMES or odd > max(3, _ODD_SHARE * len(names)):
            return Likeness.UNKNOWN
        return Likeness.FULL_NAME if _is_full_name(label) else Likeness.UNLIKE

    def is_spelt_unlike(self, row: int) -> bool:
        """Whether it has digits, or is a few capitals, where few of the names do."""
        return any(
            test(self.of(row))
            and 4 * sum(bool(test(text)) for text, _ in self._others(row)) < len(self._others(row))
            for test in (re.compile(r"\d").search, lambda text: text.isupper() and len(text) < 5)
        )

    def are_in_order(self) -> bool:
        """Whether the last labels run by the alphabet, so that nothing was put after them."""
        last = [self.of(row).casefold() for row in range(len(self._cells.rows))[-_FEWEST_NAMES:]]
        return last == sorted(set(last))

    def _column(self, row: int) -> int:
        return int((self._cells.kinds[:, row] == TEXT).argmax())

    def _others(self, row: int) -> list[tuple[str, list[str]]]:
        if (column := self._column(row)) not in self._columns:
            count = len(self._cells.rows)
            texts = ((at, self._cells.text(column, at)) for at in range(0, count, 1 + count // _MOST_NAMES))
            self._columns[column] = {at: (text, _parts(text)) for at, text in texts if text}
        return [label for at, label in self._columns[column].items() if at != row]


def share_of_full_names(labels: list[str]) -> float:
    return sum(_is_full_name(_parts(label)) for label in labels) / len(labels)


def _parts(label: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", label)


def _name_parts(parts: list[str]) -> list[str]:
    """What two people may share. A Chinese or Korean name is one word that starts with the family's."""
    if len(parts) == 1 and words.UNSPACED_NAME.fullmatch(parts[0]):
        return [parts[0][0]]
    return [part for part in parts if len(part) > 1] if _is_full_name(parts) else []


def _is_full_name(parts: list[str]) -> bool:
    return len(parts) > 1 and not parts[-1].islower() and max(map(len, parts)) > 1


def _is_phrase(parts: list[str]) -> bool:
    """`Points possible` or `mögliche Punkte`, but not `de Vries, Anna`."""
    ends_in_lower_case = len(parts) > 1 and parts[-1].islower() and parts[0].istitle()
    return ends_in_lower_case or (len(parts) == 2 and parts[0].islower() and len(parts[0]) > 3)
