"""`python -m benchmarks.papers DATA`: prints the tables of docs/papers.md, and draws its plot."""

from functools import partial
from pathlib import Path

from benchmarks.datasets import Data
from benchmarks.papers.aam_table import aam_table
from benchmarks.papers.ablation import ablation_table
from benchmarks.papers.fusion_table import fusion_table, plot_errors, run_methods
from benchmarks.papers.outline import outline_table
from benchmarks.papers.rival_tracks import ROWS
from benchmarks.tables import Table, print_suites
from benchmarks.variants import Variant
from tracker import Models, Options

_PLOT = Path(__file__).parents[2] / "docs/images/centre-error.png"


def _fusion(data: Data, models: Models) -> Table:
    runs = run_methods(data.sequences(), models)
    plot_errors(runs, _PLOT)
    return fusion_table(runs)


def _outline(data: Data, models: Models) -> Table:
    names = "+RI+TO", "+RI+TO on the segmented image", "+RI+TO+FS"
    makers = {name: partial(Variant, *ROWS[name], Options(), models) for name in names}
    return outline_table(data.photos(40), makers)


if __name__ == "__main__":
    print_suites(
        "benchmarks.papers",
        {
            "fusion": _fusion,
            "aam": lambda data, models: aam_table(data.sequences(), models),
            "outline": _outline,
            "ablation": ablation_table,
        },
    )
