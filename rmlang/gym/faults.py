"""Exceptions from a user's own code, as diagnostics."""

from __future__ import annotations

import traceback
from pathlib import Path

from rmlang.diagnostics import RmlangError, Span, error

_PACKAGE = Path(__file__).parent.parent


def fault(
    what: str, failure: Exception, span: Span | None = None, help: str | None = None
) -> RmlangError:
    """Says `what` failed and on which line. An error that is already ours stays as it is."""
    if isinstance(failure, RmlangError):
        return failure
    frames = [
        frame
        for frame in traceback.extract_tb(failure.__traceback__)
        if not (frame.filename.startswith("<frozen") or _PACKAGE in Path(frame.filename).parents)
    ]
    notes = [f"raised at {frame.filename}:{frame.lineno}" for frame in frames[-1:]]
    cause = ": ".join(filter(None, [type(failure).__name__, str(failure)]))
    return error(f"{what}: {cause}", span, help, notes)
