"""Steadyface's core: frames in, faces out."""

from tracker.errors import FrameError, ModelError, OptionError, SnapshotError, TrackerError
from tracker.models.folder import Models, load_models
from tracker.options import Options
from tracker.results import Box, Face, Openness, Pose, Result
from tracker.stills import find_faces
from tracker.tracking import Tracker
from tracker.warm_up import warm_up

__all__ = [
    "Box",
    "Face",
    "FrameError",
    "ModelError",
    "Models",
    "Openness",
    "OptionError",
    "Options",
    "Pose",
    "Result",
    "SnapshotError",
    "Tracker",
    "TrackerError",
    "find_faces",
    "load_models",
    "warm_up",
]
