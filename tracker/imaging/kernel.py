"""How the core's pixel loops are compiled, and where the compiled code is kept."""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

_OPTIONS: dict[str, Any] = {
    # Free reordering lets sums vectorise. NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_IMPORTED = re.compile(r"^from ([\w.]+) import", re.MULTILINE)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compiled by numba, cached on disk, and run without the GIL so that sessions overlap."""
    return _compiled(function, nogil=True)


def short_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """For a few microseconds of work. It keeps the GIL, since handing that over takes longer."""
    return _compiled(function, nogil=False)


def kernel_for[Function: Callable[..., Any]](*types: object) -> Callable[[Function], Function]:
    """A `kernel` that is compiled for these types alone, whatever layout an array comes in."""

    def decorate(function: Function) -> Function:
        dispatcher: Any = kernel(function)
        compiled = cache(lambda: dispatcher.compile(types))
        return cast("Function", wraps(function)(lambda *given: compiled()(*given)))

    return decorate


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compiled only into the kernels that call it, which shortens the first start."""
    return register_jitable(**_OPTIONS)(function)


def can_cache() -> bool:
    """Whether numba has a folder to write to. Without one, every process compiles for itself."""
    return _cache_for(can_cache) is not None


def _compiled[Function: Callable[..., Any]](function: Function, *, nogil: bool) -> Function:
    dispatcher: Any = numba.njit(nogil=nogil, **_OPTIONS)(function)
    if on_disk := _cache_for(function):
        dispatcher._cache = on_disk
    return cast("Function", dispatcher)


def _cache_for(function: Callable[..., Any]) -> FunctionCache | None:
    try:
        on_disk: Any = _SparingCache(function)  # type: ignore[no-untyped-call]
    except RuntimeError:  # numba's word for finding no writable folder
        return None
    # numba stamps a kernel with its own file alone, though callees and constants from other
    # files are compiled into it.
    digest = hashlib.sha256("".join(_sources(function.__module__)).encode())
    on_disk._cache_file._source_stamp = digest.digest()
    return cast("FunctionCache", on_disk)


class _SparingCache(FunctionCache):
    def save_overload(self, sig: object, data: object) -> None:
        with suppress(OSError):  # a full disk costs only the next start's time
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


def _sources(module: str) -> list[str]:
    """The text of a module, and of all that it imports from its own package and from this one."""
    packages, names = {module.partition(".")[0], "tracker"}, [module]
    for name in names:
        for imported in _IMPORTED.findall(_source(name)):
            if imported.partition(".")[0] in packages and imported not in names:
                names.append(imported)
    return [_source(name) for name in names]


@cache
def _source(module: str) -> str:
    """Found by its path, since it need not have been imported yet."""
    package, *inner = module.split(".")
    path = Path(cast("str", sys.modules[package].__file__))
    if inner:
        path = path.parent.joinpath(*inner)
        path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return path.read_text(encoding="utf-8")
