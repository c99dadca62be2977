"""Reading videos with a box for each frame, and photos with landmarks."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple, cast

import cv2
import numpy as np

from tracker import Face
from tracker.imaging.points import OUTER_EYE_CORNERS, Doubles, Pixels, Shape, as_shape
from training.data import DataError, images_in, read_boxes, read_image, read_points


def read_video(path: Path) -> Iterator[Pixels]:
    capture = cv2.VideoCapture(str(path))
    if not capture.isOpened():
        raise DataError(f"{path} is not a readable video")
    while capture.grab():
        yield cast("Pixels", capture.retrieve()[1])


class Sequence(NamedTuple):
    """`NAME.mp4`, or a folder `NAME` of images, with `NAME.txt` beside it."""

    source: Path
    boxes: Doubles

    @property
    def name(self) -> str:
        return self.source.stem

    def frames(self, every: int = 1) -> Iterator[Pixels]:
        if self.source.is_dir():
            paths = images_in([self.source])[::every]
            return (read_image(path, cv2.IMREAD_COLOR) for path in paths)
        return islice(read_video(self.source), None, None, every)

    def has_colour(self) -> bool:
        return bool(np.ptp(next(self.frames()), axis=2).mean() > 4)


def sequences_in(folder: Path) -> list[Sequence]:
    labels = sorted(folder.glob("*.txt"))
    if not labels:
        raise DataError(f"{folder} holds no .txt files of boxes")
    sources = [
        p.with_suffix("") if p.with_suffix("").is_dir() else p.with_suffix(".mp4") for p in labels
    ]
    return [
        Sequence(source, read_boxes(path)) for source, path in zip(sources, labels, strict=True)
    ]


class Photo(NamedTuple):
    image: Pixels
    truth: Shape

    def error(self, shape: Shape) -> float:
        """The mean point distance, in percent of the distance between the outer eye corners."""
        return float(np.abs(shape - self.truth).mean() * self.percent_per_px)

    @property
    def percent_per_px(self) -> float:
        first, second = OUTER_EYE_CORNERS
        return float(100 / abs(self.truth[first] - self.truth[second]))


def photos_in(folder: Path, count: int | None = None) -> list[Photo]:
    """All of them, or `count` spread evenly."""
    paths = images_in([folder])
    paths = paths[:: max(len(paths) // count, 1)][:count] if count else paths
    return [
        Photo(read_image(p, cv2.IMREAD_COLOR), read_points(p.with_suffix(".pts"))) for p in paths
    ]


class Data(NamedTuple):
    """The folders that the benchmarks read."""

    videos: Path
    landmarks: Path
    scenes: Path
    poses: Path
    clips: Path
    rooms: Path

    @classmethod
    def under(cls, root: Path) -> "Data":
        names = "otb landmarks/300w-common scenes/wider-val pose/pointing04 clips backgrounds"
        return cls(*(root / name for name in names.split()))

    def sequences(self) -> list[Sequence]:
        return sequences_in(self.videos)

    def photos(self, count: int | None = None) -> list[Photo]:
        return photos_in(self.landmarks, count)


def face_on(faces: list[Face], truth: Shape) -> tuple[Face, Shape] | None:
    """The reported face whose landmarks lie on the labelled one, and those landmarks."""
    reach = 0.3 * max(np.ptp(truth.real), np.ptp(truth.imag))
    for face in faces:
        if face.landmarks is not None and abs((as_shape(face.landmarks) - truth).mean()) < reach:
            return face, as_shape(face.landmarks)
    return None
