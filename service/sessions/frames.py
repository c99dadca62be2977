"""A frame as it arrived. It is decoded only in a worker thread, when its turn has come."""

from dataclasses import dataclass
from typing import Protocol, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from service.media.images import ImageHeader, decode_image, inspect_image
from service.media.multipart import uploaded_file
from service.media.pixels import PixelFormat, decode_pixels
from service.media.sizes import check_size
from service.media.video import VideoFrame
from service.metrics import Transport
from service.sessions.budget import BYTES_PER_COPIED_PIXEL, BYTES_PER_FLOAT_PIXEL, BYTES_PER_PIXEL
from tracker.imaging.points import Pixels

_MAX_TIMESTAMP_MS = 1e15  # beyond it, a float no longer tells milliseconds apart
_MAX_SIDE_PX = 65535


class Frame(Protocol):
    @property
    def transport(self) -> Transport: ...

    @property
    def timestamp_ms(self) -> float | None:
        """Read after `decode`."""

    def inspect(self, max_pixels: int) -> int:
        """Check the size, and give the bytes that decoding and tracking will take."""

    def decode(self, *, colour: bool) -> Pixels: ...


class FrameFacts(BaseModel):
    """What a sender may say about a frame, in a query string or a WebSocket text message."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    timestamp_ms: float | None = Field(default=None, ge=-_MAX_TIMESTAMP_MS, le=_MAX_TIMESTAMP_MS)
    """When the frame was captured, on any clock."""
    pixels: PixelFormat | None = None
    """The layout of a body of raw pixels, which also needs width and height."""
    width: int | None = Field(default=None, ge=1, le=_MAX_SIDE_PX)
    height: int | None = Field(default=None, ge=1, le=_MAX_SIDE_PX)

    @model_validator(mode="after")
    def _check_raw_layout(self) -> Self:
        if not (self.pixels is None) == (self.width is None) == (self.height is None):
            raise ValueError("pixels, width and height go together")
        return self


class Upload:
    """An image file or raw pixels, bare or inside a multipart form."""

    def __init__(
        self, data: bytes, facts: FrameFacts, transport: Transport, content_type: str = ""
    ) -> None:
        self.transport = transport
        self.timestamp_ms = facts.timestamp_ms
        self._data = data
        self._facts = facts
        self._content_type = content_type

    def inspect(self, max_pixels: int) -> int:
        self._data = uploaded_file(self._data, self._content_type)
        width, height = self._facts.width, self._facts.height
        if not (width and height):
            self._header = inspect_image(self._data, max_pixels)
            return self._header.width * self._header.height * _bytes_per_pixel(self._header)
        check_size("the frame", width, height, max_pixels)
        return width * height * BYTES_PER_PIXEL

    def decode(self, *, colour: bool) -> Pixels:
        facts = self._facts
        if facts.pixels and facts.width and facts.height:
            return decode_pixels(self._data, facts.pixels, facts.width, facts.height, colour=colour)
        return decode_image(self._data, self._header, colour=colour)


def _bytes_per_pixel(header: ImageHeader) -> int:
    if header.format == "JPEG":
        return BYTES_PER_PIXEL
    return BYTES_PER_FLOAT_PIXEL if header.has_colour_floats else BYTES_PER_COPIED_PIXEL


@dataclass(frozen=True, slots=True)
class Picture:
    """A frame that a video's decoder has already given."""

    transport: Transport
    timestamp_ms: float | None
    frame: VideoFrame

    def inspect(self, max_pixels: int) -> int:
        return self.frame.width * self.frame.height * BYTES_PER_PIXEL

    def decode(self, *, colour: bool) -> Pixels:
        return self.frame.decode(colour=colour)
