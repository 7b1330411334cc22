"""An option, declared once for the Python keyword, the `options` argument and the command's flag."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from xl_kmeans.core.base.messages import tr
from xl_kmeans.sheet.options import parsing

# Every option of a job, parsed, with the defaults filled in. Under `given` are the names of the others.
Chosen = Mapping[str, Any]


class Option(NamedTuple):
    name: str
    help: str
    parser: parsing.Parser | None = None  # without one, the value is one of `choices`
    choices: tuple[str, ...] = ()
    reads_table: bool = False  # it says how to read the rows, so it still applies under a frozen model
    names_columns: bool = False
    per_column: bool = False  # it has a value for each column used, in their order or by name
    default: object = None

    def parse(self, raw: object) -> Any:
        if parsing.is_blank(raw):
            return self.default
        return self.parser(raw, self.name) if self.parser else parsing.word(raw, self.name, self.choices)


def help_text(message: str, choices: tuple[str, ...]) -> str:
    text = tr(message)
    return tr("{help} One of {choices}.", help=text, choices=tr(", ").join(choices)) if choices else text


def whole(least: int, most: int) -> parsing.Parser:
    return parsing.between(least, most, whole=True)


def with_defaults(settings: object, options: Iterable[Option]) -> tuple[Option, ...]:
    """The options, each with the default that `settings` has under its name, if any."""
    return tuple(each._replace(default=getattr(settings, each.name, each.default)) for each in options)
