"""An environment's time limits, and the spec's horizon.

A limit outside all of the user's wrappers counts the agent's steps, so the horizon can stand in for
it. One inside them is part of the environment: a wrapper may count its steps otherwise, or react
when it strikes.
"""

from typing import NamedTuple

import gymnasium
from gymnasium import wrappers

from rmlang.gym.labelling import Env

_DEFAULT_HORIZON = 1000
_CHECKS = (wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)
_ONE_FOR_ONE = frozenset(
    kind.step
    for kind in (
        gymnasium.Wrapper,
        gymnasium.ActionWrapper,
        gymnasium.ObservationWrapper,
        gymnasium.RewardWrapper,
        wrappers.RecordEpisodeStatistics,
        wrappers.TimeLimit,
    )
)
"""The `step` methods that are known to take one inner step, and to pass its truncation on."""


class Limited(NamedTuple):
    env: Env
    """Without its outer time limits, and without the checks that `gymnasium.make` adds."""
    horizon: int
    inner_limit: int | None
    """The least time limit that is still in `env`, in its own steps."""


def limited(env: Env, horizon: int | None) -> Limited:
    env, outer = _without_checks(env), []
    while type(env) is wrappers.TimeLimit:
        outer.append(env._max_episode_steps)
        env = env.env
    inner, in_agent_steps, is_in_step, layer = [], [], True, env
    while isinstance(layer, gymnasium.Wrapper):
        is_in_step &= type(layer).step in _ONE_FOR_ONE
        if isinstance(layer, wrappers.TimeLimit):
            inner.append(layer._max_episode_steps)
            in_agent_steps += [layer._max_episode_steps] * is_in_step
        layer = layer.env
    horizon = horizon or min(outer, default=max([_DEFAULT_HORIZON, *inner]))
    return Limited(env, min([horizon, *in_agent_steps]), min(inner, default=None))


def _without_checks(env: Env) -> Env:
    if not isinstance(env, gymnasium.Wrapper):
        return env
    env.env = _without_checks(env.env)
    return env.env if type(env) in _CHECKS else env
