"""The figures of each table that have a target."""

from benchmarks.load.targets import Figure
from benchmarks.tables import OURS, Row, Table

# Two sides did the same work if the faces that they found agree within this share.
_SAME_WORK = 0.15


def _did_the_same_work(row: Row) -> bool:
    return abs(row["faces"] - row["peer's faces"]) <= _SAME_WORK * max(row["faces"], 1)


def _ratio(name: str, row: str, table: Table, most: float) -> Figure:
    return Figure(f"{name}, {row}: share of the peer's time", table[row]["ratio"], at_most=most)


def targets(name: str, table: Table) -> list[Figure]:
    match name:
        case "clips":
            return [
                _ratio(name, clip, table, 0.25 if row["faces"] <= 1 else 0.28)
                for clip, row in table.items()
                if _did_the_same_work(row)
            ]
        case "details":
            return [_ratio(name, clip, table, 0.125) for clip in table]
        case "stills":
            return [_ratio(name, size, table, 0.125) for size in ("1080p", "12 megapixels")]
        case "threads":
            return [Figure(gain, row[OURS], at_least=1.7) for gain, row in table.items()]
        case "start-up":
            limits = {"first start, s": 10, "later start, s": 2}
            return [Figure(row, table[row][OURS], at_most=most) for row, most in limits.items()]
    return []
