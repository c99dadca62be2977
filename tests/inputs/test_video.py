"""The one reader of video, on files, uploads and addresses."""

import io
import re
import socket
import threading
import traceback
from contextlib import contextmanager, suppress
from fractions import Fraction

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.media.errors import DecodeError, TooManyPixelsError
from service.media.video import Video, without_password
from tests.inputs.clips import FRAMES, as_hlg, write_video
from tests.inputs.forms import STORED

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
TIMES_MS = list(range(0, 480, 40))


def upload(data, max_pixels=10**6):
    return Video.from_stream(io.BytesIO(data), "the upload", max_pixels=max_pixels)


@pytest.fixture(params=["file", "upload"])
def read(request):
    def read(path):
        is_file = request.param == "file"
        video = Video.from_file(path, max_pixels=10**6) if is_file else upload(path.read_bytes())
        with video:
            return list(video)

    return read


def difference(frames, expected=FRAMES):
    pictures = np.array([frame.decode(colour=True) for frame in frames], float)
    assert {(frame.height, frame.width) for frame in frames} == {pictures.shape[1:3]}
    return np.abs(pictures - expected).mean()


@pytest.mark.parametrize(("stored", "aspect"), [((88, 144), 2), ((176, 72), Fraction(1, 2))])
def test_pixels_are_made_square(read, tmp_path, stored, aspect):
    squeezed = [cv2.resize(frame, stored, interpolation=cv2.INTER_AREA) for frame in FRAMES]
    path = write_video(tmp_path / "wide.mp4", squeezed, sample_aspect_ratio=Fraction(aspect))
    assert difference(read(path)) < 5


def test_pixels_are_made_square_before_the_picture_is_turned(read, tmp_path):
    squeezed = [cv2.resize(STORED[6](frame), (72, 176)) for frame in FRAMES]
    settings = {"shown": (-90, False), "sample_aspect_ratio": Fraction(2)}
    assert difference(read(write_video(tmp_path / "wide.mov", squeezed, **settings))) < 5


def test_b_frames_in_an_avi_are_timed_in_order(read, tmp_path):
    codec = ("libx264", {"crf": "10", "x264-params": "bframes=3:b-adapt=0"})
    frames = read(write_video(tmp_path / "old.avi", codec=codec))
    assert [frame.timestamp_ms for frame in frames] == TIMES_MS
    assert difference(frames) < 3


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [("bare.mjpeg", "mjpeg", "yuvj420p"), ("bare.h264", "libx264", "yuv420p")],
)
def test_a_bare_stream_has_no_made_up_times(read, tmp_path, name, codec, pixels):
    frames = read(write_video(tmp_path / name, codec=(codec, {}), pix_fmt=pixels))
    assert [frame.timestamp_ms for frame in frames] == [None] * len(FRAMES)


def test_pictures_one_after_another_have_no_made_up_times():
    with upload(b"".join(cv2.imencode(".png", frame)[1] for frame in FRAMES)) as video:
        assert [frame.timestamp_ms for frame in video] == [None] * len(FRAMES)


def test_hdr_looks_as_it_would_on_an_ordinary_screen(tmp_path):
    tags = {"color_trc": 18, "color_primaries": 9}  # HLG and BT.2020
    path = write_video(
        tmp_path / "hdr.mov", list(map(as_hlg, FRAMES)), pix_fmt="yuv420p10le", **tags
    )
    with upload(path.read_bytes()) as video:
        assert difference(list(video)) < 6


def test_a_video_cut_short_gives_its_frames_and_then_an_error(tmp_path):
    data = write_video(tmp_path / "clip.mp4", options={"movflags": "faststart"}).read_bytes()
    frames = []
    with upload(data[: len(data) // 2]) as video, pytest.raises(DecodeError, match="truncated"):
        frames.extend(video)
    assert 4 <= len(frames) <= 6
    assert difference(frames[:4], FRAMES[:4]) < 3


@pytest.fixture(scope="module")
def small_clips(tmp_path_factory):
    folder, frames = tmp_path_factory.mktemp("clips"), [each[:32, :48] for each in FRAMES]
    names = ["a.mp4", "a.mkv", "a.avi", "a.ts"]
    return [
        write_video(folder / name, frames, codec=("libx264", {})).read_bytes() for name in names
    ]


@quick
@given(st.integers(0, 3), st.randoms(use_true_random=True), st.integers(1, 30))
def test_damage_gives_frames_or_a_decode_error(small_clips, which, random, changes):
    data = bytearray(small_clips[which])
    for _ in range(changes):
        data[random.randrange(len(data))] = random.randrange(256)
    with suppress(DecodeError), upload(bytes(data)) as video:
        for frame in video:
            assert frame.decode(colour=False).shape[:2] == (frame.height, frame.width)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.ts", "clip.h264"])
def test_a_video_of_too_many_pixels_is_refused(tmp_path, name):
    data = write_video(tmp_path / name).read_bytes()
    with pytest.raises(TooManyPixelsError, match="limit is 20,000"), upload(data, 20_000) as video:
        next(iter(video))


def test_stretching_counts_against_the_pixel_limit(tmp_path):
    data = write_video(tmp_path / "clip.mp4", sample_aspect_ratio=Fraction(100)).read_bytes()
    with pytest.raises(TooManyPixelsError, match="17600x144"), upload(data) as video:
        next(iter(video))


@contextmanager
def listener(reply=b""):
    """A port on loopback that gives each caller this reply, and the requests that it has had."""
    requests = []

    def serve():
        with suppress(OSError):
            while True:
                with server.accept()[0] as caller:
                    requests.append(caller.recv(4096))
                    caller.sendall(reply)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield server.getsockname()[1], requests
        server.shutdown(socket.SHUT_RDWR)


PLAYLIST = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile clip.ts\n",
        PLAYLIST.format("clip.ts"),
        PLAYLIST.format("http://127.0.0.1:PORT/clip.ts"),
    ],
)
def test_an_upload_opens_no_other_file_or_address(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "clip.ts")
    with listener() as (port, requests), pytest.raises(DecodeError, match="the upload"):
        upload(text.replace("PORT", str(port)).encode())
    assert not requests


@pytest.mark.parametrize(
    ("scheme", "reply"),
    [
        ("rtsp", b"RTSP/1.0 401 Unauthorized\r\nCSeq: 1\r\n\r\n"),
        ("http", b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n"),
    ],
)
def test_a_refusal_names_the_address_but_not_the_password(scheme, reply):
    password = "hunter" + "2"
    with listener(reply) as (port, _), pytest.raises(DecodeError) as refusal:
        Video.from_url(f"{scheme}://ann:{password}@127.0.0.1:{port}/door", max_pixels=10**6)
    assert re.match(rf"{scheme}://ann@127.0.0.1:{port}/door .*401", str(refusal.value))
    assert password not in "".join(traceback.format_exception(refusal.value))


def test_a_failed_handshake_is_named():
    with listener(b"no TLS here") as (port, _), pytest.raises(DecodeError, match="SSL_CERT_FILE"):
        Video.from_url(f"rtsps://127.0.0.1:{port}/door", max_pixels=10**6)


@quick
@given(st.text("@:/?#%& \nZ", min_size=1))
def test_no_password_is_shown_however_it_is_spelt(password):
    assert without_password(f"rtsp://ann:{password}@cam:554/1") == "rtsp://ann@cam:554/1"


def test_a_password_among_the_parameters_is_not_shown():
    url = "rtsp://cam:554/user=ann&password={}&channel=1"
    assert without_password(url.format("hunter2")) == url.format("***")
