"""HAProxy with the shipped configuration, Redis and replicas, all on loopback."""

import os
import socketserver
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import dns.message
import dns.rdatatype
import dns.rrset
import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.servers import eventually, free_port, need, running_redis, running_server

KEY = "a-key-for-the-cluster"
CONFIGURATION = Path(__file__).parents[2] / "deploy/haproxy.cfg"


@contextmanager
def name_server(addresses):
    """Gives the addresses of the moment for any name, as Docker and Kubernetes do for a service."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            packet, socket = self.request
            reply = dns.message.make_response(dns.message.from_wire(packet))
            question = reply.question[0]
            if addresses and question.rdtype == dns.rdatatype.A:
                reply.answer.append(dns.rrset.from_text(question.name, 1, "IN", "A", *addresses))
            socket.sendto(reply.to_wire(), self.client_address)

    with socketserver.UDPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


class Cluster(ExitStack):
    """Replicas share a port, and each has a loopback address of its own."""

    def start(self, folder):
        self.replicas, self._resources = {}, {}
        self.proxy_log = folder / "haproxy.log"
        self._port, self._redis_port, proxy_port = free_port(), free_port(), free_port()
        self.url = f"http://127.0.0.1:{proxy_port}"
        self.http = self.enter_context(httpx.Client(headers={"Authorization": f"Bearer {KEY}"}))
        env = {
            "REPLICAS": f"replicas:{self._port}",
            "LISTEN": f"127.0.0.1:{proxy_port}",
            "NAMESERVER": self.enter_context(name_server(self.replicas)),
        }
        command = [need("haproxy"), "-f", CONFIGURATION]
        log = self.enter_context(self.proxy_log.open("w"))
        proxy = subprocess.Popen(command, env=os.environ | env, stdout=log, stderr=log)
        self.callback(proxy.wait)
        self.callback(proxy.kill)
        self.start_redis()
        self.callback(lambda: [self.stop(address, "kill") for address in list(self.replicas)])

    def start_redis(self):
        self.redis = self.enter_context(running_redis(self._redis_port))

    def scale_to(self, count):
        """Afterwards the proxy sends sessions to exactly this many replicas."""
        for address in list(self.replicas)[count:]:
            self.stop(address, "kill")
        free = [f"127.0.0.{n}" for n in range(2, 9) if f"127.0.0.{n}" not in self.replicas]
        with ThreadPoolExecutor() as threads:
            list(threads.map(self._start_replica, free[: count - len(self.replicas)]))
        for replica in self.replicas.values():
            eventually(lambda replica=replica: self._is_reached(replica))

    def stop(self, address, how):
        process = self.replicas[address].process
        getattr(process, how)()
        exit_status = process.wait()
        del self.replicas[address]
        self._resources.pop(address).close()
        return exit_status

    def metric(self, replica, name):
        families = text_string_to_metric_families(self.http.get(f"{replica.url}/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        return sum(sample.value for sample in samples if sample.name == f"steadyface_{name}")

    def _start_replica(self, address):
        env = {
            "STEADYFACE_HOST": address,
            "STEADYFACE_API_KEYS": f"tester:{KEY}",
            "STEADYFACE_REDIS_URL": f"redis://127.0.0.1:{self._redis_port}",
        }
        resources = ExitStack()
        replica = resources.enter_context(running_server(env=env, port=self._port, address=address))
        self._resources[address], self.replicas[address] = resources, replica

    def _is_reached(self, replica):
        """Requests for no session go to each replica in turn, and each counts its refusals."""
        before = self.metric(replica, "problems_total")
        with suppress(httpx.TransportError):
            self.http.get(f"{self.url}/nothing")
        return self.metric(replica, "problems_total") > before
