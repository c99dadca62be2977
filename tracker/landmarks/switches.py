"""The steps of the pipeline, which benchmarks switch off to show what each one buys."""

from typing import NamedTuple


class Switches(NamedTuple):
    motion_start: bool = True
    eyes_and_mouth: bool = True
    aam: bool = True
    appearance: bool = True
    temporal_matching: bool = True
    compressive_tracking: bool = True
    descriptor: bool = True
    segmentation: bool = True
    """Only the AAM alone has it: behind SDM, whose jaw seldom strays, it buys nothing."""


SDM_ALONE = Switches(motion_start=False, aam=False, compressive_tracking=False)
