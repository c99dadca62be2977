"""Run in a network namespace: serves in another, opens the demo, and prints its status."""

import os
import re
import shutil
import sys

from playwright.sync_api import sync_playwright

from benchmarks.browser.chromium import chromium_with_camera
from tests.clients.scenes import numbered_face
from tests.servers import eventually, running_server

if __name__ == "__main__":
    container, address = sys.argv[1:]
    flags = [
        f"--unsafely-treat-insecure-origin-as-secure=http://{address}:8000",
        f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {address}",
    ]
    prefix = ["ip", "netns", "exec", container]
    with (
        running_server(env=os.environ, port=8000, prefix=prefix, address=address) as server,
        sync_playwright() as playwright,
        chromium_with_camera(
            playwright, shutil.which("chromium"), numbered_face(), *flags, on_loopback=False
        ) as browser,
    ):
        page = browser.new_page(permissions=["camera"])
        page.goto(server.url + eventually(lambda: re.search(r"/#key=\S+", server.log))[0])
        page.locator("#face-state[data-state=tracked]").wait_for(timeout=60_000)
        print(page.inner_text("#status"))
