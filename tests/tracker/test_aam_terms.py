"""Each term's derivatives against finite differences of its cost, written out from the paper."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from benchmarks.papers.rival_terms import MatchedPointsTerm, WholeAppearanceTerm
from tracker.imaging.crops import sample
from tracker.imaging.placement import Placement
from tracker.imaging.points import JAW, POINT_COUNT
from tracker.landmarks.aam.appearance import AppearanceTerm, appearance_of
from tracker.landmarks.aam.constraints import KnownPointsTerm, ShapePriorTerm
from tracker.landmarks.aam.fitter import NormalEquations, fit, look, solve
from tracker.landmarks.aam.outline import DOUBT_PX, OutlineTerm
from tracker.landmarks.aam.segmentation import MAP_PX, chamfer_distance, map_placement
from tracker.landmarks.aam.shape_model import displace, parameters, project
from tracker.landmarks.aam.temporal import DARK_LEVEL, PATCH_PX, FittedFrame, patch_gains
from tracker.landmarks.aam.views import FRONT
from tracker.landmarks.aam.warp import soften
from tracker.landmarks.sdm.face_crop import CROP_CENTRE, CROP_PX, cut_face


@pytest.fixture(scope="module")
def view(models):
    return models.views[FRONT]


@pytest.fixture(scope="module")
def aligned(view, astronaut):
    crop = cut_face(astronaut.image, Placement.of_shape(astronaut.truth))
    shape = project(view.shape, crop.from_frame(astronaut.truth))
    return look(view.shape, view.fine.mesh, soften(crop.pixels, coarse=True), shape)


def stepped(view, guess, step):
    shape = displace(guess.shape, guess.axis, view.shape.bases, step)
    return look(view.shape, view.fine.mesh, guess.image, shape)._replace(axis=guess.axis)


def nudged(view, guess, seed, size=0.7):
    return stepped(
        view, guess, np.random.default_rng(seed).normal(0, size, len(view.shape.precisions))
    )


def gradient_of(term, view, guess):
    equations = NormalEquations.empty(len(view.shape.precisions))
    term.add_to(equations, guess)
    return equations.gradient + view.shape.bases.T @ equations.slopes.view(float)


def differences(half_cost, view, guess, size=0.05):
    steps = size * np.eye(len(view.shape.precisions))
    sides = [[half_cost(stepped(view, guess, sign * s)) for s in steps] for sign in (1, -1)]
    return np.subtract(*sides) / (2 * size)


def departure(ours, numerical):
    return np.linalg.norm(ours - numerical) / np.linalg.norm(numerical)


@pytest.mark.parametrize("seed", range(3))
class TestGradients:
    def test_known_points(self, view, aligned, seed):
        weights, guess = (
            np.random.default_rng(seed).uniform(0, 5, POINT_COUNT),
            nudged(view, aligned, seed),
        )

        def half_cost(at):
            return weights @ np.abs((at.shape - aligned.shape) / at.axis) ** 2 / 2

        ours = gradient_of(KnownPointsTerm(aligned.shape, weights), view, guess)
        assert departure(ours, differences(half_cost, view, guess)) < 1e-6

    def test_shape_prior(self, view, aligned, seed):
        model, guess = view.shape, nudged(view, aligned, seed)

        def half_cost(at):
            return model.precisions @ parameters(model.mean, model.bases, at.shape) ** 2 / 2

        ours = gradient_of(ShapePriorTerm(model), view, guess)
        assert departure(ours, differences(half_cost, view, guess)) < 0.05

    def test_outline(self, view, aligned, seed):
        mask = cv2.circle(np.zeros((MAP_PX, MAP_PX), np.uint8), (32, 30), 17, 255, cv2.FILLED)
        cost_map, face = chamfer_distance(mask), Placement.of_shape(aligned.shape)
        (origin, step), guess = map_placement(face), nudged(view, aligned, seed)

        def half_cost(at):
            jaw = (at.shape[JAW] - origin) / step
            costs = map_coordinates(cost_map.astype(float), [jaw.imag, jaw.real], order=1)
            return 2.5 * (DOUBT_PX**2 * np.log1p((costs / DOUBT_PX) ** 2)).sum() / 2

        ours = gradient_of(OutlineTerm(cost_map, face, 2.5), view, guess)
        assert departure(ours, differences(half_cost, view, guess, 1e-4)) < 1e-3

    def test_temporal_matching(self, view, aligned, seed):
        term = FittedFrame(view.fine.mesh, aligned).term(view, np.ones(POINT_COUNT))
        guess, reach = nudged(view, aligned, seed, 0.3), PATCH_PX // 2
        # As in the paper, each patch's mean is fixed within an iteration.
        gains = [patch_gains(aligned.warped, guess.warped, x, y) for x, y in term.centres]

        def half_cost(at):
            total = 0
            for (x, y), (before, now, trust) in zip(term.centres, gains, strict=True):
                patch = np.s_[y - reach : y + reach + 1, x - reach : x + reach + 1]
                first, second = (g.warped[patch].astype(float) + DARK_LEVEL for g in (aligned, at))
                total += trust * ((first * before - second * now) ** 2).sum()
            return total / 2

        assert departure(gradient_of(term, view, guess), differences(half_cost, view, guess)) < 0.3

    def test_matched_points(self, view, aligned, seed):
        corners = aligned.shape[view.shape.triangles[::5]].mean(1)
        term = MatchedPointsTerm.of(view.shape, aligned.shape, corners, corners + 1, 2.0)
        guess = nudged(view, aligned, seed)

        def half_cost(at):
            moved = at.shape[view.shape.triangles[::5]].mean(1)
            return (np.abs((moved - corners - 1) / at.axis) ** 2).sum()

        assert departure(gradient_of(term, view, guess), differences(half_cost, view, guess)) < 1e-6

    def test_whole_appearance(self, view, aligned, seed):
        mesh, guess = view.fine.mesh, nudged(view, aligned, seed, 0.3)
        term = WholeAppearanceTerm.of(view.shape, mesh, aligned.warped, 1.0)

        def half_cost(at):
            return ((at.warped - aligned.warped)[~mesh.outside.any(2)].astype(float) ** 2).sum() / 2

        assert departure(gradient_of(term, view, guess), differences(half_cost, view, guess)) < 0.3


def test_the_appearance_jacobian_is_how_the_mean_face_changes_under_each_basis(view):
    """Inverse compositional fitting takes its Jacobian at the template, so it holds there."""
    model, (mesh, appearance) = view.shape, view.fine
    unknowns = len(model.precisions)
    rows = appearance.rows * appearance.row_scales[:, None]
    descent, bases = rows[:unknowns], rows[unknowns:]
    band = len(appearance.used)
    grey = np.full(mesh.vertices.shape[:2], 128, np.float32)
    grey.flat[appearance.used] += 40 * appearance.mean[:band]
    shape = model.mean + (mesh.landmarks @ [1, 1j] - model.mean).mean()
    template = look(model, mesh, grey.round().astype(np.uint8), shape)
    inside = cv2.erode(np.uint8(~mesh.outside.any(2)), np.ones((3, 3))).flat[appearance.used] > 0
    for basis, step in enumerate(2 * np.eye(unknowns)):
        ahead, behind = (stepped(view, template, s).warped for s in (step, -step))
        change = appearance_of(ahead, appearance.used) - appearance_of(behind, appearance.used)
        change -= bases.T @ (bases @ change)
        assert np.corrcoef(change[:band][inside], descent[basis, :band][inside])[0, 1] > 0.8


def test_the_appearance_hessian_is_how_its_gradient_changes_on_a_real_face(view, aligned):
    term, equations = (
        AppearanceTerm(view.fine.appearance, 1.0),
        NormalEquations.empty(len(view.shape.precisions)),
    )
    term.add_to(equations, aligned)
    numerical = differences(lambda at: gradient_of(term, view, at), view, aligned, 1.0)
    assert np.corrcoef(equations.hessian.ravel(), numerical.ravel())[0, 1] > 0.75


def test_the_solver_agrees_with_numpy(view):
    random, bases = np.random.default_rng(0), view.shape.bases
    unknowns = bases.shape[1]
    root, blocks = random.normal(size=(unknowns, unknowns)), random.normal(size=(POINT_COUNT, 2, 2))
    blocks = blocks @ blocks.swapaxes(1, 2)
    gradient, slopes = random.normal(size=unknowns), random.normal(size=2 * POINT_COUNT)
    by_point = bases.reshape(POINT_COUNT, 2, unknowns)
    whole = root @ root.T + np.einsum("pia,pij,pjb->ab", by_point, blocks, by_point)
    expected = -np.linalg.solve(whole, gradient + bases.T @ slopes)
    curvatures = np.ascontiguousarray(blocks.reshape(-1, 4)[:, [0, 1, 3]])
    step = solve(bases, gradient, root @ root.T, slopes.view(complex), curvatures)
    assert step == pytest.approx(expected)


@pytest.mark.parametrize(("shift", "axis"), [(1.5 - 1j, 1), (0, 1 + 0.04j), (1j, 0.96)])
@pytest.mark.parametrize("light", [1.0, 0.6])
def test_temporal_matching_recovers_a_known_warp_in_any_light(view, aligned, shift, axis, light):
    origin = CROP_CENTRE - (CROP_CENTRE + shift) / axis
    moved = (light * sample(aligned.image, origin, 1 / axis, CROP_PX, CROP_PX)).astype(np.uint8)
    truth = CROP_CENTRE + shift + axis * (aligned.shape - CROP_CENTRE)
    term = FittedFrame(view.fine.mesh, aligned).term(view, np.ones(POINT_COUNT))
    start = look(view.shape, view.fine.mesh, moved, aligned.shape)
    found = fit(view.shape, view.fine.mesh, start, [term], 12)
    assert np.abs(found.shape - truth)[17:].mean() < 0.2


def test_appearance_alone_comes_back_to_the_same_fit_from_most_sides(view, aligned):
    model, (mesh, appearance) = view.shape, view.fine
    terms = [AppearanceTerm(appearance, 3000.0), ShapePriorTerm(model)]
    settled = fit(model, mesh, aligned, terms, 20)
    starts = [settled.shape + 3 * np.exp(2j * np.pi * side / 8) for side in range(8)]
    again = [fit(model, mesh, look(model, mesh, aligned.image, s), terms, 20) for s in starts]
    assert np.median([np.abs(found.shape - settled.shape).mean() for found in again]) < 1
    assert np.abs(settled.shape - aligned.shape).mean() < 3
