"""`python -m benchmarks.figures PHOTO`: draws the manual's pictures with the present models."""

import argparse
from pathlib import Path

from benchmarks.command import existing_file
from benchmarks.datasets import read_colour
from benchmarks.figures.animation import save_animation
from benchmarks.figures.landmarks import landmark_diagram
from benchmarks.figures.method import method_figure
from benchmarks.figures.puppet import Puppet
from benchmarks.manual import DOCS
from tracker import load_models
from training.heads.model import HeadModel

_FOLDER = DOCS / "images"
_DOTS_AN_INCH = 85


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.figures")
    parser.add_argument("photo", type=existing_file, help="a colour portrait")
    parser.add_argument(
        "--animate",
        nargs="+",
        type=existing_file,
        metavar="FILE",
        help="also draw the README's moving head, from ICT-FaceKit's head model and then photos "
        "of one person from several sides, the frontal one first",
    )
    given, models = parser.parse_args(), load_models()
    if given.animate and len(given.animate) < 2:
        parser.error("--animate needs the head model and at least one photo")
    method = method_figure(read_colour(given.photo), models)
    method.savefig(_FOLDER / "method.png", dpi=_DOTS_AN_INCH)
    landmark_diagram(models).savefig(_FOLDER / "landmarks.png", dpi=_DOTS_AN_INCH)
    if given.animate:
        head, *photos = map(Path, given.animate)
        puppet = Puppet(HeadModel(head), [read_colour(photo) for photo in photos])
        save_animation(puppet, _FOLDER / "tracking.webp")


if __name__ == "__main__":
    main()
