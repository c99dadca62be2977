"""From the bytes of an image file to an upright frame, in BGR or grey."""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import cv2
import numpy as np
from PIL import ExifTags, Image
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile
from pillow_heif.as_plugin import HeifImageFile

from service.media.bands import in_bands
from service.media.deep import deep_pixels, has_colour_floats
from service.media.errors import DecodeError, TooManyPixelsError, UnsupportedFormatError
from service.media.pixels import from_rgb
from service.media.sizes import check_size
from tracker.imaging.points import Pixels


class _JpegHeader(JpegImageFile):
    def getexif(self) -> Image.Exif:
        """OpenCV applies the orientation. Pillow wants only the DPI, and fails if it is damaged."""
        return Image.Exif()


def _open_avif(file: io.BytesIO) -> ImageFile:
    """AVIF keeps its orientation elsewhere, so the EXIF item, which may be damaged, is hidden."""
    return AvifImageFile(
        io.BytesIO(re.sub(rb"(?s)(infe\x02.{7})Exif", rb"\1skip", file.read(), count=1))
    )


# Readers are called directly: `Image.open` would apply a pixel limit of its own before ours.
_READABLE: dict[str, tuple[bytes, Callable[[io.BytesIO], ImageFile]]] = {
    "JPEG": (rb"\xff\xd8", _JpegHeader),
    "PNG": (rb"\x89PNG", PngImageFile),
    "WebP": (rb"RIFF....WEBP", WebPImageFile),
    "BMP": (rb"BM", BmpImageFile),
    "TIFF": (rb"II[*+]\0|MM\0[*+]", TiffImageFile),
    "PNM": (rb"P[56]\s", PpmImageFile),
    "GIF": (rb"GIF8", GifImageFile),
    "AVIF": (rb"....ftyp(.{4}){0,8}avi[fs]", _open_avif),
    "HEIC": (rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)", HeifImageFile),
}
_CONVERT = f"convert it to one of {', '.join(_READABLE)}"
_SEND_BYTES = "give the image file's own bytes (with curl, --data-binary @FILE)"

# What people send by mistake: how it starts, its name and the mend. The first match counts.
_MISTAKES = [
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
_JPEG_SCAN = b"\xff\xda"
_MAX_REPEATED_HEAD_BYTES = 1024  # room for the tables, but not for a thumbnail

# What sets a picture upright, for each EXIF orientation. Pillow's own `exif_transpose` also writes
# the EXIF back, and fails when any other tag is damaged.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True, slots=True)
class ImageHeader:
    format: str
    width: int
    height: int
    is_progressive: bool
    has_colour_floats: bool


def inspect_image(data: bytes, max_pixels: int) -> ImageHeader:
    """Name the format and check the size, without decoding a pixel."""
    name = _format_of(data)
    try:
        header = _header_of(data, name)
    except Image.DecompressionBombError as error:  # Some readers have a ceiling of their own.
        raise TooManyPixelsError(
            f"the image has too many pixels, and the limit is {max_pixels:,}; scale it down"
        ) from error
    except Exception as error:  # Pillow's parsers fail on damaged input in every way.
        if "unknown pixel mode" in str(error):
            raise UnsupportedFormatError(
                f"the {name} image has samples of a kind that is not read; save it with 8 bits"
            ) from error
        raise _damaged(name) from error
    check_size("the image", header.width, header.height, max_pixels)
    if header.is_progressive and data.count(_JPEG_SCAN) > _MAX_JPEG_SCANS:
        raise DecodeError(
            f"the progressive JPEG has over {_MAX_JPEG_SCANS} scans; save it again as a plain JPEG"
        )
    return header


def decode_image(data: bytes, header: ImageHeader, *, colour: bool) -> Pixels:
    """Decode what `inspect_image` accepted, turned upright by its EXIF orientation."""
    try:
        if header.format == "JPEG":
            mode = cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE
            frame = cv2.imdecode(np.frombuffer(data, np.uint8), mode)
        else:
            frame = _from_pillow(data, header, colour)
    except DecodeError:
        raise
    except Exception as error:
        raise _damaged(header.format) from error
    if frame is None:
        raise _damaged(header.format)
    return cast(Pixels, frame)


def is_animation(data: bytes, header: ImageHeader) -> bool:
    """Whether more frames follow the one that `decode_image` gives. Pages and bursts are not."""
    if header.format not in ("AVIF", "GIF", "PNG", "WebP"):
        return False
    try:
        return bool(getattr(_open(data, header.format), "is_animated", False))
    except Exception as error:
        raise _damaged(header.format) from error


def _header_of(data: bytes, name: str) -> ImageHeader:
    """A camera's JPEGs all have the same bytes before their pixels, so those are parsed once."""
    if name == "JPEG" and (scan_at := data.find(_JPEG_SCAN, 0, _MAX_REPEATED_HEAD_BYTES)) > 0:
        with suppress(OSError, SyntaxError, IndexError):  # the marker was part of something else
            return _repeated_header(data[: scan_at + 2 + data[scan_at + 3]], name)
    return _read_header(data, name)


def _read_header(data: bytes, name: str) -> ImageHeader:
    image = _open(data, name)
    return ImageHeader(name, *image.size, "progressive" in image.info, has_colour_floats(image))


_repeated_header = lru_cache(maxsize=64)(_read_header)


def _open(data: bytes, name: str) -> ImageFile:
    return _READABLE[name][1](io.BytesIO(data))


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


def _from_pillow(data: bytes, header: ImageHeader, colour: bool) -> Pixels:
    # The parser that vouched for the size also decodes, so no second one can disagree.
    file = _open(data, header.format)
    deep = deep_pixels(file, data)
    image = file if deep is None else Image.fromarray(deep)
    image.load()
    if (turn := _turn_of(file)) is not None:
        image = image.transpose(turn)
    image.info.pop("transparency", None)  # The colour under transparent pixels is kept.
    return in_bands(image, lambda band: from_rgb(np.asarray(band.convert("RGB")), colour))


def _turn_of(file: ImageFile) -> Image.Transpose | None:
    try:
        return _UPRIGHT.get(file.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Viewers show a picture with damaged EXIF as it is stored.
        return None
