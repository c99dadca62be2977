"""Figures by row and column, printed as Markdown."""

import argparse
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.datasets import Data
from tracker import ModelError, Models, load_models
from training.data import DataError

Row: TypeAlias = dict[str, float]
Table: TypeAlias = dict[str, Row]


def percent(flags: ArrayLike) -> float:
    """The share of `flags` that are true."""
    return 100 * float(np.mean(np.asarray(flags)))


def mean_row(table: Table) -> Row:
    rows = list(table.values())
    return {column: float(np.mean([row[column] for row in rows])) for column in rows[0]}


def with_mean(table: Table) -> Table:
    return table | {"mean": mean_row(table)}


def print_table(title: str, table: Table) -> None:
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, row in table.items():
        cells = (f"{row[column]:.4g}" if column in row else "" for column in columns)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_suites(module: str, suites: Mapping[str, Callable[[Data, Models], Table]]) -> None:
    """The command line of a benchmark."""
    parser = argparse.ArgumentParser(prog=f"python -m {module}")
    parser.add_argument("data", type=Path, help="a folder laid out as in docs/accuracy.md")
    parser.add_argument("--suites", nargs="+", choices=suites, default=list(suites))
    parser.add_argument("--models", type=Path, help="a model folder, in place of the shipped one")
    for name in Data._fields:
        flag = f"--{name.replace('_', '-')}"
        parser.add_argument(flag, type=Path, metavar="DIR", help="in place of the usual one")
    given = parser.parse_args()
    usual = Data.under(given.data)._asdict()
    data = Data(*(getattr(given, name) or folder for name, folder in usual.items()))
    try:
        models = load_models(given.models)
        for name in given.suites:
            print_table(name, suites[name](data, models))
    except (DataError, ModelError) as error:
        sys.exit(f"{module}: {error}")
