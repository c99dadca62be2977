"""Compressive Tracking of one box, as Algorithm 1 uses it: retaught by every trusted frame,
and learning by itself in between."""

from collections import deque

from tracker.imaging.crops import Crop
from tracker.tracks.compressive.classifier import Classifier, Measurable

# The fusion paper names no rate. This is one less the lambda, 0.85, of Zhang's paper on CT.
_LEARNING_RATE = 0.15
# The last trusted frame is often half turned or half covered, so a few earlier ones also teach.
_LESSONS, _LESSON_SPACING_MS = 4, 200.0


class CompressiveTracker:
    def __init__(self) -> None:
        self._lessons: deque[tuple[Crop, complex]] = deque(maxlen=_LESSONS)
        self._lesson_ms = -_LESSON_SPACING_MS
        self._taught: Classifier | None = None
        self._learning: Classifier | None = None

    @property
    def is_taught(self) -> bool:
        return bool(self._lessons)

    def teach(self, surroundings: Crop, centre: complex, now_ms: float) -> None:
        """Line 11. The sums are put off until CT is needed, so a tracked face pays nothing."""
        if now_ms - self._lesson_ms < _LESSON_SPACING_MS:
            self._lessons.pop()
        else:
            self._lesson_ms = now_ms
        self._lessons.append((surroundings, centre))
        self._taught = self._learning = None

    def follow(
        self, picture: Measurable, near: complex, reluctance: float
    ) -> tuple[complex, float]:
        """Lines 7 and 8: the best box near `near`, and its score."""
        return (self._learning or self._classifier()).search(picture, near, reluctance)

    def learn(self, picture: Measurable, centre: complex) -> None:
        known = self._learning or self._classifier()
        self._learning = known.blended(Classifier.taught(picture, centre), _LEARNING_RATE)

    def _classifier(self) -> Classifier:
        if self._taught is None:
            oldest, *later = (
                Classifier.taught(Measurable.of(crop), at) for crop, at in self._lessons
            )
            for classifier in later:
                oldest = oldest.blended(classifier, 0.5)
            self._taught = oldest
        return self._taught
