"""Every accuracy suite, and where in the data folder it finds its input."""

from collections.abc import Callable
from functools import lru_cache, partial

from benchmarks.accuracy.crossings import CROSSINGS, crossing_row
from benchmarks.accuracy.crowd import crowd_table
from benchmarks.accuracy.detection import animal_table, detection_table, group_table
from benchmarks.accuracy.expressions import expression_table
from benchmarks.accuracy.eyes import gaze_table, iris_table
from benchmarks.accuracy.grimaces import grimace_row
from benchmarks.accuracy.identity import identity_table
from benchmarks.accuracy.occlusion import occlusion_table
from benchmarks.accuracy.performances import Performance, track_performances
from benchmarks.accuracy.pose import pose_table
from benchmarks.accuracy.ranges import range_table
from benchmarks.accuracy.snapshots import snapshot_table
from benchmarks.accuracy.steadiness import steadiness_table
from benchmarks.accuracy.stills import landmark_table
from benchmarks.accuracy.symmetry import symmetry_table
from benchmarks.accuracy.talking import talking_table
from benchmarks.accuracy.video import Trial, video_tables
from benchmarks.datasets import Data, sequences_in
from benchmarks.tables import Table, with_mean
from benchmarks.variants import MakeTracker
from tracker import Models, Options, Tracker

# These options add to a face and move none of its points, so one run serves for both.
_DETAILED = Options(mesh=True, expressions=True)
_UNFILTERED = {
    "no filter": Options(smoothing=0),
    "sdm, no filter": Options(method="sdm", smoothing=0),
}
_TALKING_CLIPS = ("webcam-480p", "portrait-720p", "hands-360p")


def _for_many(max_faces: int, models: Models) -> MakeTracker:
    return partial(Tracker, Options(max_faces), models)


# Two suites read each of the next two results, and so share one decoding of the clips.
@lru_cache(1)
def _videos(data: Data, models: Models) -> dict[str, Table]:
    make = partial(Tracker, None, models)
    trials = {f"{30 // every} fps": Trial(make, every) for every in (1, 3, 6, 15)}
    return video_tables(data.sequences(), trials | {"jolting": Trial(make, jolts=True)})


@lru_cache(1)
def _performances(data: Data, models: Models) -> list[Performance]:
    makers = {"default": partial(Tracker, _DETAILED, models)}
    return track_performances(data.expressions, makers)["default"]


def _fast(data: Data, models: Models) -> Table:
    trials = {"default": Trial(partial(Tracker, None, models))}
    return video_tables(sequences_in(data.fast_videos), trials)["default"]


def _rough(data: Data, models: Models) -> Table:
    return with_mean({k: v["mean"] for k, v in _videos(data, models).items() if k != "30 fps"})


def _crossings(data: Data, models: Models) -> Table:
    return {"all": crossing_row(data.photos(2 * CROSSINGS), data.rooms, _for_many(2, models))}


def _steadiness(rows: dict[str, Options], data: Data, models: Models) -> Table:
    makers = {name: partial(Tracker, options, models) for name, options in rows.items()}
    return steadiness_table(data.photos(20), makers)


def _talking(data: Data, models: Models) -> Table:
    return talking_table([data.clips / f"{name}.mp4" for name in _TALKING_CLIPS], models)


SUITES: dict[str, Callable[[Data, Models], Table]] = {
    "video": lambda data, models: _videos(data, models)["30 fps"],
    "fast": _fast,
    "rough": _rough,
    "identity": lambda data, models: identity_table(data.speakers, _for_many(4, models)),
    "crowd": lambda data, models: crowd_table(data.clips, _for_many(16, models)),
    "crossings": _crossings,
    "snapshots": lambda data, models: snapshot_table(data.photos(60), models),
    "steadiness": partial(_steadiness, {"default": _DETAILED}),
    "unfiltered": partial(_steadiness, _UNFILTERED),
    "talking": _talking,
    "grimaces": lambda data, models: {"all": grimace_row(_performances(data, models))},
    "expressions": lambda data, models: expression_table(_performances(data, models)),
    "landmarks": lambda data, models: landmark_table(data.photos(), models),
    "detection": lambda data, models: detection_table(data.scenes, models),
    "groups": lambda data, models: group_table(data.groups, models),
    "animals": lambda data, models: animal_table(data.animals, models),
    "occlusion": lambda data, models: occlusion_table(data.photos(), data.scenes, models),
    "pose": lambda data, models: pose_table(data.poses, models),
    "symmetry": lambda data, models: symmetry_table(data.photos(40), models),
    "irises": lambda data, models: iris_table(data.irises, models),
    "gaze": lambda data, models: gaze_table(data.portraits, models),
    "ranges": lambda data, models: range_table(data.photos(25), models),
}
