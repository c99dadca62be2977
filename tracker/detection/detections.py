"""Running the detector on one crop, and merging its answers."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from tracker.detection.cells import BOX_UNIT_PX, GREY_TO_INPUT, STRIDE
from tracker.imaging.crops import Crop
from tracker.imaging.network import Network
from tracker.imaging.placement import Placement
from tracker.results import Box


class Detection(NamedTuple):
    logit: float
    box: Box

    @property
    def placement(self) -> Placement:
        return Placement.of_box(self.box.x, self.box.y, self.box.width, self.box.height)


def detect(network: Network, crop: Crop, least_logit: float) -> list[Detection]:
    """One detection for each peak of the network's response. The crop must be upright."""
    answer = network(np.asarray(cv2.LUT(crop.pixels, GREY_TO_INPUT)))
    logits = answer[0]
    if logits.max() < least_logit:
        return []
    found, unit = [], BOX_UNIT_PX * abs(crop.step)
    peaks = (logits >= least_logit) & (logits >= cv2.dilate(logits, np.ones((3, 3), np.uint8)))
    for row, column in np.argwhere(peaks).tolist():
        logit, dx, dy, log_width, log_height = answer[:, row, column].tolist()
        centre = crop.to_frame(STRIDE * complex(column, row)) + unit * complex(dx, dy)
        width, height = unit * np.e**log_width, unit * np.e**log_height
        found.append(
            Detection(logit, Box(centre.real - width / 2, centre.imag - height / 2, width, height))
        )
    return found


def strongest(detections: Iterable[Detection]) -> list[Detection]:
    """Drop each detection that lies on the same face as a stronger one."""
    kept: list[tuple[Detection, Placement]] = []
    for detection in sorted(detections, key=lambda d: -d.logit):
        placement = detection.placement
        if not any(placement.coincides(other) for _, other in kept):
            kept.append((detection, placement))
    return [detection for detection, _ in kept]
