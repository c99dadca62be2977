"""Reading folders of images with `.pts` landmarks or `.txt` boxes."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.imaging.placement import Placement
from tracker.imaging.points import POINT_COUNT, Doubles, Pixels, Shape, as_shape

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"}
# One face in this many is kept from the landmark models, to calibrate confidence on.
_HELD_OUT_ONE_IN = 25
# Larger faces are shrunk on reading: no stage looks at more detail than this.
_LARGEST_FACE_PX = 140


class DataError(ValueError):
    """A folder or label file that cannot be used."""


@dataclass(frozen=True)
class LabelledFace:
    grey: Pixels
    shape: Shape
    exact: bool
    held_out: bool

    @cached_property
    def placement(self) -> Placement:
        return Placement.of_shape(self.shape)


@dataclass(frozen=True)
class Scene:
    """A picture and the x, y, width, height of every face in it, which may be none."""

    grey: Pixels
    boxes: Doubles

    def is_empty_at(self, place: Placement) -> bool:
        """Whether no face of about that size is near."""
        x, y, width, height = self.boxes.T
        distance = np.abs(x + width / 2 + 1j * (y + height / 2) - place.centre)
        alike = (height > 0.4 * place.size) & (height < 3 * place.size)
        return not (alike & (distance < 0.6 * np.maximum(place.size, height))).any()

    def middle(self) -> Placement:
        return Placement.of_box(0, 0, *self.grey.shape[::-1])

    def upside_down(self) -> "Scene":
        boxes = self.boxes.copy()
        boxes[:, 1] = len(self.grey) - boxes[:, 1] - boxes[:, 3]
        return Scene(self.grey[::-1].copy(), boxes)


@dataclass(frozen=True)
class Corpus:
    faces: list[LabelledFace]
    scenes: list[Scene]
    backgrounds: list[Scene]
    occluders: list[Pixels]

    @cached_property
    def digest(self) -> str:
        arrays: list[NDArray[Any]] = [a for face in self.faces for a in (face.grey, face.shape)]
        arrays += [a for scene in self.scenes + self.backgrounds for a in (scene.grey, scene.boxes)]
        checksum = 0
        for array in arrays + self.occluders:
            checksum = zlib.crc32(array.tobytes(), checksum)
        return f"{checksum:08x}"

    def training_faces(self) -> list[LabelledFace]:
        return [face for face in self.faces if not face.held_out]


def images_in(folders: Iterable[Path]) -> list[Path]:
    paths = []
    for folder in folders:
        found = sorted(p for p in folder.glob("*") if p.suffix.lower() in IMAGE_SUFFIXES)
        if not found:
            raise DataError(f"{folder} holds no images")
        paths += found
    return paths


def read_image(path: Path, mode: int = cv2.IMREAD_GRAYSCALE) -> Pixels:
    image = cv2.imread(str(path), mode)
    if image is None:
        raise DataError(f"{path} is not a readable image")
    return cast("Pixels", image)


def read_points(path: Path) -> Shape:
    """A 300-W `.pts` file, which counts pixels from 1."""
    try:
        body = path.read_text("utf-8-sig").partition("{")[2].partition("}")[0]
        return as_shape(np.array(body.split(), float).reshape(POINT_COUNT, 2) - 1)
    except (OSError, ValueError) as error:
        raise DataError(f"{path} must hold 68 points between braces: {error}") from error


def read_boxes(path: Path) -> Doubles:
    """A line of x, y, width, height for each box, split by commas or spaces."""
    try:
        return np.array(path.read_text("utf-8-sig").replace(",", " ").split(), float).reshape(-1, 4)
    except (OSError, ValueError) as error:
        raise DataError(f"{path} must hold lines of x,y,width,height: {error}") from error


def _read_face(path: Path, exact: bool) -> LabelledFace:
    grey, shape = read_image(path), read_points(path.with_suffix(".pts"))
    scale = _LARGEST_FACE_PX / Placement.of_shape(shape).size
    if scale < 0.9:
        shrunk = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        grey, shape = cast("Pixels", shrunk), (shape + 0.5 + 0.5j) * scale - (0.5 + 0.5j)
    return LabelledFace(grey, shape, exact, zlib.crc32(path.stem.encode()) % _HELD_OUT_ONE_IN == 0)


def read_corpus(
    exact: list[Path],
    approximate: list[Path],
    scenes: list[Path],
    backgrounds: list[Path],
    occluders: list[Path],
) -> Corpus:
    return Corpus(
        [_read_face(path, True) for path in images_in(exact)]
        + [_read_face(path, False) for path in images_in(approximate)],
        [Scene(read_image(p), read_boxes(p.with_suffix(".txt"))) for p in images_in(scenes)],
        [Scene(read_image(path), np.empty((0, 4))) for path in images_in(backgrounds)],
        [read_image(path, cv2.IMREAD_COLOR) for path in images_in(occluders)],
    )
