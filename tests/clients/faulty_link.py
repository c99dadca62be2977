"""A proxy before a real server, which fails as networks and busy servers do."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx

LOSE_REPLY = "lose the reply"


@contextmanager
def faulty_link(server):
    """Each request takes the next of `.faults`: LOSE_REPLY, or a status with its headers."""
    link = SimpleNamespace(faults=[], times=[])

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            link.times.append(time.monotonic())
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            fault = link.faults.pop(0) if link.faults else None
            if fault in (None, LOSE_REPLY):
                reply = upstream.request(
                    self.command, self.path, content=body, headers=dict(self.headers)
                )
            else:
                reply = httpx.Response(fault[0], headers=fault[1], html="<h1>No</h1>")
            if fault != LOSE_REPLY:
                self.send_response_only(reply.status_code)
                for header in reply.headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply.content)

        do_GET = do_PUT = do_POST = do_DELETE = relay  # noqa: N815

    with (
        httpx.Client(base_url=server.url) as upstream,
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy,
    ):
        link.url = f"http://127.0.0.1:{proxy.server_port}"
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield link
        finally:
            proxy.shutdown()
