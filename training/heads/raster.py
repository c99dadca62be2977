"""A z-buffer, and painting what it sees from layers of texture."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.kernel import kernel
from tracker.imaging.points import Doubles, Floats, Indices, Pixels


class Coverage(NamedTuple):
    depth: Floats
    """Infinite where nothing is."""
    triangle: Indices
    weights: Floats
    """(height, width, 2): of the triangle's second and third corner."""


def cover(vertices: Floats, triangles: Indices, height: int, width: int) -> Coverage:
    """`vertices` are in pixels."""
    return Coverage(*_cover(vertices, triangles, height, width))


@kernel
def _cover(
    vertices: Floats, triangles: Indices, height: int, width: int
) -> tuple[Floats, Indices, Floats]:
    depth = np.full((height, width), np.inf, np.float32)
    nearest = np.full((height, width), -1, np.int64)
    weights = np.zeros((height, width, 2), np.float32)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, bx, cx = vertices[a, 0], vertices[b, 0], vertices[c, 0]
        ay, by, cy = vertices[a, 1], vertices[b, 1], vertices[c, 1]
        left, right = max(int(np.ceil(min(ax, bx, cx))), 0), min(int(max(ax, bx, cx)), width - 1)
        top, bottom = max(int(np.ceil(min(ay, by, cy))), 0), min(int(max(ay, by, cy)), height - 1)
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if abs(area) < 1e-9:
            continue
        for y in range(top, bottom + 1):
            for x in range(left, right + 1):
                u = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                v = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                if min(u, v, 1 - u - v) < -1e-4:
                    continue
                z = (1 - u - v) * vertices[a, 2] + u * vertices[b, 2] + v * vertices[c, 2]
                if z < depth[y, x]:
                    depth[y, x], nearest[y, x] = z, index
                    weights[y, x, 0], weights[y, x, 1] = u, v
    return depth, nearest, weights


class Layer(NamedTuple):
    """Adds `gain` times the texture at `x`, `y`, each of which is given for every vertex."""

    texture: Pixels
    x: Floats
    y: Floats
    gain: Floats | Doubles


def paint(coverage: Coverage, triangles: Indices, layers: list[Layer]) -> Floats:
    picture = np.zeros(coverage.depth.shape, np.float32)
    for texture, *by_vertex in layers:
        x, y, gain = (np.ascontiguousarray(values, np.float32) for values in by_vertex)
        _add_layer(picture, coverage.triangle, coverage.weights, triangles, texture, x, y, gain)
    return picture


@kernel
def _add_layer(
    picture: Floats,
    nearest: Indices,
    weights: Floats,
    triangles: Indices,
    texture: Pixels,
    xs: Floats,
    ys: Floats,
    gains: Floats,
) -> None:
    for row in range(picture.shape[0]):
        for column in range(picture.shape[1]):
            index = nearest[row, column]
            if index < 0:
                continue
            a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
            u, v = weights[row, column, 0], weights[row, column, 1]
            gain = (1 - u - v) * gains[a] + u * gains[b] + v * gains[c]
            if gain == 0:
                continue
            x = min(max((1 - u - v) * xs[a] + u * xs[b] + v * xs[c], 0), texture.shape[1] - 1.001)
            y = min(max((1 - u - v) * ys[a] + u * ys[b] + v * ys[c], 0), texture.shape[0] - 1.001)
            left, top, right, down = int(x), int(y), x - int(x), y - int(y)
            upper = (1 - right) * texture[top, left] + right * texture[top, left + 1]
            lower = (1 - right) * texture[top + 1, left] + right * texture[top + 1, left + 1]
            picture[row, column] += gain * ((1 - down) * upper + down * lower)


@kernel
def normals(vertices: Floats, triangles: Indices) -> Floats:
    """Of unit length, and pointing out of the skin."""
    sums = np.zeros_like(vertices)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        for axis in range(3):
            i, j = (axis + 1) % 3, (axis + 2) % 3
            part = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            part -= (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            sums[a, axis] += part
            sums[b, axis] += part
            sums[c, axis] += part
    for index in range(len(sums)):
        length = np.sqrt(sums[index, 0] ** 2 + sums[index, 1] ** 2 + sums[index, 2] ** 2) + 1e-12
        for axis in range(3):
            sums[index, axis] /= length
    return sums
