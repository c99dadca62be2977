"""2,000 seeded mutations of images, offers and WebSocket messages."""

import json
import random
import re
from collections import Counter

import cv2
import pytest

from benchmarks.load.publisher import Publisher
from tests.service.talk import encoded, exchange, frame, jpeg, new_session, open_stream, track

SMALL = cv2.resize(frame(), (96, 80))
IMAGES = [encoded(SMALL, kind) for kind in (".jpg", ".png", ".webp", ".bmp", ".tiff")]
NUMBERS = [b"-1", b"0", b"4294967296", b"1e999", b"x", b"", b"9" * 400]


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        # Most structure lies near the start.
        at = chance.randrange(min(len(data), chance.choice([32, 256, len(data)])) + 1)
        match chance.randrange(6):
            case 0:
                del data[at:]
            case 1:
                data[at : at + 1] = chance.randbytes(1)
            case 2:
                data[at : at + 4] = chance.choice([b"\xff" * 4, bytes(4), b"\x7f\xff\xff\xff"])
            case 3:
                del data[at : at + chance.randint(1, 40)]
            case 4:
                data[at:at] = data[at : at + chance.randint(1, 200)]
            case _ if numbers := list(re.finditer(rb"\d+", bytes(data))):
                number = chance.choice(numbers)
                data[number.start() : number.end()] = chance.choice(NUMBERS)
    return bytes(data)


def mutated_offer(offer, chance):
    lines = offer.encode().splitlines()
    at = chance.randrange(len(lines))
    lines[at : at + 1] = chance.choice(
        [
            [],
            [lines[at], chance.choice(lines)],
            [mutated(lines[at], chance)],
            [mutated(lines[at], chance)],
        ]
    )
    return b"\r\n".join(lines) + b"\r\n"


class Twins:
    """A session that is sent mutations, and one that is sent only those that were accepted."""

    def __init__(self, client):
        self.client, self.statuses = client, Counter()
        self.session, self.twin = new_session(client), new_session(client)
        self.assert_alike()

    def note(self, status, image=None):
        self.statuses[status] += 1
        assert status < 500
        if status == 200:
            self.client.post(f"{self.twin}/frames?timestamp_ms=0", content=image)
        if self.statuses.total() % 25 == 0:
            self.assert_alike()

    def assert_alike(self):
        assert track(self.client, self.session, 1) == track(self.client, self.twin, 1)


def test_mutated_images(client):
    chance, twins = random.Random(1), Twins(client)
    for _ in range(800):
        image = mutated(chance.choice(IMAGES), chance)
        response = client.post(f"{twins.session}/frames?timestamp_ms=0", content=image)
        twins.note(response.status_code, image)
    assert set(twins.statuses) == {200, 400, 413, 415}


def test_mutated_websocket_messages(server, client):
    chance, twins = random.Random(2), Twins(client)
    facts = json.dumps({"timestamp_ms": 40, "pixels": "bgr", "width": 96, "height": 80}).encode()
    with open_stream(server, twins.session) as stream:
        for _ in range(300):
            image = mutated(chance.choice(IMAGES), chance)
            twins.note(exchange(stream, image, timestamp_ms=0).get("status", 200), image)
            # Whether or not the text is refused, the empty frame that follows it is.
            stream.send(mutated(facts, chance).decode(errors="replace"))
            reply = exchange(stream, b"")
            if "text message" in reply["detail"]:
                assert json.loads(stream.recv(30))["status"] == 400
            twins.note(reply["status"])
        assert exchange(stream, jpeg())["faces"]
    assert {200, 400, 415, 422} <= set(twins.statuses)


@pytest.mark.anyio
async def test_mutated_offers(server, client, clip):
    chance, twins = random.Random(3), Twins(client)
    async with Publisher(clip) as publisher:
        publisher.connection.addTransceiver("audio", "sendonly")
        offer = await publisher.offer()
    for _ in range(600):
        body = mutated_offer(offer, chance)
        headers = {"Content-Type": "application/sdp"}
        response = client.post(f"{twins.session}/webrtc", content=body, headers=headers)
        assert response.status_code < 500, body
        twins.note(response.status_code)
    assert set(twins.statuses) == {201, 400, 422}
    async with Publisher(clip) as publisher:
        await publisher.publish(server.url + twins.session)
        assert (await publisher.wait_for(1))[0]["faces"]
    client.delete(twins.session)
