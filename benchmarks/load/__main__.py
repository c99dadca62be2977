"""Put a real server under load, and hold each figure against its target. Needs Linux."""

import argparse
import gc
import sys
from pathlib import Path

import uvloop

from benchmarks.load import bombs, cameras, churn, keyframes, posting, stalls, streaming
from benchmarks.load.footage import read_clip

_ROWS = {
    "streams": streaming.streams,
    "slowed": streaming.slowed,
    "cameras": cameras.cameras,
    "keyframes": keyframes.keyframes,
    "stalls": stalls.stalls,
    "churn": churn.churn,
    "overload": posting.overload,
    "sessions": posting.many_sessions,
    "long-run": posting.long_run,
    "bombs": bombs.bombs,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("clip", type=Path, help="a 480p video of one face")
    parser.add_argument("--rows", nargs="+", choices=list(_ROWS), default=list(_ROWS))
    arguments = parser.parse_args()
    frames = read_clip(arguments.clip, max_frames=150)
    figures = []
    gc.disable()  # its pauses would make the senders send in bursts
    for row in arguments.rows:
        gc.collect()
        for figure in uvloop.run(_ROWS[row](frames)):
            print(figure, flush=True)
            figures.append(figure)
    return 0 if all(figure.is_met for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
