"""Gaussian mixtures of colour, fitted by k-means: p_f and p_b of Eq. 9."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.kernel import kernel, short_kernel
from tracker.imaging.points import Floats, Pixels

_CLUSTERS = 5
_ROUNDS = 4
_SAMPLES = 300
# No cluster is taken to be tighter than this, in brightness and in the two colour differences.
_LEAST_VARIANCE = np.array([60, 5, 5], np.float32)


class Mixture(NamedTuple):
    means: Floats
    precisions: Floats
    log_weights: Floats
    """Each includes its Gaussian's normalising factor."""

    @classmethod
    def fitted(cls, colours: Floats) -> Mixture:
        """`colours` is (3, samples), with at least one sample."""
        return cls(*_k_means(np.ascontiguousarray(colours[:, :: colours.shape[1] // _SAMPLES + 1])))

    def log_density(self, colours: Floats) -> Floats:
        return _log_density(*self, colours)


@short_kernel
def colours_of(bgr: Pixels) -> Floats:
    """(3, pixels): brightness, redness and blueness, which are nearly independent on skin."""
    flat = bgr.ravel()
    colours = np.empty((3, len(flat) // 3), np.float32)
    for index in range(len(flat) // 3):
        blue, green = np.float32(flat[3 * index]), np.float32(flat[3 * index + 1])
        red = np.float32(flat[3 * index + 2])
        grey = np.float32(0.114) * blue + np.float32(0.587) * green + np.float32(0.299) * red
        colours[0, index], colours[1, index], colours[2, index] = grey, red - grey, blue - grey
    return colours


@kernel
def _k_means(colours: Floats) -> tuple[Floats, Floats, Floats]:
    count = colours.shape[1]
    # Brightness counts for less, or clusters would be bands of shading and not colours.
    precisions = np.empty((_CLUSTERS, 3), np.float32)
    means, log_weights = np.empty_like(precisions), np.empty(_CLUSTERS, np.float32)
    for cluster in range(_CLUSTERS):
        for band in range(3):
            means[cluster, band] = colours[band, (2 * cluster + 1) * count // (2 * _CLUSTERS)]
    for _ in range(_ROUNDS):
        sums, squares, sizes = (
            np.zeros((_CLUSTERS, 3)),
            np.zeros((_CLUSTERS, 3)),
            np.zeros(_CLUSTERS),
        )
        for index in range(count):
            nearest, least = 0, np.inf
            for cluster in range(_CLUSTERS):
                distance = 0.0
                for band in range(3):
                    distance += (
                        colours[band, index] - means[cluster, band]
                    ) ** 2 / _LEAST_VARIANCE[band]
                if distance < least:
                    nearest, least = cluster, distance
            sizes[nearest] += 1
            for band in range(3):
                sums[nearest, band] += colours[band, index]
                squares[nearest, band] += colours[band, index] ** 2
        for cluster in range(_CLUSTERS):
            size = max(sizes[cluster], 1e-6)
            log_weights[cluster] = np.log(size / count)
            for band in range(3):
                means[cluster, band] = sums[cluster, band] / size
                variance = squares[cluster, band] / size - (sums[cluster, band] / size) ** 2
                precisions[cluster, band] = 1 / (variance + _LEAST_VARIANCE[band])
                log_weights[cluster] += np.log(precisions[cluster, band]) / 2
    return means, precisions, log_weights


@kernel
def _log_density(means: Floats, precisions: Floats, log_weights: Floats, colours: Floats) -> Floats:
    """The likeliest cluster stands for the sum, as k-means itself assumes."""
    best = np.full(colours.shape[1], -1e30, np.float32)
    for cluster in range(len(means)):
        for index in range(len(best)):
            distance = np.float32(0)
            for band in range(3):
                offset = colours[band, index] - means[cluster, band]
                distance += precisions[cluster, band] * offset * offset
            best[index] = max(best[index], log_weights[cluster] - np.float32(0.5) * distance)
    return best
