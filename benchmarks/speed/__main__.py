"""Run Steadyface and MediaPipe in turn on the same inputs, and print Markdown tables.

Times are CPU time for one frame, so peer/ours is also the ratio of frames per CPU second.
Needs Linux.
"""

import argparse
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks.load.footage import read_clip
from benchmarks.speed import local, network
from benchmarks.speed.sides import Side
from benchmarks.tables import Table, print_table


def main() -> None:
    tables: dict[str, tuple[str, Callable[[], Table]]] = {
        "clips": ("Python call, ms", lambda: local.clips(sides, paths)),
        "sizes": ("Python call by size, ms", lambda: local.sizes(sides, frames)),
        "faces": ("Python call by faces, ms", lambda: local.faces(sides, frames)),
        "stills": ("Still image, ms", lambda: local.stills(sides, frames)),
        "track": ("`steadyface track`, ms", lambda: local.command_line(sides, paths)),
        "jpeg": ("HTTP with JPEG, ms", lambda: network.by_size("HTTP JPEG", sides, frames)),
        "raw": ("HTTP with raw pixels, ms", lambda: network.by_size("HTTP raw", sides, frames)),
        "websocket": ("WebSocket, ms", lambda: network.by_size("WebSocket", sides, frames)),
        "sessions": ("HTTP with 480p JPEG, ms", lambda: network.by_sessions(sides, frames)),
        "webrtc": ("WebRTC at 30 fps, ms", lambda: network.webrtc(sides, frames)),
        "threads": ("Threads", lambda: local.threads(sides, frames)),
        "start-up": ("Server start", lambda: network.start_up(sides)),
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument(
        "face_clip", type=Path, help="a 480p video of one face, from which most inputs are made"
    )
    parser.add_argument(
        "clips", type=Path, nargs="*", help="more videos, for the Python call and `track`"
    )
    parser.add_argument(
        "--peer",
        required=True,
        metavar="PYTHON",
        help="an interpreter with mediapipe==0.10.21, fastapi, uvicorn[standard], orjson, aiortc",
    )
    parser.add_argument("--tables", nargs="+", choices=list(tables), default=list(tables))
    arguments = parser.parse_args()

    frames = read_clip(arguments.face_clip, max_frames=150)
    paths = list(dict.fromkeys([arguments.face_clip, *arguments.clips]))
    with ExitStack() as stack:
        sides = [Side(stack), Side(stack, arguments.peer)]
        for name in arguments.tables:
            title, measure = tables[name]
            print_table(title, measure())


if __name__ == "__main__":
    main()
