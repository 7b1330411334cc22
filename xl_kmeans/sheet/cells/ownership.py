"""How a later run knows what an earlier one wrote, so that it replaces that and nothing else.

The defined names are scoped to the data sheet. Excel keeps them right when users insert rows or rename
sheets, and each class in a workbook keeps its own report.
"""

import itertools
import re
from collections.abc import Iterable, Mapping
from typing import Literal

from xl_kmeans.core.base.messages import in_every_language, tr_later
from xl_kmeans.sheet.cells.address import Area, bounding

RESULT_HEADINGS = {
    "grade": (tr_later("Average"), tr_later("Grade"), tr_later("Band")),
    "cluster": (tr_later("Cluster"), tr_later("Distance")),
}
JOBS = tuple(RESULT_HEADINGS)
MAIN_RESULT = {"grade": 1, "cluster": 0}  # its place among the headings
UPLOADED = tr_later("Curved grade")  # the item in a platform's gradebook
NOT_GRADED = tr_later("not graded")  # stands in place of a band

# What a defined name may mark besides a job's results and report:
#   result_N     the column of result N, which its name follows when the user moves or deletes it
#   kept_N       an earlier result column that is now the user's
#   form_N       the user's own column that `into` filled, with result N
#   seal_DIGEST  the results, with their digest as we wrote them; that of the settings follows
#   extra_DIGEST other values that took the place of a KMEANS_ formula, likewise; the function's name follows
#   range_0      the cells that the run was told to read
Mark = Literal["result", "kept", "form", "seal", "extra", "range"]
_MARKED = re.compile(
    rf"xl_kmeans_({'|'.join(JOBS)})_(result|kept|form|seal|extra|range)_([0-9a-f]+)(?:_\w+)?"
)
_NUMBERED = re.compile(r"(.*?)(?: \d+)?", re.DOTALL)


def results_name(job: str) -> str:
    """The defined name that covers the result columns, headings included."""
    return f"xl_kmeans_{job}_results"


def report_name(job: str) -> str:
    """The defined name that points at the first cell of the report sheet."""
    return f"xl_kmeans_{job}_report"


def argument_name(job: str, argument: str) -> str:
    """The defined name of the cells that a KMEANS_ formula read, once values have taken its place."""
    return f"xl_kmeans_{job}_argument_{argument}"


def mark_name(job: str, mark: Mark, number: int = 0) -> str:
    return f"xl_kmeans_{job}_{mark}_{number:x}"


def marked(names: Iterable[str], job: str, mark: Mark) -> dict[str, int]:
    """Those of the names that make this mark, each with its number."""
    matches = (match for match in map(_MARKED.fullmatch, names) if match)
    return {match[0]: int(match[3], 16) for match in matches if (match[1], match[2]) == (job, mark)}


def written_areas(own: Mapping[str, Area], job: str) -> list[Area]:
    """Among `Grid.own_results`, the job's result columns and the user's columns that `into` filled."""
    return [own[name] for name in (job, *marked(own, job, "form")) if name in own]


def own_areas(names: Mapping[str, Area]) -> dict[str, Area]:
    """`Grid.own_results`, from the defined names of a sheet that point at the sheet itself."""
    results = {job: names[results_name(job)] for job in JOBS if results_name(job) in names}
    columns = {job: [names[name] for name in marked(names, job, "result")] for job in JOBS}
    results |= {job: bounding(areas) for job, areas in columns.items() if areas}
    return results | {name: area for name, area in names.items() if _MARKED.fullmatch(name)}


def result_index(job: str, heading: object) -> int | None:
    """Which of the job's results a heading names, in any of our languages and with any number after it."""
    stem = _NUMBERED.fullmatch(heading.strip()) if isinstance(heading, str) else None
    ours = enumerate(RESULT_HEADINGS[job])
    return next((index for index, it in ours if stem and stem[1] in in_every_language(it)), None)


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """`wanted`, or `wanted 2` and so on. Excel ignores case in the names of sheets and table columns."""
    used = {name.casefold() for name in taken}
    numbered = (f"{wanted} {number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([wanted], numbered) if name.casefold() not in used)
