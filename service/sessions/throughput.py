"""When the waiting frames of a live video are tracked in turn, and when the newest wins."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

# Two frames often come close together with no overload.
_JITTER_FRAMES = 2
# More come after a large keyframe, and FFmpeg starts with half a second at once. A tracker that
# is quicker than the camera makes that good.
_BURST_FRAMES, _QUICK_S = 20, 0.025


class Throughput:
    """How quickly a stream's frames have been getting their results."""

    def __init__(self) -> None:
        self._last_s = deque([0.0], maxlen=2)  # the shorter counts, so one slow keyframe does not

    def keeps_up_with(self, waiting: int) -> bool:
        """Whether these frames may be tracked in turn. If not, only the newest should be."""
        return waiting <= (_BURST_FRAMES if min(self._last_s) <= _QUICK_S else _JITTER_FRAMES)

    @contextmanager
    def timing(self) -> Iterator[None]:
        started_at = time.monotonic()
        yield
        self._last_s.append(time.monotonic() - started_at)
