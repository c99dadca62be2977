"""How far points slide on a filmed photo. Jitter and lag both make them slide."""

from collections.abc import Mapping

import numpy as np

from benchmarks.datasets import Photo, face_on
from benchmarks.filming import FRAME_MS, MIDDLE, Camera, Staged
from benchmarks.tables import Table
from benchmarks.variants import MakeTracker
from tracker.imaging.points import Shape

_FRAMES, _SETTLING_FRAMES = 60, 10


def _swayed(photo: Photo, index: int) -> Staged:
    """About once a second: 60 px across, 25 px up and down, 10 degrees and a tenth in size."""
    across, down, roll, zoom = np.sin(2 * np.pi * index / 30 * np.array([1, 1.3, 0.7, 0.5]))
    axis = (1 + 0.1 * zoom) * np.exp(-1j * np.radians(10 * roll))
    return Staged.at(photo, MIDDLE + complex(60 * across, 25 * down), axis)


def _paths_on_photo(
    photo: Photo, moves: bool, camera: Camera, makers: Mapping[str, MakeTracker]
) -> dict[str, Shape]:
    """The (frames, 68) points, in the photo's pixels, of each tracker that never lost the face."""
    trackers = {name: make() for name, make in makers.items()}
    paths: dict[str, list[Shape]] = {name: [] for name in makers}
    for index in range(_FRAMES):
        staged = _swayed(photo, index * moves)
        frame = camera.shoot(staged.picture())
        for name, tracker in trackers.items():
            match = face_on(tracker.update(frame, index * FRAME_MS).faces, staged.truth)
            if match and index >= _SETTLING_FRAMES:
                paths[name].append(staged.on_photo(match[1]))
    return {n: np.array(p) for n, p in paths.items() if len(p) == _FRAMES - _SETTLING_FRAMES}


def steadiness_table(photos: list[Photo], makers: Mapping[str, MakeTracker]) -> Table:
    """Medians over the photos."""
    table: Table = {name: {} for name in makers}
    for motion in ("still", "moving"):
        camera = Camera()
        films = [(p, _paths_on_photo(p, motion == "moving", camera, makers)) for p in photos]
        for name, row in table.items():
            kept = [(photo, paths[name]) for photo, paths in films if name in paths]
            slides = [np.abs(path - path.mean(0)).mean() * p.percent_per_px for p, path in kept]
            row[f"slide, {motion}"] = float(np.median(slides))
            row[f"error, {motion}"] = float(np.median([p.error(path) for p, path in kept]))
            row[f"kept %, {motion}"] = 100 * len(kept) / len(photos)
    return table
