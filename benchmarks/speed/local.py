"""The rows that need no network: the Python call, stills, threads and the command line."""

import resource
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.load.footage import Image, read_clip
from benchmarks.speed import scenes
from benchmarks.speed.caller import Cost, Job
from benchmarks.speed.scenes import Scene
from benchmarks.speed.sides import Side, compare, side_by_side
from benchmarks.tables import Row, Table
from tracker import Options

_STEPS = 200
_MAX_CLIP_FRAMES = 300


def clips(sides: Sequence[Side], paths: Sequence[Path]) -> Table:
    table = {}
    for path in paths:
        frames = read_clip(path, _MAX_CLIP_FRAMES)
        scene = Scene(path.stem, frames, scenes.most_faces(frames))
        table[scene.name] = _compare_calls(sides, scene, len(frames))
    return table


def sizes(sides: Sequence[Side], frames: Sequence[Image]) -> Table:
    # The same few frames at every size, since those of 4K fill memory.
    return {
        name: _compare_calls(sides, scenes.at_size(frames[:12], name), _STEPS)
        for name in scenes.SIZES
    }


def faces(sides: Sequence[Side], frames: Sequence[Image]) -> Table:
    crowds = [Scene("1 face", frames), scenes.crowd(frames, 2), scenes.crowd(frames[:70], 4)]
    return {
        scene.name: _compare_calls(sides, scene, len(scene.frames))
        for scene in (scenes.nobody(frames), *crowds, scenes.coasting(frames))
    }


def stills(sides: Sequence[Side], frames: Sequence[Image]) -> Table:
    """The peer shrinks every image to one small size, so it looks only for large faces."""
    table = {}
    for scene, steps in [
        (scenes.at_size(frames[::10], "480p"), 15),
        (scenes.at_size(frames[::30], "1080p"), 5),
        (scenes.at_size(frames[:1], "12 megapixels", (4000, 3000)), 2),
    ]:
        for min_face_px in (Options().min_face_px, len(scene.frames[0]) // 8):
            table[f"{scene.name}, faces from {min_face_px} px"] = _compare_calls(
                sides, replace(scene, max_faces=4), steps, still=True, min_face_px=min_face_px
            )
    return table


def threads(sides: Sequence[Side], frames: Sequence[Image]) -> Table:
    def gain(side: Side) -> float:
        one, two = (side.call(replace(job, threads=count)).wall_ms for count in (1, 2))
        return one / two

    with _job(Scene("", frames), 3 * _STEPS) as job:
        gains = np.median([[gain(side) for side in sides] for _ in range(3)], axis=0)
    return {"frames a second, two over one": side_by_side(*gains)}


def command_line(sides: Sequence[Side], paths: Sequence[Path]) -> Table:
    """The whole process, with its start and its video decoding, following one face."""

    def measure(side: Side, path: Path) -> Cost:
        module = ["service.cli", "track"] if side.is_ours else ["benchmarks.speed.peer.track"]
        before_s = _children_cpu_s()
        run = subprocess.run([side.python, "-m", *module, path], capture_output=True, check=True)
        count, cpu_s = run.stdout.count(b"\n"), _children_cpu_s() - before_s
        return Cost(1000 * cpu_s / count, run.stdout.count(b'"landmarks":[') / count)

    return {path.stem: compare(sides, partial(measure, path=path), rounds=1) for path in paths}


def _compare_calls(sides: Sequence[Side], scene: Scene, steps: int, **changes: Any) -> Row:
    with _job(scene, steps) as job:
        return compare(sides, lambda side: side.call(replace(job, **changes)))


@contextmanager
def _job(scene: Scene, steps: int) -> Iterator[Job]:
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, np.stack(scene.frames))
        yield Job(file.name, steps, scene.max_faces)


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
