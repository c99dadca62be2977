"""What steadiness must not cost on real clips: blinks and speech, and freedom from drift."""

from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.datasets import eye_distance, read_video
from benchmarks.tables import Row, Table
from tracker import Models, Options, Tracker
from tracker.imaging.placement import Placement
from tracker.imaging.points import (
    LOWER_EDGES,
    POINT_COUNT,
    UPPER_EDGES,
    Doubles,
    Pixels,
    Shape,
    as_shape,
)

_MOST_FRAMES = 300
_DRIFT_FRAMES = 3000
_EDGES = {"lids": slice(0, 4), "lips": slice(4, None)}
_DELAYS = range(-3, 4)
# In face sizes. A gap that changes by less is still, and its range is only noise.
_LEAST_RANGE = 0.02


def _shapes(frames: list[Pixels], tracker: Tracker) -> Shape:
    """(frames, 68), NaN where there are no landmarks."""
    shapes = np.full((len(frames), POINT_COUNT), np.nan, np.complex128)
    for shape, frame in zip(shapes, frames, strict=True):
        for face in tracker.update(frame).faces:
            if face.landmarks is not None:
                shape[:] = as_shape(face.landmarks)
    return shapes


def _gaps(shapes: Shape, edges: slice) -> Doubles:
    gaps = (shapes[:, LOWER_EDGES[edges]] - shapes[:, UPPER_EDGES[edges]]).mean(1)
    return np.asarray((gaps / [Placement.of_shape(shape).axis for shape in shapes]).imag)


def _gap_row(frames: list[Pixels], models: Models) -> Row:
    """The default's gaps beside those of SDM with no filter. A range is from the 1st percentile
    to the 99th; the delay is the shift at which the two agree best."""
    ours = _shapes(frames, Tracker(models=models))
    bare = _shapes(frames, Tracker(Options(method="sdm", smoothing=0), models))
    both = ~np.isnan(ours + bare).any(1)
    row: Row = {}
    for name, edges in _EDGES.items():
        gaps, bare_gaps = _gaps(ours[both], edges), _gaps(bare[both], edges)
        kept, whole = (np.ptp(np.percentile(g, (1, 99))) for g in (gaps, bare_gaps))
        if whole < _LEAST_RANGE:
            continue
        row[f"{name}, range %"] = 100 * kept / whole
        misses = [np.var(gaps - np.roll(bare_gaps, delay)) for delay in _DELAYS]
        row[f"{name}, delay"] = _DELAYS[np.argmin(misses)]
    return row


def _drift(frames: list[Pixels], models: Models) -> float:
    """How far the first frame's points have moved, in percent of the eye distance, once the clip
    has been played forward and back for 3,000 frames."""
    there_and_back = frames[1:] + frames[-2::-1]
    rounds = -(-_DRIFT_FRAMES // len(there_and_back))
    first, *_, last = _shapes([frames[0], *there_and_back * rounds], Tracker(models=models))
    return float(100 * np.abs(last - first).mean() / eye_distance(first))


def talking_table(clips: list[Path], models: Models) -> Table:
    """Drift takes long to measure, and is given for the first clip only."""
    table: Table = {}
    for clip in clips:
        frames = list(islice(read_video(clip), _MOST_FRAMES))
        table[clip.stem] = _gap_row(frames, models)
        if clip == clips[0]:
            table[clip.stem]["drift"] = _drift(frames, models)
    return table
