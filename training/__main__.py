"""`python -m training`: builds a model folder from folders of photos, labelled or not."""

import argparse
import os
import sys
from pathlib import Path

import cv2
import torch

from training.data import DataError
from training.gathering import Gatherer, Inputs
from training.stages import STAGES, Stages

_FOLDERS = {
    "photos": "unlabelled pictures of anything: portraits, crowds, animals, places",
    "sittings": "unlabelled portraits, several of each person, named PERSON-anything",
    "face-crops": "unlabelled pictures that one face fills",
    "landmarks": "images, each with a .pts file of 68 exact points",
    "approximate-landmarks": "the same with rougher points, which count for less",
    "scenes": "images, each with a .txt file of x,y,width,height for every face",
    "backgrounds": "images with no face",
    "hands": "hands on a plain grey or white ground, to cover faces with",
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    for name, text in _FOLDERS.items():
        parser.add_argument(f"--{name}", type=Path, nargs="+", default=[], metavar="DIR", help=text)
    parser.add_argument("--teacher", type=Path, metavar="DIR", help="MediaPipe's face models")
    parser.add_argument("--head-model", type=Path, metavar="NPZ", help="ICT-FaceKit's head")
    parser.add_argument("--recording", type=Path, metavar="CSV", help="ARKit coefficients")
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
    inputs = Inputs(**{name: getattr(given, name) for name in Inputs._fields})
    try:
        gatherer = Gatherer(inputs, given.checkpoints, given.seed, os.cpu_count() or 1)
        for folder in (given.output, given.checkpoints):
            folder.mkdir(parents=True, exist_ok=True)
        stages = Stages(gatherer, given.output, given.checkpoints, given.effort, given.seed)
        for stage in sorted(given.stages, key=STAGES.index):
            getattr(stages, stage)()
    except DataError as error:
        sys.exit(f"training: {error}")


if __name__ == "__main__":
    main()
