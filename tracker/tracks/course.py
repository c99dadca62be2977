"""Dead reckoning, for a face that cannot be seen."""

from typing import NamedTuple

# A head is not taken to keep its pace for longer than this.
_FARTHEST_MS = 1200.0


class Course(NamedTuple):
    """Where a face was, how it was moving in pixels a millisecond, and when."""

    centre: complex
    velocity: complex
    now_ms: float

    def reckon(self, now_ms: float) -> complex:
        return self.centre + self.velocity * min(now_ms - self.now_ms, _FARTHEST_MS)

    def rescaled(self, scale: float, shift: complex) -> "Course":
        return Course(shift + scale * self.centre, scale * self.velocity, self.now_ms)
