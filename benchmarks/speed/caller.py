"""Times the Python call of one side. It runs in that side's interpreter, a job to a line."""

import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import TypeAlias, cast

import cv2
import numpy as np

from benchmarks.load.footage import Image, to_and_fro

# Takes a BGR frame and its timestamp, and gives how many faces have landmarks.
Step: TypeAlias = Callable[[Image, float], int]

_WARM_UP_FRAMES = 4


@dataclass(frozen=True)
class Job:
    frames_file: str
    steps: int
    max_faces: int
    still: bool = False
    threads: int = 1
    min_face_px: int = 20


@dataclass(frozen=True)
class Cost:
    """For each frame."""

    cpu_ms: float
    faces: float
    wall_ms: float = 0
    p99_ms: float = 0


def _ours(job: Job) -> Step:
    from tracker import Options, Tracker, find_faces

    tracker = Tracker(Options(max_faces=job.max_faces))

    def step(frame: Image, timestamp_ms: float) -> int:
        if job.still:
            faces = find_faces(frame, min_face_px=job.min_face_px, max_faces=job.max_faces)
        else:
            faces = tracker.update(frame, timestamp_ms).faces
        return sum(face.landmarks is not None for face in faces)

    return step


def _peer(job: Job) -> Step:
    from benchmarks.speed.peer.mesh import Mesh

    mesh = Mesh(job.max_faces, still=job.still)
    return lambda frame, _: len(mesh.faces(cast(Image, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))))


def _measure(job: Job, make_step: Callable[[Job], Step]) -> Cost:
    frames = np.load(job.frames_file)
    warm_up = 1 if job.still else _WARM_UP_FRAMES

    def play(step: Step, indices: range) -> list[tuple[float, int]]:
        samples = []
        for index in indices:
            started_s = time.process_time()
            faces = step(frames[to_and_fro(index, len(frames))], index * 1000 / 30)
            samples.append((1000 * (time.process_time() - started_s), faces))
        return samples

    steps = [make_step(job) for _ in range(job.threads)]
    for step in steps:
        play(step, range(warm_up))
    with ThreadPoolExecutor(job.threads) as pool:
        cpu_s, wall_s = time.process_time(), time.perf_counter()
        played = list(pool.map(play, steps, [range(warm_up, warm_up + job.steps)] * job.threads))
        cpu_s, wall_s = time.process_time() - cpu_s, time.perf_counter() - wall_s
    each_ms, faces = np.concatenate(played).T
    return Cost(
        cpu_ms=1000 * cpu_s / len(faces),
        faces=faces.mean(),
        wall_ms=1000 * wall_s / len(faces),
        p99_ms=float(np.percentile(each_ms, 99)),
    )


if __name__ == "__main__":
    cv2.setNumThreads(0)  # its spinning would count against either side
    for line in sys.stdin:
        cost = _measure(Job(**json.loads(line)), {"ours": _ours, "peer": _peer}[sys.argv[1]])
        print(json.dumps(asdict(cost)), flush=True)
