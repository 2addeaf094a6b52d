"""One worker process on this machine: the handle to it, and what runs inside it."""

import contextlib
import importlib
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from multiprocessing import Pipe, resource_tracker
from multiprocessing.connection import Connection
from typing import Any

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from rmlang.experiment.executors.payload import Payload, carry_out
from rmlang.model.results import Run

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_WATCH_SECONDS = 0.2


class WorkerDied(Exception):
    """The process crashed or was killed."""


class Worker:
    """A pool of one, so that a crash takes only its own job with it."""

    def __init__(self) -> None:
        # Nothing is ever sent. The system closes this end when this process ends, in any way.
        watched, self._lifeline = Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(
            1, initializer=_settle_in, initargs=(watched,), env=_ONE_THREAD
        )
        self._guard = threading.Lock()

    def start(self) -> None:
        """Returns when the process has imported what it needs."""
        self._call(os.getpid)

    def train(self, payload: Payload, order: bytes) -> list[Run]:
        while (runs := self._call(_train_unless_cold, payload, order)) is None:
            # One process compiles at a time; the next one then finds the kernel in the cache.
            with global_compiler_lock:
                self._call(_compile_wanted)
        return list(runs)

    def stop(self) -> None:
        with self._guard:
            self._pool.shutdown(kill_workers=True)
            self._lifeline.close()

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            with self._guard:
                _shield_new_processes()
                future = self._pool.submit(function, *arguments)
            return future.result()
        except BrokenProcessPool:
            raise WorkerDied from None


def _shield_new_processes() -> None:
    """Ctrl-C is the parent's to handle. A new process inherits this thread's signal mask."""
    if os.name == "posix":
        resource_tracker.ensure_running()  # Starting it later would clear the mask.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def _settle_in(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    sys.stdout = sys.stderr  # What a plugin prints must not mix with the results.
    logging.getLogger("rmlang").disabled = True
    importlib.import_module("rmlang.experiment.train")


def _end_with_parent(lifeline: Connection) -> None:
    """A parent that is killed outright cannot stop its workers.

    A fork of the parent would keep the pipe open, but where there are forks, an orphan also gets
    another parent.
    """
    parent = os.getppid()
    with contextlib.suppress(OSError):  # How Windows reports a closed pipe.
        while not lifeline.poll(_WATCH_SECONDS) and os.getppid() == parent:
            pass
    os._exit(1)


class _Cold(BaseException):
    """A kernel is not in the cache."""


_wanted: list[dict[str, Any]] = []


class _RefuseToCompile(event.Listener):  # type: ignore[misc]
    def on_start(self, happening: event.Event) -> None:
        if happening.data["dispatcher"].__module__.startswith("rmlang."):
            _wanted.append(happening.data)
            raise _Cold

    def on_end(self, happening: event.Event) -> None:
        pass


def _train_unless_cold(payload: Payload, order: bytes) -> list[Run] | None:
    try:
        with event.install_listener("numba:compile", _RefuseToCompile()):
            return carry_out(payload, order)
    except _Cold:
        return None


def _compile_wanted() -> None:
    while _wanted:
        kernel = _wanted.pop()
        kernel["dispatcher"].compile(tuple(kernel["args"]))
