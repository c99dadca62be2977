"""1080p with very large keyframes, published by FFmpeg. WHIP_FFMPEG names one that speaks WHIP."""

import asyncio
import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np

from benchmarks.load.client import connected, sessions
from benchmarks.load.footage import Image
from benchmarks.load.publisher import FPS
from benchmarks.load.server import running_server
from benchmarks.load.targets import Figure


def write_large_keyframes(
    path: Path, frames: Sequence[Image], fps: int, keyframe_every: int
) -> list[int]:
    """Gives the size of each keyframe. Grain that never moves costs little in other frames."""
    grain = np.random.default_rng(0).integers(0, 32, (1080, 1920, 1), np.uint8).repeat(3, 2)
    options = {"profile": "baseline", "preset": "ultrafast", "qp": "24", "g": str(keyframe_every)}
    with av.open(str(path), "w") as container:
        stream = container.add_stream("h264", fps, options, width=1920, height=1080)
        assert isinstance(stream, av.VideoStream)
        packets = []
        for frame in frames:
            picture = grain.copy()
            picture[: frame.shape[0], : frame.shape[1]] = frame
            packets += stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24"))
        packets += stream.encode(None)
        sizes = [packet.size for packet in packets if packet.is_keyframe]
        container.mux(packets)
    return sizes


def whip_command(ffmpeg: str, path: Path, session_url: str, *flags: str) -> list[str]:
    reading = ["-nostdin", "-v", "error", "-re", *flags, "-i", str(path), "-c", "copy"]
    return [ffmpeg, *reading, "-ts_buffer_size", "4000000", "-f", "whip", f"{session_url}/webrtc"]


async def keyframes(frames: Sequence[Image]) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder, running_server() as server:
        path = Path(folder, "clip.mp4")
        sizes = write_large_keyframes(path, frames, FPS, keyframe_every=FPS)
        async with sessions(server.port, 1) as (session,), connected(server.port) as connection:
            command = whip_command(os.environ["WHIP_FFMPEG"], path, server.url + session)
            await (await asyncio.create_subprocess_exec(*command)).wait()
            counters = json.loads((await connection.request("GET", session))[1])["counters"]
    return [
        Figure("1080p over WHIP: smallest keyframe, kB", min(sizes) / 1000, at_least=600),
        Figure(
            "1080p over WHIP: frames tracked, %",
            100 * counters["frames"] / len(frames),
            at_least=100,
        ),
        Figure(
            "1080p over WHIP: frames uncounted", len(frames) - sum(counters.values()), at_most=0
        ),
    ]
