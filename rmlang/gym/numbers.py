"""The numbers that an environment gives: its own rewards, and those in `info`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rmlang import limits


def own_reward(reward: Any) -> Any:
    """A float, if it is one number. Else it stays a vector, or whatever it is: that is an error
    only where something needs a number."""
    try:
        return float(reward)
    except TypeError, ValueError:
        if np.ndim(reward) and np.asarray(reward).dtype.kind in "biuf":
            vector = np.array(reward, np.float64)
            return vector.item() if vector.size == 1 else vector
        return reward


def with_floats(info: Mapping[str, Any]) -> dict[str, Any]:
    """A vector environment gives all copies' values the type of the first copy's, so an `int` in
    one would round the others. Truth values stay, as do numbers that a float cannot hold."""
    return {key: _as_float(value) for key, value in info.items()}


def _as_float(value: Any) -> Any:
    if isinstance(value, dict):
        return with_floats(value)
    is_whole = type(value) is int or isinstance(value, np.integer)
    if isinstance(value, np.floating) or (is_whole and abs(int(value)) <= limits.WHOLE_NUMBER):
        return float(value)
    return value
