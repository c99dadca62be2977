"""Whether the expression coefficients rise and fall with a model's labels."""

import re
from collections import defaultdict

import numpy as np

from benchmarks.accuracy.performances import Performance
from benchmarks.tables import Table, with_mean

# A label whose deviation over a clip is smaller does not move there, and is only noise.
_LEAST_DEVIATION = 0.1


def expression_table(clips: list[Performance]) -> Table:
    """Pearson's r within each clip, and then its mean over the clips and the face's two sides."""
    correlations = defaultdict(list)
    for clip in clips:
        for name, labels in clip.labelled_expressions.items():
            if labels.std() > _LEAST_DEVIATION:
                ours = np.array([face.expressions[name] for face in clip.faces if face.expressions])
                r = np.corrcoef(ours, labels)[0, 1] if np.ptp(ours) else 0.0
                correlations[re.sub("(Left|Right)$", "", name)].append(r)
    return with_mean({n: {"r": float(np.mean(correlations[n]))} for n in sorted(correlations)})
