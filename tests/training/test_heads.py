"""The 3D head: fitting it to a mesh, marking its 68 points, and rendering it anew."""

import cv2
import numpy as np
import pytest

from tests.samples import data_folder
from tracker.imaging.expression_names import EXPRESSIONS
from tracker.imaging.placement import Placement
from tracker.imaging.points import mirrored
from tracker.imaging.rotations import from_angles, to_angles
from training.augment.chance import Chance
from training.heads.fitting import Camera, HeadFitter
from training.heads.markup import Markup, flat
from training.heads.model import HeadModel
from training.heads.rendering import Renderer, Sitter

PX_PER_CM = 8.0
LIDS = {"Right": ([37, 38], [41, 40]), "Left": ([43, 44], [47, 46])}


@pytest.fixture(scope="module")
def model():
    return HeadModel(data_folder("open/ict-face-model.npz"))


@pytest.fixture(scope="module")
def markup(model):
    return Markup(model)


def expression(**amounts):
    return np.array([amounts.get(name, 0.0) for name in EXPRESSIONS])


def marked(model, markup, angles, weights):
    camera = Camera(from_angles(*angles), PX_PER_CM, np.zeros(3))
    return flat(markup.points(camera.show(model.neutral + model.change(weights)), camera.rotation))


@pytest.mark.parametrize("angles", [(0, 0, 0), (40, -15, 10), (-65, 20, -150)])
def test_the_fit_recovers_the_rotation_of_a_smirking_stranger(model, angles):
    smirk = expression(mouthLeft=0.8, jawOpen=0.3)
    stranger = model.person(np.random.default_rng(0).normal(size=50))
    camera = Camera(from_angles(*angles), PX_PER_CM, np.array([200, 150, 0]))
    mesh = camera.show(model.neutral + stranger + model.change(smirk))[model.mesh_vertices]
    # The teacher's coefficients are only a hint, and may be too small.
    head = HeadFitter(model).fit(mesh.astype(float), smirk / 2)
    assert to_angles(head.camera.rotation) == pytest.approx(angles, abs=1.5)
    assert head.expression[smirk > 0] == pytest.approx(smirk[smirk > 0], abs=0.2)
    shown = head.camera.show(head.vertices)[model.mesh_vertices]
    assert np.abs(flat(shown) - flat(mesh)).max() < 0.2


@pytest.mark.parametrize(("yaw", "pitch", "roll"), [(0, 0, 0), (30, 10, 15), (80, -10, 0)])
def test_a_mirrored_head_gets_mirrored_points(model, markup, yaw, pitch, roll):
    plain = marked(model, markup, (yaw, pitch, roll), expression(mouthLeft=0.7))
    reflected = marked(model, markup, (-yaw, pitch, -roll), expression(mouthRight=0.7))
    assert np.abs(mirrored(plain) - reflected).max() < 0.1 * PX_PER_CM


@pytest.mark.parametrize("angles", [(0, 0, 0), (35, 0, 0), (-20, -20, 40)])
@pytest.mark.parametrize("jaw_open", [0, 1])
def test_each_half_of_the_jaw_is_evenly_spaced(model, markup, angles, jaw_open):
    jaw = marked(model, markup, angles, expression(jawOpen=jaw_open))[:17]
    for steps in np.abs(np.diff(jaw)).reshape(2, 8):
        # Steps are equal along the outline, so a chord across a bend is a little shorter.
        assert steps.min() > max(0.9 * steps.max(), PX_PER_CM)


@pytest.fixture(scope="module")
def teacher():
    pytest.importorskip("ai_edge_litert", reason="the teacher needs the train extra")
    from training.labelling.teacher import Teacher

    return Teacher(data_folder("open/teacher"))


class KeepsItsGaze(Chance):
    """Lids follow the eyes, so a new gaze would move the other lid too."""

    def happens(self, probability):
        return False


@pytest.mark.parametrize(("shut", "other"), [("Left", "Right"), ("Right", "Left")])
def test_a_rendered_wink_shuts_one_eye_and_leaves_the_other(model, markup, teacher, shut, other):
    grey = cv2.imread(str(data_folder("open/london/001-neutral_front.jpg")), cv2.IMREAD_GRAYSCALE)
    place = Placement(complex(*grey.shape[::-1]) / 2, complex(len(grey) / 2))

    def read(picture):
        return teacher.read(np.dstack([picture] * 3), place).mesh

    def gap(render, side):
        points, (upper, lower) = markup.points(render.vertices, render.camera.rotation), LIDS[side]
        return (points[lower, 1] - points[upper, 1]).mean()

    mesh = read(grey)
    head = HeadFitter(model).fit(mesh, teacher.expressions(mesh))
    sitter = Sitter(Renderer(model), grey, head, mesh[[468, 473]])
    weights = np.maximum(head.expression, expression(**{f"eyeBlink{shut}": 1}))
    before, after = sitter.as_photographed(), sitter.grimacing(weights, KeepsItsGaze(0))
    assert gap(after, shut) < 0.1 * gap(before, shut)
    assert gap(after, other) == pytest.approx(gap(before, other), rel=0.15)
    # The pixels must show what the labels say.
    seen = dict(zip(EXPRESSIONS, teacher.expressions(read(after.grey)), strict=True))
    assert seen[f"eyeBlink{shut}"] > seen[f"eyeBlink{other}"] + 0.2
