"""Trains the face detector."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tracker.detection.cells import GREY_TO_INPUT
from training.augment.echo import Echo
from training.corpus import Corpus
from training.exporting import export
from training.layers import Residual, convolution
from training.network_fitting import Run, fit
from training.scene_crops import SIDE_PX, SceneCrop, SceneCrops, targets

_BATCH = 48


class Detector(nn.Module):
    """(batch, 1, height, width) to, for each cell: a logit, the offset of the face's centre,
    and its log width and height."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = convolution(1, 16, 2)
        self.body = nn.Sequential(
            convolution(16, 16, 2),
            Residual(16),
            convolution(16, 32, 2),
            *(Residual(32) for _ in range(4)),
        )
        self.head = nn.Conv2d(32, 5, 1)
        nn.init.zeros_(self.head.weight)
        self.head.bias = nn.Parameter(torch.tensor([-4.0, 0, 0, 0, 0]))

    def forward(self, image: Tensor) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            features = self.body(self.stem(image))
        answer: Tensor = self.head(features.float())
        return answer


def _loss(answer: Tensor, label: Tensor, boxes: Tensor) -> Tensor:
    logit, is_face = answer[:, 0], (label == 1).float()
    entropy = functional.binary_cross_entropy_with_logits(logit, is_face, reduction="none")
    # Focal weighting: the many easy empty cells must not outvote the few hard ones.
    focus = (logit.sigmoid() - is_face).abs() * (label >= 0)
    box_error = (answer[:, 1:] - boxes).abs().sum(1)
    return (entropy * focus + 0.6 * box_error * is_face).sum() / is_face.sum().clamp(min=1)


def train_detector(corpus: Corpus, run: Run, path: Path) -> None:
    chance = run.chance()
    crops, network = Echo(SceneCrops(corpus, chance).draw, SceneCrop.in_mirror), Detector()

    def batch_loss() -> Tensor:
        pixels, faces = zip(*(crops.draw() for _ in range(_BATCH)), strict=True)
        labels, boxes = zip(*map(targets, faces), strict=True)
        images = torch.from_numpy(cv2.LUT(np.vstack(pixels), GREY_TO_INPUT))
        answer = network(images.view(-1, SIDE_PX, SIDE_PX, 1).permute(0, 3, 1, 2)).flatten(2)
        return _loss(answer, torch.from_numpy(np.array(labels)), torch.from_numpy(np.array(boxes)))

    export(network, fit(network, batch_loss, run, chance)[network], path, free_axes=(2, 3))
