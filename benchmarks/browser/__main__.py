"""Time results in real Chromium, from the camera to the page, over WebRTC and over WebSocket."""

import argparse
import math
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from benchmarks.browser.chromium import chromium_with_camera
from benchmarks.load.footage import read_clip
from benchmarks.load.server import SERVE, SERVE_SLOWLY, running_server
from benchmarks.load.targets import Figure

_MEASURE = Path(__file__).with_name("measure.js").read_text().rstrip(";\n")

# The transport, the server, seconds to run, and the most that a figure may be, in milliseconds.
_ROWS = {
    "webrtc": ("webrtc", SERVE, 20, {"first result": 1000, "median delay": 20}),
    "websocket": ("websocket", SERVE, 20, {}),
    "slowed": ("webrtc", SERVE_SLOWLY, 60, {"longest delay": 250}),
}


def _figures(browser: Browser, row: str) -> Iterator[Figure]:
    transport, command, seconds, limits = _ROWS[row]
    with (
        running_server(command=command) as server,
        closing(browser.new_page(permissions=["camera"])) as page,
    ):
        page.goto(f"{server.url}/healthz")  # an empty page of the server's origin
        report = page.evaluate(_MEASURE, {"transport": transport, "seconds": seconds})
    delays = report["delays_ms"]
    if not delays or "first_ms" not in report:
        raise SystemExit(f"no face came back over {transport}; give a clip that shows one")
    times_ms = {
        "first result": report["first_ms"],
        "median delay": np.median(delays),
        "p99 delay": np.percentile(delays, 99),
        "longest delay": max(delays),
    }
    for name, value in times_ms.items():
        yield Figure(f"{row}: {name}, ms", value, at_most=limits.get(name, math.inf))
    yield Figure(f"{row}: results a second", len(delays) / seconds)
    yield Figure(f"{row}: frames dropped", report["dropped"])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.browser", description=__doc__)
    parser.add_argument("clip", type=Path, help="a 480p video of one face")
    parser.add_argument("--rows", nargs="+", choices=list(_ROWS), default=list(_ROWS))
    parser.add_argument("--chromium", default=shutil.which("chromium"), help="its executable")
    arguments = parser.parse_args()
    if not arguments.chromium:
        parser.error("chromium is not on PATH; install it, or name it with --chromium")
    frames = read_clip(arguments.clip, max_frames=150)
    to_and_fro = frames + frames[-2:0:-1]
    with (
        sync_playwright() as playwright,
        chromium_with_camera(playwright, arguments.chromium, to_and_fro) as browser,
    ):
        figures = [figure for row in arguments.rows for figure in _figures(browser, row)]
    print(*figures, sep="\n")
    return 0 if all(figure.is_met for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
