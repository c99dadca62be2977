"""`python -m training`, from a few pictures to a model folder."""

import shutil
import subprocess
import sys
from importlib.resources import files
from importlib.util import find_spec

import cv2
import numpy as np
import pytest

from tests.samples import CARPHONE, data_folder, frames_of
from tracker import Tracker, load_models
from tracker.imaging.placement import box_around
from tracker.models.folder import ADDED_FILES, FILES
from training.data import read_points

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="training needs the train extra")


def copy_some(name, count, target, suffixes=(".jpg",)):
    """Pictures spread evenly over a folder of the test data."""
    pictures = sorted(data_folder(name).glob("*.jpg"))
    target.mkdir(exist_ok=True)
    for picture in pictures[:: len(pictures) // count][:count]:
        for suffix in suffixes:
            shutil.copy(picture.with_suffix(suffix), target)
    return target


def train(folder, *arguments, output="models"):
    places = "--checkpoints", folder / "checkpoints", "--output", folder / output
    command = [sys.executable, "-m", "training", "--effort", "0", *places, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def build(folder, *arguments, output="models"):
    run = train(folder, *arguments, output=output)
    assert run.returncode == 0, run.stderr[-3000:]
    return folder / output


def as_shipped(folder):
    shipped = files("tracker.models")
    return {n for n in FILES if (folder / n).read_bytes() == shipped.joinpath(n).read_bytes()}


def ids_followed_with(folder):
    tracker = Tracker(models=load_models(folder))
    tracker.follow((60, 30, 60, 80))
    return [face.id for face in tracker.update(frames_of(CARPHONE)[0]).faces]


@pytest.fixture
def labelled(tmp_path):
    with_points = ".jpg", ".pts"
    scenes = copy_some("landmarks/london", 6, tmp_path / "scenes", with_points)
    for path in scenes.glob("*.pts"):
        np.savetxt(path.with_suffix(".txt"), [box_around(read_points(path))], delimiter=",")
    return [
        *("--landmarks", copy_some("landmarks/london", 100, tmp_path / "exact", with_points)),
        "--approximate-landmarks",
        copy_some("landmarks/fairface", 60, tmp_path / "rough", with_points),
        *("--scenes", scenes),
        *("--backgrounds", copy_some("backgrounds", 4, tmp_path / "rooms")),
        *("--hands", copy_some("hands", 3, tmp_path / "hands")),
    ]


def test_labelled_pictures_give_a_folder_that_borrows_only_what_renders_teach(labelled, tmp_path):
    folder = build(tmp_path, *labelled)
    assert ids_followed_with(folder) == [1]
    assert as_shipped(folder) == set(ADDED_FILES)


def test_a_bad_box_line_stops_the_command_with_its_place(labelled, tmp_path):
    path = min((tmp_path / "scenes").glob("*.txt"))
    path.write_text("1,2,3,4\n5,6,7\n")
    run = train(tmp_path, *labelled)
    assert run.returncode == 1 and f"training: {path}, line 2: " in run.stderr
    assert "Traceback" not in run.stderr


@pytest.fixture(scope="module")
def from_photos(tmp_path_factory):
    """The folder of a finished run on unlabelled pictures, and that run's arguments."""
    pytest.importorskip("ai_edge_litert", reason="the teacher needs the train extra")
    folder = tmp_path_factory.mktemp("from-photos")
    for name, count in (("parliament", 6), ("people", 2), ("things", 4)):
        photos = copy_some(f"open/{name}", count, folder / "photos")
    arguments = [
        *("--photos", photos),
        *("--sittings", copy_some("open/london", 14, folder / "sittings")),
        *("--face-crops", copy_some("landmarks/fairface", 30, folder / "crops")),
        *("--teacher", data_folder("open/teacher")),
        *("--head-model", data_folder("open/ict-face-model.npz")),
        *("--recording", data_folder("open/arkit-recording.csv")),
    ]
    build(folder, *arguments)
    return folder, arguments


def test_unlabelled_pictures_give_every_model(from_photos):
    folder, _ = from_photos
    assert ids_followed_with(folder / "models") == [1]
    assert not as_shipped(folder / "models")


def test_the_contact_sheet_shows_visible_and_hidden_points(from_photos):
    folder, _ = from_photos
    _, green, red = cv2.split(cv2.imread(str(folder / "checkpoints/contact-sheet.jpg")).astype(int))
    # The faces are grey, so all colour is drawn; the captions' yellow is neither of these.
    assert (green - red > 40).sum() > (red - green > 40).sum() > 100


def test_a_second_run_goes_on_from_the_checkpoints(from_photos):
    folder, arguments = from_photos

    def times_written():
        return {path: path.stat().st_mtime_ns for path in (folder / "checkpoints").iterdir()}

    before = times_written()
    again = build(folder, *arguments, "--stages", "detector", "head", output="again")
    assert times_written() == before
    for name in ("detector.onnx", "head.npz"):
        assert (again / name).read_bytes() == (folder / "models" / name).read_bytes()
