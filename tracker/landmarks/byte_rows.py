"""Large matrices as bytes, so that all that a frame needs stays in the processor's cache."""

import numpy as np
from numpy.typing import NDArray

from tracker.imaging.points import Doubles

type Bytes = NDArray[np.int8]


def in_bytes(rows: NDArray[np.floating]) -> tuple[Bytes, Doubles]:
    """The rows, and the factor that takes each back to its own size."""
    scales = np.abs(rows).max(-1).astype(np.float64) / 127 + 1e-30
    return np.round(rows / scales[..., None]).astype(np.int8), scales
