"""From a part of a frame to a smaller grey picture, in one pass over its memory."""

import numba
import numpy as np

from tracker.imaging.kernel import kernel_for, subroutine
from tracker.imaging.points import Pixels

# Callers' frames may be read-only, or views with any strides.
_ANY_FRAME = numba.types.Array(numba.uint8, 3, "A", readonly=True)


def shrunk(region: Pixels, stride: int) -> Pixels:
    """Each pixel is the mean of four, `stride` apart, of a block twice that wide. Four are enough
    however large the block. With a stride of 0 the size is kept."""
    if region.ndim == 2:
        return _shrunk(region[..., None], stride) if stride else region
    return _shrunk(region, stride)


@kernel_for(_ANY_FRAME, numba.int64)
def _shrunk(region: Pixels, stride: int) -> Pixels:
    height, width, channels = region.shape
    block = max(2 * stride, 1)
    small = np.empty((max(height // block, 1), max(width // block, 1)), np.uint8)
    across, down = min(stride, width - 1), min(stride, height - 1)
    for y in range(len(small)):
        upper = np.ascontiguousarray(region[block * y]).ravel()
        lower = np.ascontiguousarray(region[block * y + down]).ravel()
        row = small[y]
        # With constant steps, the common cases become vector code.
        if channels == 1 and across == 1:
            for x in range(len(row)):
                row[x] = _mean(upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1])
        elif channels == 1:
            for x in range(len(row)):
                a, b = np.uint64(block * x), np.uint64(block * x + across)
                row[x] = _mean(upper[a], upper[b], lower[a], lower[b])
        elif across == 0:
            for x in range(len(row)):
                row[x] = _grey(upper, 3 * x)
        elif across == 1:
            for x in range(len(row)):
                row[x] = _mean_grey(upper, lower, 6 * x, 6 * x + 3)
        else:
            for x in range(len(row)):
                row[x] = _mean_grey(upper, lower, 3 * block * x, 3 * (block * x + across))
    return small


@subroutine
def _grey(row: Pixels, at: int) -> int:
    """Rounded as OpenCV rounds, so that a colour frame and its grey copy give the same result."""
    blue, green, red = row[np.uint64(at)], row[np.uint64(at + 1)], row[np.uint64(at + 2)]
    return int(np.uint32(3735 * blue + 19235 * green + 9798 * red + 16384) >> 15)


@subroutine
def _mean(a: int, b: int, c: int, d: int) -> int:
    return int(np.uint16(a + b + c + d + 2) >> 2)


@subroutine
def _mean_grey(upper: Pixels, lower: Pixels, left: int, right: int) -> int:
    return _mean(_grey(upper, left), _grey(upper, right), _grey(lower, left), _grey(lower, right))
