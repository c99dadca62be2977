"""What mouths do that neither the photos nor the head's renders show."""

from typing import cast

import cv2
import numpy as np

from tracker.imaging.placement import Placement
from tracker.imaging.points import Pixels, Shape
from training.augment.chance import Chance
from training.augment.warping import blend, filled

_INNER_LIPS = slice(60, 68)
# A narrower gap between the lips, in face sizes, has no room for a tongue.
_LEAST_GAP = 0.05
_ROUND = np.exp(2j * np.pi * np.arange(16) / 16)


def show_tongue(image: Pixels, shape: Shape, pattern: Pixels, chance: Chance) -> None:
    """Draws in place. A tongue is as light as the lower lip, and is easily taken for it."""
    down, across = shape[66] - shape[62], shape[64] - shape[60]
    if abs(down) < _LEAST_GAP * Placement.of_shape(shape).size:
        return
    height, width = chance.uniform(0.2, 0.45), chance.uniform(0.25, 0.5)
    middle = shape[66] - down * height * chance.uniform(0.5, 1.3) + across * chance.gauss(0, 0.05)
    tongue = filled(image, middle + width * across * _ROUND.real + height * down * _ROUND.imag)
    # The lip casts a thin shadow on it.
    opening = cv2.erode(filled(image, shape[_INNER_LIPS]), np.ones((chance.randint(1, 3),) * 2))
    opacity = cv2.multiply(cv2.blur(tongue, (chance.randint(2, 5),) * 2), opening, scale=1 / 255)
    lip = cv2.mean(image, filled(image, shape[[48, 67, 66, 65, 54, 55, 56, 57, 58, 59]]))[0]
    tone = lip * chance.uniform(0.55, 1.3)
    flesh = cv2.convertScaleAbs(cv2.blur(pattern, (3, 3)), None, tone / 500, 0.8 * tone)
    blend(image, cast("Pixels", flesh), cast("Pixels", opacity))


def push_lips(image: Pixels, shape: Shape, chance: Chance) -> tuple[Pixels, Shape]:
    """A part of the mouth is pushed aside, and its points with it, as lips bunch in a grimace."""
    size = Placement.of_shape(shape).size
    spot = shape[chance.choice([51, 57, 57, 62, 56, 58, 55, 59])]
    radius = size * chance.uniform(0.08, 0.16)
    push = radius * complex(chance.uniform(-0.55, 0.55), chance.uniform(-0.25, 0.25))

    def pushed_at(places: Shape) -> Shape:
        return np.asarray(push * np.exp(-(np.abs((places - spot) / radius) ** 2) / 2))

    steps = np.arange(len(image))
    grid = steps + 1j * steps[:, None]
    sources = (grid - pushed_at(grid)).astype(np.complex64).view(np.float32)
    warped = cv2.remap(
        image, sources.reshape(*grid.shape, 2), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    moved = shape
    for _ in range(6):  # the map leads back from the new picture, so a point's way there is solved
        moved = shape + pushed_at(moved)
    return cast("Pixels", warped), moved
