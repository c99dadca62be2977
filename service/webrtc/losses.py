"""Counting the video frames that a sender sent and that never reached the decoder."""

from aiortc.utils import uint16_add, uint16_gt, uint32_add


class Losses:
    def __init__(self) -> None:
        self.received = 0
        """Whole frames that were passed on."""
        self._sent = 0
        self._told = 0
        self._sequence_number: int | None = None
        self._timestamp: int | None = None
        self._missing = self._frame_ticks = 0

    def add_packet(self, sequence_number: int, timestamp: int | None) -> None:
        """Padding belongs to no frame, and so is given no timestamp."""
        if self._sequence_number is not None:
            if not uint16_gt(sequence_number, self._sequence_number):
                return
            self._missing += uint16_add(sequence_number, -self._sequence_number) - 1
        self._sequence_number = sequence_number
        if timestamp is None:
            return
        if timestamp != self._timestamp:
            ticks = 0 if self._timestamp is None else uint32_add(timestamp, -self._timestamp)
            if self._missing and self._frame_ticks:  # the clock tells how many a gap swallowed
                self._sent += min(self._missing, max(0, round(ticks / self._frame_ticks) - 1))
            else:
                self._frame_ticks = ticks
            self._sent += 1
        self._timestamp, self._missing = timestamp, 0

    def take(self) -> int:
        """How many were lost since the last call. Ask only while no frame is half assembled."""
        lost = max(0, self._sent - self.received - self._told)
        self._told += lost
        return lost
