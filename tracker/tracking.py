"""Following faces through a stream of frames."""

from collections.abc import Iterable

from tracker.attributes.reporting import Reporter
from tracker.checks import checked_box, checked_frame
from tracker.clock import Clock
from tracker.detection.schedule import Schedule
from tracker.errors import OptionError
from tracker.imaging.placement import head_of
from tracker.imaging.points import Pixels
from tracker.landmarks.alignment import Aligner
from tracker.landmarks.switches import SDM_ALONE, Switches
from tracker.models.folder import Models, load_models
from tracker.options import Method, Options
from tracker.results import Box, Result
from tracker.snapshot import SavedTrack, Snapshot
from tracker.tracks.aam_alone import AamTrack
from tracker.tracks.chosen import choose
from tracker.tracks.ct_alone import CtTrack
from tracker.tracks.fusion import FusionTrack
from tracker.tracks.life_cycle import State
from tracker.tracks.motion import MotionModel
from tracker.tracks.track import Step, Track
from tracker.tracks.track_set import TrackSet

# A snapshot may be half a second old, in which a head moves about this many sizes.
_RESUMED_DOUBT = 0.4
# A track that is this many frames wide, or as far outside the frame, is none.
_FARTHEST_FRAMES = 8
_METHODS: dict[Method, tuple[type[Track], Switches]] = {
    "fusion": (FusionTrack, Switches()),
    "aam": (AamTrack, Switches()),
    "sdm": (FusionTrack, SDM_ALONE),
    "ct": (CtTrack, Switches()),
}


class Tracker:
    """Follows the faces of one stream, a frame at a time. Trackers may run in parallel."""

    def __init__(self, options: Options | None = None, models: Models | None = None) -> None:
        self._models = models or load_models()
        self._options = Options()
        self._clock = Clock()
        self._set = self._new_set()
        self._frames = 0
        self._frame_size: tuple[int, int] | None = None
        self._schedule: Schedule | None = None
        self._to_follow: Box | None = None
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
        self._set.keep_only(options.max_faces)
        if options.method != before.method:
            saved, next_id = self._saved_tracks(), self.next_id
            self._set = self._new_set()
            self._resume(saved, next_id)
        if options != before:
            self._schedule = None

    @property
    def wants_colour(self) -> bool:
        """False if the next frame will be read in grey, and so need not be decoded in colour."""
        return self._options.method == "aam"

    @property
    def next_id(self) -> int:
        return self._set.next_id

    def follow(self, box: Box | Iterable[float]) -> None:
        """Follow the face in this x, y, width, height from the next frame on."""
        self._to_follow = checked_box(box)

    def update(self, frame: Pixels, timestamp_ms: float | None = None) -> Result:
        """Track one uint8 BGR or grey frame. After a `FrameError` the tracker is as it was."""
        frame, options = checked_frame(frame), self._options
        timestamp_ms, moment = self._clock.advance(timestamp_ms, options.fps)
        height, width = frame.shape[:2]
        step = Step(frame, moment, options)
        if self._frame_size != (width, height):
            self._resize(width, height)
        self._schedule = self._schedule or Schedule(width, height, options.min_face_px)
        box, self._to_follow = self._to_follow, None
        self._set.step(step, self._schedule, options.max_faces, admits=box is None)
        if box is not None:
            choose(self._set, step, box)
        reporter = Reporter(self._models, options, (width, height))
        faces = [track.report(reporter) for track in self._set.reported()]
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
    ) -> Tracker:
        """A tracker that goes on from `snapshot`, and gives no new id below `next_id`."""
        tracker, tracks = cls(options, models), []
        if snapshot is not None:
            saved = Snapshot.decode(snapshot)
            tracker._frames, tracker._frame_size = saved.frames, saved.frame_size
            tracker._to_follow, tracks = saved.follow, saved.tracks
            tracker._clock, next_id = Clock(saved.timestamp_ms), max(next_id, saved.next_id)
        tracker._resume(tracks, next_id)
        return tracker

    def pipeline(self) -> tuple[type[Track], Switches]:
        """What follows each face. A subclass can exchange it, or switch parts of it off."""
        return _METHODS[self._options.method]

    def _new_set(self) -> TrackSet:
        kind, switches = self.pipeline()
        return TrackSet(kind, switches, Aligner(self._models, switches.aam))

    def _saved_tracks(self) -> list[SavedTrack]:
        return [SavedTrack(t.id, t.state, t.shape, t.chosen) for t in self._set.tracks if t.id]

    def _resume(self, tracks: list[SavedTrack], next_id: int) -> None:
        """From shapes that another tracker or method left, perhaps some frames ago."""
        self._set.next_id = next_id
        for saved in tracks:
            track = self._set.add(saved.shape, self._clock.now_ms)
            track.id, track.chosen = saved.id, saved.chosen
            track.state = State.LOST if saved.state is State.LOST else State.COASTING
            track.motion = MotionModel(head_of(saved.shape), _RESUMED_DOUBT)
        self._set.keep_only(self._options.max_faces)

    def _resize(self, width: int, height: int) -> None:
        """Senders scale the picture when they change its size, and crop its middle if they must."""
        if self._frame_size is not None:
            old_width, old_height = self._frame_size
            scale = max(width / old_width, height / old_height)
            shift = (
                complex(width - 1, height - 1) - scale * complex(old_width - 1, old_height - 1)
            ) / 2
            for track in self._set.tracks:
                track.rescale(scale, shift)
            farthest_px = _FARTHEST_FRAMES * max(width, height)
            self._set.tracks = [
                track
                for track in self._set.tracks
                if 1 < track.size < farthest_px and abs(track.motion.centre) < farthest_px
            ]
        self._frame_size, self._schedule = (width, height), None
