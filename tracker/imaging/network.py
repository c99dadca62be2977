"""Running an ONNX network on the calling thread."""

import os
from typing import cast

from tracker.imaging.points import Floats

# onnxruntime reports to its makers unless told not to before it loads. The call below is for
# programs that loaded it first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()


class Network:
    def __init__(self, serialised: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # Sessions are the unit of parallelism; a pool inside each call would only spin.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(serialised, options, ["CPUExecutionProvider"])

    def __call__(self, image: Floats) -> Floats:
        """The answer for one single-channel image."""
        return cast("Floats", self.each(image[None])[0])

    def each(self, images: Floats) -> Floats:
        return cast("Floats", self._session.run(["answer"], {"image": images[:, None]})[0])
