"""Lips and lids must follow a grimace, and the head's roll must not."""

import numpy as np

from benchmarks.accuracy.performances import Performance
from benchmarks.datasets import eye_distance
from benchmarks.tables import Row, percent
from tracker.imaging.points import LOWER_EDGES, MOUTH, UPPER_EDGES, Doubles, Shape

_WORST_PERCENTILE = 99
# In a wink the gaps of the two eyes differ by this many eye distances.
_WINK = 0.03
# In a smirk the line between the mouth's corners leaves its usual slope by this many degrees.
_SMIRK_DEGREES = 6.0


def _in_the_labels_habit(clip: Performance) -> Shape:
    offsets = clip.shapes - clip.labelled_shapes
    return np.asarray(clip.shapes - np.median(offsets.real, 0) - 1j * np.median(offsets.imag, 0))


def _winks(shapes: Shape) -> Doubles:
    """The right eye's gap less the left's, in eye distances."""
    gaps = (shapes[:, LOWER_EDGES[:4]] - shapes[:, UPPER_EDGES[:4]]).imag
    return np.asarray(gaps @ [0.5, 0.5, -0.5, -0.5] / eye_distance(shapes))


def _tilts(clip: Performance, directions: Shape) -> Doubles:
    """How far each direction is from its usual angle to the labelled eye corners, in degrees."""
    eye_lines = clip.labelled_shapes[:, [36, 39, 42, 45]] @ [-1, -1, 1, 1]
    angles = np.angle(directions / eye_lines, deg=True)
    return np.asarray(np.abs(angles - np.median(angles)))


def _roll_errors(clip: Performance) -> Doubles:
    """Pitch and yaw leave the line of the eye corners level, so its angle is the true roll."""
    return _tilts(clip, np.exp(1j * np.radians([f.pose.roll for f in clip.faces if f.pose])))


def _mouth_tilts(clip: Performance) -> Doubles:
    return _tilts(clip, clip.labelled_shapes[:, 54] - clip.labelled_shapes[:, 48])


def grimace_row(clips: list[Performance]) -> Row:
    shapes = np.vstack([_in_the_labels_habit(clip) for clip in clips])
    truth = np.vstack([clip.labelled_shapes for clip in clips])
    lips = 100 * np.abs(shapes - truth)[:, MOUTH].mean(1) / eye_distance(truth)
    is_winking = np.abs(_winks(truth)) > _WINK
    rolls = np.hstack([_roll_errors(clip) for clip in clips])
    is_smirking = np.hstack([_mouth_tilts(clip) for clip in clips]) > _SMIRK_DEGREES
    return {
        "kept %": percent(np.hstack([clip.is_kept for clip in clips])),
        "lips": float(lips.mean()),
        "lips, worst": float(np.percentile(lips, _WORST_PERCENTILE)),
        "wink %": 100 * float(np.median(_winks(shapes[is_winking]) / _winks(truth[is_winking]))),
        "roll": float(rolls.mean()),
        "roll in a smirk": float(rolls[is_smirking].mean()),
    }
