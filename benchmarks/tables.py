"""Figures by row and column, printed as Markdown."""

import numpy as np
from numpy.typing import ArrayLike

type Row = dict[str, float]
type Table = dict[str, Row]

OURS, PEER = "Steadyface", "MediaPipe"


def percent(flags: ArrayLike) -> float:
    """The share of `flags` that are true."""
    return 100 * float(np.mean(np.asarray(flags)))


def mean_row(table: Table) -> Row:
    rows = list(table.values())
    return {column: float(np.mean([row[column] for row in rows])) for column in rows[0]}


def with_mean(table: Table) -> Table:
    return table | {"mean": mean_row(table)}


def markdown(name: str, table: Table) -> list[str]:
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    lines = [f"| `{name}` | {' | '.join(columns)} |", "|" + "---|" * (len(columns) + 1)]
    for title, row in table.items():
        cells = (_rounded(row[column]) if column in row else "" for column in columns)
        lines.append(f"| {title} | {' | '.join(cells)} |")
    return lines


def _rounded(figure: float) -> str:
    """To three digits, but a share that is nearly 100% must not read as 100."""
    if abs(figure) >= 100:
        return f"{figure:.0f}"
    return f"{figure:.4g}" if figure > 99.5 else f"{figure:.3g}"
