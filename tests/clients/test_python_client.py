"""Every test runs on both clients."""

import asyncio
import inspect
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import cv2
import numpy as np
import pytest
from anyio.from_thread import start_blocking_portal
from steadyface_client import (
    AccessError,
    AsyncClient,
    AsyncSession,
    Client,
    RequestError,
    Session,
    SessionExpiredError,
    UnavailableError,
)

from benchmarks.load.cameras import running_camera, write_clip
from tests.clients.faulty_link import LOSE_REPLY, faulty_link
from tests.samples import CARPHONE, HOPPER, frames_of
from tests.servers import eventually, free_port, need, running_server
from tracker import Tracker

FRAME = frames_of(CARPHONE)[0]


class Awaited:
    """An async client or session behind the blocking one's interface."""

    def __init__(self, portal, target):
        self._portal, self._target = portal, target

    def __getattr__(self, name):
        member = getattr(self._target, name)
        return (lambda *a, **k: self._finish(member(*a, **k))) if callable(member) else member

    def __enter__(self):
        return self.__getattr__("__aenter__")()

    def __exit__(self, *details):
        self.__getattr__("__aexit__")(*details)

    def _finish(self, value):
        if inspect.isasyncgen(value):
            return iter(lambda: self._finish(anext(value, None)), None)
        if inspect.isawaitable(value):
            value = self._portal.call(asyncio.wait_for, value, 60)
        is_ours = isinstance(value, AsyncClient | AsyncSession)
        return Awaited(self._portal, value) if is_ours else value


@pytest.fixture(params=["blocking", "async"])
def connect(request):
    with start_blocking_portal() as portal, ExitStack() as clients:

        def connect(*arguments, **keywords):
            if request.param == "blocking":
                return clients.enter_context(Client(*arguments, **keywords))
            return clients.enter_context(Awaited(portal, AsyncClient(*arguments, **keywords)))

        yield connect


@pytest.fixture
def client(connect, server, key):
    return connect(server.url, key)


@pytest.fixture(scope="module")
def camera_server(tmp_path_factory):
    need("mediamtx"), need("ffmpeg")
    clip, port = tmp_path_factory.mktemp("camera") / "clip.mp4", free_port()
    write_clip(clip, frames_of(CARPHONE))
    with (
        running_camera(clip, port) as url,
        running_server("--allowed-sources", f"127.0.0.1:{port}") as server,
    ):
        yield server, url


@pytest.fixture
def link(server):
    with faulty_link(server) as link:
        yield link


def test_arrays_give_the_results_of_the_python_call(client):
    tracker = Tracker()
    with client.session() as session:
        for index, frame in enumerate(frames_of(CARPHONE)[:10]):
            result = session.track(frame, timestamp_ms=40 * index)
            (face,), (expected,) = result.faces, tracker.update(frame, 40 * index).faces
            assert (result.frame, result.timestamp_ms, result.width) == (index, 40 * index, 176)
            assert np.allclose(face.landmarks, expected.landmarks, atol=0.02)
            assert face.pose.yaw == pytest.approx(expected.pose.yaw, abs=0.02)
            assert face.box.height == pytest.approx(expected.box.height, abs=0.02)
        assert session.info().result == result


def test_a_video_gives_a_result_for_each_frame_and_raises_where_it_is_damaged(client, tmp_path):
    write_clip(path := tmp_path / "clip.mkv", frames_of(CARPHONE))
    results = list(client.track_video(path, min_face_px=30))
    assert [result.frame for result in results] == list(range(120))
    assert results[-1].faces[0].id == 1
    damaged = client.track_video(path.read_bytes()[: path.stat().st_size // 3], min_face_px=30)
    assert next(damaged) == results[0]
    with pytest.raises(RequestError, match="damaged"):
        list(damaged)


def test_a_session_reads_a_camera(connect, camera_server):
    server, url = camera_server
    with connect(server.url).session() as session:
        with pytest.raises(AccessError, match="STEADYFACE_ALLOWED_SOURCES"):
            session.connect_source(f"rtsp://127.0.0.1:{server.port}/")
        assert session.connect_source(url).state == "connecting"
        assert eventually(lambda: session.info().result, 60).faces
        assert session.source().state == "live"
        session.disconnect_source()
        with pytest.raises(RequestError, match="no camera"):
            session.source()


def test_every_kind_of_frame(client):
    bgr = cv2.imread(str(HOPPER))
    kinds = [
        (HOPPER, None),
        (str(HOPPER), None),
        (memoryview(HOPPER.read_bytes()), None),
        (cv2.imencode(".png", bgr)[1], None),
        (np.asfortranarray(bgr), None),
        (bgr[..., ::-1], "rgb"),
        (cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), None),
        (cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420), "i420"),
    ]
    expected = client.find_faces(bgr).faces[0].landmarks
    for frame, pixels in kinds:
        result = client.find_faces(frame, pixels=pixels)
        assert (result.height, result.width) == bgr.shape[:2]
        assert np.allclose(result.faces[0].landmarks, expected, atol=1.5)


def test_a_bad_frame_is_explained_and_the_session_goes_on(client):
    with client.session() as session:
        for frame, error, message in [
            (b"{}", RequestError, "JSON"),
            (FRAME / 255, TypeError, "uint8"),
            (np.zeros((9, 9, 4), np.uint8), ValueError, r"\(9, 9, 4\)"),
            (None, TypeError, "got NoneType"),
            ("missing.jpg", FileNotFoundError, r"missing\.jpg"),
        ]:
            with pytest.raises(error, match=message):
                session.track(frame)
        with pytest.raises(RequestError, match="max_faces"):
            session.configure(max_faces=0)
        assert session.track(FRAME).frame == 0


def test_options_and_following(client):
    with client.session("door-camera", max_faces=2, smoothing=0) as session:
        pair = np.hstack([FRAME, FRAME])
        right = max(session.track(pair).faces, key=lambda face: face.box.x)
        session.configure(max_faces=1)
        session.follow(right.box)
        assert [face.box.x > 176 for face in session.track(pair).faces] == [True]
        (listed,) = client.sessions()
        assert (listed.id, listed.options["smoothing"]) == ("door-camera", 0)
    assert client.sessions() == []


def test_a_token_opens_its_session_alone(client, connect, server):
    with client.session() as session:
        guest = connect(server.url, session.token)
        with guest.attach(session.id) as attached:
            attached.track(FRAME)
        assert session.info().counters["frames"] == 1
        assert session.token not in repr(session)
        with pytest.raises(AccessError, match="needs a key"):
            guest.session()


def test_an_ended_session_is_a_clear_error(client):
    with client.session("gone") as session:
        client.attach("gone").delete()
        with pytest.raises(SessionExpiredError, match="'gone' has expired"):
            session.track(FRAME)
        with pytest.raises(SessionExpiredError):
            next(session.events())


def test_events_go_on_until_the_session_ends(client):
    with ThreadPoolExecutor() as threads, client.session() as session:
        events = session.events()
        first, sent = threads.submit(next, events), []
        while not first.done():
            sent.append(session.track(FRAME))
        sent.append(session.track(FRAME))
        session.delete()
        assert [first.result(), *events] == sent[first.result().frame :]


def test_a_lost_reply_makes_no_second_session_or_frame(connect, link, key):
    client = connect(link.url, key)
    link.faults += [LOSE_REPLY, None, LOSE_REPLY, LOSE_REPLY]
    with client.session() as session:
        assert [session.track(FRAME).frame for _ in range(2)] == [0, 1]
        assert [each.counters["frames"] for each in client.sessions()] == [2]
        link.faults.append(LOSE_REPLY)
    assert len(link.times) == 9


def test_retry_after_is_heeded(connect, link, key):
    link.faults += [(502, {}), (429, {"Retry-After": "1"})]
    connect(link.url, key).sessions()
    assert link.times[2] - link.times[1] >= 1


def test_retries_end(connect, link, key):
    client = connect(link.url, key, retry_for_s=0.3)
    link.faults += [(503, {"Retry-After": "3600"}), (500, {})] + [(503, {})] * 100
    for status in (503, 500):
        with pytest.raises(UnavailableError, match=f"answered {status}"):
            client.sessions()
    assert len(link.times) == 2
    with pytest.raises(UnavailableError):
        client.sessions()
    assert 3 <= len(link.times) < 10


def test_an_address_that_never_answered_is_not_retried(connect):
    started = time.monotonic()
    with pytest.raises(UnavailableError, match="check the URL"):
        connect(f"http://127.0.0.1:{free_port()}", retry_for_s=40).sessions()
    assert time.monotonic() - started < 30


def test_a_call_waits_out_a_restart():
    with ThreadPoolExecutor() as threads:
        with running_server() as server:
            client = Client(server.url, retry_for_s=120)
            session = client.session()
        call = threads.submit(session.track, FRAME)
        with client, running_server(port=server.port), pytest.raises(SessionExpiredError):
            call.result()


@pytest.mark.parametrize(("blocking", "twin"), [(Client, AsyncClient), (Session, AsyncSession)])
def test_both_clients_take_the_same_arguments(blocking, twin):
    def methods(kind):
        return {
            name: [(p.name, p.default) for p in inspect.signature(method).parameters.values()]
            for name, method in inspect.getmembers(kind, inspect.isfunction)
            if "enter" not in name and "exit" not in name
        }

    assert methods(blocking) == methods(twin)


def test_it_needs_neither_numpy_nor_the_service():
    code = (
        "import sys, steadyface_client; assert not {'numpy', 'cv2', 'tracker'} & set(sys.modules)"
    )
    folder = inspect.getfile(Client).rpartition("steadyface_client")[0]
    subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)
