"""Drawing expressions that photos seldom show."""

import csv
from pathlib import Path

import numpy as np

from tracker.imaging.expression_names import EXPRESSIONS, MIRRORED_EXPRESSIONS
from tracker.imaging.points import Doubles
from training.augment.chance import Chance
from training.data import DataError

# An action gives each coefficient a range. A name with no side stands for both sides, and the
# whole action is mirrored half the time. The first of each pair is how often it is drawn.
Action = dict[str, tuple[float, float]]
_MOUTH_ACTIONS: list[tuple[float, Action]] = [
    (3, {"jawOpen": (0.1, 0.7), "mouthFunnel": (-0.5, 0.6), "mouthUpperUp": (-0.4, 0.5)}),
    (3, {"jawOpen": (0.5, 1.25), "mouthStretch": (-0.5, 1), "mouthUpperUp": (-0.3, 0.9),
         "mouthLowerDown": (-0.3, 0.9), "mouthSmile": (-0.8, 0.8), "noseSneer": (-1, 0.6)}),
    (1.5, {"jawOpen": (0.2, 1), "mouthFunnel": (0.2, 1), "mouthPucker": (0, 1.2)}),
    (3, {"mouthPucker": (0.6, 1.9), "mouthFunnel": (-0.6, 0.7), "mouthShrugLower": (-0.5, 0.5),
         "mouthShrugUpper": (-0.5, 0.6)}),
    (3.5, {"mouthLeft": (0.3, 1.6), "mouthPucker": (-0.6, 1.3), "jawLeft": (-0.5, 1.1),
           "jawOpen": (-0.6, 0.3), "cheekSquintLeft": (-0.5, 0.7)}),
    (1.5, {"mouthLeft": (0.3, 1.4), "mouthLowerDownLeft": (0, 1.4), "jawLeft": (0, 1.3),
           "mouthStretchLeft": (-0.5, 1), "jawOpen": (-0.2, 0.6), "mouthFunnel": (-0.5, 0.5)}),
    (1.5, {"mouthSmileLeft": (0.4, 1.2), "mouthDimpleLeft": (0, 0.8), "mouthLeft": (-0.2, 0.5),
           "mouthUpperUpLeft": (-0.8, 0.8), "cheekSquintLeft": (0, 0.7)}),
    (1.5, {"mouthSmile": (0.2, 1.2), "mouthUpperUp": (-0.2, 0.8), "mouthLowerDown": (0, 1.3),
           "mouthStretch": (-0.3, 1), "jawOpen": (-0.2, 0.3), "cheekSquint": (0, 0.8)}),
    (1, {"mouthRollLower": (0, 1), "mouthRollUpper": (-0.3, 1), "mouthPress": (0, 1)}),
    (1, {"cheekPuff": (0.4, 1.1), "mouthPucker": (0, 0.6), "mouthPress": (-0.3, 0.5)}),
    (1, {"mouthFrown": (0.4, 1.4), "mouthShrugLower": (0, 1), "mouthPress": (-0.3, 0.6)}),
    (0.7, {"noseSneer": (0.4, 1.1), "mouthUpperUp": (-0.2, 0.8), "browDown": (0, 1)}),
    (0.4, {"noseSneerLeft": (0.4, 1.1), "mouthUpperUpLeft": (0, 1)}),
    (0.7, {"jawLeft": (-0.3, 1.3), "jawForward": (-0.5, 1), "jawOpen": (0, 0.5)}),
    (0.5, {"mouthStretchLeft": (0.4, 1.3), "mouthLowerDownLeft": (0, 1.2)}),
]  # fmt: skip
_EYE_ACTIONS: list[tuple[float, Action]] = [
    (3, {}),
    (2.5, {"eyeBlink": (0.2, 1.5), "eyeSquint": (-1, 0.8), "browDown": (-1, 0.6)}),
    (3, {"eyeBlinkLeft": (0.55, 1.7), "eyeSquintLeft": (0, 1), "cheekSquintLeft": (-0.2, 1),
         "browDownLeft": (-0.2, 1), "eyeSquintRight": (-1, 0.6), "browOuterUpRight": (-0.6, 0.5)}),
    (1.5, {"eyeWide": (0.2, 1.2), "browInnerUp": (0, 1.2), "browOuterUp": (0, 1.1)}),
    (0.8, {"browInnerUp": (0.2, 1.2), "browOuterUp": (-0.6, 1), "eyeBlink": (-2, 1.3)}),
    (1, {"browDown": (0.4, 1.4), "eyeSquint": (0, 1.2), "cheekSquint": (-0.3, 0.9)}),
    (0.5, {"browOuterUpLeft": (0.4, 1.2), "browDownRight": (0, 1)}),
]  # fmt: skip
_OF_MOUTH = np.array([n.startswith(("mouth", "jaw", "cheekPuff")) for n in EXPRESSIONS])
_OF_GAZE = np.array([name.startswith("eyeLook") for name in EXPRESSIONS])
BLINKS = [EXPRESSIONS.index(name) for name in ("eyeBlinkRight", "eyeBlinkLeft")]
_JAW_OPEN, _MOUTH_CLOSE = EXPRESSIONS.index("jawOpen"), EXPRESSIONS.index("mouthClose")
# The eye's turn at which a gaze coefficient is one.
_FULL_LOOK_DEGREES = 38.0


def read_recording(path: Path) -> Doubles:
    """Rows of coefficients under a header of their names."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [[row[name] for name in EXPRESSIONS] for row in csv.DictReader(file)]
        return np.array(rows, float).reshape(-1, len(EXPRESSIONS))
    except (OSError, KeyError, ValueError) as error:
        raise DataError(f"{path} must hold a column for each expression: {error!r}") from error


def draw_grimace(own: Doubles, recording: Doubles, chance: Chance) -> Doubles:
    """Weights to replace the photo's `own`. A blink is the share of the way to shut."""
    if len(recording) and chance.happens(0.2):
        drawn = _either_way(chance.choice(recording) * chance.uniform(0.8, 1.5), chance)
    else:
        drawn = _act(_MOUTH_ACTIONS, chance) * chance.happens(0.9) + _act(_EYE_ACTIONS, chance)
    weights = drawn * ~_OF_GAZE + own * np.where(_OF_MOUTH, chance.uniform(0, 0.6), 1)
    weights[BLINKS] = np.minimum(drawn[BLINKS], 1)
    # A jaw that rose would leave the photo's own chin behind it.
    weights[_JAW_OPEN] = max(weights[_JAW_OPEN], own[_JAW_OPEN])
    weights[_MOUTH_CLOSE] = min(weights[_MOUTH_CLOSE], weights[_JAW_OPEN])
    return np.asarray(weights)


def with_gaze(weights: Doubles, yaw: float, pitch: float) -> Doubles:
    """The lids follow eyes that are turned so far within the head."""
    looks = {"DownLeft": -pitch, "DownRight": -pitch, "UpLeft": pitch, "UpRight": pitch}
    looks |= {"InRight": yaw, "OutLeft": yaw, "InLeft": -yaw, "OutRight": -yaw}
    weights = weights.copy()
    for name, degrees in looks.items():
        weights[EXPRESSIONS.index(f"eyeLook{name}")] = max(degrees / _FULL_LOOK_DEGREES, 0)
    return weights


def _act(actions: list[tuple[float, Action]], chance: Chance) -> Doubles:
    (_, action), weights = chance.choices(actions, [odds for odds, _ in actions])[0], np.zeros(51)
    for name, (low, high) in action.items():
        amount = max(chance.uniform(low, high), 0)
        for sided in [name] if name in EXPRESSIONS else [f"{name}Left", f"{name}Right"]:
            weights[EXPRESSIONS.index(sided)] = amount * chance.uniform(0.92, 1.08)
    return _either_way(weights, chance)


def _either_way(weights: Doubles, chance: Chance) -> Doubles:
    return weights[MIRRORED_EXPRESSIONS] if chance.happens(0.5) else weights
