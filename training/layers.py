"""The layers that the networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def convolution(inputs: int, outputs: int, stride: int = 1, side: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = convolution(channels, channels)[:2]

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.branch(features))


class Regressor(nn.Module):
    """From a grey square to numbers. `convolutions` go on from 16 channels at half the size, and
    end with `cells` values."""

    def __init__(
        self, convolutions: list[nn.Module], cells: int, hidden: int, answers: int
    ) -> None:
        super().__init__()
        self.stem = convolution(1, 16, 2, 5)
        dense = nn.Flatten(), nn.Linear(cells, hidden, bias=False), nn.BatchNorm1d(hidden)
        self.body = nn.Sequential(*convolutions, *dense)
        self.head = nn.Linear(hidden, answers)

    def forward(self, image: Tensor) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            features = self.body(self.stem(image.contiguous(memory_format=torch.channels_last)))
        answer: Tensor = self.head(functional.leaky_relu(features.float(), 0.3))
        return answer


class LandmarkRegressor(Regressor):
    """It ignores brightness and contrast, and begins by answering zeros."""

    def __init__(
        self, convolutions: list[nn.Module], cells: int, hidden: int, answers: int
    ) -> None:
        super().__init__(convolutions, cells, hidden, answers)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, image: Tensor) -> Tensor:
        # The floor under the variance keeps the noise of a blank wall from being blown up.
        return super().forward(functional.instance_norm(image, eps=4.0))
