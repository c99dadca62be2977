"""Every accuracy suite, and where in the data folder it finds its input."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.accuracy import crossings, expression, occlusion, pose, ranges, stills
from benchmarks.accuracy.steadiness import steadiness_table
from benchmarks.accuracy.video import video_table
from benchmarks.datasets import Data
from benchmarks.tables import Table
from tracker import Models, Options, Tracker

_STEADINESS_ROWS = {
    "default": Options(),
    "no filter": Options(smoothing=0),
    "sdm, no filter": Options(method="sdm", smoothing=0),
}
_TALKING_CLIPS = ("webcam-480p", "portrait-720p", "hands-360p")


def _steadiness(data: Data, models: Models) -> Table:
    makers = {name: partial(Tracker, row, models) for name, row in _STEADINESS_ROWS.items()}
    return steadiness_table(data.photos(20), makers)


def _expression(data: Data, models: Models) -> Table:
    clips: list[Path] = [data.clips / f"{name}.mp4" for name in _TALKING_CLIPS]
    return {
        clip.stem: expression.expression_row(clip, models) | expression.drift_row(clip, models)
        for clip in clips
    }


def _crossings(data: Data, models: Models) -> Table:
    photos, make = data.photos(2 * crossings.CROSSINGS), partial(Tracker, Options(2), models)
    return {"all": crossings.crossing_row(photos, data.rooms, make)}


SUITES: dict[str, Callable[[Data, Models], Table]] = {
    "video": lambda data, models: video_table(data.sequences(), partial(Tracker, None, models)),
    "landmarks": lambda data, models: stills.landmark_table(data.photos(), models),
    "detection": lambda data, models: stills.detection_table(data.scenes, models),
    "steadiness": _steadiness,
    "expression": _expression,
    "pose": lambda data, models: pose.pose_table(pose.pointing_trials(data.poses, models)),
    "symmetry": lambda data, models: pose.symmetry_table(data.photos(40), models),
    "occlusion": lambda data, models: occlusion.occlusion_table(data.photos(), data.scenes, models),
    "crossings": _crossings,
    "ranges": lambda data, models: ranges.range_table(data.photos(25), models),
}
