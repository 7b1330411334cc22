"""Signals that end the command, as an exception, so that a half-written output is removed."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator

_STOPPING = [getattr(signal, it) for it in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, it)]


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


@contextlib.contextmanager
def stopping_cleanly() -> Iterator[None]:
    def stop(number: int, _: object) -> None:
        # A closing terminal may signal twice, and the second must not cut the cleaning up short.
        if not isinstance(sys.exception(), Stopped):
            raise Stopped(number)

    is_main = threading.current_thread() is threading.main_thread()  # no other may set a handler
    # A signal that the caller ignores, as nohup does, stays ignored.
    heeded = [it for it in _STOPPING if is_main and signal.getsignal(it) not in (signal.SIG_IGN, None)]
    before = {number: signal.signal(number, stop) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
