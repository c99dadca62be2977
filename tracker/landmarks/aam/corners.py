"""Shi and Tomasi's corners, spread evenly: the strongest of each cell of a grid."""

import numpy as np

from tracker.imaging.kernel import subroutine
from tracker.imaging.points import Floats, Indices


@subroutine
def strongest_corners(image: Floats, cell_px: int) -> Indices:
    """(cells, 2): a column and row for each whole cell, leaving out a border of 4 pixels."""
    blocks = len(image) // 2
    # The structure tensor of each 2x2 block, from the differences inside it.
    xx = np.empty((blocks, blocks), np.float32)
    xy, yy = np.empty_like(xx), np.empty_like(xx)
    for row in range(blocks):
        upper, lower = image[2 * row], image[2 * row + 1]
        for column in range(blocks):
            falling = lower[2 * column + 1] - upper[2 * column]
            rising = upper[2 * column + 1] - lower[2 * column]
            dx, dy = falling + rising, falling - rising
            xx[row, column], xy[row, column], yy[row, column] = dx * dx, dx * dy, dy * dy
    cell = cell_px // 2
    cells = (blocks - 4) // cell
    corners, best = np.empty((cells * cells, 2), np.int64), np.full(cells * cells, -np.inf)
    for row in range(2, 2 + cells * cell):
        for column in range(2, 2 + cells * cell):
            a = b = c = np.float32(0)
            for y in range(row - 1, row + 2):
                for x in range(column - 1, column + 2):
                    at = np.uint32(y), np.uint32(x)
                    a, b, c = a + xx[at], b + xy[at], c + yy[at]
            weaker = a + c - np.sqrt((a - c) * (a - c) + np.float32(4) * b * b)
            index = np.uint32(row - 2) // np.uint32(cell) * cells + np.uint32(
                column - 2
            ) // np.uint32(cell)
            if weaker > best[index]:
                best[index], corners[index, 0], corners[index, 1] = weaker, 2 * column, 2 * row
    return corners
