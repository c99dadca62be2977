"""Learns the dense mesh from the 68 points."""

import numpy as np

from tracker.attributes.head import Head, size_of
from tracker.attributes.mesh import POSE_TERMS, SKIN_POINTS, MeshModel, blend_inputs
from tracker.imaging.points import POINT_COUNT, Indices
from training.cascade import ridge
from training.shards import Records

# The landmarks that are points of the mesh, and those points.
SHARED = {
    36: 33, 37: 160, 38: 158, 39: 133, 40: 153, 41: 144, 42: 362, 43: 385, 44: 387, 45: 263,
    46: 373, 47: 380, 48: 61, 50: 37, 51: 0, 52: 267, 54: 291, 56: 314, 57: 17, 58: 84, 60: 78,
    62: 13, 64: 308, 66: 14, 8: 152, 28: 197, 30: 4,
}  # fmt: skip
# The tracker's points are about this many face sizes off, and the blend must not magnify that.
_POINT_NOISE = 0.006


def train_mesh(labels: Records, head: Head, triangles: Indices) -> MeshModel:
    """`labels` all have a mesh and a rotation."""
    shapes, rotations = (np.ascontiguousarray(labels[name]) for name in ("shape", "rotation"))
    meshes = labels["mesh"][:, :SKIN_POINTS].astype(np.float32)
    meshes -= meshes.mean(1, keepdims=True)
    seen = np.einsum("fpd,fd->fp", meshes, rotations[:, 0] + 1j * rotations[:, 1])
    # The shared points tell each mesh's scale and place in its picture.
    ours, theirs = shapes[:, list(SHARED)], seen[:, list(SHARED.values())]
    px_per_cm = np.std(ours, 1) / np.std(theirs, 1)
    seen = (seen - theirs.mean(1, keepdims=True)) * px_per_cm[:, None] + ours.mean(1, keepdims=True)
    sizes = np.array(
        [size_of(head.to_camera, *face) for face in zip(shapes, rotations, strict=True)]
    )
    faces = zip(shapes, rotations, sizes, strict=True)
    inputs = np.array([blend_inputs(*face) for face in faces]) / sizes[:, None]
    targets = (seen - shapes.mean(1, keepdims=True)) / sizes[:, None]
    given, wanted = (np.vstack([both.real, both.imag]) for both in (inputs, targets))
    from_points = ridge(given, wanted, _POINT_NOISE**2)
    from_points[list(SHARED.values())] = np.eye(POINT_COUNT + POSE_TERMS)[list(SHARED)]
    with_one = np.c_[labels["expression"], np.ones(len(labels), np.float32)]
    bases = ridge(with_one, meshes.transpose(0, 2, 1).reshape(len(meshes), -1), 1e-3).T
    bases = bases.reshape(-1, 3, SKIN_POINTS)
    return MeshModel(from_points, bases[-1], bases[:-1], np.median(sizes / px_per_cm), triangles)
