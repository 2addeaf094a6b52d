"""The `rmlang` command: picks a subcommand, and turns its failures into exit statuses."""

import _thread
import argparse
import contextlib
import errno
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn
lazy import threading

from rmlang.cli.common import UsageError, print_json, report
from rmlang.diagnostics import Diagnostic, RmlangError
from rmlang.memory import is_shortage, memory_limit
from rmlang.version import VERSION

COMMANDS = frozendict(
    {
        "run": "train every learn block of a spec, and compare them",
        "check": "compile and analyse a spec without training",
        "trace": "follow a trace, or a list of actions, step by step",
        "show": "draw the world, the machines and the advice",
        "dfa": "turn LTL, a regular expression or an advice into a minimal DFA",
        "infer": "learn a machine from recorded episodes",
        "convert": "print another code base's task file as a machine block",
        "report": "rebuild a run folder's report",
        "init": "copy a bundled example here",
    }
)
BAD_INPUT, BAD_USAGE, INTERRUPTED, CLOSED_PIPE = 1, 2, 130, 141
_WRITE_ERRORS = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Merely asking whether to use colour would add 10 ms to every command.
        options["color"] = False
        super().__init__(**options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def main(argv: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    parser = _Parser(prog="rmlang", description="Reinforcement learning with reward machines.")
    parser.add_argument("--version", action="version", version=f"rmlang {VERSION}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    chosen: argparse.ArgumentParser = parser
    problems: Sequence[Diagnostic]
    try:
        for name, summary in COMMANDS.items():
            subparser = subparsers.add_parser(name, help=summary, description=summary)
            if argv and argv[0] == name:
                command, chosen = importlib.import_module(f"rmlang.cli.{name}"), subparser
                command.add_arguments(subparser)
                subparser.add_argument("--json", action="store_true", help="print one JSON object")
        args = parser.parse_args(argv)
        return int(command.execute(args))
    except RmlangError as failure:
        status, problems = BAD_INPUT, failure.diagnostics
    except UsageError as failure:
        chosen.print_usage(sys.stderr)
        status, problems = BAD_USAGE, [Diagnostic(str(failure))]
    except KeyboardInterrupt:
        status, problems = INTERRUPTED, [Diagnostic("interrupted")]
    except Exception as failure:
        if not is_shortage(failure):
            raise
        status, problems = BAD_INPUT, [_out_of_memory()]
    if "--json" in argv:
        print_json({"ok": False, "diagnostics": [problem.to_json() for problem in problems]})
    else:
        report(problems)
    return status


def _out_of_memory() -> Diagnostic:
    message = "this needs more memory than is available"
    if (limit := memory_limit()) is None:
        return Diagnostic(message)
    return Diagnostic(
        message,
        notes=(f"this process is limited to {limit / 1e6:,.0f} MB, its libraries included",),
        help="raise the limit that `ulimit -v` or `ulimit -d` shows",
    )


def _keep_interrupts(lost: sys.UnraisableHookArgs) -> None:
    """Python drops a Ctrl-C that lands in a finaliser, or in a callback while Numba compiles."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(lost)


def entry() -> NoReturn:
    # Imports make most of a short run's objects, and none of them is garbage.
    gc.set_threshold(500_000)
    if memory_limit():  # Each thread takes a buffer, and OpenBLAS fakes a Ctrl-C if one fails.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.unraisablehook = _keep_interrupts
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # What is printed must paste back into a spec.
    try:
        try:
            status = main(sys.argv[1:])
        finally:  # `--help` leaves by SystemExit.
            print(end="", flush=True)
    except OSError as failure:
        # Files are written under messages of their own, which leaves the standard streams.
        if failure.filename or failure.errno not in _WRITE_ERRORS:
            raise
        status = CLOSED_PIPE if isinstance(failure, BrokenPipeError) else BAD_INPUT
        if status != CLOSED_PIPE:
            with contextlib.suppress(OSError):
                report([Diagnostic(f"cannot write the output: {failure.strerror}")])
        for stream in 1, 2:  # Python would fail again on what is left in their buffers.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    gc.freeze()
    sys.exit(status)
