"""Face segmentation (section 5): from colours to a mask, and from the mask to a cost map."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from tracker.imaging.crops import Crop, sample
from tracker.imaging.kernel import kernel
from tracker.imaging.placement import Placement
from tracker.imaging.points import Floats, Pixels, Shape, as_pairs
from tracker.landmarks.aam.colour_model import Mixture, colours_of

MAP_PX = 64
MAP_FACE_PX = 42
_MIDDLE = (MAP_PX - 1) / 2 * (1 + 1j)
# Below this mean colour difference, in grey levels, the video is taken to be grey.
_LEAST_COLOUR = 2.0
# The mask must cover this share of the fitted face, or the face's colour model is out of date.
_AGREEMENT = 0.85
# A mask that still covers less, once the model is renewed, says nothing about the outline.
_USABLE_AGREEMENT = 0.7
_RIM, _MARGIN = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)


class Segmentation(NamedTuple):
    """Both pictures are upright and centred on the face, which is `MAP_FACE_PX` wide in them."""

    mask: Pixels
    cost_map: Floats
    """I_D: each pixel's distance from the mask."""


def map_placement(face: Placement) -> tuple[complex, complex]:
    """The origin and step that lay a segmentation's pictures over a face."""
    step = face.axis / MAP_FACE_PX
    return face.centre - step * _MIDDLE, step


class Segmenter:
    """One face's colour models."""

    def __init__(self) -> None:
        self._face: Mixture | None = None
        self._background: Mixture | None = None

    def segment(self, frame: Pixels, shape: Shape, fit_is_good: bool) -> Segmentation | None:
        """Segment around `shape`. None if colour cannot tell this face from its background."""
        origin, step = map_placement(Placement.of_shape(shape))
        crop = Crop(sample(frame, origin, step, MAP_PX, MAP_PX), origin, step)
        colours = colours_of(crop.pixels)
        if cv2.norm(colours[1:], cv2.NORM_L1) < _LEAST_COLOUR * colours[1:].size:
            return None
        fitted = np.zeros((MAP_PX, MAP_PX), np.uint8)
        outline = cv2.convexHull(as_pairs(crop.from_frame(shape)).round().astype(np.int32))
        cv2.fillConvexPoly(fitted, outline, (255,))
        mask = self._mask(colours)
        if fit_is_good and cv2.mean(mask, fitted)[0] < 255 * _AGREEMENT:
            self._learn(colours, fitted)
            mask = self._mask(colours)
        if cv2.mean(mask, fitted)[0] < 255 * _USABLE_AGREEMENT:
            return None
        # The jaw line itself lies on pixels of mixed colour, just outside the mask.
        return Segmentation(mask, chamfer_distance(cast("Pixels", cv2.dilate(mask, _RIM))))

    def _learn(self, colours: Floats, fitted: Pixels) -> None:
        inside = cv2.erode(fitted, _MARGIN).ravel() > 0
        around = cv2.dilate(fitted, _MARGIN).ravel() == 0
        if inside.any() and around.any():
            self._face = Mixture.fitted(colours[:, inside])
            # As in the paper, the background is learned once.
            self._background = self._background or Mixture.fitted(colours[:, around])

    def _mask(self, colours: Floats) -> Pixels:
        if self._face is None or self._background is None:
            return np.zeros((MAP_PX, MAP_PX), np.uint8)
        is_face = self._face.log_density(colours) >= self._background.log_density(colours)
        return fill_holes(is_face.reshape(MAP_PX, MAP_PX).view(np.uint8) * np.uint8(255))


def fill_holes(mask: Pixels) -> Pixels:
    """Mark as face whatever cannot be reached from the border, such as eyes and teeth."""
    flooded = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    cv2.floodFill(flooded, None, (0, 0), (255,))
    return cast("Pixels", mask | ~cast("Pixels", flooded)[1:-1, 1:-1])


@kernel
def chamfer_distance(mask: Pixels) -> Floats:
    """Borgefors's 3-4 distance transform, in pixels: a forward pass and a backward one."""
    height, width = mask.shape
    steps = np.full((height + 2, width + 2), 3 * (height + width), np.int32)
    for y in range(height):
        for x in range(width):
            above = min(steps[y, x] + 4, steps[y, x + 1] + 3, steps[y, x + 2] + 4)
            steps[y + 1, x + 1] = 0 if mask[y, x] else min(above, steps[y + 1, x] + 3)
    distance = np.empty((height, width), np.float32)
    for y in range(height - 1, -1, -1):
        for x in range(width - 1, -1, -1):
            below = min(steps[y + 2, x] + 4, steps[y + 2, x + 1] + 3, steps[y + 2, x + 2] + 4)
            steps[y + 1, x + 1] = min(steps[y + 1, x + 1], below, steps[y + 1, x + 2] + 3)
            distance[y, x] = steps[y + 1, x + 1] / 3
    return distance
