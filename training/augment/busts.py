"""Portraits cut out of their backdrops, and turned away."""

import math
from typing import cast

import cv2
import numpy as np

from tracker.imaging.placement import Placement
from tracker.imaging.points import Pixels
from training.augment.chance import Chance
from training.augment.warping import Affine, blend
from training.faces import LabelledFace

_BUST_PX, _BUST_FACE_PX = 96, 24


def draw_outline(chance: Chance) -> Pixels:
    """The opacity of a head with some hair, a neck and shoulders."""
    opacity, middle = np.zeros((_BUST_PX, _BUST_PX), np.uint8), _BUST_PX / 2

    def oval(x: float, y: float, width: float, height: float, degrees: float = 0) -> None:
        centre = middle + _BUST_FACE_PX * x, middle + _BUST_FACE_PX * y
        sides = _BUST_FACE_PX * width, _BUST_FACE_PX * height
        cv2.ellipse(opacity, (centre, sides, degrees), (255,), cv2.FILLED)

    oval(0, -0.25, chance.uniform(1.1, 1.45), chance.uniform(1.55, 1.8))
    oval(0, 0.5, chance.log_uniform(0.6, 1.5), 1.6)
    oval(chance.gauss(0, 0.3), 1.9, chance.uniform(1.8, 3.4), 2.3, chance.gauss(0, 15))
    return cast("Pixels", cv2.GaussianBlur(opacity, (0, 0), chance.uniform(0.5, 1.2)))


def onto_head(head: Placement) -> Affine:
    """From an outline to the picture that holds this head."""
    return Affine.carrying((_BUST_PX - 1) / 2 * (1 + 1j), head.centre, head.axis / _BUST_FACE_PX)


def from_behind(portrait: LabelledFace, chance: Chance) -> LabelledFace:
    """The portrait with its own hair drawn over its face: a real head, turned away."""
    grey, (centre, axis) = portrait.planes[0], portrait.placement
    stretch = chance.uniform(5, 12), chance.uniform(1.3, 2.2)
    along, across = (stretch[1] + stretch[0]) / 2, (stretch[1] - stretch[0]) / 2
    hair = Affine.carrying(centre - chance.uniform(0.9, 1.05) * 1j * axis, centre, along, across)
    length, width = chance.uniform(0.55, 1.25), chance.uniform(1.1, 1.45)
    # Half turned away, it still shows a cheek and an ear.
    aside = math.copysign(0.25, chance.gauss(0, 1)) * chance.happens(0.35)
    middle, opacity = centre + (aside + (length - 0.95) * 1j) * axis, np.zeros_like(grey)
    oval = (middle.real, middle.imag), (width * abs(axis), 2 * length * abs(axis)), 0.0
    cv2.ellipse(opacity, oval, (255,), cv2.FILLED)
    covered, drawn = grey.copy(), hair.onto(grey, grey.copy())
    # A neck hides what the hair does not.
    neck = (centre.real, centre.imag + 0.3 * abs(axis)), (0.75 * abs(axis), 0.75 * abs(axis)), 0.0
    cheek = centre + 0.25 * axis
    tone = float(grey[int(cheek.imag) % len(grey), int(cheek.real) % grey.shape[1]])
    cv2.ellipse(covered, neck, (tone * chance.uniform(0.6, 1),), cv2.FILLED)
    blend(covered, drawn, cast("Pixels", cv2.blur(opacity, (9, 9))))
    return LabelledFace(covered[None], portrait.labels)
