"""The overlay video: H.264 that any player opens, with the input's own timing."""

from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import cv2
import numpy as np

from service.media.drawing import draw_face
from tracker import Result
from tracker.imaging.points import Pixels

_TICKS_PER_MS = 90
_TIME_BASE = Fraction(1, 1000 * _TICKS_PER_MS)
_BT601 = 6  # FFmpeg's AVCOL_SPC_SMPTE170M


class OverlayVideo:
    def __init__(self, path: Path, fps: float) -> None:
        self._container = av.open(str(path.absolute()), "w")
        rate = Fraction(fps).limit_denominator(1001)
        self._stream = self._container.add_stream("libx264", rate, {"preset": "veryfast"})
        self._encoder = self._stream.cctx
        self._encoder.time_base = _TIME_BASE
        self._encoder.colorspace = _BT601
        # Reordered frames would give a video of uneven frame rate a wrong duration.
        self._encoder.max_b_frames = 0
        self._last_pts = -1
        self._can_flush = False

    def add(self, frame: Pixels, result: Result) -> None:
        """Append a BGR frame with its faces drawn on it."""
        canvas = frame.copy()
        for face in result.faces:
            draw_face(canvas, face)
        if self._last_pts < 0:  # H.264 wants even sizes.
            self._encoder.width = result.width + result.width % 2
            self._encoder.height = result.height + result.height % 2
        yuv = cv2.cvtColor(self._fitted(canvas), cv2.COLOR_BGR2YUV_I420)
        picture = av.VideoFrame.from_ndarray(cast(Pixels, yuv), "yuv420p")
        self._last_pts = max(round(result.timestamp_ms * _TICKS_PER_MS), self._last_pts + 1)
        picture.pts, picture.time_base = self._last_pts, _TIME_BASE
        self._can_flush = False  # It stays so if the disk is full.
        self._container.mux(self._stream.encode(picture))
        self._can_flush = True

    def close(self) -> None:
        if self._can_flush:
            self._container.mux(self._stream.encode())
        self._container.close()

    def _fitted(self, canvas: Pixels) -> Pixels:
        """The video keeps its first frame's size: larger ones shrink, and black fills the rest."""
        width, height = self._encoder.width, self._encoder.height
        scale = min(height / canvas.shape[0], width / canvas.shape[1])
        if scale < 1:
            size = (max(1, int(canvas.shape[1] * scale)), max(1, int(canvas.shape[0] * scale)))
            canvas = cast(Pixels, cv2.resize(canvas, size, interpolation=cv2.INTER_AREA))
        return np.pad(canvas, ((0, height - canvas.shape[0]), (0, width - canvas.shape[1]), (0, 0)))
