"""The little that another process needs to go on with a session: JSON, with no pixels in it."""

import json
from typing import Any, NamedTuple

import numpy as np

from tracker.checks import LONGEST_SIDE_PX, checked_box, checked_timestamp
from tracker.errors import SnapshotError
from tracker.imaging.placement import Placement
from tracker.imaging.points import POINT_COUNT, Shape, as_pairs, as_shape
from tracker.results import Box
from tracker.tracks.life_cycle import State

FORMAT = 1
_STATUSES = {State.TRACKED: "tracked", State.COASTING: "coasting", State.LOST: "missing"}
_STATES = {status: state for state, status in _STATUSES.items()}
_LARGEST_COUNT = 2**53


class SavedTrack(NamedTuple):
    id: int
    state: State
    shape: Shape
    chosen: int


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
                {
                    "id": face_id,
                    "status": _STATUSES[state],
                    "points": as_pairs(shape).round(1).tolist(),
                    "chosen": chosen,
                }
                for face_id, state, shape, chosen in self.tracks
                if _is_face(shape.round(1))
            ],
        }
        return json.dumps(document, separators=(",", ":")).encode()

    @classmethod
    def decode(cls, content: bytes) -> Snapshot:
        try:
            saved = json.loads(content)
            if saved["format"] != FORMAT:
                raise ValueError(
                    f"it has format {saved['format']!r}, but this version reads {FORMAT}"
                )
            timestamp_ms, size, box = saved["timestamp_ms"], saved["frame_size"], saved["follow"]
            return cls(
                _whole(saved["frames"], 0, _LARGEST_COUNT),
                None if timestamp_ms is None else checked_timestamp(timestamp_ms),
                _whole(saved["next_id"], 1, _LARGEST_COUNT),
                None if size is None else (_side(size[0]), _side(size[1])),
                None if box is None else checked_box(box),
                [_track(track) for track in saved["tracks"]],
            )
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
            raise SnapshotError(f"the snapshot cannot be read: {error}") from error


def _whole(value: object, least: int, most: int) -> int:
    if not (isinstance(value, int) and least <= value <= most):
        raise ValueError(f"expected a whole number from {least} to {most}; got {value!r:.40}")
    return value


def _side(value: object) -> int:
    return _whole(value, 1, LONGEST_SIDE_PX)


def _track(saved: dict[str, Any]) -> SavedTrack:
    face_id = _whole(saved["id"], 1, _LARGEST_COUNT)
    chosen = _whole(saved.get("chosen", 0), 0, _LARGEST_COUNT)
    return SavedTrack(face_id, _STATES[saved["status"]], _shape(saved["points"]), chosen)


def _is_face(shape: Shape) -> bool:
    return bool((np.abs(shape) < 1e7).all() and Placement.of_shape(shape).size > 0.1)


def _shape(points: object) -> Shape:
    shape = as_shape(np.array(points, float).reshape(POINT_COUNT, 2))
    if not _is_face(shape):
        raise ValueError("a track's points are not a face")
    return shape
