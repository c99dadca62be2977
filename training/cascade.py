"""Learns SDM's descent directions by ridge regression: Eq. 4 of the fusion paper."""

import numpy as np
from tqdm import trange

from tracker.imaging.kernel import kernel
from tracker.imaging.network import Network
from tracker.imaging.points import POINT_COUNT, Doubles, Floats, Shape, as_pairs
from tracker.landmarks.byte_rows import in_bytes
from tracker.landmarks.sdm.cascade import CELL_PX, Cascade, stage_inputs, take_step
from tracker.landmarks.sdm.face_crop import FACE_PX
from tracker.landmarks.sdm.features import DESCRIPTOR_LENGTH, describe, orientation_maps
from tracker.landmarks.sdm.first_stage import estimate
from training.augment.chance import Chance
from training.corpus import Corpus, Mixture
from training.face_crops import Conditions, FaceCrops
from training.faces import Source

_CONDITIONS = Conditions(rough_start=0.0, covered=0.12, harshness=0.35, is_pasted=False)
# SDM is there to be precise, so it learns most from the best labels on the most real pictures.
_SHARES = {
    Source.EXACT: 3.0,
    Source.CROP: 0.5,
    Source.PHOTO: 0.3,
    Source.GRIMACE: 0.08,
    Source.POSED: 0.12,
}
_RANK = 14
_RIDGE = 0.004
# The network errs less on faces that it was trained on than on new ones, so each start is
# disturbed by this much of the error it made on another face, and by a small shift.
_BORROWED_ERROR = 0.6
_SHIFT_PX = 0.5
_WORST_START_PX = 0.05 * FACE_PX
# The tracker compiles these only as parts of its whole descent.
_orientation_maps, _describe = kernel(orientation_maps), kernel(describe)
_stage_inputs, _take_step = kernel(stage_inputs), kernel(take_step)


def ridge(inputs: Floats, targets: Floats, penalty: float) -> Floats:
    """The (outputs, inputs) matrix R that minimises mean |target - R input|^2 + penalty |R|^2."""
    gram = (inputs.T @ inputs).astype(np.float64) / len(inputs)
    gram[np.diag_indices_from(gram)] += penalty
    solution = np.linalg.solve(gram, inputs.T @ targets / len(inputs))
    return np.ascontiguousarray(solution.T, np.float32)


def _reductions(centred: Floats, targets: Floats) -> Floats:
    """For each point, the descriptor directions that carry most of the full regression."""
    full = ridge(centred.reshape(len(centred), -1), targets, _RIDGE)
    blocks = full.reshape(-1, POINT_COUNT, DESCRIPTOR_LENGTH).swapaxes(0, 1)
    reductions = []
    for point, block in enumerate(blocks):
        _, _, outputs = np.linalg.svd(centred[:4000, point] @ block.T, full_matrices=False)
        kept = outputs[:_RANK] @ block
        reductions.append(kept / np.linalg.norm(kept, axis=1, keepdims=True))
    return np.array(reductions, np.float32)


def _learn_stage(
    descriptors: Floats, shapes: Shape, truths: Shape, visibility: Doubles
) -> tuple[Floats, Floats, Floats, Shape]:
    centres = descriptors.mean(0)
    targets = as_pairs(truths - shapes).reshape(len(shapes), -1).astype(np.float32)
    centred = descriptors - centres
    centred *= visibility[..., None].astype(np.float32)
    reductions = _reductions(centred, targets - targets.mean(0))
    samples = zip(descriptors, shapes, visibility, strict=True)
    rounded = in_bytes(reductions)
    inputs = np.array([_stage_inputs(d, centres, *rounded, s, v) for d, s, v in samples])
    directions = ridge(inputs, targets, _RIDGE / 2)
    rounded = in_bytes(directions)
    moved = np.array([_take_step(s, *rounded, i) for s, i in zip(shapes, inputs, strict=True)])
    return centres, reductions, directions, moved


def train_cascade(corpus: Corpus, first_stage: Network, samples: int, seed: int) -> Cascade:
    chance = Chance(seed)
    crops = FaceCrops(corpus, Mixture(corpus.training_faces(), _SHARES), chance)
    kept = []
    for _ in trange(samples, desc="cascade", mininterval=5):
        crop = crops.face(_CONDITIONS)
        first = estimate(first_stage, crop.pixels)
        kept.append((crop.pixels, crop.shape, first.shape, first.visibility))
    pixels, truths, shapes, visibility = (np.array(column) for column in zip(*kept, strict=True))
    errors = np.abs(shapes - truths).mean(1)
    # Least squares would spend itself on the few starts that are beyond saving.
    usable = errors <= max(_WORST_START_PX, np.median(errors))
    pixels, truths, shapes, visibility = (a[usable] for a in (pixels, truths, shapes, visibility))
    borrowed = np.roll(shapes - truths, 1, axis=0) * _BORROWED_ERROR
    shapes += [error * chance.gauss(0, 1) + chance.offset(_SHIFT_PX) for error in borrowed]
    stages = []
    for stage, cell_px in enumerate(CELL_PX):
        pairs = zip(pixels, shapes, strict=True)
        descriptors = np.array(
            [_describe(_orientation_maps(p)[stage], s, cell_px) for p, s in pairs]
        )
        *weights, shapes = _learn_stage(descriptors, shapes, truths, visibility)
        stages.append(weights)
    return Cascade(*(np.array(part) for part in zip(*stages, strict=True)))
