"""What the AAM has learned, and each of its steps on a portrait."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.figures.landmarks import draw_shape
from tracker import Models, find_faces
from tracker.imaging.placement import Placement, box_around
from tracker.imaging.points import Floats, Pixels, Shape, as_shape
from tracker.imaging.surroundings import cut_surroundings
from tracker.landmarks.aam.appearance import BANDS
from tracker.landmarks.aam.fitter import look
from tracker.landmarks.aam.motion_start import main_direction_weights, match_corners
from tracker.landmarks.aam.segmentation import Segmenter
from tracker.landmarks.aam.shape_model import SIMILARITY_BASES, displace
from tracker.landmarks.aam.temporal import FittedFrame
from tracker.landmarks.aam.views import FRONT, View
from tracker.landmarks.aam.warp import MODEL_PX
from tracker.landmarks.sdm.face_crop import cut_face

_COLUMNS = 6


def _bands(view: View, vector: Floats) -> list[Floats]:
    used = view.fine.appearance.used
    images = np.full((BANDS, MODEL_PX**2), np.nan, np.float32)
    images[:, used] = vector.reshape(BANDS, -1)
    return list(images.reshape(BANDS, MODEL_PX, MODEL_PX))


class _Panels:
    def __init__(self, models: Models) -> None:
        self.figure, self._models = Figure((12, 6.6), layout="constrained"), models

    def _panel(
        self, title: str, image: Floats | Pixels | None = None, colours: str = "gray"
    ) -> Axes:
        axes = self.figure.add_subplot(3, _COLUMNS, len(self.figure.axes) + 1)
        axes.set_title(title, size=10)
        axes.set_axis_off()
        if image is not None:
            axes.imshow(image, colours)
        return axes

    def add_models(self) -> None:
        front = self._models.views[FRONT]
        mean, bases, precisions, _ = front.shape
        for basis in range(3):
            axes, amounts = self._panel(f"shape basis {basis + 1}"), np.zeros(len(precisions))
            amounts[SIMILARITY_BASES + basis] = 2 / np.sqrt(precisions[SIMILARITY_BASES + basis])
            draw_shape(axes, mean, "silver")
            draw_shape(axes, displace(mean, 1 + 0j, bases, amounts), "teal")
        for name, view in zip(("left", "front", "right"), self._models.views, strict=True):
            self._panel(f"{name} view, mean", _bands(view, view.fine.appearance.mean)[0])
        appearance = front.fine.appearance
        for name, band in zip("xy", _bands(front, appearance.mean)[1:], strict=True):
            self._panel(f"{name} strength, mean", band)
        for basis in range(1, 5):
            self._panel(
                f"appearance basis {basis}",
                _bands(front, appearance.rows[-basis].astype(np.float32))[0],
            )

    def add_motion(self, photo: Pixels, shape: Shape) -> None:
        """The next frame is the photo moved by a seventh of the face."""
        place, front = Placement.of_shape(shape), self._models.views[FRONT]
        crop = cut_face(photo, place)
        draw_shape(self._panel("SDM's fit", crop.pixels), crop.from_frame(shape), "cyan")
        step = round(place.size / 7)
        moved = np.roll(photo, (step // 2, step), (0, 1))
        before, now = (cut_surroundings(f, place.centre, place.size) for f in (photo, moved))
        corners, found = (now.from_frame(p) for p in match_corners(shape, before, now, 0j))
        axes = self._panel("matched corners", now.pixels)
        for start, end, weight in zip(
            corners, found, main_direction_weights(found - corners), strict=True
        ):
            axes.arrow(
                start.real,
                start.imag,
                (end - start).real,
                (end - start).imag,
                color="lime" if weight else "red",
                head_width=0.7,
            )
        axes.set(xlim=(16, 68), ylim=(66, 14))
        guess = look(front.shape, front.fine.mesh, crop.pixels, crop.from_frame(shape))
        centres = FittedFrame(front.fine.mesh, guess).term(front, np.ones(len(shape))).centres
        self._panel("patch centres", guess.warped).plot(*centres.T, ".", color="lime")

    def add_segmentation(self, photo: Pixels, shape: Shape) -> None:
        segmentation = Segmenter().segment(photo, shape, fit_is_good=True)
        if segmentation is None:
            raise SystemExit("the photo must be in colour")
        x, y, width, height = np.round(box_around(shape)).astype(int)
        margin = width // 4
        self._panel(
            "colour",
            photo[max(y, 0) : y + height + margin, max(x - margin, 0) : x + width + margin, ::-1],
        )
        self._panel("mask", segmentation.mask)
        self._panel("cost map", segmentation.cost_map, "magma")


def method_figure(photo: Pixels, models: Models) -> Figure:
    faces = find_faces(photo, max_faces=1, models=models)
    if not faces or faces[0].landmarks is None:
        raise SystemExit("the photo must show a face")
    panels, shape = _Panels(models), as_shape(faces[0].landmarks)
    panels.add_models()
    panels.add_motion(photo, shape)
    panels.add_segmentation(photo, shape)
    return panels.figure
