"""Faces in still images, which belong to no session."""

import time

from service.frames import Frame
from service.settings import Settings
from service.wire import result_json
from service.workers import Lane, Workers
from tracker import Models, Result, find_faces
from tracker.imaging.points import Pixels


class Stills:
    def __init__(self, settings: Settings, models: Models, workers: Workers) -> None:
        self._models = models
        self._workers = workers
        # A photo can take seconds, so one thread is always left to the sessions.
        width = max(1, settings.threads - 1)
        self.lane = Lane(workers, width=width, max_waiting=settings.max_waiting)

    async def take(self, frame: Frame, *, min_face_px: int, max_faces: int | None) -> bytes:
        def analyse(image: Pixels) -> Result:
            faces = find_faces(
                image, min_face_px=min_face_px, max_faces=max_faces, models=self._models
            )
            return Result(0, frame.timestamp_ms or 0.0, image.shape[1], image.shape[0], faces)

        arrived_at = time.monotonic()
        async with self.lane:
            result = await self._workers.run(frame, analyse, colour=False, since=arrived_at)
        return result_json(result)
