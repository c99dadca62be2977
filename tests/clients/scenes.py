"""What the browser's camera shows, and what its canvases hold."""

import base64
from functools import cache

import cv2
import numpy as np

from tests.inputs import clips
from tests.samples import ASTRONAUT, CARPHONE, HOPPER, frames_of

STEP_PX = 10


@cache
def numbered_face():
    """A still face at five places in turn. The length of a white bar at the top says at which."""
    frames = []
    for shift_px in STEP_PX * np.array([0, 2, 4, 3, 1]):
        matrix = np.array([[2, 0, shift_px], [0, 2, 0]], float)
        still = frames_of(CARPHONE)[0]
        frames.append(cv2.warpAffine(still, matrix, (384, 288), borderMode=cv2.BORDER_REPLICATE))
        frames[-1][:16] = 0
        frames[-1][:16, : 20 + shift_px] = 255
    return frames


def two_faces():
    """A small face in the left half, and a larger one in the right."""
    left = cv2.imread(str(ASTRONAUT))[:240, 104:344]
    right = cv2.resize(
        cv2.imread(str(HOPPER))[50:450, 60:460], (240, 240), None, 0, 0, cv2.INTER_AREA
    )
    return [np.hstack([left, right])] * 3


def picture_at(data_url):
    image = np.frombuffer(base64.b64decode(data_url.partition(",")[2]), np.uint8)
    return cv2.imdecode(image, cv2.IMREAD_COLOR)


def write_video(path, frames):
    """VP8, which Firefox plays with no codec from the system."""
    codec = ("libvpx", {"deadline": "realtime", "cpu-used": "8"})
    return clips.write_video(path, frames, codec=codec, bit_rate=1_000_000)
