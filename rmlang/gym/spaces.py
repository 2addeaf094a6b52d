"""Discrete spaces, and a fixed number for each of their members."""

import math
import operator
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from rmlang.diagnostics import RmlangError, error
from rmlang.gym.labelling import Env
from rmlang.model.external import GymDeclaration

type Space = spaces.Space[Any]


def actions_of(env: Env, declaration: GymDeclaration) -> range:
    space = env.action_space
    if not isinstance(space, spaces.Discrete):
        raise _not_discrete("actions", space, declaration)
    return range(int(space.start), int(space.start + space.n))


class Observations:
    """An observation is a row of whole numbers, each in its range."""

    def __init__(self, env: Env, declaration: GymDeclaration) -> None:
        self._space, self._declaration = env.observation_space, declaration
        self._ranges = list(self._ranges_of(self._space))
        self.count = math.prod(part.stop - part.start for part in self._ranges)
        self.key = _key_function(self._space)
        """A quick, hashable stand-in for an observation. It checks nothing."""

    def number(self, observation: Any) -> int:
        """The observation's place in the space, with its last part counting fastest."""
        number = 0
        try:
            for value, part in zip(_flat(self._space, observation), self._ranges, strict=True):
                number = number * (part.stop - part.start) + part.index(value)
        except TypeError, ValueError, LookupError:
            raise self.outside(observation) from None
        return number

    def outside(self, observation: Any) -> RmlangError:
        name, span = self._declaration.name, self._declaration.span
        return error(f"the observation {observation!r} is outside {name}'s {self._space}", span)

    def _ranges_of(self, space: Space) -> Iterator[range]:
        if isinstance(space, spaces.Tuple | spaces.Dict):
            for part in space.values() if isinstance(space, spaces.Dict) else space:
                yield from self._ranges_of(part)
            return
        low: Any
        high: Any
        if isinstance(space, spaces.Discrete):
            low, high = space.start, space.start + space.n - 1
        elif isinstance(space, spaces.MultiDiscrete):
            low, high = space.start, space.start + (space.nvec - 1)
        elif isinstance(space, spaces.MultiBinary):
            low, high = np.zeros(space.shape, int), np.ones(space.shape, int)
        elif isinstance(space, spaces.Box) and space.low.dtype.kind in "biu":
            low, high = space.low, space.high
        else:
            raise _not_discrete("observations", self._space, self._declaration)
        for first, last in zip(_numbers(low), _numbers(high), strict=True):
            yield range(first, last + 1)


def _key_function(space: Space) -> Callable[[Any], Hashable]:
    if isinstance(space, spaces.Discrete):
        return operator.index
    if isinstance(space, spaces.Tuple) and all(isinstance(one, spaces.Discrete) for one in space):
        return tuple
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        keys = [(name, _key_function(part)) for name, part in parts]
        return lambda observation: tuple([key(observation[name]) for name, key in keys])
    return lambda observation: np.asarray(observation, space.dtype).tobytes()


def _flat(space: Space, observation: Any) -> list[int]:
    if isinstance(space, spaces.Dict):
        return [one for name, part in space.items() for one in _flat(part, observation[name])]
    if isinstance(space, spaces.Tuple):
        return [one for pair in zip(space, observation, strict=True) for one in _flat(*pair)]
    return _numbers(observation)


def _numbers(value: Any) -> list[int]:
    return list(np.ravel(value).tolist())


def _not_discrete(what: str, space: Space, declaration: GymDeclaration) -> RmlangError:
    shown = " ".join(str(space).split())
    return error(
        f"{declaration.name} has {what} that tabular learning cannot number: {shown}",
        declaration.span,
        help="discretise them with a wrapper, or put the machine on the environment with "
        "rmlang.RewardMachineWrapper and train with a deep RL library",
    )
