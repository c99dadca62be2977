"""How the core's pixel loops are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

# Free reordering lets sums vectorise. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Compile with numba: cached on disk, and without the GIL so that sessions run in parallel."""
    compiler = numba.njit(nogil=True, cache=True, fastmath=_FAST_MATH, error_model="numpy")
    return cast("Callable[Arguments, Returned]", compiler(function))
