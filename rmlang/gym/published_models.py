"""An environment's published model, as tables."""

import contextlib
import logging
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from rmlang import limits
from rmlang.diagnostics import error
from rmlang.faults import fault
from rmlang.gym.labelling import Env
from rmlang.gym.making import make
from rmlang.gym.numbers import own_reward
from rmlang.gym.spaces import Observations, actions_of
from rmlang.model.alphabet import Alphabet, Letter
from rmlang.model.external import GymDeclaration
from rmlang.model.mdp import Mdp, Variable

type _Outcome = tuple[int, Letter, bool, float]
"""The observation after, the letter, whether the episode ends, and the reward."""

_LIMIT_STAYS = (
    "%s has a TimeLimit of %d steps inside its wrappers, which `horizon` does not lift."
    " To lift it, pass `max_episode_steps=-1` to `gymnasium.make`."
)

# The classes whose `step` and `reset` only sample the model, and the options that we know of.
_FAITHFUL: frozendict[type[Env], set[str]] = frozendict(
    {
        FrozenLakeEnv: {"desc", "map_name", "is_slippery", "success_rate", "reward_schedule"},
        CliffWalkingEnv: {"is_slippery"},
        TaxiEnv: {"is_rainy", "rainy_probability", "fickle_passenger", "fickle_probability"},
    }
)


def model_of(declaration: GymDeclaration) -> Mdp | None:
    """The reachable part of the environment's model, if it has one that can be believed."""
    if declaration.is_from_python and not declaration.registration:
        return None  # A saved run's spec can still be read, without the object that it ran on.
    env, horizon, labeller, uses_info, inner_limit = make(declaration)
    if inner_limit and (declaration.horizon or 0) > inner_limit:
        logging.getLogger("rmlang").warning(_LIMIT_STAYS, declaration.name, inner_limit)
    declaration = replace(declaration, labeller=labeller)
    with contextlib.closing(env):
        actions, observations = actions_of(env, declaration), Observations(env, declaration)
        if uses_info or not _is_its_model(env):
            return None
        try:
            return _lowered(env, declaration, actions, observations, horizon)
        except _NotNumbers:
            return None  # Tables hold one number for each outcome.
        except Exception as failure:
            what = f"cannot read {declaration.name}'s model"
            raise fault(what, failure, declaration.span) from failure


class _NotNumbers(Exception):
    """The model's rewards are vectors, or the like."""


def _is_its_model(env: Env) -> bool:
    """Having a `P` proves nothing: a subclass that pays for its history inherits one."""
    if isinstance(env, gymnasium.Wrapper) or {"step", "reset"} & vars(env).keys():
        return False
    kind = type(env)
    if vars(kind).get("metadata", {}).get("exact_model"):
        return isinstance(env.observation_space, gymnasium.spaces.Discrete)
    for stock, options in _FAITHFUL.items():
        if kind.step is stock.step and kind.reset is stock.reset:
            given = set(env.spec.kwargs) if kind is stock and env.spec else set()
            is_fickle = getattr(env, "fickle_passenger", False)
            return given <= {*options, "render_mode"} and not is_fickle
    return False


def _lowered(
    env: Any, declaration: GymDeclaration, actions: range, observations: Observations, horizon: int
) -> Mdp:
    chances = np.asarray(env.initial_state_distrib, np.float64)
    _check_distribution(chances.tolist(), "at the start", declaration)
    starts = (np.flatnonzero(chances) + int(env.observation_space.start)).tolist()
    rows: dict[int, list[dict[_Outcome, float]]] = {}
    pending, met = list(starts), set(starts)
    while pending:
        if (before := pending.pop()) not in rows:
            rows[before] = [_outcomes(env, declaration, before, action) for action in actions]
            for after, _, ends, _ in (outcome for pair in rows[before] for outcome in pair):
                met.add(after)
                pending += [] if ends else [after]
    states = sorted(met, key=observations.number)
    number = {observation: index for index, observation in enumerate(states)}
    pairs = [pair for state in states for pair in rows.get(state, [{}] * len(actions))]
    afters, letters, endings, rewards = zip(*(one for pair in pairs for one in pair), strict=True)
    named = sorted(name for letter in set(letters) for name in letter)
    labels = tuple(dict.fromkeys([*declaration.labels, *named]))
    alphabet = Alphabet(labels, tuple(dict.fromkeys(letters)))
    if len(alphabet) > limits.ALPHABET_LETTERS:
        most = limits.ALPHABET_LETTERS
        raise error(f"{declaration.name} yields more label sets than {most:,}")
    return Mdp(
        actions=tuple(map(str, actions)),
        alphabet=alphabet,
        offsets=np.cumsum([0, *map(len, pairs)], dtype=np.int64),
        successor=np.array([number[after] for after in afters], np.int32),
        probability=np.array([chance for pair in pairs for chance in pair.values()]),
        letter=np.array([alphabet.number[letter] for letter in letters], np.int32),
        ends=np.array(endings, np.bool_),
        starts=np.array([number[start] for start in starts], np.int32),
        start_probability=chances[chances > 0],
        discount=declaration.discount,
        horizon=horizon,
        variables={"observation": Variable(np.array(states, np.int64))},
        reward=np.array(rewards, np.float64),
    )


def _outcomes(
    env: Any, declaration: GymDeclaration, before: int, action: int
) -> dict[_Outcome, float]:
    listed = env.P[before][action]
    where = f"of action {action} at observation {before}"
    _check_distribution([chance for chance, *_ in listed], where, declaration)
    merged: dict[_Outcome, float] = defaultdict(float)
    for chance, after, reward, ends in listed:
        if type(reward := own_reward(reward)) is not float:
            raise _NotNumbers
        if not math.isfinite(reward):
            raise error(f"in {declaration.name}, a reward {where} is {reward}", declaration.span)
        if chance > 0:
            letter = declaration.labeller(before, action, int(after), reward, {})
            merged[int(after), letter, bool(ends), reward] += chance
    return merged


def _check_distribution(chances: Iterable[float], where: str, declaration: GymDeclaration) -> None:
    chances = list(chances)
    if not (abs(math.fsum(chances) - 1) <= 1e-9 and min(chances) >= 0):
        raise error(
            f"in {declaration.name}, the probabilities {where} are not a distribution",
            declaration.span,
            notes=[f"they sum to {sum(chances):g}, and the least is {min(chances, default=0):g}"],
        )
