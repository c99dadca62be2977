"""The cameras of this process: at most one for each session."""

import asyncio
from contextlib import ExitStack

from service.cameras.addresses import CameraUrl, allowed_addresses
from service.cameras.camera import Camera
from service.problems import ProblemError
from service.sessions.registry import Registry
from service.sessions.session import Session, Stream
from service.settings import Settings


class Cameras:
    def __init__(self, settings: Settings, registry: Registry) -> None:
        self._settings = settings
        self._registry = registry
        self._cameras: dict[Session, tuple[Camera, ExitStack]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        registry.on_source = self._follow_source

    def of(self, session: Session) -> Camera:
        self._follow_source(session)  # an adoption may have found no room for it
        if session not in self._cameras:
            raise ProblemError(404, "this session reads no camera; give it one with PUT")
        return self._cameras[session][0]

    async def connect(self, session: Session, url: str) -> None:
        await allowed_addresses(CameraUrl.parse(url), self._settings.allowed_sources)
        if session not in self._cameras:
            self._check_room(session)
        await self._registry.set_source(session, url)

    async def close(self) -> None:
        for session in list(self._cameras):
            self._stop(session)
        await asyncio.gather(*self._tasks)

    def _follow_source(self, session: Session) -> None:
        """Make the session's camera the one that its `source` names."""
        camera, _ = self._cameras.get(session, (None, None))
        if camera and camera.url.text == session.source:
            return
        self._stop(session)
        if session.source is None or session.ending:
            return
        self._check_room(session)
        camera, slot = Camera(session, CameraUrl.parse(session.source), self._settings), ExitStack()
        stream = Stream("rtsp", lambda ending: self._stop(session))
        slot.enter_context(self._registry.attach(session, stream))
        self._cameras[session] = camera, slot
        task = asyncio.create_task(camera.run())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _stop(self, session: Session) -> None:
        if session in self._cameras:
            camera, slot = self._cameras.pop(session)
            camera.stop()
            slot.close()

    def _check_room(self, session: Session) -> None:
        self._registry.check_room_for_stream(session)
        if len(self._cameras) >= self._settings.max_cameras:
            raise ProblemError(503, "the server reads all the cameras it may; add a replica")
