"""What the detector's network takes and gives; shared with its trainer."""

import numpy as np

# The network answers once for each cell, whose centre is pixel (STRIDE * column, STRIDE * row).
STRIDE = 8
# Offsets and log sizes of boxes are counted in this unit.
BOX_UNIT_PX = 24.0
# Grey levels enter as logarithms, so a dim room differs from a bright one mostly by a constant.
GREY_TO_INPUT = ((np.log(np.arange(256) + 12.0) - 4.6) * 1.6).astype(np.float32)
