"""Grading or clustering a whole sheet, for the command line and the ribbon alike."""

from collections.abc import Callable, Mapping
from typing import Any

from xl_kmeans.core.base.language import current_language, language_scope
from xl_kmeans.core.base.messages import listed, tr, tr_later
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.cell_values import Rows
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.cells.ownership import MAIN_RESULT, mark_name
from xl_kmeans.sheet.fits.analysis import Analysis, watching_groups
from xl_kmeans.sheet.fits.earlier_model import plan_fit
from xl_kmeans.sheet.fits.model_table import read_model
from xl_kmeans.sheet.fits.table_clustering import ClusterInput
from xl_kmeans.sheet.jobs.carried_results import Carried, carried_results
from xl_kmeans.sheet.jobs.cluster_job import CLUSTER
from xl_kmeans.sheet.jobs.grade_job import GRADE
from xl_kmeans.sheet.jobs.job import Findings, Frozen, Job
from xl_kmeans.sheet.jobs.outcome import Outcome
from xl_kmeans.sheet.jobs.remembered import range_to_remember
from xl_kmeans.sheet.jobs.result_plan import ResultPlan
from xl_kmeans.sheet.jobs.run_record import EarlierReport, RunRecord, is_unedited, with_record
from xl_kmeans.sheet.jobs.run_settings import RunSettings
from xl_kmeans.sheet.jobs.typed_cells import Evidence
from xl_kmeans.sheet.options.job_options import choose
from xl_kmeans.sheet.options.table_options import asked_language, reading_of, switch_to_table_language
from xl_kmeans.sheet.reports.choose_k_report import choice_report
from xl_kmeans.sheet.reports.report_data import Report
from xl_kmeans.sheet.tables.read_table import read_table
from xl_kmeans.sheet.tables.table import Reading, Table

RUN_OPTIONS = ("into", "fresh")  # those of a run on a whole sheet, which no formula takes
_BY_NAME = {job.name: job for job in (GRADE, CLUSTER)}
_MOST_GROUP_LINES = 12
_MOST_SUMMARY_LINES = 36
_REPORT_KEPT = tr_later("Sheet {sheet!r} was edited, so it stays, and the new report has a sheet of its own.")
_OLD_REPORT_KEPT = tr_later(
    "Sheet {sheet!r} may hold remarks of yours, so it stays, and the new report has a sheet of its own."
)


@language_scope()
def run_job(
    job_name: str,
    grid: Grid,
    options: Mapping[str, object],
    *,
    within: Area | None = None,
    around: tuple[int, int] | None = None,
    model: Rows | None = None,
    earlier: Grid | None = None,
    report: EarlierReport | None = None,
    untouched: bool = False,
    stated: Mapping[str, object] | None = None,
    say: Callable[[str], None] = lambda stage: None,
) -> Outcome:
    """`grid` is the whole used sheet, so that results land on free cells. See `Frozen` for `model`.

    `options` may also hold `into` and `fresh`. `report` is that of the last run on the sheet, and `untouched`
    says that nobody has saved the file since that run. `stated` are the options in settings cells.
    """
    job = _BY_NAME[job_name]
    settings = RunSettings(
        job.name, grid, options, within=within, around=around, report=report, model=model, stated=stated
    )
    report, within, model = settings.report, settings.within, settings.model
    switch_to_table_language(settings.options, grid, within, around)
    say(tr("Finding the table"))
    with settings.naming_defaults():
        forms, read = settings.reader()
        problem = settings.follow_columns(forms, read).problem
    if problem:
        raise problem
    with settings.naming_defaults():
        analysis = _fit(job, read, settings.fit_options, model, say)
    table, given, taken = analysis.table, settings.options, settings.notes
    found = job.findings(analysis, taken, Frozen(model, earlier))
    evidence = Evidence(job, table, report, untouched, read, settings.digest(table), settings.asks_for_a_fit)
    translates = bool(asked_language(given))
    plan = ResultPlan(evidence, found, forms, translates, carried := Carried())
    if earlier is not None:
        rule = model or [list(row) for row in analysis.chosen["like"]]
        carried = carried_results(job, analysis, found, rule, earlier, plan.typed_in)
    main = MAIN_RESULT[job.name]
    typed = {**carried.cells.get(main, {}), **plan.typed_in(main)}
    if typed or carried.notes:  # the band follows a typed grade
        found = job.findings(analysis, taken, Frozen(model, earlier, typed))
        plan = ResultPlan(evidence, found, forms, translates, carried)
    is_ours = report is not None and (is_unedited(report) or (untouched and report.record is None))
    if report and report.is_copied and not is_ours:
        message = _REPORT_KEPT if report.record else _OLD_REPORT_KEPT
        plan.notes.append(tr(message, sheet=report.grid.sheet))
    if plan.notes:  # the plan needs the results, and the report must tell what the plan decided
        found = job.findings(analysis, [*plan.notes, *taken], Frozen(model, earlier, typed))
    language = current_language()

    def make_report() -> Report:
        say(tr("Making the report"))
        with language_scope(language):
            return with_record(found.make_report(), plan.record(settings.record(analysis)))

    return Outcome(
        job.name,
        table,
        plan.area,
        tuple(plan.columns),
        tuple(plan.stale),
        make_report,
        tuple(dict.fromkeys([*_summary(analysis, found), *plan.notes])),
        {**plan.facts, "notes": found.notes},
        {**plan.names, mark_name(job.name, "range"): range_to_remember(table.grid, within)},
        replaces_report=is_ours and not plan.keeps_earlier,
        options=given,
        has_typed=any(map(plan.typed_in, range(len(job.headings)))),
        contradicted=plan.contradicted,
    )


def _fit(
    job: Job,
    read: Callable[[Reading], Table],
    options: Mapping[str, object],
    model: Rows | None,
    say: Callable[[str], None],
) -> Analysis[Any]:
    def say_group(number: int, count: int) -> None:
        say(tr("{stage}, group {number:,} of {count:,}", stage=tr(job.stage), number=number, count=count))

    with watching_groups(say_group):
        if model is not None:
            analysis = read_model(model, job.name).apply(read, options)
            analysis.selection.check_any()
            return analysis
        chosen, reading = plan_fit(job.name, options)
        table = read(reading)
        say(tr(job.stage))
        return job.fit(table, chosen)


@language_scope()
def choose_k_report(
    grid: Grid,
    options: Mapping[str, object],
    *,
    within: Area | None = None,
    around: tuple[int, int] | None = None,
) -> tuple[Report, tuple[str, ...]]:
    switch_to_table_language(options, grid, within, around)
    chosen = choose("cluster", options)
    prepared = ClusterInput(
        read_table(grid, reading_of("cluster", chosen), within=within, around=around), chosen
    )
    choices, lines = prepared.choices(), []
    for group, choice in zip(prepared.selection.groups, choices, strict=True):
        if choice.has_clusters:
            line = tr("Recommended k is {k}.", k=choice.recommended)
        else:
            line = tr("Recommended k is {k}, but no clusters stand out.", k=choice.recommended)
        lines.append(line if group.name is None else tr("{group}: {line}", group=group.name, line=line))
    table = prepared.selection.table
    used = tr("Columns used: {names}.", names=listed(table.names, 30))
    report = with_record(choice_report(prepared, choices), RunRecord())
    return report, (used, *lines[:_MOST_GROUP_LINES], *table.notes)


def _summary(analysis: Analysis[Any], found: Findings) -> tuple[str, ...]:
    lines = [tr("Columns used: {names}.", names=listed(found.names, 30)), *found.warnings]
    for group, line in zip(map(analysis.group_title, analysis.parts), found.lines, strict=True):
        lines.append(tr("{group}: {line}", group=group, line=line) if group else line)
    lines += [note for note in found.notes if note not in found.warnings]
    if len(lines) > _MOST_SUMMARY_LINES:
        lines[_MOST_SUMMARY_LINES:] = [tr("The rest is in the report.")]
    return tuple(lines)
