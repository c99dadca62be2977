"""The two sides, and the table that sets them beside each other."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import cached_property

from benchmarks.load.server import SERVE, Server, running_server
from benchmarks.speed.caller import Cost, Job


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


def heading(title: str) -> None:
    columns = f"{'ours':>9}{'peer':>9}{'ours/peer':>11}{'peer/ours':>11}{'faces':>13}"
    print(f"\n{title:<40}{columns}", flush=True)


def compare(
    name: str, sides: Sequence[Side], measure: Callable[[Side], Cost], rounds: int = 3
) -> tuple[Cost, Cost]:
    """Measure the sides in turn, and print the middle round of each."""
    measured = [[measure(side) for side in sides] for _ in range(rounds)]
    ours, peer = (
        sorted(costs, key=lambda cost: cost.cpu_ms)[(rounds - 1) // 2]
        for costs in zip(*measured, strict=True)
    )
    notes = f"{ours.faces:>7.2f}{peer.faces:>6.2f}"
    if ours.p99_ms:
        notes += f"   our p99 {ours.p99_ms:.2f}"
    if ours.boxes_only >= 0.01:
        notes += f", {ours.boxes_only:.2f} with a box only"
    row(name, ours.cpu_ms, peer.cpu_ms, notes)
    return ours, peer


def row(name: str, ours: float, peer: float, notes: str = "") -> None:
    ratios = f"{ours / peer:>11.2f}{peer / ours:>11.2f}"
    print(f"  {name:<38}{ours:>9.2f}{peer:>9.2f}{ratios}{notes}", flush=True)
