"""A small network's look at a head and shoulders: is one there, where, and what is it like?

This is no face recognition. It only has to part one person from the neighbours for a few seconds.
"""

from typing import NamedTuple

from tracker.imaging.crops import cut_around
from tracker.imaging.network import Network
from tracker.imaging.placement import Placement
from tracker.imaging.points import Floats, Pixels

HEAD_CROP_PX, HEAD_FACE_PX = 56, 22
DESCRIPTOR_LENGTH = 48


class HeadView(NamedTuple):
    logit: float
    """That there is a head, seen from any side."""
    head: Placement
    """Where that head is. Its size is that of its face seen from the front."""
    descriptor: Floats
    """Of unit length."""


def view_head(network: Network, frame: Pixels, head: Placement) -> HeadView:
    crop = cut_around(frame, head.centre, head.axis / HEAD_FACE_PX, HEAD_CROP_PX)
    answer = network(crop.pixels.astype("float32"))
    logit, dx, dy, growth = answer[:4].tolist()
    found = Placement(head.centre + head.axis * complex(dx, dy), head.axis * 2**growth)
    return HeadView(logit, found, answer[4:])
