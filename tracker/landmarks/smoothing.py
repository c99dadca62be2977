"""A speed-adaptive filter. It works on what is left once the head's own motion is taken out,
so a moving head is smoothed as much as a still one and does not lag."""

import math

import numpy as np

from tracker.imaging.expression_names import EXPRESSIONS
from tracker.imaging.kernel import short_kernel, subroutine
from tracker.imaging.points import RIGID, Doubles, Shape
from tracker.imaging.rotations import nearest_rotation, rolled
from tracker.landmarks.aam.shape_model import similarity_between
from tracker.landmarks.reading import Reading

# Where each part begins and ends. A part follows at once when any of its points clearly moves.
_PARTS = np.array([0, 17, 27, 36, 42, 48, 68])
# At full strength: the changes, in face sizes, that are half believed, for the whole head and
# for each part; and how long a change too small to believe takes to come through.
_HEAD_NOISE = 0.0025
_PART_NOISE = np.array([0.03, 0.02, 0.016, 0.008, 0.008, 0.008])
_SETTLING_MS = 1500.0
# The same for the head's turn, in radians. The network has no skin to hold on to, so it is noisier.
_TURN_NOISE = 0.08
# And for a pupil within its eye, and for an expression coefficient.
_PUPIL_NOISE, _EXPRESSION_NOISE = 0.01, 0.14
# The two parts that show each coefficient.
_MOVING_PARTS = np.array(
    [{"bro": (1, 1), "eye": (3, 4)}.get(name[:3], (5, 5)) for name in EXPRESSIONS]
)


def steady(
    shown: Reading,
    measured: Reading,
    size: float,
    elapsed_ms: float,
    age_ms: float,
    strength: float,
) -> Reading:
    """The next reading to show. `size` is the face's, and `age_ms` how long the filter has run."""
    if not strength:
        return measured
    # At first it takes the mean of all readings so far, so that the first one's noise soon goes.
    least_gain = 1 - math.exp(-elapsed_ms / min(_SETTLING_MS * strength, age_ms + elapsed_ms + 1))
    return _smooth_reading(shown, measured, size, strength, least_gain)


@short_kernel
def _smooth_reading(
    shown: Reading, measured: Reading, size: float, strength: float, least: float
) -> Reading:
    shape, gains = _smooth(shown.shape, measured.shape, size * strength, least)
    rigid_before, rigid = np.empty(len(RIGID), np.complex128), np.empty(len(RIGID), np.complex128)
    for index, point in enumerate(RIGID):
        rigid_before[index], rigid[index] = shown.shape[point], shape[point]
    carried = rolled(shown.rotation, similarity_between(rigid_before, rigid)[1])
    return Reading(
        shape,
        measured.visibility,
        _smooth_rotation(carried, measured.rotation, strength, least),
        _smooth_pupils(shown.shape, shown.pupils, shape, measured.pupils, size * strength, least),
        _smooth_expression(shown.expression, measured.expression, gains, strength, least),
    )


@subroutine
def _gain(squared_change: float, noise: float, least: float) -> float:
    return least + (1 - least) * squared_change**2 / (squared_change**2 + noise**4)


@subroutine
def _smooth(
    shown: Shape, measured: Shape, noise_scale: float, least_gain: float
) -> tuple[Shape, Doubles]:
    """The shape, and how far each part was followed."""
    shift, axis = similarity_between(shown, measured)
    smoothed, gains, head_change = np.empty_like(shown), np.empty(len(_PART_NOISE)), 0.0
    for point in shown:
        move = shift + (axis - 1) * point
        head_change += (move.real**2 + move.imag**2) / len(shown)
    head_gain = _gain(head_change, _HEAD_NOISE * noise_scale, 2 * least_gain / (1 + least_gain))
    for part in range(len(_PART_NOISE)):
        change = 0.0
        for index in range(_PARTS[part], _PARTS[part + 1]):
            rest = measured[index] - shift - axis * shown[index]
            change = max(change, rest.real**2 + rest.imag**2)
        gain = gains[part] = _gain(change, _PART_NOISE[part] * noise_scale, least_gain)
        for index in range(_PARTS[part], _PARTS[part + 1]):
            carried = shift + axis * shown[index]
            smoothed[index] = shown[index] + head_gain * (carried - shown[index])
            smoothed[index] += gain * (measured[index] - carried)
    return smoothed, gains


@subroutine
def _smooth_rotation(shown: Doubles, measured: Doubles, strength: float, least: float) -> Doubles:
    squared_angle, blend = 0.0, np.empty((3, 3))
    for entry in range(9):
        squared_angle += (measured.flat[entry] - shown.flat[entry]) ** 2 / 2
    gain = _gain(squared_angle, _TURN_NOISE * strength, 2 * least / (1 + least))
    for entry in range(9):
        blend.flat[entry] = shown.flat[entry] + gain * (measured.flat[entry] - shown.flat[entry])
    return nearest_rotation(blend)


@subroutine
def _smooth_pupils(
    shown_shape: Shape,
    shown: Shape,
    shape: Shape,
    measured: Shape,
    noise_scale: float,
    least: float,
) -> Shape:
    """Each goes along with its eye's corners. The two move together, so they share a gain."""
    carried, change = np.empty_like(shown), 0j
    for eye, (first, second) in enumerate(((36, 39), (42, 45))):
        move = (shape[first] + shape[second] - shown_shape[first] - shown_shape[second]) / 2
        carried[eye] = shown[eye] + move
        change += (measured[eye] - carried[eye]) / 2
    gain = _gain(abs(change) ** 2, _PUPIL_NOISE * noise_scale, least)
    for eye in range(2):
        carried[eye] += gain * (measured[eye] - carried[eye])
    return carried


@subroutine
def _smooth_expression(
    shown: Doubles, measured: Doubles, part_gains: Doubles, strength: float, least: float
) -> Doubles:
    """A coefficient follows at once if it clearly changes, or if its part of the face moves."""
    smoothed = np.empty_like(shown)
    for index in range(len(shown)):
        change = measured[index] - shown[index]
        first, second = _MOVING_PARTS[index]
        moving = max(part_gains[first], part_gains[second]) - least
        gain = _gain(change**2, _EXPRESSION_NOISE * strength, least / 2 + moving)
        smoothed[index] = shown[index] + gain * change
    return smoothed
