"""One side of a comparison, and the row that sets two beside each other."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from benchmarks.load.server import SERVE, Server, running_server
from benchmarks.pipes import Call, calling
from benchmarks.speed.caller import Cost, Job, Tool
from benchmarks.tables import Row


class Side:
    """Its processes start when first needed, and end with `stack`."""

    def __init__(
        self, stack: ExitStack, tool: Tool, python: str = sys.executable, model: Path | None = None
    ) -> None:
        self.is_ours, self.python = tool == "ours", python
        self._stack, self._tool, self._model = stack, tool, str(model or "")

    @cached_property
    def server(self) -> Server:
        return self._stack.enter_context(self.fresh_server())

    @contextmanager
    def fresh_server(self, **env: str) -> Iterator[Server]:
        peers = self.python, "-m", "benchmarks.peers.server", "--landmarker", self._model
        with running_server(command=SERVE if self.is_ours else peers, env=env) as server:
            yield server

    def call(self, job: Job) -> Cost:
        return Cost(**self._caller(self._tool, self._model, asdict(job)))

    @cached_property
    def _caller(self) -> Call:
        return self._stack.enter_context(calling(self.python, "benchmarks.speed.caller"))


type Pair = tuple[Side, Side]
"""Ours, and then a peer."""


def compare(sides: Pair, measure: Callable[[Side], Cost], rounds: int) -> Row:
    """Measure the sides in turn, and keep the round with the median ratio. A shared machine's speed
    changes within seconds, so only times that were taken back to back can be compared."""
    measured = [[measure(side) for side in sides] for _ in range(rounds)]
    ours, peer = sorted(measured, key=lambda pair: pair[0].cpu_ms / pair[1].cpu_ms)[rounds // 2]
    return {
        "ms": ours.cpu_ms,
        **({"p99 ms": ours.p99_ms} if ours.p99_ms else {}),
        "peer's ms": peer.cpu_ms,
        "ratio": ours.cpu_ms / peer.cpu_ms,
        "faces": ours.faces,
        "peer's faces": peer.faces,
    }
