"""A line on the terminal that names the current stage of long work."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from xl_kmeans.cli_printing import show
from xl_kmeans.core.base.messages import tr
from xl_kmeans.sheet.cells.cell_values import text_width

QUIET_SECONDS = 2.0
TICK_SECONDS = 0.25


@contextmanager
def progress(label: str = "") -> Iterator[Callable[[str], None]]:
    """Yield a function that takes the name of each stage. Quick work and redirected output show nothing."""
    stages = [tr("Starting")]
    started = time.monotonic()
    done = threading.Event()

    def tick() -> None:
        width = 0
        pause = QUIET_SECONDS
        while not done.wait(pause):
            line = label + tr(
                "{stage} ... {seconds:.0f} s", stage=stages[-1], seconds=time.monotonic() - started
            )
            width = max(width, text_width(line))
            show("\r" + line + " " * (width - text_width(line)), err=True, end="")
            pause = TICK_SECONDS
        if width:
            show(f"\r{'':{width}}\r", err=True, end="")

    if not sys.stderr.isatty():
        yield stages.append
        return
    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield stages.append
    finally:
        done.set()
        ticker.join()
