"""Face crops as the tracker meets them: placed a little wrongly, covered and degraded."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.expression_names import MIRRORED_EXPRESSIONS
from tracker.imaging.placement import Placement
from tracker.imaging.points import MIRRORED, Doubles, Pixels, Shape, mirrored
from tracker.imaging.rotations import MIRROR, rolled
from tracker.landmarks.sdm.face_crop import CROP_CENTRE, CROP_PX, FACE_PX
from training.augment.camera import degrade
from training.augment.chance import Chance
from training.augment.mouths import push_lips, show_tongue
from training.augment.occluders import Occluders
from training.augment.pasting import Surroundings
from training.augment.warping import Affine
from training.augment.wearables import grow_beard, wear_dark_glasses, wear_mask
from training.corpus import Corpus, Mixture
from training.faces import Source

# Leaves a face of about 18 px.
_WORST_BLUR_PX = 5.0
# How often each source is drawn for the models of the whole face.
WHOLE_FACE_SHARES = {
    Source.EXACT: 0.4,
    Source.CROP: 0.44,
    Source.PHOTO: 0.14,
    Source.STUDENT: 0.09,
    Source.GRIMACE: 0.15,
    Source.POSED: 0.18,
}


class FaceCrop(NamedTuple):
    """Whatever is not known is NaN."""

    pixels: Pixels
    shape: Shape
    visible: Doubles
    rotation: Doubles
    pupils: Shape
    expression: Doubles

    def in_mirror(self) -> FaceCrop:
        return FaceCrop(
            self.pixels[:, ::-1].copy(),
            CROP_PX - 1 + mirrored(self.shape),
            self.visible[MIRRORED],
            self.rotation * MIRROR,
            CROP_PX - 1 - self.pupils[::-1].conj(),
            self.expression[MIRRORED_EXPRESSIONS],
        )


class Conditions(NamedTuple):
    """The odds of a start as rough as a detector's, of an occluder, of camera faults, and of
    each trouble at the mouth: a beard, a tongue, pushed lips."""

    rough_start: float
    covered: float
    harshness: float
    odd_mouth: float = 0.0
    is_pasted: bool = True
    """Pasting fades a tight crop's jaw, which models that look closely must see as it is."""


class FaceCrops:
    def __init__(self, corpus: Corpus, faces: Mixture, chance: Chance) -> None:
        self._chance, self._corpus, self._faces = chance, corpus, faces
        self._occluders = Occluders(corpus.hands, corpus.backgrounds)
        self._surroundings = Surroundings(corpus, chance)
        self._boxed = [
            (scene.grey, Placement.of_box(*box))
            for scene in corpus.scenes
            for box in scene.boxes
            if box[2] * box[3] >= 16**2 and box[3] < 0.25 * len(scene.grey)
        ]

    def face(self, conditions: Conditions) -> FaceCrop:
        chance, face = self._chance, self._faces.draw(self._chance)
        labels, (_, height, width) = face.labels, face.planes.shape
        x, y = labels["shape"].real, labels["shape"].imag
        visible = labels["visible"] * ((x > -1) & (x < width) & (y > -1) & (y < height))
        affine = self._misplace(face.placement, chance.happens(conditions.rough_start))
        shape, pupils = affine.points(labels["shape"]), affine.points(labels["pupils"])
        rotation = rolled(np.array(labels["rotation"]), complex(affine.along))
        if conditions.is_pasted or len(face.planes) == 2:
            pixels = self._surroundings.show(face, affine, CROP_PX)
        else:
            pixels = affine.picture(face.planes[0], CROP_PX)
        if conditions.odd_mouth:
            pixels, shape = self._trouble_mouth(pixels, shape, conditions.odd_mouth)
        if chance.happens(conditions.covered):
            rows, columns = (np.clip(v + 0.5, 0, 127).astype(int) for v in (shape.imag, shape.real))
            visible[self._cover(pixels, shape)[rows, columns] >= 128] = 0
        pixels = degrade(pixels, chance, conditions.harshness, _WORST_BLUR_PX)
        if chance.happens(0.2 * conditions.covered):
            visible *= self._end_frame(pixels, shape)
        crop = FaceCrop(pixels, shape, visible, rotation, pupils, labels["expression"])
        return crop.in_mirror() if chance.happens(0.5) else crop

    def boxed_face(self) -> Pixels:
        """A face known only by its box: small, in profile or masked, as they come in scenes."""
        if not self._boxed:
            return self.face(Conditions(0, 0, 1)).pixels
        grey, placement = self._chance.choice(self._boxed)
        pixels = self._misplace(placement, False).picture(grey, CROP_PX)
        return degrade(pixels[:, :: self._chance.choice([1, -1])], self._chance, 0.4, 2.5)

    def no_face(self) -> Pixels:
        chance = self._chance
        if chance.happens(0.4):
            face = self._faces.draw(chance)
            affine = self._misplace(self._astray(face.placement), False)
            pixels = self._surroundings.show(face, affine, CROP_PX)
        else:
            grey, place = empty_place(self._corpus, chance)
            pixels = self._misplace(place, False).picture(grey, CROP_PX)
        if chance.happens(0.25):
            self._occluders.cover(pixels, chance, CROP_CENTRE, FACE_PX)
        pixels = degrade(pixels, chance, 0.7, 4.0)
        if chance.happens(0.06):
            self._end_frame(pixels, np.array([CROP_CENTRE]))
        return pixels[:, :: chance.choice([1, -1])]

    def _trouble_mouth(self, pixels: Pixels, shape: Shape, odds: float) -> tuple[Pixels, Shape]:
        chance = self._chance
        if chance.happens(3 * odds):  # few mouths are open far enough
            show_tongue(pixels, shape, self._surroundings.pattern(CROP_PX), chance)
        if chance.happens(odds):
            grow_beard(pixels, shape, self._surroundings.pattern(CROP_PX), chance)
        return push_lips(pixels, shape, chance) if chance.happens(odds) else (pixels, shape)

    def _astray(self, face: Placement) -> Placement:
        """The face upside down, or its edge or a detail, where a lost track ends up."""
        chance, (centre, axis) = self._chance, face
        if chance.happens(0.65):
            return Placement(centre + axis * chance.offset(0.08), -axis * chance.turn(75))
        if chance.happens(0.5):
            return Placement(centre + axis * chance.turn() * chance.uniform(0.75, 1.1), axis)
        return Placement(centre + axis * chance.offset(0.3), axis * chance.uniform(0.2, 0.4))

    def _cover(self, pixels: Pixels, shape: Shape) -> Pixels:
        chance = self._chance
        if chance.happens(0.74):
            return self._occluders.cover(pixels, chance, CROP_CENTRE, FACE_PX)
        wear = wear_dark_glasses if chance.happens(0.6) else wear_mask
        return wear(pixels, shape, self._surroundings.pattern(CROP_PX), chance)

    def _misplace(self, placement: Placement, rough: bool) -> Affine:
        chance = self._chance
        if rough:
            error = chance.turn(55 if chance.happens(0.55) else 20) * chance.log_uniform(0.72, 1.36)
            offset = chance.offset(0.1)
        else:
            error = chance.turn(10) * chance.log_uniform(0.91, 1.1)
            offset = chance.offset(0.03)
        along = FACE_PX * error / placement.axis
        across = along.conjugate() * chance.offset(0.015)
        return Affine.carrying(placement.centre, CROP_CENTRE + FACE_PX * offset, along, across)

    def _end_frame(self, pixels: Pixels, shape: Shape) -> Doubles:
        """Smear sides as a crop is smeared past the frame's edge; 1 for the points left in."""
        chance, inside = self._chance, np.ones(len(shape))
        overflows = chance.happens(0.35)
        for quarter_turns in chance.sample(range(4), chance.randint(2, 4) if overflows else 1):
            turned, edge = (
                np.rot90(pixels, quarter_turns),
                chance.randint(15, 38 if overflows else 62),
            )
            turned[:edge] = turned[edge]
            inside *= (
                (shape - CROP_CENTRE) * (-1j) ** quarter_turns + CROP_CENTRE
            ).imag >= edge - 0.5
        return inside


def empty_place(corpus: Corpus, chance: Chance) -> tuple[Pixels, Placement]:
    while True:
        scene = chance.choice(corpus.busy_scenes if chance.happens(0.92) else corpus.scenes)
        height, width = scene.grey.shape
        centre = complex(chance.uniform(0, width), chance.uniform(0, height))
        turn = chance.turn(25 if chance.happens(0.7) else 180)
        place = Placement(centre, chance.log_uniform(16, 160) * turn)
        if scene.is_empty_at(place):
            return scene.grey, place
