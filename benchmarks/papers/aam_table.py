"""Table 1 of the AAM paper: how many frames each variant loses."""

from collections.abc import Iterable

import numpy as np

from benchmarks.boxes import areas, centres
from benchmarks.datasets import Sequence
from benchmarks.papers.rival_tracks import ROWS
from benchmarks.tables import Table
from tracker import Models
from tracker.alignment import Aligner
from tracker.clock import Moment
from tracker.placement import Placement
from tracker.search import FOUND_CONFIDENCE
from tracker.tracks.track import Scene, Status, Track

_FRAME_MS = 1000 / 30
# Against the true boxes, a fit is also lost when its centre is this many box sizes off.
_ASTRAY = 0.35


def count_losses(sequence: Sequence, models: Models, names: Iterable[str], every: int = 1) -> Table:
    """Every variant starts again from the same SDM fit at the true box whenever it is lost.

    `by error` counts the frames that tracking lost by the paper's rule, and `by box` adds those
    on which it had left the true box. `no start` counts the frames on which a lost variant
    could not start again, mostly for a covered face or the back of a head.
    """
    aligner = Aligner(models)
    tracks: dict[str, Track] = {}
    table: Table = {name: {"by error": 0, "by box": 0, "no start": 0} for name in names}
    for index, (frame, box) in enumerate(zip(sequence.frames(), sequence.boxes, strict=True)):
        if index % every:
            continue
        scene = Scene(frame, Moment(index * _FRAME_MS, every * _FRAME_MS, False), True, 0.0, ())
        for name, track in list(tracks.items()):
            track.step(scene)
            is_lost = track.status is not Status.TRACKED
            is_astray = abs(track.placement.centre - centres(box)) > _ASTRAY * np.sqrt(areas(box))
            table[name]["by error"] += is_lost
            table[name]["by box"] += bool(is_lost or is_astray)
            if is_lost or is_astray:
                del tracks[name]
        lost = [name for name in table if name not in tracks]
        fit = aligner.align(frame, Placement.of_box(*box)) if lost else None
        for name in lost:
            if fit and fit.confidence >= FOUND_CONFIDENCE:
                kind, parts = ROWS[name]
                track = kind(1, fit.shape, aligner, parts, scene.moment.now_ms)
                track.take_up(scene, fit)
                is_on_box = abs(track.placement.centre - centres(box)) < _ASTRAY * np.sqrt(areas(box))
                if track.status is Status.TRACKED and is_on_box:
                    tracks[name] = track
            table[name]["no start"] += name not in tracks
    return table


def aam_table(sequences: list[Sequence], models: Models, every: int = 1) -> Table:
    table: Table = {name: {} for name in ROWS}
    totals: Table = {name: dict.fromkeys(["by error", "by box", "no start", "colour, by error"], 0) for name in ROWS}
    for sequence in sequences:
        has_colour = sequence.has_colour()
        for name, losses in count_losses(sequence, models, ROWS, every).items():
            table[name][sequence.name] = losses["by error"]
            for column, count in (losses | {"colour, by error": losses["by error"] * has_colour}).items():
                totals[name][column] += count
    return {name: table[name] | totals[name] for name in ROWS}
