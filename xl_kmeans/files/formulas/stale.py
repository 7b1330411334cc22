"""The ordinary formulas that a run outdates: their stored values, and their references to our spills."""

import contextlib
import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from xl_kmeans.core.base.messages import KMeansError
from xl_kmeans.files.formulas.places import Place, PlaceIndex
from xl_kmeans.files.formulas.references import References
from xl_kmeans.files.read.formula_runs import FormulaRun
from xl_kmeans.files.read.records import Formula
from xl_kmeans.files.read.workbook import Workbook
from xl_kmeans.files.write.editor import Editor
from xl_kmeans.sheet.cells.address import Area, bounding
from xl_kmeans.sheet.cells.formula_tokens import Token, tokens
from xl_kmeans.sheet.cells.grid import Grid

_SPILL_REFERENCE = re.compile("#|ANCHORARRAY", re.IGNORECASE)


class Ordinary(NamedTuple):
    """A formula that only Excel can evaluate."""

    place: Place
    formula: Formula


class OrdinaryFormulas:
    """Those of a workbook, but for any that start in a `replaced` place."""

    def __init__(self, workbook: Workbook, replaced: Iterable[Place]) -> None:
        self._workbook, self._replaced = workbook, PlaceIndex(replaced)

    def __bool__(self) -> bool:
        return any(self.where(lambda *_: True))

    def where(self, is_wanted: Callable[[Place, FormulaRun], object]) -> Iterator[Ordinary]:
        """The formulas of the runs that are wanted. Looking at each formula of a large sheet is slow."""
        for sheet, run in self._runs():
            if is_wanted(Place(sheet, run.cells), run):
                formulas = (Ordinary(Place(sheet, formula.cells), formula) for formula in run)
                yield from (it for it in formulas if not self._replaced.first(it.place.corner))

    def stale(self, changed: Sequence[Place]) -> list[Ordinary]:
        """Those known to read a changed cell, directly or through other formulas.

        What INDIRECT and OFFSET read is not known, but spreadsheets work them out whenever a file is opened.
        """
        if not changed:
            return []
        inputs = functools.cache(functools.partial(_inputs, References(self._workbook)))
        runs = ((Place(it, run.cells), _inputs_of_run(inputs, it, run)) for it, run in self._runs())
        suspects = _reached(runs, changed)
        formulas = {it.place: it for it in self.where(lambda place, _: place in suspects)}
        stale = _reached(((it.place, inputs(it)) for it in formulas.values()), changed)
        return [formulas[place] for place in sorted(stale)]

    def inputs(self, formulas: Iterable[Ordinary]) -> Iterator[Place]:
        references = References(self._workbook)
        return (place for formula in formulas for place in _inputs(references, formula))

    def _runs(self) -> Iterator[tuple[str, FormulaRun]]:
        names = (sheet.name for sheet in self._workbook.sheets)
        return ((name, run) for name in names for run in self._workbook.formula_runs(name))


def _reached(inputs: Iterable[tuple[Place, list[Place]]], changed: Sequence[Place]) -> set[Place]:
    """Of places and what each reads, those that a change spreads to."""
    readers: defaultdict[Place, list[Place]] = defaultdict(list)
    for reader, places in inputs:
        for place in places:
            readers[place].append(reader)
    unreached, spreading, reached = PlaceIndex(readers), list(changed), set[Place]()
    while spreading:
        for place in list(unreached.overlapping(spreading.pop())):
            unreached.remove(place)
            fresh = set(readers[place]) - reached
            reached |= fresh
            spreading += fresh
    return reached


def _inputs_of_run(inputs: Callable[[Ordinary], list[Place]], sheet: str, run: FormulaRun) -> list[Place]:
    """At least all that it reads: in each column, from what its first formula reads to what its last does."""
    spans: defaultdict[tuple[str, int, int], list[Area]] = defaultdict(list)
    for formula in map(run.formula, {0, run.height - 1}):
        for place in inputs(Ordinary(Place(sheet, formula.cells), formula)):
            spans[place.sheet, place.area.left, place.area.right].append(place.area)
    return [Place(name, bounding(areas)) for (name, *_), areas in spans.items()]


def _inputs(references: References, ordinary: Ordinary) -> list[Place]:
    texts = [ordinary.formula.text]
    site = ordinary.place.corner
    places: list[Place] = []
    has_colon = False
    for text in texts:
        for token in tokens(text):
            has_colon |= token.text == ":"
            if token.kind in ("name", "function") and (definition := references.definition(token, site)):
                texts += [] if definition in texts else [definition]
            elif token.kind in ("area", "table", "name"):
                # What we cannot find (another workbook, a LET variable) is nothing that this run changes.
                with contextlib.suppress(KMeansError):
                    places += references.places(token, site)
    if has_colon:  # `A1:INDEX(C:C, 9)` reads column B too
        by_sheet = itertools.groupby(sorted(places), key=lambda place: place.sheet)
        return [Place(sheet, bounding(place.area for place in group)) for sheet, group in by_sheet]
    return places


def pin_spill_references(
    editor: Editor, spills: Mapping[Place, Area], formulas: OrdinaryFormulas, stale: Collection[Place]
) -> None:
    """Once a spill is plain values, `D1#` refers to nothing, so rewrite it as `$D$1:$D$60`."""
    workbook = editor.workbook
    references = References(workbook)
    for place, formula in formulas.where(lambda _, run: _SPILL_REFERENCE.search(run.first.source)):
        text = _pinned(formula.text, place.corner, references, spills)
        if text != formula.text:
            top, left, bottom, right = place.area
            grid = Grid(place.area, {}) if place in stale else workbook.grid(place.sheet)
            values = [grid.column(column, top, bottom) for column in range(left, right)]
            store = editor.store_spill if formula.dynamic else editor.store_value
            store(place.sheet, replace(formula, source=text, origin=None), values)
    for name in workbook.names:
        site = Place(name.sheet or references.sheets[0], Area.sized(0, 0))
        if (text := _pinned(name.text, site, references, spills)) != name.text:
            editor.define(name.name, text, name.sheet)


def _pinned(formula: str, site: Place, references: References, spills: Mapping[Place, Area]) -> str:
    words = list(tokens(formula))
    for index, word in reversed(list(enumerate(words[:-1]))):
        before, after = words[max(index - 1, 0)], words[index + 1]
        is_stored_form = (before.kind, before.text, after.text) == ("function", "ANCHORARRAY", ")")
        if word.kind in ("area", "name") and (is_stored_form or after.text == "#"):
            anchor = _anchor(word, site, references)
            if anchor and anchor in spills:
                start = before.start if is_stored_form else word.start
                formula = formula[:start] + spills[anchor].reference(anchor.sheet) + formula[after.end :]
    return formula


def _anchor(word: Token, site: Place, references: References) -> Place | None:
    if word.kind == "name":
        word = next(tokens(references.definition(word, site) or ""), word)
    try:
        return references.places(word, site)[0]
    except KMeansError:
        return None
