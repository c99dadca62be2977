"""Times the Python call of one side. It runs in that side's interpreter, so it imports late."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import Any, Literal, cast

import cv2
import numpy as np

from benchmarks.load.footage import Image, to_and_fro
from benchmarks.pipes import answer_calls

type Tool = Literal["ours", "face mesh", "landmarker", "yunet"]
# Takes a BGR frame and its timestamp, and gives how many faces it found.
type Step = Callable[[Image, float], int]

_WARM_UP_FRAMES = 4
_YUNET_LEAST_SCORE = 0.7


@dataclass(frozen=True)
class Job:
    frames_file: str
    steps: int
    max_faces: int
    still: bool = False
    details: bool = False
    threads: int = 1
    min_face_px: int | None = None


@dataclass(frozen=True)
class Cost:
    """For each frame."""

    cpu_ms: float
    faces: float
    wall_ms: float = 0
    p99_ms: float = 0


def _ours(job: Job, _: str) -> Step:
    from tracker import Options, Tracker, find_faces

    if job.still:
        least_px = job.min_face_px or Options().min_face_px
        return lambda frame, _: len(find_faces(frame, min_face_px=least_px))
    tracker = Tracker(Options(job.max_faces, mesh=job.details, expressions=job.details))
    return lambda frame, ms: sum(f.landmarks is not None for f in tracker.update(frame, ms).faces)


def _face_mesh(job: Job, _: str) -> Step:
    from benchmarks.peers.face_mesh import Mesh

    mesh = Mesh(job.max_faces, still=job.still)
    return lambda frame, _: len(mesh.faces(_as_rgb(frame)))


def _landmarker(job: Job, model: str) -> Step:
    from benchmarks.peers.landmarker import Landmarker

    landmarker = Landmarker(model, job.max_faces)
    return lambda frame, ms: len(landmarker.result(_as_rgb(frame), ms).face_landmarks)


def _yunet(_: Job, model: str) -> Step:
    detector = cv2.FaceDetectorYN.create(model, "", (32, 32), _YUNET_LEAST_SCORE)

    def step(frame: Image, _: float) -> int:
        detector.setInputSize(frame.shape[1::-1])
        boxes: Any = detector.detect(frame)[1]
        return 0 if boxes is None else len(boxes)

    return step


def _as_rgb(frame: Image) -> Image:
    return cast(Image, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))


_TOOLS: dict[Tool, Callable[[Job, str], Step]] = {
    "ours": _ours,
    "face mesh": _face_mesh,
    "landmarker": _landmarker,
    "yunet": _yunet,
}


def _measure(tool: Tool, model: str, job: Job) -> Cost:
    frames = np.load(job.frames_file)
    warm_up = 1 if job.still else _WARM_UP_FRAMES

    def play(step: Step, indices: range) -> list[tuple[float, int]]:
        samples = []
        for index in indices:
            # A video must not cut, and each still must count once.
            at = index % len(frames) if job.still else to_and_fro(index, len(frames))
            started_s = time.process_time()
            faces = step(frames[at], index * 1000 / 30)
            samples.append((1000 * (time.process_time() - started_s), faces))
        return samples

    steps = [_TOOLS[tool](job, model) for _ in range(job.threads)]
    for step in steps:
        play(step, range(warm_up))
    with ThreadPoolExecutor(job.threads) as pool:
        cpu_s, wall_s = time.process_time(), time.perf_counter()
        played = list(pool.map(play, steps, [range(warm_up, warm_up + job.steps)] * job.threads))
        cpu_s, wall_s = time.process_time() - cpu_s, time.perf_counter() - wall_s
    each_ms, faces = np.concatenate(played).T
    return Cost(
        cpu_ms=1000 * cpu_s / len(faces),
        faces=float(faces.mean()),
        wall_ms=1000 * wall_s / len(faces),
        p99_ms=0 if job.still else float(np.percentile(each_ms, 99)),
    )


if __name__ == "__main__":
    cv2.setNumThreads(0)  # its spinning would count against either side
    answer_calls(lambda tool, model, job: asdict(_measure(tool, model, Job(**job))))
