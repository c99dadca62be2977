"""Trains the network that tells a head from scenery, and one person from another."""

import math
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from tracker.imaging.network import Network
from tracker.tracks.descriptor import DESCRIPTOR_LENGTH
from training.augment.echo import Echo
from training.corpus import Corpus
from training.decoys import Decoys
from training.exporting import export
from training.head_crops import HeadCrops, Scenery
from training.layers import Regressor, Residual, convolution
from training.network_fitting import Run, fit, tensor

_PEOPLE, _SCENERY = 64, 56
_TEMPERATURE = 0.1


class Descriptor(Regressor):
    """Grey (batch, 1, 56, 56) to a head's logit, its offset and log size, and a descriptor."""

    def __init__(self) -> None:
        convolutions = [convolution(16, 32, 2), Residual(32), convolution(32, 64, 2), Residual(64)]
        convolutions.append(convolution(64, 96, 2))
        super().__init__(convolutions, 96 * 16, 192, 4 + DESCRIPTOR_LENGTH)

    def forward(self, image: Tensor) -> Tensor:
        # How light hair, skin and clothes are tells people apart, so the picture is not normalised.
        answer = super().forward((image + 12).log() - 4.6)
        return torch.cat(
            [answer[:, :1], 0.1 * answer[:, 1:4], functional.normalize(answer[:, 4:])], 1
        )


def train_descriptor(corpus: Corpus, detector: Network, run: Run, path: Path) -> None:
    chance = run.chance()
    crops, network = HeadCrops(corpus, Decoys(corpus, detector, chance), chance), Descriptor()
    pairs = Echo(crops.pair, lambda pair: [look.in_mirror() for look in pair])
    sceneries = Echo(crops.scenery, lambda shown: Scenery(shown.pixels[:, ::-1], None))
    partner, itself = torch.arange(2 * _PEOPLE) ^ 1, torch.eye(2 * _PEOPLE, dtype=torch.bool)
    is_head = (torch.arange(2 * _PEOPLE + _SCENERY) < 2 * _PEOPLE).float()

    def batch_loss() -> Tensor:
        looks = [look for _ in range(_PEOPLE) for look in pairs.draw()]
        others = [sceneries.draw() for _ in range(_SCENERY)]
        answer = network(tensor([shown.pixels for shown in (*looks, *others)])[:, None])
        for scenery, (logit, dx, dy) in zip(others, answer[len(looks) :, :3].tolist(), strict=True):
            crops.follow(scenery, logit, complex(dx, dy))
        places = tensor([(look.offset.real, look.offset.imag, look.growth) for look in looks])
        # Each look must be more like its partner than like any other person's, or any scenery.
        similarity = answer[: len(looks), 4:] @ answer[:, 4:].T / _TEMPERATURE
        similarity[:, : len(looks)].masked_fill_(itself, -math.inf)
        return (
            functional.cross_entropy(similarity, partner)
            + 5 * functional.binary_cross_entropy_with_logits(answer[:, 0], is_head)
            + 6 * functional.l1_loss(answer[: len(looks), 1:4], places)
        )

    export(network, fit(network, batch_loss, run, chance)[network], path)
