"""The best policy for a machine, in the world as it has been counted."""

import numpy as np

from rmlang.learning.engine.loop import Loop
from rmlang.model.arrays import Floats
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.model.policy import Policy
from rmlang.planning.horizon import Unrolled, cut_matters, value_bounds
from rmlang.planning.solver import Solution, best_returns, solve

_PRECISION = 1e-4
"""Far below what counting can tell."""
_WORTHWHILE = 1e-3
"""The share of the value that watching the clock must gain, to be planned for every time."""
_CHEAP = 5_000_000
"""Outcomes times steps that take some milliseconds to go through."""


class Earning:
    q: Floats
    """For endless episodes. The loop goes on learning from a copy."""
    policy: Policy
    value: float

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._clock_due = 0
        """The step from which to find out again whether watching the clock pays."""

    def unknown(self, machine: Payoffs) -> float:
        """What an action never tried is taken to be worth: the worst, unless the user chose."""
        if (initial := self._loop.settings.initial) is not None:
            return initial
        return -float(best_returns(-machine, self._loop.discount).max())

    def replan(self, model: Mdp, machine: Payoffs, unknown: float, is_new: bool = False) -> None:
        loop = self._loop
        endless = solve(model, machine, everywhere=True, unknown=unknown, precision=_PRECISION)
        self.q, self.value = endless.action_values(), endless.value
        self.policy = Policy(loop.alphabet, machine.next, self.q.argmax(axis=2).astype(np.int32))
        is_cheap = len(model.successor) * len(machine) * model.horizon <= _CHEAP
        is_due = is_new or is_cheap or loop.steps >= min(self._clock_due, loop.settings.steps)
        if is_due and len(model.starts) and cut_matters(model, endless, _PRECISION):
            self._watch_the_clock(model, machine, unknown, endless)

    def _watch_the_clock(
        self, model: Mdp, machine: Payoffs, unknown: float, endless: Solution
    ) -> None:
        steady = self.policy
        worth = value_bounds(model, machine) + abs(unknown)
        allowed = _PRECISION * abs(endless.value)
        followed = Unrolled(model, machine, steady.actions, unknown)
        earned = followed.value(worth, negligible=allowed / 2)
        if endless.values.min() >= 0 and endless.value - earned <= allowed:
            return
        best, actions, switches = Unrolled(model, machine, None, unknown).plan(
            steady.actions, _PRECISION
        )
        gain = best - followed.value(worth, negligible=_PRECISION * abs(best) / 2)
        if gain > _PRECISION * abs(best):
            self.policy = Policy(steady.alphabet, steady.memory, actions, switches)
        self._clock_due = 0 if gain > _WORTHWHILE * abs(best) else 2 * self._loop.steps
