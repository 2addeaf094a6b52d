"""Telling an environment that has the old Gym API."""

import re
from collections.abc import Mapping
from typing import Any

from rmlang.diagnostics import RmlangError, error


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
