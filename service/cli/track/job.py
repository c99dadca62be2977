"""One run of `steadyface track`: each frame goes from its source to the tracker to the outputs."""

import argparse
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import fields

from tqdm import tqdm

from service.cli.track.outputs import Outputs
from service.cli.track.sources import open_source
from tracker import Options, Tracker, load_models


def track_input(arguments: argparse.Namespace, outputs: Outputs) -> None:
    options = Options(**{field.name: getattr(arguments, field.name) for field in fields(Options)})
    tracker = Tracker(options, load_models(arguments.models))
    if arguments.box:
        tracker.follow(arguments.box)

    # Its own lock is a semaphore between processes, which a signal's quick exit would leak.
    tqdm.set_lock(threading.RLock())
    with ExitStack() as stack:
        source = stack.enter_context(open_source(arguments.input))
        started, total, with_face = time.perf_counter(), 0, 0
        progress = tqdm(source.frames, total=source.count, unit="frame", disable=None, leave=False)
        for frame in stack.enter_context(progress):
            result = tracker.update(frame.decode(colour=tracker.wants_colour), frame.timestamp_ms)
            if not total:  # Only now, so that a bad input costs no earlier results.
                stack.enter_context(outputs.opened(options, source.fps or options.fps))
            outputs.write(frame, result)
            total += 1
            with_face += bool(result.faces)
    seconds = time.perf_counter() - started
    print(f"Frames: {total}, with a face: {with_face}, in {seconds:.1f} s", file=sys.stderr)
