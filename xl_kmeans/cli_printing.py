"""All that the command prints. A stream that takes no more never stops the work."""

import errno
import io
import os
import sys

import click

from xl_kmeans.core.base.messages import cause_of


class _LostStream(io.StringIO):
    """Takes the place of a stream that failed, or Python would try it again, and complain, as it exits."""

    def __init__(self, error: OSError) -> None:
        super().__init__()
        self.cause = cause_of(error)


def prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # it was closed before the start
            setattr(sys, name, _LostStream(OSError(errno.EBADF, os.strerror(errno.EBADF))))
        elif isinstance(stream, io.TextIOWrapper):
            # Not every console can show Chinese. A pipe on Windows would get the system's code page.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def show(text: str, err: bool = False, end: str = "\n") -> None:
    try:
        click.echo(text + end, nl=False, err=err)
    except OSError as error:
        setattr(sys, "stderr" if err else "stdout", _LostStream(error))


def show_and_exit(context: click.Context, text: str) -> None:
    """For --help and --version, whose stock callbacks print by themselves."""
    show(text)
    context.exit()


def why_unprinted() -> str | None:
    """The cause, if standard output did not take all that was shown."""
    return sys.stdout.cause if isinstance(sys.stdout, _LostStream) else None
