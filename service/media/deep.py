"""Pictures of more than 8 bits a sample, which seldom fill their range, brought to 8 bits."""

import math
from typing import cast

import av
import cv2
import numpy as np
from PIL.ImageFile import ImageFile

from tracker.imaging.points import Pixels

_DEEP_COLOUR_LAYOUTS = ("RGB;16", "RGBA;16", "LA;16")


def deep_pixels(file: ImageFile, data: bytes) -> Pixels | None:
    """The picture in grey or RGB, or None if it has only 8 bits."""
    if file.mode.startswith(("I", "F")):
        samples = np.nan_to_num(np.asarray(file), posinf=0).clip(min=0)
    elif file.format in ("PNG", "TIFF") and _layout(file).startswith(_DEEP_COLOUR_LAYOUTS):
        # Pillow would keep only the high byte, which is black in a 10-bit camera's picture.
        decoder = cast(av.VideoCodecContext, av.CodecContext.create(file.format.lower(), "r"))
        decoder.thread_count = 1
        # FFmpeg pads each row to 64 pixels before it counts them.
        longest, shortest = max(file.size), min(file.size)
        decoder.options = {"max_pixels": str((shortest + 64) * (longest + 64))}
        samples = decoder.decode(av.Packet(data))[0].to_ndarray(format="rgb48le")
    else:
        return None
    # White is the next power of two: 1.0 for floats, 4096 for 12 bits, 65536 for all 16.
    white = 2.0 ** math.ceil(math.log2(samples.max() or 1))
    return cast(Pixels, cv2.convertScaleAbs(samples, alpha=256 / white, beta=-0.499))  # rounds down


def _layout(file: ImageFile) -> str:
    """Pillow's name for how the samples are stored."""
    arguments = file.tile[0].args
    return str(arguments[0] if isinstance(arguments, tuple) else arguments)
