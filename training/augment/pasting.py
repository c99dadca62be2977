"""Putting a face into surroundings. A tight crop's own edge would tell where the face is."""

from typing import cast

import cv2
import numpy as np

from tracker.imaging.points import Pixels
from training.augment.chance import Chance
from training.augment.occluders import texture
from training.augment.warping import Affine, blend
from training.corpus import Corpus
from training.faces import LabelledFace, Source

_MASK_PX = 64
# A picture narrower than this many faces has no surroundings of its own.
_TIGHT_FACES = 1.7


def _soft_square(power: float, softness: float) -> Pixels:
    steps = np.abs(np.linspace(-1, 1, _MASK_PX)) ** power
    radius = (steps + steps[:, None]) ** (1 / power)
    return np.asarray(255 * np.clip((1 - radius) / softness, 0, 1), np.uint8)


_MASKS = [_soft_square(power, softness) for power in (2.6, 4, 8) for softness in (0.06, 0.12, 0.2)]


def is_tight(face: LabelledFace) -> bool:
    return len(face.planes) == 1 and face.planes.shape[2] < _TIGHT_FACES * face.placement.size


def fade_in(face: LabelledFace, affine: Affine, ground: Pixels, chance: Chance) -> Pixels:
    """Draw over `ground` in place, with the picture's edges and corners faded out."""
    if len(face.planes) == 2:
        return affine.over(face.planes[0], face.planes[1], ground)
    grey, side = face.planes[0], len(ground)
    x_scale, y_scale = (np.array(grey.shape[::-1]) / _MASK_PX * chance.uniform(1, 1.12)).tolist()
    middles = (_MASK_PX - 1) / 2 * (1 + 1j), complex(grey.shape[1] - 1, len(grey) - 1) / 2
    stretch = Affine.carrying(*middles, (x_scale + y_scale) / 2, (x_scale - y_scale) / 2)
    opacity = affine.after(stretch).picture(chance.choice(_MASKS), side, cv2.BORDER_CONSTANT)
    blend(ground, affine.picture(grey, side), opacity)
    return ground


class Surroundings:
    def __init__(self, corpus: Corpus, chance: Chance) -> None:
        self._chance, self._backgrounds = chance, corpus.backgrounds
        self._portraits = [f for f in corpus.training_faces() if f.labels["source"] == Source.PHOTO]

    def pattern(self, side: int) -> Pixels:
        return texture(self._chance.choice(self._backgrounds), self._chance, side)

    def show(self, face: LabelledFace, affine: Affine, side: int) -> Pixels:
        """The face in its own surroundings, in another person's, or against a scene."""
        chance = self._chance
        if len(face.planes) == 1 and chance.happens(0.25 if is_tight(face) else 0.75):
            return affine.picture(face.planes[0], side)
        if not (is_tight(face) and self._portraits and chance.happens(0.55)):
            return fade_in(face, affine, self.pattern(side), chance)
        return fade_in(face, affine, self.on_shoulders(face, affine, side), chance)

    def on_shoulders(
        self, face: LabelledFace, affine: Affine, side: int, host: LabelledFace | None = None
    ) -> Pixels:
        """Someone else's hair, neck and shoulders, where the face's own would be."""
        chance, (centre, axis) = self._chance, face.placement
        if not self._portraits:
            return self.pattern(side)
        host = host or chance.choice(self._portraits)
        along = axis / host.placement.axis * (1 + chance.offset(0.05))
        onto = Affine.carrying(host.placement.centre, centre + axis * chance.offset(0.03), along)
        figure = affine.after(onto).picture(host.planes[0], side)
        gain = _tone(face) / _tone(host) * chance.uniform(0.7, 1.1)
        return cast("Pixels", cv2.convertScaleAbs(figure, None, gain))


def _tone(face: LabelledFace) -> float:
    (x, y), reach = (int(v) for v in (face.placement.centre.real, face.placement.centre.imag)), 16
    return (
        cv2.mean(face.planes[0, max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach])[0]
        + 8
    )
