"""What the browser's camera shows, and what its canvases hold."""

import base64
from functools import cache

import av
import cv2
import numpy as np

from benchmarks.load.footage import to_and_fro
from tests.samples import ASTRONAUT, CARPHONE, HOPPER, frames_of

STEP_PX = 10


@cache
def swaying_face():
    """A real video, moved sideways by STEP_PX from each frame to the next."""
    frames = []
    for index in range(60):
        matrix = np.array([[2, 0, STEP_PX * to_and_fro(index, 11)], [0, 2, 0]], float)
        frame = frames_of(CARPHONE)[to_and_fro(index, 31)]
        frames.append(cv2.warpAffine(frame, matrix, (448, 288), borderMode=cv2.BORDER_REPLICATE))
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
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast"})
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        container.mux(stream.encode())
    return path
