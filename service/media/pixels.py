"""From raw pixels to a frame: BGR, or grey where colour is not wanted and grey is cheaper.

A session gets both kinds in turn, so the two decodes of one picture agree in brightness.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, cast

import cv2
import numpy as np
from cv2.typing import MatLike

from service.media.errors import DecodeError
from tracker.imaging.points import Pixels

if TYPE_CHECKING:
    from av import VideoFrame

type PixelFormat = Literal["gray", "bgr", "rgb", "i420", "nv12"]

# Video keeps brightness between 16 and 235, and the colour conversion stretches that to 0 to 255.
_VIDEO_BLACK, _VIDEO_GAIN = 16, 255 / 219
_FULL_RANGE = 2  # FFmpeg's AVCOL_RANGE_JPEG


def decode_pixels(
    data: bytes | memoryview, pixels: PixelFormat, width: int, height: int, *, colour: bool
) -> Pixels:
    """Read rows of raw pixels with no padding. `gray` and `bgr` come back as views of `data`."""
    if width < 1 or height < 1:
        raise DecodeError(f"width and height must be at least 1; got {width}x{height}")
    area, chroma_shape = width * height, ((height + 1) // 2, (width + 1) // 2)
    sizes = {"gray": area, "bgr": 3 * area, "rgb": 3 * area}
    expected = sizes.get(pixels, area + 2 * chroma_shape[0] * chroma_shape[1])
    if len(data) != expected:
        raise DecodeError(
            f"{width}x{height} pixels of {pixels} are {expected} bytes, but {len(data)} came; "
            "check the width, height and pixel format, and send rows without padding"
        )
    values = np.frombuffer(data, np.uint8)
    if pixels == "bgr":
        return values.reshape(height, width, 3)
    if pixels == "rgb":
        return cast(Pixels, from_rgb(values.reshape(height, width, 3), colour))
    luma, chroma = values[:area].reshape(height, width), values[area:]
    if pixels == "gray":
        return luma
    if pixels == "i420":
        return _from_yuv(luma, list(chroma.reshape(2, *chroma_shape)), colour)
    return _from_yuv(luma, [chroma.reshape(*chroma_shape, 2)], colour)


def decode_video_frame(frame: VideoFrame, *, colour: bool) -> Pixels:
    """Read a frame of FFmpeg's. The usual 4:2:0 video has its grey picture ready in one plane."""
    if frame.format.name != "yuv420p" or frame.color_range == _FULL_RANGE:
        return cast(Pixels, frame.to_ndarray(format="bgr24"))
    luma, *chroma = (
        np.frombuffer(cast(bytes, plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    )
    return _from_yuv(luma, chroma, colour)


def from_rgb(rgb: Pixels, colour: bool) -> MatLike:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR if colour else cv2.COLOR_RGB2GRAY)


def _from_yuv(luma: Pixels, chroma: Sequence[Pixels], colour: bool) -> Pixels:
    """Always by BT.601, whose luma is the very grey that OpenCV takes from the colours."""
    if not colour:
        return cast(
            Pixels, cv2.addWeighted(luma, _VIDEO_GAIN, luma, 0, -_VIDEO_BLACK * _VIDEO_GAIN)
        )
    height, width = luma.shape
    if height % 2 or width % 2:
        luma = np.pad(luma, ((0, height % 2), (0, width % 2)), "edge")
    bgr = cv2.cvtColorTwoPlane(luma, cv2.merge(chroma), cv2.COLOR_YUV2BGR_NV12)
    return cast(Pixels, bgr[:height, :width])
