"""`python -m benchmarks.accuracy DATA`: prints the tables of docs/accuracy.md."""

from contextlib import ExitStack

from benchmarks.accuracy.subjects import MediaPipe
from benchmarks.accuracy.suites import COMPARED, SUITES
from benchmarks.command import add_peer_flags, show, suite_inputs, suite_parser
from benchmarks.pipes import calling
from benchmarks.tables import OURS, PEER, Table


def _side_by_side(ours: Table, peers: Table) -> Table:
    """A lone row takes its subject's name. Of a table with a mean, the peer shows its summary."""
    if len(ours) == 1:
        return dict(zip((OURS, PEER), [*ours.values(), *peers.values()], strict=False))
    names = [name for name in peers if name in ("mean", "worst")] or peers
    return ours | {f"{PEER}, {name}": peers[name] for name in names}


def main() -> None:
    parser = suite_parser("benchmarks.accuracy", SUITES)
    add_peer_flags(parser, required=False)
    given, peer = parser.parse_args(), None
    if bool(given.peer) != bool(given.landmarker):
        parser.error("--peer and --landmarker go together")
    with suite_inputs(given) as (data, models), ExitStack() as stack:
        if given.peer:
            call = stack.enter_context(calling(given.peer, "benchmarks.peers.answers"))
            peer = MediaPipe(call, given.landmarker)
        for name in given.suites:
            peers = COMPARED[name](data, peer) if peer and name in COMPARED else {}
            show(name, _side_by_side(SUITES[name](data, models), peers), given)


if __name__ == "__main__":
    main()
