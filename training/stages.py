"""The steps from a corpus to a model folder."""

from functools import cached_property
from importlib.resources import files
from pathlib import Path

import numpy as np

from tracker.attributes.expressions import ExpressionModel
from tracker.attributes.head import Head
from tracker.imaging.network import Network
from tracker.landmarks.alignment import Aligner
from tracker.models.folder import (
    ADDED_FILES,
    FILES,
    VIEW_FILES,
    Models,
    assemble,
    decode,
    encode,
    write_manifest,
)
from training.aam import train_views
from training.association import train_association
from training.cascade import train_cascade
from training.confidence import BLANK_CONFIDENCE, train_confidence
from training.contact_sheet import draw_contact_sheet
from training.corpus import Corpus
from training.data import DataError
from training.descriptor import train_descriptor
from training.detector import train_detector
from training.expressions import measure_ranges, train_cues
from training.faces import Source
from training.first_stage import train_first_stage
from training.gathering import Gatherer
from training.head import train_head
from training.mesh import train_mesh
from training.network_fitting import Run
from training.regions import train_regions

STAGES = (
    "students",
    "detector",
    "first_stage",
    "regions",
    "descriptor",
    "head",
    "cascade",
    "aam",
    "judge",
    "association",
)
# Steps of each network, and samples for the rest: the least that runs, and what made the shipped
# models.
_EFFORT = {
    "student_detector": (2, 4000),
    "student": (2, 7000),
    "detector": (2, 26_000),
    "first_stage": (2, 28_000),
    "regions": (2, 44_000),
    "descriptor": (2, 24_000),
    "expressions": (2, 16_000),
    "cascade": (200, 80_000),
    "aam": (60, 3000),
    "judge": (100, 16_000),
    "association": (2, 300),
}


class Stages:
    """Each stage reads what it needs from the output folder, and writes its own files there."""

    def __init__(
        self, gatherer: Gatherer, output: Path, checkpoints: Path, effort: float, seed: int
    ) -> None:
        self._gatherer, self._seed = gatherer, seed
        self._output, self._checkpoints = output, checkpoints
        self._effort = {
            name: max(least, round(effort * full)) for name, (least, full) in _EFFORT.items()
        }

    def students(self) -> None:
        """Short runs of the two main networks. They label the profiles and find false alarms,
        and the long runs go on from their weights."""
        self._student_detector()
        draw_contact_sheet(self._corpus, self._checkpoints / "contact-sheet.jpg")

    def detector(self) -> None:
        run = self._run("detector", self._corpus, self._student_detector())
        train_detector(self._corpus, run, self._output / "detector.onnx")

    def first_stage(self) -> None:
        detector = Network(self._student_detector().read_bytes())
        run = self._run("first_stage", self._corpus, self._student())
        train_first_stage(self._corpus, detector, run, self._output / "first_stage.onnx")

    def regions(self) -> None:
        if (corpus := self._gatherer.first_round).has(Source.GRIMACE):
            paths = self._output / "eyes.onnx", self._output / "mouth.onnx"
            train_regions(corpus, self._run("regions", corpus), *paths)

    def descriptor(self) -> None:
        if (corpus := self._corpus).has(Source.POSED):
            run = self._run("descriptor", corpus)
            detector = Network(self._student_detector().read_bytes())
            train_descriptor(corpus, detector, run, self._output / "descriptor.onnx")

    def head(self) -> None:
        labels = np.array([face.labels for face in self._corpus.faces])
        # Nearer profile, half of the points are guesses.
        labels = labels[np.abs(labels["rotation"][:, 2, 0]) < 0.8]
        head = train_head(labels["shape"], labels["rotation"])
        self._write("head.npz", encode(head))
        if teacher := self._gatherer.teacher():
            labels = np.array([face.labels for face in self._corpus.training_faces()])
            labels = labels[np.isfinite(labels["mesh"][:, 0, 0] + labels["rotation"][:, 0, 0])]
            self._write("mesh.npz", encode(train_mesh(labels, head, teacher.triangles)))
            cues = train_cues(labels, head, self._effort["expressions"], self._seed + 5)
            self._write("expressions.npz", encode(ExpressionModel(measure_ranges(labels), cues)))

    def cascade(self) -> None:
        first_stage = Network(self._read("first_stage.onnx"))
        cascade = train_cascade(self._corpus, first_stage, self._effort["cascade"], self._seed + 1)
        self._write("cascade.npz", encode(cascade))

    def aam(self) -> None:
        head = decode(Head, self._read("head.npz"))
        views = train_views(self._corpus, head, self._effort["aam"], self._seed + 2)
        for name, view in zip(VIEW_FILES, views, strict=True):
            self._write(name, encode(view))

    def judge(self) -> None:
        # Only renders can teach these. With none, the folder gets the shipped files.
        for name in ADDED_FILES:
            if not (self._output / name).exists():
                self._write(name, files("tracker.models").joinpath(name).read_bytes())
        aligner = Aligner(self._models(judge=encode(BLANK_CONFIDENCE)))
        confidence = train_confidence(self._corpus, aligner, self._effort["judge"], self._seed + 3)
        self._write("judge.npz", encode(confidence))
        write_manifest(self._output)

    def association(self) -> None:
        if (corpus := self._corpus).has(Source.POSED):
            count, models = self._effort["association"], self._models(self._read("judge.npz"))
            self._write(
                "association.npz", encode(train_association(corpus, models, count, self._seed + 4))
            )
            write_manifest(self._output)

    def _models(self, judge: bytes) -> Models:
        contents = {name: self._read(name) for name in FILES if name != "judge.npz"}
        return assemble(contents | {"judge.npz": judge})

    @cached_property
    def _corpus(self) -> Corpus:
        return self._gatherer.second_round(self._student())

    def _student(self) -> Path:
        corpus = self._gatherer.first_round
        run = self._run("student", corpus)
        if not (path := run.checkpoint.with_suffix(".onnx")).exists():
            train_first_stage(corpus, None, run, path)
        return path

    def _student_detector(self) -> Path:
        corpus = self._gatherer.first_round
        run = self._run("student_detector", corpus)
        if not (path := run.checkpoint.with_suffix(".onnx")).exists():
            train_detector(corpus, run, path)
        return path

    def _run(self, name: str, corpus: Corpus, student: Path | None = None) -> Run:
        # A checkpoint is taken up only by a run with the same data, length and seed.
        steps = self._effort[name]
        checkpoint = self._checkpoints / f"{name}-{corpus.digest}-{steps}-{self._seed}.pt"
        start = student and student.with_suffix(".pt")
        return Run(steps, self._seed + (student is not None), checkpoint, start)

    def _read(self, name: str) -> bytes:
        if not (self._output / name).exists():
            raise DataError(f"{self._output / name} is missing: run the stages before this one")
        return (self._output / name).read_bytes()

    def _write(self, name: str, content: bytes) -> None:
        (self._output / name).write_bytes(content)
