"""Photos in batches, each with the teacher's findings kept on disk."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from training import shards
from training.data import images_in
from training.labelling.photos import find_in_photos
from training.labelling.teacher import Teacher

_BATCH_PHOTOS = 400


class Batch(NamedTuple):
    paths: list[Path]
    are_crops: bool
    findings: Path
    """Its name changes with the photos, so a stale file is never taken up."""


def batches_of(folders: Sequence[Path], are_crops: bool, checkpoints: Path) -> list[Batch]:
    batches = []
    for folder in folders:
        paths = images_in([folder])
        for start in range(0, len(paths), _BATCH_PHOTOS):
            some = paths[start : start + _BATCH_PHOTOS]
            key = shards.digest([are_crops, *((path.name, path.stat().st_size) for path in some)])
            batches.append(Batch(some, are_crops, checkpoints / f"findings-{key}.npy"))
    return batches


def label(batches: Sequence[Batch], teacher: Path, processes: int) -> None:
    jobs = [partial(_label, batch, teacher) for batch in batches if not batch.findings.exists()]
    shards.run_all("labels", jobs, processes)


def _label(batch: Batch, teacher: Path) -> None:
    shards.save(batch.findings, find_in_photos(Teacher(teacher), batch.paths, batch.are_crops))
