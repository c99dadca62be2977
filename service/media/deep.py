"""Pictures of more than 8 bits a sample, which seldom fill their range, brought to 8 bits."""

import math
from typing import Any, cast

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import TiffImagePlugin as Tiff
from PIL.ImageFile import ImageFile

from service.media.bands import in_bands
from service.media.errors import UnsupportedFormatError
from tracker.imaging.points import Pixels

_DEEP_COLOUR_LAYOUTS = ("RGB;16", "RGBA;16", "LA;16")
_RGB, _FLOATS = 2, (3,)  # TIFF's codes

# Pillow decodes no colour floats, and reads their header only once it knows of their layout.
Tiff.OPEN_INFO.update(
    ((order, _RGB, _FLOATS, 1, (32,) * (3 + len(alpha)), alpha), ("RGB", "RGB;32F"))
    for order in (Tiff.II, Tiff.MM)
    for alpha in ((), (0,), (1,), (2,))
)


def deep_pixels(file: ImageFile, data: bytes) -> Pixels | None:
    """The picture in grey or RGB, or None if Pillow is to read it with 8 bits."""
    is_tiled = Tiff.TILEWIDTH in getattr(file, "tag_v2", ())  # FFmpeg would give it as black
    if file.mode.startswith(("I", "F")):
        samples = in_bands(file, np.asarray)
    elif has_colour_floats(file):
        if is_tiled:
            raise UnsupportedFormatError("tiles of colour floats are not read; save it in strips")
        samples = _by_ffmpeg(file, data).to_ndarray()[..., :3]
    elif _has_deep_colour(file) and not is_tiled:
        # Pillow would keep only the high byte, which is black in a 10-bit camera's picture.
        samples = _by_ffmpeg(file, data).to_ndarray(format="rgb48le")
    else:
        return None
    return _scaled(samples)


def has_colour_floats(file: ImageFile) -> bool:
    tags = getattr(file, "tag_v2", {})
    return file.mode == "RGB" and tags.get(Tiff.SAMPLEFORMAT, ())[:1] == _FLOATS


def _scaled(samples: NDArray[Any]) -> Pixels:
    """Overwrites `samples`, which are too large to copy."""
    np.nan_to_num(samples, copy=False, posinf=0).clip(min=0, out=samples)
    # White is the next power of two: 1.0 for floats, 4096 for 12 bits, 65536 for all 16.
    white = 2.0 ** math.ceil(math.log2(samples.max() or 1))
    return cast(Pixels, cv2.convertScaleAbs(samples, alpha=256 / white, beta=-0.499))  # rounds down


def _by_ffmpeg(file: ImageFile, data: bytes) -> av.VideoFrame:
    decoder = cast(av.VideoCodecContext, av.CodecContext.create(str(file.format).lower(), "r"))
    decoder.thread_count = 1
    # FFmpeg pads each row to 64 pixels before it counts them.
    decoder.options = {"max_pixels": str((file.width + 64) * (file.height + 64))}
    return decoder.decode(av.Packet(data))[0]


def _has_deep_colour(file: ImageFile) -> bool:
    if file.format not in ("PNG", "TIFF"):
        return False
    arguments = file.tile[0].args
    layout = arguments[0] if isinstance(arguments, tuple) else arguments
    return str(layout).startswith(_DEEP_COLOUR_LAYOUTS)
