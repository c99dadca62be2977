"""Imports run one way: everything may use the core, and the core and the client use nothing."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_USE = {
    "tracker": set(),
    "clients": set(),
    "service": {"tracker"},
    "training": {"tracker"},
    "benchmarks": {"tracker", "training", "service", "steadyface_client"},
}


def imports_of(folder):
    nodes = [
        n for path in (ROOT / folder).rglob("*.py") for n in ast.walk(ast.parse(path.read_bytes()))
    ]
    names = [n.module for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
    names += [alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names]
    assert names
    return {name.partition(".")[0] for name in names}


@pytest.mark.parametrize("folder", MAY_USE)
def test_the_direction_of_imports(folder):
    assert imports_of(folder) & {*MAY_USE, "tests"} <= MAY_USE[folder] | {folder}


def test_the_core_has_no_network_clock_or_logging():
    assert not imports_of("tracker") & {"asyncio", "datetime", "logging", "socket", "time", "torch"}
