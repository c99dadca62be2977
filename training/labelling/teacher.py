"""MediaPipe's networks, run one by one on crops that we choose."""

import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from scipy.spatial import KDTree
from scipy.special import expit

from tracker.attributes.mesh import MESH_POINTS
from tracker.imaging.expression_names import MIRRORED_EXPRESSIONS
from tracker.imaging.placement import Placement
from tracker.imaging.points import Doubles, Floats, Indices, Pixels
from training.augment.warping import Affine
from training.data import DataError

DETECTOR_PX = 192
_CELL_PX = 4
_MESH_PX = 256
# The mesh network expects a crop this many times the extent of its own points.
_MARGIN = 1.5
_OUTER_EYE_CORNERS = (33, 263)
_MIRRORED_IRISES = [473, 476, 475, 474, 477, 468, 471, 470, 469, 472]
# The points that the expression network reads, in rising order.
_EXPRESSION_POINTS = np.r_[
    0, 1, 4:9, 10, 13, 14, 17, 21, 33, 37, 39, 40, 46, 52:56, 58, 61, 63, 65:68, 70, 78, 80:83, 84,
    87, 88, 91, 93, 95, 103, 105, 107, 109, 127, 132, 133, 136, 144:147, 148:151, 152:156, 157:164,
    168, 172, 173, 176, 178, 181, 185, 191, 195, 197, 234, 246, 249, 251, 263, 267, 269, 270, 276,
    282:286, 288, 291, 293, 295:298, 300, 308, 310:313, 314, 317, 318, 321, 323, 324, 332, 334,
    336, 338, 356, 361, 362, 365, 373:376, 377:383, 384:391, 397, 398, 400, 402, 405, 409, 415,
    454, 466, 468:478,
]  # fmt: skip


class Reading(NamedTuple):
    mesh: Doubles
    """(478, 3) in the photo's pixels."""
    logit: float
    """That there is a face, on the worse of the photo and its mirror image."""
    disagreement: float
    """The mean distance between those two readings, as a share of the face's extent."""


class _Model:
    def __init__(self, content: bytes) -> None:
        self._interpreter = Interpreter(model_content=content, num_threads=1)
        self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, given: Any) -> list[Floats]:
        self._interpreter.set_tensor(self._input, np.asarray(given, np.float32)[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


class Teacher:
    """Pictures are RGB."""

    def __init__(self, folder: Path) -> None:
        try:
            with zipfile.ZipFile(folder / "face_landmarker.task") as bundle:
                self._mesh = _Model(bundle.read("face_landmarks_detector.tflite"))
                self._expressions = _Model(bundle.read("face_blendshapes.tflite"))
            self._detector = _Model((folder / "face_detection_full_range.tflite").read_bytes())
            lines = (folder / "canonical_face_model.obj").read_text().splitlines()
        except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
            raise DataError(f"{folder} does not hold the teacher: {error}") from error
        points = np.array([line.split()[1:] for line in lines if line.startswith("v ")], float)
        self._mirrored = np.r_[KDTree(points).query(points * [-1, 1, 1])[1], _MIRRORED_IRISES]
        corners = [line.split()[1:] for line in lines if line.startswith("f ")]
        self.triangles: Indices = np.array([[int(c.split("/")[0]) - 1 for c in t] for t in corners])

    def detect(self, photo: Pixels, view: Affine, least: float) -> list[tuple[float, Placement]]:
        """The chance and place of each answer in the square that `view` cuts from the photo."""
        boxes, logits = self._detector(view.picture(photo, DETECTOR_PX) / np.float32(127.5) - 1)
        back, chances, found = view.inverse(), expit(logits.ravel()), []
        for cell in np.flatnonzero(chances >= least):
            row, column = divmod(cell, DETECTOR_PX // _CELL_PX)
            anchor = _CELL_PX * complex(column + 0.5, row + 0.5) - (0.5 + 0.5j)
            dx, dy, width, _ = boxes[0, cell, :4].tolist()
            centre = complex(back.points(np.array(anchor + complex(dx, dy))))
            found.append((float(chances[cell]), Placement(centre, complex(width * back.scale))))
        return found

    def read(self, photo: Pixels, place: Placement) -> Reading:
        """Each of three looks is placed by the one before; the last two are averaged."""
        first, _ = self._look(photo, Placement(place.centre - 0.1j * place.axis, 1.15 * place.axis))
        second, second_logit = self._look(photo, _extent(first), in_mirror=True)
        extent = _extent(second)
        third, logit = self._look(photo, extent)
        gap = np.linalg.norm((second - third)[:, :2], axis=1).mean() / extent.size
        return Reading((second + third) / 2, min(logit, second_logit), float(gap))

    def expressions(self, mesh: Doubles) -> Doubles:
        """The 51 coefficients, averaged with those of the mesh's mirror image."""
        plain, mirrored = (
            self._expressions(points[_EXPRESSION_POINTS, :2])[0][1:]
            for points in (mesh, mesh[self._mirrored] * [-1, 1, 1])
        )
        return np.asarray((plain + mirrored[MIRRORED_EXPRESSIONS]) / 2, np.float64)

    def _look(
        self, photo: Pixels, extent: Placement, in_mirror: bool = False
    ) -> tuple[Doubles, float]:
        along, middle = _MESH_PX / (_MARGIN * extent.axis), (_MESH_PX - 1) / 2 * (1 + 1j)
        turn = (0j, -along.conjugate()) if in_mirror else (along, 0j)
        view = Affine.carrying(extent.centre, middle, *turn)
        answer, logit, _ = self._mesh(view.picture(photo, _MESH_PX) * np.float32(1 / 255))
        x, y, z = answer.reshape(MESH_POINTS, 3).T.astype(float)
        points = view.inverse().points(x - 0.5 + 1j * (y - 0.5))
        mesh = np.c_[points.real, points.imag, z / view.scale]
        return mesh[self._mirrored] if in_mirror else mesh, logit.item()


def _extent(mesh: Doubles) -> Placement:
    """The square around a mesh, turned with its eyes."""
    right, left = mesh[_OUTER_EYE_CORNERS, :2]
    direction = np.exp(1j * np.arctan2(*(left - right)[::-1]))
    low, high = mesh[:, :2].min(0), mesh[:, :2].max(0)
    return Placement(complex(*(low + high) / 2), direction * max((high - low).max(), 4.0))
