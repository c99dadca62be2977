"""The tables of the server and the command line."""

import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from benchmarks.load.cameras import write_clip
from benchmarks.load.footage import Image, as_jpegs
from benchmarks.load.publisher import encode
from benchmarks.speed.caller import Cost
from benchmarks.speed.scenes import at_size
from benchmarks.speed.senders import cost_of_lines, post, post_raw, publish, stream, upload
from benchmarks.speed.sides import Pair, Side, compare
from benchmarks.tables import OURS, PEER, Row, Table


def each(ours: Side, face_mesh: Side, landmarker: Side, frames: Sequence[Image]) -> Table:
    def row(measure: Callable[[Side], Cost], rounds: int = 3, peer: Side = face_mesh) -> Row:
        return compare((ours, peer), measure, rounds)

    small, large = at_size(frames, "480p").frames, at_size(frames[:40], "1080p").frames
    jpegs, large_jpegs = as_jpegs(small), as_jpegs(large)
    vp8, h264 = encode([*small, *reversed(small)]), encode([*large, *reversed(large)], "H264")
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "clip.mp4")
        write_clip(video, [*small, *reversed(small)] * 3)
        return {
            "HTTP, 480p JPEG": row(partial(post, bodies=jpegs, steps=400), 5),
            "HTTP, 480p JPEG, 100 sessions": row(partial(post, bodies=jpegs, steps=16, count=100)),
            "HTTP, 480p JPEG, mesh and expressions": row(
                partial(post, bodies=jpegs, steps=200, details=True), peer=landmarker
            ),
            "HTTP, 1080p JPEG": row(partial(post, bodies=large_jpegs, steps=100)),
            "HTTP, 480p raw": row(partial(post_raw, frames=small, steps=400)),
            "HTTP, 1080p raw": row(partial(post_raw, frames=large, steps=100)),
            "WebSocket, 480p JPEG": row(partial(stream, bodies=jpegs, steps=400)),
            "WebRTC, 480p VP8": row(partial(publish, clip=vp8)),
            "WebRTC, 1080p H.264": row(partial(publish, clip=h264)),
            "Uploaded video, 480p H.264": row(partial(upload, video=video.read_bytes())),
            "`steadyface track`, 480p H.264": row(partial(_track, video=video)),
        }


def start_up(sides: Pair) -> Table:
    def start(side: Side, cache: str) -> tuple[float, float]:
        started_at = time.monotonic()
        with side.fresh_server(NUMBA_CACHE_DIR=cache) as server:
            return time.monotonic() - started_at, server.resident_mb

    with tempfile.TemporaryDirectory() as cache:
        first_s, _ = zip(*(start(side, cache) for side in sides), strict=True)
        later_s, megabytes = zip(*(start(side, cache) for side in sides), strict=True)
    rows = {"first start, s": first_s, "later start, s": later_s, "memory, MB": megabytes}
    return {name: {OURS: ours, PEER: peers} for name, (ours, peers) in rows.items()}


def _track(side: Side, video: Path) -> Cost:
    """The whole process, with its start and its video decoding."""
    module = ["service.cli", "track"] if side.is_ours else ["benchmarks.peers.track"]
    before_s = _children_cpu_s()
    run = subprocess.run([side.python, "-m", *module, video], capture_output=True, check=True)
    return cost_of_lines(run.stdout, _children_cpu_s() - before_s)


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
