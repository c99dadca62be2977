"""Hands, books and other things held in front of a face."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from tracker.imaging.points import Pixels, as_pairs
from training.augment.chance import Chance
from training.augment.warping import Affine, blend
from training.data import Scene

_SQUARE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
_CIRCLE = np.exp(2j * np.pi * np.arange(14) / 14)


def cut_out(photo: Pixels) -> tuple[Pixels, Pixels]:
    """The grey picture and opacity of a skin-coloured thing on a plain, colourless ground."""
    redness = cv2.GaussianBlur(cv2.cvtColor(photo, cv2.COLOR_BGR2YCrCb)[..., 1], (3, 3), 0)
    _, opacity = cv2.threshold(redness, 0, 255, cv2.THRESH_OTSU)
    grey = cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)
    return cast("Pixels", grey), cast("Pixels", cv2.blur(opacity, (2, 2)))


def texture(scene: Scene, chance: Chance, side: int) -> Pixels:
    height, width = scene.grey.shape
    spot = complex(chance.uniform(0.2, 0.8) * width, chance.uniform(0.2, 0.8) * height)
    along = chance.turn(30) * chance.log_uniform(0.7, 4)
    return Affine.carrying(spot, side / 2 * (1 + 1j), along).picture(scene.grey, side)


class Occluders:
    def __init__(self, hands: Sequence[Pixels], backgrounds: Sequence[Scene]) -> None:
        self._hands = [cut_out(photo) for photo in hands]
        self._backgrounds = backgrounds

    def cover(self, image: Pixels, chance: Chance, centre: complex, face_px: float) -> Pixels:
        """Cover part of the face in place, and return the cover's opacity."""
        spot = centre + face_px * (chance.turn() * chance.uniform(0.1, 0.6) + 0.08j)
        is_hand = self._hands and chance.happens(0.45)
        figure, opacity = (self._hand if is_hand else self._thing)(image, chance, spot, face_px)
        blend(image, figure, opacity)
        return opacity

    def _hand(
        self, image: Pixels, chance: Chance, spot: complex, face_px: float
    ) -> tuple[Pixels, Pixels]:
        grey, opacity = chance.choice(self._hands)
        along = chance.turn(110) * face_px * chance.uniform(0.9, 1.8) / len(grey)
        affine = Affine.carrying(complex(*grey.shape[::-1]) / 2, spot, along)
        side = len(image)
        skin = cv2.mean(image[side // 3 : -side // 3, side // 3 : -side // 3])[0]
        gain = chance.uniform(0.7, 1.35) * skin / max(cv2.mean(grey, opacity)[0], 1)
        figure = cv2.convertScaleAbs(affine.picture(grey, side), alpha=gain)
        return cast("Pixels", figure), affine.picture(opacity, side, cv2.BORDER_CONSTANT)

    def _thing(
        self, image: Pixels, chance: Chance, spot: complex, face_px: float
    ) -> tuple[Pixels, Pixels]:
        outline = _SQUARE if chance.happens(0.55) else _CIRCLE * 1.2
        half = face_px * complex(chance.uniform(0.12, 0.7), chance.uniform(0.06, 0.4))
        corners = (outline.real * half.real + 1j * outline.imag * half.imag) * chance.turn() + spot
        opacity = np.zeros_like(image)
        cv2.fillConvexPoly(opacity, as_pairs(corners).astype(np.int32), (255,), cv2.LINE_AA)
        pattern = texture(chance.choice(self._backgrounds), chance, len(image))
        contrast = chance.uniform(0.05, 1.3)
        level = chance.uniform(0, 255) * (1 - contrast)
        return cast("Pixels", cv2.convertScaleAbs(pattern, None, contrast, level)), opacity
