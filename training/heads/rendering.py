"""A fitted head, with its photo for a texture, in a new expression or a new pose."""

from typing import NamedTuple, cast

import cv2
import numpy as np
from scipy.spatial import KDTree

from tracker.attributes.gaze import TO_PIVOTS_CM, TO_PUPIL_CM
from tracker.attributes.mesh import EYE_CORNERS
from tracker.imaging.points import CHIN, Doubles, Floats, Pixels
from tracker.imaging.rotations import from_angles
from training.augment.chance import Chance
from training.heads import model as parts
from training.heads.fitting import Camera, FittedHead
from training.heads.grimaces import BLINKS, with_gaze
from training.heads.model import EYEBALLS, SKIN, HeadModel
from training.heads.outfit import SKIN_LEVEL, Outfit, ramp
from training.heads.raster import Layer, cover, normals, paint

# Of the teacher's mesh, for the right eye and the left.
_UPPER_LIDS = [[246, 161, 160, 159, 158, 157, 173], [466, 388, 387, 386, 385, 384, 398]]
_LOWER_LIDS = [[7, 163, 144, 145, 153, 154, 155], [249, 390, 373, 374, 380, 381, 382]]
_CHEEKS_AND_BROW = [50, 280, 205, 425, 151, 108, 337, 195]
_IRIS_PX_PER_CM, _IRIS_PX = 24, 49
_WHITE = np.full((2, 2), 255, np.uint8)
_POSED_PX, _POSED_PX_PER_CM = 184, 5.7
_HEAD_CENTRE = np.array([0, 0, -5], np.float32)


class Render(NamedTuple):
    grey: Pixels
    opacity: Pixels | None
    vertices: Floats
    """In the picture's pixels."""
    depth: Floats
    camera: Camera
    pupils: Doubles
    """(2, 3) in pixels, the right one first."""
    weights: Doubles
    mesh: Doubles
    """(470, 3) in the head's own centimetres: the teacher's points, and then the pupils."""


class Renderer:
    """What all renders of all people share."""

    def __init__(self, model: HeadModel) -> None:
        self.model = model
        neutral, mesh = model.neutral, model.mesh_vertices
        is_face = (neutral[:, 2] < -2.5) & (neutral[:, 1] > -11) & (neutral[:, 1] < 12)
        is_face[SKIN.stop :] = True
        self.face_triangles = model.triangles[is_face[model.triangles].all(1)]
        self.lids = mesh[_UPPER_LIDS], mesh[_LOWER_LIDS]
        self.chin = model.landmark_vertices[CHIN]
        self.is_left = (neutral[:, 0] > 0).astype(int)
        self.lashes = ramp(KDTree(neutral[self.lids[0].ravel()]).query(neutral)[0], 0.3, 0.12)
        self.is_skin = (np.arange(len(neutral)) < SKIN.stop).astype(np.float32)
        self.mirrored = np.r_[model.mirrored_skin, SKIN.stop : len(neutral)]
        self.in_mouth = ramp(neutral[:, 2], -3, -10.8)
        self.follows_head = ramp(neutral[:, 1] + 0.45 * np.minimum(neutral[:, 2], 0), 12.5, 6)
        # A photo shows these parts squarely enough to be their texture.
        self.is_textured = ramp(neutral[:, 2], -2, -5) * ramp(neutral[:, 1], 10, 8)


class Sitter:
    """One photo's person."""

    def __init__(self, renderer: Renderer, grey: Pixels, head: FittedHead, pupils: Doubles) -> None:
        self._shared, self._grey, self._head = renderer, grey, head
        model, camera = renderer.model, head.camera
        self._on_photo = camera.show(head.vertices)
        self._normals = normals(head.vertices, model.triangles)
        self._pupils = (pupils - camera.shift) @ camera.rotation / camera.scale
        places = self._on_photo[model.mesh_vertices[_CHEEKS_AND_BROW], :2].round().astype(int)
        columns, rows = np.clip(places, 0, np.array(grey.shape[::-1]) - 1).T
        self._skin_tone = float(np.median(grey[rows, columns])) + 1

    def as_photographed(self) -> Render:
        head, model = self._head, self._shared.model
        depth = cover(self._on_photo, model.skin_triangles, *self._grey.shape).depth
        pupils = self._pupils_at(None)
        return Render(
            self._grey,
            None,
            self._on_photo,
            depth,
            head.camera,
            _show(head.camera, pupils),
            head.expression,
            self._mesh(head.vertices, pupils),
        )

    def grimacing(self, weights: Doubles, chance: Chance) -> Render:
        """Over the photo itself, in its own pose."""
        camera, triangles = self._head.camera, self._shared.face_triangles
        vertices, weights, gaze = self._deform(weights, chance)
        facing, light = normals(vertices, self._shared.model.triangles), _light(chance, 0.4)
        shading = _shade(facing, light, 0.5) / _shade(self._normals, light, 0.5)
        shown, (x, y, _) = camera.show(vertices), self._on_photo.T
        gain = np.clip(shading, 0.6, 1.35) * self._skin(weights, gaze, chance)
        pupils = self._pupils_at(gaze)
        layers = [Layer(self._grey, x, y, gain), self._mouth(facing, 1, chance)]
        layers += self._eyes(vertices, pupils, gaze, camera.rotation, 1, chance)
        # A dropped jaw may need more room than the photo has.
        overhang = int(np.clip(shown[self._shared.chin, 1] + 6 - len(self._grey), 0, 60))
        ground = np.pad(self._grey, ((0, overhang), (0, 0)), "edge")
        coverage = cover(shown, triangles, *ground.shape)
        painted = np.where(coverage.triangle < 0, ground, paint(coverage, triangles, layers))
        grey, mesh = _finish(painted, chance), self._mesh(vertices, pupils)
        seen_pupils = _show(camera, pupils)
        return Render(grey, None, shown, coverage.depth, camera, seen_pupils, weights, mesh)

    def posed(
        self, yaw: float, pitch: float, weights: Doubles | None, outfit: Outfit, chance: Chance
    ) -> Render:
        """On a transparent ground, in new light. With no `weights` it keeps its expression."""
        shared, model = self._shared, self._shared.model
        vertices, gaze, rotation = self._head.vertices, None, from_angles(yaw, pitch, 0)
        if weights is not None:
            vertices, weights, gaze = self._deform(weights, chance)
        weights = self._head.expression if weights is None else weights
        pupils = self._pupils_at(gaze)
        # The shoulders lag behind the head's turn.
        lag = np.clip(yaw * chance.random(), -60, 60)
        shoulders = rotation.T @ from_angles(yaw - lag, pitch * chance.uniform(0, 0.6), 0)
        dressed = vertices + outfit.bulk
        lagging = dressed @ shoulders.T.astype(np.float32)
        dressed = lagging + shared.follows_head[:, None] * (dressed - lagging)
        facing = normals(dressed, model.triangles)
        light = rotation.T @ _light(chance, 0.9)
        shading = _shade(facing, light, chance.uniform(0.25, 0.9)) * chance.uniform(1, 1.3)
        bare = self._skin(weights, gaze, chance) * (1 - outfit.hair - outfit.cloth) * shading
        layers = [
            *self._skin_layers(bare, outfit),
            Layer(outfit.hair_texture, outfit.x, outfit.y, outfit.hair * shading),
            Layer(outfit.cloth_texture, outfit.x, outfit.y, outfit.cloth * shading),
            self._mouth(facing, float(shading.mean()), chance),
            *self._eyes(vertices, pupils, gaze, rotation, float(shading.mean()), chance),
        ]
        middle = np.array([_POSED_PX / 2, _POSED_PX / 2, 0])
        camera = Camera(
            rotation, _POSED_PX_PER_CM, middle - _POSED_PX_PER_CM * rotation @ _HEAD_CENTRE
        )
        distance = _POSED_PX_PER_CM * chance.log_uniform(45, 400)
        shown = _in_perspective(camera.show(dressed), middle, distance)
        coverage = cover(shown, model.triangles, _POSED_PX, _POSED_PX)
        is_covered = (coverage.triangle >= 0).astype(np.uint8)
        painted = paint(coverage, model.triangles, layers)
        # The edge's colour is carried outwards, or the blur would give it a dark rim.
        painted = np.where(is_covered, painted, cv2.dilate(painted, np.ones((5, 5), np.uint8)))
        opacity = cast("Pixels", cv2.GaussianBlur(255 * is_covered, (3, 3), 0.6))
        bare_head = _in_perspective(camera.show(vertices), middle, distance)
        seen_pupils = _in_perspective(_show(camera, pupils), middle, distance).astype(float)
        grey, mesh = _finish(painted, chance), self._mesh(vertices, pupils)
        return Render(grey, opacity, bare_head, coverage.depth, camera, seen_pupils, weights, mesh)

    def _deform(self, weights: Doubles, chance: Chance) -> tuple[Floats, Doubles, Doubles | None]:
        """The vertices, their weights, and the line of sight if the eyes are to be drawn anew."""
        model, (upper, lower), own = self._shared.model, self._shared.lids, self._head.expression
        closures, gaze = weights[BLINKS], None
        weights = weights.copy()
        if chance.happens(0.55):
            yaw, pitch = (
                np.clip(chance.gauss(0, 17), -36, 36),
                np.clip(chance.gauss(0, 12), -28, 24),
            )
            weights, gaze = with_gaze(weights, yaw, pitch), -from_angles(yaw, pitch, 0)[:, 2]
        weights[BLINKS] = own[BLINKS]
        vertices = self._head.vertices + model.change(weights - own)
        for eye, blink in enumerate(BLINKS):
            closing = model.expressions[blink]
            gap, rate = ((a[lower[eye], 1] - a[upper[eye], 1])[2:5] for a in (vertices, -closing))
            amount = max((gap / rate).max(), 0) * closures[eye]
            vertices = vertices + np.float32(amount) * closing
            weights[blink] = closures[eye]
        return vertices, weights, gaze

    def _mesh(self, vertices: Floats, pupils: Doubles) -> Doubles:
        return np.vstack([vertices[self._shared.model.mesh_vertices], pupils])

    def _pupils_at(self, gaze: Doubles | None) -> Doubles:
        corners = self._head.vertices[self._shared.model.mesh_vertices[EYE_CORNERS]].mean(1)
        pivots = corners + TO_PIVOTS_CM
        if gaze is not None:
            return np.asarray(pivots + TO_PUPIL_CM * gaze)
        # The photo tells where each pupil is seen, and the eyeball how deep that is.
        ray, offsets = self._head.camera.rotation[2], self._pupils - pivots
        across = offsets - np.outer(offsets @ ray, ray)
        depths = np.sqrt(np.maximum(TO_PUPIL_CM**2 - (across**2).sum(1), 0))
        return np.asarray(pivots + across - np.outer(depths, ray))

    def _skin(self, weights: Doubles, gaze: Doubles | None, chance: Chance) -> Floats:
        """How much of the photo each vertex shows. Lashes darken the edge of a lowered lid."""
        shared = self._shared
        closure = weights[BLINKS].astype(np.float32)[shared.is_left]
        gain = shared.is_skin * (1 - shared.lashes * closure * chance.uniform(0.2, 0.7))
        gain[parts.SOCKETS] = 1
        gain[EYEBALLS] = gaze is None
        return np.asarray(gain)

    def _skin_layers(self, gain: Floats, outfit: Outfit) -> list[Layer]:
        """Each vertex takes the photo where that shows it well, else its twin's, else a tone."""
        shared, (x, y, _), (height, width) = self._shared, self._on_photo.T, self._grey.shape
        towards = -self._normals @ self._head.camera.rotation[2].astype(np.float32)
        inside = ramp(np.minimum(np.minimum(x, width - x), np.minimum(y, height - y)), 0, 4)
        middle_of_face = ramp(np.abs(shared.model.neutral[:, 0]), 5, 3.5)
        middle_of_face *= ramp(shared.model.neutral[:, 1], 7.5, 6)
        own = np.maximum(ramp(towards, 0.1, 0.45), 0.3 * middle_of_face) * inside
        own = own * shared.is_textured
        twin = own[shared.mirrored] * (1 - own) * shared.is_skin
        total = np.maximum(own + twin, 0.25)
        own, twin = own / total, twin / total
        own[SKIN.stop :] = 1
        plain = gain * (1 - own - twin)
        return [
            Layer(self._grey, x, y, gain * own),
            Layer(self._grey, x[shared.mirrored], y[shared.mirrored], gain * twin),
            Layer(outfit.skin_texture, outfit.x, outfit.y, plain * (self._skin_tone / SKIN_LEVEL)),
        ]

    def _mouth(self, facing: Floats, light: float, chance: Chance) -> Layer:
        tone = np.zeros(len(facing), np.float32)
        tone[parts.CAVITY] = chance.uniform(0.1, 0.45)
        tone[parts.GUMS_AND_TONGUE] = chance.uniform(0.3, 1.1)
        tone[parts.TEETH] = chance.uniform(0.6, 1.25) * (1 + 40 / self._skin_tone)
        reached = self._shared.in_mouth ** np.float32(chance.log_uniform(0.6, 4))
        lit = (0.55 + 0.45 * np.abs(facing[:, 2])) * (0.1 + 0.9 * reached)
        return Layer(_WHITE, tone, tone, tone * lit * (light * self._skin_tone / 255))

    def _eyes(
        self,
        vertices: Floats,
        pupils: Doubles,
        gaze: Doubles | None,
        rotation: Doubles,
        light: float,
        chance: Chance,
    ) -> list[Layer]:
        """An iris is drawn as the camera sees it: an ellipse about its pupil."""
        if gaze is None:
            return []
        sides, (upper, _) = self._shared.is_left[EYEBALLS], self._shared.lids
        offsets = (vertices[EYEBALLS] - pupils[sides]) @ rotation[:2].T
        aside = rotation[:2] @ gaze
        squash = max(1 - float(aside @ aside), 0.35**2) ** 0.5
        offsets += np.outer(offsets @ aside, aside) * (1 / squash - 1) / (aside @ aside + 1e-9)
        x, y, gain = np.zeros((3, len(vertices)), np.float32)
        x[EYEBALLS], y[EYEBALLS] = (offsets * _IRIS_PX_PER_CM + (_IRIS_PX - 1) / 2).T
        under_lid = vertices[EYEBALLS, 1] - vertices[upper[:, 3], 1][sides]
        from_middle = np.abs(vertices[EYEBALLS, 0] - vertices[upper[:, 3], 0][sides])
        shadow = (0.5 + 0.5 * ramp(under_lid, 0, 0.45)) * (0.6 + 0.4 * ramp(from_middle, 1.4, 0.6))
        gain[EYEBALLS] = shadow * light * chance.uniform(0.7, 1.2) * (self._skin_tone + 25) / 255
        return [Layer(_iris(chance), x, y, gain)]


def _iris(chance: Chance) -> Pixels:
    steps = (np.arange(_IRIS_PX) - (_IRIS_PX - 1) / 2) / _IRIS_PX_PER_CM
    places = steps + 1j * steps[:, None]
    pupil, iris = chance.uniform(0.12, 0.3), chance.uniform(0.53, 0.66)
    tone, knots = chance.log_uniform(20, 140), (pupil, pupil + 0.05, iris - 0.1, iris, iris + 0.06)
    picture = np.interp(np.abs(places), knots, (12, tone, tone, 0.6 * tone, 255))
    glint = np.exp(-((np.abs(places - chance.offset(0.17) + 0.1j) / 0.08) ** 2))
    return np.asarray(np.minimum(picture + glint * chance.uniform(0, 300), 255), np.uint8)


def _light(chance: Chance, spread: float) -> Doubles:
    """The direction towards a lamp in front of the face and, as a rule, above it."""
    towards = np.array([chance.gauss(0, spread), chance.gauss(-0.45, 0.7 * spread), -1])
    return np.asarray(towards / np.linalg.norm(towards))


def _shade(facing: Floats, light: Doubles, ambient: float) -> Floats:
    return np.asarray(ambient + (1 - ambient) * np.maximum(facing @ light.astype(np.float32), 0))


def _show(camera: Camera, points: Doubles) -> Doubles:
    return camera.show(points.astype(np.float32)).astype(float)


def _in_perspective(points: Floats | Doubles, middle: Doubles, distance: float) -> Floats:
    nearer = (points - middle).astype(np.float32)
    nearer[:, :2] *= distance / (distance + nearer[:, 2:])
    return nearer + middle.astype(np.float32)


def _finish(painted: Floats, chance: Chance) -> Pixels:
    """Drawn edges are sharper than any photo's."""
    blurred = cv2.GaussianBlur(painted, (5, 5), chance.uniform(0.45, 0.8))
    return cast("Pixels", cv2.convertScaleAbs(blurred))
