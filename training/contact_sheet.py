"""One picture of what the trainers will see, for a person to check."""

from pathlib import Path

import cv2
import numpy as np

from tracker.imaging.points import Pixels
from training.augment.chance import Chance
from training.augment.pasting import fade_in
from training.augment.warping import Affine
from training.corpus import Corpus
from training.faces import LabelledFace, Source

_TILE_PX, _FACE_PX, _COLUMNS, _ROWS_PER_SOURCE = 160, 92, 10, 2


def draw_contact_sheet(corpus: Corpus, path: Path) -> None:
    """Rows for each source of faces. Visible points are green, and hidden ones red."""
    chance, rows = Chance(0), []
    for source in Source:
        faces = [face for face in corpus.faces if face.labels["source"] == source]
        for _ in range(_ROWS_PER_SOURCE if faces else 0):
            row = np.hstack([_tile(face, chance) for face in chance.choices(faces, k=_COLUMNS)])
            caption = f"{source.name.lower()}: {len(faces)}"
            rows.append(cv2.putText(row, caption, (4, 16), 0, 0.5, (0, 255, 255), 1, cv2.LINE_AA))
    cv2.imwrite(str(path), np.vstack(rows))
    print(f"Look at {path} to see what the models learn from.")


def _tile(face: LabelledFace, chance: Chance) -> Pixels:
    centre, axis = face.placement
    affine = Affine.carrying(centre, _TILE_PX / 2 * (1 + 1j), _FACE_PX / axis)
    grey = fade_in(face, affine, np.full((_TILE_PX, _TILE_PX), 110, np.uint8), chance)
    tile, visibility = np.dstack([grey] * 3), np.nan_to_num(face.labels["visible"], nan=0.5)
    if face.labels["source"] != Source.BACK:
        for point, seen in zip(4 * affine.points(face.labels["shape"]), visibility, strict=True):
            colour = 0, 255 * float(seen), 255 * float(1 - seen)
            cv2.circle(tile, (round(point.real), round(point.imag)), 3, colour, -1, cv2.LINE_AA, 2)
    return tile
