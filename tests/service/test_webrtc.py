import asyncio
import itertools
import os
import re
import socket
import subprocess

import aioice
import cv2
import numpy as np
import pytest
from aiortc import AudioStreamTrack
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.testclient import TestClient

from benchmarks.load.keyframes import whip_command, write_large_keyframes
from benchmarks.load.publisher import Clip, Publisher, encode
from service.app import create_app
from service.sessions.budget import Budget, Share
from service.settings import Settings
from service.webrtc.descriptions import checked_offer
from service.webrtc.losses import Losses
from service.webrtc.video import LiveVideo
from tests.servers import eventually, need, running_server
from tests.service.talk import (
    ALICE,
    assert_problem,
    bearer,
    client_of,
    frame,
    metric,
    new_session,
    open_events,
)
from tracker import find_faces

pytestmark = pytest.mark.anyio

SDP = {"Content-Type": "application/sdp"}
CONNECTIONS = 'steadyface_streams{kind="webrtc"}'


@pytest.fixture
async def offer(clip):
    async with Publisher(clip) as publisher:
        return await publisher.offer()


async def wait_until_closed(publisher):
    async with asyncio.timeout(20):
        while publisher.connection.connectionState != "closed":
            await asyncio.sleep(0.02)


@pytest.mark.parametrize("codec", ["VP8", "H264"])
async def test_results_return_with_points_on_the_face_and_the_rtp_clock(server, client, codec):
    session = new_session(client)
    async with Publisher(encode([frame(index) for index in range(30)], codec)) as publisher:
        publisher.connection.addTransceiver(AudioStreamTrack(), "sendonly")
        with open_events(client, session) as events:
            response = await publisher.publish(server.url + session)
            assert response.status_code == 201
            assert response.headers["Content-Type"] == "application/sdp"
            assert set(re.findall(r"(\S+) \d+ typ host", response.text)) == {"127.0.0.1"}
            first, *_, last = (await publisher.wait_for(10))[:10]
            assert next(events)["faces"][0]["id"] == last["faces"][0]["id"]
        ticks = (last["rtp_timestamp"] - first["rtp_timestamp"]) % 2**32
        assert last["timestamp_ms"] - first["timestamp_ms"] == pytest.approx(ticks / 90)
        (face,) = find_faces(frame(round(last["timestamp_ms"] * 0.03) % 30))
        assert np.abs(last["faces"][0]["landmarks"] - face.landmarks).mean() < 3

        assert client.get(response.headers["Location"]).status_code == 204
        assert client.delete(response.headers["Location"]).status_code == 200
        await wait_until_closed(publisher)
        for method in ("GET", "DELETE"):
            assert_problem(client.request(method, response.headers["Location"]), 404, "closed")
        assert client.get(session).json()["counters"]["frames"] >= 10


async def test_a_slow_tracker_gets_the_newest_frame_and_the_rest_are_counted(slow_server, clip):
    with client_of(slow_server) as client:
        session = new_session(client)
        async with Publisher(clip) as publisher:
            await publisher.publish(slow_server.url + session)
            last = (await publisher.wait_for(10))[-1]
        passed_over = round(last["timestamp_ms"] * 0.03) - last["frame"]
        assert passed_over >= last["frame"]  # one frame in three can be tracked
        assert client.get(session).json()["counters"]["dropped"] >= passed_over


async def test_a_new_offer_replaces_the_publisher_and_deletion_ends_it(
    server, client, session, clip
):
    async with Publisher(clip) as old, Publisher(clip) as new:
        location = (await old.publish(server.url + session)).headers["Location"]
        assert_problem(client.post(f"{session}/webrtc", content="v=0", headers=SDP), 400)
        await old.wait_for(5)
        await new.publish(server.url + session)
        await new.wait_for(2)
        await wait_until_closed(old)
        assert old.messages[-1]["status"] == 409
        assert "another publisher" in old.messages[-1]["detail"]
        assert_problem(client.get(location), 404, "another publisher")
        client.delete(session)
        await wait_until_closed(new)


@pytest.mark.parametrize(
    ("pattern", "replacement", "status", "word"),
    [
        ("(?s).*", "", 400, "offer"),
        ("(?s).*", '{"sdp": "v=0"}', 400, "offer"),
        ("a=fingerprint.*\n", "", 400, "fingerprint"),
        ("a=ice-pwd.*\n", "", 400, "ICE"),
        ("VP8", "AV1", 422, "baseline"),
        ("m=video", "m=audio", 422, "one video track"),
        ("a=sendonly", "a=recvonly", 422, "sendonly"),
        ("a=group:BUNDLE.*\n", "", 422, "BUNDLE"),
        ("s=-", "s=" + "x" * 64_000, 413, "limit"),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_an_offer_that_cannot_be_served_is_told_why(
    client, session, offer, pattern, replacement, status, word
):
    body = re.sub(pattern, replacement, offer)
    assert_problem(client.post(f"{session}/webrtc", content=body, headers=SDP), status, word)
    eventually(lambda: metric(client, CONNECTIONS) == 0)


async def test_an_offer_needs_its_content_type(client, session, offer):
    assert_problem(client.post(f"{session}/webrtc", content=offer), 415, "application/sdp")


async def test_abandoned_offers_hold_their_slots_only_until_the_deadline(tight_client, offer):
    def send(session):
        return tight_client.post(f"{session}/webrtc", content=offer, headers=SDP)

    sessions = [new_session(tight_client) for _ in range(3)]
    assert [send(session).status_code for session in sessions[:2]] == [201, 201]
    assert_problem(send(sessions[2]), 503, "WebSocket")
    eventually(lambda: metric(tight_client, CONNECTIONS) == 0)
    assert send(new_session(tight_client)).status_code == 201


async def test_the_server_sends_nothing_to_an_address_that_an_offer_names(client, session, offer):
    with socket.socket(type=socket.SOCK_DGRAM) as named:
        named.bind(("127.0.0.1", 0))
        named.settimeout(0.5)
        body = re.sub(r"\d+ typ host", f"{named.getsockname()[1]} typ host", offer)
        assert client.post(f"{session}/webrtc", content=body, headers=SDP).status_code == 201
        with pytest.raises(TimeoutError):
            named.recv(1)
    client.delete(session)


@pytest.mark.parametrize(
    ("address", "is_kept"),
    [("1.2.3.4", True), ("10.0.0.1", False), ("127.0.0.1", False), ("a.local", False)],
)
async def test_for_stun_and_turn_only_public_candidates_are_kept(offer, address, is_kept):
    body = re.sub(r"127.0.0.1( \d+ typ)", rf"{address}\1", offer).encode()
    assert ("a=candidate" in checked_offer(body, keep_public_candidates=True)) == is_kept


@pytest.mark.parametrize("codec", ["VP8", "H264"])
async def test_video_over_the_pixel_limit_is_not_decoded(tight_server, tight_client, codec):
    async with Publisher(encode([cv2.resize(frame(), (640, 480))] * 2, codec)) as publisher:
        session = new_session(tight_client)  # only now, since it expires in seconds
        assert (await publisher.publish(tight_server.url + session)).status_code == 201
        assert "200,000 pixels" in (await publisher.wait_for(1))[0]["detail"]
    assert tight_client.get(session).json()["counters"]["frames"] == 0


async def test_the_size_may_change_and_a_damaged_frame_is_survived(server, session, clip):
    smaller = encode([cv2.resize(frame(index), None, fx=0.75, fy=0.75) for index in range(5, 15)])
    packets = [*clip.packets[:5], b"\x01\xff\xff\xff", *smaller.packets]
    async with Publisher(Clip("VP8", packets)) as publisher:
        await publisher.publish(server.url + session)
        results = [each for each in await publisher.wait_for(20) if "faces" in each]
    assert {result["width"] for result in results} == {352, 264}
    assert all(result["faces"] for result in results)


async def test_one_port_and_an_announced_address_are_used_and_freed(clip, offer):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    env = {"STEADYFACE_UDP_PORTS": str(port), "STEADYFACE_ANNOUNCED_ADDRESS": "127.0.0.1"}
    with running_server(env=env) as server, client_of(server) as client:
        first, second = new_session(client), new_session(client)
        async with Publisher(clip) as publisher:
            answer = (await publisher.publish(server.url + first)).text
            assert set(re.findall(r"(\S+ \d+) typ host", answer)) == {f"127.0.0.1 {port}"}
            await publisher.wait_for(1)
            refusal = client.post(f"{second}/webrtc", content=offer, headers=SDP)
            assert_problem(refusal, 503, "STEADYFACE_UDP_PORTS")
            assert client.post(f"{first}/webrtc", content=offer, headers=SDP).status_code == 201


async def test_a_publisher_that_lost_its_keyframe_may_wait_for_the_next_and_is_counted(
    tight_server, tight_client
):
    clip = encode([frame(index) for index in range(70)])
    session = new_session(tight_client)  # only now, or it could expire while the clip is encoded
    async with Publisher(Clip("VP8", clip.packets[1:])) as publisher:  # 2 s, of 1.5 s allowed
        await publisher.publish(tight_server.url + session)
        assert (await publisher.wait_for(3))[0]["faces"]
    assert tight_client.get(session).json()["counters"]["dropped"] >= 59


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.lists(st.booleans(), min_size=1, max_size=4), max_size=30), st.integers(0, 65535)
)
def test_every_frame_is_either_received_or_counted_as_lost(arrivals, first_number):
    frames = [[True], [True], *arrivals, [True]]
    losses, numbers = Losses(), itertools.count(first_number)
    for index, packets in enumerate(frames):
        for arrives, number in zip(packets, numbers, strict=False):
            if arrives:
                losses.add_packet(number % 2**16, (2**32 - 9000 + 3000 * index) % 2**32)
        losses.received += all(packets)
    assert losses.take() == sum(not all(packets) for packets in frames)
    assert losses.take() == 0


async def test_decoders_draw_on_the_memory_for_decoding_and_give_it_back():
    flags = ["--max-megapixels", "1", "--max-decode-mb", "40"]
    clip = encode([cv2.resize(frame(), (1280, 720))] * 5, "H264", refs="6")  # 20 MB, of 30
    with running_server(*flags) as server, client_of(server) as client:
        async with Publisher(clip) as second:
            async with Publisher(clip) as first:
                await first.publish(server.url + new_session(client))
                assert (await first.wait_for(1))[0]["faces"]
                await second.publish(server.url + new_session(client))
                refusals = await second.wait_for(5)
                assert any("decoders" in each["detail"] for each in refusals)
            async with asyncio.timeout(20):
                while "faces" not in second.messages[-1]:
                    await asyncio.sleep(0.02)


def test_options_tells_the_content_type_and_to_users_the_ice_servers():
    servers = ["stun:127.0.0.1:9", "turn:127.0.0.1:9"]  # never called, since no offer is sent
    given = Settings(api_keys=ALICE, ice_servers=servers, turn_username="me", turn_password='a"b')
    with TestClient(create_app(given)) as client:
        endpoint = (
            client.post("/v1/sessions", headers=bearer(ALICE)).headers["Location"] + "/webrtc"
        )
        known, unknown = client.options(endpoint, headers=bearer(ALICE)), client.options(endpoint)
    for response in (known, unknown):
        assert (response.status_code, response.headers["Accept-Post"]) == (200, "application/sdp")
    assert "Link" not in unknown.headers
    assert known.headers.get_list("Link") == [
        '<stun:127.0.0.1:9>; rel="ice-server"',
        r'<turn:127.0.0.1:9>; rel="ice-server"; username="me"; credential="a\"b"',
    ]


def test_large_keyframes_from_ffmpeg_arrive(server, client, tmp_path):
    ffmpeg = need(os.environ.get("WHIP_FFMPEG"), "WHIP_FFMPEG names no ffmpeg with a whip muxer")
    path, session = tmp_path / "clip.mp4", new_session(client, min_face_px=200)
    assert min(write_large_keyframes(path, [frame()] * 2, fps=4, keyframe_every=1)) > 600_000
    command = whip_command(ffmpeg, path, server.url + session, "-stream_loop", "-1")
    with subprocess.Popen(command) as publisher:
        try:
            eventually(lambda: client.get(session).json()["counters"]["frames"] >= 4, 60)
        finally:
            publisher.kill()
    assert client.get(session).json()["result"]["height"] == 1080
    client.delete(session)


async def test_the_first_dtls_datagram_is_sent_twice_for_ffmpeg_s_sake(
    server, session, clip, monkeypatch
):
    receive, datagrams = aioice.Connection.recv, []

    async def record(connection):
        datagrams.append(await receive(connection))
        return datagrams[-1]

    monkeypatch.setattr(aioice.Connection, "recv", record)
    async with Publisher(clip) as publisher:
        await publisher.publish(server.url + session)
        await publisher.wait_for(1)
    assert datagrams[0] == datagrams[1]


def live_video():
    return LiveVideo(10**6, Share(Budget(10**9, "tests"), "full", 503))


def test_the_clock_runs_on_through_a_wrap_and_steps_back_by_little(clip):
    video, timestamps_ms = live_video(), []
    for data, rtp_timestamp in zip(clip.packets, [2**32 - 900, 900, 450, 1800], strict=False):
        video.add("VP8", data, rtp_timestamp)
        video.decode(colour=False)
        timestamps_ms.append(video.timestamp_ms)
    assert timestamps_ms == [0, 20, 15, 30]


@pytest.mark.parametrize(("count", "size"), [(61, 1), (2, 5_000_000)])
def test_the_backlog_is_bounded(count, size):
    video = live_video()
    for _ in range(count):
        assert not video.needs_keyframe
        video.add("VP8", bytes(size), 0)
    assert (video.has_backlog, video.needs_keyframe, video.take_skipped()) == (False, True, count)
