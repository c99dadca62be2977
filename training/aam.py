"""Learns the three views of the AAM: appearance, steepest descent, and the threshold of loss."""

import numpy as np
from scipy.sparse.linalg import svds
from tqdm import tqdm

from tracker.attributes.head import Head, yaw_of
from tracker.imaging.kernel import kernel
from tracker.imaging.points import POINT_COUNT, Doubles, Floats, Pixels, Shape
from tracker.landmarks.aam.appearance import (
    BANDS,
    AppearanceModel,
    band_images,
    reconstruction_error,
)
from tracker.landmarks.aam.fitter import look
from tracker.landmarks.aam.shape_model import (
    SIMILARITY_BASES,
    ShapeModel,
    displace,
    similarity_between,
)
from tracker.landmarks.aam.views import OVERLAP_DEGREES, YAW_RANGES, Level, View
from tracker.landmarks.aam.warp import MODEL_PX, Mesh, soften
from tracker.landmarks.byte_rows import in_bytes
from training.aam_shape import lay_mesh, train_shape_model
from training.augment.chance import Chance
from training.corpus import Corpus, Mixture
from training.data import DataError
from training.face_crops import Conditions, FaceCrops
from training.faces import Source
from training.facing import upright

_APPEARANCE_BASES = 40
_CONDITIONS = Conditions(rough_start=0.0, covered=0.0, harshness=0.6, is_pasted=False)
_SHARES = {
    Source.EXACT: 0.5,
    Source.CROP: 0.3,
    Source.PHOTO: 0.4,
    Source.GRIMACE: 0.25,
    Source.POSED: 0.05,
}
# The jaw's own edge is the best evidence of where it is, so a rim outside it is modelled too.
_RIM_PX = 2.0
# Deviations of a misaligned sample's shift, in model pixels, and of its scale and turn.
_MISALIGNED_PX, _MISALIGNED_AXIS = 5.0, 0.1
_DRAWS_PER_SAMPLE = 40
_band_images = kernel(band_images)


def best_threshold(aligned: Doubles, misaligned: Doubles) -> float:
    """The error that puts most samples on their right side (section 6)."""
    candidates = np.sort(np.r_[aligned, misaligned])
    below = [
        np.searchsorted(np.sort(e), candidates, "right") / len(e) for e in (aligned, misaligned)
    ]
    return float(candidates[np.argmax(below[0] - below[1])])


def steepest_descent(model: ShapeModel, mesh: Mesh, images: Floats) -> Doubles:
    """(bases, bands, pixels): the gradient of (bands, side, side) `images`, times dW/dp."""
    down, across = np.gradient(images, MODEL_PX / images.shape[1], axis=(1, 2))
    at_landmarks = model.bases.reshape(POINT_COUNT, 2, -1)
    jacobian = np.einsum("yxk,yxkdn->dnyx", mesh.weights, at_landmarks[mesh.vertices])
    change = jacobian[0][:, None] * across + jacobian[1][:, None] * down
    return np.asarray(change.reshape(*change.shape[:2], -1))


def _misalign(model: ShapeModel, shape: Shape, chance: Chance) -> Shape:
    centre, axis = similarity_between(model.mean, shape)
    amounts = [chance.gauss(0, p**-0.5) for p in model.precisions[SIMILARITY_BASES:]]
    bent = displace(shape, axis, model.bases, np.r_[np.zeros(SIMILARITY_BASES), amounts])
    shift = axis * chance.offset(_MISALIGNED_PX)
    return centre + shift + (bent - centre) * (1 + chance.offset(_MISALIGNED_AXIS))


def _train_level(
    model: ShapeModel, side: int, samples: list[tuple[Pixels, Shape]], chance: Chance
) -> Level:
    mesh = lay_mesh(model, side)
    samples = [(soften(pixels, coarse=side < MODEL_PX), shape) for pixels, shape in samples]
    used = np.flatnonzero(np.linalg.norm(mesh.outside, axis=2) <= _RIM_PX).astype(np.uint16)
    warped = [look(model, mesh, pixels, shape).warped for pixels, shape in samples]
    # The threshold is set on faces that the bases have not seen.
    learning, checking = slice(len(samples) // 3, None), slice(len(samples) // 3)
    bands = np.array([_band_images(image, used) for image in warped[learning]])
    mean = bands.mean(0)
    centred = (bands - mean)[:, :, used].reshape(len(bands), -1)
    bases = svds(centred, min(_APPEARANCE_BASES, len(centred) - 1), rng=0)[2]
    descent = steepest_descent(model, mesh, mean.reshape(BANDS, side, side))[:, :, used]
    descent = descent.reshape(len(descent), -1)
    descent -= descent @ bases.T @ bases
    quantised, scales = in_bytes(np.vstack([descent, bases]))
    appearance = AppearanceModel(
        used, mean[:, used].ravel(), quantised, scales, descent @ descent.T, np.array(np.inf)
    )
    wrong = [look(model, mesh, p, _misalign(model, s, chance)).warped for p, s in samples[checking]]
    aligned, misaligned = (
        np.array([reconstruction_error(appearance, image) for image in images])
        for images in (warped[checking], wrong)
    )
    return Level(
        mesh, appearance._replace(lost_error=np.array(best_threshold(aligned, misaligned)))
    )


def train_views(corpus: Corpus, head: Head, samples_per_view: int, seed: int) -> list[View]:
    chance, faces, views = Chance(seed), corpus.training_faces(), []
    yaws = np.abs([yaw_of(head, np.array(face.labels["shape"])) for face in faces])
    for low, high in tqdm(YAW_RANGES, desc="aam"):
        low, high = low - OVERLAP_DEGREES, high + OVERLAP_DEGREES
        in_range = ((yaws >= low) & (yaws <= high)) | ((-yaws >= low) & (-yaws <= high))
        if not in_range.any():
            raise DataError(f"no training face has a yaw between {low:g} and {high:g} degrees")
        turned = Mixture([faces[index] for index in np.flatnonzero(in_range)], _SHARES)
        crops = FaceCrops(corpus, turned, chance)
        samples = []
        for _ in range(_DRAWS_PER_SAMPLE * samples_per_view):
            crop = crops.face(_CONDITIONS)
            if low <= yaw_of(head, crop.shape) <= high:
                samples.append((crop.pixels, crop.shape))
            if len(samples) == samples_per_view:
                break
        model = train_shape_model(np.array([upright(shape) for _, shape in samples]))
        levels = (_train_level(model, side, samples, chance) for side in (MODEL_PX, MODEL_PX // 2))
        views.append(View(model, *levels))
    return views
