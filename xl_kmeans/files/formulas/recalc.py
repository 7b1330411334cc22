"""Bringing the formulas of a workbook up to date, and storing the results."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from xl_kmeans.core.base.messages import counted, listed, tr, tr_later
from xl_kmeans.files.formulas.calls import LiveFormula, cannot_evaluate, reads
from xl_kmeans.files.formulas.evaluate import Evaluator
from xl_kmeans.files.formulas.live_table import LiveTable
from xl_kmeans.files.formulas.patched_cells import Patch
from xl_kmeans.files.formulas.places import Place, PlaceIndex
from xl_kmeans.files.formulas.plain_values import claim_results, drop_add_in_link
from xl_kmeans.files.formulas.skipped_rows import without_errors
from xl_kmeans.files.formulas.stale import Ordinary, OrdinaryFormulas, pin_spill_references
from xl_kmeans.files.read.workbook import Workbook
from xl_kmeans.files.write.editor import Editor

_MOST_TROUBLES = 10
_OLD_REPORT = tr_later("The results on {sheet!r} changed, so {report!r} is out of date; run {job} again.")
_LEFT = tr_later("Left for Excel to work out on opening, as their inputs changed: the formulas in {cells}.")
_COVERS = tr_later("its stored results cover the formula in {cell}; move one of the two")
_READS_STALE = tr_later(
    "it reads {cell}, an ordinary formula whose stored value this run makes stale; "
    "refer to the result itself, or recalculate in Excel"
)


class Recalculation:
    """The constructor evaluates the formulas. It raises KMeansError if any result could not be trusted."""

    def __init__(
        self,
        workbook: Workbook,
        formulas: Sequence[LiveFormula],
        say: Callable[[str], None],
        edits: Sequence[Patch] = (),
    ) -> None:
        """`edits` are the other cells that this run writes or clears; the caller stores those."""
        self._workbook = workbook
        self._formulas = formulas
        self.evaluator = Evaluator(workbook, formulas, edits)
        replaced = [*(it.cell for it in formulas), *(edit.place for edit in edits)]
        self._ordinary = OrdinaryFormulas(workbook, replaced)
        self._check_old_spills()
        self.evaluator.run(say)
        self._edits = edits
        self._stale = self._find_stale()
        self._check_inputs()

    def store(self, editor: Editor, values: bool = False) -> None:
        """With `values`, the results take the place of our formulas."""
        spills = self._plain_spills() if values else self.evaluator.spills
        write = editor.replace_formula if values else editor.store_spill
        for formula in self._formulas:
            write(formula.cell.sheet, formula.stored, spills[formula.cell].columns)
        for ordinary in self._stale:
            editor.forget_value(ordinary.place.sheet, ordinary.formula)
        if values and self._formulas:
            areas = {cell: patch.place.area for cell, patch in spills.items()}
            pin_spill_references(editor, areas, self._ordinary, {it.place for it in self._stale})
            claim_results(
                editor, [it for it in self._formulas if it.cell not in self.evaluator.troubles], spills
            )
        if values:
            drop_add_in_link(editor, self._ordinary)

    def notes(self, renewed: tuple[str, str] | None = None) -> Iterator[str]:
        """`renewed` is the data sheet and job whose report this run writes afresh."""
        for (sheet, job), report in self._workbook.reports.items():
            if (sheet, job) != renewed and LiveTable.find(job, self._changed, sheet):
                yield tr(_OLD_REPORT, sheet=sheet, report=report, job=job)
        troubles = sorted(self.evaluator.troubles.items())
        for cell, trouble in troubles[:_MOST_TROUBLES]:
            yield tr("{cell} shows {trouble}.", cell=cell, trouble=trouble)
        if len(troubles) > _MOST_TROUBLES:
            yield tr("Errors show in {count}.", count=counted(len(troubles) - _MOST_TROUBLES, "more formula"))
        shown = {sheet.name for sheet in self._workbook.sheets if sheet.visible}
        if stale := [ordinary.place for ordinary in self._stale if ordinary.place.sheet in shown]:
            yield tr(_LEFT, cells=listed(stale, most=5))

    def _check_old_spills(self) -> None:
        old = PlaceIndex(formula.stored_place for formula in self._formulas if formula.stored.area)
        ordinary = self._ordinary.where(lambda place, _: old.first(place))
        for place in [*(it.place for it in ordinary), *(it.cell for it in self._formulas)]:
            for spill in old.overlapping(place):
                if spill.corner != place:
                    raise cannot_evaluate(spill.corner, tr(_COVERS, cell=place))

    @cached_property
    def _changed(self) -> list[LiveFormula]:
        spills, cells = self.evaluator.spills, self.evaluator.cells
        stored = [(formula, formula.stored_place) for formula in self._formulas]
        return [it for it, place in stored if spills[it.cell].place != place or cells.has_changed(place)]

    def _plain_spills(self) -> dict[Place, Patch]:
        """The results as a copy holds them. Whatever read an error that is now gone is stale."""
        evaluator, spills = self.evaluator, dict(self.evaluator.spills)
        for formula in self._formulas:
            if formula.cell not in evaluator.troubles:
                spills[formula.cell] = without_errors(spills[formula.cell], formula.call, evaluator)
        if changed := [it.place for cell, it in spills.items() if it is not evaluator.spills[cell]]:
            self._stale = self._find_stale(changed)
        return spills

    def _find_stale(self, others: Sequence[Place] = ()) -> list[Ordinary]:
        if not self._ordinary:
            return []
        changed = [*others, *(it.place for it in self._edits if self.evaluator.cells.has_changed(it.place))]
        for formula in self._changed:
            changed += [formula.stored_place, self.evaluator.spills[formula.cell].place]
        return self._ordinary.stale(changed)

    def _check_inputs(self) -> None:
        stale = PlaceIndex(ordinary.place for ordinary in self._stale)
        for formula in self._formulas:
            for place in reads(formula.expression):
                if found := stale.first(place):
                    raise cannot_evaluate(formula.cell, tr(_READS_STALE, cell=found))
