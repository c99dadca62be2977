"""The `steadyface` command."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from service.cli.signals import on_stop

# Each command is a module with `add_arguments` and `run`.
_COMMANDS = {
    "serve": ("service.cli.serve", "run the face-tracking service"),
    "track": ("service.cli.track.command", "track the faces in a video, a camera or images"),
}


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else list(argv)
    # Our matrices are small, so BLAS threads would only spin. numpy reads this when imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # and so would OpenCV's

    parser = argparse.ArgumentParser(prog="steadyface", description="Track faces in video.")
    parser.add_argument("--version", action="version", version=version("steadyface"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (module_name, summary) in _COMMANDS.items():
        command_parser = commands.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported: neither should wait for the other's libraries.
        if words[:1] == [name]:
            gc.disable()  # imports make no garbage, and looking for it would slow the start
            with on_stop():
                command = import_module(module_name)
            gc.freeze()
            gc.enable()
            command.add_arguments(command_parser)
            command_parser.set_defaults(run=command.run)
    arguments = parser.parse_args(words)
    exit_code: int = arguments.run(arguments)
    return exit_code
