"""Taking pixels from Pillow, which stops every other thread while it hands them over."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

_BAND_PIXELS = 250_000


def in_bands(image: Image, read: Callable[[Image], NDArray[Any]]) -> NDArray[Any]:
    """What `read` would give for the whole picture, taken a few rows at a time."""
    image.load()
    (width, height), rows = image.size, max(_BAND_PIXELS // image.width, 1)
    corner = read(image.crop((0, 0, 1, 1)))
    whole = np.empty((height, width, *corner.shape[2:]), corner.dtype)
    for top in range(0, height, rows):
        whole[top : top + rows] = read(image.crop((0, top, width, min(top + rows, height))))
    return whole
