"""The examples of the pages on the clients and the command line, as written but for the address."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from playwright.sync_api import expect

from tests.clients.manual import examples
from tests.clients.scenes import numbered_face
from tests.samples import CARPHONE, frames_of
from tests.servers import running_server

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def address(other_site):
    """Of a server with no keys, as a newcomer's is."""
    with running_server("--cors-origins", other_site[0]) as server:
        yield server.url


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "clip.mp4").symlink_to(CARPHONE)
    (tmp_path / "frames").mkdir()
    for number, frame in enumerate(frames_of(CARPHONE)[:5]):
        cv2.imwrite(str(tmp_path / f"frames/{number}.jpg"), frame)
    (tmp_path / "face.jpg").symlink_to("frames/0.jpg")
    return tmp_path


def test_the_python_examples_print_faces(address, folder):
    script = "".join(examples("clients.md", "python")).replace("http://localhost:8000", address)
    env = os.environ | {"PYTHONPATH": str(ROOT / "clients/python")}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=folder, env=env, text=True)
    assert "1 in the still" in output and "heard Box(" in output
    assert output.count(" 1 tracked Pose(") == 5


def test_the_page_shows_a_yaw(address, other_site, open_page):
    site_url, site = other_site
    (html,) = examples("clients.md", "html")
    (site / "example.html").write_text(html.replace("http://localhost:8000", address))
    page = open_page(f"{site_url}/example.html", numbered_face())
    expect(page.locator("output")).to_have_text(re.compile(r"Yaw: -?\d"))


def test_the_track_commands_write_their_files(folder):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    env["PYTHONPATH"] = str(ROOT)  # the checkout, whatever else has been installed
    (script,) = examples("command-line.md", "sh")
    subprocess.run(["sh", "-ec", script], cwd=folder, env=env, check=True)
    assert len((folder / "faces.jsonl").read_text().splitlines()) == 120
    assert (folder / "chosen.jsonl").read_text().count('"state":"tracked"') == 5
    assert len(frames_of(folder / "marked.mp4")) == 120
    with (folder / "faces.csv").open(newline="") as file:
        columns = next(csv.reader(file))
    table = (ROOT / "docs/command-line.md").read_text().partition("| Columns |")[2].split("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", table)) - {"tracked"} <= set(columns)
