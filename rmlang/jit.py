"""How kernels are compiled and cached. Importing this imports Numba."""

import contextlib
import logging
from collections.abc import Callable
from typing import cast

import numba
from numba.core import event


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that Python calls."""
    return _cached(function)


def lean_kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that allocates nothing, and so can skip reference counts, which cost a tight loop
    several times its work."""
    return _cached(function, _nrt=False)


def inline[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile a helper into the kernels of its own file."""
    return cast(Callable[P, R], numba.njit(forceinline=True, error_model="numpy")(function))


def _cached[**P, R](function: Callable[P, R], **options: bool) -> Callable[P, R]:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Where no folder is writable, each process compiles for itself.
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Callable[P, R], compiled)


def specialised[R](compiled: Callable[..., R], *arguments: object) -> Callable[..., R]:
    """A kernel for arguments of exactly these types. It skips Numba's check of them, which is
    most of the cost of a short call."""
    types = tuple(map(numba.typeof, arguments))
    return cast(Callable[..., R], compiled.compile(types))  # type: ignore[attr-defined]


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the pause when a kernel is not in the cache yet."""

    announced = False

    def on_start(self, happening: event.Event) -> None:
        if not self.announced and happening.data["dispatcher"].__module__.startswith("rmlang."):
            self.announced = True
            later = "later runs will reuse them"
            if not happening.data["dispatcher"].stats.cache_path:
                later = "to keep them, set NUMBA_CACHE_DIR to a folder that you can write to"
            logging.getLogger("rmlang").warning("Compiling kernels; %s.", later)

    def on_end(self, happening: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
