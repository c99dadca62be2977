"""ARKit's expression coefficients, as MediaPipe spells them. Left and right are the subject's."""

import numpy as np

_PAIRED = (
    "browDown browOuterUp cheekSquint eyeBlink eyeLookDown eyeLookIn eyeLookOut eyeLookUp "
    "eyeSquint eyeWide jaw mouth mouthDimple mouthFrown mouthLowerDown mouthPress mouthSmile "
    "mouthStretch mouthUpperUp noseSneer"
)
_CENTRAL = (
    "browInnerUp cheekPuff jawForward jawOpen mouthClose mouthFunnel mouthPucker mouthRollLower "
    "mouthRollUpper mouthShrugLower mouthShrugUpper"
)

EXPRESSIONS = tuple(
    sorted([n + side for n in _PAIRED.split() for side in ("Left", "Right")] + _CENTRAL.split())
)


def _in_the_mirror(name: str) -> str:
    return name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left")


# Where each coefficient goes when the image is mirrored.
MIRRORED_EXPRESSIONS = np.array([EXPRESSIONS.index(_in_the_mirror(name)) for name in EXPRESSIONS])
