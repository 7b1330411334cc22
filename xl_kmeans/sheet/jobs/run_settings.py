"""The settings of a run: those given, over those of the earlier run, over those in settings cells."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

from xl_kmeans.core.base.messages import KMeansError, listed, tr, tr_later
from xl_kmeans.sheet.cells.address import Area
from xl_kmeans.sheet.cells.cell_values import Rows
from xl_kmeans.sheet.cells.grid import Grid
from xl_kmeans.sheet.cells.ownership import mark_name, marked
from xl_kmeans.sheet.fits.analysis import Analysis
from xl_kmeans.sheet.fits.earlier_model import options_behind, plan_fit
from xl_kmeans.sheet.fits.model_table import holds_model, read_model
from xl_kmeans.sheet.jobs.followed_columns import (
    Followed,
    Read,
    by_heading,
    depends_on_layout,
    follow,
    layout_of,
    span_given,
    span_kept,
    with_span,
)
from xl_kmeans.sheet.jobs.forms import FormColumn, form_columns, into_by_heading, without_forms
from xl_kmeans.sheet.jobs.printing import short_address
from xl_kmeans.sheet.jobs.remembered import (
    is_same_table,
    layout_of_report,
    options_text,
    remembered_options,
    settings_of_report,
    storable,
)
from xl_kmeans.sheet.jobs.run_record import EarlierReport, Layout, RunRecord
from xl_kmeans.sheet.jobs.unrecorded_settings import without_likely_defaults
from xl_kmeans.sheet.options.job_options import OPTIONS, shapes_the_fit
from xl_kmeans.sheet.options.parsing import is_blank, switch
from xl_kmeans.sheet.tables.question import Question, name_list
from xl_kmeans.sheet.tables.read_table import read_table
from xl_kmeans.sheet.tables.table import Table

_REMEMBERED = tr_later("Settings kept from the earlier run: {settings}. The option fresh drops them.")
_MAY_BE_REMEMBERED = tr_later(
    "{error} (the earlier run's {settings} still applies; the option fresh drops it)"
)
_STILL_FROZEN = tr_later("The earlier run's frozen model still applies. The option fresh fits a new one.")


def asks_afresh(options: Mapping[str, object]) -> bool:
    return not is_blank(fresh := options.get("fresh")) and switch(fresh, "fresh")


class RunSettings:
    """An option given as a blank drops the earlier run's value. See `run_job` for the arguments."""

    def __init__(
        self,
        job: str,
        grid: Grid,
        options: Mapping[str, object],
        *,
        within: Area | None,
        around: tuple[int, int] | None,
        report: EarlierReport | None,
        model: Rows | None = None,
        stated: Mapping[str, object] | None = None,
        refits: bool = False,
    ) -> None:
        self._job, self._grid, self._around = job, grid, around
        self.report = report if report and is_same_table(job, grid, report, within, around) else None
        self.within, self.model, self.stated = within, model, stated or {}
        self._given = {name: raw for name, raw in options.items() if name not in ("fresh", "range")}
        self._earlier = earlier = None if asks_afresh(options) else self.report
        self._stays_frozen = model is None and not refits and self._keeps_its_model()
        if earlier and self._stays_frozen:
            self.model, self.stated = earlier.grid.rows(), {}
            self._given = {name: raw for name, raw in self._given.items() if not shapes_the_fit(job, name)}
        self._defaults = self._remembered(earlier) if earlier else {}
        if earlier and stated is not None and not self._stays_frozen:
            # The settings cells count, unless the last run overruled one that has not been edited since.
            now, then = storable(self.stated), earlier.record.stated if earlier.record else {}
            self._defaults = {
                name: raw for name, raw in self._defaults.items() if then.get(name) == now.get(name) != raw
            }
        self._range: dict[str, object] = {}
        if earlier and within is None and (area := grid.own_results.get(mark_name(job, "range"))):
            self.within, self._range = area, {"range": short_address(area)}
        # The settings behind the model, from which a later refit starts.
        self._lent = {} if self.model is None else self._settings_of_model(self.model)
        # The caller then expects other results. An answer about how to read the table is no such sign.
        chooses = any(name == "columns" or shapes_the_fit(job, name) for name in self._given)
        self.asks_for_a_fit = chooses or asks_afresh(options) or model is not None

    @property
    def options(self) -> dict[str, object]:
        """All that apply, `into` among them."""
        return self._merged(self._defaults)

    @property
    def fit_options(self) -> dict[str, object]:
        return {name: raw for name, raw in self.options.items() if name != "into"}

    @property
    def notes(self) -> list[str]:
        notes = [tr(_REMEMBERED, settings=text)] if (text := self._defaults_text) else []
        return [*notes, tr(_STILL_FROZEN)] if self._stays_frozen else notes

    def reader(self) -> tuple[list[FormColumn], Read]:
        """The columns that `into` names, and the means to read the table without them."""
        forms = form_columns(self._job, self._grid, self.options.get("into"), self.within)
        grid = without_forms(self._grid, forms)
        return forms, lru_cache(1)(partial(read_table, grid, within=self.within, around=self._around))

    def follow_columns(self, forms: list[FormColumn], read: Read) -> Followed:
        """Bring the earlier run's settings up to date with the table, and drop those that cannot be."""
        if not self._earlier:
            return Followed({})
        then = layout_of_report(self._job, self._earlier)
        found = follow(self._job, self._defaults, then, read, self._table)
        if found.lost and self._earlier.record is None:
            found = follow(self._job, without_likely_defaults(self._defaults), then, read, self._table)
        own = self._grid.own_results
        filled = {at: own[name].left for name, at in marked(own, self._job, "form").items()}
        if "into" in found.options and any(
            filled.get(it.result, it.cells.left) != it.cells.left for it in forms
        ):
            del found.options["into"]
            problem = KMeansError("the column that into filled has moved or was renamed; give into again")
            found = Followed(found.options, (*found.lost, "into"), found.problem or problem)
        self._defaults = found.options
        return found if found.problem else found._replace(problem=self._check_stated(then, read))

    def record(self, analysis: Analysis[Any]) -> RunRecord:
        job, table, options = self._job, analysis.table, self.options
        if self.model is not None and analysis.chosen.get("excused"):
            options["excused"] = name_list(analysis.chosen["excused"])
        if "into" in options:
            options["into"] = into_by_heading(job, self._grid, options["into"], self.within)
        if "full_marks" in self._lent:  # this table may state others
            options.setdefault("full_marks", list(table.full_marks))
        span = span_given(job, options, table)
        if self._earlier and "columns" in self._defaults:
            span = span_kept(layout_of_report(job, self._earlier), table)
        options = storable(self._lent | by_heading(job, options, table))
        layout = layout_of(job, options, table)
        return RunRecord(
            options,
            stated=storable(self.stated),
            is_frozen=self.model is not None,
            lent=[it for it in self._lent if it not in self.options and not shapes_the_fit(job, it)],
            # A value for each row was given for the rows of the model's own table.
            layout=with_span(layout, span, table) if self.model is None else layout._replace(order=-1),
        )

    def digest(self, table: Table) -> int:
        """The same for two runs on a table only if they had the same settings."""
        options = {name: raw for name, raw in self.fit_options.items() if name != "language"}
        names = table.names if any(depends_on_layout(self._job, *it) for it in options.items()) else ()
        text = json.dumps([storable(options), names, self.model is None], sort_keys=True)
        return zlib.crc32(text.encode())

    @contextmanager
    def naming_defaults(self) -> Iterator[None]:
        """Add the remembered settings to a refusal, since one of them may be its cause."""
        try:
            yield
        except KMeansError as error:
            if isinstance(error, Question) or not (settings := self._defaults_text):
                raise
            raise KMeansError(_MAY_BE_REMEMBERED, error=error, settings=settings) from None

    @property
    def _defaults_text(self) -> str:
        return options_text(self._defaults | self._range)

    def _table(self, read: Read, defaults: Mapping[str, object]) -> Table:
        options = {name: raw for name, raw in self._merged(defaults).items() if name != "into"}
        if self.model is None:
            return read(plan_fit(self._job, options)[1])
        return read_model(self.model, self._job).table(read, options)

    def _merged(self, defaults: Mapping[str, object]) -> dict[str, object]:
        # A curve that was stored without its excused words has them in its report's record.
        excused = {name: raw for name, raw in self._lent.items() if name == "excused"}
        merged = {**excused, **self.stated, **defaults, **self._given}
        return {name: raw for name, raw in merged.items() if not is_blank(raw)}

    def _check_stated(self, then: Layout, read: Read) -> KMeansError | None:
        """A list in a settings cell that nobody has edited is still in the earlier order of the columns."""
        before = self._earlier.record.stated if self._earlier and self._earlier.record else {}
        kept = {
            name: raw
            for name, raw in storable(self.stated).items()
            if OPTIONS[self._job][name].per_column
            and before.get(name) == raw
            and name not in self._given | self._defaults
        }
        found = follow(self._job, kept, then, read, lambda read, _: self._table(read, self._defaults))
        parse = {name: OPTIONS[self._job][name].parse for name in kept}
        moved = {n: str(it) for n, it in found.options.items() if parse[n](it) != parse[n](kept[n])}
        doubt = tr(
            "the columns have moved, but the settings cells still give {options} in the old order",
            options=listed(moved),
        )
        return Question([doubt], moved) if moved else None

    def _keeps_its_model(self) -> bool:
        """Published results must not move on a later run, unless it asks for another fit."""
        report = self._earlier
        if not (report and report.record and report.record.is_frozen):
            return False
        known, then = OPTIONS[self._job], report.record.options
        asked = {name: raw for name, raw in self._given.items() if shapes_the_fit(self._job, name)}
        is_same = all(
            known[name].parse(raw) == known[name].parse(then.get(name)) for name, raw in asked.items()
        )
        return is_same and holds_model(report.grid.rows(), self._job)

    def _remembered(self, report: EarlierReport) -> dict[str, object]:
        """The earlier run's settings that this run does not overrule."""
        job, record = self._job, report.record
        found = {
            n: raw for n, raw in remembered_options(job, self._grid, report).items() if n not in self._given
        }
        if found.pop("like", None) and holds_model(rows := report.grid.rows(), job):
            if "k" in self._given:
                found = {n: raw for n, raw in options_behind(rows).items() if n not in self._given} | found
            else:
                found["like"] = rows
        if self.model is None:
            return found
        if not self._stays_frozen:
            found.pop("columns", None)  # they would be paired by position with another model's
        lent = record.lent if record else ("missing", "full_marks")  # those that its own model shows
        return {
            name: raw for name, raw in found.items() if not shapes_the_fit(job, name) and name not in lent
        }

    def _settings_of_model(self, model: Rows) -> dict[str, object]:
        found = settings_of_report(self._job, EarlierReport(Grid.from_rows(model)))
        overruled = {name for name in self._given if not shapes_the_fit(self._job, name)}
        return {name: raw for name, raw in found.items() if name in OPTIONS[self._job].keys() - overruled}


def offered_options(
    job: str, grid: Grid, report: EarlierReport, within: Area | None, around: tuple[int, int] | None
) -> dict[str, object]:
    """The earlier run's settings as they would be given for the table as it is now.

    Those that cannot follow their columns are left out, so that the run asks for them.
    """
    found = remembered_options(job, grid, report, within=within, around=around)
    settings = RunSettings(job, grid, {}, within=within, around=around, report=report, refits=True)
    try:
        followed = settings.follow_columns(*settings.reader()).options
    except KMeansError:  # the run will say why
        per_column = [name for name, option in OPTIONS[job].items() if option.per_column]
        followed = {name: raw for name, raw in found.items() if name not in per_column}
    lent = report.record.lent if report.record else ()
    return {name: raw for name, raw in followed.items() if name not in lent}
