"""Everything that the trainers learn from."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np

from tracker.attributes.head import Head, rotation_of
from tracker.imaging.placement import Placement
from tracker.imaging.points import Pixels
from training import shards
from training.augment.chance import Chance
from training.data import DataError, Scene, images_in, read_image, read_points
from training.faces import LabelledFace, Source, trimmed
from training.facing import facing_camera, upright

# A photo with a coefficient above this percentile is drawn so many times as often.
_RARE_PERCENTILE, _RARE_REPEATS = 99.6, 4


@dataclass(frozen=True)
class Corpus:
    faces: list[LabelledFace]
    scenes: list[Scene]
    hands: list[Pixels]

    @cached_property
    def backgrounds(self) -> list[Scene]:
        empty = [scene for scene in self.scenes if not len(scene.all_boxes)]
        if not empty:
            raise DataError("no picture is free of faces: give some with --backgrounds")
        return empty

    @cached_property
    def busy_scenes(self) -> list[Scene]:
        """Portraits are many, and have little in them but the face."""
        return [scene for scene in self.scenes if not scene.is_portrait]

    @cached_property
    def digest(self) -> str:
        faces = [face.labels["shape"].sum() for face in self.faces]
        scenes = [(scene.grey[::16].sum(), scene.all_boxes.sum()) for scene in self.scenes]
        return shards.digest([faces, scenes, len(self.hands)])

    def training_faces(self) -> list[LabelledFace]:
        return [face for face in self.faces if not face.held_out]

    def has(self, source: Source) -> bool:
        return any(face.labels["source"] == source for face in self.training_faces())


class Mixture:
    """Draws faces, each source by its share. Sources with no faces give way to the others."""

    def __init__(self, faces: Iterable[LabelledFace], shares: Mapping[Source, float]) -> None:
        by_source = defaultdict(list)
        for face in faces:
            by_source[face.labels["source"]].append(face)
        present = [source for source in shares if by_source[source]]
        if not present:
            raise DataError("there are too few usable faces")
        self._groups = [_with_rare_repeated(by_source[source]) for source in present]
        self._bounds = list(accumulate(shares[source] for source in present))

    def draw(self, chance: Chance) -> LabelledFace:
        return chance.choice(chance.choices(self._groups, cum_weights=self._bounds)[0])


def _with_rare_repeated(faces: list[LabelledFace]) -> list[LabelledFace]:
    expressions = np.nan_to_num([face.labels["expression"] for face in faces])
    is_rare = (expressions > np.percentile(expressions, _RARE_PERCENTILE, axis=0)).any(1)
    return faces + [faces[index] for index in np.flatnonzero(is_rare)] * (_RARE_REPEATS - 1)


def read_faces(folders: Sequence[Path], source: Source, head: Head) -> list[LabelledFace]:
    """Images with `.pts` files. Rotation and visibility are judged from the points alone."""
    faces = []
    for path in images_in(folders):
        shape = read_points(path.with_suffix(".pts"))
        grey, moved = trimmed(read_image(path), Placement.of_shape(shape))
        person, shape = zlib.crc32(path.stem.encode()), moved.points(shape)
        rotation = rotation_of(head.to_camera, shape)
        faces.append(
            LabelledFace.of([grey], source=source, person=person, shape=shape, rotation=rotation)
        )
    if faces:
        facing = facing_camera(np.array([upright(face.labels["shape"]) for face in faces]))
        for face, visible in zip(faces, facing, strict=True):
            face.labels["visible"] = visible
    return faces
