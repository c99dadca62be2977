"""From the folders that the user names to a corpus."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from tracker.imaging.expression_names import EXPRESSIONS
from tracker.imaging.network import Network
from tracker.models.folder import load_models
from training import shards
from training.corpus import Corpus, read_faces
from training.data import DataError, Scene, images_in, read_boxes, read_image
from training.faces import LabelledFace, Source, load_faces, save_faces
from training.heads.grimaces import read_recording
from training.heads.model import HeadModel
from training.heads.studio import Studio
from training.labelling.batches import Batch, Kind, batches_of, label
from training.labelling.findings import scenes_of
from training.labelling.second_round import student_faces
from training.labelling.teacher import Teacher


class Inputs(NamedTuple):
    photos: list[Path]
    sittings: list[Path]
    face_crops: list[Path]
    landmarks: list[Path]
    approximate_landmarks: list[Path]
    scenes: list[Path]
    backgrounds: list[Path]
    hands: list[Path]
    teacher: Path | None
    head_model: Path | None
    recording: Path | None


class Gatherer:
    def __init__(self, inputs: Inputs, checkpoints: Path, seed: int, processes: int) -> None:
        self._inputs, self._seed, self._processes = inputs, seed, processes
        self._batches = [
            *batches_of(inputs.sittings, Kind.SITTINGS, checkpoints),
            *batches_of(inputs.photos, Kind.PHOTOS, checkpoints),
            *batches_of(inputs.face_crops, Kind.CROPS, checkpoints),
        ]
        if not (self._batches or inputs.landmarks):
            raise DataError("there are no faces: give --photos, --face-crops or --landmarks")

    @cached_property
    def first_round(self) -> Corpus:
        """What people and the teacher labelled, and the renders."""
        inputs, faces = self._inputs, list[LabelledFace]()
        boxed = [(path, read_boxes(path.with_suffix(".txt"))) for path in images_in(inputs.scenes)]
        scenes = [Scene(read_image(path), boxes) for path, boxes in boxed]
        scenes += [Scene(read_image(path)) for path in images_in(inputs.backgrounds)]
        hands = [read_image(path, cv2.IMREAD_COLOR) for path in images_in(inputs.hands)]
        if inputs.landmarks or inputs.approximate_landmarks:
            head = load_models().head
            faces += read_faces(inputs.landmarks, Source.EXACT, head)
            faces += read_faces(inputs.approximate_landmarks, Source.CROP, head)
        if self._batches:
            if inputs.teacher is None or inputs.head_model is None:
                raise DataError("unlabelled photos need --teacher and --head-model")
            model, recording = HeadModel(inputs.head_model), np.empty((0, len(EXPRESSIONS)))
            if inputs.recording is not None:
                recording = read_recording(inputs.recording)
            label(self._batches, inputs.teacher, self._processes)
            whole = [batch for batch in self._batches if batch.kind is not Kind.CROPS]
            scenes += [scene for batch in whole for scene in scenes_of(batch)]
            studio = Studio(model, recording, Corpus([], scenes, []).backgrounds)
            make = partial(studio.faces_of, teacher_folder=inputs.teacher, seed=self._seed)
            faces += self._made("faces", shards.digest([self._seed, recording.sum()]), make)
        return Corpus(faces, scenes, hands)

    def teacher(self) -> Teacher | None:
        """None if it has nothing to label."""
        folder = self._inputs.teacher
        return Teacher(folder) if folder and self._batches else None

    def second_round(self, student: Path) -> Corpus:
        """The first round's corpus, with the faces that the `student` labels."""
        first = self.first_round
        content = student.read_bytes()
        more = self._made("profiles", student.stem, lambda b: student_faces(b, Network(content)))
        return Corpus(first.faces + more, first.scenes, first.hands)

    def _made(
        self, title: str, key: str, make: Callable[[Batch], Iterable[LabelledFace]]
    ) -> list[LabelledFace]:
        paths = [b.findings.with_stem(f"{title}-{b.findings.stem}-{key}") for b in self._batches]

        def job(batch: Batch, path: Path) -> None:
            save_faces(path, list(make(batch)))

        pairs = zip(self._batches, paths, strict=True)
        shards.run_all(
            title, [partial(job, b, p) for b, p in pairs if not p.exists()], self._processes
        )
        return [face for path in paths for face in load_faces(path)]
