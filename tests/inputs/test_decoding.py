import base64
import gzip
import json
import struct
import tracemalloc
import zlib
from contextlib import suppress
from functools import cache
from typing import get_args

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from service.media.errors import DecodeError, TooManyPixelsError, UnsupportedFormatError
from service.media.images import decode_image, inspect_image
from service.media.pixels import PixelFormat, decode_pixels
from tests.inputs.forms import COLOURLESS, FORMS, LOSSLESS, jpeg, raw, saved, tiff
from tests.samples import ASTRONAUT, CARPHONE
from tracker import find_faces
from tracker.checks import LONGEST_SIDE_PX

# Odd in both directions, and not square, so that a missed turn shows.
PICTURE = cv2.imread(str(ASTRONAUT))[:301, 60:421].copy()
GREY = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY)
SMALL = cv2.resize(PICTURE, (48, 40), interpolation=cv2.INTER_AREA)
quick = settings(max_examples=300, derandomize=True, deadline=None, database=None)


def decoded(data, colour=True, max_pixels=10**6):
    return decode_image(data, inspect_image(data, max_pixels), colour=colour)


def brightness(frame):
    return (frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)).astype(float)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_picture(form):
    data = FORMS[form](PICTURE)
    colour, grey = decoded(data), decoded(data, colour=False)
    twin = np.dstack([GREY] * 3) if form in COLOURLESS else PICTURE
    assert (colour.shape, grey.shape, colour.dtype) == (twin.shape, GREY.shape, np.uint8)
    assert np.abs(colour.astype(float) - twin).mean() <= (0 if form in LOSSLESS else 3)
    assert np.abs(grey - brightness(colour)).mean() < 0.5


@pytest.mark.parametrize("pixels", get_args(PixelFormat.__value__))
@pytest.mark.parametrize("colour", [True, False])
def test_raw_pixels_give_the_picture(pixels, colour):
    frame = decode_pixels(raw(PICTURE, pixels), pixels, 361, 301, colour=colour)
    assert np.abs(brightness(frame) - GREY).mean() < 0.6
    if colour and pixels != "gray":
        assert np.abs(frame.astype(float) - PICTURE).mean() < 2.5


@quick
@given(
    st.sampled_from(get_args(PixelFormat.__value__)),
    st.integers(1, 48),
    st.integers(1, 40),
    st.booleans(),
)
def test_raw_pixels_of_any_size_need_exactly_their_bytes(pixels, width, height, colour):
    data = raw(SMALL[:height, :width].copy(), pixels)
    assert decode_pixels(data, pixels, width, height, colour=colour).shape[:2] == (height, width)
    with pytest.raises(DecodeError, match=f"are {len(data)} bytes, but {len(data) + 1} came"):
        decode_pixels(data + b"\0", pixels, width, height, colour=colour)


def test_raw_pixels_need_a_positive_size():
    with pytest.raises(DecodeError, match="at least 1"):
        decode_pixels(bytes(4), "gray", -2, -2, colour=False)


BASE64 = base64.b64encode(jpeg(SMALL))
MISTAKES = {
    "JSON.*--data-binary": json.dumps({"image": BASE64.decode()}).encode(),
    "base64.*decode it": BASE64,
    "base64 text": b"data:image/jpeg;base64," + BASE64,
    "JPEG 2000.*convert it": saved(SMALL, "JPEG2000"),
    "TIFF.*8 bits": tiff(SMALL.astype(np.float16)),
    "tiles of colour floats": tiff(SMALL.astype(np.float32), tile=(16, 16)),
    "PDF": b"%PDF-1.7\n",
    "SVG": b'<?xml version="1.0"?>\n<svg></svg>',
    "a video.*steadyface track": CARPHONE.read_bytes(),
    "gzip.*unpack": gzip.compress(jpeg(SMALL)),
    "a URL": b"https://example.com/face.jpg",
    "multipart": b"--boundary\r\nContent-Disposition: form-data\r\n\r\n" + jpeg(SMALL),
    "is text.*@FILE": b"face.jpg",
    "not an image.*raw frame": SMALL.tobytes(),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_other_things_are_refused_by_name(message):
    with pytest.raises(UnsupportedFormatError, match=message):
        decoded(MISTAKES[message])


def test_an_empty_image_is_refused():
    with pytest.raises(DecodeError, match="empty"):
        decoded(b"")


@pytest.mark.parametrize(
    "form",
    [
        "jpeg-exif-1",
        "jpeg-progressive",
        "png",
        "webp",
        "bmp",
        "tiff",
        "gif",
        "avif",
        "heic",
        "png-12-bit",
        "tiff-rgb-float",
    ],
)
@pytest.mark.parametrize("share", [0.002, 0.5, 0.98])
def test_a_truncated_image_is_refused(form, share):
    data = FORMS[form](PICTURE)
    with pytest.raises(DecodeError, match="truncated"):
        decoded(data[: int(len(data) * share)])


def _exif():
    exif = Image.Exif()
    exif.update({0x010F: "Maker", 0x011A: 72.0, 0x0128: 2, 0x8769: {0x829A: 0.01}})
    return exif.tobytes().removeprefix(b"Exif\0\0")


EXIF = _exif()


@cache
def with_exif(kind):
    return saved(SMALL, kind, exif=b"Exif\0\0" + EXIF)


def claiming(kind, width, height):
    """A small file whose header claims this size."""
    data = bytearray(saved(SMALL, kind))
    if kind == "JPEG":
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, height, width)
    elif kind == "PNG":
        struct.pack_into(">II", data, 16, width, height)
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    elif kind in ("WEBP", "GIF"):
        struct.pack_into("<HH", data, 26 if kind == "WEBP" else 6, width, height)
    else:
        struct.pack_into("<I", data, 18, width)
        struct.pack_into("<I", data, 22 if kind == "BMP" else 30, height)
    return bytes(data)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF"])
def test_a_pixel_bomb_is_refused_from_its_header(kind):
    data = claiming(kind, 16000, 16000)
    tracemalloc.start()
    try:
        with pytest.raises(TooManyPixelsError, match="limit is 64,000,000"):
            decoded(data, max_pixels=64_000_000)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("size", [(1, 38_000_000), (38_000_000, 1), (LONGEST_SIDE_PX + 1, 1)])
def test_a_thread_of_pixels_is_refused_from_its_header(size):
    with pytest.raises(TooManyPixelsError, match="32,766 a side"):
        inspect_image(claiming("PNG", *size), 64_000_000)


def test_the_longest_side_allowed_is_one_that_the_tracker_takes():
    assert find_faces(decoded(saved(np.zeros((1, LONGEST_SIDE_PX, 3), np.uint8), "PNG"))) == []


@pytest.mark.filterwarnings("ignore::UserWarning")
@quick
@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "AVIF", "HEIF"]),
    st.lists(st.tuples(st.integers(0, len(EXIF) - 1), st.integers(0, 255)), max_size=4),
)
def test_damaged_exif_does_not_cost_the_picture(kind, changes):
    data, exif = with_exif(kind), bytearray(EXIF)
    for offset, value in changes:
        exif[offset] = value
    assert EXIF in data
    # PNG is saved anew, for the sake of its checksums.
    data = saved(SMALL, kind, exif=bytes(exif)) if kind == "PNG" else data.replace(EXIF, exif)
    assert decoded(data).size == SMALL.size


def test_the_pixel_limit_itself_is_allowed():
    assert decoded(jpeg(SMALL), max_pixels=48 * 40).shape == (40, 48, 3)


def test_a_jpeg_whose_comment_looks_like_its_scan_is_read():
    assert decoded(jpeg(SMALL, comment=b"\xff\xda\0\x0c")).shape == SMALL.shape


def test_a_jpeg_of_endless_scans_is_refused():
    data = jpeg(SMALL, progressive=True)
    last_scan = data[data.rindex(b"\xff\xda") : -2]
    with pytest.raises(DecodeError, match="scans"):
        inspect_image(data[:-2] + last_scan * 1000 + data[-2:], 10**6)


@pytest.mark.filterwarnings("ignore::UserWarning")
@quick
@given(st.sampled_from(list(FORMS)), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255))))
def test_damage_gives_a_frame_of_the_inspected_size_or_a_decode_error(form, changes):
    data = bytearray(FORMS[form](SMALL))
    for offset, value in changes:
        data[offset % len(data)] = value
    with suppress(DecodeError):
        header = inspect_image(bytes(data), 10**6)
        frame = decode_image(bytes(data), header, colour=False)
        assert frame.size == header.width * header.height
