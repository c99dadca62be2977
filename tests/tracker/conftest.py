import cv2
import pytest

from benchmarks.datasets import Photo
from tests.samples import ASTRONAUT, CARPHONE, HOPPER, frames_of
from tracker import find_faces, load_models
from tracker.imaging.points import as_shape


def _portrait(path):
    image = cv2.imread(str(path))
    image.flags.writeable = False
    return Photo(image, as_shape(find_faces(image, max_faces=1)[0].landmarks))


@pytest.fixture(scope="session")
def models():
    return load_models()


@pytest.fixture(scope="session")
def astronaut():
    """A portrait, with the points found on it standing in for labels."""
    return _portrait(ASTRONAUT)


@pytest.fixture(scope="session")
def hopper():
    return _portrait(HOPPER)


@pytest.fixture(scope="session")
def clip():
    return frames_of(CARPHONE)
