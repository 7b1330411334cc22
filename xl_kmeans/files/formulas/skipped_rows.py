"""A row with no result shows errors under a formula. As values, it looks as it does in result columns."""

from dataclasses import replace

from xl_kmeans.core.base.language import ENGLISH, language_scope
from xl_kmeans.core.base.messages import tr
from xl_kmeans.files.formulas.calls import Operation
from xl_kmeans.files.formulas.evaluate import Evaluator
from xl_kmeans.files.formulas.patched_cells import Patch
from xl_kmeans.sheet.cells.cell_values import ExcelError
from xl_kmeans.sheet.cells.grid import Column
from xl_kmeans.sheet.cells.ownership import NOT_GRADED, result_index
from xl_kmeans.sheet.functions.catalog import FUNCTIONS
from xl_kmeans.sheet.functions.declaration import argument_grid
from xl_kmeans.sheet.options.job_options import read_options
from xl_kmeans.sheet.options.table_options import switch_to_table_language


def without_errors(result: Patch, call: Operation, evaluator: Evaluator) -> Patch:
    """`result` is what `call` spills. It is itself returned if no row was skipped."""
    function, columns = FUNCTIONS[call.name], list(result.columns)
    band = result_index("grade", "Band") if function.job == "grade" else None
    skipped = {at: rows for at, it in enumerate(columns) if function.per_row and (rows := _error_rows(it))}
    for at, rows in skipped.items():
        others = columns[at].leading_others
        assert others is not None
        others = others.copy()
        others[rows] = _not_graded(call, evaluator) if at == band else None
        columns[at] = Column(columns[at].numbers, others)
    return replace(result, columns=columns) if skipped else result


def _error_rows(column: Column) -> list[int]:
    others = () if column.leading_others is None else column.leading_others.tolist()
    return [row for row, cell in enumerate(others) if isinstance(cell, ExcelError)]


@language_scope(ENGLISH)
def _not_graded(call: Operation, evaluator: Evaluator) -> str:
    """In the language of the formula's other cells."""
    names = (it.name for it in FUNCTIONS[call.name].arguments)
    given = dict(zip(names, map(evaluator.value, call.arguments), strict=False))
    switch_to_table_language(read_options(given.get("options")), argument_grid(given["scores"]))
    return tr(NOT_GRADED)
