"""From the teacher's findings to training faces: each photo as it is, and renders of it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tracker.attributes.mesh import IRIS_RING_CM
from tracker.imaging.expression_names import EXPRESSIONS
from tracker.imaging.placement import Placement
from tracker.imaging.points import LEFT_EYE, RIGHT_EYE, Doubles, Pixels
from tracker.imaging.rotations import to_angles
from training.augment.chance import Chance
from training.data import Scene
from training.faces import LabelledFace, Source, trimmed
from training.heads.fitting import Camera, FittedHead, HeadFitter
from training.heads.grimaces import draw_grimace
from training.heads.markup import Markup, flat, visibility
from training.heads.model import HeadModel
from training.heads.outfit import draw_outfit
from training.heads.rendering import Render, Renderer, Sitter
from training.labelling.batches import Batch, Kind, person_of
from training.labelling.dark_glasses import eye_visibility
from training.labelling.findings import has_mesh, is_face, photos_of, place_of
from training.labelling.teacher import Teacher

_LEAST_FACE_PX, _LEAST_SITTER_PX = 36, 75
# Beyond this the teacher's points still hold, but the turn that they show is too small.
_TRUSTED_YAW = 50
# Only a photo that the teacher reads this closely, and turned no further, is rendered anew.
_SITTER_DISAGREEMENT, _SITTER_YAW = 0.011, 42
_PUPILS = [468, 473]
# A pupil cannot be seen through a narrower gap.
_PUPIL_GAP_CM = 0.3
# The teacher never reports these, so they are the head's own weights.
_UNREPORTED = [name.startswith(("cheek", "noseSneer", "jawForward")) for name in EXPRESSIONS]
_SMILES = [name.startswith("mouthSmile") for name in EXPRESSIONS]


class Studio:
    def __init__(self, model: HeadModel, recording: Doubles, patterns: Sequence[Scene]) -> None:
        self._model, self._recording, self._patterns = model, recording, patterns
        self._fitter, self._markup = HeadFitter(model), Markup(model)
        self._renderer = Renderer(model)

    def faces_of(self, batch: Batch, teacher_folder: Path, seed: int) -> Iterator[LabelledFace]:
        teacher = Teacher(teacher_folder)
        source = Source.CROP if batch.kind is Kind.CROPS else Source.PHOTO
        for path, photo, findings in photos_of(batch):
            for index, finding in enumerate(findings):
                if is_face(finding) and has_mesh(finding) and finding["size"] >= _LEAST_FACE_PX:
                    person = person_of(path, index)
                    chance = Chance(person + seed)
                    for face in self._faces(teacher, photo, finding, source, chance):
                        face.labels["person"] = person
                        face.labels["sitting"] = batch.sitting_of(path)
                        yield face

    def _faces(
        self, teacher: Teacher, photo: Pixels, finding: np.void, source: Source, chance: Chance
    ) -> Iterator[LabelledFace]:
        mesh = finding["mesh"].astype(float)
        extent = Placement(flat(mesh).mean(), complex(0.92 * np.ptp(mesh[:, :2], axis=0).max()))
        grey, moved = trimmed(photo, extent)
        points = moved.points(flat(mesh))
        mesh = np.c_[points.real, points.imag, mesh[:, 2] * moved.scale]
        expression = teacher.expressions(mesh)
        head = self._fitter.fit(mesh, expression)
        sitter = Sitter(self._renderer, grey, head, mesh[_PUPILS])
        face = self._labelled(sitter.as_photographed(), source, expression)
        eyes, yaw = eye_visibility(grey, mesh), abs(to_angles(head.camera.rotation)[0])
        face.labels["visible"][np.r_[RIGHT_EYE, LEFT_EYE]] *= eyes
        if yaw > _TRUSTED_YAW:
            face.labels["rotation"] = np.nan
        yield face
        is_plain = eyes == 1 and finding["disagreement"] < _SITTER_DISAGREEMENT
        if is_plain and yaw < _SITTER_YAW and place_of(finding).size >= _LEAST_SITTER_PX:
            # A smile leaves its creases in the texture, and a turned head shows its cheek.
            grimaces = chance.happens(0.5) if expression[_SMILES].mean() > 0.4 else 2
            grimaces *= 1 + (source is Source.PHOTO)
            is_posed = chance.happens(0.85 if yaw > 12 else 0.55)
            for render, kind in self._renders(sitter, head, grimaces, is_posed, chance):
                shown = _as_the_teacher_sees(render.mesh, head.camera)
                yield self._labelled(render, kind, teacher.expressions(shown))

    def _renders(
        self, sitter: Sitter, head: FittedHead, grimaces: int, is_posed: bool, chance: Chance
    ) -> Iterator[tuple[Render, Source]]:
        def grimace() -> Doubles:
            return draw_grimace(head.expression, self._recording, chance)

        for _ in range(grimaces):
            yield sitter.grimacing(grimace(), chance), Source.GRIMACE
        if not is_posed:
            return
        outfit = draw_outfit(self._model, self._patterns, chance)
        for yaw in (chance.uniform(45, 98), chance.uniform(0, 80)):
            pitch = np.clip(
                chance.gauss(-3, 28 if chance.happens(0.5) and yaw < 60 else 14), -60, 60
            )
            weights = grimace() if chance.happens(0.3) else None
            yield (
                sitter.posed(yaw * chance.choice([-1, 1]), pitch, weights, outfit, chance),
                Source.POSED,
            )
        if chance.happens(0.25):
            yaw, pitch = chance.uniform(105, 255), chance.gauss(0, 12)
            yield sitter.posed((yaw + 180) % 360 - 180, pitch, None, outfit, chance), Source.BACK

    def _labelled(self, render: Render, source: Source, expression: Doubles) -> LabelledFace:
        (rotation, scale, _), vertices = render.camera, render.vertices
        planes = [render.grey] if render.opacity is None else [render.grey, render.opacity]
        if source is Source.BACK:
            middle = [len(render.grey) / 2, len(render.grey) / 2, 0]
            front = Camera(np.eye(3), scale, np.array(middle)).show(self._model.neutral)
            shape = flat(self._markup.points(front, np.eye(3)))
            return LabelledFace.of(planes, source=source, shape=shape, visible=0)
        points = self._markup.points(vertices, rotation)
        gaps = (render.mesh[[145, 374]] - render.mesh[[159, 386]])[:, 1]
        return LabelledFace.of(
            planes,
            source=source,
            shape=flat(points),
            visible=visibility(points, render.depth, rotation, scale),
            rotation=rotation,
            pupils=np.where(gaps > _PUPIL_GAP_CM, flat(render.pupils), np.nan),
            expression=np.where(_UNREPORTED, np.minimum(render.weights, 1), expression),
            mesh=render.mesh,
        )


def _as_the_teacher_sees(mesh: Doubles, camera: Camera) -> Doubles:
    """Its 478 points in the photo's pose. The teacher then names the expression of a render by
    the same habits as that of a photo."""
    points = np.vstack([mesh[:-2], mesh[-2] + IRIS_RING_CM, mesh[-1] + IRIS_RING_CM])
    return camera.show(points.astype(np.float32)).astype(float)
