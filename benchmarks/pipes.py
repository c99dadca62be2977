"""Calling a function in another interpreter, such as a peer's.

Only Python's own types may cross the pipe, since the two sides have different versions of numpy.
"""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

type Call = Callable[..., Any]

_LAST_LINES = 5


def answer_calls(function: Call) -> None:
    """The main loop of a module that `calling` starts. It ends when the caller does."""
    with suppress(EOFError):
        while True:
            pickle.dump(function(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()


@contextmanager
def calling(python: str, module: str) -> Iterator[Call]:
    """MediaPipe logs much, so the module's own words are shown only if it fails."""
    pipe = subprocess.PIPE

    def call(*arguments: object) -> Any:
        assert process.stdin and process.stdout
        try:
            pickle.dump(arguments, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (BrokenPipeError, EOFError):
            process.wait()
            log.seek(0)
            words = "".join(log.readlines()[-_LAST_LINES:])
            raise SystemExit(f"{python} -m {module} failed:\n{words}") from None

    with tempfile.TemporaryFile("w+") as log:
        try:
            process = subprocess.Popen([python, "-m", module], stdin=pipe, stdout=pipe, stderr=log)
        except OSError as error:
            raise SystemExit(f"{python} cannot be run: {error.strerror}") from error
        try:
            yield call
        finally:
            process.kill()
            process.communicate()
