"""A caller's frame as a request body."""

from os import PathLike
from pathlib import Path
from typing import Literal, Protocol

type PixelFormat = Literal["gray", "bgr", "rgb", "i420", "nv12"]


class Array(Protocol):
    """As much of a numpy array as is needed, so that numpy is not."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> object: ...
    def tobytes(self) -> bytes: ...


type File = bytes | bytearray | memoryview | str | PathLike[str]
type Frame = File | Array


def read_file(file: File) -> bytes:
    return Path(file).read_bytes() if isinstance(file, str | PathLike) else bytes(file)


def encode_frame(frame: Frame, pixels: PixelFormat | None) -> tuple[bytes, dict[str, object]]:
    """The body, and the query that describes it."""
    if isinstance(frame, bytes | bytearray | memoryview | str | PathLike):
        if pixels:
            raise TypeError("pixels describes an array; give raw pixels as one, with their shape")
        return read_file(frame), {}
    if not (hasattr(frame, "shape") and hasattr(frame, "tobytes")):
        raise TypeError(
            f"a frame is an image's bytes, a path or a numpy array; got {type(frame).__name__}"
        )
    if str(frame.dtype) != "uint8":
        raise TypeError(f"an array must be uint8, from 0 to 255; got {frame.dtype}")
    match frame.shape, pixels:
        case [_], None:  # An encoded image, as cv2.imencode returns it.
            return frame.tobytes(), {}
        case [height, width, 3], None | "bgr" | "rgb":
            pixels = pixels or "bgr"
        case (([height, width] | [height, width, 1]), None | "gray"):
            pixels = "gray"
        case [rows, width], "i420" | "nv12":  # The chroma lies under the luma, as in OpenCV.
            height = rows * 2 // 3
        case _:
            raise ValueError(
                f"an array of shape {frame.shape} is not a frame of {pixels or 'bgr or gray'} "
                "pixels; colour is (height, width, 3), and the rest are (rows, width)"
            )
    return frame.tobytes(), {"pixels": pixels, "width": width, "height": height}
