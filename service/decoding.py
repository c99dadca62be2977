"""From bytes to an upright frame: BGR, or grey where colour is not wanted and grey is cheaper.

A session gets both kinds in turn, so the two decodes of one picture agree in brightness.
"""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias, cast

import cv2
import numpy as np
from cv2.typing import MatLike
from PIL import Image, ImageOps
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from tracker.imaging.points import Pixels

if TYPE_CHECKING:
    from av import VideoFrame

PixelFormat: TypeAlias = Literal["gray", "bgr", "rgb", "i420", "nv12"]

# Readers are called directly: `Image.open` would apply a pixel limit of its own before ours.
_READABLE: dict[str, tuple[bytes, Callable[[io.BytesIO], Image.Image]]] = {
    "JPEG": (rb"\xff\xd8", JpegImageFile),
    "PNG": (rb"\x89PNG", PngImageFile),
    "WebP": (rb"RIFF....WEBP", WebPImageFile),
    "BMP": (rb"BM", BmpImageFile),
    "TIFF": (rb"II[*+]\0|MM\0[*+]", TiffImageFile),
    "PNM": (rb"P[56]\s", PpmImageFile),
}
_CONVERT = f"convert it to one of {', '.join(_READABLE)}"
_SEND_BYTES = "give the image file's own bytes (with curl, --data-binary @FILE)"

# What people send by mistake: how it starts, its name and the mend. The first match counts.
_MISTAKES = [
    (rb"....ftyp(avif|avis)", "an AVIF image", _CONVERT),
    (rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)", "a HEIC image", _CONVERT),
    (rb"GIF8", "a GIF image", _CONVERT),
    (rb"\xff\x0a|\0\0\0\x0cJXL ", "a JPEG XL image", _CONVERT),
    (rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ", "a JPEG 2000 image", _CONVERT),
    (rb"%PDF", "a PDF document", _CONVERT),
    (rb"\s*(<\?xml.*)?<svg", "an SVG drawing", _CONVERT),
    (
        rb"....ftyp|\x1a\x45\xdf\xa3|RIFF....AVI ",
        "a video",
        "send one frame at a time, or give the file to `steadyface track`",
    ),
    (rb"\x1f\x8b|PK\x03\x04", "a gzip or zip archive", "unpack it first"),
    (rb"(\xef\xbb\xbf)?\s*[{\[][\s -~]*$", "JSON", _SEND_BYTES),
    (rb'"?(data:|[\w+/=\r\n-]{100})', "base64 text", f"decode it and {_SEND_BYTES}"),
    (rb"https?://", "a URL", f"download it and {_SEND_BYTES}"),
    (rb"--[ -~]+\r?\n", "a multipart form without its Content-Type", _SEND_BYTES),
    (rb"[\s -~]+$", "text", _SEND_BYTES),
]
_SIGNATURE_BYTES = 256

# Each scan of a progressive JPEG is a pass over all its pixels. Encoders write about ten.
_MAX_JPEG_SCANS = 500

# Video keeps brightness between 16 and 235, and the colour conversion stretches that to 0 to 255.
_VIDEO_BLACK, _VIDEO_GAIN = 16, 255 / 219
_FULL_RANGE = 2  # FFmpeg's AVCOL_RANGE_JPEG


class DecodeError(ValueError):
    """Bytes that give no frame. The message names the cause and the mend."""


class UnsupportedFormatError(DecodeError):
    """Not an image, or an image of a format that is not read."""


class TooManyPixelsError(DecodeError):
    """An image whose header claims more pixels than allowed."""


@dataclass(frozen=True, slots=True)
class ImageHeader:
    format: str
    width: int
    height: int


def inspect_image(data: bytes, max_pixels: int) -> ImageHeader:
    """Name the format and check the size, without decoding a pixel."""
    name = _format_of(data)
    try:
        image = _READABLE[name][1](io.BytesIO(data))
    except Image.DecompressionBombError as error:  # The WebP reader has a ceiling of its own.
        raise TooManyPixelsError(
            f"the image has too many pixels, and the limit is {max_pixels:,}; scale it down"
        ) from error
    except Exception as error:  # Pillow's parsers fail on damaged input in every way.
        raise _damaged(name) from error
    width, height = image.size
    if width * height > max_pixels:
        raise TooManyPixelsError(
            f"the image has {width}x{height} pixels, and the limit is {max_pixels:,}; scale it down"
        )
    if image.info.get("progressive") and data.count(b"\xff\xda") > _MAX_JPEG_SCANS:
        raise DecodeError(
            f"the progressive JPEG has over {_MAX_JPEG_SCANS} scans; save it again as a plain JPEG"
        )
    return ImageHeader(name, width, height)


def decode_image(data: bytes, header: ImageHeader, *, colour: bool) -> Pixels:
    """Decode what `inspect_image` accepted, turned upright by its EXIF orientation."""
    try:
        if header.format == "JPEG":
            mode = cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE
            frame = cv2.imdecode(np.frombuffer(data, np.uint8), mode)
        else:
            # The parser that vouched for the size also decodes, so no second one can disagree.
            frame = _from_pillow(_READABLE[header.format][1](io.BytesIO(data)), colour)
    except Exception as error:
        raise _damaged(header.format) from error
    if frame is None:
        raise _damaged(header.format)
    return cast(Pixels, frame)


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
        return cast(Pixels, _from_rgb(values.reshape(height, width, 3), colour))
    luma, chroma = values[:area].reshape(height, width), values[area:]
    if pixels == "gray":
        return luma
    if pixels == "i420":
        return _from_yuv(luma, list(chroma.reshape(2, *chroma_shape)), colour)
    return _from_yuv(luma, [chroma.reshape(*chroma_shape, 2)], colour)


def decode_video_frame(frame: "VideoFrame", *, colour: bool) -> Pixels:
    """Read a frame of FFmpeg's. The usual 4:2:0 video has its grey picture ready in one plane."""
    if frame.format.name != "yuv420p" or frame.color_range == _FULL_RANGE:
        return cast(Pixels, frame.to_ndarray(format="bgr24"))
    luma, *chroma = (
        np.frombuffer(cast(bytes, plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    )
    return _from_yuv(luma, chroma, colour)


def _format_of(data: bytes) -> str:
    if not data:
        raise DecodeError(f"the image is empty; {_SEND_BYTES}")
    start = data[:_SIGNATURE_BYTES]
    for name, (signature, _) in _READABLE.items():
        if re.match(signature, start, re.DOTALL):
            return name
    for signature, name, mend in _MISTAKES:
        if re.match(signature, start, re.DOTALL):
            raise UnsupportedFormatError(f"this is {name}, which cannot be read; {mend}")
    raise UnsupportedFormatError(
        f"this is not an image of a known format; {_CONVERT}, "
        "or name the pixels, width and height of a raw frame"
    )


def _damaged(name: str) -> DecodeError:
    return DecodeError(
        f"the {name} image is truncated or damaged; check that the whole file was copied or sent "
        "unchanged (with curl, use --data-binary)"
    )


def _from_pillow(image: Image.Image, colour: bool) -> MatLike:
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip rather than scale
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image.info.pop("transparency", None)  # The colour under transparent pixels is kept.
    return _from_rgb(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), colour)


def _from_rgb(rgb: Pixels, colour: bool) -> MatLike:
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
