"""What a run leaves on its report for the next one: its settings, and codes of all that it wrote."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from xl_kmeans.core.base.messages import tr
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.cell_values import Cell
from xl_kmeans.sheet.cells.digests import Codes, cell_codes, digest
from xl_kmeans.sheet.cells.grid import Column, Grid
from xl_kmeans.sheet.reports.formats import FAINT_INK
from xl_kmeans.sheet.reports.report_data import CellBlock, Report, Style

MOST_RECORDED_ROWS = 20_000  # a larger table has one digest for all its results
_LABEL = "xl-kmeans record 2 "  # starts each cell of the record, before the cell's number and its text
_CELL_CHARACTERS = 3_900


class Layout(NamedTuple):
    """The table that a run's settings were given for."""

    used: Sequence[str] = ()  # the names of the columns, categories last
    labels: Sequence[str] = ()  # that of `by`
    unheaded: Sequence[tuple[int, int]] = ()  # the place and digest of each column with no heading of its own
    order: int = 0  # a digest of the rows' order, if a setting has a value for each
    rows: str = ""  # packed: the code of each row's name, if `exclude` was given
    # If `columns` had a span: how many columns it reached before and after the used ones.
    margins: Sequence[int] = ()
    unused: Sequence[str] = ()  # the names of the numeric columns that the run did not use


@dataclass(frozen=True)
class RunRecord:
    options: Mapping[str, object] = field(default_factory=dict)  # as given, with headings for letters
    headings: Sequence[str] = ()  # of the columns that were written
    rows: str = ""  # packed: the codes of each row's name, values and results; empty for a large table
    report: int = 0  # the digest of the report's other cells
    charts: int = 0
    stated: Mapping[str, object] = field(default_factory=dict)  # the options that stood in settings cells
    is_frozen: bool = False  # whether the run applied a model, which the report then holds
    # Packed, for each typed cell that equals our result: its row's two codes and index, and which result.
    agreed: str = ""
    lent: Sequence[str] = ()  # the options that only say how the table behind that model was read
    layout: Sequence[Any] = ()  # the fields of a `Layout`


@dataclass(frozen=True)
class EarlierReport:
    """The report sheet of the last run on this data sheet, as it is now."""

    grid: Grid
    objects: int = 0  # its charts, pictures, shapes, comments and formulas
    is_copied: bool = True  # False if the output holds the data sheet alone

    @cached_property
    def cells(self) -> list[Cell]:
        return [cell for column in self.grid.columns.values() for cell in column.cells() if cell is not None]

    @cached_property
    def record(self) -> RunRecord | None:
        """None if the report was written by version 0.1, or its record was damaged."""
        try:
            pieces = [str(cell).removeprefix(_LABEL).split(" ") for cell in self.cells if _is_record(cell)]
            text = "".join(text for _, text in sorted(pieces, key=lambda piece: int(piece[0])))
            return RunRecord(**json.loads(zlib.decompress(base64.b64decode(text))))
        except (ValueError, TypeError, zlib.error):
            return None


def is_unedited(report: EarlierReport) -> bool:
    """Whether the report provably holds nothing of the user's."""
    record = report.record
    if record is None or report.objects > record.charts:
        return False
    return _digest_of([cell for cell in report.cells if not _is_record(cell)]) == record.report


def packed(columns: Sequence[Codes]) -> str:
    return base64.b64encode(np.column_stack(columns).astype("<u4").tobytes()).decode()


def unpacked(text: str, width: int) -> Codes:
    return np.frombuffer(base64.b64decode(text), "<u4").reshape(-1, width)


def with_record(report: Report, record: RunRecord, title: Cell = None) -> Report:
    """The report with the record in a column of its own, right of everything else."""
    left = 1 + max(block.left + len(block.rows[0]) for block in report.blocks if block.rows)
    left = max(left, 1 + max(report.widths, default=0))
    title = title or tr("For the next run, which keeps these settings and whatever you type")
    cells = [title, *(cell for block in report.blocks for row in block.rows for cell in row)]
    record = replace(record, report=_digest_of(cells), charts=len(report.charts))
    text = base64.b64encode(zlib.compress(json.dumps(asdict(record)).encode())).decode()
    starts = enumerate(range(0, len(text), _CELL_CHARACTERS))
    pieces = [f"{_LABEL}{number} {text[start : start + _CELL_CHARACTERS]}" for number, start in starts]
    faint = Style(size=9, color=FAINT_INK)
    hidden = Area.sized(2, left, len(pieces)), faint._replace(number_format=";;;")
    return replace(
        report,
        blocks=[*report.blocks, CellBlock(1, left, [[it] for it in (title, *pieces)])],
        styles=[*report.styles, (Area.sized(1, left), faint), hidden],
    )


def with_blocks(report: Report, blocks: Sequence[CellBlock]) -> Report:
    """A report that `with_record` gave, with more cells that are to count as ours."""
    *others, last = report.blocks
    record = EarlierReport(Grid.from_rows(last.rows)).record
    assert record is not None
    bare = replace(report, blocks=[*others, *blocks], styles=report.styles[:-2])
    return with_record(bare, record, title=last.rows[0][0])


def _is_record(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.startswith(_LABEL)


def _digest_of(cells: list[Cell]) -> int:
    return digest([cell_codes(Column.of(cells))])
