"""Chromium or Firefox, a server and someone else's site, alone in a network namespace."""

import base64
import ctypes
import json
import os
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
from playwright.sync_api import Browser

from tests.servers import Server, need

ADDRESS = "198.51.100.1"  # the namespace's own, beside loopback
PATIENCE_MS = 60_000
_CLONE_NEWNET = 0x40000000
_CAMERA = Path(__file__).with_name("camera.js").read_text()


@dataclass
class Lab:
    engine: str
    browser: Browser
    server: Server
    site_url: str
    site_folder: Path

    @property
    def transport(self):
        """What `auto` comes to with a server on loopback, which Firefox's WebRTC ignores."""
        return "websocket" if self.engine == "firefox" else "webrtc"


@contextmanager
def own_network():
    """Moves this thread, and so all that it starts, to a network with one interface and no exit."""
    need("ip" if os.geteuid() == 0 else None, "needs iproute2, and root to make network namespaces")
    libc = ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open() as home:
        assert libc.unshare(_CLONE_NEWNET) == 0
        try:
            commands = f"""link set lo up
                link add eth0 up type veth peer name exit
                link set exit up
                address add {ADDRESS}/24 dev eth0
                route add default dev eth0"""
            subprocess.run(["ip", "-batch", "-"], input=commands, text=True, check=True)
            yield
        finally:
            assert libc.setns(home.fileno(), _CLONE_NEWNET) == 0


@contextmanager
def serving(folder):
    """A web site of these files. Gives its URL."""
    (folder / "index.html").write_text('<!doctype html><link rel="icon" href="data:,">')
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{site.server_port}"
        finally:
            site.shutdown()


def launch(playwright, engine):
    if engine == "chromium":
        return playwright.chromium.launch(executable_path=need("chromium"))
    # This channel drives an ordinary Firefox, through WebDriver BiDi.
    return playwright.firefox.launch(executable_path=need("firefox-esr"), channel="moz-firefox")


def camera_script(frames):
    """Firefox can play no file as its camera, so pages are given one that is drawn on a canvas."""
    jpegs = [base64.b64encode(cv2.imencode(".jpg", frame)[1]).decode() for frame in frames]
    return f"{{ {_CAMERA}; plugInCamera({json.dumps(jpegs)}); }}"
