"""What the command lines of the benchmarks share."""

import argparse
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.datasets import Data
from benchmarks.manual import write_table
from benchmarks.tables import Table, markdown
from tracker import ModelError, Models, load_models
from training.data import DataError


def table_parser(module: str, flag: str, names: Collection[str]) -> argparse.ArgumentParser:
    """`flag` chooses among the tables."""
    parser = argparse.ArgumentParser(prog=f"python -m {module}")
    parser.add_argument(flag, nargs="+", choices=names, default=list(names))
    parser.add_argument(
        "--write", action="store_true", help="also put each table in its place under docs/"
    )
    return parser


def suite_parser(module: str, names: Collection[str]) -> argparse.ArgumentParser:
    parser = table_parser(module, "--suites", names)
    parser.add_argument("data", type=Path, help="a folder laid out as in docs/accuracy.md")
    parser.add_argument("--models", type=Path, help="a model folder, in place of the shipped one")
    for name in Data._fields:
        flag = f"--{name.replace('_', '-')}"
        parser.add_argument(flag, type=Path, metavar="DIR", help="in place of the usual one")
    return parser


def add_peer_flags(parser: argparse.ArgumentParser, *, required: bool) -> None:
    parser.add_argument(
        "--peer", required=required, metavar="PYTHON", help="an interpreter that has MediaPipe"
    )
    parser.add_argument(
        "--landmarker", type=existing_file, metavar="FILE", help="MediaPipe's face_landmarker.task"
    )


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a file")
    return Path(text)


@contextmanager
def suite_inputs(given: argparse.Namespace) -> Iterator[tuple[Data, Models]]:
    """A fault in the data or the models ends the command with one line."""
    usual = Data.under(given.data)._asdict()
    data = Data(*(getattr(given, name) or folder for name, folder in usual.items()))
    try:
        yield data, load_models(given.models)
    except (DataError, ModelError) as error:
        sys.exit(str(error))


def show(name: str, table: Table, given: argparse.Namespace) -> None:
    print("", *markdown(name, table), sep="\n", flush=True)
    if given.write:
        write_table(name, table)
