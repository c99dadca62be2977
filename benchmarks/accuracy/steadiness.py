"""How far points slide on a filmed photo. Jitter and lag both make them slide."""

from collections.abc import Mapping

import numpy as np

from benchmarks.datasets import Photo, face_on
from benchmarks.filming import FRAME_MS, MIDDLE, Camera, Staged
from benchmarks.tables import Row, Table
from benchmarks.variants import MakeTracker
from tracker import Face, Tracker
from tracker.imaging.placement import box_around
from tracker.imaging.points import Shape, as_shape

_FRAMES, _SETTLING_FRAMES = 60, 10


def _swayed(photo: Photo, index: int) -> Staged:
    """About once a second: 60 px across, 25 px up and down, 10 degrees and a tenth in size."""
    across, down, roll, zoom = np.sin(2 * np.pi * index / 30 * np.array([1, 1.3, 0.7, 0.5]))
    axis = (1 + 0.1 * zoom) * np.exp(-1j * np.radians(10 * roll))
    return Staged.at(photo, MIDDLE + complex(60 * across, 25 * down), axis)


def _film(
    photo: Photo, moves: bool, camera: Camera, makers: Mapping[str, MakeTracker]
) -> dict[str, Row]:
    """The figures of each tracker that never lost the face."""
    trackers = {name: make() for name, make in makers.items()}
    for tracker in trackers.values():
        if isinstance(tracker, Tracker):  # a photo may show others beside its labelled face
            tracker.follow(box_around(_swayed(photo, 0).truth))
    takes: dict[str, list[tuple[Staged, Face]]] = {name: [] for name in makers}
    for index in range(_FRAMES):
        staged = _swayed(photo, index * moves)
        frame = camera.shoot(staged.picture())
        for name, tracker in trackers.items():
            match = face_on(tracker.update(frame, index * FRAME_MS).faces, staged.truth)
            if match and index >= _SETTLING_FRAMES:
                takes[name].append((staged, match[0]))
    whole = _FRAMES - _SETTLING_FRAMES
    return {name: _figures(photo, take) for name, take in takes.items() if len(take) == whole}


def _figures(photo: Photo, take: list[tuple[Staged, Face]]) -> Row:
    def slide(path: Shape) -> float:
        return float(np.abs(path - path.mean(0)).mean() * photo.percent_per_px)

    path = np.array([s.on_photo(as_shape(f.landmarks)) for s, f in take if f.landmarks is not None])
    row = {"slide": slide(path), "error": photo.error(path)}
    if meshes := [s.on_photo(as_shape(f.mesh[:, :2])) for s, f in take if f.mesh is not None]:
        row["mesh ratio"] = slide(np.array(meshes)) / row["slide"]
    if coefficients := [list(face.expressions.values()) for _, face in take if face.expressions]:
        # From frame to frame, since learning the resting face moves them slowly on purpose.
        row["shake"] = 100 * float(np.abs(np.diff(coefficients, axis=0)).mean())
    return row


def steadiness_table(photos: list[Photo], makers: Mapping[str, MakeTracker]) -> Table:
    """Medians over the photos."""
    table: Table = {name: {} for name in makers}
    for motion in ("still", "moving"):
        camera = Camera()
        films = [_film(photo, motion == "moving", camera, makers) for photo in photos]
        for name, row in table.items():
            kept = [film[name] for film in films if name in film]
            for column in kept[0] if kept else ("slide", "error"):
                row[f"{column}, {motion}"] = float(np.median([each[column] for each in kept]))
            row[f"kept %, {motion}"] = 100 * len(kept) / len(photos)
    return table
