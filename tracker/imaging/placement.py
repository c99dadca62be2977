"""Where a face sits in a frame: its centre, size and roll, and the box around it."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tracker.imaging.kernel import short_kernel, subroutine
from tracker.imaging.points import CHIN, NOSE_TIP, POINT_COUNT, Shape

# Scales a shape's root-mean-square radius to about the width of a frontal face.
_SIZE_PER_RADIUS = 2.75
# The forehead, which has no landmarks, as a share of the height from brows to chin.
_FOREHEAD = 0.3
# The same in the boxes that the detector learned from.
_LABELLED_FOREHEAD = 0.25
# How far the head's centre lies behind the face, as a share of that height.
_HEAD_DEPTH = 0.65


def _roll_weights() -> Shape:
    """Weights whose sum over a shape points along its eye line, in profile too."""
    weights = np.zeros(POINT_COUNT, np.complex128)
    weights[[42, 45, 22, 26, 54]] += 1
    weights[[39, 36, 21, 17, 48]] -= 1
    # In profile the pairs above collapse, and the line from eyes to chin takes over.
    weights[[48, 54, 57, CHIN]] -= 0.75j
    weights[[36, 39, 42, 45]] += 0.75j
    return weights


_ROLL_WEIGHTS = _roll_weights()


class Placement(NamedTuple):
    """The similarity `frame point = centre + axis * face point`. A face is about one unit wide."""

    centre: complex
    axis: complex

    @property
    def size(self) -> float:
        return abs(self.axis)

    def distance(self, other: Placement) -> float:
        """Between the centres, in sizes of the larger face."""
        return abs(self.centre - other.centre) / max(self.size, other.size)

    def size_ratio(self, other: Placement) -> float:
        return max(self.size, other.size) / min(self.size, other.size)

    def coincides(self, other: Placement) -> bool:
        """Whether the two are too close to be two faces that can both be seen."""
        return self.distance(other) < 0.42 and self.size_ratio(other) < 3.5

    def covers(self, other: Placement) -> bool:
        """Whether the other's centre lies on this head, hair included."""
        return abs((other.centre - self.centre) / self.axis + 0.35j) < 0.55

    @classmethod
    def of_shape(cls, shape: Shape) -> Placement:
        return cls(*centre_and_axis(shape))

    @classmethod
    def of_box(cls, x: float, y: float, width: float, height: float) -> Placement:
        """The upright face that fills a forehead-to-chin box."""
        drop = _LABELLED_FOREHEAD / (1 + _LABELLED_FOREHEAD) / 2
        size = (width * height / (1 + _LABELLED_FOREHEAD)) ** 0.5
        return cls(complex(x + width / 2, y + height * (0.5 + drop)), complex(size))


class TakenPlaces:
    """Placements in a grid for each octave of size, so that asking is quick for any number."""

    def __init__(self, places: Iterable[Placement] = ()) -> None:
        self._grids: dict[int, dict[tuple[int, int], list[Placement]]] = {}
        for place in places:
            self._add(place)

    def __contains__(self, place: Placement) -> bool:
        """Whether it coincides with one that is taken."""
        octave = math.frexp(place.size)[1]
        for other_octave, grid in self._grids.items():
            if abs(other_octave - octave) <= 2:
                # Cells are so wide that whatever coincides lies in the four nearest.
                column, row = _cell(place.centre, other_octave, -0.5)
                for cell in (
                    (column, row),
                    (column + 1, row),
                    (column, row + 1),
                    (column + 1, row + 1),
                ):
                    if any(place.coincides(other) for other in grid.get(cell, ())):
                        return True
        return False

    def claim(self, place: Placement) -> bool:
        """Take the place if it is free, and tell whether it was."""
        if is_free := place not in self:
            self._add(place)
        return is_free

    def _add(self, place: Placement) -> None:
        octave = math.frexp(place.size)[1]
        grid = self._grids.setdefault(octave, defaultdict(list))
        grid[_cell(place.centre, octave, 0)].append(place)


def _cell(centre: complex, octave: int, offset: float) -> tuple[int, int]:
    pitch = 3.0 * 2.0**octave
    return math.floor(centre.real / pitch + offset), math.floor(centre.imag / pitch + offset)


@subroutine
def _upright_bounds(shape: Shape) -> tuple[complex, complex, complex]:
    """The direction of the eye line, and the corners of the shape's bounds once turned upright."""
    direction = 1e-9 + 0j
    for index in range(POINT_COUNT):
        direction += _ROLL_WEIGHTS[index] * shape[index]
    direction /= abs(direction)
    left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
    for point in shape:
        upright = point * direction.conjugate()
        left, right = min(left, upright.real), max(right, upright.real)
        top, bottom = min(top, upright.imag), max(bottom, upright.imag)
    return direction, complex(left, top), complex(right, bottom)


@short_kernel
def centre_and_axis(shape: Shape) -> tuple[complex, complex]:
    direction, low, high = _upright_bounds(shape)
    mean, spread = 0j, 1e-9
    for point in shape:
        mean += point / POINT_COUNT
    for point in shape:
        spread += ((point - mean).real ** 2 + (point - mean).imag ** 2) / POINT_COUNT
    return direction * (low + high) / 2, direction * _SIZE_PER_RADIUS * spread**0.5


@short_kernel
def box_around(shape: Shape) -> tuple[float, float, float, float]:
    """x, y, width and height from forehead to chin. Roll moves the box but does not swell it."""
    direction, low, high = _upright_bounds(shape)
    low -= 1j * _FOREHEAD * (high - low).imag
    centre, extent = direction * (low + high) / 2, high - low
    upright = direction.real**2
    width = upright * extent.real + (1 - upright) * extent.imag
    height = upright * extent.imag + (1 - upright) * extent.real
    return centre.real - width / 2, centre.imag - height / 2, width, height


def fill_box(shape: Shape, x: float, y: float, width: float, height: float) -> Shape:
    """An upright `shape`, stretched so that `box_around` gives this box."""
    left, top, own_width, own_height = box_around(shape)
    across, down = (shape.real - left) / own_width, (shape.imag - top) / own_height
    return np.asarray(x + width * across + 1j * (y + height * down), np.complex128)


@short_kernel
def head_offset(shape: Shape) -> complex:
    """From the centre of the landmarks to that of the head, which they part from in a turn."""
    direction, low, high = _upright_bounds(shape)
    height = (high - low).imag + 1e-9
    turn = ((shape[NOSE_TIP] - (shape[0] + shape[16]) / 2) * direction.conjugate()).real / height
    return complex(-direction * height * _HEAD_DEPTH * turn * min(abs(turn), 0.8))


def head_of(shape: Shape) -> Placement:
    centre, axis = centre_and_axis(shape)
    return Placement(centre + head_offset(shape), axis)
