"""Faces in still images, which belong to no session."""

import time

from service.sessions.frames import Frame
from service.sessions.turns import Check
from service.sessions.workers import Lane, Workers
from service.settings import Settings
from tracker import Models, Options, Result, find_faces
from tracker.imaging.points import Pixels


class Stills:
    def __init__(self, settings: Settings, models: Models, workers: Workers) -> None:
        self._models = models
        self._workers = workers
        # Enough at once that a small photo seldom waits for a large one to end.
        self.lane = Lane(workers, width=2 * settings.threads, max_waiting=settings.max_waiting)

    async def take(
        self, frame: Frame, check: Check, options: Options, max_faces: int | None
    ) -> bytes:
        def analyse(image: Pixels) -> Result:
            faces = find_faces(
                image,
                min_face_px=options.min_face_px,
                max_faces=max_faces,
                mesh=options.mesh,
                expressions=options.expressions,
                field_of_view=options.field_of_view,
                models=self._models,
            )
            return Result(0, frame.timestamp_ms or 0.0, image.shape[1], image.shape[0], faces)

        arrived_at = time.monotonic()
        async with self.lane:
            _, document = await self._workers.run(
                frame, analyse, check, options=options, colour=False, since=arrived_at
            )
        return document
