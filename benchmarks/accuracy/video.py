"""Following one face through videos that have a true box on every frame."""

from typing import NamedTuple

import numpy as np

from benchmarks.boxes import areas, bounds, box_array, centres, overlap
from benchmarks.datasets import Sequence
from benchmarks.filming import FRAME_MS
from benchmarks.tables import Row, Table, mean_row
from benchmarks.variants import MakeTracker
from tracker.imaging.points import Doubles

# Low, because each sequence has its own habit of drawing a box around a face.
_ON_THE_FACE = 0.15


class Run(NamedTuple):
    """One pass from the first true box. A frame with no answer keeps the last box."""

    truth: Doubles
    boxes: Doubles
    landmark_overlaps: list[float]
    ids: set[int]

    @property
    def raw_errors(self) -> Doubles:
        return np.abs(centres(self.boxes) - centres(self.truth))

    def restyled_boxes(self) -> Doubles:
        """With the median shift and stretch towards the sequence's own boxes."""
        near = overlap(self.boxes, self.truth) > _ON_THE_FACE
        if not near.any():
            return self.boxes
        sides = np.tile(self.boxes[:, 2:], 2)
        ours, theirs = (np.c_[b[:, :2] + b[:, 2:] / 2, b[:, 2:]] for b in (self.boxes, self.truth))
        mapped = ours + sides * np.median(((theirs - ours) / sides)[near], axis=0)
        return np.asarray(np.c_[mapped[:, :2] - mapped[:, 2:] / 2, mapped[:, 2:]])

    def figures(self) -> Row:
        boxes, frames = self.restyled_boxes(), len(self.truth)
        errors = np.abs(centres(boxes) - centres(self.truth))
        right = sum(share > _ON_THE_FACE for share in self.landmark_overlaps)
        return {
            "overlap": float(overlap(boxes, self.truth).mean()),
            "centre error px": float(errors.mean()),
            "held %": 100 * float((errors < np.sqrt(areas(self.truth)) / 2).mean()),
            "landmarks %": 100 * right / frames,
            "wrong landmarks %": 100 * (len(self.landmark_overlaps) - right) / frames,
            "ids": len(self.ids),
        }


def follow(sequence: Sequence, make_tracker: MakeTracker, every: int = 1) -> Run:
    """`every` above one leaves frames out, which makes all motion that much faster."""
    tracker, truth = make_tracker(), sequence.boxes[::every]
    tracker.follow(truth[0])
    box, boxes, overlaps, ids = truth[0], [], [], set()
    for index, (frame, true_box) in enumerate(zip(sequence.frames(every), truth, strict=True)):
        for face in tracker.update(frame, index * every * FRAME_MS).faces:
            box = box_array(face.box)
            ids.add(face.id)
            if face.landmarks is not None:
                overlaps.append(float(overlap(bounds(face.landmarks), true_box)))
        boxes.append(box)
    return Run(truth, np.array(boxes), overlaps, ids)


def video_table(sequences: list[Sequence], make_tracker: MakeTracker, every: int = 1) -> Table:
    table = {s.name: follow(s, make_tracker, every).figures() for s in sequences}
    return table | {"mean": mean_row(table)}
