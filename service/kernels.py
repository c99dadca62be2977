"""Getting the tracker's kernels ready before the port opens."""

import logging
import os
import subprocess
import sys
from contextlib import suppress

from numba.core.event import Event, Listener, install_listener

from service.cpus import usable_cpus
from tracker import Models, warm_up
from tracker.imaging.kernel import can_cache
from tracker.warm_up import MOST_SHARES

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
    shares = min(usable_cpus(), MOST_SHARES)
    for child in [_compile(share, shares) for share in range(shares)]:
        child.wait()
    warm_up(models)


def _compile(share: int, shares: int) -> subprocess.Popen[bytes]:
    # Without the garbage collector, compiling takes a sixth less time.
    program = (
        "import gc; gc.disable(); from tracker.warm_up import warm_up_share; "
        f"warm_up_share({share}, {shares})"
    )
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
