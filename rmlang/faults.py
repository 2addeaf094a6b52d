"""Exceptions from a user's own code, as diagnostics."""

import contextlib
import importlib
import traceback
from collections.abc import Iterator
from pathlib import Path

from rmlang.diagnostics import RmlangError, Span, error

_PACKAGE = Path(__file__).parent


def fault(
    what: str, failure: Exception, span: Span | None = None, help: str | None = None
) -> RmlangError:
    """Says `what` failed and on which line. An error that is already ours keeps its words."""
    if isinstance(failure, RmlangError):
        # A copy, as callers raise it from `failure`: Dask never gets to the end of such a cycle.
        return RmlangError(*failure.diagnostics)
    frames = _outside_rmlang(traceback.extract_tb(failure.__traceback__))
    notes = [f"raised at {frame.filename}:{frame.lineno}" for frame in frames[-1:]]
    return error(f"{what}: {_cause(failure)}", span, help, notes)


@contextlib.contextmanager
def users_code(whose: str) -> Iterator[None]:
    """An exception inside becomes an error that shows the user's part of the traceback."""
    try:
        yield
    except (Exception, SystemExit) as failure:
        raise traced(whose, failure) from failure


def traced(whose: str, failure: BaseException) -> RmlangError:
    report = traceback.TracebackException.from_exception(failure)
    report.stack[:] = _outside_rmlang(report.stack)
    if isinstance(failure, RmlangError) and not report.stack:
        return RmlangError(*failure.diagnostics)
    notes = ["".join(report.format()).rstrip().replace("\n", "\n    ")] if report.stack else []
    hint = failure.diagnostics[0].help if isinstance(failure, RmlangError) else None
    if isinstance(failure, AttributeError) and failure.obj is None and "machine" in str(notes):
        hint = "`problem.machine` is None unless the algorithm has `sees_machine=True`"
    return error(f"{whose} failed: {_cause(failure).partition('\n')[0]}", help=hint, notes=notes)


def _cause(failure: BaseException) -> str:
    if isinstance(failure, RmlangError):
        return failure.diagnostics[0].message
    return ": ".join(filter(None, [type(failure).__name__, str(failure)]))


def _outside_rmlang(frames: traceback.StackSummary) -> list[traceback.FrameSummary]:
    return [
        frame
        for frame in frames
        if not (frame.filename.startswith("<frozen") or _PACKAGE in Path(frame.filename).parents)
        and frame.filename not in (contextlib.__file__, importlib.__file__)
    ]
