"""Keeps Spot in a process of its own, since a translation takes no limit and ignores Ctrl-C.

One process serves every formula. It is started afresh rather than forked, which is safe whatever
threads the caller has, and it ends with the caller, or when its input closes.
"""

from __future__ import annotations

import atexit
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rmlang import limits
from rmlang.diagnostics import RmlangError, Span, error


class _Translator:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """A forked copy of the caller must not talk to the original's process."""
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def translate(self, text: str, deterministic: bool, span: Span) -> Any:
        """The automaton of a formula, as `spot_worker` describes it."""
        with self._lock:
            try:
                return self._ask(json.dumps([text, deterministic]), span)
            except BaseException:
                self.stop()
                raise

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            # Leaving the block closes the pipes and waits for the process.
            with suppress(BrokenPipeError), process:
                process.kill()

    def _ask(self, request: str, span: Span) -> Any:
        if self._process and self._process.poll() is not None:
            self.stop()
        process = self._process or self._start(span)
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(f"{request}\n".encode())
            process.stdin.flush()
        answer = process.stdout.readline()
        if answer.endswith(b"\n"):
            return json.loads(answer)
        if process.wait() == -signal.SIGINT:
            raise KeyboardInterrupt
        if process.returncode == -signal.SIGPROF:
            raise error(
                "this formula is too large: translating it takes more than the limit of "
                f"{limits.TRANSLATION_SECONDS} seconds",
                span,
                "each step that a formula must remember can double its automaton: shorten its "
                "step counts, or write it as a machine with a counter",
            )
        raise error(f"Spot failed on this formula (exit status {process.returncode})", span)

    def _start(self, span: Span) -> subprocess.Popen[bytes]:
        if find_spec("spot") is None:
            raise _missing(span)
        script = Path(__file__).with_name("spot_worker.py")
        try:
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", script, str(limits.TRANSLATION_SECONDS)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
        except OSError as failure:
            raise error(f"cannot start a process for Spot: {failure}", span) from None
        assert process.stdout
        if not process.stdout.readline():
            raise _missing(span)
        return process


def _missing(span: Span) -> RmlangError:
    return error(
        "LTL needs the Spot library, which is not installed",
        span,
        "run `conda install -c conda-forge spot`, or on x86-64 Linux `pip install spottl`",
        ["the package named `spot` on PyPI is something else"],
    )


_TRANSLATOR = _Translator()
translate, stop = _TRANSLATOR.translate, _TRANSLATOR.stop
atexit.register(stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_TRANSLATOR.forget)
