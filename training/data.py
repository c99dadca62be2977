"""Reading folders of images with `.pts` landmarks or `.txt` boxes."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from tracker.imaging.placement import Placement
from tracker.imaging.points import POINT_COUNT, Doubles, Pixels, Shape, as_shape

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"}


class DataError(ValueError):
    """A folder or label file that cannot be used."""


@dataclass(frozen=True)
class Scene:
    """A picture and the x, y, width, height of every face in it, which may be none."""

    grey: Pixels
    boxes: Doubles = field(default_factory=lambda: np.empty((0, 4)))
    doubtful: Doubles = field(default_factory=lambda: np.empty((0, 4)))
    """Boxes that may hold a face or not, and are taught as neither."""

    @cached_property
    def all_boxes(self) -> Doubles:
        return np.vstack([self.boxes, self.doubtful])

    @cached_property
    def is_portrait(self) -> bool:
        return bool(self.boxes[:, 3].max(initial=0) > 0.25 * min(self.grey.shape))

    def is_empty_at(self, place: Placement) -> bool:
        """Whether no face of about that size is near."""
        x, y, width, height = self.all_boxes.T
        distance = np.abs(x + width / 2 + 1j * (y + height / 2) - place.centre)
        alike = (height > 0.4 * place.size) & (height < 3 * place.size)
        return not (alike & (distance < 0.6 * np.maximum(place.size, height))).any()

    def middle(self) -> Placement:
        return Placement.of_box(0, 0, *self.grey.shape[::-1])

    def quarter_turned(self) -> Scene:
        x, y, width, height = self.all_boxes.T
        boxes = np.c_[y, self.grey.shape[1] - x - width, height, width]
        return Scene(np.rot90(self.grey).copy(), doubtful=boxes)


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
        lines = path.read_text("utf-8-sig").splitlines()
    except (OSError, ValueError) as error:
        raise DataError(f"{path} must hold lines of x,y,width,height: {error}") from error
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    return np.reshape([_box(line, f"{path}, line {number}") for number, line in numbered], (-1, 4))


def _box(line: str, where: str) -> Doubles:
    with suppress(ValueError):
        box = np.array(line.replace(",", " ").split(), float)
        if len(box) == 4 and np.isfinite(box).all():
            return box
    raise DataError(f"{where}: expected four finite numbers, x,y,width,height; got {line[:80]!r}")
