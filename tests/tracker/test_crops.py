"""Crops against OpenCV's own sampling, from frames of any size and layout."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker.imaging.crops import cut, sample

ROLLS = st.sampled_from([0, 0.1, -0.8, 3]).map(lambda angle: complex(np.exp(1j * angle)))
PLACES = st.builds(complex, st.floats(-60, 200), st.floats(-60, 200))
SIDES = st.integers(1, 70)
seeded = settings(max_examples=150, derandomize=True, deadline=None)


def noise(width, height):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


@seeded
@given(SIDES, SIDES, PLACES, st.floats(0.2, 1.49), ROLLS, SIDES, SIDES)
def test_a_fine_crop_is_what_opencv_samples(width, height, origin, scale, roll, columns, rows):
    grey, grid = noise(width, height)[..., 0].copy(), (origin, scale * roll, columns, rows)
    # The last row and column take a hundredth of their neighbours.
    assert np.abs(cut(grey, *grid).pixels.astype(int) - sample(grey, *grid)).max() <= 5


@seeded
@given(st.floats(1.5, 12), ROLLS)
def test_a_coarse_crop_shows_the_place_that_it_names(scale, roll):
    ramp = np.add.outer(np.arange(400) / 4, np.arange(400) / 3).round().astype(np.uint8)
    crop = cut(ramp, 200 + 200j, scale * roll, 10, 10)
    places = crop.to_frame(np.add.outer(1j * np.arange(10), np.arange(10)))
    assert crop.pixels == pytest.approx(places.imag / 4 + places.real / 3, abs=1.2)


@seeded
@given(SIDES, SIDES, PLACES, st.floats(0.5, 90), ROLLS)
def test_colour_and_layout_change_no_pixel(width, height, origin, scale, roll):
    frame = noise(width, height)
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    layouts = (
        frame,
        frame[..., ::-1].copy()[..., ::-1],
        np.asfortranarray(frame),
        np.pad(grey, 3)[3:-3, 3:-3],
        grey[::-1].copy()[::-1],
    )
    expected = cut(grey, origin, scale * roll, 24, 16).pixels
    for layout in layouts:
        assert (cut(layout, origin, scale * roll, 24, 16).pixels == expected).all()


@seeded
@given(st.complex_numbers(), st.complex_numbers(), SIDES, SIDES)
def test_a_crop_at_any_place_holds_only_the_frame_s_own_pixels(origin, step, width, height):
    wall = np.full((height, width), 77, np.uint8)
    assert (cut(wall, origin, step, 9, 7).pixels == 77).all()
