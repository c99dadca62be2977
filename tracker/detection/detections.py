"""Running the detector on one crop, and merging its answers."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from tracker.detection.cells import BOX_UNIT_PX, GREY_TO_INPUT, STRIDE
from tracker.imaging.crops import Crop
from tracker.imaging.network import Network
from tracker.imaging.placement import Placement, TakenPlaces
from tracker.results import Box


class Detection(NamedTuple):
    logit: float
    placement: Placement
    """Rolled as the crop was."""
    box: Box


def detect(network: Network, crop: Crop, least_logit: float) -> list[Detection]:
    """One detection for each peak of the network's response: faces that are upright on the crop."""
    answer = network(np.asarray(cv2.LUT(crop.pixels, GREY_TO_INPUT)))
    logits = answer[0]
    if logits.max() < least_logit:
        return []
    found, unit = [], BOX_UNIT_PX * crop.step
    peaks = (logits >= least_logit) & (logits >= cv2.dilate(logits, np.ones((3, 3), np.uint8)))
    for row, column in np.argwhere(peaks).tolist():
        logit, dx, dy, log_width, log_height = answer[:, row, column].tolist()
        middle = crop.to_frame(STRIDE * complex(column, row)) + unit * complex(dx, dy)
        width, height = math.exp(log_width), math.exp(log_height)
        centre, axis = Placement.of_box(-width / 2, -height / 2, width, height)
        if abs(unit.imag) > abs(unit.real):
            width, height = height, width
        width, height = abs(unit) * width, abs(unit) * height
        box = Box(middle.real - width / 2, middle.imag - height / 2, width, height)
        found.append(Detection(logit, Placement(middle + unit * centre, unit * axis), box))
    return found


def strongest(detections: Iterable[Detection]) -> list[Detection]:
    """Drop each detection that lies on the same face as a stronger one."""
    taken = TakenPlaces()
    return [d for d in sorted(detections, key=lambda d: -d.logit) if taken.claim(d.placement)]
