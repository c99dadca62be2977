import csv
import json
import re
import shutil
from dataclasses import asdict, replace

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from service.cli import main
from service.cli.track.records import Csv
from tests.inputs.clips import FRAMES, write_song, write_video
from tests.inputs.forms import FORMS, STORED, jpeg
from tests.samples import ASTRONAUT, CARPHONE, HOPPER, frames_of
from tracker import Options, Tracker


@pytest.fixture
def track(capfd):
    def run(*arguments):
        assert main(["track", *map(str, arguments)]) == 0
        return [json.loads(line) for line in capfd.readouterr().out.splitlines()]

    return run


@pytest.fixture
def refusal(capfd):
    def run(*arguments):
        assert main(["track", *map(str, arguments)]) == 1
        return capfd.readouterr().err

    return run


def points(results):
    return np.array([result["faces"][0]["landmarks"] for result in results])


def mean_px(results, frames, times_ms):
    """How far the command's points are from those of the Python call."""
    tracker = Tracker()
    expected = [
        result.faces[0].landmarks for result in map(tracker.update, frames, times_ms, strict=False)
    ]
    return np.linalg.norm(points(results) - expected, axis=-1).mean()


def test_a_real_video_is_tracked_as_in_python(track):
    results = track(CARPHONE)
    times_ms = [result["timestamp_ms"] for result in results]
    assert times_ms == pytest.approx(np.arange(120) * 1001 / 30, abs=0.01)
    assert {face["id"] for result in results for face in result["faces"]} == {1}
    shown = [cv2.resize(frame, (193, 144)) for frame in frames_of(CARPHONE)]  # wide pixels
    assert mean_px(results[:40], shown, times_ms[:40]) < 0.5


# Each EXIF orientation as a video says it: degrees anticlockwise, then a mirror.
DISPLAY = {
    1: (0, False), 2: (0, True), 3: (180, False), 4: (180, True),
    5: (-90, True), 6: (-90, False), 7: (90, True), 8: (90, False),
}  # fmt: skip


@pytest.mark.parametrize("orientation", DISPLAY)
def test_a_phone_video_is_turned_upright(track, tmp_path, orientation):
    stored = [STORED[orientation](frame) for frame in FRAMES]
    results = track(write_video(tmp_path / "phone.mov", stored, shown=DISPLAY[orientation]))
    assert (results[0]["width"], results[0]["height"]) == (176, 144)
    assert mean_px(results, FRAMES, range(0, 480, 40)) < 0.5


@pytest.mark.parametrize("pixels", ["yuvj420p", "yuv444p", "yuv420p10le", "gray"])
def test_other_pixel_formats_of_video(track, tmp_path, pixels):
    results = track(write_video(tmp_path / "clip.mkv", FRAMES, pix_fmt=pixels))
    assert mean_px(results, FRAMES, range(0, 480, 40)) < 0.5


def test_a_variable_frame_rate_reaches_results_and_overlay(track, tmp_path):
    times_ms = [0, 16, 33, 100, 133, 600, 617, 650]
    clip = write_video(tmp_path / "clip.mp4", FRAMES[:8], [500 + each for each in times_ms])
    results = track(clip, "--overlay", tmp_path / "overlay.mp4")
    assert [result["timestamp_ms"] for result in results] == pytest.approx(times_ms)
    with av.open(tmp_path / "overlay.mp4") as overlay:
        assert [1000 * frame.time for frame in overlay.decode()] == pytest.approx(times_ms)


def test_a_video_with_no_times_of_its_own_is_timed_by_fps(track, tmp_path):
    clip = write_video(tmp_path / "bare.mjpeg", codec=("mjpeg", {}), pix_fmt="yuvj420p")
    assert track(clip, "--fps", 10)[-1]["timestamp_ms"] == 1100


@pytest.mark.parametrize("suffix", ["webp", "gif", "png", "avif"])
def test_an_animation_is_a_video(track, tmp_path, suffix):
    first, *rest = (Image.fromarray(frame[..., ::-1]) for frame in FRAMES)
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=rest, duration=50)
    results = track(tmp_path / f"a.{suffix}")
    assert [result["timestamp_ms"] for result in results] == pytest.approx(range(0, 600, 50))
    assert mean_px(results, FRAMES, range(0, 600, 50)) < 1


def test_a_folder_of_heic_avif_and_gif(track, tmp_path):
    for number, form in enumerate(["heic", "avif", "gif"]):
        (tmp_path / f"{number}.{form}").write_bytes(FORMS[form](FRAMES[number]))
    assert mean_px(track(tmp_path, "--fps", 25), FRAMES, [0, 40, 80]) < 1


def test_a_folder_is_read_in_natural_order_past_other_files(track, tmp_path):
    folder = tmp_path / "mes vidéos"
    folder.mkdir()
    for number, frame in enumerate(FRAMES, 1):
        name = f"été {number}.png" if number % 2 else f"Été {number}.PNG"
        (folder / name).write_bytes(cv2.imencode(".png", frame)[1])
    for name in ("._été 1.png", "Thumbs.db", "notes.txt"):
        (folder / name).write_text("not a picture")
    results = track(folder, "--fps", 25)
    assert [result["timestamp_ms"] for result in results] == list(range(0, 480, 40))
    assert mean_px(results, FRAMES, range(0, 480, 40)) < 0.01


def test_names_with_spaces_accents_and_colons(track, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "cam:10 é.mp4", FRAMES)
    assert track("cam:10 é.mp4", "-o", "résultat 1.JSONL", "--overlay", "out:1 é.mp4") == []
    assert len((tmp_path / "résultat 1.JSONL").read_text().splitlines()) == len(FRAMES)
    assert len(frames_of(tmp_path / "out:1 é.mp4")) == len(FRAMES)


def test_a_title_in_an_old_encoding_does_no_harm(track, tmp_path):
    clip = write_video(tmp_path / "clip.mp4", FRAMES)
    clip.write_bytes(clip.read_bytes().replace(b"VideoHandler", "Vidéo d'été.".encode("latin-1")))
    assert b"\xe9t\xe9" in clip.read_bytes()
    assert len(track(clip)) == len(FRAMES)


@pytest.fixture
def two_people(tmp_path):
    """A folder: an odd-sized frame with two faces, then larger and empty ones."""
    hopper = cv2.resize(cv2.imread(str(HOPPER)), None, fx=0.7, fy=0.7)[:301]
    cv2.imwrite(
        str(tmp_path / "0.png"), np.hstack([cv2.imread(str(ASTRONAUT))[:301, :401], hopper])
    )
    for number in range(1, 40):
        cv2.imwrite(str(tmp_path / f"{number}.jpg"), np.zeros((400, 400), np.uint8))
    return tmp_path


def test_a_box_chooses_the_face(track, two_people):
    (largest,) = track(two_people / "0.png")[0]["faces"]
    (chosen,) = track(two_people / "0.png", "--box", "175,60,100,120")[0]["faces"]
    assert chosen["box"]["x"] < 401 < largest["box"]["x"]


def test_csv_holds_what_json_lines_hold(track, two_people):
    results = track(two_people, "--max-faces", 2)
    track(two_people, "--max-faces", 2, "--output", two_people / "faces.csv")
    with (two_people / "faces.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    expected = [(result, face) for result in results for face in result["faces"] or [None]]
    assert len(results[0]["faces"]) == 2 and not results[-1]["faces"]
    for row, (result, face) in zip(rows, expected, strict=True):
        assert None not in row and None not in row.values()
        assert row.pop("state") == (face["state"] if face else "")
        cells = {name: result[name] for name in ("frame", "timestamp_ms", "width", "height")}
        if face:
            cells |= {"id": face["id"], "confidence": face["confidence"]}
            cells |= {f"box_{name}": value for name, value in face["box"].items()}
        if face and face["landmarks"]:
            cells |= face["pose"] | face["openness"]
            for n, (x, y) in enumerate(face["landmarks"]):
                cells |= {f"x_{n}": x, f"y_{n}": y, f"visibility_{n}": face["visibility"][n]}
        filled = {name: float(cell) for name, cell in row.items() if cell}
        assert filled == pytest.approx(cells, abs=0.011)


def test_csv_leaves_the_openness_of_a_hidden_eye_empty():
    result = Tracker().update(FRAMES[0])
    (face,) = result.faces
    hidden = replace(face, openness=replace(face.openness, left_eye=None))
    cells = Csv(Options()).encode(result).split(b",")
    cells[14] = b""
    assert Csv(Options()).encode(replace(result, faces=[hidden])).split(b",") == cells


def test_the_overlay_marks_the_faces_and_leaves_the_rest(track, two_people):
    results = track(two_people, "--max-faces", 2, "--overlay", two_people / "overlay.mp4")
    frames = frames_of(two_people / "overlay.mp4")
    assert len(frames) == 40
    original = cv2.imread(str(two_people / "0.png"))
    change = np.abs(frames[0][:301, : original.shape[1]].astype(int) - original).mean(axis=2)
    for face in results[0]["faces"]:
        x, y = np.rint(face["landmarks"]).astype(int).T
        assert change[y, x].mean() > 40
    assert change[:, :100].mean() < 6


def test_the_help_states_every_option_with_its_default(capsys):
    with pytest.raises(SystemExit):
        main(["track", "--help"])
    text = " ".join(capsys.readouterr().out.partition("tracking options")[2].split())
    for name, value in asdict(Options()).items():
        shown = re.search(rf"--{name.replace('_', '-')} .*?\(default: (.*?)\)", text)[1]
        assert shown == "off" if value is False else type(value)(shown) == value


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.mp4", b"", "cannot be read as a video"),
        ("unfinished.mp4", CARPHONE.read_bytes()[:5000], "recorded to its end"),
        ("notes.txt", b"hello\n" * 2000, "holds no video"),
        ("half.jpg", HOPPER.read_bytes()[:9000], "JPEG image is truncated"),
        ("photo.jxl", b"\xff\x0a", "JPEG XL"),
        ("odd.mp4", CARPHONE.read_bytes().replace(b"avc1", b"zzzz"), "codec that is not known"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(refusal, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "kept.csv").write_text("earlier results")
    error = refusal(tmp_path / name, "--output", tmp_path / "kept.csv")
    assert name in error and message in error
    assert (tmp_path / "kept.csv").read_text() == "earlier results"


def test_a_song_is_not_taken_for_a_video_of_its_cover(refusal, tmp_path):
    song = write_song(tmp_path / "song.mp3", jpeg(FRAMES[0]))
    assert "song.mp3 holds no video, only sound" in refusal(song)


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv"])
def test_a_video_cut_short_is_tracked_that_far_and_reported(refusal, tmp_path, name):
    options = {"movflags": "faststart"} if name == "cut.mp4" else None
    clip = write_video(tmp_path / name, frames_of(CARPHONE), options=options)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 3])
    assert "truncated" in refusal(clip, "--output", tmp_path / "faces.jsonl")
    assert 30 < len((tmp_path / "faces.jsonl").read_text().splitlines()) < 50


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.mp4", "missing.mp4 does not exist"),
        ("63", "camera 63 cannot be opened (No such file"),
        ("/dev/video63", "camera 63 cannot be opened"),
        (".", "holds no images"),
        ("clip.mp4 --output faces.xlsx", "must end in .jsonl or .csv"),
        ("clip.mp4 --output nowhere/faces.csv", "nowhere does not exist"),
        ("clip.mp4 --overlay clip.mp4", "would overwrite the input"),
        ("clip.mp4 --max-faces 0", "max_faces must be"),
        ("clip.mp4 --method magic", "fusion, aam, sdm, ct"),
        ("clip.mp4 --box 1,2,0,nan", "box"),
        ("clip.mp4 --models nowhere", "cannot read model file nowhere"),
    ],
)
def test_a_bad_argument_is_explained(refusal, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CARPHONE, "clip.mp4")
    assert message in refusal(*arguments.split())


def test_the_models_variable_is_heeded(refusal, monkeypatch):
    monkeypatch.setenv("STEADYFACE_MODELS", "elsewhere")
    assert "elsewhere" in refusal(CARPHONE)
