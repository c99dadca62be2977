"""Pieces of scenes, with more faces pasted in, and what the detector should say of each cell."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from tracker.detection.cells import BOX_UNIT_PX, STRIDE
from tracker.imaging.placement import box_around
from tracker.imaging.points import Doubles, Floats, Pixels
from training.augment.camera import degrade
from training.augment.chance import Chance
from training.augment.occluders import Occluders, texture
from training.augment.warping import Affine, blend
from training.data import Corpus

SIDE_PX = 128
_MIDDLE = SIDE_PX / 2 * (1 + 1j)
_CELL_STEPS = np.arange(0, SIDE_PX, STRIDE)
_CELLS = (_CELL_STEPS + 1j * _CELL_STEPS[:, None]).ravel()
# One level of the pyramid answers for these sizes. Faces just outside cost nothing either way.
_SMALLEST_PX, _LARGEST_PX, _IGNORED_UP_TO_PX = 13, 56, 90
_OVAL = cv2.GaussianBlur(
    cv2.ellipse(np.zeros((64, 64), np.uint8), (32, 32), (22, 26), 0, 0, 360, (255,), -1),
    (0, 0),
    2.5,
)


class SceneCrop(NamedTuple):
    """`label` is 1 for a face, 0 for none and -1 for either; `boxes` is (4, cells)."""

    pixels: Pixels
    label: Floats
    boxes: Floats


class SceneCrops:
    def __init__(self, corpus: Corpus, chance: Chance) -> None:
        self._chance = chance
        self._corpus = corpus
        self._occluders = Occluders(corpus)
        self._boxed = [
            (scene, box)
            for scene in corpus.scenes
            for box in scene.boxes
            if box[2] * box[3] >= 14**2
        ]

    def draw(self) -> SceneCrop:
        chance = self._chance
        pixels, faces = self._scene()
        for _ in range(chance.choice([0, 0, 1, 2, 3])):
            faces = self._paste(pixels, faces)
        if chance.happens(0.12):
            self._occluders.cover(
                pixels, chance, _MIDDLE + chance.offset(35), chance.uniform(12, 30)
            )
        return SceneCrop(degrade(pixels, chance, 0.6, 1.8), *_targets(faces))

    def _scene(self) -> tuple[Pixels, Doubles]:
        """Pixels, and centre x, centre y, width, height of each face on them."""
        chance = self._chance
        if chance.happens(0.62):
            scene, (x, y, width, height) = chance.choice(self._boxed)
            spot = complex(x + width / 2, y + height / 2)
            scale = min(chance.log_uniform(15, 48) / (width * height) ** 0.5, 1.8)
        else:
            scene = chance.choice(
                self._corpus.scenes if chance.happens(0.7) else self._corpus.backgrounds
            )
            height, width = scene.grey.shape
            spot = complex(chance.uniform(0.1, 0.9) * width, chance.uniform(0.1, 0.9) * height)
            scale = chance.log_uniform(0.35, 1.8)
        along = scale * chance.turn(45 if chance.happens(0.2) else 10)
        across = along * chance.offset(0.03)
        if chance.happens(0.5):
            along, across = -across, -along
        target = _MIDDLE + complex(chance.uniform(-56, 56), chance.uniform(-56, 56))
        affine = Affine.carrying(spot, target, along, across)
        x, y, width, height = scene.boxes.T
        centres = affine.points(x + width / 2 + 1j * (y + height / 2))
        faces = np.stack([centres.real, centres.imag, width * scale, height * scale], 1)
        ground = np.full((SIDE_PX, SIDE_PX), chance.randrange(256), np.uint8)
        return affine.onto(scene.grey, ground), faces

    def _paste(self, pixels: Pixels, faces: Doubles) -> Doubles:
        chance = self._chance
        size = chance.log_uniform(13, 42)
        side = round(size * chance.uniform(1.8, 2.4))
        left, top = chance.randrange(SIDE_PX - side), chance.randrange(SIDE_PX - side)
        corner, middle = complex(left, top), side / 2 * (1 + 1j)
        distance = np.abs(faces[:, 0] + 1j * faces[:, 1] - corner - middle)
        if (distance < 0.4 * (side + faces[:, 3])).any():
            return faces
        if chance.happens(0.2):  # else the seam alone would give a face away
            figure = texture(chance.choice(self._corpus.backgrounds), chance, side)
        else:
            face = chance.choice(self._corpus.faces)
            along = size * chance.turn(50 if chance.happens(0.4) else 15) / face.placement.axis
            affine = Affine.carrying(face.placement.centre, middle + 0.08j * size, along)
            figure = affine.picture(face.grey, side)
            if chance.happens(0.25):
                self._occluders.cover(figure, chance, middle, size * 0.85)
            x, y, width, height = box_around(affine.points(face.shape) + corner)
            faces = np.vstack([faces, [x + width / 2, y + height / 2, width, height]])
        opacity = cast("Pixels", cv2.resize(_OVAL, (side, side)))
        blend(pixels[top : top + side, left : left + side], figure, opacity)
        return faces


def _targets(faces: Doubles) -> tuple[Floats, Floats]:
    label, boxes = np.zeros(len(_CELLS), np.float32), np.zeros((4, len(_CELLS)), np.float32)
    faces = faces[(np.abs(faces[:, :2] - SIDE_PX / 2) < SIDE_PX / 2 + 16).all(1)]
    if not len(faces):
        return label, boxes
    size = np.sqrt(faces[:, 2] * faces[:, 3])[:, None]
    offset = (faces[:, 0] + 1j * faces[:, 1])[:, None] - _CELLS
    distance = np.abs(offset)
    label[((distance < np.maximum(9, 0.42 * size)) & (size < _IGNORED_UP_TO_PX)).any(0)] = -1
    owns = (distance < np.maximum(5.8, 0.2 * size)) & (size > _SMALLEST_PX) & (size < _LARGEST_PX)
    cells = np.flatnonzero(owns.any(0))
    owner = np.where(owns, distance, np.inf)[:, cells].argmin(0)
    label[cells] = 1
    to_centre = offset[owner, cells] / BOX_UNIT_PX
    boxes[:, cells] = to_centre.real, to_centre.imag, *np.log(faces[owner, 2:].T / BOX_UNIT_PX)
    return label, boxes
