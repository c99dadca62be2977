"""Pieces of scenes, with more faces pasted in, and what the detector should say of each cell."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from tracker.detection.cells import BOX_UNIT_PX, STRIDE
from tracker.imaging.placement import box_around
from tracker.imaging.points import MIRRORED, Doubles, Floats, Pixels
from training.augment.camera import degrade
from training.augment.chance import Chance
from training.augment.occluders import Occluders
from training.augment.pasting import Surroundings, fade_in, is_tight
from training.augment.warping import Affine, blend
from training.augment.wearables import wear_dark_glasses, wear_mask
from training.corpus import Corpus, Mixture
from training.faces import LabelledFace, Source

SIDE_PX = 128
_MIDDLE = SIDE_PX / 2 * (1 + 1j)
_CELL_STEPS = np.arange(0, SIDE_PX, STRIDE)
_CELLS = (_CELL_STEPS + 1j * _CELL_STEPS[:, None]).ravel()
# One level of the pyramid answers for these sizes. Faces just outside cost nothing either way.
_SMALLEST_PX, _LARGEST_PX, _IGNORED_UP_TO_PX = 13, 56, 90
_SHARES = {
    Source.EXACT: 0.4,
    Source.CROP: 0.55,
    Source.PHOTO: 0.08,
    Source.STUDENT: 0.18,
    Source.GRIMACE: 0.04,
    Source.POSED: 0.15,
}
# A pasted figure is this many faces wide.
_FIGURE_FACES = 2.4


def _head_and_shoulders() -> Pixels:
    opacity = np.zeros((64, 64), np.uint8)
    cv2.ellipse(opacity, (32, 28), (19, 24), 0, 0, 360, (255,), -1)
    cv2.ellipse(opacity, (32, 54), (25, 7), 0, 0, 360, (255,), -1)
    return cast("Pixels", cv2.GaussianBlur(opacity, (0, 0), 1.6))


_FIGURE = _head_and_shoulders()


class SceneCrop(NamedTuple):
    pixels: Pixels
    faces: Doubles
    """Rows of centre x, centre y, width, height, and 1 if it is certainly an upright face."""

    def in_mirror(self) -> SceneCrop:
        faces = self.faces.copy()
        faces[:, 0] = SIDE_PX - 1 - faces[:, 0]
        return SceneCrop(self.pixels[:, ::-1], faces)


class SceneCrops:
    def __init__(self, corpus: Corpus, chance: Chance) -> None:
        self._chance, self._corpus = chance, corpus
        self._occluders = Occluders(corpus.hands, corpus.backgrounds)
        self._surroundings = Surroundings(corpus, chance)
        self._faces = Mixture(corpus.faces, _SHARES)
        self._boxed = [
            (scene, box)
            for scene in corpus.scenes
            for box in list(scene.boxes) * (1 if scene.is_portrait else 8)
            if box[2] * box[3] >= 13**2
        ]

    def draw(self) -> SceneCrop:
        chance = self._chance
        pixels, faces = self._scene()
        for _ in range(chance.choice([0, 1, 2, 3, 4])):
            faces = self._paste(pixels, faces)
        if chance.happens(0.12):
            self._occluders.cover(
                pixels, chance, _MIDDLE + chance.offset(35), chance.uniform(12, 30)
            )
        return SceneCrop(degrade(pixels, chance, 0.6, 1.8), faces)

    def _scene(self) -> tuple[Pixels, Doubles]:
        chance, roll = self._chance, self._chance.turn(45 if self._chance.happens(0.2) else 10)
        if self._boxed and chance.happens(0.42):
            scene, (x, y, width, height) = chance.choice(self._boxed)
            spot = complex(x + width / 2, y + height / 2)
            scale = min(chance.log_uniform(15, 48) / (width * height) ** 0.5, 1.8)
        else:
            scene = chance.choice(self._corpus.busy_scenes)
            height, width = scene.grey.shape
            spot = complex(chance.uniform(0.1, 0.9) * width, chance.uniform(0.1, 0.9) * height)
            scale = chance.log_uniform(0.18, 1.6)
            roll *= 1j ** chance.choice([0, 0, 0, 1, 2, 3])
        along = scale * roll
        across = along * chance.offset(0.03)
        if chance.happens(0.5):
            along, across = -across, -along
        target = _MIDDLE + complex(chance.uniform(-56, 56), chance.uniform(-56, 56))
        affine = Affine.carrying(spot, target, along, across)
        x, y, width, height = scene.all_boxes.T
        centres = affine.points(x + width / 2 + 1j * (y + height / 2))
        certain = (np.arange(len(x)) < len(scene.boxes)) * (roll.real > 0.7)
        faces = np.stack([centres.real, centres.imag, width * scale, height * scale, certain], 1)
        # Past its edge the search repeats a frame; more often there is simply more to see.
        if chance.happens(0.3):
            return affine.picture(scene.grey, SIDE_PX), faces
        return affine.onto(scene.grey, self._surroundings.pattern(SIDE_PX)), faces

    def _paste(self, pixels: Pixels, faces: Doubles) -> Doubles:
        chance = self._chance
        size = chance.log_uniform(12.5, 46)
        side = round(size * _FIGURE_FACES)
        left, top = chance.randrange(SIDE_PX - side), chance.randrange(SIDE_PX - side)
        corner, middle = complex(left, top), side / 2 * (1 + 1j)
        distance = np.abs(faces[:, 0] + 1j * faces[:, 1] - corner - middle)
        if (distance < 0.36 * (side + faces[:, 3])).any():
            return faces
        ground, face = pixels[top : top + side, left : left + side], self._faces.draw(chance)
        roll = chance.turn(52 if chance.happens(0.25) else 15)
        along = size * roll / face.placement.axis
        turn = (0j, -along.conjugate()) if chance.happens(0.5) else (along, 0j)
        affine = Affine.carrying(face.placement.centre, middle, *turn)
        if chance.happens(0.16):  # else the figure alone would give a face away
            self._paste_no_face(ground, face, affine)
            return faces
        self._paste_figure(ground, face, affine)
        shape = affine.points(face.labels["shape"])
        if turn[1]:
            shape = shape[MIRRORED]
        if chance.happens(0.14):
            self._occluders.cover(ground, chance, middle, size * 0.85)
        elif chance.happens(0.07):
            wear = chance.choice([wear_dark_glasses, wear_mask])
            wear(ground, shape, self._surroundings.pattern(side), chance)
        x, y, width, height = box_around(shape + corner)
        return np.vstack([faces, [x + width / 2, y + height / 2, width, height, 1]])

    def _paste_figure(self, ground: Pixels, face: LabelledFace, affine: Affine) -> None:
        chance, side = self._chance, len(ground)
        if len(face.planes) == 2:
            fade_in(face, affine, ground, chance)
        elif is_tight(face) and chance.happens(0.1):  # a close-up, which the frame cuts
            ground[:] = affine.picture(face.planes[0], side)
        else:
            host = self._surroundings.on_shoulders(face, affine, side)
            figure = fade_in(face, affine, host, chance)
            blend(ground, figure, cast("Pixels", cv2.resize(_FIGURE, (side, side))))

    def _paste_no_face(self, ground: Pixels, face: LabelledFace, affine: Affine) -> None:
        """A figure with a piece of scenery for its face."""
        scenery = self._surroundings.pattern(face.planes.shape[1])
        if is_tight(face) and self._chance.happens(0.6):
            stand_in = LabelledFace(scenery[None], face.labels)
            self._paste_figure(ground, stand_in, affine)
        else:
            side = len(ground)
            opacity = cast("Pixels", cv2.resize(_FIGURE, (side, side)))
            blend(ground, self._surroundings.pattern(side), opacity)


def targets(faces: Doubles) -> tuple[Floats, Floats]:
    """For each cell: 1 for a face, 0 for none and -1 for either; and four numbers of its box."""
    label, boxes = np.zeros(len(_CELLS), np.float32), np.zeros((4, len(_CELLS)), np.float32)
    faces = faces[(np.abs(faces[:, :2] - SIDE_PX / 2) < SIDE_PX / 2 + 16).all(1)]
    if not len(faces):
        return label, boxes
    size = np.sqrt(faces[:, 2] * faces[:, 3])[:, None]
    offset = (faces[:, 0] + 1j * faces[:, 1])[:, None] - _CELLS
    distance = np.abs(offset)
    label[((distance < np.maximum(9, 0.42 * size)) & (size < _IGNORED_UP_TO_PX)).any(0)] = -1
    owns = (distance < np.maximum(5.8, 0.2 * size)) & (size > _SMALLEST_PX) & (size < _LARGEST_PX)
    owns &= faces[:, 4:] > 0
    cells = np.flatnonzero(owns.any(0))
    owner = np.where(owns, distance, np.inf)[:, cells].argmin(0)
    label[cells] = 1
    to_centre = offset[owner, cells] / BOX_UNIT_PX
    boxes[:, cells] = to_centre.real, to_centre.imag, *np.log(faces[owner, 2:4].T / BOX_UNIT_PX)
    return label, boxes
