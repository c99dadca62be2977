"""Affine maps of pictures and their points, and pasting one picture on another."""

from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.imaging.points import Pixels, Shape, as_pairs

SUBPIXEL_BITS = 3


class Affine(NamedTuple):
    """Takes `p` to `along * p + across * conjugate(p) + shift`; `across` shears or mirrors."""

    along: complex
    across: complex
    shift: complex

    @classmethod
    def carrying(
        cls, source: complex, target: complex, along: complex, across: complex = 0j
    ) -> Affine:
        return cls(along, across, target - along * source - across * source.conjugate())

    @property
    def scale(self) -> float:
        return float(abs(abs(self.along) ** 2 - abs(self.across) ** 2) ** 0.5)

    def points(self, source: Shape) -> Shape:
        return self.along * source + self.across * source.conj() + self.shift

    def after(self, first: Affine) -> Affine:
        return Affine(
            self.along * first.along + self.across * first.across.conjugate(),
            self.along * first.across + self.across * first.along.conjugate(),
            self.along * first.shift + self.across * first.shift.conjugate() + self.shift,
        )

    def inverse(self) -> Affine:
        area = abs(self.along) ** 2 - abs(self.across) ** 2
        return Affine.carrying(self.shift, 0j, self.along.conjugate() / area, -self.across / area)

    def picture(self, source: Pixels, side: int, border: int = cv2.BORDER_REPLICATE) -> Pixels:
        return self._draw(source, np.empty((side, side, *source.shape[2:]), np.uint8), border)

    def onto(self, source: Pixels, ground: Pixels) -> Pixels:
        """Draw over `ground`, which shows wherever the source ends."""
        return self._draw(source, ground, cv2.BORDER_TRANSPARENT)

    def over(self, source: Pixels, opacity: Pixels, ground: Pixels) -> Pixels:
        """Draw over `ground`, which shows wherever the source is transparent."""
        figure = self._draw(source, np.empty_like(ground), cv2.BORDER_REPLICATE)
        blend(ground, figure, self._draw(opacity, np.empty_like(ground), cv2.BORDER_CONSTANT))
        return ground

    def _draw(self, source: Pixels, target: Pixels, border: int) -> Pixels:
        along, across, shift = self
        shrink = min(int(0.75 / self.scale + 0.5), *source.shape[:2])
        if shrink > 1:  # bilinear sampling alone would alias
            height, width = source.shape[0] // shrink, source.shape[1] // shrink
            whole = source[: height * shrink, : width * shrink]
            source = cast("Pixels", cv2.resize(whole, (width, height), None, 0, 0, cv2.INTER_AREA))
            corner = (shrink - 1) / 2 * (1 + 1j)
            shift += along * corner + across * corner.conjugate()
            along, across = along * shrink, across * shrink
        x, y = along + across, 1j * (along - across)
        matrix = np.array([[x.real, y.real, shift.real], [x.imag, y.imag, shift.imag]])
        cv2.warpAffine(source, matrix, target.shape[1::-1], target, cv2.INTER_LINEAR, border)
        return target


def blend(ground: Pixels, figure: Pixels, opacity: Pixels) -> None:
    """Paint `figure` on `ground` in place; `opacity` runs from 0 to 255."""
    kept = cv2.multiply(ground, cv2.bitwise_not(opacity), scale=1 / 255)
    ground[:] = cv2.add(kept, cv2.multiply(figure, opacity, scale=1 / 255))


def filled(like: Pixels, outline: Shape, level: float = 255) -> Pixels:
    """An opacity of the size of `like`, with that polygon on it."""
    opacity = np.zeros_like(like)
    cv2.fillPoly(opacity, [fixed_point(outline)], (level,), cv2.LINE_AA, SUBPIXEL_BITS)
    return opacity


def fixed_point(points: Shape) -> NDArray[np.int32]:
    return np.asarray(as_pairs(np.ascontiguousarray(points)) * 2**SUBPIXEL_BITS, np.int32)
