"""Exact scores: the optimum, a policy's value, and when a run had solved its task."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rmlang.analysis.equivalence import difference
from rmlang.model.arrays import Floats, Ints
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.model.policy import Policy
from rmlang.model.results import Learned
from rmlang.planning.solver import Solution, policy_value, solve

_SLACK = 1e-9
_CURVE_ERROR = 1e-6


class _Joint(NamedTuple):
    """The true machine beside a policy's memory. Its states are pairs of the two's."""

    policy: Policy
    payoffs: Payoffs
    memories: Ints
    worth: Floats


class Judge:
    """Knows the world's probabilities and the true machine, as no learner does."""

    def __init__(self, mdp: Mdp, machine: RewardMachine) -> None:
        self.mdp, self.machine = mdp, machine.over(mdp.alphabet)
        self._task = Payoffs.of(self.machine)
        self._last: tuple[Policy, float] | None = None
        self._joint: _Joint | None = None

    @property
    def optimum(self) -> float:
        return self._best.value

    @property
    def worst(self) -> float:
        return -self._negated_worst.value

    def value(self, policy: Policy, tolerance: float) -> float:
        """The policy's expected discounted return for a point on a curve: to a millionth of the
        optimum, and closer where `solved_at` depends on it."""
        error = _CURVE_ERROR * self._stakes
        if self._last is None or not self._last[0].acts_like(policy):
            joint, actions = self._join(policy)
            self._last = policy, policy_value(self.mdp, joint.payoffs, actions, joint.worth, error)
        value = self._last[1]
        if abs(self.optimum - value - tolerance * self._stakes) < 2 * error:
            return self.final_value(policy)
        return value

    def final_value(self, policy: Policy) -> float:
        """The same to ten digits, however far below the optimum it is."""
        joint, actions = self._join(policy)
        return solve(self.mdp, joint.payoffs, actions).value

    def compare(self, learned: Learned, noise: float) -> Learned:
        differs_on = difference(self.mdp, self.machine, learned.machine, noise)
        return replace(learned, equivalent=differs_on is None, differs_on=differs_on)

    def solved_at(self, curve: Sequence[tuple[int, float]], tolerance: float) -> int | None:
        """The first step of the curve from which every value is near enough to the optimum."""
        allowed = (tolerance + _SLACK) * self._stakes
        if self._stakes <= _SLACK * abs(self.optimum):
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
        mdp, (joint, actions) = self.mdp, self._join(policy)
        state, memory = mdp.likeliest_start, 0
        route, seen = [state], set()
        while (state, memory) not in seen:
            seen.add((state, memory))
            outcome = mdp.likeliest_outcome(state, actions[state, memory])
            state, letter = int(mdp.successor[outcome]), mdp.letter[outcome]
            route.append(state)
            if mdp.ends[outcome] or not joint.payoffs.carry[memory, letter]:
                break
            memory = int(joint.payoffs.next[memory, letter])
        return tuple(route)

    @cached_property
    def _best(self) -> Solution:
        return solve(self.mdp, self._task)

    @cached_property
    def _negated_worst(self) -> Solution:
        return solve(self.mdp, -self._task, negligible=1e-11 * abs(self.optimum))

    @cached_property
    def _stakes(self) -> float:
        """What `tolerance` is a share of."""
        spread = max(self.optimum - self.worst, 0.0)
        return min(abs(self.optimum), spread) if self.optimum else spread

    def _join(self, policy: Policy) -> tuple[_Joint, Ints]:
        """The joint machine, and the policy's actions over its states."""
        if self._joint is None or not self._joint.policy.remembers_like(policy):
            alphabet = self.mdp.alphabet
            memory = [
                [policy.remember(memory, letter) for letter in alphabet.letters]
                for memory in range(len(policy.memory))
            ]
            payoffs, states, memories = self._task.tracking(np.array(memory), alphabet)
            worth = np.maximum(np.abs(self._best.values), np.abs(self._negated_worst.values))
            self._joint = _Joint(policy, payoffs, memories, worth[states])
        return self._joint, policy.actions.take(self._joint.memories, axis=1)
