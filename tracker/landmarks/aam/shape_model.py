"""The linear shape model of Eq. 1, in the pixels of the model frame."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.kernel import short_kernel
from tracker.imaging.points import Doubles, Indices, Shape

SIMILARITY_BASES = 4


class ShapeModel(NamedTuple):
    mean: Shape
    """s_0, centred on zero."""
    bases: Doubles
    """(2 * points, n): orthonormal columns of x, y, x, y... The first four are the similarity."""
    precisions: Doubles
    """(n,): one over each basis's variance among faces; zero for the similarity."""
    triangles: Indices


@short_kernel
def similarity_between(source: Shape, target: Shape) -> tuple[complex, complex]:
    """The `shift` and `axis` that bring `shift + axis * source` nearest to `target`."""
    source_mean = target_mean = product = 0j
    for point in range(len(source)):
        source_mean += source[point] / len(source)
        target_mean += target[point] / len(source)
    spread = 1e-12
    for point in range(len(source)):
        offset = source[point] - source_mean
        product += offset.conjugate() * (target[point] - target_mean)
        spread += offset.real**2 + offset.imag**2
    axis = product / spread
    return target_mean - axis * source_mean, axis


@short_kernel
def parameters(mean: Shape, bases: Doubles, shape: Shape) -> Doubles:
    """p, once the shape's own similarity is taken out."""
    shift, axis = similarity_between(mean, shape)
    found, inverse = np.zeros(bases.shape[1]), 1 / axis
    for point in range(len(shape)):
        offset = (shape[point] - shift) * inverse - mean[point]
        for basis in range(len(found)):
            found[basis] += bases[2 * point, basis] * offset.real
            found[basis] += bases[2 * point + 1, basis] * offset.imag
    return found


@short_kernel
def displace(shape: Shape, axis: complex, bases: Doubles, amounts: Doubles) -> Shape:
    """shape + sum of p_i s_i, with the bases turned and scaled by `axis` to the shape's image."""
    moved = np.empty_like(shape)
    for point in range(len(shape)):
        dx = dy = 0.0
        for basis in range(len(amounts)):
            dx += bases[2 * point, basis] * amounts[basis]
            dy += bases[2 * point + 1, basis] * amounts[basis]
        moved[point] = shape[point] + axis * complex(dx, dy)
    return moved


def project(model: ShapeModel, shape: Shape) -> Shape:
    """The nearest shape that the model can make."""
    shift, axis = similarity_between(model.mean, shape)
    amounts = parameters(model.mean, model.bases, shape)
    return displace(shift + axis * model.mean, axis, model.bases, amounts)
