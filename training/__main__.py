"""`python -m training`: rebuilds a model folder from folders of labelled images."""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np
import torch

from tracker.attributes.head import Head
from tracker.imaging.network import Network
from tracker.landmarks.aam.views import View
from tracker.landmarks.alignment import Aligner
from tracker.landmarks.sdm.cascade import Cascade
from tracker.models.folder import VIEW_FILES, Models, decode, encode, write_manifest
from training.aam import train_views
from training.cascade import train_cascade
from training.data import Corpus, DataError, read_corpus
from training.detector import train_detector
from training.facing import upright
from training.first_stage import train_first_stage
from training.head import train_head
from training.judge import BLANK_JUDGE, train_judge

# Steps of each network, and samples for the rest, that made the shipped models.
_EFFORT = {
    "detector": 32_000,
    "first_stage": 38_000,
    "cascade": 100_000,
    "aam": 3000,
    "judge": 12_000,
}
_LEAST_EFFORT = {"detector": 2, "first_stage": 2, "cascade": 200, "aam": 60, "judge": 100}


class Stages:
    """Each stage reads what it needs from the output folder, and writes its own files there."""

    def __init__(
        self, corpus: Corpus, output: Path, checkpoints: Path, effort: float, seed: int
    ) -> None:
        self._corpus, self._seed = corpus, seed
        self._output, self._checkpoints = output, checkpoints
        self._effort = {
            name: max(_LEAST_EFFORT[name], round(effort * full)) for name, full in _EFFORT.items()
        }

    def detector(self) -> None:
        train_detector(self._corpus, *self._run_of("detector"))

    def first_stage(self) -> None:
        detector = Network(self._read("detector.onnx"))
        train_first_stage(self._corpus, detector, *self._run_of("first_stage"))

    def head(self) -> None:
        shapes = np.array([upright(face.shape) for face in self._corpus.faces])
        (self._output / "head.npz").write_bytes(encode(train_head(shapes)))

    def cascade(self) -> None:
        first_stage = Network(self._read("first_stage.onnx"))
        cascade = train_cascade(self._corpus, first_stage, self._effort["cascade"], self._seed + 1)
        (self._output / "cascade.npz").write_bytes(encode(cascade))

    def aam(self) -> None:
        head = decode(Head, self._read("head.npz"))
        views = train_views(self._corpus, head, self._effort["aam"], self._seed + 2)
        for name, view in zip(VIEW_FILES, views, strict=True):
            (self._output / name).write_bytes(encode(view))

    def judge(self) -> None:
        models = Models(
            Network(self._read("detector.onnx")),
            Network(self._read("first_stage.onnx")),
            decode(Cascade, self._read("cascade.npz")),
            decode(Head, self._read("head.npz")),
            BLANK_JUDGE,
            tuple(decode(View, self._read(name)) for name in VIEW_FILES),
        )
        judge = train_judge(self._corpus, Aligner(models), self._effort["judge"], self._seed + 3)
        (self._output / "judge.npz").write_bytes(encode(judge))
        write_manifest(self._output)

    def _run_of(self, name: str) -> tuple[int, int, Path, Path]:
        """The steps, seed, checkpoint and output file of a network."""
        steps = self._effort[name]
        # A checkpoint is taken up only by a run with the same data, length and seed.
        checkpoint = self._checkpoints / f"{name}-{self._corpus.digest}-{steps}-{self._seed}.pt"
        return steps, self._seed, checkpoint, self._output / f"{name}.onnx"

    def _read(self, name: str) -> bytes:
        if not (self._output / name).exists():
            raise DataError(f"{self._output / name} is missing: run the stages before this one")
        return (self._output / name).read_bytes()


STAGES = ("detector", "first_stage", "head", "cascade", "aam", "judge")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    for name, required, text in (
        ("landmarks", True, "images, each with a .pts file of 68 exact points"),
        ("approximate-landmarks", False, "the same with rougher points, which count for less"),
        ("scenes", True, "images, each with a .txt file of x,y,width,height for every face"),
        ("backgrounds", True, "images with no face"),
        ("hands", False, "hands on a plain grey or white ground, to cover faces with"),
    ):
        parser.add_argument(
            f"--{name}",
            type=Path,
            nargs="+",
            default=[],
            required=required,
            metavar="DIR",
            help=text,
        )
    parser.add_argument("--output", type=Path, required=True, help="the model folder to write")
    parser.add_argument("--checkpoints", type=Path, default=Path("checkpoints"))
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    parser.add_argument("--effort", type=float, default=1.0, help="scales steps and samples")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def main() -> None:
    given = _parser().parse_args()
    # The networks are too small to gain from threads; run two stages side by side instead.
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    try:
        corpus = read_corpus(
            given.landmarks,
            given.approximate_landmarks,
            given.scenes,
            given.backgrounds,
            given.hands,
        )
        for folder in (given.output, given.checkpoints):
            folder.mkdir(parents=True, exist_ok=True)
        stages = Stages(corpus, given.output, given.checkpoints, given.effort, given.seed)
        for stage in sorted(given.stages, key=STAGES.index):
            getattr(stages, stage)()
    except DataError as error:
        sys.exit(f"training: {error}")


if __name__ == "__main__":
    main()
