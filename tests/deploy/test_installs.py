"""Each way of installing gives a whole product, which needs nothing from the checkout."""

import json
import subprocess
import sys
import venv
from importlib.metadata import distribution
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement

from tests.samples import CARPHONE, HOPPER
from tests.servers import need, running_server

ROOT = Path(__file__).parents[2]


def dependencies_of(name, extras=()):
    """The names of all the distributions that this one needs, at any depth."""
    names = set()
    for needed in map(Requirement, distribution(name).requires or []):
        if not needed.marker or any(needed.marker.evaluate({"extra": x}) for x in ("", *extras)):
            names |= {needed.name, *dependencies_of(needed.name, needed.extras)}
    return names


def install(source, folder, borrowed):
    """Into a new environment, with no download: it is lent only the `borrowed` distributions."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for lent in map(distribution, {*borrowed, "setuptools"}):
        for top in {file.parts[0] for file in lent.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(lent.locate_file(top))
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "--no-index", "--no-build-isolation", source], check=True)
    return folder / "bin"


def wheel(folder):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, cwd=folder)  # by way of the source distribution
    return next(folder.glob("*.whl"))


def git_url(_):
    need("git" if (ROOT / ".git").exists() else None, "needs git, and a clone")
    return f"git+{ROOT.as_uri()}"


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("PYTHONPATH", "ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_serves_and_tracks(source, tmp_path, monkeypatch):
    programs = install(source(tmp_path), tmp_path / "venv", dependencies_of("steadyface"))
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    with running_server(command=[programs / "steadyface", "serve"]) as server:
        still = httpx.post(f"{server.url}/v1/faces", content=HOPPER.read_bytes(), timeout=60)
        assert len(still.json()["faces"][0]["landmarks"]) == 68
        assert "<video" in httpx.get(server.url).text
        for pattern in ("*.js", "*.css", "*.svg"):
            for file in (ROOT / "clients/browser").glob(pattern):
                assert httpx.get(f"{server.url}/static/{file.name}").is_success, file.name
    track = [programs / "steadyface", "track", CARPHONE, "--overlay", "marked.mp4"]
    results = list(map(json.loads, subprocess.check_output(track).splitlines()))
    assert len(results) == 120
    assert sum(result["faces"][0]["state"] == "tracked" for result in results) > 110
    assert not any(home.iterdir()), "onnxruntime keeps its telemetry there, unless that is off"


def test_the_client_installs_alone_with_its_types(tmp_path):
    source = f"{git_url(tmp_path)}#subdirectory=clients/python"
    programs = install(source, tmp_path / "venv", {"httpx", *dependencies_of("httpx")})
    code = "import steadyface_client as c; c.Client().close(); print(*c.__path__)"
    package = Path(subprocess.check_output([programs / "python", "-c", code], text=True).strip())
    assert package.is_relative_to(tmp_path) and (package / "py.typed").exists()
