"""The README's moving head: it winks, turns to profile and passes behind a pillar."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.figures.puppet import Puppet
from service.media.drawing import draw_face
from tracker import Face, Tracker
from tracker.imaging.points import Pixels
from tracker.imaging.rotations import from_angles

_WIDTH, _HEIGHT, _PX_PER_CM = 720, 300, 9.5
_FRAME_MS, _SECONDS = 50, 10.0
_PILLAR = slice(300, 430)
_WALL_BGR, _PILLAR_BGR, _TEXT_BGR = (46, 38, 32), (96, 84, 74), (235, 235, 235)
_QUALITY = 60
# The seconds at which each quantity has a value. It eases from one to the next.
_SCRIPT: dict[str, dict[float, float]] = {
    "x": {0: 150, 4.2: 150, 6.2: 580, 8.2: 580, 10: 150},
    "yaw": {0: 0, 1.5: 0, 2.6: 82, 3.1: 82, 4.2: 10, 6.2: 0, 7.0: -35, 8.2: -10, 10: 0},
    "pitch": {0: 0, 6.2: 0, 6.9: 14, 7.6: -10, 8.2: 0},
    "roll": {0: 0, 0.6: -7, 1.2: -7, 1.8: 0, 6.6: 0, 7.4: 14, 8.4: 0},
    "wink": {0.4: 0, 0.6: 1, 1.1: 1, 1.3: 0},
    "smile": {0.2: 0, 0.6: 0.5, 1.3: 0.5, 1.8: 0, 6.4: 0, 6.9: 0.7, 7.8: 0.7, 8.3: 0},
}


def _value(name: str, second: float) -> float:
    seconds, values = zip(*_SCRIPT[name].items(), strict=True)
    whole, part = divmod(np.interp(second, seconds, range(len(seconds))), 1)
    eased = whole + (1 - np.cos(np.pi * part)) / 2
    return float(np.interp(eased, range(len(values)), values))


def _scene(puppet: Puppet, second: float) -> Pixels:
    x, yaw, pitch, roll, wink, smile = (_value(name, second) for name in _SCRIPT)
    expression = {"eyeBlinkLeft": wink, "cheekSquintLeft": 0.6 * wink}
    expression |= {"mouthSmileLeft": smile, "mouthSmileRight": smile}
    wall = np.full((_HEIGHT, _WIDTH, 3), _WALL_BGR, np.uint8)
    rotation = from_angles(yaw, pitch, roll)
    frame = puppet.onto(wall, complex(x, 0.52 * _HEIGHT), _PX_PER_CM, rotation, expression)
    frame[:, _PILLAR] = _PILLAR_BGR
    return frame


def _readings(face: Face) -> list[str]:
    lines = [f"id {face.id}", face.state]
    if face.pose and face.openness:
        eyes = {"left eye": face.openness.left_eye, "right eye": face.openness.right_eye}
        lines.append(f"yaw {round(face.pose.yaw)}")
        lines += [f"{name} {'-' if eye is None else f'{eye:.1f}'}" for name, eye in eyes.items()]
    return lines


def _tracked_frames(puppet: Puppet) -> Iterator[Pixels]:
    tracker = Tracker()
    for ms in range(0, round(1000 * _SECONDS), _FRAME_MS):
        frame = _scene(puppet, ms / 1000)
        for face in tracker.update(frame, ms).faces:
            draw_face(frame, face)
            for number, line in enumerate(_readings(face)):
                place = _PILLAR.start + 10, _HEIGHT - 90 + 19 * number
                cv2.putText(
                    frame, line, place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, _TEXT_BGR, 1, cv2.LINE_AA
                )
        yield frame


def save_animation(puppet: Puppet, path: Path) -> None:
    first, *rest = (Image.fromarray(frame[..., ::-1]) for frame in _tracked_frames(puppet))
    first.save(
        path, save_all=True, append_images=rest, duration=_FRAME_MS, loop=0, quality=_QUALITY
    )
