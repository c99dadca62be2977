"""Following one face through videos that have a true box on every frame."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy.jolts import JoltingCamera
from benchmarks.boxes import ON_THE_FACE, areas, bounds, box_array, centres, overlap
from benchmarks.datasets import Sequence
from benchmarks.filming import FRAME_MS
from benchmarks.tables import Row, Table, percent, with_mean
from benchmarks.variants import MakeTracker
from tracker import Tracker
from tracker.imaging.points import Doubles, Pixels


class Trial(NamedTuple):
    """Who tracks a video, and how it is shown to them."""

    make_tracker: MakeTracker
    every: int = 1
    """Above one, frames are left out, as by a slow camera."""
    jolts: bool = False
    start: int = 0
    """The frame on which the tracker is given its box."""


class Run:
    """One pass from the first true box. A frame with no answer keeps the last box."""

    def __init__(self, trial: Trial, first_box: Doubles) -> None:
        self._tracker, self._every, self._box = trial.make_tracker(), trial.every, first_box
        self._start = trial.start
        self._camera = JoltingCamera() if trial.jolts else None
        self._truth, self._boxes = list[Doubles](), list[Doubles]()
        self._frames = dict.fromkeys(("landmarks %", "wrong landmarks %", "ghost %"), 0)
        self._ids = set[int]()
        if isinstance(self._tracker, Tracker):  # MediaPipe cannot be given a box
            self._tracker.follow(first_box)

    def show(self, index: int, frame: Pixels, true_box: Doubles) -> None:
        if index < self._start or index % self._every:
            return
        if self._camera is not None:
            frame, true_box = self._camera.shoot(frame, true_box)
        for face in self._tracker.update(frame, index * FRAME_MS).faces:
            self._box = box_array(face.box)
            self._ids.add(face.id)
            if face.landmarks is None:
                self._frames["ghost %"] += bool(overlap(self._box, true_box) <= ON_THE_FACE)
            elif overlap(bounds(face.landmarks), true_box) > ON_THE_FACE:
                self._frames["landmarks %"] += 1
            else:
                self._frames["wrong landmarks %"] += 1
        self._truth.append(true_box)
        self._boxes.append(self._box)

    @property
    def raw_errors(self) -> Doubles:
        return np.abs(centres(np.array(self._boxes)) - centres(np.array(self._truth)))

    def figures(self) -> Row:
        truth = np.array(self._truth)
        boxes = _restyled(np.array(self._boxes), truth)
        errors = np.abs(centres(boxes) - centres(truth))
        return {
            "overlap": float(overlap(boxes, truth).mean()),
            "centre error px": float(errors.mean()),
            "raw error px": float(self.raw_errors.mean()),
            "held %": percent(errors < np.sqrt(areas(truth)) / 2),
            **{name: 100 * count / len(truth) for name, count in self._frames.items()},
            **({"ids": len(self._ids)} if isinstance(self._tracker, Tracker) else {}),
        }


def _restyled(boxes: Doubles, truth: Doubles) -> Doubles:
    """With the median shift and stretch towards the sequence's own boxes."""
    near = overlap(boxes, truth) > ON_THE_FACE
    if not near.any():
        return boxes
    sides = np.tile(boxes[:, 2:], 2)
    ours, theirs = (np.c_[b[:, :2] + b[:, 2:] / 2, b[:, 2:]] for b in (boxes, truth))
    mapped = ours + sides * np.median(((theirs - ours) / sides)[near], axis=0)
    return np.asarray(np.c_[mapped[:, :2] - mapped[:, 2:] / 2, mapped[:, 2:]])


def follow[Key](sequence: Sequence, trials: Mapping[Key, Trial]) -> dict[Key, Run]:
    """The trials run side by side, so that the video is decoded once."""
    runs = {key: Run(trial, sequence.boxes[trial.start]) for key, trial in trials.items()}
    for index, (frame, box) in enumerate(zip(sequence.frames(), sequence.boxes, strict=True)):
        for run in runs.values():
            run.show(index, frame, box)
    return runs


def video_tables[Key](sequences: list[Sequence], trials: Mapping[Key, Trial]) -> dict[Key, Table]:
    """For each trial, a row for each sequence and their mean."""
    runs = {sequence.name: follow(sequence, trials) for sequence in sequences}
    return {key: with_mean({name: runs[name][key].figures() for name in runs}) for key in trials}
