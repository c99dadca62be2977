"""Work cut into pieces that run side by side, each kept on disk so that it is done only once."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

type Records = NDArray[np.void]

_jobs: list[Callable[[], None]] = []


def digest(parts: Iterable[object]) -> str:
    return f"{zlib.crc32(repr(list(parts)).encode()):08x}"


def save(path: Path, array: NDArray[Any]) -> None:
    """Whole or not at all, even if the run is killed."""
    with path.with_suffix(".part").open("wb") as file:
        np.save(file, array, allow_pickle=False)
    path.with_suffix(".part").replace(path)


def load(path: Path) -> NDArray[Any]:
    return np.asarray(np.load(path))


def run_all(title: str, jobs: Sequence[Callable[[], None]], processes: int) -> None:
    """The processes are forked, and so find the jobs, with all they refer to, in their memory."""
    if jobs:
        with ProcessPoolExecutor(processes, get_context("fork"), _jobs.extend, (jobs,)) as pool:
            list(tqdm(pool.map(_run, range(len(jobs))), title, len(jobs)))


def _run(index: int) -> None:
    _jobs[index]()
