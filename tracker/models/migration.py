"""Model folders of earlier formats."""

import numpy as np

from tracker.imaging.network import Network
from tracker.imaging.points import Floats
from tracker.landmarks.sdm.first_stage import ROTATION_AT


class FirstStageOfFormat1(Network):
    """Its own answer has no rotation, so the shipped first stage adds that."""

    def __init__(self, serialised: bytes, shipped: Network) -> None:
        super().__init__(serialised)
        self._shipped = shipped

    def each(self, images: Floats) -> Floats:
        return np.hstack([super().each(images), self._shipped.each(images)[:, ROTATION_AT:]])
