"""What the core raises. Each message names the cause, and the tracker is left as it was."""


class TrackerError(ValueError):
    """Base of all errors that a caller can mend."""


class FrameError(TrackerError):
    """A frame, timestamp or box that cannot be used."""


class OptionError(TrackerError):
    """An option of the wrong type or out of range."""


class ModelError(TrackerError):
    """A model file that is missing, damaged or of another format."""


class SnapshotError(TrackerError):
    """A snapshot that is damaged or of another format."""
