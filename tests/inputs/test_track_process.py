"""`steadyface track` as a process: pipes, addresses, signals and full disks."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.inputs.clips import FRAMES, write_video
from tests.samples import CARPHONE, frames_of

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@contextmanager
def tracking(*arguments, **pipes):
    command = [sys.executable, "-m", "service.cli", "track", *arguments]
    with subprocess.Popen(command, **PIPES | pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def stream(tmp_path):
    return write_video(tmp_path / "live.mkv", FRAMES, codec=("mjpeg", {}), pix_fmt="yuvj420p")


def test_standard_input_gives_the_lines_of_the_file(stream):
    with tracking(stream) as by_name, tracking("-") as piped:
        lines = piped.communicate(stream.read_bytes())[0]
        assert lines == by_name.communicate()[0]
    assert (len(lines.splitlines()), piped.returncode) == (len(FRAMES), 0)


def test_a_pipe_that_needs_seeking_is_explained():
    with tracking("-") as process:
        assert b"give its name" in process.communicate(CARPHONE.read_bytes())[1]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_a_silent_url_and_leaves_the_overlay_playable(stream, tmp_path, number):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/live"
        with tracking(url, "--overlay", tmp_path / "o.mp4") as process, server.accept()[0] as link:
            link.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + stream.read_bytes())
            results = [json.loads(process.stdout.readline()) for _ in FRAMES]
            process.send_signal(number)
            assert (process.stderr.read(), process.wait()) == (b"", 128 + number)
    assert all(result["faces"] for result in results)
    assert len(frames_of(tmp_path / "o.mp4")) == len(FRAMES)


def test_ctrl_c_while_the_libraries_load_is_quiet():
    with tracking("-") as process:
        while not any("numpy" in each.path for each in psutil.Process(process.pid).memory_maps()):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)


def test_a_reader_that_stops_early_ends_it_quietly():
    with tracking(CARPHONE) as process:
        assert json.loads(process.stdout.readline())["frame"] == 0
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs Linux's /dev/full")
@pytest.mark.parametrize("name", ["faces.csv", "marked.mp4", "standard output"])
def test_a_full_disk_is_named(stream, tmp_path, name):
    flag = {".csv": "--output", ".mp4": "--overlay"}.get(Path(name).suffix)
    (tmp_path / name).symlink_to("/dev/full")
    with (tmp_path / ("other" if flag else name)).open("wb") as output:
        arguments = [flag, tmp_path / name] if flag else []
        with tracking(stream, *arguments, stdout=output) as process:
            (message,) = process.stderr.read().decode().splitlines()
            assert process.wait() == 1
    assert message.endswith(f"{name} cannot be written (No space left on device)")
