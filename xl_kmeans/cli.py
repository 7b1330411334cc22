"""The `xl-kmeans` command. Each command imports what it needs, so that the others start quickly."""

import atexit
import gc
import json
import signal
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from xl_kmeans import __version__
from xl_kmeans.cli_printing import prepare_streams, show, show_and_exit, why_unprinted
from xl_kmeans.cli_signals import Stopped, stopping_cleanly
from xl_kmeans.cli_wording import WordedCommand, WordedGroup
from xl_kmeans.core.base.language import language_scope
from xl_kmeans.core.base.messages import KMeansError, cause_of, listed, paragraph, tr

UNPRINTED = 1
BAD_INPUT = 2
SIGNALLED = 128  # plus the signal's number, as a shell reports it
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_REUSED_BLOCK_BYTES = 30 << 20


class _JobCommand(WordedCommand):
    """A command with one flag for each option of its job."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        from xl_kmeans.sheet.options.job_options import OPTIONS, shown

        declared = {param.name for param in self.params}  # such as --like, which takes a file here
        for option in (it for it in OPTIONS[self.name or ""].values() if it.name not in declared):
            flags = [f"--{option.name.replace('_', '-')}", *(["-k"] if option.name == "k" else [])]
            text, is_flag = [tr(option.help)], option.default is False
            if option.choices and not is_flag:
                text.append(tr("One of: {choices}.", choices=listed(option.choices)))
            if option.default is not None and not is_flag:
                text.append(tr("Default: {value}.", value=shown(option.default)))
            kind: dict[str, Any] = {"is_flag": True} if is_flag else {"metavar": "VALUE"}
            self.params.append(click.Option(flags, default=None, help=paragraph(text), **kind))
        return super().get_params(ctx)


def _commands() -> click.Group:
    """Built for each run, so that the help is in the language of that run."""

    def option(names: str, help: str, metavar: str | None = None, **kind: Any) -> click.Option:
        return click.Option(names.split(), help=help, metavar=metavar, **kind)

    def add(name: str, run: Callable[..., object], params: list[click.Parameter], help: str) -> None:
        kind = _JobCommand if name in ("grade", "cluster") else WordedCommand
        group.add_command(kind(name, callback=run, params=params, help=help))

    about = tr("K-means clustering and grading for spreadsheets. An input file is never changed.")
    example = tr("To try it:\n  xl-kmeans template gradebook -o g.xlsx\n  xl-kmeans grade g.xlsx")

    # Click does not rewrap a paragraph that starts with \b.
    @click.group(cls=WordedGroup, help=f"{about}\n\n\b\n{example}", invoke_without_command=True)
    @click.pass_context
    def group(context: click.Context) -> None:
        if context.invoked_subcommand is None:
            show(context.get_help())

    def version(context: click.Context, _: click.Parameter, is_asked: bool) -> None:
        if is_asked:
            show_and_exit(context, f"xl-kmeans {__version__}")

    eager: dict[str, Any] = {"is_flag": True, "is_eager": True, "expose_value": False}
    group.params.append(option("--version", tr("Show the version and exit."), callback=version, **eager))
    path = click.Path(path_type=Path)
    force = option("--force", tr("Replace an output that this program did not write."), is_flag=True)
    folder = option("--to", tr("The add-in's folder, if not Excel's XLSTART."), "DIR", type=path)
    files = [
        click.Argument(["files"], nargs=-1, required=True, metavar="FILE..."),
        option("-o --output", tr("The file to write; for several files, a folder."), "OUT"),
        option("--json as_json", tr("Print the result as JSON, one line a file."), is_flag=True),
    ]
    table = [
        *files,
        option("--sheet", tr("The sheet, if several hold a table."), "NAME"),
        option("--range", tr("The cells of the table, such as B1:F200 or B:F."), "CELLS"),
        option("--encoding", tr("The encoding of a text file, such as gbk."), "NAME"),
        option("--into", tr("Fill this empty column of the table in place of adding columns."), "COLUMN"),
        option("--fresh", tr("Drop the settings of the earlier run on this file."), is_flag=True),
    ]
    upload = [
        option(
            "--upload",
            tr("Write a CSV file for this platform's grade import."),
            type=click.Choice(["canvas", "moodle"], case_sensitive=False),
        ),
        option("--id", tr("For --upload, the column of student numbers or emails."), "COLUMN"),
        option("--grades", tr("For --upload, a column of grades to take as they stand."), "COLUMN"),
    ]
    model = option("--model", tr("Apply the curve in an earlier output, not a new one."), "FILE")
    about = tr(
        "Grade a class by clustering its scores.\n\n"
        "FILE is an xlsx, xlsm, xls, xlsb, ods or delimited text file. The output, NAME.graded.xlsx, is a "
        "copy with grades beside the table and a report sheet; with -o x.csv it is the table alone."
    )
    add("grade", partial(_each_file, "grade"), [*table, model, *upload, force], about)
    model = option("--model", tr("Apply the model in an earlier output, not a new one."), "FILE")
    about = tr(
        "Sort the rows of a table into clusters.\n\n"
        "FILE is an xlsx, xlsm, xls, xlsb, ods or delimited text file. The output, NAME.clustered.xlsx, is a "
        "copy with clusters beside the table and a report sheet; with -o x.csv it is the table alone."
    )
    like = option("--like", tr("Fit anew, but number and name the clusters as in an earlier output."), "FILE")
    add("cluster", partial(_each_file, "cluster"), [*table, model, like, force], about)
    values = option(
        "--values", tr("Replace the formulas by their values, for use without the add-in."), is_flag=True
    )
    about = tr(
        "Evaluate KMEANS_ formulas without Excel.\n\n"
        "FILE is an xlsx or xlsm file. The output, NAME.recalculated.xlsx, is a copy that stores the results."
    )
    add("recalc", partial(_each_file, "recalc"), [*files, values, force], about)
    output = option("-o --output", tr("The file to write. Default: NAME.xlsx."), type=path)
    about = tr("Write a ready-made workbook.\n\nNAME is gradebook, gradebook_zh or segmentation.")
    add("template", _template, [click.Argument(["name"], required=False), output, force], about)
    add("install", _install, [folder], tr("Install the add-in for Excel on Windows."))
    add("uninstall", _uninstall, [folder], tr("Remove the add-in."))
    add("doctor", _doctor, [folder], tr("Check the add-in and all that it needs."))
    group.context_settings["help_option_names"] = ["-h", "--help"]
    return group


def _template(name: str | None, output: Path | None, force: bool) -> None:
    from xl_kmeans.files.commands.templates import write_template

    show(tr("Wrote {path}", path=write_template(name, output, force)))


def _install(to: Path | None) -> None:
    from xl_kmeans.excel.setup.install import install

    show(tr("Installed {path}\nRestart Excel to load it.", path=install(to)))


def _uninstall(to: Path | None) -> None:
    from xl_kmeans.excel.setup.install import uninstall

    removed = uninstall(to)
    show(tr("Removed {path}", path=removed) if removed else tr("The add-in is not installed."))


def _doctor(to: Path | None) -> int:
    from xl_kmeans.excel.setup.doctor import diagnose
    from xl_kmeans.sheet.cells.cell_values import text_width

    failed = []
    for check in diagnose(to):
        verdict = {True: tr("ok"), False: tr("PROBLEM"), None: tr("skipped")}[check.ok]
        show(
            verdict
            + " " * (9 - text_width(verdict))
            + tr("{heading}: {text}", heading=check.name, text=check.detail)
        )
        if check.ok is False:
            failed.append(check.name)
            show(f"{'':8} {check.remedy}")
    return _complain(tr("problems found: {checks}", checks=tr(", ").join(failed))) if failed else 0


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        _tune_process()
    prepare_streams()
    with stopping_cleanly():
        try:
            status = _run(arguments)
        except Stopped as stop:
            _complain(tr("interrupted") if stop.number == signal.SIGINT else tr("terminated"))
            return SIGNALLED + stop.number
    if not status and (cause := why_unprinted()):
        _complain(tr("the work is done, but its result cannot be printed: {cause}", cause=cause))
        return UNPRINTED
    return status


def _run(arguments: Sequence[str] | None) -> int:
    try:
        # On Windows click would expand wildcards and %NAMES% in every argument, even in a column's name.
        return _commands().main(arguments, "xl-kmeans", standalone_mode=False, windows_expand_args=False) or 0
    except KMeansError as error:
        return _complain(str(error))
    except OSError as error:
        return _complain(cause_of(error))


def _tune_process() -> None:
    """Settings that suit one short run, and that a library must not impose on its caller."""
    # Searching for cycles took a tenth of a small run, most of it during imports and on exit.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # Once glibc has freed a block this large, it reuses freed memory in place of asking for fresh pages.
    bytes(_REUSED_BLOCK_BYTES)


def _complain(message: str) -> int:
    show(f"xl-kmeans: {' '.join(message.splitlines())}", err=True)
    return BAD_INPUT


def _each_file(job: str, files: Sequence[str], output: str | None, as_json: bool, **options: Any) -> int:
    from xl_kmeans.files.commands import batch, file_commands
    from xl_kmeans.progress import progress
    from xl_kmeans.sheet.tables.question import Question

    work, status = getattr(file_commands, f"{job}_file"), 0
    with batch.planned(options.get("upload") or job, files, output) as tasks:
        several = len(tasks) > 1
        for number, task in enumerate(tasks, 1):
            label = tr("File {number} of {count}: ", number=number, count=len(tasks)) if several else ""
            try:
                with progress(label) as say:
                    result = task.run(work, progress=say, **options)
            except KMeansError as error:
                message = error.with_flags() if isinstance(error, Question) else str(error)
                status = _complain(f"{task.path}: {message}" if several else message)
                if as_json and several:
                    show(json.dumps({"input": str(task.path), "error": message}))
                continue
            with language_scope(result.language):
                lines = [*result.summary, tr("Wrote {path}", path=result.output)]
            if as_json:
                show(json.dumps({"input": str(task.path)} | result.to_dict(), allow_nan=False))
            else:
                show("\n  ".join([str(task.path), *lines]) if several else "\n".join(lines))
    return status
