"""The little that another process needs to go on with a session: JSON, with no pixels in it."""

import json
from typing import NamedTuple

import numpy as np

from tracker.checks import checked_box
from tracker.errors import SnapshotError
from tracker.imaging.placement import Placement
from tracker.imaging.points import POINT_COUNT, Shape, as_pairs, as_shape
from tracker.results import Box
from tracker.tracks.track import Status

FORMAT = 1


class SavedTrack(NamedTuple):
    id: int
    status: Status
    shape: Shape


class Snapshot(NamedTuple):
    frames: int
    timestamp_ms: float | None
    next_id: int
    frame_size: tuple[int, int] | None
    follow: Box | None
    tracks: list[SavedTrack]

    def encode(self) -> bytes:
        box = self.follow
        document = self._asdict() | {
            "format": FORMAT,
            "follow": box and [box.x, box.y, box.width, box.height],
            "tracks": [
                {"id": face_id, "status": status.value, "points": as_pairs(shape).round(1).tolist()}
                for face_id, status, shape in self.tracks
                if _is_face(shape.round(1))
            ],
        }
        return json.dumps(document, separators=(",", ":")).encode()

    @classmethod
    def decode(cls, content: bytes) -> "Snapshot":
        try:
            saved = json.loads(content)
            if saved["format"] != FORMAT:
                raise ValueError(
                    f"it has format {saved['format']!r}, but this version reads {FORMAT}"
                )
            timestamp_ms, size, box = saved["timestamp_ms"], saved["frame_size"], saved["follow"]
            return cls(
                int(saved["frames"]),
                None if timestamp_ms is None else float(timestamp_ms),
                int(saved["next_id"]),
                None if size is None else (max(int(size[0]), 1), max(int(size[1]), 1)),
                None if box is None else checked_box(box),
                [
                    SavedTrack(int(t["id"]), Status(t["status"]), _shape(t["points"]))
                    for t in saved["tracks"]
                ],
            )
        except (ValueError, LookupError, TypeError, OverflowError) as error:
            raise SnapshotError(f"the snapshot cannot be read: {error}") from error


def _is_face(shape: Shape) -> bool:
    return bool((np.abs(shape) < 1e7).all() and Placement.of_shape(shape).size > 0.1)


def _shape(points: object) -> Shape:
    shape = as_shape(np.array(points, float).reshape(POINT_COUNT, 2))
    if not _is_face(shape):
        raise ValueError("a track's points are not a face")
    return shape
