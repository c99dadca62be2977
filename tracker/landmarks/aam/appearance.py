"""The three-band appearance model (Eq. 2, section 3.2) and its cost E_a (Eq. 3)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker.imaging.kernel import kernel, subroutine
from tracker.imaging.points import Doubles, Floats
from tracker.landmarks.aam.fitter import Guess, NormalEquations

BANDS = 3
# Brings the gradient bands to about the variance of the intensity band.
_STRENGTH_SCALE = 4.0


class AppearanceModel(NamedTuple):
    used: NDArray[np.uint16]
    """The flat indices of the model frame's pixels that are modelled: the face and a thin rim."""
    mean: Floats
    """A_0: (3 * used,)."""
    rows: NDArray[np.int8]
    """The steepest-descent images with the bases projected out, then the bases A_i. They are
    bytes so that they stay in the processor's cache."""
    row_scales: Doubles
    hessian: Doubles
    lost_error: Doubles
    """The reconstruction error that best parts aligned samples from misaligned ones."""


class AppearanceTerm(NamedTuple):
    """E_a as a mean over pixels, with the best lambda for every p projected out."""

    model: AppearanceModel
    weight: float

    def add_to(self, equations: NormalEquations, guess: Guess) -> None:
        add_appearance(equations.gradient, equations.hessian, guess.warped, *self)


@kernel
def add_appearance(
    gradient: Doubles, hessian: Doubles, warped: Floats, model: AppearanceModel, weight: float
) -> None:
    rows, weight = model.rows[: len(gradient)], weight / len(model.mean)
    products, _ = _products(warped, model.used, model.mean, rows, model.row_scales)
    for row in range(len(gradient)):
        gradient[row] += weight * products[row]
        for column in range(len(gradient)):
            hessian[row, column] += weight * model.hessian[row, column]


def reconstruction_error(model: AppearanceModel, warped: Floats) -> float:
    """The mean square of what the bases leave unexplained."""
    bases, scales = model.rows[len(model.hessian) :], model.row_scales[len(model.hessian) :]
    amounts, energy = _products(warped, model.used, model.mean, bases, scales)
    return float(energy - amounts @ amounts) / len(model.mean)


def relative_error(model: AppearanceModel, warped: Floats) -> float:
    """The reconstruction error over its threshold: above one, the face is lost."""
    return reconstruction_error(model, warped) / float(model.lost_error)


@subroutine
def band_images(warped: Floats, used: NDArray[np.uint16]) -> Floats:
    """(3, pixels): intensity, and x and y gradient strength, all free of gain and offset."""
    side, grey = len(warped), warped.ravel()
    bands = np.zeros((BANDS, len(grey)), np.float32)
    across, down = bands[1, side:], bands[2, side:]
    left, right, below = grey[side - 1 :], grey[side + 1 :], grey[2 * side :]
    for index in range(len(below)):
        across[index] = abs(right[index] - left[index])
        down[index] = abs(below[index] - grey[index])
    total = squares = strength = np.float32(0)
    for index in used:
        total, squares = total + grey[index], squares + grey[index] * grey[index]
        strength += bands[1, index] + bands[2, index]
    mean, typical = np.float32(total / len(used)), np.float32(strength / len(used) + 0.5)
    gain = np.float32(1 / np.sqrt(abs(squares / len(used) - mean * mean) + 1))
    intensity, across, down = bands[0], bands[1], bands[2]
    for index in range(len(grey)):
        intensity[index] = (grey[index] - mean) * gain
        # Saturating, so that one hard edge, such as a spectacle frame, does not rule the fit.
        scale = np.float32(_STRENGTH_SCALE) / (across[index] + down[index] + typical)
        across[index] *= scale
        down[index] *= scale
    return bands


@subroutine
def appearance_of(warped: Floats, used: NDArray[np.uint16]) -> Floats:
    bands = band_images(warped, used)
    vector = np.empty((BANDS, len(used)), np.float32)
    for band in range(BANDS):
        for index in range(len(used)):
            vector[band, index] = bands[band, used[index]]
    return vector.ravel()


@kernel
def _products(
    warped: Floats, used: NDArray[np.uint16], mean: Floats, rows: NDArray[np.int8], scales: Doubles
) -> tuple[Doubles, float]:
    """Of the residual from the mean appearance with each row, and with itself."""
    residual, products, energy = appearance_of(warped, used), np.empty(len(rows)), np.float32(0)
    for index in range(len(residual)):
        residual[index] -= mean[index]
        energy += residual[index] * residual[index]
    for row in range(len(rows)):
        total = np.float32(0)
        for index in range(len(residual)):
            total += np.float32(rows[row, index]) * residual[index]
        products[row] = total * scales[row]
    return products, float(energy)
