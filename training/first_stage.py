"""Trains the network that is the cascade's first stage."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tracker.imaging.network import Network
from tracker.imaging.points import LOWER_EDGES, POINT_COUNT, UPPER_EDGES, Shape, as_pairs, as_shape
from tracker.landmarks.sdm.face_crop import CROP_CENTRE, CROP_PX, FACE_PX
from tracker.landmarks.sdm.first_stage import ERROR_AT, LOGIT_AT, ROTATION_AT, VISIBILITY_AT
from training.augment.echo import Echo
from training.corpus import Corpus, Mixture
from training.decoys import Decoys
from training.exporting import export
from training.face_crops import WHOLE_FACE_SHARES, Conditions, FaceCrop, FaceCrops
from training.facing import symmetric_mean, upright
from training.layers import LandmarkRegressor, Residual, convolution
from training.network_fitting import Run, fit, known_mean, tensor

_INPUT_PX = CROP_PX // 2
_LABELLED, _BOXED, _NEGATIVES, _DECOYS = 96, 4, 10, 18
_CONDITIONS = Conditions(rough_start=0.3, covered=0.33, harshness=0.8)
_TYPICAL_LOG_ERROR = -3.5


class FirstStage(LandmarkRegressor):
    """Grey (batch, 1, 64, 64) to 68 points in face units, 68 visibility logits, a face logit,
    the expected log error, and the nine entries of the head's rotation."""

    scale: Tensor
    offset: Tensor

    def __init__(self, mean_shape: Shape) -> None:
        usual = np.r_[
            as_pairs(mean_shape).ravel(), np.zeros(69), _TYPICAL_LOG_ERROR, np.eye(3).flat
        ]
        convolutions = [convolution(16, 32, 2), Residual(32), convolution(32, 64, 2), Residual(64)]
        convolutions += [convolution(64, 96, 2), Residual(96), convolution(96, 48, side=1)]
        super().__init__(convolutions, 48 * 16, 256, len(usual))
        self.register_buffer("offset", tensor(usual))
        self.register_buffer("scale", tensor(np.repeat([0.03, 1, 0.1], [VISIBILITY_AT, 70, 9])))

    def forward(self, image: Tensor) -> Tensor:
        return super().forward(image) * self.scale + self.offset


def _loss(answer: Tensor, crops: list[FaceCrop]) -> Tensor:
    labelled, entropy = answer[:_LABELLED], functional.binary_cross_entropy_with_logits
    shapes = tensor(as_pairs(np.array([(crop.shape - CROP_CENTRE) / FACE_PX for crop in crops])))
    visible, rotations = tensor([c.visible for c in crops]), tensor([c.rotation for c in crops])
    miss = labelled[:, :VISIBILITY_AT].reshape(-1, POINT_COUNT, 2) - shapes
    error = (miss.square().sum(2) + 1e-6).sqrt().mean(1)
    gap_error = (miss[:, UPPER_EDGES] - miss[:, LOWER_EDGES]).abs().mean((1, 2))
    # The root keeps hopeless samples from drowning out precision on the ordinary ones.
    shape_loss = (error + 0.02).sqrt() * 0.4 + 0.3 * gap_error
    turn_miss = (labelled[:, ROTATION_AT:] - rotations.flatten(1)).nan_to_num()
    is_face = (torch.arange(len(answer)) < _LABELLED + _BOXED).float()
    is_face[:_LABELLED] = (visible.nanmean(1) / 0.25).clamp(max=1)  # a hand is no face
    seen = labelled[:, VISIBILITY_AT:LOGIT_AT]
    return (
        40 * shape_loss.mean()
        + 3.5 * (turn_miss.square().sum(1) + 1e-4).sqrt().mean()
        + 0.8 * known_mean(lambda labels: entropy(seen, labels, reduction="none"), visible)
        + 2 * entropy(answer[:, LOGIT_AT], is_face)
        + 0.25 * functional.smooth_l1_loss(labelled[:, ERROR_AT], error.detach().log(), beta=0.3)
    )


def train_first_stage(corpus: Corpus, detector: Network | None, run: Run, path: Path) -> None:
    """With a `detector`, it also learns to refuse that one's false alarms."""
    chance, faces = run.chance(), Mixture(corpus.training_faces(), WHOLE_FACE_SHARES)
    crops, decoys = FaceCrops(corpus, faces, chance), Decoys(corpus, detector, chance)
    echo = Echo(lambda: crops.face(_CONDITIONS), FaceCrop.in_mirror)
    shapes = [upright(faces.draw(chance).labels["shape"]) for _ in range(2000)]
    network = FirstStage(symmetric_mean(np.array(shapes)))

    def batch_loss() -> Tensor:
        labelled = [echo.draw() for _ in range(_LABELLED)]
        drawn = [decoys.draw() for _ in range(_DECOYS)]
        images = [crop.pixels for crop in labelled] + [crops.boxed_face() for _ in range(_BOXED)]
        images += [crops.no_face() for _ in range(_NEGATIVES)] + [d.crop.pixels for d in drawn]
        halved = cv2.resize(np.vstack(images), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        answer = network(torch.from_numpy(halved).float().view(-1, 1, _INPUT_PX, _INPUT_PX))
        for decoy, said in zip(drawn, answer[-_DECOYS:].detach().numpy(), strict=True):
            shape = CROP_CENTRE + FACE_PX * as_shape(said[:VISIBILITY_AT].reshape(-1, 2))
            decoys.follow(decoy, shape, said[LOGIT_AT])
        return _loss(answer, labelled)

    export(network, fit(network, batch_loss, run, chance)[network], path)
