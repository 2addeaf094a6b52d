"""The survey: seeking out the actions that were tried least."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rmlang.learning.engine.counts import Counts
from rmlang.learning.engine.loop import Loop
from rmlang.learning.engine.stages import NEVER, Stage
from rmlang.model.arrays import Floats
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.planning.solver import solve

_ROUTE_DISCOUNT = 0.95
"""Only orders routes by their length, so the world's own discount plays no part."""
_PATIENCE = 1000
"""Steps without a find, after which it settles for what it has: an episode of the usual length."""


class Survey:
    """Its role is a copy of each machine, which pays only for actions that were seldom tried."""

    def __init__(self, loop: Loop, counts: Counts) -> None:
        self._loop, self._counts = loop, counts
        self._fruitless = 0
        """Its steps since it last found what it seeks."""
        self._pairs = 0
        """How many actions had been tried when its last round ended."""
        self.thoroughness = 1
        """The most `tries` of any round so far."""
        self.tries = 1
        """It seeks the actions that were tried fewer times than this."""

    @property
    def share(self) -> float:
        """Its weight among the activities. Nothing is sure until each action has been tried."""
        return 12 if self.tries == 1 else 1

    def role(self, machines: Sequence[Payoffs], first: int) -> Payoffs:
        """Its part of the loop's memory, to be placed from the memory state `first` on."""
        whole, self._starts = Payoffs.side_by_side(machines)
        self._role = unhurried(replace(whole, reward=np.zeros_like(whole.reward)), self._loop)
        self.states = range(first, first + len(whole))
        self.stages = [Stage(first + start, 0.0, tracks=True, seeks=True) for start in self._starts]
        return self._role

    def replan(self) -> bool:
        """Returns whether there is nothing left to seek."""
        if self.tries > 1 and self._counts.tried(1) > self._pairs:
            self.tries = 1  # New ground comes first.
        model = self._counts.model(at_least=self.tries)
        plan = rough_plan(model, self._role.widened(len(model.alphabet)), unknown=1.0)
        self._loop.set_q_values(self.states.start, plan)
        return bool(len(model.starts)) and not plan[model.starts][:, self._starts].any()

    def run(self, steps: int, follow: Callable[[], None]) -> bool:
        """Play whole episodes for about that many steps. Returns whether one refuted."""
        loop, tries = self._loop, self.tries
        tried = self._counts.tried(tries)
        began, until = loop.steps, loop.steps + steps
        follow()
        while loop.steps < until or loop.in_episode:
            if loop.advance(20 + loop.steps // 40, episodes=NEVER if loop.steps < until else 1):
                return True
            if self.replan():
                break
            follow()
        else:
            # What is left may lie beyond the horizon, or behind a rare outcome.
            has_found = self._counts.tried(tries) > tried
            self._fruitless = 0 if has_found else self._fruitless + loop.steps - began
            if self._fruitless < min(loop.horizon, _PATIENCE):
                return False
        if self.tries == self.thoroughness:
            self.thoroughness = 2 * self.thoroughness + 1
        self.tries, self._fruitless, self._pairs = self.thoroughness, 0, self._counts.tried(1)
        loop.cut_episode()
        return False


def unhurried(role: Payoffs, loop: Loop) -> Payoffs:
    return replace(role, carry=role.carry * (_ROUTE_DISCOUNT / loop.discount))


def rough_plan(model: Mdp, role: Payoffs, unknown: float = 0.0) -> Floats:
    """Q-values that are good enough to find the way."""
    return solve(model, role, everywhere=True, unknown=unknown, precision=0.1).action_values()
