"""`python -m benchmarks.speed CLIP...`: prints the tables of docs/speed.md. Needs Linux."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks.command import add_peer_flags, existing_file, show, table_parser
from benchmarks.load.footage import read_clip
from benchmarks.speed import calls, interfaces
from benchmarks.speed.sides import Side
from benchmarks.speed.targets import targets
from benchmarks.tables import Table

_NEEDS = {"details": "landmarker", "interfaces": "landmarker", "stills": "yunet"}


def main() -> int:
    tables: dict[str, Callable[[], Table]] = {
        "clips": lambda: calls.clips((ours, face_mesh), paths),
        "scenes": lambda: calls.made_up((ours, face_mesh), frames),
        "details": lambda: calls.details((ours, landmarker), paths),
        "stills": lambda: calls.stills(ours, yunet, face_mesh, paths),
        "interfaces": lambda: interfaces.each(ours, face_mesh, landmarker, frames),
        "threads": lambda: calls.threads((ours, face_mesh), frames),
        "start-up": lambda: interfaces.start_up((ours, face_mesh)),
    }
    parser = table_parser("benchmarks.speed", "--tables", tables)
    parser.add_argument(
        "clips", type=Path, nargs="+", help="videos, of which the first shows one face at 480p"
    )
    add_peer_flags(parser, required=True)
    parser.add_argument("--yunet", type=existing_file, metavar="FILE", help="YuNet's ONNX file")
    given = parser.parse_args()
    for name, flag in _NEEDS.items():
        if name in given.tables and not getattr(given, flag):
            parser.error(f"the table {name} needs --{flag}")

    paths, frames = list(dict.fromkeys(given.clips)), read_clip(given.clips[0], max_frames=150)
    figures = []
    with ExitStack() as stack:
        ours, face_mesh = Side(stack, "ours"), Side(stack, "face mesh", given.peer)
        landmarker = Side(stack, "landmarker", given.peer, given.landmarker)
        yunet = Side(stack, "yunet", model=given.yunet)
        for name in given.tables:
            table = tables[name]()
            show(name, table, given)
            figures += targets(name, table)
    print("", *figures, sep="\n")
    return 0 if all(figure.is_met for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
