"""Closing the eyes of a photo. People are photographed with them open, but blink on video."""

from dataclasses import replace

import cv2
import numpy as np

from tracker.imaging.points import LEFT_EYE, RIGHT_EYE, Indices, Pixels, Shape
from training.augment.chance import Chance
from training.data import LabelledFace

# How much skin above the lashes is stretched over the eye, in eye widths.
_LID_HEIGHT = 0.3


def blink(face: LabelledFace, chance: Chance) -> LabelledFace:
    grey, shape = face.grey.copy(), face.shape.copy()
    closure = min(0.95, chance.uniform(0.45, 1.4))
    darkness = chance.uniform(0.15, 0.6)
    wink = chance.happens(0.12)
    for eye in chance.sample([RIGHT_EYE, LEFT_EYE], 1 if wink else 2):
        _lower_lid(grey, shape, eye, closure, darkness)
    return replace(face, grey=grey, shape=shape)


def _lower_lid(grey: Pixels, shape: Shape, eye: Indices, closure: float, darkness: float) -> None:
    corner, axis = shape[eye[0]], shape[eye[3]] - shape[eye[0]]
    if abs(axis) < 4:
        return
    local = (shape[eye] - corner) / axis
    upper, lower = local[[1, 2]], local[[5, 4]]
    middle, reach = corner + axis / 2, abs(axis)
    rows, columns = (
        np.arange(max(0, int(at - reach)), min(limit, int(at + reach)))
        for at, limit in zip((middle.imag, middle.real), grey.shape, strict=True)
    )
    if not (len(rows) and len(columns)):
        return
    pixel = (columns + 1j * rows[:, None] - corner) / axis
    arch = np.clip(4.5 * (pixel.real + 0.05) * (1.05 - pixel.real) / 1.21, 0, None)
    lashes = arch * upper.imag.mean()
    lowered = lashes + closure * arch * max((lower - upper).imag.mean() + 0.03, 0)
    top = lashes - _LID_HEIGHT
    on_lid = (pixel.imag > top) & (pixel.imag < lowered)
    height = np.where(on_lid, top + (pixel.imag - top) * _LID_HEIGHT / (lowered - top), pixel.imag)
    source = corner + axis * (pixel.real + 1j * height)
    x, y = source.real.astype(np.float32), source.imag.astype(np.float32)
    closed = cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    # Lashes that point down make a darker line than the stretched photo shows.
    shadow = np.exp(-(((pixel.imag - lowered) / 0.06) ** 2)) * np.minimum(2 * arch, 1)
    grey[np.ix_(rows, columns)] = closed * (1 - darkness * closure * shadow)
    shape[eye[[1, 2]]] += axis * closure * (lower - upper)
