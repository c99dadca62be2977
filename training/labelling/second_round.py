"""Labels for the faces that the teacher found but could not read, which are mostly profiles.
They come from a first stage that has learned profiles from renders."""

from collections.abc import Iterator

import numpy as np

from tracker.imaging.network import Network
from tracker.imaging.placement import Placement
from tracker.imaging.points import MIRRORED, Pixels, mirrored
from tracker.imaging.rotations import MIRROR, nearest_rotation, rolled
from tracker.landmarks.sdm.face_crop import CROP_PX, cut_face
from tracker.landmarks.sdm.first_stage import Estimate, estimate
from training.augment.chance import Chance
from training.faces import LabelledFace, Source, trimmed
from training.labelling.batches import Batch, person_of
from training.labelling.findings import has_mesh, is_face, photos_of, place_of

_LEAST_FACE_PX = 36
# A turned head fills more of a tight crop than its place says, so larger starts are tried too.
_START_SCALES = (1.0, 1.3, 1.65)
_SETTLING_CROPS, _VIEWS = 3, 10
# The views must find a face, and agree on it to this many face sizes.
_LEAST_LOGIT, _MOST_SPREAD = 1.0, 0.03


def student_faces(batch: Batch, student: Network) -> Iterator[LabelledFace]:
    for path, photo, findings in photos_of(batch):
        for index, finding in enumerate(findings):
            if not is_face(finding) or has_mesh(finding) or finding["size"] < _LEAST_FACE_PX:
                continue
            if face := _label(student, photo, place_of(finding), person_of(path, index)):
                face.labels["sitting"] = batch.sitting_of(path)
                yield face


def _label(student: Network, photo: Pixels, found: Placement, person: int) -> LabelledFace | None:
    chance = Chance(person)
    settled = [_settle(student, photo, found.centre, found.axis * s) for s in _START_SCALES]
    place = Placement.of_shape(
        min(settled, key=lambda seen: seen.log_error - 0.1 * seen.face_logit).shape
    )
    if not place.coincides(found):
        return None
    views = []
    for view in range(_VIEWS):
        axis = place.axis * (1 + chance.offset(0.04))
        nudged = Placement(place.centre + axis * chance.offset(0.03), axis)
        views.append(_look(student, photo, nudged, in_mirror=view % 2 == 1))
    shape, visible, logit, _, rotation = (np.mean(part, 0) for part in zip(*views, strict=True))
    spread = np.mean([np.abs(view.shape - shape) for view in views]) / place.size
    if logit < _LEAST_LOGIT or spread > _MOST_SPREAD:
        return None
    grey, moved = trimmed(photo, place)
    return LabelledFace.of(
        [grey],
        source=Source.STUDENT,
        person=person,
        shape=moved.points(shape),
        visible=visible,
        rotation=nearest_rotation(rotation),
    )


def _settle(student: Network, photo: Pixels, centre: complex, axis: complex) -> Estimate:
    place = Placement(centre, axis)
    for _ in range(_SETTLING_CROPS):
        seen = _look(student, photo, place, in_mirror=False)
        place = Placement.of_shape(seen.shape)
    return seen


def _look(student: Network, photo: Pixels, place: Placement, in_mirror: bool) -> Estimate:
    """In the photo's own pixels."""
    crop = cut_face(photo, place)
    seen = (
        _estimate_in_mirror(student, crop.pixels) if in_mirror else estimate(student, crop.pixels)
    )
    return seen._replace(shape=crop.to_frame(seen.shape), rotation=rolled(seen.rotation, crop.step))


def _estimate_in_mirror(network: Network, crop: Pixels) -> Estimate:
    shape, visibility, logit, error, rotation = estimate(network, crop[:, ::-1].copy())
    return Estimate(
        CROP_PX - 1 + mirrored(shape), visibility[MIRRORED], logit, error, rotation * MIRROR
    )
