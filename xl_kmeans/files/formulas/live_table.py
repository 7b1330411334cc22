"""A table that our formulas already grade or cluster, and the settings that they use."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from xl_kmeans.core.base.messages import listed
from xl_kmeans.files.formulas.calls import Expression, LiveFormula, Operation
from xl_kmeans.files.formulas.evaluate import Evaluator
from xl_kmeans.files.formulas.places import Place
from xl_kmeans.files.formulas.syntax import Constant
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.functions.declaration import Function
from xl_kmeans.sheet.options.job_options import OPTIONS, read_options
from xl_kmeans.sheet.options.parsing import as_rows, is_blank
from xl_kmeans.sheet.options.relettering import relettered


class LiveTable(NamedTuple):
    job: str
    formulas: tuple[LiveFormula, ...]  # all with the same arguments; one with a result per row comes first

    @classmethod
    def find(
        cls, job: str, formulas: Sequence[LiveFormula], sheet: str, within: Area | None = None
    ) -> "LiveTable | None":
        found = [
            formula
            for formula in formulas
            if formula.function.job == job
            and isinstance(data := formula.call.arguments[0], Place)
            and data.sheet == sheet
            and data.area.overlap(within or data.area)
        ]
        found.sort(key=lambda it: (it.function.per_row != "result", it.cell.sheet != sheet))
        alike = [formula for formula in found if _arguments(formula) == _arguments(found[0])]
        return cls(job, tuple(alike)) if alike else None

    def __str__(self) -> str:
        return listed([formula.cell for formula in self.formulas])

    @property
    def arguments(self) -> dict[str, Expression]:
        return _arguments(self.formulas[0])

    @property
    def data(self) -> Place:
        data = self.formulas[0].call.arguments[0]
        assert isinstance(data, Place)
        return data

    @property
    def results(self) -> LiveFormula | None:
        """The formula that stands in for the result columns, if one does."""
        first = self.formulas[0]
        return first if first.function.per_row == "result" and first.cell.sheet == self.data.sheet else None

    def reading(self, area: Area) -> "LiveTable":
        """The same formulas on other cells of the sheet."""
        return self._with_arguments([Place(self.data.sheet, area), *self.formulas[0].call.arguments[1:]])

    def with_settings(self, settings: Mapping[str, object], evaluator: Evaluator) -> "LiveTable":
        """The same formulas with these settings, given as a job on the whole sheet takes them."""
        function = self.formulas[0].function
        return self._with_arguments(call_with(function, self.data, settings, evaluator).arguments)

    def _with_arguments(self, arguments: Sequence[Expression]) -> "LiveTable":
        def changed(formula: LiveFormula) -> LiveFormula:
            call = Operation(formula.call.name, tuple(arguments))
            is_single = formula.call is not formula.expression
            return replace(formula, expression=Operation("SINGLE", (call,)) if is_single else call)

        return LiveTable(self.job, tuple(map(changed, self.formulas)))


def settings_in(job: str, arguments: Mapping[str, Expression], evaluator: Evaluator) -> dict[str, object]:
    """A formula's settings, as a job on the whole sheet takes them. Its first argument is the table."""
    (_, data), *others = arguments.items()
    assert isinstance(data, Place)
    values = {name: as_rows(evaluator.value(expression)) for name, expression in others}
    settings = read_options(values.pop("options", {}))
    settings |= {name: value for name, value in values.items() if not is_blank(value)}
    return _relettered(job, settings, data, data.area.left, evaluator)


def call_with(
    function: Function, data: Place, settings: Mapping[str, object], evaluator: Evaluator
) -> Operation:
    """The reverse of `settings_in`."""
    assert function.job
    given = {name: raw for name, raw in settings.items() if name in OPTIONS[function.job]}
    given = _relettered(function.job, given, data, -data.area.left, evaluator)
    others = (Constant(given if it.name == "options" else None) for it in function.arguments[1:])
    return Operation(function.name, (data, *others))


def _relettered(
    job: str, settings: dict[str, object], data: Place, shift: int, evaluator: Evaluator
) -> dict[str, object]:
    return relettered(
        job, settings, data.area, shift, lambda area: evaluator.cells.read(Place(data.sheet, area)).rows()
    )


def _arguments(formula: LiveFormula) -> dict[str, Expression]:
    given = iter(formula.call.arguments)
    return {argument.name: next(given, Constant(None)) for argument in formula.function.arguments}
