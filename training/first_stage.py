"""Trains the network that is the cascade's first stage."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tracker.imaging.network import Network
from tracker.imaging.points import LOWER_EDGES, POINT_COUNT, UPPER_EDGES, Shape, as_pairs, as_shape
from tracker.landmarks.sdm.face_crop import CROP_CENTRE, CROP_PX, FACE_PX
from training.augment.chance import Chance
from training.data import Corpus
from training.decoys import Decoys
from training.face_crops import Conditions, FaceCrops
from training.facing import symmetric_mean, upright
from training.network_fitting import Residual, convolution, export, fit

_INPUT_PX = CROP_PX // 2
_LABELLED, _BOXED, _NEGATIVES, _DECOYS = 100, 8, 8, 24
_CONDITIONS = Conditions(rough_start=0.33, covered=0.35, harshness=0.9)
_TYPICAL_LOG_ERROR = -3.5


class FirstStage(nn.Module):
    """Grey (batch, 1, 64, 64) to 68 points in face units, 68 visibility logits, a face logit
    and the expected log error."""

    mean_shape: Tensor

    def __init__(self, mean_shape: Shape) -> None:
        super().__init__()
        self.register_buffer("mean_shape", torch.tensor(as_pairs(mean_shape)).float().flatten())
        self.stem = convolution(1, 16, 2, 5)
        self.body = nn.Sequential(
            convolution(16, 32, 2),
            Residual(32),
            convolution(32, 64, 2),
            Residual(64),
            convolution(64, 96, 2),
            Residual(96),
            convolution(96, 48, side=1),
            nn.Flatten(),
            nn.Linear(48 * 16, 192, bias=False),
            nn.BatchNorm1d(192),
        )
        self.head = nn.Linear(192, 3 * POINT_COUNT + 2)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, image: Tensor) -> Tensor:
        # The floor under the variance keeps the noise of a blank wall from being blown up.
        image = functional.instance_norm(image, eps=4.0)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            features = self.body(self.stem(image.contiguous(memory_format=torch.channels_last)))
        answer: Tensor = self.head(functional.leaky_relu(features.float(), 0.3))
        scale = functional.pad(torch.full_like(self.mean_shape, 0.03), (0, 70), value=1.0)
        offset = functional.pad(self.mean_shape, (0, 69))
        return answer * scale + functional.pad(offset, (0, 1), value=_TYPICAL_LOG_ERROR)


def _loss(answer: Tensor, shapes: Tensor, visible: Tensor, exact: Tensor) -> Tensor:
    labelled = answer[:_LABELLED]
    miss = labelled[:, :136].reshape(-1, POINT_COUNT, 2) - shapes
    error = (miss.square().sum(2) + 1e-6).sqrt().mean(1)
    gap_error = (miss[:, UPPER_EDGES] - miss[:, LOWER_EDGES]).abs().mean((1, 2))
    # The root keeps hopeless samples from drowning out precision on the ordinary ones.
    shape_loss = ((error + 0.02).sqrt() * 0.4 + 0.5 * gap_error) * (0.8 + 0.5 * exact)
    is_face = (torch.arange(len(answer)) < _LABELLED + _BOXED).float()
    is_face[:_LABELLED] = (visible.mean(1) / 0.3).clamp(max=1)  # a hand is no face
    return (
        40 * shape_loss.mean()
        + 0.8 * functional.binary_cross_entropy_with_logits(labelled[:, 136:204], visible)
        + 1.5 * functional.binary_cross_entropy_with_logits(answer[:, 204], is_face)
        + 0.25 * functional.smooth_l1_loss(labelled[:, 205], error.detach().log(), beta=0.3)
    )


def train_first_stage(
    corpus: Corpus, detector: Network, steps: int, seed: int, checkpoint: Path, path: Path
) -> None:
    chance = Chance(seed)
    torch.manual_seed(seed)
    faces = corpus.training_faces()
    crops = FaceCrops(corpus, faces, chance)
    network = FirstStage(symmetric_mean(np.array([upright(face.shape) for face in faces])))
    decoys = Decoys(corpus, detector, chance)

    def batch_loss(progress: float) -> Tensor:
        # Approximate labels bring breadth; the exact ones get the last word.
        labelled = [crops.face(0.2 + 0.2 * progress, _CONDITIONS) for _ in range(_LABELLED)]
        drawn = [decoys.draw() for _ in range(_DECOYS)]
        images = [crop.pixels for crop in labelled] + [crops.boxed_face() for _ in range(_BOXED)]
        images += [crops.no_face() for _ in range(_NEGATIVES)] + [d.crop.pixels for d in drawn]
        halved = cv2.resize(np.vstack(images), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        answer = network(torch.from_numpy(halved).float().view(-1, 1, _INPUT_PX, _INPUT_PX))
        for decoy, said in zip(drawn, answer[-_DECOYS:].detach().numpy(), strict=True):
            decoys.follow(
                decoy, CROP_CENTRE + FACE_PX * as_shape(said[:136].reshape(-1, 2)), said[204]
            )
        shapes = np.array([(crop.shape - CROP_CENTRE) / FACE_PX for crop in labelled])
        return _loss(
            answer,
            torch.from_numpy(as_pairs(shapes)).float(),
            torch.from_numpy(np.array([crop.visible for crop in labelled])).float(),
            torch.tensor([crop.exact for crop in labelled]).float(),
        )

    fit(network, batch_loss, steps, chance, checkpoint)
    export(network, torch.zeros(1, 1, _INPUT_PX, _INPUT_PX), (), path)
