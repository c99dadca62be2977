"""The 68 points, numbered."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tracker import Models
from tracker.imaging.placement import box_around
from tracker.imaging.points import Shape
from tracker.landmarks.aam.views import FRONT

# Runs of points that are drawn joined.
_OPEN_LINES = ((0, 17), (17, 22), (22, 27), (27, 31), (31, 36))
_CLOSED_LINES = ((36, 42), (42, 48), (48, 60), (60, 68))


def draw_shape(axes: Axes, shape: Shape, colour: str) -> None:
    runs = [np.arange(*run) for run in _OPEN_LINES]
    for run in runs + [np.r_[start:end, start] for start, end in _CLOSED_LINES]:
        axes.plot(shape[run].real, shape[run].imag, color=colour, linewidth=1)
    axes.set_aspect("equal")
    axes.yaxis.set_inverted(True)


def landmark_diagram(models: Models) -> Figure:
    figure, shape = Figure((8, 8.6), layout="constrained"), models.views[FRONT].shape.mean.copy()
    # The mean mouth is nearly shut, which would hide its numbers.
    shape[np.r_[55:60, 65:68]] += 2j
    axes = figure.add_subplot()
    draw_shape(axes, shape, "silver")
    bubble = {"boxstyle": "circle,pad=0.15", "facecolor": "teal", "linewidth": 0}
    for index, point in enumerate(shape):
        axes.text(
            point.real,
            point.imag,
            f"{index:2}",
            color="white",
            size=8,
            ha="center",
            va="center",
            bbox=bubble,
        )
    x, y, width, height = box_around(shape)
    axes.plot(x + width * np.array([0, 1, 1, 0, 0]), y + height * np.array([0, 0, 1, 1, 0]), ":k")
    for share, side in ((0.25, "right"), (0.75, "left")):
        axes.text(x + share * width, y + 0.1 * height, f"the subject's {side}", ha="center")
    axes.set_axis_off()
    return figure
