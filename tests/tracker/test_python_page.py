import ast
import json
import shutil

from tests.clients.manual import examples
from tests.samples import CARPHONE, HOPPER


def test_the_examples_run(tmp_path, monkeypatch, capsys):
    shutil.copy(CARPHONE, tmp_path / "face.mp4")
    shutil.copy(HOPPER, tmp_path / "face.jpg")
    monkeypatch.chdir(tmp_path)
    for example in examples("python.md", "python"):
        exec(example, {})
    printed = capsys.readouterr().out.splitlines()
    assert sum(line.split()[1] == "1" for line in printed) == 120
    assert printed[120].startswith("1 tracked Box(")


def test_the_examples_for_those_who_come_from_mediapipe_run(tmp_path, monkeypatch, capsys):
    shutil.copy(CARPHONE, tmp_path / "face.mp4")
    monkeypatch.chdir(tmp_path)
    for example in examples("mediapipe.md", "python"):
        exec(example, {})
    counts, *frames = capsys.readouterr().out.splitlines()
    assert ast.literal_eval(counts)["blinks"] >= 1
    assert len(frames) == 120 and len(json.loads(frames[0])["blendshapes"]) == 51
