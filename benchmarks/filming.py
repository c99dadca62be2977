"""Made-up video with known truth: photos moved before a noisy camera."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from benchmarks.datasets import Photo
from tracker.imaging.placement import Placement
from tracker.imaging.points import Doubles, Pixels, Shape

FRAME_MS = 1000 / 30
WIDTH, HEIGHT = 640, 480
MIDDLE = complex(WIDTH, HEIGHT) / 2
WALL = (110, 110, 110)
_NOISE_LEVELS, _JPEG_QUALITY = 4.0, 80


class Staged(NamedTuple):
    """A photo whose pixel `p` is shown at `shift + axis * p`."""

    photo: Photo
    shift: complex
    axis: complex

    @classmethod
    def at(cls, photo: Photo, centre: complex, axis: complex = 1) -> Staged:
        return cls(photo, centre - axis * complex(photo.truth.mean()), axis)

    @classmethod
    def sized(cls, photo: Photo, centre: complex, axis: complex) -> Staged:
        """With the face `abs(axis)` pixels wide, and rolled by the angle of `axis`."""
        return cls.at(photo, centre, axis / Placement.of_shape(photo.truth).axis)

    @property
    def truth(self) -> Shape:
        return self.shift + self.axis * self.photo.truth

    def on_photo(self, shape: Shape) -> Shape:
        return (shape - self.shift) / self.axis

    def picture(self) -> Pixels:
        image = self.photo.image
        if abs(self.axis) < 0.7:  # a lens blurs what it shrinks
            image = cast("Pixels", cv2.GaussianBlur(image, (0, 0), 0.4 / abs(self.axis)))
        drawn = cv2.warpAffine(image, self._matrix(), (WIDTH, HEIGHT), borderValue=WALL)
        return cast("Pixels", drawn)

    def head_onto(self, frame: Pixels) -> Pixels:
        """`frame` with only the head drawn over it."""
        centre, axis = Placement.of_shape(self.truth)
        centre -= 0.12j * axis
        mask = np.zeros(frame.shape[:2], np.uint8)
        extent = 1.15 * abs(axis), 1.45 * abs(axis)
        oval = (centre.real, centre.imag), extent, float(np.angle(axis, deg=True))
        cv2.ellipse(mask, oval, (255,), cv2.FILLED)
        return cast("Pixels", cv2.copyTo(self.picture(), mask, frame.copy()))

    def _matrix(self) -> Doubles:
        axis, shift = complex(self.axis), self.shift
        return np.array([[axis.real, -axis.imag, shift.real], [axis.imag, axis.real, shift.imag]])


class Camera:
    """Adds sensor noise and JPEG's."""

    def __init__(self, seed: int = 0) -> None:
        self._random = np.random.default_rng(seed)
        # Frames take windows of one large field, since drawing noise costs more than tracking.
        field = self._random.normal(0, _NOISE_LEVELS, (2 * HEIGHT, 2 * WIDTH, 1))
        self._noise = field.round().astype(np.int16).repeat(3, 2)

    def shoot(self, picture: Pixels) -> Pixels:
        top, left = self._random.integers((HEIGHT, WIDTH))
        noise = self._noise[top : top + HEIGHT, left : left + WIDTH]
        noisy = cv2.add(picture, noise, dtype=cv2.CV_8U)
        jpeg = cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1]
        return cast("Pixels", cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
