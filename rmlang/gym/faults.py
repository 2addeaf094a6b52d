"""Exceptions from a user's own code, as diagnostics."""

import re
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rmlang.diagnostics import RmlangError, Span, error

_PACKAGE = Path(__file__).parent.parent


def fault(
    what: str, failure: Exception, span: Span | None = None, help: str | None = None
) -> RmlangError:
    """Says `what` failed and on which line. An error that is already ours keeps its words."""
    if isinstance(failure, RmlangError):
        # A copy, as callers raise it from `failure`: Dask never gets to the end of such a cycle.
        return RmlangError(*failure.diagnostics)
    frames = [
        frame
        for frame in traceback.extract_tb(failure.__traceback__)
        if not (frame.filename.startswith("<frozen") or _PACKAGE in Path(frame.filename).parents)
    ]
    notes = [f"raised at {frame.filename}:{frame.lineno}" for frame in frames[-1:]]
    cause = ": ".join(filter(None, [type(failure).__name__, str(failure)]))
    return error(f"{what}: {cause}", span, help, notes)


def checked_reset(env: Any, **arguments: Any) -> tuple[Any, dict[str, Any]]:
    """Plain unpacking would misread an old environment whose observation is a pair."""
    try:
        answer = env.reset(**arguments)
    except TypeError as failure:
        if found := re.search(r"unexpected keyword argument '(seed|options)'", str(failure)):
            raise _old_api(f"`reset` takes no `{found[1]}`") from failure
        raise
    match answer:
        case (observation, Mapping() | None as info):
            return observation, dict(info or {})
    raise _old_api(f"`reset` returns {answer!r:.60}, not an observation and an info")


def refuse_old_step(failure: Exception) -> None:
    """It may be a wrapper deep inside that fails to unpack the step."""
    if isinstance(failure, ValueError) and "(expected 5, got 4)" in str(failure):
        raise _old_api("`step` returns four values") from failure


def _old_api(sign: str) -> RmlangError:
    return error(
        f"the environment has the old Gym API: its {sign}",
        help="in Gymnasium, `reset(*, seed=None, options=None)` returns (observation, info), and "
        "`step` returns (observation, reward, terminated, truncated, info)",
    )
