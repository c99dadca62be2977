"""Does an id pass over a cut or a gap? To the same person it must, and to a stranger never."""

from itertools import pairwise, permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.boxes import central_face
from benchmarks.datasets import files_in, read_video
from benchmarks.filming import FRAME_MS, WALL
from benchmarks.tables import Table, percent
from benchmarks.variants import MakeTracker
from tracker.imaging.points import Pixels

# In frames: the first shot, the last, a stranger's turn between them, and spells with nobody.
_FIRST, _LAST, _TURN = 30, 15, 45
_SHORT_GAP = 15
_GAPS = (_SHORT_GAP, 45, 120)


class Outcome(NamedTuple):
    is_same_id: bool
    """Whether the last shot shows the id with which the first one ended."""
    frames_late: int
    """How many frames of the last shot passed before it had landmarks."""


def _play(film: list[Pixels], make_tracker: MakeTracker) -> Outcome:
    tracker, ids = make_tracker(), []
    for index, frame in enumerate(film):
        result = tracker.update(frame, index * FRAME_MS)
        face = central_face(result.faces, result.width, result.height, reach=1)
        ids.append(face.id if face else 0)
    before, after = ids[_FIRST - 1], ids[-_LAST:]
    return Outcome(before in set(after) - {0}, int(min(np.flatnonzero(after), default=_LAST)))


def identity_table(folder: Path, make_tracker: MakeTracker) -> Table:
    """Every clip has its person at the same place and size, so only looks can tell them apart."""
    people = [list(read_video(path)) for path in files_in(folder, "*.mp4")]
    pairs, ring = list(permutations(people, 2)), pairwise([*people, people[0]])
    nobody = [np.full_like(people[0][0], WALL)]
    films = {
        "stranger after a cut": [a[:_FIRST] + b[:_LAST] for a, b in pairs],
        "stranger after a gap": [a[:_FIRST] + nobody * _SHORT_GAP + b[:_LAST] for a, b in pairs],
        "same after a cut": [a[:_FIRST] + a[-_LAST:] for a in people],
        "same after a gap": [a[:_FIRST] + nobody * n + a[-_LAST:] for a in people for n in _GAPS],
        "same after another": [a[:_FIRST] + b[:_TURN] + a[-_LAST:] for a, b in ring],
    }
    table: Table = {}
    for name, these in films.items():
        is_same_id, frames_late = np.transpose([_play(film, make_tracker) for film in these])
        table[name] = {"same id %": percent(is_same_id), "frames late": float(frames_late.mean())}
    waits = [row["frames late"] for name, row in table.items() if name.startswith("stranger")]
    return table | {"any stranger": {"frames late": float(np.mean(waits))}}
