"""The states of a track, and the one function that moves it between them."""

from enum import Enum, IntEnum


class State(Enum):
    TENTATIVE = "tentative"
    """A face that is known, but has had no place and has no id."""
    TRACKED = "tracked"
    COASTING = "coasting"
    LOST = "lost"
    """Not reported, but the face gets its id back once it is found and has a place."""
    ENDED = "ended"


REPORTED = (State.TRACKED, State.COASTING)


class Evidence(IntEnum):
    """What one frame shows of a track's face."""

    NOTHING = 0
    HEAD = 1
    """A head is in the box, but no face."""
    FACE = 2
    """A face, on which no landmarks hold."""
    LANDMARKS = 3


# How long a face that is not seen stays known: without an id, and with one.
TENTATIVE_MS, LOST_MS = 1000.0, 10_000.0
# How long a box coasts on a head after the last sight of its face.
FACELESS_MS = 4000.0


def transition(state: State, evidence: Evidence, has_place: bool, faceless_ms: float) -> State:
    """`has_place` is whether it may be reported; `faceless_ms` how long ago its face was seen."""
    if state is State.ENDED:
        raise ValueError("expected a live track, but got one that has ended")
    if has_place and evidence is Evidence.LANDMARKS:
        return State.TRACKED
    if has_place and evidence is Evidence.FACE:
        return State.COASTING
    if has_place and evidence is Evidence.HEAD and faceless_ms <= FACELESS_MS:
        return State.COASTING
    if state in REPORTED:
        return State.LOST
    patience_ms = TENTATIVE_MS if state is State.TENTATIVE else LOST_MS
    return state if faceless_ms <= patience_ms else State.ENDED
