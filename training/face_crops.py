"""Face crops as the tracker meets them: placed a little wrongly, covered and degraded."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.placement import Placement
from tracker.imaging.points import MIRRORED, Doubles, Pixels, Shape
from tracker.landmarks.sdm.face_crop import CROP_CENTRE, CROP_PX, FACE_PX
from training.augment.blinks import blink
from training.augment.camera import degrade
from training.augment.chance import Chance
from training.augment.occluders import Occluders, texture
from training.augment.warping import Affine
from training.data import Corpus, LabelledFace
from training.facing import facing_camera, upright

# Leaves a face of about 18 px.
_WORST_BLUR_PX = 5.0
_BLINKING_SHARE = 0.15


class FaceCrop(NamedTuple):
    pixels: Pixels
    shape: Shape
    visible: Doubles
    exact: bool


class Conditions(NamedTuple):
    """The odds of a start as rough as a detector's, of an occluder, and of camera faults."""

    rough_start: float
    covered: float
    harshness: float


class FaceCrops:
    def __init__(self, corpus: Corpus, faces: list[LabelledFace], chance: Chance) -> None:
        self._chance = chance
        self._occluders = Occluders(corpus)
        self._backgrounds = corpus.backgrounds
        self._scenes = corpus.scenes
        self._faces = faces
        self._facing = facing_camera(np.array([upright(face.shape) for face in faces]))
        self._blinking: dict[int, LabelledFace] = {}
        self._exact = [index for index, face in enumerate(faces) if face.exact]
        # Turned heads are rare in photos, and are where tracking is hard.
        turned = np.flatnonzero((self._facing < 0.5).sum(1) >= 4).tolist()
        self._any = [*range(len(faces)), *turned]
        self._boxed = [
            (scene.grey, Placement.of_box(*box))
            for scene in corpus.scenes
            for box in scene.boxes
            if box[2] * box[3] >= 18**2
        ]

    def face(self, exact_share: float, conditions: Conditions) -> FaceCrop:
        chance = self._chance
        exact = self._exact and chance.happens(exact_share)
        index = chance.choice(self._exact if exact else self._any)
        face, visible = self._faces[index], self._facing[index]
        if chance.happens(_BLINKING_SHARE):
            if index not in self._blinking:
                self._blinking[index] = blink(face, chance)
            face = self._blinking[index]
        height, width = face.grey.shape
        x, y = face.shape.real, face.shape.imag
        visible = visible * ((x > -1) & (x < width) & (y > -1) & (y < height))
        affine = self._misplace(face.placement, chance.happens(conditions.rough_start))
        shape = affine.points(face.shape)
        if abs(affine.across) > abs(affine.along):
            shape, visible = shape[MIRRORED], visible[MIRRORED]
        if chance.happens(0.35):
            ground = texture(chance.choice(self._backgrounds), chance, CROP_PX)
            pixels = affine.onto(face.grey, ground)
        else:
            pixels = affine.picture(face.grey, CROP_PX)
        if chance.happens(conditions.covered):
            opacity = self._occluders.cover(pixels, chance, CROP_CENTRE, FACE_PX)
            rows, columns = (np.clip(v + 0.5, 0, 127).astype(int) for v in (shape.imag, shape.real))
            visible = visible * (opacity[rows, columns] < 128)
        pixels = degrade(pixels, chance, conditions.harshness, _WORST_BLUR_PX)
        if chance.happens(0.2 * conditions.covered):
            visible = visible * self._end_frame(pixels, shape)
        return FaceCrop(pixels, shape, visible, face.exact)

    def boxed_face(self) -> Pixels:
        """A face known only by its box: small, in profile or masked, as they come in scenes."""
        grey, placement = self._chance.choice(self._boxed)
        pixels = self._misplace(placement, False).picture(grey, CROP_PX)
        return degrade(pixels, self._chance, 0.4, 2.5)

    def no_face(self) -> Pixels:
        chance = self._chance
        if chance.happens(0.12):  # the edge or a detail of a face, where a lost track ends up
            face = chance.choice(self._faces)
            grey, (centre, axis) = face.grey, face.placement
            if chance.happens(0.5):
                place = Placement(centre + axis * chance.turn() * chance.uniform(0.75, 1.1), axis)
            else:
                place = Placement(
                    centre + axis * chance.offset(0.3), axis * chance.uniform(0.2, 0.4)
                )
        else:
            grey, place = self._empty_place()
        pixels = self._misplace(place, False).picture(grey, CROP_PX)
        if chance.happens(0.25):
            self._occluders.cover(pixels, chance, CROP_CENTRE, FACE_PX)
        pixels = degrade(pixels, chance, 0.7, 4.0)
        if chance.happens(0.06):
            self._end_frame(pixels, np.array([CROP_CENTRE]))
        return pixels

    def _empty_place(self) -> tuple[Pixels, Placement]:
        chance = self._chance
        while True:
            scene = chance.choice(self._scenes if chance.happens(0.8) else self._backgrounds)
            height, width = scene.grey.shape
            centre = complex(chance.uniform(0, width), chance.uniform(0, height))
            place = Placement(centre, chance.log_uniform(16, 120) * chance.turn(25))
            if scene.is_empty_at(place):
                return scene.grey, place

    def _misplace(self, placement: Placement, rough: bool) -> Affine:
        chance = self._chance
        if rough:
            error = chance.turn(48 if chance.happens(0.6) else 20) * chance.log_uniform(0.72, 1.33)
            offset = chance.offset(0.1)
        else:
            error = chance.turn(10) * chance.log_uniform(0.91, 1.1)
            offset = chance.offset(0.03)
        along = FACE_PX * error / placement.axis
        across = along.conjugate() * chance.offset(0.025)
        if chance.happens(0.5):
            along, across = -across.conjugate(), -along.conjugate()
        return Affine.carrying(placement.centre, CROP_CENTRE + FACE_PX * offset, along, across)

    def _end_frame(self, pixels: Pixels, shape: Shape) -> Doubles:
        """Smear one side as a crop is smeared past the frame's edge; 1 for the points left in."""
        quarter_turns, edge = self._chance.randrange(4), self._chance.randint(15, 62)
        turned = np.rot90(pixels, quarter_turns)
        turned[:edge] = turned[edge]
        rows = ((shape - CROP_CENTRE) * (-1j) ** quarter_turns + CROP_CENTRE).imag
        return (rows >= edge - 0.5).astype(float)
