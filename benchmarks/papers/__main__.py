"""`python -m benchmarks.papers DATA`: prints the tables of docs/papers.md."""

from collections.abc import Callable
from functools import partial

from benchmarks.command import show, suite_inputs, suite_parser
from benchmarks.datasets import Data
from benchmarks.manual import DOCS
from benchmarks.papers.aam_table import aam_table
from benchmarks.papers.ablation import ablation_table
from benchmarks.papers.fusion_table import fusion_table, plot_errors, run_methods
from benchmarks.papers.outline import outline_table
from benchmarks.papers.rival_tracks import ROWS
from benchmarks.tables import Table
from benchmarks.variants import Variant
from tracker import Models, Options


def main() -> None:
    def fusion(data: Data, models: Models) -> Table:
        runs = run_methods(data.sequences(), models)
        if given.write:
            plot_errors(runs, DOCS / "images/centre-error.png")
        return fusion_table(runs)

    suites: dict[str, Callable[[Data, Models], Table]] = {
        "fusion": fusion,
        "aam": lambda data, models: aam_table(data.sequences(), models),
        "outline": _outline,
        "ablation": ablation_table,
    }
    given = suite_parser("benchmarks.papers", suites).parse_args()
    with suite_inputs(given) as (data, models):
        for name in given.suites:
            show(name, suites[name](data, models), given)


def _outline(data: Data, models: Models) -> Table:
    names = "+RI+TO", "+RI+TO on the segmented image", "+RI+TO+FS"
    makers = {name: partial(Variant, *ROWS[name], Options(), models) for name in names}
    return outline_table(data.photos(40), makers)


if __name__ == "__main__":
    main()
