"""Grading, clustering and recalculating a file. The input is never changed."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from xl_kmeans.core.base.language import current_language, language_scope, switch_language
from xl_kmeans.core.base.messages import KMeansError, counted, tr
from xl_kmeans.files.commands.sheet_job import Request, SheetJob
from xl_kmeans.files.commands.sources import AnyPath, Source, choose_sheet, load_model, open_source
from xl_kmeans.files.formulas.calls import find_formulas
from xl_kmeans.files.formulas.recalc import Recalculation
from xl_kmeans.files.read.text_file import TextFile, typed_grid
from xl_kmeans.files.read.workbook import open_workbook
from xl_kmeans.files.write.csv_output import write_csv
from xl_kmeans.files.write.editor import Editor
from xl_kmeans.files.write.safe_output import TEXT_SUFFIXES, check_output, jobs_of_own_text, safe_output
from xl_kmeans.files.write.upload import PLATFORMS, upload_file
from xl_kmeans.files.write.workbook_results import new_workbook
from xl_kmeans.sheet.cells.address import Area, unquoted_sheet
from xl_kmeans.sheet.jobs.cluster_job import CLUSTER
from xl_kmeans.sheet.jobs.grade_job import GRADE
from xl_kmeans.sheet.jobs.job import Frozen
from xl_kmeans.sheet.jobs.run_job import RUN_OPTIONS
from xl_kmeans.sheet.options.job_options import choose
from xl_kmeans.sheet.options.parsing import word
from xl_kmeans.sheet.options.table_options import asked_language
from xl_kmeans.sheet.tables.earlier_results import as_written

_DONE = {"grade": "graded", "cluster": "clustered", "recalc": "recalculated", **{it: it for it in PLATFORMS}}
_KEPT_SUFFIXES = (".xlsm", ".xltx", ".xltm")  # Excel refuses to open these under any other suffix


@dataclass(frozen=True)
class FileResult:
    output: Path
    summary: tuple[str, ...]  # the lines that the terminal shows
    notes: tuple[str, ...]
    _facts: Mapping[str, Any] = field(repr=False)
    language: str = field(default_factory=current_language)  # of the summary and notes

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints, as plain lists, with None for a row that was skipped."""
        facts = {name: _plain(value) for name, value in self._facts.items()}
        return facts | {"notes": list(self.notes), "output": str(self.output)}


def grade_file(
    path: AnyPath,
    output: AnyPath | None = None,
    *,
    sheet: str | None = None,
    range: str | None = None,
    encoding: str | None = None,
    model: AnyPath | None = None,
    upload: str | None = None,
    id: str | None = None,
    grades: str | None = None,
    force: bool = False,
    progress: Callable[[str], None] = lambda stage: None,
    **options: object,
) -> FileResult:
    """Grade the class in a file, and write a copy with the grades and a report.

    Args:
        path: An xlsx, xlsm, xls, xlsb, ods or delimited text file.
        output: By default NAME.graded.xlsx beside the input. A .csv gets the table alone.
        sheet, range: Where the table is, such as "Class 1" and "B1:F200". By default it is searched for.
        encoding: That of a text file, such as "gbk".
        model: A file that holds a frozen curve to apply, such as an earlier output.
        upload: "canvas" or "moodle", to write NAME.canvas.csv or NAME.moodle.csv for their grade import.
        id: For `upload`, the heading of the column that identifies the students, if it is not the platform's.
        grades: For `upload`, the heading or letter of a column of grades to take in place of new ones.
        force: Replace an output that this program did not write.
        progress: Called with the name of each stage.
        options: Those of `grade`; `into`, an empty column to fill in place of new ones, as in "Mark" or
            "Mark, Letter:band"; and `fresh=True`, to drop the settings of an earlier run on this file.

    Returns the `output` path, `summary` lines and `notes`; `to_dict()` has the "grades", "averages" and
    "bands" of the sheet's "rows". Raises KMeansError on bad input, and then writes nothing.

    Example: `grade_file("class.xlsx", weights=[4, 2, 1, 3]).to_dict()["grades"]`
    """
    if id is not None and upload is None:
        raise KMeansError("--id names the column that an upload goes by; add --upload, or leave it out")
    if grades is not None and upload is None:
        raise KMeansError("--grades names the column that an upload takes; add --upload, or leave it out")
    platform = None if upload is None else word(upload, "upload", PLATFORMS)
    source = Source(path, sheet, range, encoding, model)
    return _run(Request(GRADE, options, progress), source, output, force, platform, id, grades)


def cluster_file(
    path: AnyPath,
    output: AnyPath | None = None,
    *,
    sheet: str | None = None,
    range: str | None = None,
    encoding: str | None = None,
    model: AnyPath | None = None,
    like: AnyPath | None = None,
    force: bool = False,
    progress: Callable[[str], None] = lambda stage: None,
    **options: object,
) -> FileResult:
    """Cluster the table in a file, and write a copy with the clusters and a report.

    Args:
        output: By default NAME.clustered.xlsx beside the input. A .csv gets the table alone.
        model: A file that holds a frozen model to apply, such as an earlier output.
        like: Such a file, whose clusters lend a new fit their count, numbers and names.
        options: `k`, those of `kmeans`, and `into` and `fresh` as for `grade_file`.
        path, sheet, range, encoding, force, progress: As for `grade_file`.

    Returns and raises as `grade_file` does; `to_dict()` has the "centers", and the "labels" of the "rows".

    Example: `cluster_file("customers.csv", k=5).to_dict()["labels"]`
    """
    source = Source(path, sheet, range, encoding, model, like)
    return _run(Request(CLUSTER, options, progress), source, output, force)


def recalc_file(
    path: AnyPath,
    output: AnyPath | None = None,
    *,
    values: bool = False,
    force: bool = False,
    progress: Callable[[str], None] = lambda stage: None,
) -> FileResult:
    """Evaluate every KMEANS_ formula in a workbook, and write a copy that stores the results.

    Args:
        path: An xlsx or xlsm file.
        output: By default NAME.recalculated.xlsx beside the input.
        values: Replace the formulas by their results, for use without the add-in.
        force, progress: As for `grade_file`.

    Returns the `output` path, `summary` lines and `notes`; `to_dict()` lists the "formulas". Raises
    KMeansError, and writes nothing, if a formula cannot be evaluated without Excel.

    Example: `recalc_file("model.xlsx", values=True).output`
    """
    path = Path(path)
    target = _checked_output("recalc", [path], output, force)
    progress(tr("Reading"))
    workbook = open_workbook(path)
    editor = Editor(workbook)
    formulas, problems = find_formulas(workbook)
    if problems:
        raise KMeansError(problems)
    recalculation = Recalculation(workbook, formulas, progress)
    recalculation.store(editor, values)
    progress(tr("Writing"))
    with safe_output(target, [path], force) as file:
        editor.save(file)
    spills = recalculation.evaluator.spills
    done = [
        {"sheet": it.cell.sheet, "function": it.call.name, "range": spills[it.cell].place.area.a1()}
        for it in formulas
    ]
    count, notes = counted(len(done), "KMEANS_ formula"), tuple(recalculation.notes())
    if values:
        summary = tr("Evaluated and replaced by values: {formulas}.", formulas=count)
    else:
        summary = tr("Evaluated: {formulas}.", formulas=count)
    return FileResult(target, (summary, *notes), notes, {"formulas": done})


def default_output(job: str, path: Path) -> Path:
    """`job` may also be the platform of an upload."""
    suffix = path.suffix.lower() if path.suffix.lower() in _KEPT_SUFFIXES else ".xlsx"
    return path.parent / f"{path.stem}.{_DONE[job]}{'.csv' if job in PLATFORMS else suffix}"


def _checked_output(job: str, inputs: Sequence[Path], output: AnyPath | None, force: bool) -> Path:
    for path in inputs:
        # Unlike Path's methods, these do not raise for a name that is too long.
        if os.path.isdir(path):  # noqa: PTH112
            raise KMeansError(
                "{path} is a folder; name the files in it, as in {all}", path=path, all=path / "*.xlsx"
            )
        if not os.path.isfile(path):  # noqa: PTH113
            raise KMeansError("there is no file {path}", path=path)
    default = default_output(job, inputs[0])
    target, own = default if output is None else Path(output), default.suffix
    is_fixed = job in ("recalc", *PLATFORMS)
    if target.suffix.lower() not in ((own,) if is_fixed else (own, *TEXT_SUFFIXES)):
        raise KMeansError(
            "cannot write {path}: for {input}, the output must end in {suffixes}",
            path=target,
            input=inputs[0].name,
            suffixes=own if is_fixed else tr("{suffix}, or .csv for the table alone", suffix=own),
        )
    check_output(target, inputs, force)
    return target


@language_scope()
def _run(
    request: Request,
    source: Source,
    output: AnyPath | None,
    force: bool,
    platform: str | None = None,
    identifier: str | None = None,
    grades: str | None = None,
) -> FileResult:
    job, options = request.job, {name: raw for name, raw in request.options.items() if raw is not None}
    switch_language(asked_language(options) or current_language())
    # A mistyped option is refused before a long read.
    choose(job.name, {name: raw for name, raw in request.options.items() if name not in RUN_OPTIONS})
    named_sheet, _, cells = (source.range or "").rpartition("!")  # a range may be copied from a formula
    sheet = unquoted_sheet(named_sheet) or source.sheet
    request = request._replace(options=options, within=None if source.range is None else Area.parse(cells))
    inputs = [Path(path) for path in (source.path, source.model, source.like) if path is not None]
    target = _checked_output(platform or job.name, inputs, output, force)
    as_text = target.suffix.lower() in TEXT_SUFFIXES
    request = request._replace(as_text=as_text)
    request.say(tr("Reading"))
    opened, text, editor = open_source(inputs[0], source.encoding), None, None
    if isinstance(opened, TextFile):
        if sheet is not None:
            raise KMeansError("a text file has no sheets; leave out --sheet")
        text, jobs = opened, set(jobs_of_own_text(inputs[0]) or ())
        request = _with_earlier_fit(request._replace(untouched=job.name in jobs), source, None)
        outcome, notes = request.run(as_written(text.grid, jobs)), list[str]()
        switch_language(outcome.table.language)
    else:
        formulas, problems = find_formulas(opened)
        name = choose_sheet(opened, sheet, formulas)
        done = SheetJob(opened, name, formulas, _with_earlier_fit(request, source, name))
        switch_language(done.outcome.table.language)
        outcome, notes, jobs = done.outcome, done.notes(), set[str]()
        if opened.editable and not as_text:
            notes = done.store(editor := Editor(opened))
            notes += [tr("Not brought up to date: {problems}.", problems=problems)] if problems else []
    if not editor and not as_text:
        editor = new_workbook(outcome, typed_grid(text, outcome.table) if text else None)
    upload = upload_file(outcome, platform, identifier, grades) if platform else None
    notes += upload.notes if upload else []
    request.say(tr("Writing"))
    if outcome.has_typed:  # a text file cannot say which cells, so no later run may replace its results
        jobs.discard(job.name)
    else:
        jobs |= {job.name for column in outcome.columns if not column.is_form}
    with safe_output(target, inputs, force, jobs) as file:
        if editor:
            editor.save(file)
        elif upload:
            file.write(upload.content)
        else:
            write_csv(file, text, outcome, target.suffix.lower())
    facts: dict[str, Any] = dict(outcome.facts)
    return FileResult(target, (*outcome.summary, *notes), (*facts.pop("notes"), *notes), facts)


def _with_earlier_fit(request: Request, source: Source, sheet: str | None) -> Request:
    if source.like is None:
        return request._replace(frozen=load_model(source.model, request.job, sheet))
    if source.model is not None:
        raise KMeansError("--model applies an earlier fit, and --like makes a new one; give one of the two")
    like = load_model(source.like, request.job, sheet)
    return request._replace(options={**request.options, "like": like.rows}, frozen=Frozen(None, like.earlier))


def _plain(value: object) -> object:
    if not isinstance(value, np.ndarray):
        return list(value) if isinstance(value, tuple) else value
    cells = value.astype(object)
    if value.dtype.kind == "f":
        cells[~np.isfinite(value)] = None
    return cells.tolist()
