"""The full marks and weights that a title, a note or a list beside the class states."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from xl_kmeans.core.base.arrays import Floats
from xl_kmeans.core.base.messages import listed, tr
from xl_kmeans.sheet.tables import words
from xl_kmeans.sheet.tables.cell_kinds import CellKinds
from xl_kmeans.sheet.tables.cell_names import shortened
from xl_kmeans.sheet.tables.edge_rows import add_up_to_a_whole, are_round_shares
from xl_kmeans.sheet.tables.entries import NUMBER
from xl_kmeans.sheet.tables.fields import Field
from xl_kmeans.sheet.tables.full_marks import USUAL_MARKS, top_scores
from xl_kmeans.sheet.tables.question import Doubts
from xl_kmeans.sheet.tables.regions import Region

_ROWS_AT_EACH_END = 40
_LONGEST_LIST = 15  # rows; a longer one is another table, whose notes are not about this one
_LONGEST_LINE = 500
_MOST_SCORES = 100
_AMOUNT = words.pattern(r"(?<![\d.])(\d+(?:\.\d+|,\d(?!\d))?)( ?%)?")
_LETTERS = words.pattern(r"[^\W\d_]{2}")


def lines_around(cells: CellKinds, region: Region, regions: Sequence[Region], data: CellKinds) -> list[str]:
    """The text of each row, without the cells of the header and the students."""
    if any(it is not region and (it.repeats(region) or it.shape[0] > _LONGEST_LIST) for it in regions):
        cells = region.cells
    count, inside = len(cells.rows), np.isin(cells.columns, region.body.trimmed().columns)
    ends = sorted({*range(count)[:_ROWS_AT_EACH_END], *range(count)[-_ROWS_AT_EACH_END:]})
    # Under the last score, a note may have been taken for a student who has none.
    last = len(data.rows) - (data.kinds[:, -_ROWS_AT_EACH_END:] == NUMBER).any(axis=0)[::-1].argmax()
    is_taken = np.isin(cells.rows[ends], np.append(region.cells.rows[region.header], data.rows[:last]))
    shown = cells.kinds[:, ends].astype(bool) & ~np.outer(inside, is_taken)
    lines = (
        " ".join(cells.text(column, ends[at]) for column in np.flatnonzero(shown[:, at])[:_MOST_SCORES])
        for at in np.flatnonzero(shown.any(axis=0))
    )
    return [words.narrow(line[:_LONGEST_LINE]) for line in lines if _LETTERS.search(line)]


class Notes:
    """What the lines around a gradebook say about its scores. A row or a heading overrules them."""

    def __init__(self, lines: Sequence[str], data: CellKinds, scores: list[Field]) -> None:
        self._lines = [line for line in lines if _AMOUNT.search(line)] if len(scores) <= _MOST_SCORES else []
        self._scores, self._data = scores, data

    def read(self) -> None:
        """Fill in the full marks and weights that are tied to headings, or are called full marks."""
        if not self._lines or not self._scores:
            return
        # `Quizzes 30%` is about `Quiz 1` and `Quiz 2`.
        stems = [field.words.rstrip("0123456789 ") for field in self._scores]
        for names in ([field.words for field in self._scores], stems):
            for amounts, are_percentages in self._lists(names):
                self._apply(names, amounts, are_percentages)
            self._read_stated_marks(names, for_all=names is stems)

    def doubt_marks(self, doubts: Doubts) -> None:
        """One round number that the scores come up to may be their full marks, in any language."""
        is_known = any(it.full_marks or it.implied_marks for it in self._scores)
        if is_known or not (self._lines and self._scores):
            return
        found = [(_value(it), line) for line in self._lines for it in _AMOUNT.finditer(line) if not it[2]]
        found = [it for it in found if 20 <= it[0] <= 100]
        tops = self._tops
        for marks, line in found if len(found) <= 2 else ():
            if marks % 5 == 0 and marks <= 90 and _come_up_to(tops, marks) and tops.max() >= 0.8 * marks:
                doubt = tr(
                    "{note!r} may give the full marks (if not, give the right ones)", note=shortened(line)
                )
                doubts.suggest(doubt, "full_marks", [marks])
                for field in self._scores:
                    field.full_marks = marks
                return

    def doubt_weights(self, doubts: Doubts) -> None:
        """Round shares that make a whole may be weights, though they stand by other names."""
        found = [it for line in self._lines for it in _AMOUNT.finditer(line) if it[2] or 0 < _value(it) < 1]
        shares = np.array([_value(it) * (1 if it[2] else 100) for it in found]).round(6)
        if not (len(shares) > 1 and shares.sum() == 100 and np.ptp(shares) and not np.any(shares % 5)):
            return
        doubt = tr(
            "the sheet gives the weights {weights}, but not by the headings {names}",
            weights=listed([f"{it:g}%" for it in shares]),
            names=listed([field.name for field in self._scores], 8),
        )
        is_one_each = len(shares) == len(self._scores)
        doubts.suggest(doubt, "weights", shares.tolist() if is_one_each else [1] * len(self._scores))

    @cached_property
    def _tops(self) -> Floats:
        return top_scores(self._data.numbers[[field.index for field in self._scores]])

    def _pieces(self, names: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
        """For each line, the names in it, and the texts before, between and after them."""
        known = sorted(set(filter(None, names)), key=len, reverse=True)
        spelt = (r"\W*".join(map(re.escape, name.split())) for name in known)
        pattern = re.compile(rf"(?<![a-z])(?:({')|('.join(spelt)}))(?:z?e?s)?(?![a-z]|(?<=\d)\d)")
        for line in map(str.lower, self._lines):
            found = list(pattern.finditer(line)) if known else []
            edges = [0, *(edge for it in found for edge in it.span()), len(line)]
            texts = [line[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
            yield [known[(it.lastindex or 1) - 1] for it in found], texts

    def _lists(self, names: Sequence[str]) -> Iterator[tuple[Floats, bool]]:
        """Each way to give every name a number: the first after it, the second, or the one before it."""
        for side, place in ((1, 0), (1, 1), (0, -1)):
            found: dict[str, re.Match[str]] = {}
            for mentioned, texts in self._pieces(names):
                for name, text in zip(mentioned, texts[side:], strict=False):
                    if len(amounts := list(_AMOUNT.finditer(text))) > max(place, 0):
                        found.setdefault(name, amounts[place])
            if found.keys() == set(names) and len(found) > 1:
                yield np.array([_value(found[name]) for name in names]), any(it[2] for it in found.values())

    def _apply(self, names: Sequence[str], amounts: Floats, are_percentages: bool) -> None:
        tops, counts = self._tops, np.array([names.count(name) for name in names])
        shares = np.array(list(dict(zip(names, amounts, strict=True)).values()))
        # A list that only repeats the highest scores does not give the full marks.
        is_beyond = np.any(tops < amounts) or np.isin(amounts, USUAL_MARKS).all()
        if not are_percentages and is_beyond and not np.any(amounts % 1) and _come_up_to(tops, amounts):
            for field, marks in zip(self._scores, amounts.tolist(), strict=True):
                field.full_marks = marks if field.full_marks is None else field.full_marks
        elif add_up_to_a_whole(shares) and not any(field.weight for field in self._scores):
            is_round = are_round_shares(shares)
            for field, weight in zip(self._scores, (amounts / counts).tolist(), strict=True):
                field.weight, field.is_weight_unsure = weight, not is_round

    def _read_stated_marks(self, names: Sequence[str], for_all: bool) -> None:
        """`Out of 80` is about the scores named before it; in a line that names none, about all the rest."""
        for mentioned, texts in sorted(self._pieces(names), key=lambda line: not line[0]):
            about = {} if mentioned or not for_all else dict.fromkeys(names, texts[0])
            for at, name in enumerate(mentioned):
                about[name] = next((text for text in texts[at + 1 :] if _AMOUNT.search(text)), "")
            for text in dict.fromkeys(about.values()):
                stated = [float(it.replace(",", ".")) for it in words.STATED_MARKS.findall(text)]
                meant = [
                    at
                    for at, it in enumerate(self._scores)
                    if about.get(names[at]) == text and it.full_marks is None
                ]
                for marks in [it for it in stated if meant and _come_up_to(self._tops[meant], it)][:1]:
                    for at in meant:
                        self._scores[at].full_marks = marks


def _come_up_to(tops: Floats, marks: Floats | float) -> bool:
    return bool(np.all((0.6 * marks <= tops) & (tops <= marks)))


def _value(amount: re.Match[str]) -> float:
    return float(amount[1].replace(",", "."))
