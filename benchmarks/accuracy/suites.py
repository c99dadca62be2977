"""Every accuracy suite, and where in the data folder it finds its input."""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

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
from benchmarks.accuracy.subjects import Steadyface, Subject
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


def _following(folder: Path, subject: Subject) -> Table:
    trials = {"default": Trial(partial(subject.tracker, Options()))}
    return video_tables(sequences_in(folder), trials)["default"]


def _rough(data: Data, models: Models) -> Table:
    make = partial(Tracker, None, models)
    trials = {f"{30 // every} fps": Trial(make, every) for every in (3, 6, 15)}
    tables = video_tables(data.sequences(), trials | {"jolting": Trial(make, jolts=True)})
    return with_mean({name: table["mean"] for name, table in tables.items()})


def _restarts(data: Data, models: Models) -> Table:
    trials = {start: Trial(partial(Tracker, None, models), start=start) for start in range(10)}
    tables = video_tables(sequences_in(data.fast_videos), trials)
    means = {f"from frame {start}": table["mean"] for start, table in tables.items()}
    ranked = sorted(means.values(), key=lambda row: row["held %"])
    return {"worst": ranked[0], "best": ranked[-1], "mean": with_mean(means)["mean"]}


# Two suites read this.
@lru_cache(1)
def _performances(data: Data, models: Models) -> list[Performance]:
    makers = {"default": partial(Tracker, _DETAILED, models)}
    return track_performances(data.expressions, makers)["default"]


def _crossings(data: Data, models: Models) -> Table:
    return {"all": crossing_row(data.photos(2 * CROSSINGS), data.rooms, _for_many(2, models))}


def _steadiness(rows: dict[str, Options], data: Data, subject: Subject) -> Table:
    makers = {name: partial(subject.tracker, options) for name, options in rows.items()}
    return steadiness_table(data.photos(20), makers)


def _talking(data: Data, models: Models) -> Table:
    return talking_table([data.clips / f"{name}.mp4" for name in _TALKING_CLIPS], models)


def _on_ours(name: str, data: Data, models: Models) -> Table:
    return COMPARED[name](data, Steadyface(models))


# The suites that the peer can run too.
COMPARED: dict[str, Callable[[Data, Subject], Table]] = {
    "video": lambda data, subject: _following(data.videos, subject),
    "fast": lambda data, subject: _following(data.fast_videos, subject),
    "steadiness": partial(_steadiness, {"default": _DETAILED}),
    "landmarks": lambda data, subject: landmark_table(data.photos(), subject),
    "detection": lambda data, subject: detection_table(data.scenes, subject),
    "groups": lambda data, subject: group_table(data.groups, subject),
    "animals": lambda data, subject: animal_table(data.animals, subject),
    "pose": lambda data, subject: pose_table(data.poses, subject),
    "irises": lambda data, subject: iris_table(data.irises, subject),
}
SUITES: dict[str, Callable[[Data, Models], Table]] = {
    **{name: partial(_on_ours, name) for name in COMPARED},
    "restarts": _restarts,
    "rough": _rough,
    "identity": lambda data, models: identity_table(data.speakers, _for_many(4, models)),
    "crowd": lambda data, models: crowd_table(data.clips, _for_many(16, models)),
    "crossings": _crossings,
    "snapshots": lambda data, models: snapshot_table(data.photos(60), models),
    "unfiltered": lambda data, models: _steadiness(_UNFILTERED, data, Steadyface(models)),
    "talking": _talking,
    "grimaces": lambda data, models: {"all": grimace_row(_performances(data, models))},
    "expressions": lambda data, models: expression_table(_performances(data, models)),
    "occlusion": lambda data, models: occlusion_table(data.photos(), data.scenes, models),
    "symmetry": lambda data, models: symmetry_table(data.photos(40), models),
    "gaze": lambda data, models: gaze_table(data.portraits, models),
    "ranges": lambda data, models: range_table(data.photos(25), models),
}
