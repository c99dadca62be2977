"""The sizes of picture that are refused before any memory is spent on them."""

from service.media.errors import TooManyPixelsError
from tracker.checks import LONGEST_SIDE_PX


def check_size(name: str, width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        limit = f"{max_pixels:,}"
    elif max(width, height) > LONGEST_SIDE_PX:  # decoders spend memory on each row, however narrow
        limit = f"{LONGEST_SIDE_PX:,} a side"
    else:
        return
    raise TooManyPixelsError(
        f"{name} has {width}x{height} pixels, and the limit is {limit}; scale it down"
    )
