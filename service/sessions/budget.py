"""A bound on memory that many requests draw from."""

import threading

from service.problems import ProblemError

# The most that decoding and tracking a frame take at once, for each of its pixels. Formats other
# than JPEG and raw pixels pass through more copies, and colour floats through larger ones.
BYTES_PER_PIXEL, BYTES_PER_COPIED_PIXEL, BYTES_PER_FLOAT_PIXEL = 12, 20, 40

# Large claims may fill only this share, so that a few huge images cannot shut out all video.
LARGE_SHARE = 3 / 4
_SMALL_CLAIM_SHARE = 1 / 32


class Budget:
    def __init__(self, capacity_bytes: float, purpose: str) -> None:
        self.used_bytes = 0
        self.large_share_bytes = capacity_bytes * LARGE_SHARE
        self._large_bytes = 0
        self._capacity_bytes = capacity_bytes
        self._purpose = purpose
        self._lock = threading.Lock()

    def resize(self, old_bytes: int, new_bytes: int) -> None:
        """Change the size of one claim, or refuse at once and change nothing."""
        with self._lock:
            used_bytes = self.used_bytes + new_bytes - old_bytes
            large_bytes = self._large_bytes + self._if_large(new_bytes) - self._if_large(old_bytes)
            if used_bytes > self._capacity_bytes or large_bytes > self.large_share_bytes:
                raise self._refusal(new_bytes)
            self.used_bytes, self._large_bytes = used_bytes, large_bytes

    def _if_large(self, size_bytes: int) -> int:
        return size_bytes if size_bytes > self._capacity_bytes * _SMALL_CLAIM_SHARE else 0

    def _refusal(self, size_bytes: int) -> ProblemError:
        memory = f"memory for {self._purpose}"
        if size_bytes > self.large_share_bytes:
            return ProblemError(
                413, f"the image needs too much {memory}; send it smaller, or as JPEG"
            )
        return ProblemError(503, f"the {memory} is in use; retry shortly, or send smaller images")


class Share:
    """What one session, or one kind of holder, draws from a budget. It leaves room for the rest."""

    def __init__(self, budget: Budget, refusal: str, status: int) -> None:
        self._budget = budget
        self._refusal = status, refusal
        self._used_bytes = 0
        self._lock = threading.Lock()

    def resize(self, old_bytes: int, new_bytes: int) -> None:
        with self._lock:
            used_bytes = self._used_bytes + new_bytes - old_bytes
            if used_bytes > self._budget.large_share_bytes:
                raise ProblemError(*self._refusal)
            self._budget.resize(old_bytes, new_bytes)
            self._used_bytes = used_bytes


class Claim:
    """One holder's part of a budget, given back at the end of its `with` block."""

    __slots__ = ("_budget", "size_bytes")

    def __init__(self, budget: Budget | Share) -> None:
        self._budget = budget
        self.size_bytes = 0

    def resize(self, size_bytes: int) -> None:
        self._budget.resize(self.size_bytes, size_bytes)
        self.size_bytes = size_bytes

    def grow(self, extra_bytes: int) -> None:
        self.resize(self.size_bytes + extra_bytes)

    def __enter__(self) -> Claim:
        return self

    def __exit__(self, *_: object) -> None:
        self.resize(0)
