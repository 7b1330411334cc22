"""Finds the messages in the package's source."""

import ast
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).resolve().parent.parent / "xl_kmeans"
_TAKE_A_MESSAGE = ("tr", "tr_later", "KMeansError")
# These take a message and its values in the same way.
_SUBCLASSES = dict.fromkeys(("DamagedError", "LostSettings", "UnknownColumn"), "KMeansError")


class MessageUse(NamedTuple):
    place: str
    function: str
    argument: ast.expr  # the message, or for `counted` its noun
    values: list[str | None]  # the names given to it; None stands for `**values`
    context: str | None = None


@functools.cache
def message_uses() -> list[MessageUse]:
    return list(_uses())


def _uses() -> Iterator[MessageUse]:
    for path in sorted(PACKAGE.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.args:
                place = f"{path.relative_to(PACKAGE).as_posix()}:{node.lineno}"
                name = _SUBCLASSES.get(node.func.id, node.func.id)
                if name in _TAKE_A_MESSAGE:
                    yield MessageUse(place, name, node.args[0], [keyword.arg for keyword in node.keywords])
                elif name == "counted":
                    yield MessageUse(place, name, node.args[1], [])
                elif name == "tr_as":
                    yield MessageUse(place, name, node.args[1], [], ast.literal_eval(node.args[0]))
