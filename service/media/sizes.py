"""The sizes of picture that are refused before any memory is spent on them."""

from service.media.errors import TooManyPixelsError

# The tracker takes no more. Decoders also spend memory on each row, however narrow.
MAX_SIDE_PX = 32766


def check_size(name: str, width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        limit = f"{max_pixels:,}"
    elif max(width, height) > MAX_SIDE_PX:
        limit = f"{MAX_SIDE_PX:,} a side"
    else:
        return
    raise TooManyPixelsError(
        f"{name} has {width}x{height} pixels, and the limit is {limit}; scale it down"
    )
