"""A replica's lease on one shared session, and the copy of it that goes to Redis."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import replace

from service.sessions.session import Session
from service.sessions.store import ID_BLOCK, Record
from tracker import Result

logger = logging.getLogger(__name__)

# An unchanged session is saved this often, which refills a Redis that has lost its data.
_REFRESH_S = 2.0


class Lease:
    def __init__(
        self, session: Session, record: Record, confirmed_at: float, save_soon: Callable[[], None]
    ) -> None:
        self.session = session
        self.epoch = record.epoch
        self.reserves_ids = False
        """Not until first use: a session made here and used elsewhere still starts at id 1."""
        self.confirmed_at = confirmed_at
        """When Redis last agreed that this replica holds the session."""
        self.adopted_at = -math.inf
        self._save_soon = save_soon
        self._saved_at = time.monotonic()
        self._record = record
        self._is_behind = False
        self._wants_copy = False
        self._face_ids: list[int] = []
        session.after_turn = self._after_turn

    @property
    def is_due(self) -> bool:
        changed = self._is_behind or self.session.used_at > self._saved_at
        return changed or time.monotonic() - self._saved_at > _REFRESH_S

    def record_to_save(self) -> Record:
        """The newest copy. A tracker at work cannot be read, so it is copied when it rests."""
        session = self.session
        self._is_behind = self._wants_copy = session.lane.waiting > 0
        if not self._wants_copy:
            self._copy()
        self._saved_at = time.monotonic()
        free_id = session.tracker.next_id + (ID_BLOCK if self.reserves_ids else 0)
        return replace(
            self._record, options=session.options, source=session.source, free_id=free_id
        )

    def _after_turn(self, result: Result | None) -> None:
        # A new face or a box to follow must not wait for the next regular save.
        face_ids = self._face_ids if result is None else [face.id for face in result.faces]
        is_news = result is None or face_ids != self._face_ids
        self._face_ids = face_ids
        self._is_behind = True
        if is_news or self._wants_copy:
            self._wants_copy = False
            self._copy()
        if is_news:
            self._save_soon()

    def _copy(self) -> None:
        try:
            snapshot = self.session.tracker.snapshot()
        except Exception:  # one task saves all sessions, and must outlive a fault in one
            logger.exception("snapshot failed", extra={"session": self.session.name.id})
            return
        progress = replace(self.session.progress)
        self._record = replace(self._record, snapshot=snapshot, progress=progress)
