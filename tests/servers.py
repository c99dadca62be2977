"""Real servers for tests to talk to."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager

import pytest
import redis

from benchmarks.load.server import Server, free_port, running_server

__all__ = ["Server", "eventually", "free_port", "frozen", "need", "running_redis", "running_server"]


def need(program, reason=None):
    """The path of a program that pip does not install. Without it: a skip, or in CI a failure."""
    path = shutil.which(program) if program else None
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason or f"needs {program}")
    return path


def make_certificate(folder):
    """The files of a self-signed certificate for 127.0.0.1, and of its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([need("openssl"), *request.split(), *names], check=True, capture_output=True)
    return certificate, key


def eventually(check, timeout_s=20):
    """The first true value of `check()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := check()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout_s} s"
        time.sleep(0.02)
    return value


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


@contextmanager
def running_redis(port, *flags, dumps=None):
    """Gives the process of a redis-server on loopback. It is empty, but for a dump in `dumps`."""

    def answers():
        try:
            with redis.Redis("127.0.0.1", port, retry=None) as client:
                return client.ping()
        except redis.ConnectionError:
            return False

    command = [need("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [*command, *flags], cwd=dumps or folder, stdout=subprocess.DEVNULL
        ) as process,
    ):
        try:
            eventually(answers)
            yield process
        finally:
            process.kill()
