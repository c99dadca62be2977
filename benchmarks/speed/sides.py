"""The two sides, and the row that sets them beside each other."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import cached_property

from benchmarks.load.server import SERVE, Server, running_server
from benchmarks.speed.caller import Cost, Job
from benchmarks.tables import Row


class Side:
    """Its processes start when first needed, and end with `stack`."""

    def __init__(self, stack: ExitStack, peer_python: str | None = None) -> None:
        self.is_ours = peer_python is None
        self.python = peer_python or sys.executable
        self._stack = stack

    @cached_property
    def server(self) -> Server:
        return self._stack.enter_context(self.fresh_server())

    @contextmanager
    def fresh_server(self, **env: str) -> Iterator[Server]:
        command = SERVE if self.is_ours else (self.python, "-m", "benchmarks.speed.peer.server")
        with running_server(command=command, env=env) as server:
            yield server

    def call(self, job: Job) -> Cost:
        assert self._caller.stdin and self._caller.stdout
        print(json.dumps(asdict(job)), file=self._caller.stdin, flush=True)
        if not (line := self._caller.stdout.readline()):
            raise SystemExit(f"{self.python} -m benchmarks.speed.caller failed; is all installed?")
        return Cost(**json.loads(line))

    @cached_property
    def _caller(self) -> "subprocess.Popen[str]":
        command = [self.python, "-m", "benchmarks.speed.caller", "ours" if self.is_ours else "peer"]
        chatter = None if self.is_ours else subprocess.DEVNULL
        pipe = subprocess.PIPE
        return self._stack.enter_context(
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=chatter, text=True)
        )


def compare(sides: Sequence[Side], measure: Callable[[Side], Cost], rounds: int = 3) -> Row:
    """Measure the sides in turn, and keep each one's best round: a busy machine only adds time."""
    measured = [[measure(side) for side in sides] for _ in range(rounds)]
    ours, peer = (min(costs, key=lambda c: c.cpu_ms) for costs in zip(*measured, strict=True))
    row = {
        "ours": ours.cpu_ms,
        "peer": peer.cpu_ms,
        "ours/peer": ours.cpu_ms / peer.cpu_ms,
        "peer/ours": peer.cpu_ms / ours.cpu_ms,
        "our faces": ours.faces,
        "peer's faces": peer.faces,
    }
    if ours.p99_ms:
        row["our p99"] = ours.p99_ms
    return rounded(row)


def side_by_side(ours: float, peer: float) -> Row:
    return rounded({"ours": ours, "peer": peer})


def rounded(row: Row) -> Row:
    return {column: round(value, 2) for column, value in row.items()}
