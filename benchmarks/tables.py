"""Figures by row and column, printed as Markdown."""

from typing import TypeAlias

import numpy as np

Row: TypeAlias = dict[str, float]
Table: TypeAlias = dict[str, Row]


def mean_row(table: Table) -> Row:
    rows = list(table.values())
    return {column: float(np.mean([row[column] for row in rows])) for column in rows[0]}


def print_table(title: str, table: Table) -> None:
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, row in table.items():
        cells = (f"{row[column]:.4g}" if column in row else "" for column in columns)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
