import asyncio

import psutil
import pytest

from benchmarks.load.publisher import Publisher
from tests.servers import eventually, running_server
from tests.service.talk import client_of, errors_of, metric, new_session

CONNECTIONS, BATCH, AT_ONCE = 200, 100, 10


async def connect_and_leave(server, session, clip, way):
    async with Publisher(clip) as publisher:
        if way == "abandoned":
            offer = await publisher.offer()
            with client_of(server) as client:
                headers = {"Content-Type": "application/sdp"}
                client.post(f"{session}/webrtc", content=offer, headers=headers).raise_for_status()
            return
        (await publisher.publish(server.url + session)).raise_for_status()
        await publisher.wait_for(1, timeout_s=60)
        if way == "killed":  # the socket goes without a word
            await publisher.connection.sctp.transport.transport.stop()


@pytest.mark.anyio
async def test_connections_leave_nothing_behind_however_they_end(clip):
    flags = ["--webrtc-timeout-s", "3", "--max-webrtc", "200"]
    with running_server(*flags) as server, client_of(server) as client:
        process, turns = psutil.Process(server.process.pid), asyncio.Semaphore(AT_ONCE)

        async def visit(session, index):
            async with turns:
                way = ("closed", "abandoned", "killed")[index % 3]
                await connect_and_leave(server, session, clip, way)

        async def churn(count):
            sessions = [new_session(client) for _ in range(count)]
            await asyncio.gather(*map(visit, sessions, range(count)))
            eventually(lambda: metric(client, 'steadyface_streams{kind="webrtc"}') == 0)
            for session in sessions:
                client.delete(session)

        def held():
            return metric(client, "steadyface_tasks"), process.num_fds(), process.num_threads()

        at_start = held()
        await churn(BATCH)  # the allocator keeps its peak, so memory is compared from here
        memory_mb = server.resident_mb
        for _ in range(CONNECTIONS // BATCH):
            await churn(BATCH)
        eventually(lambda: held() == at_start)
        print(f"resident: {memory_mb:.0f} MB, then {server.resident_mb:.0f} MB; {held()}")
        assert server.resident_mb < memory_mb + 25
        assert not errors_of(server)
