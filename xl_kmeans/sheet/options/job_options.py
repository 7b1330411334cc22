"""The options of each job, from what a user typed to the chosen values."""

import re
from collections.abc import Mapping
from dataclasses import fields
from typing import TypeVar

from xl_kmeans.core.base.messages import KMeansError, listed
from xl_kmeans.core.base.settings import ClusterSettings
from xl_kmeans.core.grading.grade_settings import GradeSettings
from xl_kmeans.sheet.cells.cell_values import cell_text
from xl_kmeans.sheet.options import parsing
from xl_kmeans.sheet.options.cluster_options import CLUSTER_OPTIONS
from xl_kmeans.sheet.options.grade_options import GRADE_OPTIONS
from xl_kmeans.sheet.options.option import Chosen
from xl_kmeans.sheet.options.table_options import TABLE_OPTIONS

Settings = TypeVar("Settings", ClusterSettings, GradeSettings)

# A semicolon inside quotes or braces, or before another number, belongs to the value.
_SETTING = re.compile(r'(?:"[^"]*"|\{[^}]*\}|[;；](?=\s*-?\d)|[^;；\n])+')

OPTIONS = {
    "grade": {option.name: option for option in GRADE_OPTIONS + TABLE_OPTIONS},
    "cluster": {option.name: option for option in CLUSTER_OPTIONS + TABLE_OPTIONS},
}


def read_options(raw: object) -> dict[str, object]:
    """The `options` argument as names and unparsed values.

    It is text such as `metric=manhattan; seed=3`, or rows with a name first and its values beside it.
    """
    if isinstance(raw, Mapping):
        return dict(raw)
    found: dict[str, object] = {}
    for row in parsing.as_rows(raw):
        filled = [cell for cell in row[1:] if not parsing.is_blank(cell)]
        first = cell_text(row[0]).replace("＝", "=") if row else ""
        if "=" in first or len(row) == 1:
            texts = [first, *map(cell_text, filled)]
            pairs = [_pair(part) for text in texts for part in _SETTING.findall(text) if part.strip()]
        else:
            pairs = [(first, filled[0] if len(filled) == 1 else filled)] if filled else []
        for typed, value in pairs:
            name = re.sub(r"[-\s]+", "_", typed.strip(" -:：").lower())
            if name in found:
                raise KMeansError("the option {name} is given twice; keep one", name=name)
            if not parsing.is_blank(value):
                found[name] = value
    return found


def typed_options(options: Mapping[str, object]) -> str:
    """The reverse of `read_options`, for values that are text."""
    return "; ".join(f"{name}={value}" for name, value in options.items())


def _pair(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise KMeansError(
            "the option {text!r} has no value; write options like missing=zero; seed=3", text=text.strip()
        )
    return name, value.strip()


def choose(job: str, given: Mapping[str, object]) -> Chosen:
    options = OPTIONS[job]
    chosen = {name: option.default for name, option in options.items()}
    for name, raw in given.items():
        if name not in options:
            known = listed(options, len(options))
            raise KMeansError("there is no option {name!r}; the options are {known}", name=name, known=known)
        chosen[name] = options[name].parse(raw)
    return {**chosen, "given": frozenset(name for name, raw in given.items() if not parsing.is_blank(raw))}


def shapes_the_fit(job: str, name: str) -> bool:
    """Whether a frozen model leaves no room for this option."""
    return name in OPTIONS[job] and not OPTIONS[job][name].reads_table


def settings_of(kind: type[Settings], chosen: Chosen) -> Settings:
    return kind(**{field.name: chosen[field.name] for field in fields(kind)})


def shown(value: object) -> str:
    """A parsed value as a user would type it."""
    if isinstance(value, tuple):
        return (" | " if value and isinstance(value[0], tuple) else ", ").join(map(shown, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.10g}" if isinstance(value, float) else str(value)
