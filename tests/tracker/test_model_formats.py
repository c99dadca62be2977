"""A folder of format 1, made here from the shipped parts, since the released weights may not be
passed on for every use."""

import hashlib
import json
from importlib.resources import files

import numpy as np
import pytest

from tracker import Options, Tracker, find_faces, load_models
from tracker.landmarks.sdm.first_stage import ROTATION_AT

FORMAT_1_FILES = [
    *("detector.onnx", "first_stage.onnx", "cascade.npz", "head.npz", "judge.npz"),
    *(f"aam_view_{index}.npz" for index in range(3)),
]
NOSE_SHIFT_PX = 4


@pytest.fixture
def format_1_folder(tmp_path):
    """Its first stage gives no rotation, and its cascade puts the nose's bridge too far right."""
    onnx = pytest.importorskip("onnx", reason="editing a network needs the train extra")
    for name in FORMAT_1_FILES:
        (tmp_path / name).write_bytes(files("tracker.models").joinpath(name).read_bytes())
    model = onnx.load(tmp_path / "first_stage.onnx")
    model.graph.node[-1].output[0] = "whole"
    kept = onnx.numpy_helper.from_array(np.arange(ROTATION_AT), "kept")
    model.graph.initializer.append(kept)
    model.graph.node.append(onnx.helper.make_node("Gather", ["whole", "kept"], ["answer"], axis=1))
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = ROTATION_AT
    onnx.save(model, tmp_path / "first_stage.onnx")
    cascade = dict(np.load(tmp_path / "cascade.npz"))
    cascade["directions"][-1, 2 * 28, -1] += NOSE_SHIFT_PX
    np.savez(tmp_path / "cascade.npz", **cascade)
    digests = {n: hashlib.sha256((tmp_path / n).read_bytes()).hexdigest() for n in FORMAT_1_FILES}
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 1, "sha256": digests}))
    return tmp_path


def test_it_tracks_with_its_own_files_and_borrows_the_rest(format_1_folder, clip):
    models, options = load_models(format_1_folder), Options(mesh=True, expressions=True)
    own, shipped = Tracker(options, models), Tracker(options)
    for frame in clip[:20]:
        (face,), (usual,) = own.update(frame).faces, shipped.update(frame).faces
    assert (face.id, face.state) == (1, "tracked")
    assert face.landmarks[28, 0] - usual.landmarks[28, 0] > 1
    assert face.pose.yaw == pytest.approx(usual.pose.yaw, abs=2)
    assert face.mesh is not None and len(face.expressions) == 51
    assert len(find_faces(clip[0], models=models)) == 1
