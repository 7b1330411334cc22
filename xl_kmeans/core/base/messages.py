"""Every text that a user reads is a gettext message with named values, such as `row {row} is empty`."""

import errno
import functools
import itertools
from collections.abc import Collection, Iterable

from xl_kmeans.core.base.language import LANGUAGES, catalog, current_language


def tr(message: str, /, **values: object) -> str:
    """The message in the current language, with its values filled in."""
    text = catalog(current_language()).gettext(message)
    return text.format(**values) if values else text


def tr_as(context: str, message: str) -> str:
    """A message with several meanings, such as `Grade`. The context tells the translator which this is."""
    return catalog(current_language()).pgettext(context, message)


def tr_later(message: str) -> str:
    """Marks a constant as a message. Whoever shows it passes it to `tr`."""
    return message


@functools.cache
def in_every_language(message: str) -> tuple[str, ...]:
    """For recognising what an earlier run wrote, whatever its language was."""
    return tuple(dict.fromkeys(catalog(language).gettext(message) for language in LANGUAGES))


class KMeansError(ValueError):
    """Bad input. The message is one line that names the cause and, where there is one, the remedy."""

    def __init__(self, message: str, /, **values: object) -> None:
        super().__init__(tr(message, **values))


def counted(count: int, noun: str) -> str:
    """`1 row`, `2,000 rows`. Each noun is a message with a plural."""
    return catalog(current_language()).ngettext(*counted_forms(noun), count).format(count=count)


def counted_forms(noun: str) -> tuple[str, str]:
    return f"{{count:,}} {noun}", f"{{count:,}} {noun}s"


def listed(items: Collection[object], most: int = 12) -> str:
    """`A, B, C`, or `A, B and 40 more` past `most` items."""
    if not len(items):
        return ""
    texts, comma = [str(item) for item in itertools.islice(items, most)], tr(", ")
    if any(comma in text for text in texts):
        comma = tr_as("between items that hold the usual comma", ", ")
    shown = comma.join(texts)
    return (
        shown if len(items) <= most else tr("{shown} and {more:,} more", shown=shown, more=len(items) - most)
    )


def paragraph(sentences: Iterable[str]) -> str:
    """The sentences joined by spaces, but with none after a full-width stop."""
    return "".join(it if it.endswith("。") else f"{it} " for it in sentences if it).rstrip()


def cause_of(error: OSError) -> str:
    """The system's own words for an error are English on any machine."""
    usual: dict[int | None, str] = {
        errno.EACCES: tr("permission denied"),
        errno.EEXIST: tr("file exists"),
        errno.ENAMETOOLONG: tr("file name too long"),
        errno.ENOENT: tr("no such file or directory"),
        errno.ENOSPC: tr("no space left on device"),
        errno.ENOTDIR: tr("not a directory"),
        errno.EPIPE: tr("broken pipe"),
        errno.EROFS: tr("read-only file system"),
    }
    return usual.get(error.errno) or (error.strerror or str(error)).lower()
