"""The rows of the AAM paper's Table 1, and the comparisons of its Figures 5 and 7."""

import cv2
import numpy as np

from benchmarks.papers.rival_terms import MatchedPointsTerm, WholeAppearanceTerm
from tracker.imaging.crops import Crop, sample
from tracker.imaging.placement import Placement
from tracker.imaging.points import Doubles, Shape
from tracker.landmarks.aam.fitter import Guess, Term
from tracker.landmarks.aam.motion_start import (
    Matches,
    fit_to_matches,
    main_direction_weights,
    match_corners,
)
from tracker.landmarks.aam.segmentation import map_placement
from tracker.landmarks.sdm.face_crop import CROP_PX
from tracker.landmarks.switches import Switches
from tracker.tracks.aam_alone import AamTrack
from tracker.tracks.track import Step

# Each rival has the weight with which it lost fewest frames, of those tried a factor of 3 apart.
_POINTS_WEIGHT = 3.0
_APPEARANCE_WEIGHT = 0.0001


class Basic(AamTrack):
    """From the last frame's shape, over a pyramid of two levels."""

    def _start(self, step: Step) -> Shape:
        return self.shape

    def _fit(self, step: Step, crop: Crop, start: Shape) -> Guess:
        return self._fit_pyramid(crop, start, [])


class KeepsMatches(AamTrack):
    _kept: Matches

    def _start(self, step: Step) -> Shape:
        before = self._surroundings
        now = self._surroundings = self._look(step)
        assert before is not None
        matches = match_corners(self.shape, before, now, self._expected_move())
        weights = self._weigh((matches.found - matches.corners) / now.step)
        self._kept = Matches(matches.corners[weights > 0], matches.found[weights > 0])
        return fit_to_matches(self._view.shape, self.shape, matches, weights)

    def _weigh(self, moves: Shape) -> Doubles:
        return main_direction_weights(moves)


class NoDirectionFilter(KeepsMatches):
    def _weigh(self, moves: Shape) -> Doubles:
        return np.ones(len(moves))


class MatchedPoints(KeepsMatches):
    def _temporal_terms(self, crop: Crop) -> list[Term]:
        corners, targets = self._kept.corners, crop.from_frame(self._kept.found)
        return [
            MatchedPointsTerm.of(self._view.shape, self.shape, corners, targets, _POINTS_WEIGHT)
        ]


class WholeAppearance(AamTrack):
    def _temporal_terms(self, crop: Crop) -> list[Term]:
        assert self._last is not None
        view, previous = self._view, self._last.warped_by(self._view)
        return [WholeAppearanceTerm.of(view.shape, view.fine.mesh, previous, _APPEARANCE_WEIGHT)]


class SegmentedImage(AamTrack):
    """After Choi: whatever is not segmented as face is blacked out before fitting."""

    def _fit(self, step: Step, crop: Crop, start: Shape) -> Guess:
        segmentation = self._segmenter.segment(
            step.frame, crop.to_frame(start), self.confidence > 0.5
        )
        if segmentation is not None:
            origin, pitch = map_placement(Placement.of_shape(start))
            mask = sample(segmentation.mask, -origin / pitch, 1 / pitch, CROP_PX, CROP_PX)
            crop = crop._replace(pixels=np.asarray(cv2.multiply(crop.pixels, mask, scale=1 / 255)))
        return self._fit_level(crop, start, self._temporal_terms(crop), coarse=False)


_PLAIN = Switches(temporal_matching=False, segmentation=False)
_TEMPORAL = Switches(segmentation=False)
ROWS: dict[str, tuple[type[AamTrack], Switches]] = {
    "basic AAM": (Basic, _PLAIN),
    "+RI": (AamTrack, _PLAIN),
    "+RI+TP": (MatchedPoints, _PLAIN),
    "+RI+TA": (WholeAppearance, _PLAIN),
    "+RI+TO": (AamTrack, _TEMPORAL),
    "+RI+TO+FS": (AamTrack, Switches()),
    "+RI without the direction filter": (NoDirectionFilter, _PLAIN),
    "+RI+TO on the segmented image": (SegmentedImage, _TEMPORAL),
}
