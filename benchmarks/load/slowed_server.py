"""`steadyface serve` with a tracker that takes a tenth of a second for each frame."""

import sys
import time
from typing import Any

from service.cli import main
from tracker import Result, Tracker

_FRAME_S = 0.1

if __name__ == "__main__":
    update = Tracker.update

    def slow_update(*arguments: Any, **keywords: Any) -> Result:
        time.sleep(_FRAME_S)
        return update(*arguments, **keywords)

    Tracker.update = slow_update  # type: ignore[method-assign]
    sys.exit(main(["serve", *sys.argv[1:]]))
