"""Following faces through a stream of frames."""

from collections.abc import Iterable

from tracker.checks import checked_box, checked_frame
from tracker.clock import Clock
from tracker.detection.schedule import Lookout
from tracker.errors import OptionError
from tracker.imaging.placement import Placement, fill_box
from tracker.imaging.points import Pixels, Shape
from tracker.landmarks.aam.views import FRONT
from tracker.landmarks.alignment import Aligner
from tracker.models.folder import Models, load_models
from tracker.options import Method, Options
from tracker.results import Box, Result
from tracker.snapshot import SavedTrack, Snapshot
from tracker.tracks.aam_alone import AamTrack
from tracker.tracks.ct_alone import CtTrack
from tracker.tracks.fusion import FusionTrack
from tracker.tracks.parts import SDM_ALONE, Parts
from tracker.tracks.roster import Roster
from tracker.tracks.track import Scene, Track

# Skin keeps its colour, so the fusion segments only one frame in this many.
_COLOUR_ONE_IN = 8
_FOLLOW_CONFIDENCE = 0.3
_METHODS: dict[Method, tuple[type[Track], Parts]] = {
    "fusion": (FusionTrack, Parts()),
    "aam": (AamTrack, Parts()),
    "sdm": (FusionTrack, SDM_ALONE),
    "ct": (CtTrack, Parts()),
}


class Tracker:
    """Follows the faces of one stream, a frame at a time. Trackers may run in parallel."""

    def __init__(self, options: Options | None = None, models: Models | None = None) -> None:
        self._models = models or load_models()
        self._options = Options()
        self._clock = Clock()
        self._roster = Roster(self._make_track)
        self._frames = 0
        self._frame_size: tuple[int, int] | None = None
        self._lookout: Lookout | None = None
        self._to_follow: Box | None = None
        self._resuming: list[SavedTrack] = []
        if options is not None:
            self.options = options

    @property
    def options(self) -> Options:
        """Assign to change them from the next frame on. Faces keep their ids."""
        return self._options

    @options.setter
    def options(self, options: Options) -> None:
        if not isinstance(options, Options):
            raise OptionError(f"options must be an Options; got {type(options).__name__}")
        before, self._options = self._options, options
        self._roster.keep_only(options.max_faces)
        if options.method != before.method:
            self._resuming, self._roster.tracks = self._saved_tracks(), []
        if options != before:
            self._lookout = None

    @property
    def wants_colour(self) -> bool:
        """False if the next frame will be read in grey, and so need not be decoded in colour."""
        method = self._options.method
        return method == "aam" or (method == "fusion" and self._frames % _COLOUR_ONE_IN == 0)

    @property
    def next_id(self) -> int:
        return self._roster.next_id

    def follow(self, box: Box | Iterable[float]) -> None:
        """Follow the face in this x, y, width, height from the next frame on."""
        self._to_follow = checked_box(box)

    def update(self, frame: Pixels, timestamp_ms: float | None = None) -> Result:
        """Track one uint8 BGR or grey frame. After a `FrameError` the tracker is as it was."""
        frame, options, roster = checked_frame(frame), self._options, self._roster
        timestamp_ms, moment = self._clock.advance(timestamp_ms, options.fps)
        height, width = frame.shape[:2]
        reads_colour = frame.ndim == 3 and self.wants_colour
        scene = Scene(frame, moment, reads_colour, options.smoothing, roster.tracks)
        if self._frame_size != (width, height):
            self._resize(width, height)
        roster.step(scene, options.max_faces)
        if self._resuming:
            self._resume(scene)
        if self._to_follow is not None:
            self._begin_following(scene, self._to_follow)
        if not roster.is_complete(options.max_faces):
            self._search(scene, width, height)
        faces = [track.report(width, height) for track in roster.present()]
        self._frames += 1
        return Result(self._frames - 1, timestamp_ms, width, height, faces)

    def snapshot(self) -> bytes:
        """What `restore` needs to go on with the same ids."""
        return Snapshot(
            self._frames,
            self._clock.timestamp_ms,
            self.next_id,
            self._frame_size,
            self._to_follow,
            self._saved_tracks(),
        ).encode()

    @classmethod
    def restore(
        cls,
        snapshot: bytes | None,
        options: Options | None = None,
        models: Models | None = None,
        next_id: int = 1,
    ) -> "Tracker":
        """A tracker that goes on from `snapshot`, and gives no new id below `next_id`."""
        tracker = cls(options, models)
        if snapshot is not None:
            saved = Snapshot.decode(snapshot)
            tracker._frames, tracker._frame_size = saved.frames, saved.frame_size
            tracker._to_follow, tracker._resuming = saved.follow, saved.tracks
            tracker._clock, next_id = Clock(saved.timestamp_ms), max(next_id, saved.next_id)
        tracker._roster.next_id = next_id
        return tracker

    def _method(self) -> tuple[type[Track], Parts]:
        return _METHODS[self._options.method]

    def _aligner(self) -> Aligner:
        return Aligner(self._models, self._method()[1].aam)

    def _make_track(self, face_id: int, shape: Shape) -> Track:
        kind, parts = self._method()
        return kind(face_id, shape, self._aligner(), parts, self._clock.now_ms)

    def _saved_tracks(self) -> list[SavedTrack]:
        return self._resuming + [SavedTrack(t.id, t.status, t.shape) for t in self._roster.tracks]

    def _resize(self, width: int, height: int) -> None:
        """Senders scale the picture when they change its size, and crop its middle if they must."""
        if self._frame_size is not None:
            old_width, old_height = self._frame_size
            scale = max(width / old_width, height / old_height)
            shift = (
                complex(width - 1, height - 1) - scale * complex(old_width - 1, old_height - 1)
            ) / 2
            self._resuming = [
                saved._replace(shape=shift + scale * saved.shape) for saved in self._resuming
            ]
            for track in self._roster.tracks:
                track.rescale(scale, shift)
        self._frame_size, self._lookout = (width, height), None

    def _resume(self, scene: Scene) -> None:
        for face_id, status, shape in self._resuming:
            track = self._make_track(face_id, shape)
            track.resume(scene, status)
            self._roster.tracks.append(track)
        self._resuming = []
        self._roster.keep_only(self._options.max_faces)

    def _begin_following(self, scene: Scene, box: Box) -> None:
        self._to_follow, roster = None, self._roster
        shape = fill_box(self._models.views[FRONT].shape.mean, box.x, box.y, box.width, box.height)
        place = Placement.of_shape(shape)
        fit = self._aligner().align(scene.frame, place)
        if fit and (fit.confidence < _FOLLOW_CONFIDENCE or fit.placement.distance(place) > 0.6):
            fit = None
        place = fit.placement if fit else place
        track = next((t for t in roster.present() if t.placement.coincides(place)), None)
        if track is None:
            track = roster.add(shape)
            if fit and track.needs_landmarks:
                track.take_up(scene, fit)
            else:
                track.step(scene)
        roster.keep_only(self._options.max_faces, track)

    def _search(self, scene: Scene, width: int, height: int) -> None:
        options, roster = self._options, self._roster
        self._lookout = self._lookout or Lookout(width, height, options.min_face_px)
        places = options.max_faces - len(roster.present())
        found = self._lookout.look(
            self._aligner(), scene.frame, scene.moment, roster.taken(), places
        )
        roster.admit(scene, found, options.max_faces)
