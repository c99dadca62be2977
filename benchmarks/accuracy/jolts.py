"""What a camera in an unsteady hand would have made of a video."""

from typing import cast

import cv2
import numpy as np

from benchmarks.boxes import areas
from tracker.imaging.points import Doubles, Pixels

# The chance of a jolt on each frame, which is about two a second, and its reach in face sizes.
_CHANCE, _REACH = 0.07, 0.7
# The shutter is open for the last fifth of a move. These are the shares of it still to go.
_EXPOSURE = np.linspace(0, 0.2, 5)


class JoltingCamera:
    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._aim: Doubles | None = None

    def shoot(self, frame: Pixels, box: Doubles) -> tuple[Pixels, Doubles]:
        """The next frame, moved and smeared, and where its face's `box` went."""
        was = aim = np.zeros(2) if self._aim is None else self._aim
        if self._aim is not None and self._random.random() < _CHANCE:
            aim = self._random.uniform(-_REACH, _REACH, 2) * np.sqrt(areas(box))
        # No jolt pushes the face out of the frame.
        before, after = box[:2], frame.shape[1::-1] - box[:2] - box[2:]
        aim = self._aim = aim.clip(-before.clip(0), after.clip(0))
        if np.array_equal(aim, was):
            return _shifted(frame, aim), box + np.r_[aim, 0, 0]
        path = aim + np.outer(_EXPOSURE, was - aim)
        light = sum(_shifted(frame, shift).astype(np.uint16) for shift in path)
        return np.asarray(light // len(path), np.uint8), box + np.r_[path.mean(0), 0, 0]


def _shifted(frame: Pixels, shift: Doubles) -> Pixels:
    matrix, size = np.array([[1, 0, shift[0]], [0, 1, shift[1]]]), frame.shape[1::-1]
    return cast("Pixels", cv2.warpAffine(frame, matrix, size, borderMode=cv2.BORDER_REPLICATE))
