"""Two people's heads pass each other, and the nearer hides the other. Do their ids hold?"""

from collections import Counter
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from benchmarks.datasets import Photo, face_on, read_colour
from benchmarks.filming import FRAME_MS, HEIGHT, MIDDLE, WIDTH, Camera, Staged
from benchmarks.tables import Row
from benchmarks.variants import MakeTracker
from tracker.imaging.points import Pixels
from training.data import images_in

CROSSINGS = 50
# Heads this many sizes apart are both in plain view.
_APART = 1.3


def cross(
    pair: tuple[Photo, Photo], room: Pixels, make_tracker: MakeTracker, seed: int
) -> tuple[list[int], list[int]]:
    """The ids on each person, over the frames on which the two are apart; 0 for none."""
    random, camera, tracker = np.random.default_rng(seed), Camera(seed), make_tracker()
    size, frames = random.uniform(60, 110), random.integers(30, 75)
    sizes = size * np.array([random.uniform(0.8, 1), 1])
    heights = size * random.uniform(-0.15, 0.15, 2)
    # The pace is shared unevenly, down to one of the two standing still.
    share, side = random.uniform(), random.choice([-1, 1])
    paces = side * np.array([share, share - 1])
    ids: tuple[list[int], list[int]] = [], []
    for index, gap in enumerate(np.linspace(-2.3, 2.3, frames)):
        centres = MIDDLE + gap * size * paces + 1j * heights
        heads = [Staged.sized(*head) for head in zip(pair, centres, sizes, strict=True)]
        frame = camera.shoot(heads[1].head_onto(heads[0].head_onto(room)))
        faces = tracker.update(frame, index * FRAME_MS).faces
        if abs(gap) > _APART:
            for head, seen in zip(heads, ids, strict=True):
                match = face_on(faces, head.truth)
                seen.append(match[0].id if match else 0)
    return ids


def crossing_row(photos: list[Photo], rooms: Path, make_tracker: MakeTracker) -> Row:
    """A switch is any change of the id on a person, to a new one too."""
    counts, paths = Counter[str](), images_in([rooms])
    half = len(photos) // 2
    for seed, pair in enumerate(zip(photos[:half], photos[half:], strict=False)):
        room = cv2.resize(read_colour(paths[seed % len(paths)]), (WIDTH, HEIGHT))
        ids = cross(pair, cast("Pixels", room), make_tracker, seed)
        counts["crossings"] += 1
        counts["with a switch"] += any(len(set(seen) - {0}) > 1 for seen in ids)
        counts["ending with a face lost"] += any(seen[-1] == 0 for seen in ids)
    return dict(counts)
