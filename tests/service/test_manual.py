"""The examples of the manual, run as they are written but for the port."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from tests.clients.manual import examples
from tests.samples import CARPHONE, frames_of
from tests.servers import need
from tests.service.talk import jpeg
from tracker import find_faces

KILL_JOBS = "trap 'kill $(jobs -p)' ERR"  # or a failure would wait for the background curl


@pytest.fixture
def run_examples(server, tmp_path):
    (tmp_path / "face.jpg").write_bytes(jpeg())
    (tmp_path / "clip.mp4").symlink_to(CARPHONE)

    def run(page, language, ffmpeg=None):
        script = "".join(examples(page, language)).replace(":8000", f":{server.port}")
        command = [sys.executable, "-c", script]
        if language == "sh":
            need("curl")
            script = f'ffmpeg() {{ command "{ffmpeg}" -nostdin "$@"; }}\n{KILL_JOBS}\n{script}'
            command = [need("bash"), "-eE", "-o", "pipefail", "-c", script]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    return run


def test_the_curl_examples_find_the_face(run_examples):
    assert run_examples("http.md", "sh", need("ffmpeg")).count('"state":"tracked"') >= 4


def test_the_websocket_example_prints_a_pose(run_examples):
    assert "yaw" in run_examples("streaming.md", "python")


def test_ffmpeg_publishes_by_whip_and_its_results_arrive_as_events(run_examples, tmp_path):
    ffmpeg = need(os.environ.get("WHIP_FFMPEG"), "WHIP_FFMPEG names no ffmpeg with a whip muxer")
    run_examples("streaming.md", "sh", ffmpeg)
    lines = (tmp_path / "events.txt").read_text().splitlines()
    results = [json.loads(line[5:]) for line in lines if line.startswith("data:")]
    frames = frames_of(CARPHONE)
    assert len(results) > len(frames) / 2
    assert {face["id"] for result in results for face in result["faces"]} == {1}
    shown = results[10]
    (face,) = find_faces(frames[round(shown["timestamp_ms"] * 30 / 1001)])
    assert np.abs(shown["faces"][0]["landmarks"] - face.landmarks).mean() < 2
