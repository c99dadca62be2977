"""Steadyface's core: frames in, faces out."""

from tracker.errors import FrameError, ModelError, OptionError, SnapshotError, TrackerError
from tracker.imaging.expression_names import EXPRESSIONS
from tracker.models.folder import Models, load_models, mesh_triangles
from tracker.options import Options
from tracker.results import Box, Face, Gaze, Openness, Pose, Position, Result
from tracker.stills import find_faces
from tracker.tracking import Tracker
from tracker.warm_up import warm_up

__all__ = [
    "EXPRESSIONS",
    "Box",
    "Face",
    "FrameError",
    "Gaze",
    "ModelError",
    "Models",
    "Openness",
    "OptionError",
    "Options",
    "Pose",
    "Position",
    "Result",
    "SnapshotError",
    "Tracker",
    "TrackerError",
    "find_faces",
    "load_models",
    "mesh_triangles",
    "warm_up",
]
