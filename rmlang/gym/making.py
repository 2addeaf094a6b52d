"""From a declaration to a Gymnasium environment."""

import copy
import inspect
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator

from rmlang.diagnostics import RmlangError, did_you_mean, error
from rmlang.faults import fault
from rmlang.gym.labelling import (
    Env,
    Labelling,
    PythonLabeller,
    SpecLabeller,
    holds_an_environment,
)
from rmlang.gym.time_limits import limited
from rmlang.model.external import FROM_PYTHON, GymDeclaration, Labeller


class Made(NamedTuple):
    env: Env
    """Without its outer time limit, and without the checks that `gymnasium.make` adds."""
    horizon: int
    labeller: Labeller
    uses_info: bool
    inner_limit: int | None
    """A time limit inside the user's wrappers, which stays."""


def make(declaration: GymDeclaration) -> Made:
    # Given an id with a colon, `gymnasium.make` would import a module. It only gets registrations.
    if not (registration := declaration.registration):
        raise _unknown_id(declaration)
    options: dict[str, Any] = dict(declaration.options)
    try:
        _check_options(declaration, registration)
        env = gymnasium.make(registration, **options)
    except Exception as failure:
        cause = failure.__cause__ if isinstance(failure.__cause__, TypeError) else failure
        raise fault(f"cannot make {declaration.name}", cause, declaration.span) from failure
    env, horizon, inner_limit = limited(env, declaration.horizon)
    return Made(env, horizon, *labeller_on(env, declaration), inner_limit)


def labeller_on(env: Env, declaration: GymDeclaration) -> tuple[Labeller, bool]:
    """The labelling function, and whether it sees more than observations, action and reward."""
    creator = declaration.registration and declaration.registration.entry_point
    if isinstance(creator, _Handed) and creator.label:
        labeller = PythonLabeller(creator.label, declaration.labels, env)
        return labeller, labeller.uses_info
    return SpecLabeller(declaration.labeller), declaration.uses_info


def register(env: Env | Callable[[], Env], label: Labelling | None) -> str:
    """Give an environment, or a function that makes one, an id that a spec can name."""
    if label and holds_an_environment(label):
        raise error(
            "the labelling function reads an environment object, but it is copies that are stepped",
            help="take the one being stepped as a parameter: `lambda observation, env: ...`",
        )
    if not callable(env):
        require_environment(env)
    try:
        sample, another = (env, env) if isinstance(env, gymnasium.Env) else (env(), env())
    except Exception as failure:
        hint = "pass a gymnasium.Env, or a function without arguments that makes one"
        raise fault("cannot make the environment", failure, help=hint) from failure
    require_environment(sample)
    name = type(sample.unwrapped).__name__
    if sample.unwrapped is another.unwrapped:
        env = _copied(sample)
    else:
        sample.close()
        another.close()
    ids = (f"{FROM_PYTHON}{name}{f'_{n}' * (n > 1)}" for n in itertools.count(1))
    free = next(one for one in ids if one not in gymnasium.registry)
    gymnasium.register(free, _Handed(env, label), order_enforce=False, disable_env_checker=True)
    return free


def require_environment(env: object) -> None:
    if isinstance(env, gymnasium.Env):
        return
    hint = None
    if isinstance(env, str):
        hint = f'make one from its id: `gymnasium.make("{env}")`'
    elif hasattr(env, "step"):
        hint = "its class must derive from gymnasium.Env; the old `gym.Env` has another API"
    raise error(f"expected a gymnasium.Env, not {type(env).__name__}", help=hint)


@dataclass(frozen=True)
class _Handed:
    env: Env | Callable[[], Env]
    label: Labelling | None

    def __call__(self, **options: Any) -> Env:
        return _copied(self.env) if isinstance(self.env, gymnasium.Env) else self.env()


def _copied(env: Env) -> Env:
    try:
        return copy.deepcopy(env)
    except Exception as failure:
        hint = "training and evaluation each need their own: pass a function that makes one"
        raise fault("cannot copy the environment", failure, help=hint) from failure


def _unknown_id(declaration: GymDeclaration) -> RmlangError:
    if declaration.is_from_python:
        return error(
            f"this spec's environment, {declaration.name}, was an object in a Python session",
            help="build the spec again with rmlang.from_gymnasium",
        )
    message = f"no Gymnasium environment is registered as `{declaration.id}`"
    hint = did_you_mean(declaration.id, gymnasium.registry)
    plugin = "register your own with `--plugin MODULE`, or in Python before loading the spec"
    return error(message, declaration.span, hint or plugin, [plugin] if hint else [])


def _check_options(declaration: GymDeclaration, registration: EnvSpec) -> None:
    creator: Any = registration.entry_point
    if not (creator and (options := declaration.options)):
        return
    if (
        options.get("map_name", "") is None
        and "FrozenLake" in str(creator)
        and not options.get("desc")
    ):
        raise error(
            "without `map_name` or `desc`, each copy of the lake draws a map that no seed fixes",
            declaration.span,
            help='write the map out, as in `option desc = ["SFF", "FHF", "FFG"]`',
        )
    creator = load_env_creator(creator) if isinstance(creator, str) else creator
    parameters = inspect.signature(creator).parameters
    if any(one.kind == one.VAR_KEYWORD for one in parameters.values()):
        return
    for name, value in options.items():
        if name not in parameters:
            listing = f"its options are {', '.join(parameters)}" if parameters else "it has none"
            raise error(
                f"{declaration.name} has no option `{name}`",
                declaration.span,
                did_you_mean(name, parameters) or listing,
            )
        # Python would take the string "false" as true.
        if isinstance(parameters[name].default, bool) and isinstance(value, str):
            raise error(
                f"the option `{name}` is `true` or `false`, without quotes", declaration.span
            )
