"""How open the eyes and the mouth are."""

import numpy as np

from tracker.imaging.kernel import short_kernel
from tracker.imaging.points import LOWER_EDGES, UPPER_EDGES, Doubles, Shape
from tracker.results import Openness

# Gaps between lids and between lips, in face sizes, that count as shut and as fully open. Until a
# person's own eyes are known, an eye is fully open at the gap of a narrow one.
_EYE_SHUT, NARROW_EYE = 0.008, 0.03
_MOUTH_SHUT, _MOUTH_OPEN = 0.012, 0.22
_LEAST_VISIBILITY = 0.5
# The right eye, the left eye and the mouth, among the pairs of edges.
_FIRST_EDGES = np.array([0, 2, 4, 7])


def openness_of(
    shape: Shape, visibility: Doubles, rotation: Doubles, size: float, open_eye: float = NARROW_EYE
) -> Openness:
    right_eye, left_eye, mouth = _gaps(shape, visibility, rotation, size).tolist()
    return Openness(
        _share(left_eye, _EYE_SHUT, open_eye),
        _share(right_eye, _EYE_SHUT, open_eye),
        _share(mouth, _MOUTH_SHUT, _MOUTH_OPEN),
    )


def wider_eye(shape: Shape, visibility: Doubles, rotation: Doubles, size: float) -> float | None:
    """The gap of the wider of the eyes that can be seen."""
    eyes = _gaps(shape, visibility, rotation, size).tolist()[:2]
    return max((gap for gap, seen in eyes if seen >= _LEAST_VISIBILITY), default=None)


def _share(part: list[float], shut: float, wide: float) -> float | None:
    gap, visibility = part
    if visibility < _LEAST_VISIBILITY:
        return None
    return min(max((gap - shut) / (wide - shut), 0.0), 1.0)


@short_kernel
def _gaps(shape: Shape, visibility: Doubles, rotation: Doubles, size: float) -> Doubles:
    """The gap and visibility of each part. Gaps are measured along the head's own vertical, so
    that turning it does not change them."""
    down, gaps = size * complex(rotation[0, 1], rotation[1, 1]) + 1e-9, np.zeros((3, 2))
    for part in range(3):
        first, end = _FIRST_EDGES[part], _FIRST_EDGES[part + 1]
        for edge in range(first, end):
            upper, lower = UPPER_EDGES[edge], LOWER_EDGES[edge]
            gaps[part, 0] += ((shape[lower] - shape[upper]) / down).real / (end - first)
            gaps[part, 1] += (visibility[upper] + visibility[lower]) / 2 / (end - first)
    return gaps
