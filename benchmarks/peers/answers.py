"""Gives the accuracy benchmark the Face Landmarker's faces, a picture at a time."""

from functools import lru_cache
from typing import Any

import numpy as np

from benchmarks.peers.landmarker import Landmarker
from benchmarks.pipes import answer_calls


@lru_cache(4)
def _landmarker(model: str, stream: int | None, max_faces: int, expressions: bool) -> Landmarker:
    """Each stream has its own, and stills have no stream."""
    still = stream is None
    return Landmarker(model, max_faces, still=still, expressions=expressions, rotations=True)


def _faces(settings: tuple[Any, ...], rgb: bytes, width: int, timestamp_ms: float) -> Any:
    image = np.frombuffer(rgb, np.uint8).reshape(-1, width, 3)
    return _landmarker(*settings).document(image, timestamp_ms)["faces"]


if __name__ == "__main__":
    answer_calls(_faces)
