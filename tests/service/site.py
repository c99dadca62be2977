"""Two real replicas and a real Redis, and the ways in which tests break them."""

import select
import socket
import socketserver
import threading
from contextlib import ExitStack, contextmanager, suppress

from redis import Redis

from tests.servers import eventually, free_port, running_redis, running_server
from tests.service.talk import client_of, errors_of

KEY = "replica-key"


class Site(ExitStack):
    """`a` and `b` are clients of the replicas, and each has its replica as `server`."""

    def __init__(self, folder, *flags):
        super().__init__()
        self.port, self._folder, self._flags = free_port(), folder, flags

    def start(self):
        self.start_redis()
        self.redis = self.enter_context(Redis("127.0.0.1", self.port))
        self.a, self.b = (self.enter_context(self.replica()) for _ in "ab")

    def start_redis(self, from_dump=False):
        if not from_dump:
            (self._folder / "dump.rdb").unlink(missing_ok=True)
        self.process = self.enter_context(running_redis(self.port, dumps=self._folder))

    def kill_redis(self):
        self.process.kill()
        self.process.wait()

    def restart(self, client):
        client.server.process.kill()
        setattr(self, "a" if client is self.a else "b", self.enter_context(self.replica()))

    def settle(self, clients=None):
        """Until each replica has noticed any fault, and is in touch with Redis again."""
        clients = clients or (self.a, self.b)
        eventually(
            lambda: (
                sum("P" in each["flags"] for each in self.redis.client_list()) >= len(clients)
                and all(client.get("/v1/sessions").is_success for client in clients)
            )
        )

    @contextmanager
    def replica(self, *flags, port=None, database=0):
        url = f"redis://127.0.0.1:{port or self.port}/{database}"
        env = {"STEADYFACE_REDIS_URL": url, "STEADYFACE_API_KEYS": KEY}
        with (
            running_server("--drain-s", "0", *self._flags, *flags, env=env) as server,
            client_of(server, KEY) as client,
        ):
            client.server = server
            yield client
            assert not errors_of(server)


@contextmanager
def forwarder(target):
    """A `port` whose new connections lead to the port `target`, as a service's name would."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(("127.0.0.1", server.target)) as far:
                other = {far: self.request, self.request: far}
                while data := (end := select.select(other, [], [])[0][0]).recv(65536):
                    other[end].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.port, server.target = True, server.server_address[1], target
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
