"""Hair and clothes, which ICT's head lacks."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import cv2
import numpy as np

from tracker.imaging.points import Doubles, Floats, Pixels
from training.augment.chance import Chance
from training.augment.occluders import texture
from training.data import Scene
from training.heads.model import SKIN, HeadModel

_TEXTURE_PX = 96
# The grey level that stands for the face's own tone in the texture of bare skin.
SKIN_LEVEL = 150
# Hair is laid out around the vertical through this depth.
_AXIS_Z = -1.5

type Reals = float | Floats | Doubles


class Outfit(NamedTuple):
    """Each array has a row for every vertex."""

    hair: Floats
    """How much of the vertex is hair."""
    cloth: Floats
    bulk: Floats
    """How far hair and shoulders move the vertex."""
    hair_texture: Pixels
    cloth_texture: Pixels
    skin_texture: Pixels
    """For ears, neck and whatever else the photo does not show."""
    x: Floats
    """Where the vertex lies on the textures."""
    y: Floats


def ramp(values: Reals, zero: Reals, one: Reals) -> Floats:
    """0 where `values` are at `zero` or beyond, 1 at `one` or beyond, and even between."""
    return np.asarray(np.clip((values - zero) / (one - zero), 0, 1), np.float32)


def draw_outfit(model: HeadModel, scenes: Sequence[Scene], chance: Chance) -> Outfit:
    x, y, z = model.neutral.T
    is_skin = np.arange(len(x)) < SKIN.stop
    azimuth = np.degrees(np.arctan2(x, _AXIS_Z - z))
    is_long, is_bald = chance.happens(0.42), chance.happens(0.08)
    hairline = _hairline(azimuth, is_long, chance)
    hair = ramp(y, hairline + 0.5, hairline - 0.6) * is_skin * (not is_bald)
    neckline = chance.uniform(10, 14) + ramp(-z, 0, 6) * chance.uniform(1, 5)
    cloth = ramp(y, neckline, neckline + 0.4) * (1 - hair)
    outwards = np.c_[x, np.minimum(y + 4, 0), z - _AXIS_Z]
    radius = np.linalg.norm(outwards, axis=1) + 1e-6
    thickness = chance.log_uniform(0.3, 3) * ramp(y, hairline, hairline - 3)
    waves = np.sin(azimuth / chance.uniform(6, 25) + y * chance.gauss(0, 0.6) + chance.gauss(0, 9))
    thickness *= 1 + 0.2 * waves
    if is_long:  # it hangs straight down past ears and neck
        thickness += np.maximum(chance.uniform(7.5, 9.5) - radius, 0) * ramp(y, -6, -2)
    bulk = outwards * (hair * thickness / radius)[:, None]
    bulk[:, 0] += x * ramp(y, 11.5, 16) * chance.uniform(0.3, 0.9)
    bulk[:, 1] += ramp(y, 15, 19) * 10
    grains = [(chance.randint(5, 60), 90, 0.25), (8, 25, 0.2), (5, 5, 0.25)]
    strands = _mottled(chance.log_uniform(12, 150), grains, chance)
    return Outfit(
        hair,
        cloth,
        bulk.astype(np.float32),
        _pattern(scenes, chance) if chance.happens(0.15) else strands,
        _pattern(scenes, chance),
        _mottled(SKIN_LEVEL * chance.uniform(0.6, 1), [(40, 40, 0.04), (9, 9, 0.12)], chance),
        np.abs(azimuth + chance.uniform(-25, 25)) * (_TEXTURE_PX / 205),
        (y + 15) * (_TEXTURE_PX / 35),
    )


def _hairline(azimuth: Floats, is_long: bool, chance: Chance) -> Floats:
    """The height at which hair ends, around the head."""
    fringe = chance.uniform(-7.8, -6) if chance.happens(0.2) else chance.uniform(-12, -9.3)
    temple = max(fringe, chance.uniform(-10.5, -8.5))
    if is_long:
        length, start = chance.uniform(2, 16), chance.uniform(64, 88)
        angles, heights = [0, 35, start - 10, start + 6, 180], [fringe, temple, -5, length, length]
    else:
        sideburn, nape = chance.uniform(-4, 1), chance.uniform(2, 6)
        angles = [0, 40, 60, 72, 84, 104, 122, 180]
        heights = [fringe, temple, -6.5, sideburn, -4.6, -4.6, nape - 2, nape]
    parting = azimuth * chance.gauss(0, 0.025) * (np.abs(azimuth) < 50)
    ragged = 0.3 * np.sin(azimuth / chance.uniform(1.5, 5))
    return np.asarray(np.interp(np.abs(azimuth), angles, heights) + parting + ragged, np.float32)


def _mottled(level: float, grains: list[tuple[int, int, float]], chance: Chance) -> Pixels:
    """Each grain is noise of so many rows and columns, and so strong."""
    random, total = np.random.default_rng(chance.getrandbits(32)), np.zeros((_TEXTURE_PX,) * 2)
    for rows, columns, strength in grains:
        noise = random.normal(0, strength * chance.uniform(0.3, 1.3), (rows, columns))
        total += cv2.resize(noise, total.shape, interpolation=cv2.INTER_CUBIC)
    return np.asarray(np.clip(level * np.exp(total), 0, 255), np.uint8)


def _pattern(scenes: Sequence[Scene], chance: Chance) -> Pixels:
    contrast = chance.uniform(0.1, 1)
    level = chance.uniform(0, 240) * (1 - contrast)
    pattern = texture(chance.choice(scenes), chance, _TEXTURE_PX)
    return cast("Pixels", cv2.convertScaleAbs(pattern, None, contrast, level))
