"""Where iBUG's 68 points lie on the head, and which of them can be seen."""

import numpy as np

from tracker.imaging.points import JAW, LOWER_EDGES, MIRRORED, UPPER_EDGES, Doubles, Floats, Shape
from training.heads.model import SKIN, HeadModel

# The right half of the face, as blends of the teacher's points. The nose is ICT's own.
_BLENDS: dict[int, dict[int, float]] = {
    17: {70: 0.7, 46: 0.3}, 18: {63: 0.55, 53: 0.15, 105: 0.3}, 19: {105: 0.45, 66: 0.4, 52: 0.15},
    20: {66: 0.5, 107: 0.25, 65: 0.25}, 21: {107: 0.55, 55: 0.45},
    36: {33: 1}, 37: {160: 1}, 38: {158: 1}, 39: {133: 1}, 40: {153: 1}, 41: {144: 1},
    48: {61: 1}, 49: {39: 0.7, 40: 0.3}, 50: {37: 1}, 51: {0: 1}, 57: {17: 1},
    58: {84: 1}, 59: {91: 0.4, 181: 0.6}, 60: {78: 1}, 61: {82: 0.6, 81: 0.4}, 62: {13: 1},
    66: {14: 1}, 67: {87: 0.6, 178: 0.4},
}  # fmt: skip
_NOSE = range(27, 34)
# The teacher's outline from above the right eye's level down to the chin.
_OUTLINE = [162, 127, 234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152]
_FIRST_JAW_POINT = 0.7
# A point this many centimetres behind the surface begins to be hidden, and is wholly hidden.
_BURIED_CM = (1.2, 2.6)


class Markup:
    def __init__(self, model: HeadModel) -> None:
        mesh, mirrored = model.mesh_vertices, model.mirrored_skin
        blends = {p: {mesh[at]: w for at, w in blend.items()} for p, blend in _BLENDS.items()}
        blends |= {point: {model.landmark_vertices[point]: 1.0} for point in _NOSE}
        self._vertices, self._weights = np.zeros((68, 3), int), np.zeros((68, 3))
        for point, blend in blends.items():
            vertices, count = np.array(list(blend)), len(blend)
            for at, these in ((MIRRORED[point], mirrored[vertices]), (point, vertices)):
                self._vertices[at, :count], self._weights[at, :count] = these, list(blend.values())
        rows = [_row_inwards(model.neutral[SKIN], vertex) for vertex in mesh[_OUTLINE]]
        right = np.array([np.resize(row, max(map(len, rows))) for row in rows])
        self._rows = right, mirrored[right]

    def points(self, vertices: Floats, rotation: Doubles) -> Doubles:
        """(68, 3), from vertices in pixels. The jaw is evenly spaced on the visible outline."""
        points = np.einsum("pk,pkd->pd", self._weights, vertices[self._vertices])
        down = rotation[:2, 1] / np.linalg.norm(rotation[:2, 1])
        rightwards = np.array([down[1], -down[0]])
        points[:9] = _along_outline(vertices[self._rows[0]], -rightwards)
        points[16:7:-1] = _along_outline(vertices[self._rows[1]], rightwards)
        # Lids and lips that have met stay together.
        overlap = np.maximum((points[UPPER_EDGES] - points[LOWER_EDGES])[:, :2] @ down, 0)
        points[LOWER_EDGES, :2] += overlap[:, None] * down
        return np.asarray(points)


def visibility(points: Doubles, depth: Floats, rotation: Doubles, px_per_cm: float) -> Doubles:
    columns, rows = np.clip(points[:, :2].round(), 0, np.array(depth.shape[::-1]) - 1).astype(int).T
    buried = (points[:, 2] - depth[rows, columns]) / px_per_cm
    visible = np.interp(buried, _BURIED_CM, (1, 0))
    # The outline grazes the depth buffer. Its far half is lost once the nose and lips pass it.
    turned_away = np.sign(JAW - 8) * rotation[2, 0]
    visible[JAW] = np.interp(turned_away, np.sin(np.radians((50, 68))), (1, 0))
    return np.asarray(visible)


def flat(points: Doubles) -> Shape:
    return points[..., 0] + 1j * points[..., 1]


def _row_inwards(skin: Floats, vertex: int) -> list[int]:
    """The vertex and those level with it towards the middle of the face, short of eye and lips."""
    x, y, z = skin[vertex]
    innermost = np.interp(y, (-2.5, 0, 4.2, 5.8), (-4.9, -3.2, -3.2, -1.3))
    is_level = np.abs(skin[:, 1] - y) < 0.2
    is_inwards = (skin[:, 0] > x + 0.3) & (skin[:, 0] < innermost) & (skin[:, 2] < z)
    return [vertex, *np.flatnonzero(is_level & is_inwards)]


def _along_outline(rows: Floats, outwards: Doubles) -> Doubles:
    """Nine points from the eye's level to the chin, through the outermost vertex of each row."""
    outline = rows[np.arange(len(rows)), (rows[..., :2] @ outwards).argmax(1)].astype(float)
    outline[0] += _FIRST_JAW_POINT * (outline[1] - outline[0])
    lengths = np.r_[0, np.linalg.norm(np.diff(outline[:, :2], axis=0), axis=1).cumsum()]
    places = np.linspace(0, lengths[-1], 9)
    return np.stack([np.interp(places, lengths, axis) for axis in outline.T], 1)
