"""When the waiting frames of a live video are tracked in turn, and when the newest wins."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

# Two frames often come close together with no overload.
_JITTER_FRAMES = 2
# More come after a large keyframe, and FFmpeg starts with half a second at once. A tracker that
# is quicker than the camera makes that good.
_BURST_FRAMES = 20
# Quicker means within this share of the time between frames, which counts as this long at most.
_QUICK_SHARE, _LONGEST_PERIOD_S = 0.9, 1 / 30


class Throughput:
    """How quickly a stream's frames have been getting their results."""

    def __init__(self) -> None:
        self._last_s = deque([0.0], maxlen=2)  # the shorter counts, so one slow keyframe does not

    def keeps_up_with(self, waiting: int, span_s: float) -> bool:
        """Whether these frames may be tracked in turn. If not, only the newest should be.

        `span_s` is from the first of them to the last, by the camera's clock.
        """
        if waiting <= _JITTER_FRAMES:
            return True
        period_s = min(span_s / (waiting - 1), _LONGEST_PERIOD_S) or _LONGEST_PERIOD_S
        return waiting <= _BURST_FRAMES and min(self._last_s) <= _QUICK_SHARE * period_s

    @contextmanager
    def timing(self) -> Iterator[None]:
        started_at = time.monotonic()
        yield
        self._last_s.append(time.monotonic() - started_at)
