"""What to believe of the teacher's findings."""

from collections.abc import Iterator
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from tracker.imaging.placement import Placement
from tracker.imaging.points import Pixels
from training import shards
from training.data import Scene
from training.labelling.batches import Batch
from training.labelling.photos import read_photo

# The detector's chance that makes a face, alone and with the mesh network's word for it.
_SURE, _SECONDED = 0.55, 0.42
# From this chance a place is not taught as background.
_DOUBTFUL = 0.25
_MOST_DISAGREEMENT = 0.025
# From the teacher's square to a box from forehead to chin, in sides of the square.
_SQUARE_TO_BOX = np.array([-0.46, -0.59, 0.92, 1.13])
# The mesh ends below the top of the forehead, by this share of its height.
_REST_OF_FOREHEAD = 0.06


def place_of(finding: np.void) -> Placement:
    return Placement(complex(finding["centre"]), complex(finding["size"]))


def is_face(finding: np.void) -> bool:
    return bool(finding["chance"] >= (_SECONDED if finding["logit"] > 3 else _SURE))


def has_mesh(finding: np.void) -> bool:
    return bool(finding["logit"] > 0 and finding["disagreement"] < _MOST_DISAGREEMENT)


def photos_of(batch: Batch) -> Iterator[tuple[Path, Pixels, list[np.void]]]:
    """Each photo's path, its grey picture, and one finding for each place, likeliest first."""
    findings = shards.load(batch.findings)
    for index, path in enumerate(batch.paths):
        kept: list[np.void] = []
        for finding in sorted(findings[findings["photo"] == index], key=lambda f: -f["chance"]):
            is_new = not any(place_of(finding).coincides(place_of(other)) for other in kept)
            if is_new and finding["chance"] >= _DOUBTFUL:
                kept.append(finding)
        grey = cast("Pixels", cv2.cvtColor(read_photo(path), cv2.COLOR_RGB2GRAY))
        yield path, grey, kept


def scenes_of(batch: Batch) -> Iterator[Scene]:
    for _, grey, findings in photos_of(batch):
        sure, doubtful = ([_box(f) for f in findings if is_face(f) == s] for s in (True, False))
        yield Scene(grey, np.reshape(sure, (-1, 4)), np.reshape(doubtful, (-1, 4)))


def _box(finding: np.void) -> list[float]:
    if not has_mesh(finding):
        corner = [finding["centre"].real, finding["centre"].imag, 0, 0]
        return list(corner + finding["size"] * _SQUARE_TO_BOX)
    (x, y), (width, height) = finding["mesh"][:, :2].min(0), np.ptp(finding["mesh"][:, :2], axis=0)
    return [x, y - _REST_OF_FOREHEAD * height, width, (1 + _REST_OF_FOREHEAD) * height]
