"""Ending a command on Ctrl-C or SIGTERM, wherever it has got to."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def on_stop(finish: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Within the block, a signal calls `finish` and exits with the status that shells expect.

    An exception would not do: imports and numba's compiler swallow it or turn it into another.
    """

    def stop(number: int, _: object) -> None:
        for each in _STOP_SIGNALS:  # An impatient second Ctrl-C must not spoil the outputs.
            signal.signal(each, signal.SIG_IGN)
        try:
            finish()
        finally:
            os._exit(128 + number)

    before = {each: signal.signal(each, stop) for each in _STOP_SIGNALS}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
