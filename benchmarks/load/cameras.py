"""RTSP cameras, played by mediamtx on loopback. It and ffmpeg must be on the PATH."""

import asyncio
import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import av
import httpx

from benchmarks.load.footage import Image
from benchmarks.load.publisher import FPS
from benchmarks.load.server import ONE_CORE, free_port, running_server
from benchmarks.load.targets import Figure

LOGIN = "viewer:hunter2"
_CAMERAS, _SECONDS, _OUTAGE_S = 8, 20, 8


def write_clip(path: Path, frames: Sequence[Image]) -> None:
    """H.264 as cameras send it: a keyframe each second, and no B-frames."""
    height, width = frames[0].shape[:2]
    options = {"preset": "veryfast", "tune": "zerolatency", "g": str(FPS), "sc_threshold": "0"}
    with av.open(str(path), "w") as container:
        stream = container.add_stream("h264", FPS, options, width=width, height=height)
        assert isinstance(stream, av.VideoStream)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        container.mux(stream.encode(None))


@contextmanager
def running_camera(clip: Path, port: int, **settings: Any) -> Iterator[str]:
    """Plays the clip in a loop, to those who know the password. Gives its URL."""
    user, password = LOGIN.split(":")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as processes:

        def start(*command: str) -> None:
            process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
            processes.enter_context(process)
            processes.callback(process.kill)

        rights = [{"action": "read"}, {"action": "publish"}]
        configuration = {
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "rtspAddress": f"127.0.0.1:{port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": [{"user": user, "pass": password, "permissions": rights}],
            "paths": {"all_others": {}},
            **settings,
        }
        Path(folder, "mediamtx.yml").write_text(json.dumps(configuration))
        start("mediamtx")
        _wait_until_listening(port)
        url = f"rtsp://{LOGIN}@127.0.0.1:{port}/camera"
        reading = ["-nostdin", "-v", "fatal", "-re", "-stream_loop", "-1", "-i", str(clip)]
        start("ffmpeg", *reading, "-c", "copy", "-rtsp_transport", "tcp", "-f", "rtsp", url)
        yield url


async def cameras(frames: Sequence[Image]) -> list[Figure]:
    port = free_port()
    with (
        tempfile.TemporaryDirectory() as folder,
        running_server("--allowed-sources", f"127.0.0.1:{port}", prefix=ONE_CORE) as server,
        httpx.Client(base_url=f"{server.url}/v1/sessions/") as client,
    ):

        def total(counter: str) -> int:
            return sum(client.get(name).json()["counters"][counter] for name in names)

        async def until_live() -> None:
            while any(client.get(f"{name}/source").json()["state"] != "live" for name in names):
                await asyncio.sleep(0.1)

        clip, names = Path(folder, "clip.mp4"), [str(number) for number in range(_CAMERAS)]
        write_clip(clip, [*frames, *reversed(frames)])
        with running_camera(clip, port) as url:
            for name in names:
                client.put(name)
                client.put(f"{name}/source", json={"url": url}).raise_for_status()
            await until_live()
            await asyncio.sleep(1)
            tracked, cpu_s = total("frames"), server.cpu_s
            await asyncio.sleep(_SECONDS)
            busy_pct = 100 * (server.cpu_s - cpu_s) / _SECONDS
            dropped, tracked = total("dropped"), total("frames") - tracked
        await asyncio.sleep(_OUTAGE_S)
        restarted_at = time.monotonic()
        with running_camera(clip, port):
            await until_live()
            back_s = time.monotonic() - restarted_at
    return [
        Figure("8 cameras on one core: frames a second, each", tracked / _CAMERAS / _SECONDS),
        Figure("8 cameras on one core: frames dropped", dropped, at_most=0),
        Figure("8 cameras on one core: core busy, %", busy_pct),
        Figure("all live again after the camera's restart, s", back_s, at_most=5),
    ]


def _wait_until_listening(port: int) -> None:
    for _ in range(1500):
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise RuntimeError("mediamtx did not start")
