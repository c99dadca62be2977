"""MediaPipe's older Face Mesh, with its faster model."""

from typing import Any

from mediapipe.python.solutions.face_mesh import FaceMesh

from benchmarks.load.footage import Image

# Reading all 468 points out of protobuf is slow, and we give only 68: so does the peer.
_POINTS = range(0, 68 * 6, 6)


class Mesh:
    def __init__(self, max_faces: int, *, still: bool = False) -> None:
        self._graph = FaceMesh(static_image_mode=still, max_num_faces=max_faces)

    def faces(self, rgb: Image) -> list[Any]:
        return self._graph.process(rgb).multi_face_landmarks or []

    def document(self, rgb: Image, timestamp_ms: float = 0) -> dict[str, object]:
        """It takes a timestamp as the Face Landmarker does, but keeps time itself."""
        height, width = rgb.shape[:2]
        meshes = [map(face.landmark.__getitem__, _POINTS) for face in self.faces(rgb)]
        faces = [{"landmarks": [(p.x * width, p.y * height) for p in mesh]} for mesh in meshes]
        return {"width": width, "height": height, "faces": faces}

    def close(self) -> None:
        self._graph.close()
