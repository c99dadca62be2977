"""Who is measured: Steadyface, or MediaPipe's Face Landmarker giving the same kind of results."""

import itertools
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np

from benchmarks.boxes import bounds
from benchmarks.pipes import Call
from benchmarks.variants import AnyTracker
from tracker import EXPRESSIONS, Box, Face, Models, Options, Pose, Result, Tracker, find_faces
from tracker.imaging.points import Pixels
from tracker.imaging.rotations import to_angles

# The point of the mesh that stands for each of the 68.
_NEAREST = [
    127, 234, 93, 215, 138, 136, 149, 148, 152, 377, 378, 365, 367, 435, 323, 454, 356,
    70, 63, 52, 66, 107, 336, 296, 282, 293, 300, 168, 197, 195, 4, 240, 97, 2, 326, 460,
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,
    61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 82, 13, 312, 308, 317, 14, 87,
]  # fmt: skip
# MediaPipe's y runs up and its z towards the camera.
_TO_OUR_AXES = np.diag([1.0, -1, -1])
_MOST_FACES_IN_A_STILL = 32


class Subject(Protocol):
    def tracker(self, options: Options) -> AnyTracker: ...

    def find_faces(self, image: Pixels, *, mesh: bool = False) -> list[Face]: ...


class Steadyface(NamedTuple):
    models: Models

    def tracker(self, options: Options) -> AnyTracker:
        return Tracker(options, self.models)

    def find_faces(self, image: Pixels, *, mesh: bool = False) -> list[Face]:
        return find_faces(image, mesh=mesh, models=self.models)


class MediaPipe:
    """`call` reaches `benchmarks.peers.answers`. Its faces always have a mesh, and no id."""

    def __init__(self, call: Call, model: Path) -> None:
        self._call, self._model, self._streams = call, str(model), itertools.count()

    def tracker(self, options: Options) -> AnyTracker:
        settings = self._model, next(self._streams), options.max_faces, options.expressions
        return _Stream(self._call, settings)

    def find_faces(self, image: Pixels, *, mesh: bool = False) -> list[Face]:
        return _faces_in(image, 0, self._call, (self._model, None, _MOST_FACES_IN_A_STILL, False))


class _Stream:
    def __init__(self, call: Call, settings: tuple[object, ...]) -> None:
        self._call, self._settings, self._frames = call, settings, itertools.count()

    def update(self, frame: Pixels, timestamp_ms: float) -> Result:
        faces = _faces_in(frame, timestamp_ms, self._call, self._settings)
        return Result(next(self._frames), timestamp_ms, frame.shape[1], len(frame), faces)


def _faces_in(
    image: Pixels, timestamp_ms: float, call: Call, settings: tuple[object, ...]
) -> list[Face]:
    rgb = cv2.cvtColor(image, cv2.COLOR_BGR2RGB).tobytes()
    return [_as_ours(answer) for answer in call(settings, rgb, image.shape[1], timestamp_ms)]


def _as_ours(answer: dict[str, Any]) -> Face:
    # MediaPipe counts from the corner of the first pixel, and we from its centre.
    mesh, scores = np.array(answer["landmarks"]) - (0.5, 0.5, 0), answer.get("expressions")
    return Face(
        id=0,
        state="tracked",
        confidence=1,
        box=Box(*bounds(mesh[:, :2])),
        landmarks=mesh[_NEAREST, :2],
        pose=Pose(*to_angles(_TO_OUR_AXES @ answer["rotation"] @ _TO_OUR_AXES)),
        mesh=mesh,
        expressions=scores and {name: scores[name] for name in EXPRESSIONS},
    )
