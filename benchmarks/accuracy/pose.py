"""Head pose against Pointing'04's coarse labels, and against exact turns and mirror images."""

import re
from collections import defaultdict
from dataclasses import astuple
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.datasets import Photo, face_on
from benchmarks.filming import MIDDLE, Staged
from benchmarks.tables import Row, Table
from tracker import Models, Pose, find_faces
from tracker.imaging.points import Doubles, Pixels, Shape, mirrored
from training.data import images_in, read_image

_MOST_PAN, _MOST_TILT = 45, 30
_TURNS = (-30, -15, 15, 30)


class Trial(NamedTuple):
    yaw: int
    pitch: int
    is_found: bool
    pose: Pose | None


def pointing_trials(folder: Path, models: Models) -> list[Trial]:
    trials = []
    for path in images_in([folder]):
        tilt, pan = map(int, re.findall(r"[+-]\d+", path.stem))
        faces = find_faces(read_image(path, cv2.IMREAD_COLOR), max_faces=1, models=models)
        # Their pan counts towards the image's left.
        trials.append(Trial(-pan, tilt, bool(faces), faces[0].pose if faces else None))
    return trials


def _summary(trials: list[Trial]) -> Row:
    errors = [(t.pose.yaw - t.yaw, t.pose.pitch - t.pitch) for t in trials if t.pose]
    row = {
        "found %": 100 * sum(trial.is_found for trial in trials) / len(trials),
        "landmarks %": 100 * len(errors) / len(trials),
    }
    if errors:
        row["yaw error"], row["pitch error"] = np.abs(errors).mean(0)
    return row


def pose_table(trials: list[Trial]) -> Table:
    groups: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        yaw, pitch = abs(trial.yaw), abs(trial.pitch)
        if yaw <= _MOST_PAN and pitch <= _MOST_TILT:
            groups["yaw to 45, pitch to 30"].append(trial)
        elif pitch <= _MOST_TILT:
            groups[f"yaw {yaw}"].append(trial)
        elif yaw <= _MOST_PAN:
            groups[f"pitch {trial.pitch:+}"].append(trial)
    return {name: _summary(groups[name]) for name in sorted(groups, reverse=True)}


def _angles(image: Pixels, truth: Shape, models: Models) -> Doubles:
    match = face_on(find_faces(image, models=models), truth)
    return np.array(astuple(match[0].pose) if match and match[0].pose else [np.nan] * 3)


def symmetry_table(photos: list[Photo], models: Models) -> Table:
    """Mean departures, in degrees, from what turning or mirroring a picture must do to a pose."""
    turned, reflected = [], []
    for photo in photos:
        staged = Staged.at(photo, MIDDLE)
        picture = staged.picture()
        upright = _angles(picture, staged.truth, models)
        flipped_truth = picture.shape[1] - 1 + mirrored(staged.truth)
        reflected.append(_angles(picture[:, ::-1], flipped_truth, models) * (-1, 1, -1) - upright)
        for degrees in _TURNS:
            staged = Staged.at(photo, MIDDLE, np.exp(1j * np.radians(degrees)))
            turned.append(
                _angles(staged.picture(), staged.truth, models) - (0, 0, degrees) - upright
            )
    return {
        name: dict(zip(("yaw", "pitch", "roll"), np.nanmean(np.abs(misses), 0), strict=True))
        for name, misses in (("turned", turned), ("mirrored", reflected))
    }
