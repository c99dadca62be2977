"""One run of `steadyface track`: each frame goes from its source to the tracker to the outputs."""

import argparse
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import fields
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from service.cli.track.records import RECORD_FORMATS, open_records
from service.cli.track.sources import FileError, open_source
from service.media.overlay import OverlayVideo
from tracker import Options, Tracker, load_models


def track_input(arguments: argparse.Namespace) -> None:
    given = {field.name for field in fields(Options)} & vars(arguments).keys()
    options = Options(**{name: getattr(arguments, name) for name in given})
    _check_destination("--output", arguments.output, tuple(RECORD_FORMATS), arguments.input)
    _check_destination("--overlay", arguments.overlay, (".mp4", ".mov", ".mkv"), arguments.input)

    with ExitStack() as stack:
        source = stack.enter_context(open_source(arguments.input))
        tracker = Tracker(options, load_models(arguments.models))
        if arguments.box:
            tracker.follow(arguments.box)
        # Read before the outputs are opened, so that a bad input costs no earlier results.
        first = next(source.frames)
        first.decode(False)
        write_record = stack.enter_context(open_records(arguments.output))
        overlay = None
        if arguments.overlay:
            video = OverlayVideo(arguments.overlay, source.fps or options.fps)
            overlay = stack.enter_context(closing(video))

        started, total, with_face = time.perf_counter(), 0, 0
        frames = chain([first], source.frames)
        progress = tqdm(frames, total=source.count, unit="frame", disable=None, leave=False)
        for frame in stack.enter_context(progress):
            result = tracker.update(frame.decode(tracker.wants_colour), frame.timestamp_ms)
            write_record(result)
            if overlay:
                overlay.add(frame.decode(True), result)
            total += 1
            with_face += bool(result.faces)
    seconds = time.perf_counter() - started
    print(f"Frames: {total}, with a face: {with_face}, in {seconds:.1f} s", file=sys.stderr)


def _check_destination(flag: str, path: Path | None, suffixes: tuple[str, ...], read: Path) -> None:
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise FileError(f"{flag} must end in {' or '.join(suffixes)}; got {path}")
    if not path.parent.is_dir():
        raise FileError(f"{flag}: the folder {path.parent} does not exist; create it first")
    if path.exists() and read.exists() and path.samefile(read):
        raise FileError(f"{flag} would overwrite the input, {path}; choose another name")
