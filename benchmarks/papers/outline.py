"""Figure 7 of the AAM paper: a still face before strong edges, which draw the jaw line outwards."""

from collections.abc import Mapping
from typing import cast

import cv2
import numpy as np

from benchmarks.datasets import Photo, face_on
from benchmarks.filming import FRAME_MS, HEIGHT, MIDDLE, WIDTH, Camera, Staged
from benchmarks.tables import Table
from benchmarks.variants import MakeTracker
from tracker.imaging.placement import Placement
from tracker.imaging.points import JAW, Pixels, as_pairs

_FRAMES, _SETTLING_FRAMES = 30, 15
_FACE_PX = 120
_BAR_PX = 14
_DARK, _LIGHT = (50, 30, 10), (255, 225, 170)


def before_bars(staged: Staged) -> Pixels:
    """The face, cut out along its true jaw line, before blue bars."""
    is_light = np.arange(WIDTH) // _BAR_PX % 2 == 1
    wall = np.tile(np.where(is_light[:, None], _LIGHT, _DARK).astype(np.uint8), (HEIGHT, 1, 1))
    jaw, axis = staged.truth[JAW], Placement.of_shape(staged.truth).axis
    forehead = jaw[[-1, 0]] + axis * np.array([-0.1 - 0.45j, 0.1 - 0.45j])
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.fillPoly(mask, [as_pairs(np.r_[jaw, forehead]).round().astype(np.int32)], (255,))
    return cast("Pixels", cv2.copyTo(staged.picture(), mask, wall))


def _outline_error(staged: Staged, make_tracker: MakeTracker) -> float:
    """The jaw points' mean distance from the true line, in percent of the eye distance."""
    picture, camera, tracker = before_bars(staged), Camera(), make_tracker()
    line = np.interp(np.linspace(0, len(JAW) - 1, 400), JAW, staged.truth[JAW])
    matches = [
        face_on(tracker.update(camera.shoot(picture), index * FRAME_MS).faces, staged.truth)
        for index in range(_FRAMES)
    ]
    jaws = np.array([match[1][JAW] for match in matches[_SETTLING_FRAMES:] if match])
    if not len(jaws):
        return np.nan
    distance = np.abs(jaws[..., None] - line).min(-1).mean() / abs(staged.axis)
    return float(distance * staged.photo.percent_per_px)


def outline_table(photos: list[Photo], makers: Mapping[str, MakeTracker]) -> Table:
    """Over the faces that every tracker holds."""
    faces = [Staged.sized(photo, MIDDLE, _FACE_PX) for photo in photos]
    errors = np.array([[_outline_error(f, make) for f in faces] for make in makers.values()])
    held_by_all = ~np.isnan(errors).any(0)
    return {
        name: {"outline error": row[held_by_all].mean(), "faces held": np.isfinite(row).sum()}
        for name, row in zip(makers, errors, strict=True)
    }
