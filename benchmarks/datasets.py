"""Reading the test data: videos, photos and their labels."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

import cv2
import numpy as np

from tracker import Face
from tracker.imaging.points import OUTER_EYE_CORNERS, Doubles, Pixels, Shape, as_shape
from training.data import DataError, images_in, read_boxes, read_image, read_points


def files_in(folder: Path, pattern: str) -> list[Path]:
    if not (paths := sorted(folder.glob(pattern))):
        raise DataError(f"{folder} holds no {pattern}")
    return paths


def read_colour(path: Path) -> Pixels:
    return read_image(path, cv2.IMREAD_COLOR)


def read_rows(path: Path, columns: int) -> Doubles:
    """Lines of numbers split by commas."""
    try:
        return np.loadtxt(path, delimiter=",", usecols=range(columns), ndmin=2)
    except (OSError, ValueError) as error:
        raise DataError(f"{path} must hold lines of {columns} numbers: {error}") from error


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

    def frames(self) -> Iterator[Pixels]:
        if self.source.is_dir():
            return map(read_colour, images_in([self.source]))
        return read_video(self.source)

    def has_colour(self) -> bool:
        return bool(np.ptp(next(self.frames()), axis=2).mean() > 4)


def sequences_in(folder: Path) -> list[Sequence]:
    labels = files_in(folder, "*.txt")
    sources = [
        p.with_suffix("") if p.with_suffix("").is_dir() else p.with_suffix(".mp4") for p in labels
    ]
    return [
        Sequence(source, read_boxes(path)) for source, path in zip(sources, labels, strict=True)
    ]


def eye_distance(shapes: Shape) -> Doubles:
    """Between the outer eye corners."""
    right, left = OUTER_EYE_CORNERS
    return np.abs(shapes[..., left] - shapes[..., right])


class Photo(NamedTuple):
    image: Pixels
    truth: Shape

    def error(self, shape: Shape) -> float:
        """The mean point distance, in percent of the distance between the outer eye corners."""
        return float(np.abs(shape - self.truth).mean() * self.percent_per_px)

    @property
    def percent_per_px(self) -> float:
        return float(100 / eye_distance(self.truth))


def photos_in(folder: Path, count: int | None = None) -> list[Photo]:
    """All of them, or `count` spread evenly."""
    paths = images_in([folder])
    paths = paths[:: max(len(paths) // count, 1)][:count] if count else paths
    return [Photo(read_colour(p), read_points(p.with_suffix(".pts"))) for p in paths]


class Data(NamedTuple):
    """The folders that the benchmarks read."""

    videos: Path
    fast_videos: Path
    speakers: Path
    clips: Path
    expressions: Path
    landmarks: Path
    scenes: Path
    groups: Path
    animals: Path
    poses: Path
    irises: Path
    portraits: Path
    rooms: Path

    @classmethod
    def under(cls, root: Path) -> Data:
        return cls(
            videos=root / "otb",
            fast_videos=root / "otb-fast",
            speakers=root / "speakers",
            clips=root / "clips",
            expressions=root / "expressions",
            landmarks=root / "landmarks/300w-common",
            scenes=root / "scenes/wider-val",
            groups=root / "groups",
            animals=root / "animals",
            poses=root / "pose/aflw2000",
            irises=root / "irises",
            portraits=root / "open/london",
            rooms=root / "backgrounds",
        )

    def sequences(self) -> list[Sequence]:
        return sequences_in(self.videos)

    def photos(self, count: int | None = None) -> list[Photo]:
        return photos_in(self.landmarks, count)


def face_on(faces: list[Face], truth: Shape) -> tuple[Face, Shape] | None:
    """The reported face whose landmarks lie on the labelled one, and those landmarks."""
    reach = 0.3 * max(np.ptp(truth.real), np.ptp(truth.imag))
    shapes = [(face, as_shape(face.landmarks)) for face in faces if face.landmarks is not None]
    near = [(face, shape) for face, shape in shapes if abs((shape - truth).mean()) < reach]
    return min(near, key=lambda match: abs((match[1] - truth).mean()), default=None)
