import json

import cv2
import pytest
from websockets.exceptions import ConnectionClosed

from tests.servers import eventually
from tests.service.talk import (
    assert_problem,
    client_of,
    close_code,
    exchange,
    frame,
    jpeg,
    metric,
    new_session,
    open_events,
    open_stream,
    start_request,
    track,
)


def test_messages_sent_without_waiting_get_one_reply_each_in_order(server, session):
    with open_stream(server, session) as stream:
        for index in range(20):
            stream.send(json.dumps({"timestamp_ms": 1000 + index}))
            stream.send(b"junk" if index == 7 else jpeg(index))
        replies = [json.loads(stream.recv(20)) for _ in range(20)]
    assert replies.pop(7)["status"] == 415
    assert [each["timestamp_ms"] - 1000 for each in replies] == [*range(7), *range(8, 20)]


def test_a_text_message_describes_one_frame_only(server, session):
    grey = cv2.cvtColor(frame(), cv2.COLOR_BGR2GRAY)
    layout = {"pixels": "gray", "width": grey.shape[1], "height": grey.shape[0]}
    with open_stream(server, session) as stream:
        assert exchange(stream, grey.tobytes(), timestamp_ms=500, **layout)["faces"]
        assert exchange(stream, jpeg())["timestamp_ms"] > 500


@pytest.mark.parametrize("text", ["hello", "", "[]", '{"timestamp_ms": "5"}', '{"a": 1}'])
def test_a_bad_text_message_gets_a_problem_and_the_stream_lives_on(server, session, text):
    with open_stream(server, session) as stream:
        assert "binary messages" in exchange(stream, text)["detail"]
        assert exchange(stream, jpeg())["frame"] == 0


def test_streams_end_with_their_session(server, client, session):
    with open_stream(server, session) as stream, open_events(client, session) as events:
        result = exchange(stream, jpeg())
        client.delete(session)
        assert close_code(stream) == 4404
        assert list(events) == [result]
    with open_stream(server, session) as stream:
        assert close_code(stream) == 4404
    assert_problem(client.get(f"{session}/events"), 404)


def test_two_sources_share_one_tracker_and_every_subscriber_sees_both(server, client, session):
    with (
        open_events(client, session) as first,
        open_events(client, session) as second,
        open_stream(server, session) as stream,
    ):
        results = [track(client, session, 0), exchange(stream, jpeg(1)), track(client, session, 2)]
        assert [result["frame"] for result in results] == [0, 1, 2]
        assert [next(first) for _ in results] == [next(second) for _ in results] == results


def test_streams_are_limited_and_leave_nothing_behind(tight_server, tight_client):
    session = new_session(tight_client)
    with (
        open_events(tight_client, session),
        open_events(tight_client, session),
        open_events(tight_client, session),
    ):
        assert_problem(tight_client.get(f"{session}/events"), 503, "streams")
        with open_stream(tight_server, session) as stream:
            assert close_code(stream) == 1013
    eventually(lambda: metric(tight_client, 'steadyface_streams{kind="events"}') == 0)


def test_a_message_over_the_limit_closes_the_stream_alone(tight_server, tight_client):
    session = new_session(tight_client)
    with open_stream(tight_server, session) as stream, pytest.raises(ConnectionClosed):
        exchange(stream, bytes(1_000_001))
    assert track(tight_client, session, 0)["frame"] == 0
    eventually(lambda: metric(tight_client, "steadyface_buffered_bytes") == 0)


def test_a_subscriber_that_reads_nothing_holds_nobody_up_and_is_cut_off(tight_server, tight_client):
    session = new_session(tight_client)
    subscribers = 'steadyface_streams{kind="events"}'

    def feed_until_cut_off():
        assert all(exchange(stream, jpeg(index % 2))["faces"] for index in range(100))
        return metric(tight_client, subscribers) == 0

    with (
        start_request(tight_server, f"GET {session}/events", receive_buffer=1024),
        open_stream(tight_server, session) as stream,
    ):
        eventually(lambda: metric(tight_client, subscribers) == 1)
        eventually(feed_until_cut_off, timeout_s=90)


def test_a_message_that_never_ends_is_cut_off(tight_server, tight_client):
    with open_stream(tight_server, new_session(tight_client)) as stream:
        stream.socket.sendall(b"\x82\xfe\xff\xff\0\0\0\0" + bytes(1000))  # of 65,535 bytes
        assert close_code(stream) == 1008


def test_a_message_counts_against_memory_while_it_waits_unread(slow_server):
    with client_of(slow_server) as client, open_stream(slow_server, new_session(client)) as stream:
        for _ in range(8):
            stream.send(jpeg())
        eventually(lambda: metric(client, "steadyface_buffered_bytes") >= 2 * len(jpeg()))
        assert all(json.loads(stream.recv(20))["faces"] for _ in range(8))
        assert metric(client, "steadyface_buffered_bytes") == 0
