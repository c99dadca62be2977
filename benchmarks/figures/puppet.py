"""A 3D head that wears one person's photos, and can be shown in any pose and expression."""

from collections.abc import Mapping, Sequence
from typing import cast

import cv2
import numpy as np

from tracker import EXPRESSIONS, find_faces
from tracker.imaging.points import Doubles, Pixels
from training.heads.fitting import Camera, FittedHead, HeadFitter
from training.heads.model import SKIN, HeadModel
from training.heads.outfit import ramp
from training.heads.raster import Layer, cover, normals, paint

# A vertex takes its colour mostly from the photo that faces it most squarely.
_SQUARENESS_POWER = 24
# The head turns about this point, in its own centimetres.
_PIVOT = np.array([0, 0, -3.0])
# The model's shoulders fit no photo, so it fades out between these heights on the neck.
_FADE_CM = (13.5, 10.5)
_SUPERSAMPLING = 2
_WHITE = np.ones((2, 2), np.uint8)


def _fitted(fitter: HeadFitter, photo: Pixels) -> FittedHead:
    faces = find_faces(photo, max_faces=1, mesh=True)
    if not faces or faces[0].mesh is None:
        raise SystemExit("each photo of the moving head must show a face")
    return fitter.fit(faces[0].mesh, np.zeros(len(EXPRESSIONS)))


class Puppet:
    """It has the shape that fits the first photo."""

    def __init__(self, model: HeadModel, photos: Sequence[Pixels]) -> None:
        fitter = HeadFitter(model)
        heads = [_fitted(fitter, photo) for photo in photos]
        self._model, self._vertices = model, heads[0].vertices
        facing = normals(self._vertices, model.triangles)
        squareness = np.array([1 - facing @ head.camera.rotation[2] for head in heads])
        squareness[0] *= 1.15  # the frontal photo shows eyes and lips best
        squareness[1:, SKIN.stop :] = 0
        weights = (squareness.astype(float) + 1e-3) ** _SQUARENESS_POWER
        weights /= weights.sum(0)
        places = [head.camera.show(head.vertices).T for head in heads]
        self._bands = [
            [
                Layer(photo[..., band].copy(), x, y, gain)
                for photo, (x, y, _), gain in zip(photos, places, weights, strict=True)
            ]
            for band in range(3)
        ]
        opacity = ramp(model.neutral[:, 1] + 0.35 * model.neutral[:, 2].clip(None, 0), *_FADE_CM)
        self._opacity = Layer(_WHITE, 0 * opacity, 0 * opacity, opacity)

    def onto(
        self,
        ground: Pixels,
        centre: complex,
        px_per_cm: float,
        rotation: Doubles,
        expression: Mapping[str, float],
    ) -> Pixels:
        weights = np.array([expression.get(name, 0) for name in EXPRESSIONS])
        shift = np.array([centre.real, centre.imag, 0]) - px_per_cm * rotation @ _PIVOT
        camera = Camera(rotation, _SUPERSAMPLING * px_per_cm, _SUPERSAMPLING * shift)
        large = cv2.resize(ground, None, None, _SUPERSAMPLING, _SUPERSAMPLING)
        shown, triangles = (
            camera.show(self._vertices + self._model.change(weights)),
            self._model.triangles,
        )
        coverage = cover(shown, triangles, len(large), large.shape[1])
        colour = np.dstack([paint(coverage, triangles, layers) for layers in self._bands])
        opacity = paint(coverage, triangles, [self._opacity])[..., None]
        blended = cv2.convertScaleAbs(large + opacity * (colour - large))
        return cast(
            "Pixels", cv2.resize(blended, ground.shape[1::-1], interpolation=cv2.INTER_AREA)
        )
