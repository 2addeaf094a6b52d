"""The Gymnasium environment that a user's algorithm trains in."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import gymnasium
from gymnasium.spaces import Discrete

from rmlang.learning.engine.python_loop import PythonLoop

_UNCOUNTED = 2**62
_loops: dict[int, PythonLoop] = {}
_tickets = itertools.count()


class TrainingEnv(gymnasium.Env[Any, Any]):
    """It holds only a number, so no attribute of it leads to the world or the machine."""

    def __init__(self, ticket: int, states: int | None, actions: int, seed: int) -> None:
        self._ticket = ticket
        self.observation_space = Discrete(states or _UNCOUNTED, seed=seed)
        self.action_space = Discrete(actions, seed=seed)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """The run's seed decides what the world does, so that seeds stay independent."""
        return _loops[self._ticket].reset(), {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        return _loops[self._ticket].step(action)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a run has one world, so its environment cannot be copied or pickled")


@contextmanager
def environment_of(loop: PythonLoop) -> Iterator[TrainingEnv]:
    _loops[ticket := next(_tickets)] = loop
    try:
        yield TrainingEnv(ticket, loop.states, loop.actions, loop.seed)
    finally:
        del _loops[ticket]
