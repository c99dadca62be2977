"""The resumable training loop that the networks share."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from training.augment.chance import Chance

_CHECKPOINT_STEPS = 500
_LEARNING_RATE = 4e-3
_EXAMPLE_BATCHES = 4


class Run(NamedTuple):
    steps: int
    seed: int
    checkpoint: Path
    start: Path | None = None
    """The checkpoint of an earlier run, whose weights this one begins with."""

    def chance(self) -> Chance:
        """Seeds PyTorch too, so call it before making the network."""
        torch.manual_seed(self.seed)
        return Chance(self.seed)


def tensor(rows: object) -> Tensor:
    return torch.from_numpy(np.array(rows, np.float32))


def known_mean(losses: Callable[[Tensor], Tensor], labels: Tensor) -> Tensor:
    """The mean of `losses(labels)`, to which a label that is NaN adds nothing."""
    return (losses(labels.nan_to_num()) * ~labels.isnan()).mean()


def _as_matrix(weights: Tensor) -> Tensor:
    """Channels-last filters as one row each, in the same memory, since Muon takes only matrices."""
    return weights.permute(0, 2, 3, 1).flatten(1) if weights.ndim == 4 else weights


def fit(
    network: nn.Module,
    batch_loss: Callable[[], Tensor],
    run: Run,
    chance: Chance,
) -> dict[nn.Module, Tensor]:
    """Minimise `batch_loss`, going on from the run's checkpoint if it is there. Returns examples
    of the network's input, or of each one's in a list of networks.

    Layers named `head` and `stem` and all vectors learn by AdamW, the rest by Muon.
    """
    network.to(memory_format=torch.channels_last).train()
    hidden: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for name, weights in network.named_parameters():
        is_hidden = weights.ndim > 1 and not {"head", "stem"} & {*name.split(".")}
        (hidden if is_hidden else others).append(weights)
    matrices = [_as_matrix(weights.data) for weights in hidden]
    optimisers = [
        torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=0.0, betas=(0.9, 0.98)),
    ]
    done, steps, checkpoint = 0, run.steps, run.checkpoint
    if run.start is not None:
        network.load_state_dict(torch.load(run.start)["network"])
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        done = saved["step"]
        network.load_state_dict(saved["network"])
        chance.setstate(saved["chance"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
    bar = tqdm(range(done, steps), checkpoint.stem, steps, initial=done, mininterval=10)
    recent_loss = 0.0
    for step in bar:
        loss = batch_loss()
        network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        for matrix, weights in zip(matrices, hidden, strict=True):
            assert weights.grad is not None
            matrix.grad = _as_matrix(weights.grad)
        for optimiser in optimisers:
            rate = _LEARNING_RATE * min((step + 1) / 100, 1.002 - step / steps)
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        recent_loss += (loss.item() - recent_loss) / min(step - done + 1, 100)
        bar.set_postfix(loss=recent_loss, refresh=False)
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            saved = {
                "step": step + 1,
                "network": network.state_dict(),
                "chance": chance.getstate(),
                "optimisers": [optimiser.state_dict() for optimiser in optimisers],
            }
            torch.save(saved, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
    return _inputs_seen(network, batch_loss)


def _inputs_seen(network: nn.Module, batch_loss: Callable[[], Tensor]) -> dict[nn.Module, Tensor]:
    seen = defaultdict[nn.Module, list[Tensor]](list)
    parts = list(network) if isinstance(network, nn.ModuleList) else [network]
    hooks = [p.register_forward_pre_hook(lambda p, given: seen[p].append(*given)) for p in parts]
    with torch.no_grad():
        for _ in range(_EXAMPLE_BATCHES):
            batch_loss()
    for hook in hooks:
        hook.remove()
    return {part: torch.cat(inputs) for part, inputs in seen.items()}
