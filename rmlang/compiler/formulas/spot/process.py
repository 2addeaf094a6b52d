"""One `ltlf2dfa` process serves every formula, under limits of time and memory.

It ends with the caller, or when its input closes.
"""

import atexit
import os
import re
import selectors
import signal
import subprocess
import threading
import time
from contextlib import suppress

from rmlang import limits
from rmlang.compiler.formulas.spot.finding import spot_program
from rmlang.diagnostics import RmlangError, Span, error

_NO_FORMULA = b")"
"""Spot holds its output back until it has an error to report, so one follows each formula."""
_END, _COMPLAINT = b"\n}\n", re.compile(rb">>> [^)]")
_RESTART_SECONDS = 0.25
"""The limit on processor time is for a process's whole life, so one that has worked this long is
replaced. A start takes a twentieth of that."""
_CHUNK_BYTES = 1 << 16


class _Translator:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """A forked copy of the caller must not talk to the original's process."""
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._worked = 0.0

    def translate(self, formula: str, span: Span) -> bytes:
        """The minimal automaton of a formula in Spot's notation, as `--mtdfa-dot` prints it."""
        with self._lock:
            if self._process and (
                self._worked > _RESTART_SECONDS or self._process.poll() is not None
            ):
                self.stop()
            try:
                return self._ask(self._process or self._start(span), formula, span)
            except BaseException:
                self.stop()
                raise

    def stop(self) -> None:
        process, self._process, self._worked = self._process, None, 0.0
        if process:
            # Leaving the block closes the pipes and waits for the process.
            with suppress(BrokenPipeError), process:
                process.kill()

    def _start(self, span: Span) -> subprocess.Popen[bytes]:
        limited = (
            f"ulimit -c 0; ulimit -S -t {limits.TRANSLATION_SECONDS}; "
            f'ulimit -S -v {limits.TRANSLATION_MEMORY // 1024}; exec "$@"'
        )
        program = spot_program(span)
        try:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", limited, "sh", program, "--mtdfa-dot", "-F", "-"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={name: one for name, one in os.environ.items() if not name.startswith("SPOT_")},
                process_group=0,  # Ctrl-C is for the caller, who then stops it.
            )
        except OSError as failure:
            raise error(f"cannot start a process for Spot: {failure}", span) from None
        return self._process

    def _ask(self, process: subprocess.Popen[bytes], formula: str, span: Span) -> bytes:
        assert process.stdin and process.stdout and process.stderr
        started, answer, said = time.monotonic(), bytearray(), bytearray()
        with suppress(BrokenPipeError):
            process.stdin.write(b"%b\n%b\n" % (formula.encode(), _NO_FORMULA))
            process.stdin.flush()
        with selectors.DefaultSelector() as pipes:
            pipes.register(process.stdout, selectors.EVENT_READ, answer)
            pipes.register(process.stderr, selectors.EVENT_READ, said)
            while not answer.endswith(_END):
                for pipe, _ in pipes.select():
                    if not (chunk := os.read(pipe.fd, _CHUNK_BYTES)):
                        said += process.stderr.read()
                        raise _failure(process.wait(), bytes(said), span)
                    pipe.data.extend(chunk)
                if _COMPLAINT.search(said):
                    raise error("Spot cannot read this formula", span)
                if len(answer) > limits.TRANSLATION_BYTES:
                    raise _too_large(f"{limits.TRANSLATION_BYTES:,} bytes of text", span)
        self._worked += time.monotonic() - started
        return bytes(answer)


def _failure(status: int, said: bytes, span: Span) -> RmlangError:
    if status == -signal.SIGXCPU:
        return _too_large(f"{limits.TRANSLATION_SECONDS} seconds", span)
    if b"bad_alloc" in said or b"Out of memory" in said:
        return _too_large(f"{limits.TRANSLATION_MEMORY:,} bytes of memory", span)
    return error(f"Spot failed on this formula (exit status {status})", span)


def _too_large(limit: str, span: Span) -> RmlangError:
    return error(
        f"this formula is too large: translating it takes more than the limit of {limit}",
        span,
        "each step or label that a formula must remember can double its automaton: shorten any "
        "step counts, or write it as a machine with a counter",
    )


_TRANSLATOR = _Translator()
translate, stop = _TRANSLATOR.translate, _TRANSLATOR.stop
atexit.register(stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_TRANSLATOR.forget)
