"""Getting the tracker's kernels ready before the port opens."""

import logging
import os
import subprocess
import sys
from contextlib import suppress

from numba.core.event import Event, Listener, install_listener

from tracker import Models, warm_up
from tracker.imaging.kernel import can_cache

logger = logging.getLogger(__name__)


def load_kernels(models: Models) -> None:
    """Compiling keeps 150 MB for good, so child processes do it, into numba's cache."""
    if not can_cache():
        logger.warning("compiling the tracker, as at every start: set a writable NUMBA_CACHE_DIR")
        warm_up(models)
        return
    with suppress(_NotCachedError), install_listener("numba:compile", _NoCompiling()):
        warm_up(models)
        return
    logger.info("compiling the tracker; only the first start does this")
    for child in [_compile(step) for step in ("warm_up", "warm_up_last_steps")]:
        child.wait()
    warm_up(models)


def _compile(step: str) -> subprocess.Popen[bytes]:
    # Without the garbage collector, compiling takes a sixth less time.
    program = f"import gc; from tracker.warm_up import {step}; gc.disable(); {step}()"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", program],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        stderr=subprocess.DEVNULL,  # whatever makes a child fail will show again in the parent
    )


class _NotCachedError(Exception):
    """numba was about to compile."""


class _NoCompiling(Listener):
    def on_start(self, event: Event) -> None:
        raise _NotCachedError

    def on_end(self, event: Event) -> None:
        pass
