"""Whether visibility and confidence tell the truth about covered and spoiled faces."""

from pathlib import Path
from typing import cast

import cv2
import numpy as np
from scipy.stats import mannwhitneyu

from benchmarks.accuracy.stills import GOOD_ERROR
from benchmarks.datasets import Photo, read_colour
from benchmarks.filming import HEIGHT, MIDDLE, WIDTH, Staged
from benchmarks.tables import Table, percent
from tracker import Models
from tracker.imaging.placement import Placement
from tracker.imaging.points import Pixels, as_pairs
from tracker.landmarks.alignment import Aligner
from training.data import images_in

_TRIALS_A_PHOTO = 3


def area_under_curve(scores: list[float], is_positive: list[bool]) -> float:
    positives, negatives = (np.array(scores)[np.equal(is_positive, side)] for side in (True, False))
    return float(mannwhitneyu(positives, negatives).statistic / len(positives) / len(negatives))


def _blot(face: Placement, random: np.random.Generator) -> Pixels:
    """A ragged outline, unlike the hands, boxes and ovals of training."""
    radii = random.uniform(0.15, 0.55) * random.uniform(0.6, 1.2, 9)
    corners = complex(*random.uniform(-0.4, 0.4, 2)) + radii * np.exp(2j * np.pi * np.arange(9) / 9)
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.fillPoly(mask, [as_pairs(face.centre + face.axis * corners).astype(np.int32)], (255,))
    return mask


def occlusion_table(photos: list[Photo], scenes: Path, models: Models) -> Table:
    """Each face is covered by pieces of `scenes`, which must not have been trained on.

    Every fit counts, also those that a tracker would refuse for their low confidence.
    """
    random, aligner = np.random.default_rng(0), Aligner(models)
    covers = [cv2.resize(read_colour(path), (WIDTH, HEIGHT)) for path in images_in([scenes])[::4]]
    visibility: list[float] = []
    is_uncovered: list[bool] = []
    confidence, is_good = [], []
    for photo in photos:
        staged = Staged.at(photo, MIDDLE)
        picture, truth = staged.picture(), staged.truth
        face = Placement.of_shape(truth)
        for _ in range(_TRIALS_A_PHOTO):
            mask = _blot(face, random)
            frame = cv2.copyTo(covers[random.integers(len(covers))], mask, picture.copy())
            start = Placement(
                face.centre + face.axis * complex(*random.normal(0, 0.04, 2)), face.axis
            )
            if fit := aligner.align(cast("Pixels", frame), start):
                columns, rows = as_pairs(truth).round().astype(int).T
                visibility += aligner.read(fit).visibility.tolist()
                is_uncovered += (mask[rows, columns] == 0).tolist()
                confidence.append(fit.confidence)
                is_good.append(photo.error(staged.on_photo(fit.shape)) <= GOOD_ERROR)
    return {
        name: {
            "AUC": area_under_curve(scores, labels),
            "negatives %": 100 - percent(labels),
        }
        for name, scores, labels in (
            ("visibility", visibility, is_uncovered),
            ("confidence", confidence, is_good),
        )
    }
