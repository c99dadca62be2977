from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect, sync_playwright
from steadyface_client import Client

from benchmarks.browser.chromium import chromium_with_camera
from tests.clients.lab import PATIENCE_MS, Lab, camera_script, launch, own_network, serving
from tests.servers import need, running_server

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def key():
    return "a-key-for-the-client-tests"


@pytest.fixture(scope="session")
def other_site(tmp_path_factory):
    """Someone else's web site, which the server allows. Gives its URL and its folder."""
    folder = tmp_path_factory.mktemp("site")
    with serving(folder) as url:
        yield url, folder


def _guarded_server(key, site_url):
    env = {"STEADYFACE_API_KEYS": f"tester:{key}", "STEADYFACE_CORS_ORIGINS": site_url}
    return running_server(env=env)


def _emptied(server, key):
    with Client(server.url, key) as client:
        for session in client.sessions():
            client.attach(session.id).delete()
    return server


@pytest.fixture(scope="session")
def shared_server(key, other_site):
    with _guarded_server(key, other_site[0]) as server:
        yield server


@pytest.fixture
def server(shared_server, key):
    """With no sessions left from earlier tests."""
    return _emptied(shared_server, key)


def _watched(page, stack):
    """The page keeps its console's errors in `.complaints`. No script of it may throw."""
    thrown, page.complaints = [], []
    stack.callback(lambda: thrown and pytest.fail(str(thrown)))
    stack.enter_context(closing(page.context))
    page.set_default_timeout(PATIENCE_MS)
    # Firefox also reports its own warnings this way.
    page.on("pageerror", lambda error: error.name.endswith("Error") and thrown.append(error))
    page.on("console", lambda line: line.type == "error" and page.complaints.append(line.text))
    return page


@pytest.fixture
def open_page():
    """Opens a page in a Chromium of its own, whose camera device plays the given frames."""
    executable = need("chromium")
    # Not shared between tests: while Playwright runs, its thread can start no other event loop.
    with sync_playwright() as playwright, ExitStack() as stack:

        def open_page(url, frames, *flags, permissions=("camera",), **settings):
            launched = chromium_with_camera(playwright, executable, frames, *flags)
            browser = stack.enter_context(launched)
            page = _watched(browser.new_page(permissions=permissions, **settings), stack)
            page.goto(url)
            return page

        yield open_page


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def lab(request, key, tmp_path_factory):
    """Every test of a module that uses it must, since the module then runs in its network."""
    folder = tmp_path_factory.mktemp("site")
    with (
        own_network(),
        sync_playwright() as playwright,
        closing(launch(playwright, request.param)) as browser,
        serving(folder) as site_url,
        _guarded_server(key, site_url) as server,
    ):
        yield Lab(request.param, browser, server, site_url, folder)


@pytest.fixture
def visit(lab, key):
    """Opens a page in the lab's browser, with a camera that plays the given frames."""
    _emptied(lab.server, key)
    with ExitStack() as stack:

        def visit(url, frames, **settings):
            page = _watched(lab.browser.new_page(**settings), stack)
            page.add_init_script(camera_script(frames))
            page.goto(url)
            return page

        yield visit
