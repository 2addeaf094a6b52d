"""QRM without planning: every state of every given machine learns from each step."""

from collections.abc import Sequence

import numpy as np

from rmlang.learning.algorithms.learner import Strategy
from rmlang.learning.engine import records
from rmlang.learning.engine.loop import Loop
from rmlang.learning.engine.stages import Cue
from rmlang.model.arrays import Floats
from rmlang.model.machine import RewardMachine
from rmlang.model.payoffs import Payoffs
from rmlang.model.policy import Policy
from rmlang.planning.solver import best_returns


class Qrm(Strategy):
    def __init__(self, loop: Loop, tasks: Sequence[RewardMachine]) -> None:
        super().__init__(loop)
        self._tasks = tasks
        self._history: list[records.Records] = []
        loop.foresee_letters()
        self._tabulate()
        if loop.meets_new_letters:
            loop.record(self._history.append)
            loop.on_new_letter = self._catch_up

    def train(self) -> None:
        self.loop.advance()

    def policies(self) -> list[Policy]:
        return [
            self.greedy(part, self.loop.q[:, first : first + len(part)])
            for part, first in zip(self._parts, self._firsts, strict=True)
        ]

    def _tabulate(self) -> None:
        loop = self.loop
        self._tasks = [task.over(loop.alphabet) for task in self._tasks]
        self._parts = [Payoffs.of(task) for task in self._tasks]
        memory, self._firsts = Payoffs.side_by_side(self._parts)
        loop.remember(memory, np.concatenate([self._initial(part) for part in self._parts]))
        loop.take_turns([Cue(first, self.settings.epsilon, tracks=True) for first in self._firsts])

    def _initial(self, task: Payoffs) -> Floats:
        if self.settings.shaping and task.reward.any():
            # Shaping by a potential makes the same updates as starting from that potential.
            return best_returns(task, self.loop.discount) + (self.settings.initial or 0.0)
        return np.full(len(task), self.optimism(task))

    def _catch_up(self) -> None:
        """A new letter can reveal machine states, which then learn from all the steps so far."""
        loop = self.loop
        with loop.action_kept():
            self._tabulate()
        loop.flush()
        loop.relearn(self._history)
