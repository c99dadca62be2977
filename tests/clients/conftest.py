import pytest

from tests.servers import running_server


@pytest.fixture(scope="session")
def key():
    return "a-key-for-the-client-tests"


@pytest.fixture(scope="session")
def server(key):
    with running_server(env={"STEADYFACE_API_KEYS": f"tester:{key}"}) as server:
        yield server
