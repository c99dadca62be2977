"""The shipped models on the test data."""

import math
import tomllib
from collections import Counter
from pathlib import Path

import pytest

import benchmarks.accuracy
from benchmarks.accuracy.suites import SUITES
from benchmarks.datasets import Data, read_video
from benchmarks.papers.aam_table import count_losses
from tests.samples import data_folder
from tracker import Options, Tracker

SCORE = tomllib.loads(Path(benchmarks.accuracy.__file__).with_name("score.toml").read_text())
# These make up their own trials from the photos, and half as many show a fault too.
HALVED = {"crossings", "occlusion", "symmetry"}


class HalfThePhotos(Data):
    def photos(self, count=None):
        return super().photos(count)[::2]


@pytest.fixture
def data():
    return Data.under(data_folder(""))


@pytest.mark.parametrize("suite", SCORE)
def test_the_committed_score_holds(suite, data, models):
    table = SUITES[suite](HalfThePhotos(*data) if suite in HALVED else data, models)
    misses = {
        (row, column): (table[row][column], limits)
        for row, columns in SCORE[suite].items()
        for column, limits in columns.items()
        if not limits.get("least", -math.inf) <= table[row][column] <= limits.get("most", math.inf)
    }
    assert not misses


def test_the_details_that_the_suites_ask_for_move_no_landmark(clip):
    plain, detailed = Tracker(), Tracker(Options(mesh=True, expressions=True))
    for frame in clip[:20]:
        (face,), (with_details,) = plain.update(frame).faces, detailed.update(frame).faces
        assert face.landmarks.tolist() == with_details.landmarks.tolist()


def test_the_constraints_save_most_of_the_frames_that_a_basic_aam_loses(data, models):
    lost = Counter()
    # One in colour and one in grey.
    for sequence in (s for s in data.sequences() if s.name in ("David", "Freeman1")):
        for name, losses in count_losses(sequence, models, ["basic AAM", "+RI+TO+FS"]).items():
            lost[name] += losses["by error"]
    assert 0 < 5 * lost["+RI+TO+FS"] <= lost["basic AAM"]


def faces_in(data, name):
    tracker = Tracker(Options(max_faces=16))
    return [tracker.update(frame).faces for frame in read_video(data.clips / f"{name}.mp4")]


def test_an_empty_room_has_no_face(data):
    frames = faces_in(data, "empty-room-480p")
    assert frames and not any(frames)


def test_no_face_outlasts_a_cut_by_half_a_second(data):
    frames, cut = faces_in(data, "cut-to-title-540p"), 72
    assert all(frames[:cut]) and not any(frames[cut + 15 :])
