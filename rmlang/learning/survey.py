"""The survey: seeking out the actions that were tried least."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rmlang.learning.counts import Counts
from rmlang.learning.loop import Loop
from rmlang.learning.script import NEVER, Cue
from rmlang.model.arrays import Floats
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.planning.solver import solve

_ROUTE_DISCOUNT = 0.95
"""Only orders routes by their length, so the world's own discount plays no part."""


class Survey:
    """Its role is a copy of each machine, which pays only for actions that were seldom tried."""

    def __init__(self, loop: Loop, counts: Counts) -> None:
        self._loop, self._counts = loop, counts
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
        self.cues = [Cue(first + start, 0.0, tracks=True, seeks=True) for start in self._starts]
        return self._role

    def replan(self) -> bool:
        """Returns whether there is nothing left to seek."""
        model = self._counts.model(at_least=self.tries)
        plan = rough_plan(model, self._role.widened(len(model.alphabet)), unknown=1.0)
        self._loop.q[:, self.states.start : self.states.stop] = plan
        return bool(len(model.starts)) and not plan[model.starts][:, self._starts].any()

    def run(self, steps: int, follow: Callable[[], None]) -> bool:
        """Play whole episodes for about that many steps. Returns whether a surprise stopped it."""
        loop, tried = self._loop, self._counts.tried(self.tries)
        until = loop.steps + steps
        follow()
        while loop.steps < until or loop.in_episode:
            if loop.advance(20 + loop.steps // 40, episodes=NEVER if loop.steps < until else 1):
                return True
            if self.replan():
                break
            follow()
        else:
            # What is left may lie beyond the horizon, or behind a rare outcome.
            if self._counts.tried(self.tries) > tried:
                return False
        self.tries = 2 * self.tries + 1
        loop.cut_episode()
        return False


def unhurried(role: Payoffs, loop: Loop) -> Payoffs:
    return replace(role, carry=role.carry * (_ROUTE_DISCOUNT / loop.discount))


def rough_plan(model: Mdp, role: Payoffs, unknown: float = 0.0) -> Floats:
    """Q-values that are good enough to find the way."""
    return solve(model, role, everywhere=True, unknown=unknown, precision=0.1).action_values()
