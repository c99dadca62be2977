"""How slowly a caller may send."""

TOO_SLOW = "the data came too slowly; send it without pauses, or send a smaller image"
_MIN_BYTES_PER_S = 100_000


def pushed_back(due_at: float | None, size_bytes: int, now: float, timeout_s: float) -> float:
    """Data earns more time, though never more than one timeout from now."""
    latest = now + timeout_s
    return latest if due_at is None else min(due_at + size_bytes / _MIN_BYTES_PER_S, latest)
