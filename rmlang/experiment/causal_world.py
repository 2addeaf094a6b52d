"""Causes in a world without a model: trusted on request, and checked at every step."""

import itertools
from collections.abc import Sequence

from rmlang.analysis.trusted_causes import CutTask
from rmlang.diagnostics import error
from rmlang.model.alphabet import Letter, format_trace
from rmlang.model.sample import End
from rmlang.model.world import SteppedWorld


class CausalWorld:
    """Ends an episode once it can earn nothing more."""

    def __init__(self, world: SteppedWorld, tasks: Sequence[CutTask]) -> None:
        self.states, self.actions, self.labels = world.states, world.actions, world.labels
        self.first_action = world.first_action
        self.discount, self.horizon = world.discount, world.horizon
        self._world, self._turns = world, itertools.cycle(tasks)

    @property
    def truncated(self) -> bool:
        return self._world.truncated

    def reset(self) -> int:
        self._task = next(self._turns)
        self._state = self._task.start
        self._trace: list[Letter] = []
        return self._world.reset()

    def step(self, action: int) -> tuple[int, Letter, float, End]:
        state, letter, reward, end = self._world.step(action)
        self._trace.append(letter)
        self._state, _, is_allowed = self._task.move(self._state, letter)
        if not is_allowed:
            cause = next(one for one in self._task.causes if not one.dfa.accepts(self._trace))
            raise error(
                f"the cause `{cause.text}` is false: an episode broke it",
                cause.span,
                notes=[f"labels: {format_trace(self._trace)}"],
            )
        if not end and self._task.is_final(self._state):
            return state, letter, reward, End.MACHINE
        return state, letter, reward, end
