import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tracker.models
from tracker import FrameError, ModelError, OptionError, Options, Tracker, find_faces, load_models
from tracker.models.folder import FILES, MANIFEST
from tracker.options import METHODS

GREY = np.zeros((40, 40), np.uint8)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t: t.update(None), "numpy array"),
        (lambda t: t.update(GREY.astype(float)), "float64"),
        (lambda t: t.update(np.zeros((3, 40, 40), np.uint8)), r"\(3, 40, 40\)"),
        (lambda t: t.update(GREY[:0]), "sides"),
        (lambda t: t.update(GREY, float("nan")), "timestamp_ms"),
        (lambda t: t.update(GREY, "12"), "timestamp_ms"),
        (lambda t: t.update(GREY, 10**400), "timestamp_ms"),
        (lambda t: t.follow((1, 2, 3)), "four numbers"),
        (lambda t: t.follow((1, 2, -30, 40)), "at least"),
        (lambda t: t.follow((1, float("inf"), 30, 40)), "finite"),
    ],
)
def test_the_cause_is_named_and_the_tracker_is_as_it_was(clip, spoil, cause):
    spoiled, clean = Tracker(), Tracker()
    spoiled.update(clip[0]), clean.update(clip[0])
    with pytest.raises(FrameError, match=cause):
        spoil(spoiled)
    ours, theirs = spoiled.update(clip[1]), clean.update(clip[1])
    assert (ours.frame, ours.timestamp_ms) == (theirs.frame, theirs.timestamp_ms)
    assert (ours.faces[0].landmarks == theirs.faces[0].landmarks).all()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_faces", 0),
        ("max_faces", 33),
        ("max_faces", 1.5),
        ("method", "best"),
        ("fps", 0),
        ("mesh", "yes"),
        ("field_of_view", 180),
        ("smoothing", float("nan")),
        ("min_face_px", "20"),
    ],
)
def test_a_wrong_option_is_named(name, value):
    with pytest.raises(OptionError, match=name):
        Options(**{name: value})


@pytest.fixture
def folder(tmp_path):
    for name in (*FILES, MANIFEST):
        shutil.copy(Path(tracker.models.__file__).with_name(name), tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", [*FILES, MANIFEST])
def test_a_damaged_or_missing_model_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-40])
    with pytest.raises(ModelError, match=f"{name} is damaged"):
        load_models(folder)
    (folder / name).unlink()
    with pytest.raises(ModelError, match=f"cannot read .*{name}"):
        load_models(folder)


def test_a_later_model_format_is_refused(folder):
    (folder / MANIFEST).write_text(json.dumps({"format": 99, "sha256": {}}))
    with pytest.raises(ModelError, match="format 99"):
        load_models(folder)


sides = st.integers(1, 200)
far = st.floats(-1e6, 1e6) | st.floats(-50, 200)
extent = st.floats(4, 1e6) | st.floats(4, 200)
steps = st.tuples(
    st.tuples(sides, sides),
    st.booleans(),
    st.none() | st.tuples(far, far, extent, extent),
    st.sampled_from(METHODS),
)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.lists(steps, min_size=2, max_size=6))
def test_any_sizes_boxes_and_methods_give_finite_results(clip, script):
    following = Tracker()
    following.update(clip[0])
    for (height, width), is_grey, box, method in script:
        frame = clip[1][:height, :width, 0] if is_grey else clip[1][:height, :width]
        following.options = Options(2, method)
        if box:
            following.follow(box)
        for face in (
            following.update(frame).faces + following.update(frame).faces + find_faces(frame)
        ):
            assert np.isfinite([face.box.x, face.box.y, face.box.width, face.box.height]).all()
            assert 0 <= face.confidence <= 1
            assert face.landmarks is None or np.isfinite(face.landmarks).all()
        Tracker.restore(following.snapshot())
