"""One camera, read into its session for as long as both last."""

import asyncio
import logging
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Literal

from service.cameras.addresses import CameraUrl, allowed_addresses
from service.cameras.relay import CameraError, relayed
from service.media.errors import DecodeError
from service.media.video import Video
from service.problems import ProblemError, abandoned
from service.sessions.budget import Claim
from service.sessions.frames import Picture
from service.sessions.session import Session
from service.sessions.throughput import Throughput
from service.settings import Settings

logger = logging.getLogger(__name__)

type CameraState = Literal["connecting", "live", "retrying"]

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 2.0
_MAX_WAITING_FRAMES = 8
# The frames that FFmpeg read to learn the format come all at once, which is no overload. So for
# this long, the reader waits for the tracker.
_OPENING_S = 1.0


class Camera:
    def __init__(self, session: Session, url: CameraUrl, settings: Settings) -> None:
        self.url = url
        self.state: CameraState = "connecting"
        self.error: str | None = None
        """Why the last connection failed or ended."""
        self._session = session
        self._settings = settings
        self._first_frame_at: float | None = None
        self._waiting: deque[Picture] = deque()
        self._throughput = Throughput()
        self._has_news = asyncio.Event()
        self._is_taken = threading.Event()
        self._stopped = asyncio.Event()

    async def run(self) -> None:
        pause_s = _FIRST_PAUSE_S
        while not self._stopped.is_set():
            try:
                await self._connect_and_track()
                error = "the camera ended its stream"
            except (CameraError, DecodeError, ProblemError) as raised:
                error = str(raised)
            except Exception:
                logger.exception(
                    "reading a camera failed", extra={"session": self._session.name.id}
                )
                error = "the server failed to read the camera; its log has the cause"
            if self._stopped.is_set():
                break
            if self.state == "live" or error != self.error:
                facts = {"session": self._session.name.id, "cause": error}
                logger.warning("camera lost; trying again", extra=facts)
            pause_s = _FIRST_PAUSE_S if self.state == "live" else min(2 * pause_s, _LONGEST_PAUSE_S)
            self.state, self.error = "retrying", error
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopped.wait(), pause_s)

    def stop(self) -> None:
        self._stopped.set()
        self._has_news.set()

    async def _connect_and_track(self) -> None:
        addresses = await allowed_addresses(self.url, self._settings.allowed_sources)
        leaving, reading = threading.Event(), None
        try:
            async with relayed(self.url, addresses) as relay:
                # The thread waits on the network nearly all the time, and so takes no turns.
                thread = ThreadPoolExecutor(1, "camera")
                loop, local_url = asyncio.get_running_loop(), self.url.by_way_of(relay.port)
                reading = loop.run_in_executor(thread, self._read, local_url, loop, leaving)
                reading.add_done_callback(lambda _: self._has_news.set())
                thread.shutdown(wait=False)
                while not self._stopped.is_set() and (self._waiting or not reading.done()):
                    await self._track_next()
        finally:
            leaving.set()
            if reading:
                await asyncio.gather(reading, return_exceptions=True)
            self._shed(keeping=0)
        if relay.was_redirected:
            raise CameraError("the camera redirects, which is not followed; give the final URL")
        reading.result()

    def _read(self, url: str, loop: asyncio.AbstractEventLoop, leaving: threading.Event) -> None:
        """On the camera's own thread."""
        began_at = None
        with (
            Claim(self._session.workers.decoders) as claim,
            Video.from_url(url, "the camera", max_pixels=self._settings.max_video_pixels) as video,
        ):
            for frame in video:
                if leaving.is_set():
                    break
                claim.resize(video.memory_bytes(held_frames=_MAX_WAITING_FRAMES))
                began_at = began_at or time.monotonic()
                self._first_frame_at = self._first_frame_at or began_at
                # Each connection's clock starts at zero.
                timestamp_ms = 1000 * (began_at - self._first_frame_at) + (frame.timestamp_ms or 0)
                self._is_taken.clear()
                loop.call_soon_threadsafe(self._add, Picture("rtsp", timestamp_ms, frame))
                self._is_taken.wait(began_at + _OPENING_S - time.monotonic())

    def _add(self, picture: Picture) -> None:
        self._waiting.append(picture)
        self._shed(keeping=_MAX_WAITING_FRAMES)
        self._has_news.set()

    def _shed(self, keeping: int) -> None:
        while len(self._waiting) > keeping:
            self._waiting.popleft()
            self._session.count_dropped(1, "rtsp")

    async def _track_next(self) -> None:
        if not self._waiting:
            await self._has_news.wait()
            self._has_news.clear()
            return
        self.state = "live"
        span_ms = (self._waiting[-1].timestamp_ms or 0) - (self._waiting[0].timestamp_ms or 0)
        if not self._throughput.keeps_up_with(len(self._waiting), abs(span_ms) / 1000):
            self._shed(keeping=1)
        picture = self._waiting.popleft()
        self._is_taken.set()
        try:
            with self._throughput.timing():
                await self._session.take(picture, self._check_running)
        except ProblemError as problem:
            self._session.count_refusal(problem, "rtsp")

    async def _check_running(self) -> None:
        if self._stopped.is_set():
            raise abandoned()
