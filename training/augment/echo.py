"""Making a sample costs as much as learning from it, so each is used twice."""

from collections import deque
from collections.abc import Callable

# A sample's mirror image comes this many samples after it, and so in another batch.
_DELAY = 3000


class Echo[Sample]:
    def __init__(self, make: Callable[[], Sample], mirror: Callable[[Sample], Sample]) -> None:
        self._make, self._mirror = make, mirror
        self._waiting: deque[Sample] = deque()

    def draw(self) -> Sample:
        if len(self._waiting) > _DELAY:
            return self._mirror(self._waiting.popleft())
        self._waiting.append(self._make())
        return self._waiting[-1]
