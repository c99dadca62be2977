"""Putting a measured table in the place of the manual's table of the same name."""

import re
from pathlib import Path

from benchmarks.tables import PEER, Table, markdown

DOCS = Path(__file__).parents[1] / "docs"


def find_table(name: str, docs: Path = DOCS) -> tuple[Path, re.Match[str]]:
    """The page that has the table, and its lines there."""
    lines = re.compile(rf"^\| `{re.escape(name)}` \|.*\n\|---.*\n(\|.*\n)*", re.MULTILINE)
    for page in sorted(docs.glob("*.md")):
        if match := lines.search(page.read_text("utf-8")):
            return page, match
    raise SystemExit(f"no page of {docs} has a table named `{name}`")


def write_table(name: str, table: Table, docs: Path = DOCS) -> None:
    """The peer's rows stay as they are if it was not run, since no change of ours moves them."""
    (page, old), lines = find_table(name, docs), markdown(name, table)
    if not any(row.startswith(PEER) for row in table):
        lines += [line for line in old[0].splitlines() if line.startswith(f"| {PEER}")]
    text = old.string[: old.start()] + "\n".join(lines) + "\n" + old.string[old.end() :]
    page.write_text(text, "utf-8")
