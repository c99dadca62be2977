"""Photos in batches, each with the teacher's findings kept on disk."""

import zlib
from collections.abc import Sequence
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import NamedTuple

from training import shards
from training.data import images_in
from training.labelling.photos import find_in_photos
from training.labelling.teacher import Teacher

_BATCH_PHOTOS = 400


class Kind(Enum):
    PHOTOS = auto()
    CROPS = auto()
    """One face fills each picture."""
    SITTINGS = auto()
    """Pictures whose names agree up to the first hyphen show one person on one day."""


class Batch(NamedTuple):
    paths: list[Path]
    kind: Kind
    findings: Path
    """Its name changes with the photos, so a stale file is never taken up."""

    def sitting_of(self, path: Path) -> int:
        name = f"{path.parent.name}/{path.stem.partition('-')[0]}"
        return zlib.crc32(name.encode()) if self.kind is Kind.SITTINGS else 0


def person_of(path: Path, face: int) -> int:
    return zlib.crc32(f"{path.parent.name}/{path.name}/{face}".encode())


def batches_of(folders: Sequence[Path], kind: Kind, checkpoints: Path) -> list[Batch]:
    batches, are_crops = [], kind is Kind.CROPS
    for folder in folders:
        paths = images_in([folder])
        for start in range(0, len(paths), _BATCH_PHOTOS):
            some = paths[start : start + _BATCH_PHOTOS]
            key = shards.digest([are_crops, *((path.name, path.stat().st_size) for path in some)])
            batches.append(Batch(some, kind, checkpoints / f"findings-{key}.npy"))
    return batches


def label(batches: Sequence[Batch], teacher: Path, processes: int) -> None:
    jobs = [partial(_label, batch, teacher) for batch in batches if not batch.findings.exists()]
    shards.run_all("labels", jobs, processes)


def _label(batch: Batch, teacher: Path) -> None:
    found = find_in_photos(Teacher(teacher), batch.paths, batch.kind is Kind.CROPS)
    shards.save(batch.findings, found)
