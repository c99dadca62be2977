"""MediaPipe's current Face Landmarker."""

from typing import Any

import mediapipe
from mediapipe.tasks.python import BaseOptions, vision

from benchmarks.load.footage import Image


class Landmarker:
    def __init__(
        self,
        model: str,
        max_faces: int,
        *,
        still: bool = False,
        expressions: bool = True,
        rotations: bool = False,
    ) -> None:
        options = vision.FaceLandmarkerOptions(
            base_options=BaseOptions(model_asset_path=model),
            running_mode=vision.RunningMode.IMAGE if still else vision.RunningMode.VIDEO,
            num_faces=max_faces,
            output_face_blendshapes=expressions,
            output_facial_transformation_matrixes=rotations,
        )
        self._task, self._still = vision.FaceLandmarker.create_from_options(options), still

    def result(self, rgb: Image, timestamp_ms: float) -> Any:
        image = mediapipe.Image(mediapipe.ImageFormat.SRGB, rgb)
        if self._still:
            return self._task.detect(image)
        return self._task.detect_for_video(image, round(timestamp_ms))

    def document(self, rgb: Image, timestamp_ms: float) -> dict[str, Any]:
        """In pixels from the frame's corner, and with whatever else was asked for."""
        result, (height, width) = self.result(rgb, timestamp_ms), rgb.shape[:2]
        faces: list[dict[str, object]] = [
            {"landmarks": [(p.x * width, p.y * height, p.z * width) for p in points]}
            for points in result.face_landmarks
        ]
        for face, scores in zip(faces, result.face_blendshapes, strict=False):
            face["expressions"] = {score.category_name: score.score for score in scores}
        for face, matrix in zip(faces, result.facial_transformation_matrixes, strict=False):
            face["rotation"] = matrix[:3, :3].tolist()
        return {"width": width, "height": height, "faces": faces}

    def close(self) -> None:
        self._task.close()
