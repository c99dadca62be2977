"""Table 1 and Figure 5 of the fusion paper: the centre error of CT, SDM and their fusion."""

from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.accuracy.video import Run, Trial, follow
from benchmarks.datasets import Sequence
from benchmarks.tables import Table, with_mean
from tracker import Models, Options, Tracker
from tracker.options import Method

_COLOURS: dict[Method, str] = {"ct": "tab:blue", "sdm": "tab:green", "fusion": "tab:red"}

Runs = dict[str, dict[Method, Run]]


def run_methods(sequences: list[Sequence], models: Models) -> Runs:
    trials = {
        method: Trial(partial(Tracker, Options(method=method), models)) for method in _COLOURS
    }
    return {sequence.name: follow(sequence, trials) for sequence in sequences}


def fusion_table(runs: Runs) -> Table:
    """Raw errors in pixels, with no mapping between ways of drawing a box."""
    table: Table = {
        name: {f"{method} mean": run.raw_errors.mean() for method, run in by_method.items()}
        | {f"{method} deviation": run.raw_errors.std() for method, run in by_method.items()}
        for name, by_method in runs.items()
    }
    return with_mean(table)


def plot_errors(runs: Runs, path: Path) -> None:
    rows = (len(runs) + 1) // 2
    figure = Figure((10, 2 * rows), layout="constrained")
    for index, (name, by_method) in enumerate(runs.items(), 1):
        axes = figure.add_subplot(rows, 2, index, title=name)
        for method, run in by_method.items():
            axes.plot(run.raw_errors, color=_COLOURS[method], linewidth=0.8, label=method)
        axes.set_ylim(0, 3 * np.percentile(by_method["fusion"].raw_errors, 95) + 10)
    figure.axes[0].legend(ncols=len(_COLOURS))
    figure.supxlabel("frame")
    figure.supylabel("centre error, px")
    figure.savefig(path, dpi=90)
