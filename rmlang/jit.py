"""How kernels are compiled and cached. Importing this imports Numba."""

import contextlib
import functools
import logging
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from rmlang.memory import is_shortage, require_room

_NUMBA_BYTES = 270_000_000
"""The address space that Numba and LLVM take, with room to load kernels."""
_COMPILER_BYTES = 50_000_000
"""What compiling one kernel may add to that. LLVM aborts the process if it runs out."""

require_room(_NUMBA_BYTES, "load Numba")
try:
    import numba
    from numba.core import event
except Exception as failure:
    if is_shortage(failure):  # Numba's own message would blame the installation.
        raise MemoryError("there is not enough memory to load Numba") from failure
    raise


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
    if numba.config.DISABLE_JIT:
        return _interpreted(function)
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Where no folder is writable, each process compiles for itself.
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Callable[P, R], compiled)


def _interpreted[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """For `NUMBA_DISABLE_JIT=1`: plain Python, with the habits of a kernel. Whole numbers wrap
    around quietly, a record's fields are attributes, and results are Python's own numbers."""

    @functools.wraps(function)
    def interpreted(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return _boxed(function(*map(_with_attributes, arguments)))  # type: ignore[call-arg]

    return cast(Callable[P, R], interpreted)


def _with_attributes(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        return value.view(np.dtype((np.record, value.dtype)))
    return _mapped(_with_attributes, value)


def _boxed(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_) else _mapped(_boxed, value)


def _mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """A tuple, named or not, with the function applied to its parts. Anything else as it is."""
    if not isinstance(value, tuple):
        return value
    return getattr(type(value), "_make", tuple)(map(function, value))


def specialised[R](compiled: Callable[..., R], *arguments: object) -> Callable[..., R]:
    """A kernel for arguments of exactly these types. It skips Numba's check of them, which is
    most of the cost of a short call."""
    if numba.config.DISABLE_JIT:
        return compiled
    types = tuple(map(numba.typeof, arguments))
    return cast(Callable[..., R], compiled.compile(types))  # type: ignore[attr-defined]


def compiling(note: Callable[[float], None]) -> contextlib.AbstractContextManager[object]:
    """On leaving, `note` gets the seconds spent on compiling and loading kernels, if any were."""
    timer: contextlib.AbstractContextManager[object] = event.install_timer(
        "numba:compiler_lock", note
    )
    return timer


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the pause when a kernel is not in the cache yet, and sees that there is room."""

    announced = False

    def on_start(self, happening: event.Event) -> None:
        if not happening.data["dispatcher"].__module__.startswith("rmlang."):
            return
        require_room(_COMPILER_BYTES, "compile a kernel")
        if not self.announced:
            self.announced = True
            later = "later runs will reuse them"
            if not happening.data["dispatcher"].stats.cache_path:
                later = "to keep them, set NUMBA_CACHE_DIR to a folder that you can write to"
            logging.getLogger("rmlang").warning("Compiling kernels; %s.", later)

    def on_end(self, happening: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
