"""A bound on memory that many requests draw from."""

import threading

from service.problems import ProblemError

# The most that decoding and tracking a frame take at once, for each of its pixels.
BYTES_PER_PIXEL = 12

# Large claims may fill only this share, so that a few huge images cannot shut out all video.
LARGE_SHARE = 3 / 4
_SMALL_CLAIM_SHARE = 1 / 32


class Budget:
    def __init__(self, capacity_bytes: float, purpose: str) -> None:
        self.used_bytes = 0
        self._capacity_bytes = capacity_bytes
        self._purpose = purpose
        self._lock = threading.Lock()

    def resize(self, old_bytes: int, new_bytes: int) -> None:
        """Change the size of one claim, or refuse at once and change nothing."""
        is_small = new_bytes <= self._capacity_bytes * _SMALL_CLAIM_SHARE
        ceiling = self._capacity_bytes * (1 if is_small else LARGE_SHARE)
        with self._lock:
            used_bytes = self.used_bytes + new_bytes - old_bytes
            if new_bytes > old_bytes and used_bytes > ceiling:
                raise ProblemError(
                    503,
                    f"the memory for {self._purpose} is in use; "
                    "retry shortly, or send smaller images",
                )
            self.used_bytes = used_bytes


class Claim:
    """One holder's part of a budget, given back at the end of its `with` block."""

    __slots__ = ("_budget", "size_bytes")

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.size_bytes = 0

    def grow(self, extra_bytes: int) -> None:
        self._budget.resize(self.size_bytes, self.size_bytes + extra_bytes)
        self.size_bytes += extra_bytes

    def release(self) -> None:
        self._budget.resize(self.size_bytes, 0)
        self.size_bytes = 0

    def __enter__(self) -> "Claim":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
