"""Dark glasses, masks and beards, drawn where a face's landmarks say that they sit."""

from typing import cast

import cv2
import numpy as np

from tracker.imaging.placement import Placement
from tracker.imaging.points import CHIN, LEFT_EYE, RIGHT_EYE, Pixels, Shape
from training.augment.chance import Chance
from training.augment.warping import SUBPIXEL_BITS, blend, filled, fixed_point

_CIRCLE = np.exp(2j * np.pi * np.arange(20) / 20)


def wear_dark_glasses(image: Pixels, shape: Shape, pattern: Pixels, chance: Chance) -> Pixels:
    """Draws in place, with `pattern` reflected in the lenses, and returns what they cover."""
    size, squareness = Placement.of_shape(shape).size, chance.uniform(0.45, 1)
    down = (shape[CHIN] - shape[27]) / abs(shape[CHIN] - shape[27]) * size
    x, y = (np.sign(part) * np.abs(part) ** squareness for part in (_CIRCLE.real, _CIRCLE.imag))
    y *= np.where(y > 0, chance.uniform(0.085, 0.19), chance.uniform(0.06, 0.11))
    width = chance.uniform(0.95, 1.25)
    lenses = []
    for eye in (shape[RIGHT_EYE], shape[LEFT_EYE]):
        across = max(abs(eye[3] - eye[0]), 0.09 * size) * -1j * down / size
        lenses.append(eye.mean() + width * across * x + down * (y + 0.01))
    cover = np.maximum(filled(image, lenses[0]), filled(image, lenses[1]))
    tint = cv2.addWeighted(image, chance.uniform(0, 0.1), pattern, chance.log_uniform(0.02, 0.6), 0)
    blend(image, cast("Pixels", cv2.add(tint, (chance.uniform(0, 35),))), cover)
    ends = [lens[end] - 0.03 * down for lens in lenses for end in (10, 0)]
    bars = np.array([shape[0], *ends, shape[16]]).reshape(3, 2)
    colour, thickness = (chance.log_uniform(8, 230),), chance.randint(1, 3)
    for lines, closed in ((lenses, True), (bars, False)):
        paths = [fixed_point(line) for line in lines]
        cv2.polylines(image, paths, closed, colour, thickness, cv2.LINE_AA, SUBPIXEL_BITS)
    return cover


def wear_mask(image: Pixels, shape: Shape, pattern: Pixels, chance: Chance) -> Pixels:
    """Draws in place, and returns what the mask covers."""
    top = shape[28] + chance.uniform(0, 1) * (shape[30] - shape[28])
    first = chance.choice([1, 2, 2, 3])
    jaw = shape[first : 17 - first]
    jaw = shape[33] + (jaw - shape[33]) * chance.uniform(0.95, 1.1)
    cover = np.zeros_like(image)
    outline = cv2.convexHull(fixed_point(np.r_[jaw, top, shape[[30, 51, 57]]]))
    cv2.fillConvexPoly(cover, outline, (255,), cv2.LINE_AA, SUBPIXEL_BITS)
    contrast = chance.log_uniform(0.05, 0.6)
    cloth = cv2.convertScaleAbs(pattern, None, contrast, chance.uniform(5, 250) * (1 - contrast))
    blend(image, cast("Pixels", cloth), cover)
    return cover


def grow_beard(image: Pixels, shape: Shape, pattern: Pixels, chance: Chance) -> None:
    """Darkens the skin around the lips in place, so that an open mouth is dark within dark."""
    first, lips = chance.choice([2, 3, 4, 5, 6]), shape[48:60]
    if chance.happens(0.25):  # only a moustache
        outline = np.r_[shape[[31, 33, 35]], lips.mean() + 1.3 * (lips[6::-1] - lips.mean())]
    else:
        outline = np.r_[shape[first : 17 - first], shape[[35, 33, 31]]]
    cover = cast("Pixels", cv2.blur(filled(image, outline, chance.uniform(170, 255)), (5, 5)))
    # A moustache may hang over the upper lip, and shade the teeth behind it too.
    bare, hidden = lips.copy(), shape[chance.choice([[61, 61, 62, 63, 63], [67, 67, 66, 65, 65]])]
    reach = 1.0 if chance.happens(0.4) else chance.uniform(0, 0.4)
    bare[1:6] += reach * (hidden - bare[1:6])
    cv2.fillPoly(cover, [fixed_point(bare)], (0,), cv2.LINE_AA, SUBPIXEL_BITS)
    hair = cv2.addWeighted(image, chance.uniform(0.03, 0.35), pattern, chance.uniform(0, 0.12), 0)
    blend(image, cast("Pixels", hair), cast("Pixels", cv2.blur(cover, (3, 3))))
