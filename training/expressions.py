"""Learns what the points say of the expression coefficients, and each coefficient's range."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from tqdm import trange

from tracker.attributes.expressions import ExpressionRanges
from tracker.attributes.head import Head, size_of
from tracker.attributes.shape_cues import CueModel, cue_inputs
from tracker.imaging.expression_names import EXPRESSIONS, MIRRORED_EXPRESSIONS
from tracker.imaging.points import Floats, mirrored
from tracker.imaging.rotations import MIRROR
from training.faces import Source
from training.network_fitting import tensor
from training.shards import Records

_SMILES_AND_JAW = [name.startswith(("mouthSmile", "jawOpen")) for name in EXPRESSIONS]
# The teacher seldom reports some coefficients in full, but noise must not be scaled up to one.
_LEAST_FULL = 0.6
# How far off the tracker's inputs are: jaw, brows and nose, eyes, lips, and the head's turn.
_INPUT_NOISE = np.repeat([0.012, 0.005, 0.002, 0.003, 0.05], 2 * np.array([17, 19, 12, 20, 1]))
_BATCH, _LEARNING_RATE = 256, 3e-3
# A coefficient takes no part from the points if they explain less of its variance than the first
# of these, and half from the second on.
_EXPLAINED = (0.5, 0.75)


def train_cues(labels: Records, head: Head, steps: int, seed: int) -> CueModel:
    """`labels` all have an expression and a rotation."""
    shapes, rotations = (np.ascontiguousarray(labels[name]) for name in ("shape", "rotation"))
    faces = zip([*shapes, *map(mirrored, shapes)], [*rotations, *(rotations * MIRROR)], strict=True)
    inputs = np.array([cue_inputs(*face, size_of(head.to_camera, *face)) for face in faces])
    wanted = tensor(_with_mirror_images(labels))
    # The points move together, so they are whitened first. That becomes part of the first layer.
    variances, axes = np.linalg.eigh(np.cov(inputs.T) + np.diag(_INPUT_NOISE**2))
    mean, whitening = inputs.mean(0), axes / np.sqrt(variances)
    given, noise = tensor((inputs - mean) @ whitening), tensor(_INPUT_NOISE[:, None] * whitening)
    torch.manual_seed(seed)
    layers = nn.Linear(len(mean), 192), nn.Linear(192, 96), nn.Linear(96, len(EXPRESSIONS))
    network = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
    optimiser = torch.optim.AdamW(network.parameters())
    for step in trange(steps, desc="expressions", mininterval=5):
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / steps)
        drawn = torch.randint(len(given), (_BATCH,))
        logits = network(given[drawn] + torch.randn(_BATCH, len(mean)) @ noise)
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(logits, wanted[drawn]).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    with torch.no_grad():
        said = network(given + torch.randn(given.shape) @ noise).sigmoid()
        explained = 1 - (said - wanted).var(0) / (wanted.var(0) + 1e-9)
        layers[0].weight.copy_(layers[0].weight @ tensor(whitening.T))
        layers[0].bias.sub_(layers[0].weight @ tensor(mean))
        first, second, output = (torch.cat([n.weight, n.bias[:, None]], 1).numpy() for n in layers)
    return CueModel(first, second, output, np.interp(explained, _EXPLAINED, (0, 0.5)))


def measure_ranges(labels: Records) -> ExpressionRanges:
    """A photo with no smile and a closed jaw is taken for a face at rest."""
    said, is_photo = _with_mirror_images(labels), np.tile(labels["source"] <= Source.PHOTO, 2)
    activity = said[:, _SMILES_AND_JAW].max(1)
    resting = said[is_photo & (activity <= np.percentile(activity[is_photo], 30))].astype(float)
    usual, highest = np.percentile(resting, (50, 85), axis=0)
    full = np.percentile(said.astype(float), 99.7, axis=0)
    return ExpressionRanges(
        usual, highest, np.maximum(np.maximum(full, _LEAST_FULL), highest + 0.2)
    )


def _with_mirror_images(labels: Records) -> Floats:
    return np.vstack([labels["expression"], labels["expression"][:, MIRRORED_EXPRESSIONS]])
