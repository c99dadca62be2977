"""Learns confidence from fits to faces that the landmark models have not seen, and to non-faces."""

import numpy as np
import torch
from torch.nn import functional
from tqdm import trange

from tracker.imaging.crops import Crop, sample
from tracker.imaging.points import Doubles, Pixels
from tracker.landmarks.alignment import Aligner, Fit
from tracker.landmarks.confidence import RIGHT_ERROR, ConfidenceModel, Features
from tracker.landmarks.sdm.face_crop import CROP_CENTRE, CROP_PX, FACE_PX
from tracker.landmarks.sdm.features import similarity
from tracker.landmarks.sdm.first_stage import estimate
from training.augment.camera import degrade
from training.augment.chance import Chance
from training.corpus import Corpus, Mixture
from training.face_crops import WHOLE_FACE_SHARES, Conditions, FaceCrops

_CONDITIONS = Conditions(rough_start=0.12, covered=0.55, harshness=1.2)
_UNITS = 6
_NOT_A_FACE_SHARE = 0.25
# Stills and first frames have no earlier template, and `sdm` alone has no AAM.
_OFTEN_UNKNOWN = [
    Features._fields.index(name) for name in ("template_similarity", "appearance_error")
]

BLANK_CONFIDENCE = ConfidenceModel(
    np.zeros(len(Features._fields)), np.ones(len(Features._fields)), np.zeros((0, 1)), np.zeros(1)
)


def _fit_crop(aligner: Aligner, pixels: Pixels) -> Fit:
    first = estimate(aligner.models.first_stage, pixels)
    return aligner.refine(Crop(pixels, 0j, 1 + 0j), first, None, None)


def _frame_before(pixels: Pixels, chance: Chance) -> Pixels:
    """The same picture a moment earlier. A wrong fit can be as constant as a right one."""
    step = 1 + chance.offset(0.02)
    moved = sample(pixels, CROP_CENTRE * (1 - step) + chance.offset(2), step, CROP_PX, CROP_PX)
    return degrade(moved, chance, 0.8, 4.0)


def _examples(
    corpus: Corpus, aligner: Aligner, count: int, chance: Chance
) -> tuple[Doubles, Doubles]:
    unseen = [face for face in corpus.faces if face.held_out] or corpus.faces
    crops, features, right = FaceCrops(corpus, Mixture(unseen, WHOLE_FACE_SHARES), chance), [], []
    some_face = _fit_crop(aligner, crops.face(_CONDITIONS).pixels)
    for _ in trange(count, desc="confidence", mininterval=5):
        face = None if chance.happens(_NOT_A_FACE_SHARE) else crops.face(_CONDITIONS)
        pixels = crops.no_face() if face is None else face.pixels
        fit = _fit_crop(aligner, pixels)
        is_right = (
            face is not None and np.abs(fit.shape - face.shape).mean() < RIGHT_ERROR * FACE_PX
        )
        # A track that has just gone wrong was on a face a frame ago.
        has_jumped = chance.happens(0.05 if is_right else 0.3)
        before = some_face if has_jumped else _fit_crop(aligner, _frame_before(pixels, chance))
        features.append(
            fit.features._replace(template_similarity=similarity(before.template, fit.template))
        )
        right.append(is_right)
        some_face = fit if is_right else some_face
    return np.array(features), np.array(right, float)


def train_confidence(corpus: Corpus, aligner: Aligner, count: int, seed: int) -> ConfidenceModel:
    features, right = _examples(corpus, aligner, count, Chance(seed))
    centres, spreads = np.nanmean(features, 0), np.nanstd(features, 0) + 1e-6
    inputs = np.c_[np.nan_to_num((features - centres) / spreads), np.ones(count)]
    random = np.random.default_rng(seed)
    inputs[:, _OFTEN_UNKNOWN] *= random.random((count, len(_OFTEN_UNKNOWN))) > 0.3
    hidden = torch.tensor(random.normal(0, 0.3, (_UNITS, inputs.shape[1])), requires_grad=True)
    output = torch.tensor(random.normal(0, 0.3, _UNITS + 1), requires_grad=True)
    optimiser = torch.optim.LBFGS([hidden, output], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        logits = torch.tanh(torch.from_numpy(inputs) @ hidden.T) @ output[:-1] + output[-1]
        total = functional.binary_cross_entropy_with_logits(logits, torch.from_numpy(right))
        total = total + 1e-3 * hidden.square().sum() + 1e-4 * output.square().sum()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return ConfidenceModel(centres, spreads, hidden.detach().numpy(), output.detach().numpy())
