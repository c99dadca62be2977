"""The mesh, position, expressions and gaze."""

import numpy as np
import pytest

from tests.tracker.stage import head
from tracker import EXPRESSIONS, Options, Tracker, find_faces, mesh_triangles
from tracker.attributes.expressions import coefficients, learn_rest
from tracker.attributes.shape_cues import with_shape_cues
from tracker.landmarks.reading import Reading
from tracker.landmarks.smoothing import steady

SMILE, BLINK = EXPRESSIONS.index("mouthSmileLeft"), EXPRESSIONS.index("eyeBlinkLeft")


def detailed(picture, **options):
    return find_faces(picture, mesh=True, expressions=True, max_faces=1, **options)[0]


def test_nothing_is_given_unless_it_is_asked_for(astronaut):
    for mesh, expressions in ((False, False), (True, False), (False, True)):
        tracker = Tracker(Options(mesh=mesh, expressions=expressions))
        (face,) = tracker.update(astronaut.image).faces
        assert (face.mesh is not None, face.position is not None) == (mesh, mesh)
        assert (face.expressions is not None, face.gaze is not None) == (expressions, expressions)


def test_the_mesh_meets_the_landmarks_and_has_depth(astronaut):
    face = detailed(astronaut.image)
    assert face.mesh.shape == (478, 3)
    assert face.mesh[[33, 263, 13, 14, 152], :2] == pytest.approx(
        face.landmarks[[36, 45, 62, 66, 8]], abs=0.01
    )
    assert face.mesh[33, 0] < face.mesh[468, 0] < face.mesh[133, 0] < face.mesh[473, 0]
    assert face.mesh[4, 2] < face.mesh[33, 2] < face.mesh[234, 2]
    assert set(mesh_triangles().ravel()) == set(range(468))


def test_position_follows_size_place_and_field_of_view(astronaut):
    near, far = (
        detailed(head(astronaut, 150 - 80j, size).picture()).position for size in (160, 80)
    )
    assert 40 < near.z < 60 and far.z == pytest.approx(2 * near.z, rel=0.04)
    assert near.x / near.z == pytest.approx(150 / 320 * np.tan(np.pi / 6), rel=0.05) and near.y < 0
    wide = detailed(head(astronaut, 150 - 80j, 160).picture(), field_of_view=90).position
    assert (wide.x, wide.z) == pytest.approx((near.x, near.z * np.tan(np.pi / 6)))


def test_a_portrait_smiles_into_the_lens_and_a_mirror_swaps_its_sides(astronaut):
    face, mirrored = (detailed(picture) for picture in (astronaut.image, astronaut.image[:, ::-1]))
    assert tuple(face.expressions) == EXPRESSIONS
    assert face.expressions["mouthSmileLeft"] > 0.5 > 0.1 > face.expressions["mouthPucker"]
    assert np.hypot(face.gaze.yaw, face.gaze.pitch) < 10
    assert mirrored.gaze.yaw == pytest.approx(-face.gaze.yaw, abs=3)
    for name in (name for name in EXPRESSIONS if name.endswith("Left")):
        swapped = mirrored.expressions[name.replace("Left", "Right")]
        assert swapped == pytest.approx(face.expressions[name], abs=0.15)


def play(ranges, rest, said, seconds):
    for _ in range(30 * seconds):
        rest = learn_rest(ranges, rest, said, 1000 / 30)
    return rest, coefficients(ranges, said, rest)


def test_rest_reads_zero_for_anyone_and_a_held_smile_stays_a_smile(models):
    ranges = models.expressions.ranges
    resting = (ranges.usual_rest + ranges.highest_rest) / 2
    smiling = np.where(np.arange(51) == SMILE, 0.8, resting)
    rest, from_the_start = play(ranges, None, smiling, 10)
    rest, at_rest = play(ranges, rest, resting, 3)
    _, held = play(ranges, rest, smiling, 10)
    assert max(at_rest.values()) < 0.02
    assert min(from_the_start["mouthSmileLeft"], held["mouthSmileLeft"]) > 0.7


@pytest.mark.parametrize(("visibility", "is_heard"), [(1.0, True), (0.5, False)])
def test_the_points_tell_of_a_smile_only_while_they_are_seen(
    astronaut, models, visibility, is_heard
):
    pupils, unsaid = astronaut.truth[[37, 44]], np.zeros(51)
    reading = Reading(astronaut.truth, np.full(68, visibility), np.eye(3), pupils, unsaid)
    cued = with_shape_cues(models.expressions.cues, models.head.to_camera, reading).expression
    assert cued[SMILE] > 0.2 > cued[BLINK] if is_heard else not cued.any()


def test_smoothing_passes_a_blink_of_one_frame(astronaut):
    still = Reading(
        astronaut.truth, np.ones(68), np.eye(3), astronaut.truth[[37, 44]], np.zeros(51)
    )
    blinking = still._replace(expression=0.6 * (np.arange(51) == BLINK) + 0.02)
    shown = steady(still, blinking, 100, 33, 5000, 0.5).expression
    assert shown[BLINK] > 0.6 and shown[SMILE] < 0.01
