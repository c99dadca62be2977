"""Things that are not faces, but that the detector or the first stage takes for faces."""

from collections import deque
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from tracker.detection.pyramid import pyramid
from tracker.imaging.crops import Crop
from tracker.imaging.network import Network
from tracker.imaging.placement import Placement
from tracker.imaging.points import Pixels, Shape
from tracker.landmarks.sdm.face_crop import cut_face
from training.augment.camera import degrade
from training.augment.chance import Chance
from training.corpus import Corpus
from training.data import Scene

# Far below the tracker's own bar, since the detector has met these scenes in its training.
_ALARM_LOGIT = -2.6
_FOOLED_LOGIT = -2.5
_SIZES_PX = (10, 250)


class Decoy(NamedTuple):
    scene: Scene
    crop: Crop


class Decoys:
    def __init__(self, corpus: Corpus, detector: Network | None, chance: Chance) -> None:
        self._chance = chance
        self._fooled: deque[tuple[Scene, Placement]] = deque(maxlen=6000)
        self._alarms = [(scene, scene.middle()) for scene in corpus.backgrounds]
        if detector is not None:
            for scene in tqdm(corpus.busy_scenes, "decoys", mininterval=5):
                # Turned, a scene is new to the detector and raises more alarms.
                for shown in (scene, scene.quarter_turned()):
                    self._alarms += [(shown, place) for place in _false_alarms(detector, shown)]

    def false_alarm(self) -> tuple[Pixels, Placement]:
        scene, place = self._chance.choice(self._alarms)
        return scene.grey, place

    def draw(self) -> Decoy:
        chance = self._chance
        scene, (centre, axis) = chance.choice(
            self._fooled if self._fooled and chance.happens(0.45) else self._alarms
        )
        place = Placement(centre + axis * chance.offset(0.03), axis * (1 + chance.offset(0.06)))
        pixels, origin, step = cut_face(scene.grey, place)
        return Decoy(scene, Crop(degrade(pixels, chance, 0.4, 3.0), origin, step))

    def follow(self, decoy: Decoy, shape: Shape, face_logit: float) -> None:
        """A tracker crops again where the network points, and so climbs to the most face-like
        spot nearby. Training has to go the same way to meet those spots."""
        place = Placement.of_shape(decoy.crop.to_frame(shape))
        is_usable = np.isfinite(place.size) and _SIZES_PX[0] < place.size < _SIZES_PX[1]
        if face_logit > _FOOLED_LOGIT and is_usable and decoy.scene.is_empty_at(place):
            self._fooled.append((decoy.scene, place))


def _false_alarms(detector: Network, scene: Scene) -> list[Placement]:
    tiles = [tile for level in pyramid(*scene.grey.shape[::-1], 16) for tile in level]
    tiles = [tile._replace(least_logit=_ALARM_LOGIT) for tile in tiles]
    found = [d.placement for tile in tiles for d in tile.detect(detector, scene.grey)]
    return [place for place in found if scene.is_empty_at(place)]
