"""What steadiness must not cost on real clips: blinks and speech, and freedom from drift."""

from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.datasets import read_video
from benchmarks.tables import Row
from tracker import Models, Options, Tracker
from tracker.imaging.placement import Placement
from tracker.imaging.points import (
    LOWER_EDGES,
    OUTER_EYE_CORNERS,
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


def expression_row(clip: Path, models: Models) -> Row:
    """The default's gaps beside those of SDM with no filter. A range is from the 1st percentile
    to the 99th; the delay is the shift at which the two agree best."""
    frames = list(islice(read_video(clip), _MOST_FRAMES))
    ours = _shapes(frames, Tracker(models=models))
    bare = _shapes(frames, Tracker(Options(method="sdm", smoothing=0), models))
    both, row = ~np.isnan(ours + bare).any(1), Row()
    for name, edges in _EDGES.items():
        gaps, bare_gaps = _gaps(ours[both], edges), _gaps(bare[both], edges)
        kept, whole = (np.ptp(np.percentile(g, (1, 99))) for g in (gaps, bare_gaps))
        if whole < _LEAST_RANGE:
            continue
        row[f"{name}, range %"] = 100 * kept / whole
        misses = [np.var(gaps - np.roll(bare_gaps, delay)) for delay in _DELAYS]
        row[f"{name}, delay"] = _DELAYS[np.argmin(misses)]
    return row


def drift_row(clip: Path, models: Models) -> Row:
    """How far the first frame's points have moved, in percent of the eye distance, once the clip
    has been played forward and back for 3,000 frames."""
    frames = list(islice(read_video(clip), _MOST_FRAMES))
    there_and_back = frames[1:] + frames[-2::-1]
    rounds = -(-_DRIFT_FRAMES // len(there_and_back))
    first, *_, last = _shapes([frames[0], *there_and_back * rounds], Tracker(models=models))
    right, left = first[list(OUTER_EYE_CORNERS)]
    return {"drift": float(100 * np.abs(last - first).mean() / abs(left - right))}
