"""However a picture is saved, its landmarks are those of the clean picture."""

from typing import get_args

import cv2
import numpy as np
import pytest

from service.media.images import decode_image, inspect_image
from service.media.pixels import PixelFormat, decode_pixels
from tests.inputs.forms import FORMS, LOSSLESS, raw
from tests.samples import ASTRONAUT
from tracker import Tracker

PICTURE = cv2.imread(str(ASTRONAUT))[:301, 60:421].copy()
LOSSY_PX = 1.5


def landmarks(decode):
    """Of three frames in a row, each decoded as the service would."""
    tracker = Tracker()
    results = [tracker.update(decode(tracker.wants_colour)) for _ in range(3)]
    return np.array([result.faces[0].landmarks for result in results])


def worst_px(decode):
    return np.linalg.norm(landmarks(decode) - landmarks(lambda _: PICTURE), axis=-1).max()


@pytest.mark.parametrize("form", FORMS)
def test_an_image(form):
    data = FORMS[form](PICTURE)
    header = inspect_image(data, 10**6)
    error_px = worst_px(lambda colour: decode_image(data, header, colour=colour))
    assert error_px <= (0 if form in LOSSLESS else LOSSY_PX)


@pytest.mark.parametrize("pixels", get_args(PixelFormat.__value__))
def test_raw_pixels(pixels):
    data = raw(PICTURE, pixels)
    error_px = worst_px(lambda colour: decode_pixels(data, pixels, 361, 301, colour=colour))
    assert error_px <= (0 if pixels in ("bgr", "rgb") else LOSSY_PX)
