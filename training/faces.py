"""A face with its labels, and files that hold many."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np

from tracker.imaging.expression_names import EXPRESSIONS
from tracker.imaging.placement import Placement
from tracker.imaging.points import POINT_COUNT, Pixels
from training import shards
from training.augment.warping import Affine

# One person in this many is kept from the landmark models, to calibrate confidence on.
_HELD_OUT_ONE_IN = 25
# No stage looks at more detail than this, or further than so many face sizes from its centre.
_LARGEST_FACE_PX, _REACH = 112, 1.3


class Source(IntEnum):
    EXACT = 0
    """From a `.pts` file."""
    CROP = 1
    """A tight crop that the teacher labelled, or one with an approximate `.pts` file."""
    PHOTO = 2
    """Labelled by the teacher, and with its real surroundings."""
    STUDENT = 3
    GRIMACE = 4
    POSED = 5
    BACK = 6
    """The back of a head. Its shape is the face that the head would show if it turned round."""


# Whatever is not known is NaN.
LABELS = np.dtype(
    [
        ("source", np.uint8),
        ("person", np.uint32),
        ("sitting", np.uint32),  # shared by different photos of one person, and else 0
        ("shape", np.complex128, POINT_COUNT),
        ("visible", np.float32, POINT_COUNT),
        ("rotation", np.float64, (3, 3)),
        ("pupils", np.complex128, 2),
        ("expression", np.float32, len(EXPRESSIONS)),
        ("mesh", np.float16, (470, 3)),
        ("planes", np.int32, 3),
    ],
    align=True,
)


@dataclass(frozen=True)
class LabelledFace:
    planes: Pixels
    """The grey picture and, for a head on a transparent ground, its opacity."""
    labels: np.void

    @classmethod
    def of(cls, planes: Sequence[Pixels], **known: Any) -> LabelledFace:
        labels = np.zeros((), LABELS)
        for name in ("visible", "rotation", "pupils", "expression", "mesh"):
            labels[name] = np.nan
        for name, value in known.items():
            labels[name] = value
        stacked = np.array(planes)
        labels["planes"] = stacked.shape
        return cls(stacked, cast("np.void", labels[()]))

    @cached_property
    def placement(self) -> Placement:
        return Placement.of_shape(np.array(self.labels["shape"]))

    @property
    def held_out(self) -> bool:
        return bool(self.labels["person"] % _HELD_OUT_ONE_IN == 0)


def trimmed(grey: Pixels, place: Placement) -> tuple[Pixels, Affine]:
    """What training needs of a picture around one face, and where the picture's points went."""
    reach = _REACH * place.size * (1 + 1j)
    low, high = place.centre - reach, place.centre + reach
    left, top = (
        int(np.clip(v, 0, n - 2))
        for v, n in zip((low.real, low.imag), grey.shape[::-1], strict=True)
    )
    part = grey[top : max(int(high.imag), top + 2), left : max(int(high.real), left + 2)]
    scale = min(_LARGEST_FACE_PX / place.size, 1)
    shrunk = cast("Pixels", cv2.resize(part, None, None, scale, scale, cv2.INTER_AREA))
    return shrunk, Affine.carrying(complex(left - 0.5, top - 0.5), -0.5 - 0.5j, scale)


def save_faces(path: Path, faces: Sequence[LabelledFace]) -> None:
    pixels = [np.empty(0, np.uint8), *(face.planes.ravel() for face in faces)]
    shards.save(path.with_suffix(".pixels"), np.concatenate(pixels))
    shards.save(path, np.array([face.labels for face in faces], LABELS))


def load_faces(path: Path) -> list[LabelledFace]:
    labels, pixels = shards.load(path), shards.load(path.with_suffix(".pixels"))
    pictures = np.split(pixels, labels["planes"].prod(1).cumsum())[:-1]
    return [
        LabelledFace(picture.reshape(row["planes"]), row)
        for picture, row in zip(pictures, labels, strict=True)
    ]
