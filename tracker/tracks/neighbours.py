"""What other heads nearby mean for a face: it may be hidden by them, or mistaken for them."""

from itertools import combinations

from tracker.detection.search import is_strong_alone
from tracker.imaging.placement import Placement
from tracker.tracks.track import Lead, Track

# A head within this many sizes of another is partly hidden by it, and looks like both.
_CROWDED = 1.3
# A head that went missing may come out again this many sizes from where it was expected.
_HIDING_REACH = 3.0


def in_view(leads: dict[Track, Lead]) -> dict[Track, Lead]:
    """As a face passes behind another, its fit may stay on that one's hair. Those are left out."""
    plain = [lead.head for lead in leads.values() if is_strong_alone(lead.fit)]
    return {t: it for t, it in leads.items() if it.head in plain or not is_behind(it.head, plain)}


def contested(leads: dict[Track, Lead]) -> set[Track]:
    """The tracks that have been led to the same face as another."""
    pairs = combinations(leads, 2)
    return {t for a, b in pairs if leads[a].head.coincides(leads[b].head) for t in (a, b)}


def is_behind(head: Placement, others: list[Placement]) -> bool:
    return any(other.covers(head) for other in others)


def is_crowded(head: Placement, track: Track, others: list[Track]) -> bool:
    return any(
        head.distance(other.motion.head) < _CROWDED for other in others if other is not track
    )


def may_be_one_of(head: Placement, absent: list[Track]) -> bool:
    return any(head.distance(track.motion.head) < _HIDING_REACH for track in absent)
