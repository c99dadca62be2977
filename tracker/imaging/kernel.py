"""How the core's pixel loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    # Free reordering lets sums vectorise. NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compiled by numba, cached on disk, and run without the GIL so that sessions overlap."""
    return cast("Function", numba.njit(nogil=True, cache=True, **_OPTIONS)(function))


def short_kernel(function: Function) -> Function:
    """For a few microseconds of work. It keeps the GIL, since handing that over takes longer."""
    return cast("Function", numba.njit(cache=True, **_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """Compiled only into the kernels that call it, which shortens the first start."""
    return register_jitable(**_OPTIONS)(function)
