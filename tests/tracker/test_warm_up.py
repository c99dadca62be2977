import subprocess
import sys

from tests.samples import CARPHONE

COUNT_NEW_KERNELS = """
import gc, sys, cv2, numpy as np
from numba.core.dispatcher import Dispatcher
from tracker import Options, Tracker, find_faces, warm_up
from tracker.options import METHODS

def compiled():
    kernels = [thing for thing in gc.get_objects() if isinstance(thing, Dispatcher)]
    return {(kernel.__name__, str(types)) for kernel in kernels for types in kernel.signatures}

warm_up()
warm, video = compiled(), cv2.VideoCapture(sys.argv[1])
frames = [video.read()[1] for _ in range(30)]
frames[3].flags.writeable = False
frames += [frames[0] * 0, frames[0][::-1], frames[1], frames[2][..., 0], cv2.pyrUp(frames[2])]
for method in METHODS:
    tracker = Tracker(Options(2, method, mesh=True, expressions=True))
    tracker.follow((60, 30, 60, 80))
    for frame in frames:
        tracker.update(frame), find_faces(frame)
    Tracker.restore(tracker.snapshot()).update(frames[0])
print(sorted(compiled() - warm))
"""


def test_nothing_is_left_to_compile_after_warm_up():
    command = [sys.executable, "-c", COUNT_NEW_KERNELS, CARPHONE]
    assert subprocess.check_output(command, text=True).strip() == "[]"
