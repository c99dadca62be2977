"""Head pose against fitted 3D heads, out to full profile."""

import re
from dataclasses import astuple
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.accuracy.subjects import Subject
from benchmarks.boxes import central_face
from benchmarks.datasets import read_colour
from benchmarks.tables import Table, percent
from tracker import Pose
from tracker.imaging.points import Doubles
from tracker.imaging.rotations import from_angles
from training.data import DataError, images_in

_ANGLES = re.compile(3 * r"([+-]\d+(?:\.\d+)?)" + "$")
_YAWS = {
    "yaw to 30": (0, 30),
    "yaw 30 to 60": (30, 60),
    "yaw over 60": (60, np.inf),
    "all": (0, np.inf),
}
# The labelled face is this many of its own box's sides from the middle, at most.
_REACH = 0.6


def _labelled_pose(path: Path) -> Pose:
    if not (match := _ANGLES.search(path.stem)):
        raise DataError(f"{path} must end in yaw, pitch and roll, as +10-5.5+0")
    return Pose(*map(float, match.groups()))


def _found_pose(path: Path, subject: Subject) -> Pose | None:
    image = read_colour(path)
    face = central_face(subject.find_faces(image), image.shape[1], len(image), _REACH)
    return face.pose if face else None


def _degrees_apart(pairs: list[tuple[Pose, Pose]]) -> Doubles:
    """Two 3D heads never agree on what is level, so the median turn between them is left out."""
    ours, theirs = (
        Rotation.from_matrix([from_angles(*astuple(pose)) for pose in poses])
        for poses in zip(*pairs, strict=True)
    )
    turns = ours.inv() * theirs
    usual = Rotation.from_rotvec(np.median(turns.as_rotvec(), axis=0))
    return np.asarray(np.degrees((turns * usual.inv()).magnitude()))


def pose_table(folder: Path, subject: Subject) -> Table:
    poses = [(_found_pose(path, subject), _labelled_pose(path)) for path in images_in([folder])]
    yaws = np.abs([truth.yaw for _, truth in poses])
    is_found = np.array([found is not None for found, _ in poses])
    errors = _degrees_apart([(found, truth) for found, truth in poses if found])
    table: Table = {}
    for name, (least, most) in _YAWS.items():
        within = (least <= yaws) & (yaws < most)
        error = float(errors[within[is_found]].mean())
        table[name] = {"found %": percent(is_found[within]), "degrees": error}
    return table
