"""From a declaration to a Gymnasium environment."""

from __future__ import annotations

import inspect
from typing import Any, NamedTuple, TypeAlias

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from rmlang.diagnostics import RmlangError, did_you_mean, error
from rmlang.gym.faults import fault
from rmlang.model.external import GymDeclaration

Env: TypeAlias = gymnasium.Env[Any, Any]

DEFAULT_HORIZON = 1000


class Made(NamedTuple):
    env: Env
    """Without its time limit, and without the checks that `gymnasium.make` adds to each step."""
    horizon: int


def make(declaration: GymDeclaration) -> Made:
    try:
        env = declaration.factory() if declaration.factory else _from_registry(declaration)
    except Exception as failure:
        raise fault(f"cannot make {declaration.id}", failure, declaration.span) from failure
    if not isinstance(env, gymnasium.Env):
        raise error(f"expected a gymnasium.Env, not {type(env).__name__}", declaration.span)
    limits: list[int] = []
    env = _without_stock_wrappers(env, limits)
    return Made(env, declaration.horizon or min(limits, default=DEFAULT_HORIZON))


def _from_registry(declaration: GymDeclaration) -> Env:
    # Given an id with a colon, `gymnasium.make` would import a module. It only gets registrations.
    registration = gymnasium.registry.get(declaration.id)
    if registration is None:
        raise _unknown_id(declaration)
    _check_options(declaration, registration)
    options: dict[str, Any] = dict(declaration.options)
    return gymnasium.make(registration, **options)


def _unknown_id(declaration: GymDeclaration) -> RmlangError:
    if ":" in declaration.id:
        message, hint = "a spec cannot name a module to import", None
    else:
        message = f"no Gymnasium environment is registered as `{declaration.id}`"
        hint = did_you_mean(declaration.id, gymnasium.registry)
    plugin = "register your own with `--plugin MODULE`, or in Python before loading the spec"
    return error(message, declaration.span, hint or plugin, [plugin] if hint else [])


def _check_options(declaration: GymDeclaration, registration: EnvSpec) -> None:
    creator = registration.entry_point
    if not (creator and declaration.options):
        return
    creator = load_env_creator(creator) if isinstance(creator, str) else creator
    parameters = inspect.signature(creator).parameters
    if any(one.kind == one.VAR_KEYWORD for one in parameters.values()):
        return
    for name, value in declaration.options.items():
        if name not in parameters:
            listing = f"its options are {', '.join(parameters)}" if parameters else "it has none"
            raise error(
                f"{declaration.id} has no option `{name}`",
                declaration.span,
                did_you_mean(name, parameters) or listing,
            )
        # Python would take the string "false" as true.
        if isinstance(parameters[name].default, bool) and isinstance(value, str):
            raise error(
                f"the option `{name}` is `true` or `false`, without quotes", declaration.span
            )


def _without_stock_wrappers(env: Env, limits: list[int]) -> Env:
    if not isinstance(env, gymnasium.Wrapper):
        return env
    env.env = _without_stock_wrappers(env.env, limits)
    if type(env) is TimeLimit:
        limits.append(env._max_episode_steps)
    return env.env if type(env) in (TimeLimit, OrderEnforcing, PassiveEnvChecker) else env
