"""Run Steadyface and MediaPipe in turn on the same inputs, and print the ratios.

Times are CPU time for one frame, so peer/ours is also the ratio of frames per CPU second.
`faces` is how many faces each side gave landmarks for, on average. Needs Linux.
"""

import argparse
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks.load.footage import read_clip
from benchmarks.speed import local, network
from benchmarks.speed.sides import Side

_VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi")


def main() -> None:
    rows: dict[str, Callable[[], None]] = {
        "clips": lambda: local.clips(sides, paths),
        "sizes": lambda: local.sizes(sides, frames),
        "faces": lambda: local.faces(sides, frames),
        "stills": lambda: local.stills(sides, frames),
        "threads": lambda: local.threads(sides, frames),
        "track": lambda: local.command_line(sides, paths),
        "jpeg": lambda: network.by_size("HTTP JPEG", sides, frames),
        "raw": lambda: network.by_size("HTTP raw", sides, frames),
        "websocket": lambda: network.by_size("WebSocket", sides, frames),
        "sessions": lambda: network.by_sessions(sides, frames),
        "webrtc": lambda: network.webrtc(sides, frames),
        "start-up": lambda: network.start_up(sides),
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--clips", type=Path, required=True, help="a folder of videos")
    parser.add_argument(
        "--face-clip",
        default="webcam-480p.mp4",
        help="the video of one face in that folder from which the other inputs are made",
    )
    parser.add_argument(
        "--peer",
        required=True,
        metavar="PYTHON",
        help="an interpreter with mediapipe==0.10.21, fastapi, uvicorn[standard], orjson, aiortc",
    )
    parser.add_argument("--rows", nargs="+", choices=list(rows), default=list(rows))
    arguments = parser.parse_args()

    frames = read_clip(arguments.clips / arguments.face_clip, max_frames=150)
    paths = sorted(path for path in arguments.clips.iterdir() if path.suffix in _VIDEO_SUFFIXES)
    with ExitStack() as stack:
        sides = [Side(stack), Side(stack, arguments.peer)]
        for name in arguments.rows:
            rows[name]()


if __name__ == "__main__":
    main()
