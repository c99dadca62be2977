"""Where a head is and may be: a Kalman filter in real time, whose doubt is the search window."""

import math

from tracker.imaging.placement import Placement

# A head keeps its velocity for about this long, and moves at least this many sizes a second.
_PERSISTENCE_S, _LEAST_PACE = 0.35, 1.0
# Its usual pace, and its size, are averaged over so long.
_PACE_S, _SIZE_S = 0.5, 0.25
# How far off, in sizes, are a head placed by its landmarks and one placed by a box.
FIT_NOISE, BOX_NOISE = 0.015, 0.15
# The doubt of the logarithm of a measured size, and what a second out of sight adds to it.
_SIZE_NOISE, _SIZE_DRIFT = 0.22, 0.25
# The odds of a head being anywhere at all, as after a cut, beside a prediction one size wide.
_ANYWHERE = 0.5
# The doubt of the logarithm of its size there.
_ANY_SIZE = 0.6
# While its head is out of sight, what a track knows of the scene fades in this time.
_CONTINUITY_S = 0.7


class MotionModel:
    """Position and velocity are in pixels; their variances, the same for x and y, in sizes."""

    def __init__(self, head: Placement, doubt: float = BOX_NOISE) -> None:
        self.centre, self.axis = head
        self._velocity = 0j
        self._position_variance, self._covariance = doubt**2, 0.0
        self._velocity_variance = self._pace_squared = _LEAST_PACE**2
        self._measured, self._unmeasured_s = head.centre, 0.0
        self.continuity = 1.0
        """How far the present follows on from the last sight of the head: 0 after a cut."""

    @property
    def head(self) -> Placement:
        return Placement(self.centre, self.axis)

    @property
    def doubt(self) -> float:
        """The standard deviation of the position, in sizes."""
        return math.sqrt(self._position_variance)

    def predict(self, elapsed_ms: float) -> None:
        """The velocity is an Ornstein-Uhlenbeck process, so any step of time is exact."""
        elapsed, tau = elapsed_ms / 1000, _PERSISTENCE_S
        kept, power = math.exp(-elapsed / tau), max(self._pace_squared, _LEAST_PACE**2)
        reach = tau * (1 - kept)
        self.centre += reach * self._velocity
        self._velocity *= kept
        self._position_variance += reach * (2 * self._covariance + reach * self._velocity_variance)
        self._position_variance += power * tau * (2 * elapsed - reach * (3 - kept))
        self._covariance = kept * (self._covariance + reach * self._velocity_variance)
        self._covariance += power * reach * (1 - kept)
        self._velocity_variance = kept**2 * self._velocity_variance + power * (1 - kept**2)
        self._unmeasured_s += elapsed
        self.continuity *= math.exp(-elapsed / _CONTINUITY_S)

    def jolt(self, shift: complex) -> None:
        """The picture has moved by so much more than predicted, which may be the camera's doing."""
        self.centre += shift
        self._position_variance += abs(shift / self.axis) ** 2 / 4

    def correct(self, head: Placement, noise: float) -> None:
        miss, total = head.centre - self.centre, self._position_variance + noise**2
        position_gain, velocity_gain = self._position_variance / total, self._covariance / total
        self.centre += position_gain * miss
        # A leap far beyond the doubt is a jolt or a cut, and says little of the velocity.
        self._velocity += velocity_gain * miss / (1 + abs(miss / self.axis) ** 2 / (100 * total))
        self._velocity_variance -= velocity_gain * self._covariance
        self._position_variance *= 1 - position_gain
        self._covariance *= 1 - position_gain
        step = max(abs((head.centre - self._measured) / self.axis) - 2 * noise, 0)
        speed_squared = (step / min(self._unmeasured_s + 1e-3, _PERSISTENCE_S)) ** 2
        self._pace_squared += self._share_of(_PACE_S) * (speed_squared - self._pace_squared)
        growth = (head.size / abs(self.axis)) ** self._share_of(_SIZE_S)
        self.axis = head.axis / head.size * abs(self.axis) * growth
        self._measured, self._unmeasured_s, self.continuity = head.centre, 0.0, 1.0

    def log_odds(self, head: Placement) -> float:
        """Of this head being there and that large, against its being anywhere."""
        variance = self._position_variance + BOX_NOISE**2
        distance = abs((head.centre - self.centre) / self.axis)
        # Student's distribution, since heads dart far more often than a Gaussian allows.
        nearness = (1 + distance**2 / (3 * variance)) ** -2.5 / variance
        size_variance = _SIZE_NOISE**2 + _SIZE_DRIFT**2 * self._unmeasured_s
        growth = math.log(head.size / abs(self.axis)) ** 2
        here, anywhere = ((1 + growth / (3 * v)) ** -2 for v in (size_variance, _ANY_SIZE**2))
        return math.log(nearness * here + _ANYWHERE * anywhere)

    def rescale(self, scale: float, shift: complex) -> None:
        self.centre, self.axis = shift + scale * self.centre, scale * self.axis
        self._velocity, self._measured = scale * self._velocity, shift + scale * self._measured

    def _share_of(self, span_s: float) -> float:
        return 1 - math.exp(-self._unmeasured_s / span_s)
