"""Why an input gives no frame."""


class DecodeError(ValueError):
    """Bytes that give no frame. The message names the cause and the mend."""


class UnsupportedFormatError(DecodeError):
    """Not an image, or an image of a format that is not read."""


class TooManyPixelsError(DecodeError):
    """An image whose header claims more pixels than allowed."""
