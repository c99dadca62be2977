import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.samples import CARPHONE, data_folder, frames_of
from tracker import Tracker, load_models
from tracker.models.folder import FILES
from training.aam import best_threshold
from training.cascade import ridge
from training.data import DataError, read_boxes, read_corpus, read_points


def test_labels_as_windows_saves_them_read_the_same(tmp_path):
    points = (
        "version: 1\nn_points: 68\n{\n" + "".join(f"{n}.5 {2 * n}\n" for n in range(68)) + "}\n"
    )
    (tmp_path / "a.pts").write_text(points, "utf-8-sig", newline="\r\n")
    (tmp_path / "a.txt").write_text("1\t2\t3\t4\n5, 6, 7, 8\n\n", "utf-8-sig", newline="\r\n")
    assert read_points(tmp_path / "a.pts")[3] == 2.5 + 5j
    assert read_boxes(tmp_path / "a.txt").tolist() == [[1, 2, 3, 4], [5, 6, 7, 8]]


def test_bad_data_is_named(tmp_path):
    with pytest.raises(DataError, match="holds no images"):
        read_corpus([tmp_path], [], [], [], [])
    (tmp_path / "short.pts").write_text("{ 1 2 }")
    with pytest.raises(DataError, match=r"short\.pts must hold 68 points"):
        read_points(tmp_path / "short.pts")


def test_the_threshold_parts_two_groups_where_it_errs_least():
    assert best_threshold(np.array([1.0, 2, 3, 9]), np.array([2.5, 5, 6, 7])) in (2, 3)


def test_learned_descent_directions_solve_a_toy_problem():
    """Each stage regresses the remaining error on features of the current guess."""
    random = np.random.default_rng(0)
    truth, guess = random.uniform(-2, 2, (2000, 1)), np.zeros((2000, 1))
    errors = []
    for _ in range(4):
        features = np.tanh(truth - guess)
        guess = guess + features @ ridge(features, truth - guess, 1e-9).T
        errors.append(np.abs(truth - guess).mean())
    assert errors == sorted(errors, reverse=True) and errors[-1] < 1e-3


@pytest.fixture
def small_corpus(tmp_path):
    arguments = []
    for flag, name, count in (
        ("landmarks", "landmarks/300w-train", 100),
        ("approximate-landmarks", "landmarks/london", 60),
        ("scenes", "scenes/wider-train", 6),
        ("backgrounds", "backgrounds", 4),
        ("hands", "hands", 3),
    ):
        source = data_folder(name)
        (tmp_path / flag).mkdir()
        for image in sorted(source.glob("*.jpg"))[:count]:
            for path in source.glob(f"{image.stem}.*"):
                shutil.copy(path, tmp_path / flag)
        arguments += [f"--{flag}", tmp_path / flag]
    return arguments


def test_the_command_builds_a_folder_that_loads_and_rebuilds_it_from_checkpoints(
    small_corpus, tmp_path
):
    pytest.importorskip("torch", reason="training needs the train extra")
    command = [sys.executable, "-m", "training", *small_corpus, "--effort", "0"]
    command += ["--checkpoints", tmp_path / "checkpoints", "--output"]
    for output in ("first", "second"):
        subprocess.run([*command, tmp_path / output], check=True)
    for name in FILES:
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes()
    tracker = Tracker(models=load_models(tmp_path / "first"))
    tracker.follow((60, 30, 60, 80))
    assert [face.id for face in tracker.update(frames_of(CARPHONE)[0]).faces] == [1]
