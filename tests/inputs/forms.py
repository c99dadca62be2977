"""One picture, saved in the ways that cameras and programs really save pictures."""

import io
from functools import partial

import cv2
import numpy as np
import pillow_heif
import tifffile
from PIL import Image

pillow_heif.register_heif_opener()

# How a camera stores the upright picture under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def saved(bgr, kind, mode="RGB", orientation=None, **options):
    if orientation:
        bgr = STORED[orientation](bgr)
        exif = Image.Exif()
        exif[0x0112] = orientation
        options["exif"] = exif.tobytes()
    image = Image.fromarray(np.ascontiguousarray(bgr[..., ::-1]))
    image = image.quantize() if mode == "P" else image.convert(mode)
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def _by_opencv(suffix, array):
    return cv2.imencode(suffix, array)[1].tobytes()


def tiff(rgb, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, rgb, photometric="rgb", **options)
    return file.getvalue()


def _floats(bgr):
    return bgr[..., ::-1] / np.float32(255)


def _deep(array):
    return array.astype(np.uint16) * 257


def _with_exif(bgr, kind, exif):
    return saved(bgr, kind, exif=b"Exif\0\0" + exif, lossless=True)


def _grey(bgr):
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)


def _translucent(bgr):
    alpha = np.broadcast_to(np.linspace(0, 255, bgr.shape[1], dtype=np.uint8), bgr.shape[:2])
    return np.dstack([bgr, alpha])


jpeg = partial(saved, kind="JPEG", quality=95)
_heic = partial(saved, kind="HEIF", quality=70, enc_params={"preset": "ultrafast"})

LOSSLESS = {
    "png": partial(saved, kind="PNG"),
    "png-alpha": lambda bgr: _by_opencv(".png", _translucent(bgr)),
    "png-16-bit": lambda bgr: _by_opencv(".png", _deep(bgr)),
    "png-16-bit-alpha": lambda bgr: _by_opencv(".png", _deep(_translucent(bgr))),
    "webp-lossless": partial(saved, kind="WEBP", lossless=True, method=0),
    "bmp": partial(saved, kind="BMP"),
    "bmp-alpha": partial(saved, kind="BMP", mode="RGBA"),
    "ppm": partial(saved, kind="PPM"),
    "tiff": partial(saved, kind="TIFF"),
    "tiff-lzw": partial(saved, kind="TIFF", compression="tiff_lzw"),
    "tiff-cmyk": partial(saved, kind="TIFF", mode="CMYK"),
    "tiff-16-bit": lambda bgr: _by_opencv(".tiff", _deep(bgr)),
    "tiff-16-bit-tiled": lambda bgr: tiff(_deep(bgr[..., ::-1]), tile=(16, 16)),
    "tiff-rgb-float": lambda bgr: _by_opencv(".tiff", bgr / np.float32(255)),
    "tiff-rgb-float-big-endian": lambda bgr: tiff(_floats(bgr), byteorder=">", compression="zlib"),
    "tiff-rgb-float-alpha": lambda bgr: tiff(np.dstack([_floats(bgr), _floats(bgr)[..., 0]])),
    "tiff-rgb-float-planes": lambda bgr: tiff(
        _floats(bgr).transpose(2, 0, 1), planarconfig="separate"
    ),
    "png-12-bit": lambda bgr: _by_opencv(".png", bgr.astype(np.uint16) << 4),
    "tiff-10-bit": lambda bgr: _by_opencv(".tiff", bgr.astype(np.uint16) << 2),
    **{
        f"{kind}-bad-exif": partial(_with_exif, kind=kind, exif=b"junk") for kind in ("png", "webp")
    },
    **{f"png-exif-{n}": partial(saved, kind="PNG", orientation=n) for n in STORED},
    **{f"tiff-exif-{n}": partial(saved, kind="TIFF", orientation=n) for n in STORED},
}
LOSSY = {
    "jpeg-progressive": partial(jpeg, progressive=True),
    "jpeg-cmyk": partial(jpeg, mode="CMYK"),
    "jpeg-rgb": partial(jpeg, keep_rgb=True),
    "jpeg-444": partial(jpeg, subsampling=0),
    "jpeg-motion-photo": lambda bgr: jpeg(bgr) + b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 40,
    "png-palette": partial(saved, kind="PNG", mode="P"),
    "png-palette-alpha": partial(saved, kind="PNG", mode="P", transparency=bytes(range(256))),
    "webp": partial(saved, kind="WEBP", quality=95),
    "webp-exif-6": partial(saved, kind="WEBP", quality=95, orientation=6),
    "gif": partial(saved, kind="GIF"),
    "avif": partial(saved, kind="AVIF", quality=90, speed=10),
    "avif-exif-6": partial(saved, kind="AVIF", quality=90, speed=10, orientation=6),
    "heic": _heic,
    "heic-exif-6": partial(_heic, orientation=6),
    **{f"jpeg-exif-{n}": partial(jpeg, orientation=n) for n in STORED},
}
COLOURLESS = {
    "jpeg-grey": partial(jpeg, mode="L"),
    "png-grey": partial(saved, kind="PNG", mode="L"),
    "png-grey-alpha": partial(saved, kind="PNG", mode="LA"),
    "png-grey-16-bit": lambda bgr: _by_opencv(".png", _deep(_grey(bgr))),
    "tiff-grey-16-bit": lambda bgr: _by_opencv(".tiff", _deep(_grey(bgr))),
    "png-grey-8-of-16-bits": lambda bgr: _by_opencv(".png", _grey(bgr).astype(np.uint16)),
    "tiff-float": lambda bgr: _by_opencv(".tiff", _grey(bgr) / np.float32(255)),
    "tiff-float-to-255": lambda bgr: _by_opencv(".tiff", _grey(bgr).astype(np.float32)),
    "pgm-16-bit": lambda bgr: _by_opencv(".pgm", _deep(_grey(bgr))),
}
FORMS = LOSSLESS | LOSSY | COLOURLESS


def raw(bgr, pixels):
    """The picture as raw pixels of any size; odd ones round their chroma up, as FFmpeg does."""
    plain = {"bgr": bgr, "rgb": bgr[..., ::-1], "gray": _grey(bgr)}
    if pixels in plain:
        return plain[pixels].tobytes()
    height, width = bgr.shape[:2]
    even = np.pad(bgr, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
    planes = cv2.cvtColor(even, cv2.COLOR_BGR2YUV_I420)
    luma, chroma = planes[:height, :width], planes[len(even) :].reshape(2, -1)
    return luma.tobytes() + (chroma if pixels == "i420" else chroma.T).tobytes()
