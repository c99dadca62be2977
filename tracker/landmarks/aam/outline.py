"""The segmentation constraint, E_c of Eq. 7: the jaw line should not lie off the face's mask."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.kernel import short_kernel
from tracker.imaging.placement import Placement
from tracker.imaging.points import JAW, Doubles, Floats, Shape
from tracker.landmarks.aam.fitter import Guess, NormalEquations
from tracker.landmarks.aam.segmentation import map_placement

# A point much farther than this from the mask, in map pixels, is on a beard or in shadow.
DOUBT_PX = 3.0


class OutlineTerm(NamedTuple):
    """Sum over the jaw of rho(I_D(W(x_k; p))), with Cauchy's rho, which is the square near zero."""

    cost_map: Floats
    face: Placement
    """Where the map lies in the image being fitted."""
    weight: float

    def add_to(self, equations: NormalEquations, guess: Guess) -> None:
        origin, step = map_placement(self.face)
        on_map = (guess.shape - origin) * (1 / step)
        slopes, curvatures = equations.slopes, equations.curvatures
        _add_jaw(slopes, curvatures, self.cost_map, on_map, guess.axis / step, self.weight)


@short_kernel
def _add_jaw(
    slopes: Shape, curvatures: Doubles, cost_map: Floats, shape: Shape, axis: complex, weight: float
) -> None:
    for point in JAW:
        x, y = shape[point].real, shape[point].imag
        if not (0 <= x < cost_map.shape[1] - 1 and 0 <= y < cost_map.shape[0] - 1):
            continue
        left, top = int(x), int(y)
        a, b = np.float64(cost_map[top, left]), np.float64(cost_map[top, left + 1])
        c, d = np.float64(cost_map[top + 1, left]), np.float64(cost_map[top + 1, left + 1])
        upper, lower = a + (x - left) * (b - a), c + (x - left) * (d - c)
        cost = upper + (y - top) * (lower - upper)
        slope = complex(b - a + (y - top) * (d - c - b + a), lower - upper) * axis.conjugate()
        trust = weight / (1 + (cost / DOUBT_PX) ** 2)
        slopes[point] += trust * cost * slope
        curvatures[point, 0] += trust * slope.real**2
        curvatures[point, 1] += trust * slope.real * slope.imag
        curvatures[point, 2] += trust * slope.imag**2
