"""The default pipeline with each part switched off in turn."""

from functools import partial

from benchmarks.accuracy.crossings import CROSSINGS, crossing_row
from benchmarks.accuracy.grimaces import grimace_row
from benchmarks.accuracy.identity import identity_table
from benchmarks.accuracy.performances import track_performances
from benchmarks.accuracy.steadiness import steadiness_table
from benchmarks.accuracy.video import Trial, video_tables
from benchmarks.datasets import Data
from benchmarks.papers.outline import outline_table
from benchmarks.tables import Table
from benchmarks.variants import Variant
from tracker import Models, Options
from tracker.landmarks.switches import Switches
from tracker.tracks.fusion import FusionTrack

# Segmentation is no part of the default pipeline.
_ROWS = {"everything": Switches()} | {
    f"no {name.replace('_', ' ')}": Switches(**{name: False})
    for name in Switches._fields
    if name != "segmentation"
}
_FAST = 3


def ablation_table(data: Data, models: Models) -> Table:
    """With the filter off, since it would hide what the AAM does."""

    def maker(name: str, max_faces: int = 1) -> partial[Variant]:
        return partial(Variant, FusionTrack, _ROWS[name], Options(max_faces, smoothing=0), models)

    makers = {name: maker(name) for name in _ROWS}
    trials = {(name, every): Trial(makers[name], every) for name in _ROWS for every in (1, _FAST)}
    videos = video_tables(data.sequences(), trials)
    steadiness = steadiness_table(data.photos(20), makers)
    outlines, pairs = outline_table(data.photos(20), makers), data.photos(2 * CROSSINGS)
    performances = track_performances(data.expressions, makers)
    table: Table = {}
    for name in _ROWS:
        usual, fast = videos[name, 1]["mean"], videos[name, _FAST]["mean"]
        grimaces = grimace_row(performances[name])
        after_a_cut = identity_table(data.speakers, maker(name, 4))["stranger after a cut"]
        table[name] = {
            "overlap": usual["overlap"],
            "ids": usual["ids"],
            "landmarks %, fast": fast["landmarks %"],
            "slide, moving": steadiness[name]["slide, moving"],
            "error, moving": steadiness[name]["error, moving"],
            "outline error": outlines[name]["outline error"],
            "lips, worst": grimaces["lips, worst"],
            "wink %": grimaces["wink %"],
            "switches": crossing_row(pairs, data.rooms, maker(name, 2))["with a switch"],
            "strangers %": after_a_cut["same id %"],
        }
    return table
