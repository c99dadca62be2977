"""Trains the eye and mouth networks, together since one face crop serves both."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tracker.imaging.placement import Placement
from tracker.imaging.points import LOWER_EDGES, POINT_COUNT, UPPER_EDGES, Floats, Shape, as_pairs
from tracker.landmarks.regions import EYES, LIPS, Region, cut_squares
from training.augment.chance import Chance
from training.augment.echo import Echo
from training.corpus import Corpus, Mixture
from training.exporting import export
from training.face_crops import Conditions, FaceCrop, FaceCrops
from training.faces import Source
from training.layers import LandmarkRegressor, Residual, convolution
from training.network_fitting import Run, fit, known_mean, tensor

_BATCH = 64
_CONDITIONS = Conditions(
    rough_start=0.0, covered=0.13, harshness=0.35, odd_mouth=0.13, is_pasted=False
)
_SHARES = {Source.CROP: 0.44, Source.PHOTO: 0.08, Source.GRIMACE: 0.41, Source.POSED: 0.07}
_PUPIL_EMPHASIS = 4


class RegionNetwork(LandmarkRegressor):
    scale: Tensor

    def __init__(self, region: Region) -> None:
        points, coefficients = region.points.shape[1], region.coefficients.shape[1]
        scale = np.repeat([0.05, 1, 0.15], [2 * points, points, coefficients])
        convolutions = [convolution(16, 32, 2), Residual(32), convolution(32, 48, 2), Residual(48)]
        convolutions.append(convolution(48, 32, side=1))
        super().__init__(convolutions, 32 * (region.side_px // 8) ** 2, 128, len(scale))
        self.register_buffer("scale", tensor(scale))

    def forward(self, image: Tensor) -> Tensor:
        return super().forward(image) * self.scale


def _squares(region: Region, crop: FaceCrop, chance: Chance) -> tuple[Floats, Shape]:
    """Placed as far off as the earlier stages place them, and the points in sides of a square."""
    axis = Placement.of_shape(crop.shape).axis * (1 + chance.offset(0.03))
    slip = axis * chance.offset(0.04 if chance.happens(0.3) else 0.014)
    squares, centres = cut_squares(crop.pixels, crop.shape + slip, axis, *region[:4])
    points = np.concatenate([crop.shape, crop.pupils])[region.points]
    points = (points - centres[:, None]) / (region.side_faces * axis)
    points[1:] = -points[1:].conj()
    return squares, points


def _loss(network: RegionNetwork, region: Region, crops: list[FaceCrop], chance: Chance) -> Tensor:
    squares, points = zip(*(_squares(region, crop, chance) for crop in crops), strict=True)
    answer, count = network(tensor(squares).flatten(0, 1)[:, None]), region.points.shape[1]
    # A pupil is as visible as the lid above it.
    labels = np.array([crop.visible for crop in crops])[:, np.r_[:68, 37, 44][region.points]]
    visible = tensor(labels).flatten(0, 1)
    expression = tensor([crop.expression[region.coefficients] for crop in crops]).flatten(0, 1)
    miss = answer[:, : 2 * count].view(-1, count, 2) - tensor(as_pairs(np.vstack(points)))
    miss, weights = miss.nan_to_num(), 0.1 + 0.9 * visible.nan_to_num(0.3)
    own = region.points[0].tolist()
    emphasis = tensor([_PUPIL_EMPHASIS if point >= POINT_COUNT else 1 for point in own])
    upper, lower = (
        [own.index(p) for p in edges if p in own] for edges in (UPPER_EDGES, LOWER_EDGES)
    )
    gap_error = (miss[:, upper, 1] - miss[:, lower, 1]).abs() * weights[:, upper]
    seen, said = answer[:, 2 * count : 3 * count], answer[:, 3 * count :]
    # Below zero a coefficient is read as zero, so the network need not balance on the edge.
    said = torch.where((said < 0) & (expression < 0.02), said * 0.1, said)
    expression_error = functional.smooth_l1_loss(said, expression, reduction="none", beta=0.15)
    entropy = functional.binary_cross_entropy_with_logits
    total: Tensor = (
        30 * ((miss.square().sum(2) + 1e-5).sqrt() * weights * emphasis).mean()
        + 8 * gap_error.mean()
        + 22 * (expression_error * weights.mean(1, keepdim=True)).mean()
        + 0.7 * known_mean(lambda labels: entropy(seen, labels, reduction="none"), visible)
    )
    return total


def train_regions(corpus: Corpus, run: Run, eye_path: Path, mouth_path: Path) -> None:
    chance = run.chance()
    faces = [f for f in corpus.training_faces() if np.isfinite(f.labels["expression"]).all()]
    crops = FaceCrops(corpus, Mixture(faces, _SHARES), chance)
    echo = Echo(lambda: crops.face(_CONDITIONS), FaceCrop.in_mirror)
    eyes, lips = RegionNetwork(EYES), RegionNetwork(LIPS)

    def batch_loss() -> Tensor:
        batch = [echo.draw() for _ in range(_BATCH)]
        return _loss(eyes, EYES, batch, chance) + _loss(lips, LIPS, batch, chance)

    examples = fit(nn.ModuleList([eyes, lips]), batch_loss, run, chance)
    for network, region, path in ((eyes, EYES, eye_path), (lips, LIPS, mouth_path)):
        export(network, examples[network], path, batch=len(region.points))
