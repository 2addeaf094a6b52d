"""Exact scores: the optimum, a policy's value, and when a run had solved its task."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from rmlang.analysis.equivalence import difference
from rmlang.model.arrays import Ints
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.model.policy import Policy
from rmlang.model.results import Learned
from rmlang.planning.solver import solve

_SLACK = 1e-9


class Judge:
    """Knows the world's probabilities and the true machine, as no learner does."""

    def __init__(self, mdp: Mdp, machine: RewardMachine) -> None:
        self.mdp, self.machine = mdp, machine.over(mdp.alphabet)
        self._task = Payoffs.of(self.machine)
        self._last: tuple[Policy, float] | None = None
        self._joint: tuple[Policy, Payoffs, Ints] | None = None

    @cached_property
    def optimum(self) -> float:
        return solve(self.mdp, self._task).value

    @cached_property
    def worst(self) -> float:
        return -solve(self.mdp, -self._task, negligible=self._negligible).value

    def value(self, policy: Policy) -> float:
        """The policy's expected discounted return."""
        if self._last is None or not self._last[0].acts_like(policy):
            joint, memories = self._join(policy)
            actions = self._actions(policy)[:, memories]
            self._last = policy, solve(self.mdp, joint, actions, negligible=self._negligible).value
        return self._last[1]

    def final_value(self, policy: Policy) -> float:
        return self.value(policy)

    def compare(self, learned: Learned, noise: float) -> Learned:
        differs_on = difference(self.mdp, self.machine, learned.machine, noise)
        return replace(learned, equivalent=differs_on is None, differs_on=differs_on)

    def solved_at(self, curve: Sequence[tuple[int, float]], tolerance: float) -> int | None:
        """The first step of the curve from which every value is near enough to the optimum."""
        spread = self.optimum - self.worst
        scale = min(abs(self.optimum), spread) if self.optimum else spread
        allowed = (tolerance + _SLACK) * scale
        if spread <= _SLACK * abs(self.optimum):
            allowed = np.inf  # Every policy is as good as any other, but for rounding.
        solved_at = None
        for step, value in reversed(curve):
            if self.optimum - value > allowed:
                break
            solved_at = step
        return solved_at

    def route(self, policy: Policy) -> tuple[int, ...]:
        """On a grid, the states passed when each step has its likeliest outcome."""
        if not self.mdp.grid:
            return ()
        mdp, (joint, memories), actions = self.mdp, self._join(policy), self._actions(policy)
        state, memory = mdp.likeliest_start, 0
        route, seen = [state], set()
        while (state, memory) not in seen:
            seen.add((state, memory))
            outcome = mdp.likeliest_outcome(state, actions[state, memories[memory]])
            state, letter = int(mdp.successor[outcome]), mdp.letter[outcome]
            route.append(state)
            if mdp.ends[outcome] or not joint.carry[memory, letter]:
                break
            memory = int(joint.next[memory, letter])
        return tuple(route)

    @property
    def _negligible(self) -> float:
        return 1e-11 * (abs(self.optimum) or float(np.abs(self._task.reward).max()))

    def _actions(self, policy: Policy) -> Ints:
        unmet = self.mdp.states - len(policy.actions)
        return np.pad(policy.actions, ((0, unmet), (0, 0))) if unmet > 0 else policy.actions

    def _join(self, policy: Policy) -> tuple[Payoffs, Ints]:
        """The true payoffs over pairs (machine state, memory), and each pair's memory."""
        if self._joint is None or not self._joint[0].remembers_like(policy):
            alphabet = self.mdp.alphabet
            memory = [
                [policy.remember(memory, letter) for letter in alphabet.letters]
                for memory in range(len(policy.memory))
            ]
            self._joint = policy, *self._task.tracking(np.array(memory), alphabet)
        return self._joint[1:]
