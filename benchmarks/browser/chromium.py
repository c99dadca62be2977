"""Headless Chromium whose camera plays given frames, and which talks only to this machine."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
from playwright.sync_api import Browser, Playwright

from benchmarks.load.footage import Image

# A name for this machine that, unlike localhost, browsers do not count as secure.
INSECURE_HOST = "insecure.test"
NO_UDP = "--webrtc-ip-handling-policy=disable_non_proxied_udp"

_FLAGS = (
    "--use-fake-device-for-media-stream",
    "--disable-features=WebRtcHideLocalIpsWithMdns",  # mDNS would speak to the local network
    f"--host-resolver-rules=MAP {INSECURE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


@contextmanager
def chromium_with_camera(
    playwright: Playwright,
    executable: str,
    frames: Sequence[Image],
    *flags: str,
    on_loopback: bool = True,
) -> Iterator[Browser]:
    """The camera plays `frames` in a loop at 30 a second, to pages with permission for it.

    `on_loopback` lets WebRTC work on a machine with no other interface. Users' browsers lack it.
    """
    height, width = frames[0].shape[:2]
    with tempfile.TemporaryDirectory() as folder:
        camera = Path(folder, "camera.y4m")
        with camera.open("wb") as file:
            file.write(f"YUV4MPEG2 W{width} H{height} F30:1 Ip A1:1 C420mpeg2\n".encode())
            for frame in frames:
                file.write(b"FRAME\n" + cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420).tobytes())
        arguments = [*_FLAGS, f"--use-file-for-fake-video-capture={camera}", *flags]
        if on_loopback:
            arguments.append("--allow-loopback-in-peer-connection")
        browser = playwright.chromium.launch(executable_path=executable, args=arguments)
        with closing(browser):
            yield browser
