"""The arguments of `steadyface track`, and how its failures reach the terminal."""

import argparse
import os
import sys
from pathlib import Path

from service.cli.track.job import track_input
from service.cli.track.sources import FileError
from tracker import TrackerError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT", help="a video file, an image, or a folder of images")
    add(
        "--output",
        "-o",
        type=Path,
        metavar="FILE",
        help="write results to a .jsonl or .csv file (default: JSON Lines on standard output)",
    )
    add("--overlay", type=Path, metavar="FILE", help="also write an .mp4 with the faces drawn on")
    add("--box", type=_box, metavar="X,Y,W,H", help="follow the face here in the first frame")
    add(
        "--models",
        type=Path,
        metavar="FOLDER",
        default=os.environ.get("STEADYFACE_MODELS") or None,
        help="a folder of your own models (default: STEADYFACE_MODELS, or the shipped ones)",
    )

    # An option that is not given stays out of the namespace, and so keeps the tracker's default.
    add = parser.add_argument_group(
        "tracking options", argument_default=argparse.SUPPRESS
    ).add_argument
    add("--max-faces", type=int, metavar="N", help="how many faces to follow (default: 1)")
    add("--method", metavar="M", help="fusion, or aam, sdm or ct alone (default: fusion)")
    add("--min-face-px", type=int, metavar="N", help="the smallest face to look for (default: 20)")
    add("--smoothing", type=float, metavar="S", help="from 0, no filter, to 1 (default: 0.5)")
    add("--fps", type=float, help="the frame rate of images, which carry no times (default: 30)")


def run(arguments: argparse.Namespace) -> int:
    """Track the input, and return the exit status."""
    try:
        track_input(arguments)
    except BrokenPipeError:
        # The reader has seen enough, as with `| head`. Python would flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except (FileError, TrackerError, OSError) as error:
        print(f"steadyface track: error: {error}", file=sys.stderr)
        return 1
    return 0


def _box(text: str) -> tuple[float, float, float, float]:
    try:
        x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected four numbers of pixels, such as 120,80,200,260; got {text!r}"
        ) from None
    return x, y, width, height
