"""Poor light, poor focus, few pixels, sensor noise and JPEG."""

from typing import cast

import cv2
import numpy as np
from cv2.typing import MatLike

from tracker.imaging.points import Pixels
from training.augment.chance import Chance

_LEVELS = np.arange(256) / 255
_NOISE = np.random.default_rng(0).normal(0, 32, (512, 512)).clip(-127, 127).astype(np.int8)


def degrade(
    picture: Pixels, chance: Chance, harshness: float, blur_px: float, tones: Pixels | None = None
) -> Pixels:
    """`harshness` scales the odds of each fault; `blur_px` is the most detail one may remove.
    Pictures from one camera share their `tones`."""
    image: MatLike = picture
    side = len(picture)
    if chance.happens(0.35 * harshness):
        shade = np.array([chance.randint(70, 255) for _ in range(9)], np.uint8).reshape(3, 3)
        image = cv2.multiply(image, cv2.resize(shade, (side, side)), scale=1 / 180)
    if chance.happens(0.15 * harshness):
        image = _motion_blur(image, chance.turn() * chance.uniform(0.5, 1.3) * blur_px)
    elif chance.happens(0.15 * harshness):
        image = cv2.GaussianBlur(image, (0, 0), chance.uniform(0.4, 0.45 * blur_px))
    if chance.happens(0.4 * harshness):
        small = round(side / chance.log_uniform(1.2, blur_px))
        image = cv2.blur(image, (3, 3)) if small * 2.5 < side else image
        image = cv2.resize(image, (small, small))
    image = cv2.LUT(image, tone_curve(chance, harshness) if tones is None else tones)
    if chance.happens(0.5 * harshness):
        top, left = chance.randrange(512 - side), chance.randrange(512 - side)
        noise = _NOISE[top : top + len(image), left : left + len(image)]
        deviation = chance.uniform(0.01, 0.07) * (cv2.mean(image)[0] + 20)
        image = cv2.addWeighted(image, 1, noise, deviation / 32, 0, dtype=cv2.CV_8U)
    if chance.happens(0.2 * harshness):
        encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, chance.randint(20, 80)])
        image = cast("MatLike", cv2.imdecode(encoded[1], cv2.IMREAD_GRAYSCALE))
    return cast("Pixels", cv2.resize(image, (side, side)))


def tone_curve(chance: Chance, harshness: float) -> Pixels:
    dark = chance.happens(0.15 * harshness)
    gain = chance.log_uniform(0.12, 0.6) if dark else chance.log_uniform(0.65, 1.4)
    haze = chance.uniform(0, 70) * gain if chance.happens(0.2) else 0
    curve = _LEVELS ** chance.log_uniform(0.6, 1.7) * (255 * gain - haze) + haze
    return cast("Pixels", np.minimum(curve, 255).astype(np.uint8))


def _motion_blur(image: MatLike, reach: complex) -> MatLike:
    middle = int(abs(reach)) + 1
    streak = np.zeros((2 * middle + 1, 2 * middle + 1), np.float32)
    x, y = round(reach.real), round(reach.imag)
    cv2.line(streak, (middle - x, middle - y), (middle + x, middle + y), (1.0,))
    return cv2.filter2D(image, -1, streak / streak.sum())
