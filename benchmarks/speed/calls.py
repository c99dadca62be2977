"""The tables of the Python call."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.load.footage import Image, read_clip
from benchmarks.speed import scenes
from benchmarks.speed.caller import Job
from benchmarks.speed.scenes import Scene
from benchmarks.speed.sides import Pair, Side, compare
from benchmarks.tables import OURS, PEER, Row, Table

_STEPS = 200
_MAX_CLIP_FRAMES = 300
_MOST_FACES_IN_A_STILL = 16


def clips(sides: Pair, paths: Sequence[Path]) -> Table:
    return {path.stem: _compare_calls(sides, _clip(path)) for path in paths}


def details(sides: Pair, paths: Sequence[Path]) -> Table:
    """Over the clips that show one face throughout."""
    return {
        path.stem: _compare_calls(sides, _clip(path), details=True)
        for path in paths
        if _face_counts(path) == {1}
    }


def made_up(sides: Pair, frames: Sequence[Image]) -> Table:
    # The same few frames at every size, since those of 4K fill memory.
    table = {
        f"1 face, {size}": _compare_calls(sides, scenes.at_size(frames[:12], size), steps=_STEPS)
        for size in ("240p", "1080p", "4K")
    }
    return table | {
        "4 faces": _compare_calls(sides, scenes.crowd(frames, 2)),
        "16 faces": _compare_calls(sides, scenes.crowd(frames[:70], 4)),
        "1 face, mostly covered": _compare_calls(sides, scenes.covered(frames)),
    }


def stills(ours: Side, yunet: Side, face_mesh: Side, paths: Sequence[Path]) -> Table:
    """Face Mesh shrinks every picture to one small size, so it looks only for large faces."""

    def row(peer: Side, size: str, rounds: int, **changes: Any) -> Row:
        scene = replace(scenes.at_size(pictures, size), max_faces=_MOST_FACES_IN_A_STILL)
        return _compare_calls((ours, peer), scene, rounds, still=True, **changes)

    pictures = [read_clip(path, 1)[0] for path in paths]
    return {
        "480p": row(yunet, "480p", 3),
        "1080p": row(yunet, "1080p", 5),
        "12 megapixels": row(yunet, "12 megapixels", 3),
        "1080p, faces from 135 px, beside Face Mesh": row(face_mesh, "1080p", 3, min_face_px=135),
    }


def threads(sides: Pair, frames: Sequence[Image]) -> Table:
    def gain(side: Side) -> float:
        one, two = (side.call(replace(job, threads=count)).wall_ms for count in (1, 2))
        return one / two

    with _job(Scene(frames), steps=2 * _STEPS) as job:
        ours, peers = np.median([[gain(side) for side in sides] for _ in range(9)], axis=0)
    return {"frames a second, two threads over one": {OURS: ours, PEER: peers}}


@cache
def _face_counts(path: Path) -> set[int]:
    return scenes.face_counts(read_clip(path, _MAX_CLIP_FRAMES))


def _clip(path: Path) -> Scene:
    """With the `max_faces` that a user would choose for it."""
    return Scene(read_clip(path, _MAX_CLIP_FRAMES), min(16, max(1, *_face_counts(path))))


def _compare_calls(sides: Pair, scene: Scene, rounds: int = 5, **changes: Any) -> Row:
    with _job(scene, **changes) as job:
        return compare(sides, lambda side: side.call(job), rounds)


@contextmanager
def _job(scene: Scene, **changes: Any) -> Iterator[Job]:
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, np.stack(scene.frames))
        yield replace(Job(file.name, len(scene.frames), scene.max_faces), **changes)
