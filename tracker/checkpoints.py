"""Places in a long search at which the caller may pause it, or stop it."""

from collections.abc import Callable
from contextvars import ContextVar

at_checkpoint: ContextVar[Callable[[], None]] = ContextVar("at_checkpoint", default=lambda: None)
"""Called on the working thread every few milliseconds of a search. It may block, or raise.

A tracker whose `update` was stopped this way gives no result for that frame, and takes the next.
"""


def checkpoint() -> None:
    """Belongs in every loop whose length follows the size or the content of the picture."""
    at_checkpoint.get()()
