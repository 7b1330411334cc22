"""The columns that a fit works on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats, Ints
from xl_kmeans.core.base.limits import MAX_LEVELS
from xl_kmeans.core.base.messages import KMeansError, listed, tr
from xl_kmeans.core.base.settings import Numbers
from xl_kmeans.sheet.cells.grid import check_size
from xl_kmeans.sheet.fits.analysis import check_count
from xl_kmeans.sheet.fits.row_selection import NEW_LEVEL
from xl_kmeans.sheet.tables.table import Labels, Table


def spelt_as_in(known: tuple[str, ...], label: str) -> str:
    """A model's own spelling of a label that was typed in another case."""
    return label if label in known else next((it for it in known if it.casefold() == label.casefold()), label)


@dataclass(frozen=True)
class Features:
    """The columns that are clustered: the table's numbers, then a 0/1 column for each value of a category."""

    numeric: tuple[str, ...]
    categories: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each one's name and levels

    @classmethod
    def of(cls, table: Table) -> "Features":
        categories = table.label_columns[: table.category_count]
        if not table.names and not categories:
            raise KMeansError("the table has no column of numbers; name its text columns in categories")
        for labels in categories:
            if (count := len(labels.levels)) > MAX_LEVELS:
                raise KMeansError(
                    "{name} has {count:,} different values; a category can have up to {most}",
                    name=labels.name,
                    count=count,
                    most=MAX_LEVELS,
                )
        return cls(table.names, tuple((labels.name, labels.levels) for labels in categories))

    @property
    def sources(self) -> tuple[str, ...]:
        """The table's columns behind the features."""
        return self.numeric + tuple(name for name, _ in self.categories)

    @cached_property
    def names(self) -> tuple[str, ...]:
        indicators = (f"{name}: {level}" for name, levels in self.categories for level in levels)
        return (*self.numeric, *indicators)

    @property
    def indicators(self) -> Bools:
        return np.arange(len(self.names)) >= len(self.numeric)

    @property
    def _widths(self) -> list[int]:
        return [1] * len(self.numeric) + [len(levels) for _, levels in self.categories]

    @property
    def first_of_each_source(self) -> Ints:
        return np.cumsum([0, *self._widths[:-1]])

    def spread(self, column_weights: Numbers) -> Numbers:
        """One weight for each feature, from one for each source column."""
        check_count("column_weights", column_weights, self.sources)
        return tuple(np.repeat(column_weights, self._widths).tolist())

    def encode(self, table: Table, members: Ints, numbers: Floats) -> Floats:
        """`numbers`, which are the members' values, with the 0/1 columns added."""
        if not self.categories:
            return numbers
        check_size(len(members), len(self.names))
        categories = table.label_columns[: len(self.categories)]
        # The last row of each table, which a blank picks, is a gap.
        tables = (
            np.vstack([np.eye(len(each.levels)), np.full(len(each.levels), np.nan)]) for each in categories
        )
        return np.hstack(
            [numbers, *(rows[each.codes[members]] for rows, each in zip(tables, categories, strict=True))]
        )

    def with_known_levels(self, table: Table) -> Table:
        """The table with its categories recoded to these levels. A row with a new level is skipped."""
        known = []
        for (name, levels), found in zip(self.categories, table.label_columns, strict=False):
            spelt = (spelt_as_in(levels, each) for each in found.levels)
            codes = np.array([levels.index(each) if each in levels else NEW_LEVEL for each in spelt] + [-1])
            described = tr("{name} (the model knows {levels})", name=name, levels=listed(levels))
            known.append(Labels(described, levels, codes[found.codes]))
        return replace(table, label_columns=(*known, *table.label_columns[len(known) :]))
