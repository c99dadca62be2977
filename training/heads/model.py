"""ICT-FaceKit's head, in centimetres, and what is worked out from it once."""

import zipfile
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from tracker.attributes.mesh import EYE_CORNERS
from tracker.imaging.expression_names import EXPRESSIONS
from tracker.imaging.points import Doubles, Floats, Indices
from training.data import DataError

SKIN, CAVITY, SOCKETS = slice(0, 11248), slice(11248, 13294), slice(13294, 14062)
GUMS_AND_TONGUE, TEETH, EYEBALLS = slice(14062, 17039), slice(17039, 21451), slice(21451, 24591)

_NEIGHBOURS = 5
# A correction at a mesh point has faded to a third at this distance.
_REACH_CM = 2.5


class HeadModel:
    def __init__(self, path: Path) -> None:
        try:
            with np.load(path) as arrays:
                order = [arrays["names"].tolist().index(name) for name in EXPRESSIONS]
                self.neutral: Floats = arrays["neutral"].astype(np.float32)
                self.triangles: Indices = arrays["triangles"].astype(np.int64)
                self.identities: Floats = arrays["identities"].astype(np.float32)
                self.expressions: Floats = arrays["expressions"][order].astype(np.float32)
                self.landmark_vertices: Indices = arrays["landmark_vertices"]
                self.mesh_vertices: Indices = arrays["mesh_vertices"]
        except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
            raise DataError(f"{path} is not ICT-FaceKit's head model: {error}") from error
        self.skin_triangles = self.triangles[(self.triangles < SKIN.stop).all(1)]
        skin = self.neutral[SKIN]
        self.mirrored_skin: Indices = np.asarray(KDTree(skin).query(skin * [-1, 1, 1])[1], np.int64)
        self._spreading = self._spreading_weights()

    def expression(self, name: str) -> Floats:
        return np.asarray(self.expressions[EXPRESSIONS.index(name)])

    def change(self, weights: Doubles) -> Floats:
        """How expression `weights` move each vertex."""
        moved = np.zeros_like(self.neutral)
        for index in np.flatnonzero(np.abs(weights) > 0.01):
            moved += np.float32(weights[index]) * self.expressions[index]
        return moved

    def person(self, weights: Doubles) -> Floats:
        """How identity `weights` move each vertex. The weights left out are zero."""
        return np.tensordot(weights.astype(np.float32), self.identities[: len(weights)], 1)

    def spread(self, corrections: Doubles) -> Floats:
        """Moves of the mesh points, carried to the vertices around them."""
        moved = np.asarray(self._spreading @ corrections.astype(np.float32))
        # The eyeballs stay round, and go with the corners of their eyes.
        sides = (self.neutral[EYEBALLS, 0] > 0).astype(int)
        moved[EYEBALLS] = corrections[EYE_CORNERS].mean(1)[sides]
        return moved

    def _spreading_weights(self) -> csr_array:
        # With the jaw dropped, the two lips are no longer neighbours.
        parted = self.neutral + self.expression("jawOpen")
        distances, nearest = KDTree(parted[self.mesh_vertices]).query(parted, _NEIGHBOURS)
        distances, nearest = np.asarray(distances), np.asarray(nearest)
        weights = 1 / (distances**2 + 1e-4)
        weights *= np.exp(-((distances[:, :1] / _REACH_CM) ** 2)) / weights.sum(1, keepdims=True)
        starts = np.arange(0, weights.size + 1, _NEIGHBOURS)
        return csr_array((weights.ravel().astype(np.float32), nearest.ravel(), starts))
