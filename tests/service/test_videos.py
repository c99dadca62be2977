import json
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from benchmarks.load.cameras import write_clip
from tests.samples import CARPHONE
from tests.servers import eventually
from tests.service.talk import (
    assert_problem,
    client_of,
    frame,
    metric,
    new_session,
    start_request,
    status_on,
    track,
)

VIDEO = CARPHONE.read_bytes()
FRAMES = 'steadyface_frames_total{transport="video"}'


def lines_of(response):
    assert response.status_code == 200, response.text
    assert response.headers["Content-Type"] == "application/jsonl"
    return [json.loads(line) for line in response.iter_lines()]


def test_an_upload_gives_exactly_the_lines_of_the_command(client):
    command = [sys.executable, "-m", "service.cli", "track", CARPHONE, "--smoothing", "0.2"]
    expected = subprocess.run(command, capture_output=True, check=True).stdout
    assert expected.count(b'"tracked"') > 100
    assert client.post("/v1/videos?smoothing=0.2", content=VIDEO).content == expected
    assert client.post("/v1/videos?smoothing=0.2", files={"any": VIDEO}).content == expected


def test_a_damaged_video_gives_its_results_and_then_a_problem(client, tmp_path):
    write_clip(path := tmp_path / "clip.mkv", [frame(index) for index in range(100)])
    whole = lines_of(client.post("/v1/videos", content=path.read_bytes()))
    half = path.read_bytes()[: path.stat().st_size // 3]
    *results, problem = lines_of(client.post("/v1/videos", content=half))
    assert len(results) > 10
    assert results == whole[: len(results)]
    assert (problem["status"], "damaged" in problem["detail"]) == (400, True)


@pytest.mark.parametrize(
    ("query", "body", "status", "word"),
    [
        ("", b"", 400, "video"),
        ("", VIDEO[:2000], 400, "video"),
        ("?max_faces=0", VIDEO, 422, "max_faces"),
        ("?speed=2", VIDEO, 422, "smoothing"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_gives_no_frame_is_refused_by_its_status(client, query, body, status, word):
    assert_problem(client.post(f"/v1/videos{query}", content=body), status, word)


def test_an_upload_can_open_no_file_and_no_address(client, tmp_path):
    write_clip(path := tmp_path / "secret.ts", [frame()] * 5)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        for body in [
            playlist.format(f"file://{path}"),
            playlist.format(f"http://127.0.0.1:{port}/a.ts"),
            f"ffconcat version 1.0\nfile '{path}'\n",
        ]:
            assert client.post("/v1/videos", content=body).status_code in (400, 415)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_pixels_and_bytes_are_limited(tight_client, tmp_path):
    write_clip(path := tmp_path / "large.mp4", [frame().repeat(2, 0).repeat(2, 1)])
    assert_problem(tight_client.post("/v1/videos", content=path.read_bytes()), 413, "200,000")
    assert_problem(tight_client.post("/v1/videos", content=bytes(1_000_001)), 413, "track")


def test_uploads_are_limited_leave_room_for_sessions_and_end_with_their_callers(slow_server):
    with client_of(slow_server) as client:
        before = metric(client, FRAMES)
        with ExitStack() as callers:
            for _ in range(2):
                size = f"Content-Length: {len(VIDEO)}"
                caller = callers.enter_context(start_request(slow_server, "POST /v1/videos", size))
                caller.sendall(VIDEO)
                assert status_on(caller) == 200
            assert_problem(client.post("/v1/videos", content=VIDEO), 503, "videos")
            assert track(client, new_session(client), 0)["faces"]
        eventually(lambda: metric(client, "steadyface_buffered_bytes") == 0)
        assert metric(client, FRAMES) - before < 120
