"""The arguments of `steadyface track`, and how its failures reach the terminal."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

from service.cli.signals import on_stop
from service.cli.track.job import track_input
from service.cli.track.outputs import OutputError, Outputs
from service.media.errors import DecodeError
from tracker import Options, TrackerError

_OPTIONS = {
    "max_faces": ("N", "how many faces to follow"),
    "method": ("M", "fusion, or aam, sdm or ct alone"),
    "min_face_px": ("N", "the smallest face to look for"),
    "smoothing": ("S", "from 0, no filter, to 1"),
    "fps": ("FPS", "the frame rate of an input that carries no times"),
    "mesh": ("", "add each face's 478-point mesh and its position"),
    "expressions": ("", "add each face's 51 expressions and its gaze"),
    "field_of_view": ("DEGREES", "the camera's, across the frame's longer side"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "input",
        metavar="INPUT",
        help="a video, an image, a folder of images, a URL, a camera's number, or - for a pipe",
    )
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

    add = parser.add_argument_group("tracking options").add_argument
    for name, default in asdict(Options()).items():
        flag, (metavar, meaning) = "--" + name.replace("_", "-"), _OPTIONS[name]
        if default is False:
            add(flag, action="store_true", help=f"{meaning} (default: off)")
        else:
            meaning += f" (default: {str(default).removesuffix('.0')})"
            add(flag, type=type(default), default=default, metavar=metavar, help=meaning)


def run(arguments: argparse.Namespace) -> int:
    """Track the input, and return the exit status."""
    try:
        outputs = Outputs(arguments.output, arguments.overlay, Path(arguments.input))
        # Python handles signals on the main thread, which must not be stuck in a silent camera.
        with on_stop(partial(_stop, outputs)), ThreadPoolExecutor(1) as thread:
            thread.submit(track_input, arguments, outputs).result()
    except BrokenPipeError:
        return 0  # The reader has seen enough, as with `| head`.
    except (DecodeError, OutputError, TrackerError, OSError) as error:
        _report(error)
        return 1
    return 0


def _stop(outputs: Outputs) -> None:
    try:
        outputs.stop()
    except OutputError as error:
        _report(error)


def _report(error: Exception) -> None:
    print(f"steadyface track: error: {error}", file=sys.stderr, flush=True)


def _box(text: str) -> tuple[float, float, float, float]:
    try:
        x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected four numbers of pixels, such as 120,80,200,260; got {text!r}"
        ) from None
    return x, y, width, height
