"""Uploaded videos, each tracked from start to end with no session."""

import asyncio
import io
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager

from service.media.multipart import uploaded_file
from service.media.video import Video, VideoFrame
from service.metrics import Transport
from service.problems import ProblemError
from service.sessions.budget import Claim
from service.sessions.frames import Picture
from service.sessions.turns import Check
from service.sessions.workers import Workers
from service.settings import Settings
from tracker import Models, Options, Tracker
from tracker.imaging.points import Pixels


class Videos:
    def __init__(self, settings: Settings, models: Models, workers: Workers) -> None:
        self._settings = settings
        self._models = models
        self._workers = workers
        self._count = 0
        # An upload always has its next frame ready, so one thread is left to live video.
        self._at_work = asyncio.Semaphore(max(1, settings.threads - 1))

    @contextmanager
    def slot(self) -> Iterator[None]:
        if self._count >= self._settings.max_videos:
            raise ProblemError(503, "the server tracks all the videos it may; retry shortly")
        self._count += 1
        try:
            yield
        finally:
            self._count -= 1

    async def track(
        self, body: bytes, content_type: str, options: Options, check: Check
    ) -> AsyncGenerator[bytes]:
        """Each frame's result as JSON."""
        tracker = Tracker(options, self._models)
        with Claim(self._workers.decoders) as claim:
            frame = _NextFrame(body, content_type, self._settings.max_video_pixels, claim)
            while True:
                await check()
                try:
                    async with self._at_work:
                        _, document = await self._workers.run(
                            frame,
                            lambda pixels: tracker.update(pixels, frame.timestamp_ms),
                            check,
                            options=options,
                            colour=tracker.wants_colour,
                            since=time.monotonic(),
                        )
                except _EndError:
                    return
                yield document


class _EndError(Exception):
    """The video has no more frames."""


class _NextFrame:
    """Moves on by one frame whenever a worker inspects it, so all reading is done in turns."""

    transport: Transport = "video"

    def __init__(self, body: bytes, content_type: str, max_pixels: int, claim: Claim) -> None:
        self.timestamp_ms: float | None = None
        # The video is closed as this generator is dropped, by the last thread to use it.
        self._frames = _frames_of(body, content_type, max_pixels, claim)

    def inspect(self, max_pixels: int) -> int:
        if not (frame := next(self._frames, None)):
            raise _EndError
        self._picture = Picture(self.transport, frame.timestamp_ms, frame)
        self.timestamp_ms = frame.timestamp_ms
        return self._picture.inspect(max_pixels)

    def decode(self, *, colour: bool) -> Pixels:
        return self._picture.decode(colour=colour)


def _frames_of(
    body: bytes, content_type: str, max_pixels: int, claim: Claim
) -> Iterator[VideoFrame]:
    file = io.BytesIO(uploaded_file(body, content_type))
    with Video.from_stream(file, "the upload", max_pixels=max_pixels) as video:
        for frame in video:
            claim.resize(video.memory_bytes(held_frames=1))
            yield frame
