"""A video's stored picture as a player shows it: upright, with square pixels, in ordinary range."""

from typing import cast

import av
import cv2
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorTrc

from service.media.pixels import decode_video_frame
from tracker.imaging.points import Pixels

_HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)  # PQ and HLG


class Display:
    def __init__(self, pixel_aspect: float) -> None:
        # As in browsers, the short side of a pixel is stretched, so that no detail is lost.
        self._stretch = max(1, pixel_aspect), max(1, 1 / pixel_aspect)
        self._tone_mapper: Graph | None = None

    def size_of(self, picture: av.VideoFrame) -> tuple[int, int]:
        width, height = self._stretched_size(picture)
        is_turned = _orientation(picture)[0]
        return (height, width) if is_turned else (width, height)

    def show(self, picture: av.VideoFrame, *, colour: bool) -> Pixels:
        is_hdr = picture.color_trc in _HDR_TRANSFERS
        frame = decode_video_frame(self._tone_mapped(picture) if is_hdr else picture, colour=colour)
        if (size := self._stretched_size(picture)) != (picture.width, picture.height):
            frame = cast(Pixels, cv2.resize(frame, size, interpolation=cv2.INTER_CUBIC))
        is_turned, x_step, y_step = _orientation(picture)
        frame = frame.swapaxes(0, 1) if is_turned else frame
        return np.ascontiguousarray(frame[::y_step, ::x_step])

    def _stretched_size(self, picture: av.VideoFrame) -> tuple[int, int]:
        return round(picture.width * self._stretch[0]), round(picture.height * self._stretch[1])

    def _tone_mapped(self, picture: av.VideoFrame) -> av.VideoFrame:
        # The filter takes seconds to make its table of colours, so it is kept.
        if self._tone_mapper is None:
            graph = self._tone_mapper = Graph()
            graph.threads = 1
            graph.link_nodes(
                graph.add_buffer(picture),
                graph.add("scale", out_transfer="bt709", out_primaries="bt709"),
                graph.add("format", "bgr24"),
                graph.add("buffersink"),
            )
        self._tone_mapper.vpush(picture)
        return self._tone_mapper.vpull()


def _orientation(picture: av.VideoFrame) -> tuple[bool, int, int]:
    """Whether to swap the axes, and then the direction of x and of y.

    Phones store the sensor's picture, with a matrix that says how to turn or mirror it.
    """
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, 1, 1
    # A stored pixel (x, y) is shown at (a x + c y, b x + d y).
    a, b, _, c, d, *_ = np.frombuffer(cast(bytes, matrix), np.int32).tolist()
    is_turned = abs(b) > abs(a)
    x, y = (c, b) if is_turned else (a, d)
    return is_turned, -1 if x < 0 else 1, -1 if y < 0 else 1
