import threading
from contextlib import ExitStack, closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright
from steadyface_client import Client

from benchmarks.browser.chromium import chromium_with_camera
from tests.servers import need, running_server

PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def key():
    return "a-key-for-the-client-tests"


@pytest.fixture(scope="session")
def other_site(tmp_path_factory):
    """Someone else's web site, which the server allows. Gives its URL and its folder."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "index.html").write_text("<!doctype html><title>Another site</title>")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}", folder
        site.shutdown()


@pytest.fixture(scope="session")
def shared_server(key, other_site):
    env = {"STEADYFACE_API_KEYS": f"tester:{key}", "STEADYFACE_CORS_ORIGINS": other_site[0]}
    with running_server(env=env) as server:
        yield server


@pytest.fixture
def server(shared_server, key):
    """With no sessions left from earlier tests."""
    with Client(shared_server.url, key) as client:
        for session in client.sessions():
            client.attach(session.id).delete()
    return shared_server


@pytest.fixture
def open_page():
    """Opens a page in a Chromium whose camera plays the given frames. No script may throw."""
    executable, errors = need("chromium"), []
    expect.set_options(timeout=PATIENCE_MS)
    # Not shared between tests: while Playwright runs, its thread can start no other event loop.
    with sync_playwright() as playwright, ExitStack() as stack:

        def open_page(url, frames, *flags, permissions=("camera",), **settings):
            launch = chromium_with_camera(playwright, executable, frames, *flags)
            browser = stack.enter_context(launch)
            page = browser.new_page(permissions=permissions, **settings)
            stack.enter_context(closing(page.context))
            page.set_default_timeout(PATIENCE_MS)
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(url)
            return page

        yield open_page
    assert not errors
