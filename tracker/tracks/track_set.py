"""The tracks of one stream, and one frame's step through their life cycle."""

import math
from collections.abc import Callable, Iterable

from tracker.clock import Moment
from tracker.detection.schedule import Schedule
from tracker.imaging.placement import Placement, TakenPlaces
from tracker.imaging.points import Shape
from tracker.landmarks.alignment import Aligner
from tracker.landmarks.switches import Switches
from tracker.tracks import newcomers, places
from tracker.tracks.appearance import ASSUMED_SIMILARITY
from tracker.tracks.association import Observation, assign, cost
from tracker.tracks.life_cycle import Evidence, State
from tracker.tracks.motion import BOX_NOISE
from tracker.tracks.neighbours import contested, in_view, is_behind, is_crowded, may_be_one_of
from tracker.tracks.observer import Observer
from tracker.tracks.track import Lead, Step, Track

# The looks of a face that plainly follows on are noted this often, and those of one that is
# only steady are checked this often.
_NOTE_MS, _CHECK_MS = 250.0, 90.0
# For this long after it was last reported, a track's gate is searched on every frame. That of
# a face that the caller chose is searched until the track ends.
_WATCHED_MS = 1500.0
_MOST_UNREPORTED = 64
# A crowded head that may be a missing one waits this long for a clear look before it gets a new id.
_CROWDED_MS = 1500.0
# A track with no id gives its face up to a missing one that costs less than this.
_GIVING_WAY = -1.0
# A box begins to coast from the first of these logits of a head, and goes on down to the second.
_HEAD_LOGIT, _KEEP_HEAD_LOGIT = 0.0, -2.0


class TrackSet:
    def __init__(self, kind: type[Track], switches: Switches, aligner: Aligner) -> None:
        self.tracks: list[Track] = []
        self.next_id = 1
        self._kind, self._switches, self.aligner = kind, switches, aligner

    def reported(self) -> list[Track]:
        return sorted((track for track in self.tracks if track.is_reported), key=lambda t: t.id)

    def add(self, shape: Shape, now_ms: float) -> Track:
        self.tracks.append(self._kind(shape, self.aligner, self._switches, now_ms))
        return self.tracks[-1]

    def name(self, track: Track) -> None:
        if not track.id:
            track.id, self.next_id = self.next_id, self.next_id + 1

    def keep_only(self, count: int) -> None:
        for track in sorted(self.reported(), key=places.by_worth)[count:]:
            self.tracks.remove(track)

    def step(self, step: Step, schedule: Schedule, max_faces: int, admits: bool = True) -> None:
        """Unless it `admits` newcomers, none is searched for."""
        moment, observer = step.moment, Observer(self.aligner, step)
        same_scene = schedule.begin(step.frame, moment)
        for track in self.tracks:
            track.motion.predict(moment.elapsed_ms)
            track.motion.continuity *= same_scene
            if not track.is_reported:  # over a long gap it may have run out before this frame
                track.advance(Evidence.NOTHING, False, moment)
        self._forget()
        evidence, seen = self._follow(step, observer)
        holders, room = list(evidence), max_faces - len(evidence)
        taken = TakenPlaces(Placement.of_shape(track.shape) for track in holders)
        seen.sort(key=lambda o: -o.face_logit)  # of two fits in one place, the plainer is in front
        seen = [o for o in seen if o.fit is not None and taken.claim(o.fit.placement)]
        seekers = [track for track in self.tracks if track not in evidence]
        watched = _watched(seekers, holders, room, moment)
        # After a seek no box follows on from the last frame, so only a face will do.
        proposals = {
            t: head for t in watched if t.id and not moment.is_seek and (head := t.propose(step))
        }
        for track in watched:
            seen += observer.in_gate(track.motion, proposals.get(track), taken)
        if admits:
            seen += newcomers.search(observer, schedule, taken, holders, seekers, room)
        matches = {}
        if seen or proposals:
            matches = self._match(observer, holders, seekers, seen, proposals)
        if placed := self._conclude(step, evidence, matches, max_faces, schedule.is_cut):
            schedule.note_roll(max(placed, key=lambda track: track.size).motion.axis)

    def _follow(
        self, step: Step, observer: Observer
    ) -> tuple[dict[Track, Evidence], list[Observation]]:
        """The tracks that simply go on, and the faces that their tracks are not sure to own."""
        leads = {t: lead for t in self.tracks if t.is_reported and (lead := t.follow(step))}
        leads = in_view(leads)
        in_dispute = contested(leads)
        evidence, doubtful = {}, []
        for track, lead in leads.items():
            if track in in_dispute:
                doubtful.append(observer.of_lead(lead))
            elif self._is_own(track, lead, observer, doubtful.append):
                evidence[track] = track.accept(step, lead)
        return evidence, doubtful

    def _is_own(
        self, track: Track, lead: Lead, observer: Observer, refuse: Callable[[Observation], None]
    ) -> bool:
        patience_ms = _NOTE_MS if lead.is_certain else _CHECK_MS * lead.is_steady
        if observer.now_ms - track.appearance.seen_ms < patience_ms:
            return True
        seen = observer.of_lead(lead)
        if not lead.is_certain and self.cost_of(track, seen) > 0:
            refuse(seen)
            return False
        track.appearance.remember(seen.descriptor, seen.is_plain, observer.now_ms)
        return True

    def _match(
        self,
        observer: Observer,
        holders: list[Track],
        seekers: list[Track],
        seen: list[Observation],
        proposals: dict[Track, Placement],
    ) -> dict[Track, Observation]:
        """What each seeker has found, and a new track for each plain face that is left over."""
        moment, heads = observer.step.moment, [track.motion.head for track in holders]
        proposals = {t: head for t, head in proposals.items() if not is_behind(head, heads)}
        seen = [o for o in seen if o.is_strong or not is_behind(o.head, heads)]
        seen = [
            o for o in seen if o.fit or (not moment.is_seek and o.head_logit > _KEEP_HEAD_LOGIT)
        ]
        matches = self._associate(seekers, seen)
        heads += [o.head for o in seen if o.fit]
        matches |= self._confirm(observer, proposals, matches, heads)
        matched = {id(observation) for observation in matches.values()}
        for observation in seen:
            if observation.fit and observation.is_strong and id(observation) not in matched:
                matches[self.add(observation.fit.shape, moment.now_ms)] = observation
        return matches

    def _associate(self, tracks: list[Track], seen: list[Observation]) -> dict[Track, Observation]:
        """Faces with landmarks go first. The rest may continue a track, but not start one."""
        matches: dict[Track, Observation] = {}
        for has_fit in sorted({o.fit is not None for o in seen}, reverse=True):
            these = [o for o in seen if (o.fit is not None) == has_fit]
            free = [track for track in tracks if track not in matches and (has_fit or track.id)]
            costs = [[self.cost_of(track, observation) for observation in these] for track in free]
            # A face that was never seen beside a missing one may be that same one, and gives way.
            missing = {track.id for track in free if track.id}
            for track, row in zip(free, costs, strict=True):
                if not track.id and missing - track.seen_beside:
                    row[:] = [max(each, _GIVING_WAY) for each in row]
            matches |= {free[row]: these[column] for row, column in assign(costs)}
        return matches

    def _confirm(
        self,
        observer: Observer,
        proposals: dict[Track, Placement],
        matches: dict[Track, Observation],
        others: Iterable[Placement],
    ) -> dict[Track, Observation]:
        """A proposed box stands only on a head that is nobody else's and that may be its own."""
        taken, confirmed = TakenPlaces([*others, *(o.head for o in matches.values())]), {}
        for track, head in proposals.items():
            if track not in matches:
                seen = observer.of_box(head, Evidence.HEAD)
                is_head = seen.head_logit > (_KEEP_HEAD_LOGIT if track.is_reported else _HEAD_LOGIT)
                if is_head and self.cost_of(track, seen) < 0 and taken.claim(seen.head):
                    confirmed[track] = seen
        return confirmed

    def _conclude(
        self,
        step: Step,
        evidence: dict[Track, Evidence],
        matches: dict[Track, Observation],
        max_faces: int,
        is_cut: bool,
    ) -> list[Track]:
        """Returns the tracks that have a place."""
        moment = step.moment
        placed = self._share_places(
            [*evidence, *matches], matches, max_faces, moment.now_ms, is_cut
        )
        for track, seen in matches.items():
            if seen.fit or not is_crowded(seen.head, track, [*placed, *matches]):
                track.appearance.remember(seen.descriptor, seen.is_plain, moment.now_ms)
            evidence[track] = seen.evidence
            if track not in placed:
                track.motion.correct(seen.head, BOX_NOISE)
            elif seen.fit is None:
                track.coast(step, seen.head)
            else:
                evidence[track] = track.take_up(step, seen.fit)
        for track in placed:
            self.name(track)
        fitted = {track.id for track in placed if evidence[track] is Evidence.LANDMARKS}
        for track in matches:
            if not track.id:
                track.seen_beside |= fitted
        for track in self.tracks:
            track.advance(evidence.get(track, Evidence.NOTHING), track in placed, moment)
        self._forget()
        return placed

    def _share_places(
        self,
        present: list[Track],
        matches: dict[Track, Observation],
        max_faces: int,
        now_ms: float,
        is_cut: bool,
    ) -> list[Track]:
        placed = [track for track in present if track.is_reported]
        absent = [track for track in self.tracks if track.id and track not in present]
        reserved = [t for t in absent if places.is_reserved(t, now_ms - t.reported_ms, is_cut)]
        for track in sorted((t for t in present if not t.is_reported), key=places.by_claim):
            head = matches[track].head
            is_new = not track.id and now_ms - track.first_seen_ms < _CROWDED_MS
            if is_new and may_be_one_of(head, absent) and is_crowded(head, track, placed):
                continue
            if len(placed) + sum(not 0 < track.id < t.id for t in reserved) < max_faces:
                placed.append(track)
            elif matches[track].fit is not None:
                beaten = [holder for holder in placed if places.outranks(track, holder, now_ms)]
                if beaten:
                    placed[placed.index(max(beaten, key=places.by_worth))] = track
        return placed

    def cost_of(self, track: Track, seen: Observation) -> float:
        similarity = track.appearance.similarity(seen.descriptor)
        similarity = similarity if self._switches.descriptor else ASSUMED_SIMILARITY
        return cost(self.aligner.models.association, track.motion, similarity, seen)

    def _forget(self) -> None:
        self.tracks = [track for track in self.tracks if track.state is not State.ENDED]
        if len(self.tracks) > _MOST_UNREPORTED:
            unreported = [track for track in self.tracks if not track.is_reported]
            for track in sorted(unreported, key=lambda t: -t.face_seen_ms)[_MOST_UNREPORTED:]:
                self.tracks.remove(track)


def _watched(seekers: list[Track], holders: list[Track], room: int, moment: Moment) -> list[Track]:
    """The tracks whose gates are searched on this frame."""
    missed = [t for t in seekers if t.is_reported or t.chosen or t.absent_ms(moment) < _WATCHED_MS]
    # A face that will get a place if it stays is watched too.
    return missed + [
        track
        for track in seekers
        if not track.id and (room > 0 or any(places.outranks(track, t, math.inf) for t in holders))
    ]
