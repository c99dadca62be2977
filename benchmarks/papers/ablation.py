"""The default pipeline with each part switched off in turn."""

from functools import partial

from benchmarks.accuracy.crossings import CROSSINGS, crossing_row
from benchmarks.accuracy.steadiness import steadiness_table
from benchmarks.accuracy.video import video_table
from benchmarks.datasets import Data
from benchmarks.papers.outline import outline_table
from benchmarks.tables import Table
from benchmarks.variants import Variant
from tracker import Models, Options
from tracker.tracks.fusion import FusionTrack
from tracker.landmarks.switches import Switches

_ROWS = {"everything": Switches()} | {
    f"no {name.replace('_', ' ')}": Switches(**{name: False}) for name in Switches._fields
}
_FAST = 3


def ablation_table(data: Data, models: Models) -> Table:
    """With the filter off, since it would hide what the AAM does."""

    def maker(parts: Switches, max_faces: int = 1) -> partial[Variant]:
        return partial(Variant, FusionTrack, parts, Options(max_faces, smoothing=0), models)

    makers, sequences = {name: maker(parts) for name, parts in _ROWS.items()}, data.sequences()
    steadiness = steadiness_table(data.photos(20), makers)
    outlines, pairs = outline_table(data.photos(20), makers), data.photos(2 * CROSSINGS)
    table = Table()
    for name, parts in _ROWS.items():
        usual, fast = (video_table(sequences, makers[name], n)["mean"] for n in (1, _FAST))
        table[name] = {
            "overlap": usual["overlap"],
            "ids": usual["ids"],
            "landmarks %, fast": fast["landmarks %"],
            "slide, moving": steadiness[name]["slide, moving"],
            "error, moving": steadiness[name]["error, moving"],
            "outline error": outlines[name]["outline error"],
            "switches": crossing_row(pairs, data.rooms, maker(parts, 2))["with a switch"],
        }
    return table
