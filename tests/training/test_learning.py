"""The trainers' maths, on toy problems."""

import numpy as np
import pytest

from tracker.attributes.head import rotation_of
from tracker.imaging.points import MIRRORED
from tracker.imaging.rotations import from_angles, to_angles
from training.aam import best_threshold
from training.cascade import ridge
from training.head import train_head


def test_the_threshold_parts_two_groups_where_it_errs_least():
    assert best_threshold(np.array([1.0, 2, 3, 9]), np.array([2.5, 5, 6, 7])) in (2, 3)


def test_learned_descent_directions_solve_a_toy_problem():
    """Each stage regresses the remaining error on features of the current guess."""
    random = np.random.default_rng(0)
    truth, guess = random.uniform(-2, 2, (2000, 1)), np.zeros((2000, 1))
    errors = []
    for _ in range(4):
        features = np.tanh(truth - guess)
        guess = guess + features @ ridge(features, truth - guess, 1e-9).T
        errors.append(np.abs(truth - guess).mean())
    assert errors == sorted(errors, reverse=True) and errors[-1] < 1e-3


def seen(solid, rotation):
    return solid @ (rotation[0] + 1j * rotation[1])


@pytest.fixture
def solid():
    """68 points in space, with a face's mirror symmetry."""
    points = np.random.default_rng(0).normal(0, 0.4, (68, 3))
    return points + points[MIRRORED] * [-1, 1, 1]


def head_from_views(solid, moving=slice(0)):
    """Each view has its own size and place, and its `moving` points are far off."""
    random = np.random.default_rng(1)
    rotations = np.array([from_angles(*angles) for angles in random.uniform(-45, 45, (300, 3))])
    shapes = np.array([seen(solid, rotation) for rotation in rotations])
    shapes[:, moving] += random.normal(0, 0.3, (*shapes[:, moving].shape, 2)) @ [1, 1j]
    sizes, places = random.uniform(30, 200, (2, len(shapes), 1))
    return train_head(shapes * sizes + places * (1 + 2j), rotations)


def test_the_head_gets_its_depth_from_flat_views(solid):
    learned, true = (p - p.mean(0) for p in (head_from_views(solid).points, solid))
    assert learned * np.linalg.norm(true) / np.linalg.norm(learned) == pytest.approx(true, abs=0.02)


def test_points_that_moved_in_training_do_not_turn_the_head(solid):
    head, angles = head_from_views(solid, moving=slice(48, 68)), (35, -20, 10)
    shape = seen(solid, from_angles(*angles))
    shape[48:] += 0.5
    assert to_angles(rotation_of(head.to_camera, 80 * shape + 300)) == pytest.approx(angles, abs=1)


def test_an_interrupted_run_ends_with_the_weights_of_an_unbroken_one(tmp_path):
    torch = pytest.importorskip("torch", reason="training needs the train extra")
    from training.network_fitting import Run, fit

    def train(name, stop_at=None):
        run, steps = Run(520, 0, tmp_path / name), []
        chance, network = run.chance(), torch.nn.Linear(2, 2)

        def batch_loss():
            if len(steps) == stop_at:
                raise InterruptedError
            steps.append(torch.tensor([chance.random(), chance.random()]))
            return (network(steps[-1]) - steps[-1]).square().sum()

        fit(network, batch_loss, run, chance)
        return network.weight.tolist(), len(steps)

    with pytest.raises(InterruptedError):
        train("broken.pt", stop_at=510)
    weights, _ = train("unbroken.pt")
    # The 20 steps after the checkpoint, and 4 batches of examples for the export.
    assert train("broken.pt") == (weights, 24)
