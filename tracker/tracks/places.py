"""Who is reported when there are more faces than `max_faces`."""

import math
from collections.abc import Sequence
from typing import Protocol

# A face this many times as large as another takes its place, once it has stayed so long.
MUCH_LARGER, _STAY_MS = 1.6, 500.0
# A face that has just gone keeps its place this long, so that one bad frame does not give it to
# a bystander. One that the caller chose keeps it longer.
_RESERVED_MS, _RESERVED_IF_CHOSEN_MS = 200.0, 2000.0


class Contender(Protocol):
    id: int
    """0 for a face that has never had a place."""
    chosen: int
    """Above 0 if the caller chose the face, and higher for a later choice."""
    first_seen_ms: float

    @property
    def size(self) -> float: ...


def is_reserved(absent: Contender, absent_ms: float, is_cut: bool) -> bool:
    if absent.chosen:
        return absent_ms < _RESERVED_IF_CHOSEN_MS
    return absent_ms < _RESERVED_MS and not is_cut


def outranks(waiting: Contender, holder: Contender, now_ms: float) -> bool:
    if waiting.chosen or holder.chosen:
        return waiting.chosen > holder.chosen
    if waiting.size > MUCH_LARGER * holder.size:
        return 0 < waiting.id < holder.id or now_ms - waiting.first_seen_ms >= _STAY_MS
    # Someone who returns gets their place back.
    return 0 < waiting.id < holder.id and holder.size <= MUCH_LARGER * waiting.size


def by_claim(contender: Contender) -> tuple[float, ...]:
    """A key that sorts the best claim to a free place first."""
    return -contender.chosen, contender.id or math.inf, -contender.size


def by_worth(contender: Contender) -> tuple[float, ...]:
    """A key that sorts the last to be dropped first."""
    return -contender.chosen, -contender.size


def smallest_rival_px(holders: Sequence[Contender], absent: Sequence[Contender]) -> float:
    """The least size of a face that could take one of these places."""
    sizes = [MUCH_LARGER * holder.size for holder in holders if not holder.chosen]
    for returner in absent:
        if any(outranks(returner, holder, -math.inf) for holder in holders):
            sizes.append(returner.size / MUCH_LARGER)
    return min(sizes, default=math.inf)
