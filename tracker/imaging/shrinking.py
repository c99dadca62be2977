"""From a part of a frame to a smaller grey picture, in one pass over its memory."""

import numpy as np

from tracker.imaging.kernel import subroutine
from tracker.imaging.points import Pixels


@subroutine
def shrunk(frame: Pixels, left: int, top: int, columns: int, rows: int, stride: int) -> Pixels:
    """Each pixel is the mean of four, `stride` apart, of a block twice that wide. Four are enough
    however large the block. A stride of 0 keeps the size."""
    (_, width, channels), block = frame.shape, max(2 * stride, 1)
    # Sampling reads past the end of a picture that is one pixel wide or high.
    small = np.empty((rows + 2, columns), np.uint8)[:rows]
    # Asking a row for its layout takes longer than reading it, so a packed frame is asked once.
    packed = np.ascontiguousarray(frame[: len(frame) * frame.flags.c_contiguous]).ravel()
    for y in range(rows):
        at, row, right = top + block * y, small[y], left + block * columns
        if len(packed):
            upper = packed[(at * width + left) * channels :]
            lower = upper[stride * width * channels :]
        else:
            upper = np.ascontiguousarray(frame[at, left:right]).ravel()
            lower = np.ascontiguousarray(frame[at + stride, left:right]).ravel()
        # With constant steps, the common cases become vector code.
        if channels == 1 and stride == 0:
            for x in range(columns):
                row[x] = upper[x]
        elif channels == 1 and stride == 1:
            for x in range(columns):
                row[x] = _mean(upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1])
        elif channels == 1:
            for x in range(columns):
                a, b = np.uint64(block * x), np.uint64(block * x + stride)
                row[x] = _mean(upper[a], upper[b], lower[a], lower[b])
        elif stride == 0:
            for x in range(columns):
                row[x] = _grey(upper, 3 * x)
        elif stride == 1:
            for x in range(columns):
                row[x] = _mean_grey(upper, lower, 6 * x, 6 * x + 3)
        else:
            for x in range(columns):
                row[x] = _mean_grey(upper, lower, 3 * block * x, 3 * (block * x + stride))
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
