"""Table 1 of the AAM paper: how many frames each variant loses."""

from collections.abc import Iterable

import numpy as np

from benchmarks.boxes import areas, centres
from benchmarks.datasets import Sequence
from benchmarks.filming import FRAME_MS
from benchmarks.papers.rival_tracks import ROWS
from benchmarks.tables import Table
from tracker import Models, Options
from tracker.clock import Moment
from tracker.detection.search import FOUND_CONFIDENCE
from tracker.imaging.placement import Placement
from tracker.imaging.points import Doubles
from tracker.landmarks.alignment import Aligner
from tracker.tracks.life_cycle import Evidence, State
from tracker.tracks.track import Step, Track

# Against the true boxes, a fit is also lost when its centre is this many box sizes off.
_ASTRAY = 0.35


def _is_astray(track: Track, box: Doubles) -> bool:
    centre = Placement.of_shape(track.shape).centre
    return bool(abs(centre - centres(box)) > _ASTRAY * np.sqrt(areas(box)))


def _go_on(track: Track, step: Step) -> None:
    """One frame by the paper's rule alone: no detector or descriptor has a say."""
    track.motion.predict(step.moment.elapsed_ms)
    lead = track.follow(step)
    track.advance(track.accept(step, lead) if lead else Evidence.NOTHING, True, step.moment)


def count_losses(sequence: Sequence, models: Models, names: Iterable[str]) -> Table:
    """Every variant starts again from the same SDM fit at the true box whenever it is lost.

    `by error` counts the frames that tracking lost by the paper's rule, and `by box` adds those
    on which it had left the true box. `no start` counts the frames on which a lost variant
    could not start again, mostly for a covered face or the back of a head.
    """
    aligner, options = Aligner(models), Options(smoothing=0)
    tracks: dict[str, Track] = {}
    table: Table = {name: {"by error": 0, "by box": 0, "no start": 0} for name in names}
    for index, (frame, box) in enumerate(zip(sequence.frames(), sequence.boxes, strict=True)):
        step = Step(frame, Moment(index * FRAME_MS, FRAME_MS, False), options)
        for name, track in list(tracks.items()):
            _go_on(track, step)
            is_lost = track.state is not State.TRACKED
            is_astray = _is_astray(track, box)
            table[name]["by error"] += is_lost
            table[name]["by box"] += is_lost or is_astray
            if is_lost or is_astray:
                del tracks[name]
        lost = [name for name in table if name not in tracks]
        fit = aligner.align(frame, Placement.of_box(*box)) if lost else None
        for name in lost:
            if fit and fit.confidence >= FOUND_CONFIDENCE:
                kind, switches = ROWS[name]
                track = kind(fit.shape, aligner, switches, step.moment.now_ms)
                track.advance(track.take_up(step, fit), True, step.moment)
                if track.state is State.TRACKED and not _is_astray(track, box):
                    tracks[name] = track
            table[name]["no start"] += name not in tracks
    return table


def aam_table(sequences: list[Sequence], models: Models) -> Table:
    """Frames lost by error in each sequence, and then the totals."""
    counts = [(sequence, count_losses(sequence, models, ROWS)) for sequence in sequences]
    coloured = [losses for sequence, losses in counts if sequence.has_colour()]
    table: Table = {}
    for name in ROWS:
        row = table[name] = {s.name: losses[name]["by error"] for s, losses in counts}
        for column in ("by error", "by box", "no start"):
            row[column] = sum(losses[name][column] for _, losses in counts)
        row["colour only"] = sum(losses[name]["by error"] for losses in coloured)
    return table
