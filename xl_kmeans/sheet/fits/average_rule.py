"""How a table's scores make a student's average: by the options, else by what the sheet says."""

import re
from dataclasses import dataclass

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats, Ints
from xl_kmeans.core.base.messages import KMeansError, counted, listed
from xl_kmeans.core.base.settings import Numbers
from xl_kmeans.core.grading.averaging import Averaging
from xl_kmeans.core.grading.grade_settings import NamedNumbers
from xl_kmeans.sheet.fits.analysis import check_count
from xl_kmeans.sheet.options.option import Chosen
from xl_kmeans.sheet.tables.odd_totals import total_misses
from xl_kmeans.sheet.tables.table import Table

SOURCES = ("given", "total", "stated", "points", "equal")
_ASIDE = re.compile(r"(?i)\s*(?:[(（\[]|/ ?\d|out of \d|(?<![\d.])[\d.]+ ?%).*")  # "Exam (70%)", "Exam /80"


@dataclass(frozen=True)
class TotalColumn:
    name: str
    out_of: float
    follows_scores: bool  # whether the weights give it, so that a student who lacks it can still be graded


@dataclass(frozen=True, eq=False)
class AverageRule:
    source: str  # one of `SOURCES`
    averaging: Averaging
    total: TotalColumn | None = None


def weigh_columns(table: Table, full_marks: Floats, chosen: Chosen) -> tuple[str, Averaging]:
    """The weights' source and the averaging. If the sheet's total is used, they only shape the clusters."""
    given, names, extra = chosen["weights"], table.names, full_marks == 0
    groups = np.arange(len(names))
    # A point of extra credit counts as much as a point does on average elsewhere.
    bonus = np.where(extra, 100 / (full_marks.sum() or 1), 0)
    if isinstance(given, NamedNumbers):
        source, (weights, groups, unnamed) = "given", _by_name(given, names, full_marks)
        bonus *= unnamed
    elif given:
        source, weights, bonus = "given", _in_order(given, names, extra), 0 * bonus
    elif table.weights:
        source, weights = "stated", np.where(extra, 0.0, table.weights)
    elif table.states_points:
        source, weights, groups = "points", full_marks, 0 * groups
    else:
        source, weights, groups = "equal", np.where(extra, 0.0, 1.0), 0 * groups
    if not (possible := weights[~extra].sum()):
        raise KMeansError("every column that counts is extra credit; give full_marks")
    weights = weights + bonus * possible

    drop_sets, drops = _drop_sets(chosen["drop_lowest"], names, ~extra & (weights > 0))
    for number in range(1, drop_sets.max() + 1):
        joined = groups[drop_sets == number]
        groups = np.where(np.isin(groups, joined), joined[0], groups)
    groups = np.unique(groups, return_inverse=True)[1]
    if groups.max() == len(names) - 1:  # a group for each column comes to the same as one for all
        groups = 0 * groups
    return source, Averaging(weights, extra, groups, drop_sets, drops)


def total_column(table: Table, from_scores: Floats) -> TotalColumn | None:
    """The weights give the total if they come within a step of its rounding for every student."""
    if (total := table.total) is None:
        return None
    misses = total_misses(total, from_scores)
    return TotalColumn(total.name, total.out_of, bool((misses <= 1).sum() > 1 and not (misses > 1).any()))


def _in_order(given: Numbers, names: tuple[str, ...], extra: Bools) -> Floats:
    check_count("weights", given, names)
    weights = np.array(given)
    _check_not_extra(names, extra & (weights > 0))
    return weights


def _by_name(given: NamedNumbers, names: tuple[str, ...], full_marks: Floats) -> tuple[Floats, Ints, Bools]:
    """The weights, the groups, and the columns that no name matches. A group shares its weight by points."""
    owners, weights = _match("weights", given.names, names), np.zeros(len(names))
    unnamed = owners < 0
    adds_up = any(np.isclose(sum(given.numbers), whole) for whole in (1, 100))
    if not adds_up and (
        forgotten := [names[column] for column in np.flatnonzero(unnamed & (full_marks > 0))]
    ):
        raise KMeansError(
            "weights gives nothing to {names}; add a weight for each, or *:0 to leave them out",
            names=listed(forgotten, 6),
        )
    for number, weight in enumerate(given.numbers):
        inside = owners == number
        if points := full_marks[inside].sum():
            weights[inside] = weight * np.where(full_marks > 0, full_marks, 100)[inside] / points
        elif weight:
            _check_not_extra(names, inside)
    return weights, owners, unnamed


def _check_not_extra(names: tuple[str, ...], weighted_extra: Bools) -> None:
    if weighted_extra.any():
        raise KMeansError(
            "{name} is extra credit, so it has no weight of its own; give it 0 to leave it out, or give "
            "the others' weights by name so that its points are added",
            name=names[weighted_extra.argmax()],
        )


def _drop_sets(given: NamedNumbers | None, names: tuple[str, ...], counts: Bools) -> tuple[Ints, Ints]:
    drops = np.zeros(len(names), dtype=np.intp)
    if given is None:
        return drops, drops
    sets = (_match("drop_lowest", given.names, names) + 1) * counts
    for number, (pattern, count) in enumerate(zip(given.names, given.numbers, strict=True), 1):
        drops[sets == number] = count
        if count >= (size := int((sets == number).sum())):
            raise KMeansError(
                "drop_lowest would drop {count:g} of the {columns} of {pattern!r}, leaving none; drop fewer",
                count=count,
                columns=counted(size, "column"),
                pattern=pattern,
            )
    return sets, drops


def _match(option: str, patterns: tuple[str, ...], names: tuple[str, ...]) -> Ints:
    owners = pattern_owners(patterns, names)
    for number, pattern_text in enumerate(patterns):
        if number not in owners and pattern_text != "*":
            raise KMeansError(
                "{pattern!r} in {option} matches no column of its own; "
                "use one of {names}, with * for any text",
                pattern=pattern_text,
                option=option,
                names=listed(names, 30),
            )
    return owners


def pattern_owners(patterns: tuple[str, ...], names: tuple[str, ...]) -> Ints:
    """The pattern that each column belongs to, or -1. Of several, the one that spells out most wins."""
    owners = np.full(len(names), -1)
    spelt = [(len(re.sub(r"[*?]", "", each)), "*" not in each) for each in patterns]
    for number in sorted(range(len(patterns)), key=spelt.__getitem__):
        wild = re.escape(patterns[number]).replace(r"\*", "*").replace(r"\?", ".")
        pattern = re.compile(re.sub(r"\*+", ".*", wild), re.IGNORECASE | re.DOTALL)
        found = [bool(pattern.fullmatch(name)) for name in names]
        owners[found if any(found) else [bool(pattern.fullmatch(_ASIDE.sub("", n))) for n in names]] = number
    return owners
