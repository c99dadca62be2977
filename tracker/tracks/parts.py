"""The parts of the pipeline, which benchmarks switch off to show what each one buys."""

from typing import NamedTuple


class Parts(NamedTuple):
    motion_start: bool = True
    aam: bool = True
    appearance: bool = True
    temporal_matching: bool = True
    segmentation: bool = True
    compressive_tracking: bool = True
    same_face_check: bool = True


SDM_ALONE = Parts(motion_start=False, aam=False, compressive_tracking=False, same_face_check=False)
