"""A real server in a process of its own, for benchmarks and tests."""

import os
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

SERVE = (sys.executable, "-m", "service.cli", "serve")
SERVE_SLOWLY = (sys.executable, "-m", "benchmarks.load.slowed_server")
ONE_CORE = ("taskset", "--cpu-list", "0")
_START_TIMEOUT_S = 180  # the very first start compiles the kernels
_STOP_TIMEOUT_S = 20


@dataclass(frozen=True)
class Server:
    url: str
    port: int
    process: subprocess.Popen[bytes]
    log_path: Path

    @property
    def log(self) -> str:
        """Everything it has written, on both streams."""
        return self.log_path.read_text()

    @property
    def cpu_s(self) -> float:
        """From Linux's CPU clock of the process, since /proc counts only hundredths."""
        return time.clock_gettime((~self.process.pid << 3) | 2)  # as clock_getcpuclockid does

    @property
    def resident_mb(self) -> float:
        return psutil.Process(self.process.pid).memory_info().rss / 1e6

    @property
    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def websocket_url(self, path: str) -> str:
        return "ws" + self.url.removeprefix("http") + path


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
        return port


@contextmanager
def running_server(
    *flags: str,
    env: Mapping[str, str] | None = None,
    port: int | None = None,
    prefix: Sequence[str] = (),
    command: Sequence[str] = SERVE,
    address: str = "127.0.0.1",
    certificate: Path | None = None,
) -> Iterator[Server]:
    """Start `command` on a free port, wait for /readyz at `address`, and stop it afterwards.

    `prefix` goes before the command, as `taskset` would. With a `certificate` to trust, the
    server is expected to speak TLS.
    """
    port = port or free_port()
    url = f"{'https' if certificate else 'http'}://{address}:{port}"
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("STEADYFACE_")}
    with tempfile.NamedTemporaryFile(suffix=".log") as log:
        process = subprocess.Popen(
            [*prefix, *command, "--port", str(port), *flags],
            env={**inherited, **(env or {})},
            stdout=log,
            stderr=log,
        )
        server = Server(url, port, process, Path(log.name))
        try:
            _wait_until_ready(server, certificate)
            yield server
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_TIMEOUT_S)
            process.kill()
            process.wait()


def _wait_until_ready(server: Server, certificate: Path | None) -> None:
    deadline = time.monotonic() + _START_TIMEOUT_S
    verify = ssl.create_default_context(cafile=certificate) if certificate else False
    with httpx.Client(verify=verify, trust_env=False) as client:
        while server.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(f"{server.url}/readyz").is_success:
                    return
            time.sleep(0.03)
    raise RuntimeError(f"the server did not become ready:\n{server.log}")
