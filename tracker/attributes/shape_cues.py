"""A second opinion on the expression, from the whole face's points.

The eye and mouth networks each see one small square. The points also show a brow against the
nose, or a lip against the jaw, and they err in other ways, so the mean of the two is better.
"""

from typing import NamedTuple

import numpy as np

from tracker.attributes.head import size_of
from tracker.imaging.kernel import short_kernel, subroutine
from tracker.imaging.points import COMPONENTS, POINT_COUNT, RIGID, Doubles, Floats, Shape
from tracker.landmarks.reading import Reading

# Between these mean visibilities the points go from guesses to evidence.
_GUESSED, _SEEN = 0.7, 0.9


class CueModel(NamedTuple):
    """A network with two hidden layers. Each matrix has its biases in its last column."""

    first: Floats
    second: Floats
    output: Floats
    shares: Doubles
    """How much each coefficient takes from it. Points say nothing of a puffed cheek."""


def with_shape_cues(model: CueModel, to_camera: Doubles, reading: Reading) -> Reading:
    shape, visibility, rotation, _, said = reading
    inputs = cue_inputs(shape, rotation, size_of(to_camera, shape, rotation))
    return reading._replace(expression=_blend(*model, inputs, visibility, said))


@short_kernel
def cue_inputs(shape: Shape, rotation: Doubles, size: float) -> Floats:
    """The points, upright and in face sizes, and how far the head is turned."""
    centre, inputs = 0j, np.empty(2 * POINT_COUNT + 2, np.float32)
    for point in RIGID:
        centre += shape[point] / len(RIGID)
    eye_line = shape[42] + shape[45] - shape[36] - shape[39] + 1e-9
    for point in range(POINT_COUNT):
        place = (shape[point] - centre) * abs(eye_line) / (eye_line * size)
        inputs[2 * point], inputs[2 * point + 1] = place.real, place.imag
    inputs[-2], inputs[-1] = rotation[2, 0], rotation[2, 1]
    return inputs


@short_kernel
def _blend(
    first: Floats,
    second: Floats,
    output: Floats,
    shares: Doubles,
    inputs: Floats,
    visibility: Doubles,
    said: Doubles,
) -> Doubles:
    logits = _layer(output, _layer(second, _layer(first, inputs, 0.0), 0.0), -np.inf)
    seen, blended = 0.0, np.empty_like(said)
    for point in COMPONENTS:
        seen += visibility[point] / len(COMPONENTS)
    trust = min(max((seen - _GUESSED) / (_SEEN - _GUESSED), 0.0), 1.0)
    for index in range(len(said)):
        cued = 1 / (1 + np.exp(-logits[index]))
        blended[index] = said[index] + trust * shares[index] * (cued - said[index])
    return blended


@subroutine
def _layer(weights: Floats, inputs: Floats, least: float) -> Floats:
    outputs = np.empty(len(weights), np.float32)
    for unit in range(len(weights)):
        total = weights[unit, -1]
        for index in range(len(inputs)):
            total += weights[unit, index] * inputs[index]
        outputs[unit] = max(total, least)
    return outputs
