"""Exact scores: the optimum, a policy's value, and when a run had solved its task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rmlang.analysis.controlled import chain_by_asking, chain_of_choices
from rmlang.analysis.equivalence import difference
from rmlang.model.arrays import Floats, Ints, Offsets
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.model.policy import Policy
from rmlang.model.python_policy import AnyPolicy
from rmlang.model.results import Learned
from rmlang.model.settings import Settings
from rmlang.model.simulation import Outcomes
from rmlang.planning import horizon
from rmlang.planning.solver import Solution, policy_value, solve

_SLACK = 1e-9
_CURVE_ERROR = 1e-6


@dataclass(frozen=True, eq=False)
class _Joint:
    """The true machine beside a policy's memory. Its states are pairs of the two's."""

    mdp: Mdp
    policy: Policy
    payoffs: Payoffs
    memories: Ints
    worth: Floats

    @cached_property
    def unrolled(self) -> horizon.Unrolled:
        return horizon.Unrolled(self.mdp, self.payoffs)

    def actions(self, policy: Policy) -> Ints:
        return policy.actions.take(self.memories, axis=1)

    def switches(self, policy: Policy) -> Offsets:
        """Each of the policy's, for every pair that it applies to."""
        rows, pairs = np.nonzero(policy.switches[:, 2, None] == self.memories)
        switches = policy.switches[rows]
        switches[:, 2] = pairs
        return switches

    def value_with_cut(self, policy: Policy, negligible: float = 0.0) -> float:
        actions, switches = self.actions(policy), self.switches(policy)
        return self.unrolled.value(self.worth, actions, switches, negligible)


class ExactJudge:
    """Knows the world's probabilities and the true machine, as no learner does."""

    def __init__(self, mdp: Mdp, machine: RewardMachine) -> None:
        self.mdp, self.machine = mdp, machine.over(mdp.alphabet)
        self._task = Payoffs.of(self.machine)
        self._outcomes = Outcomes(mdp)
        self._last: tuple[AnyPolicy, float] | None = None
        self._joint: _Joint | None = None

    @cached_property
    def optimum(self) -> float:
        return horizon.optimum(self.mdp, self._task, self._best)

    @cached_property
    def worst(self) -> float:
        endless = solve(self.mdp, -self._task, negligible=1e-11 * abs(self.optimum))
        negligible = _CURVE_ERROR * min(abs(self.optimum), abs(self.optimum + endless.value))
        return -horizon.optimum(self.mdp, -self._task, endless, negligible)

    def point(self, policy: AnyPolicy, step: int, settings: Settings) -> float:
        return self.value(policy, settings.tolerance)

    def final_estimate(self, policy: AnyPolicy, steps: int) -> tuple[float, None]:
        return self.final_value(policy), None

    def value(self, policy: AnyPolicy, tolerance: float) -> float:
        """The policy's expected discounted return for a point on a curve: to a millionth of the
        optimum, and closer where `solved_at` depends on it."""
        error = _CURVE_ERROR * self._stakes
        if self._last is None or not self._last[0].acts_like(policy):
            self._last = policy, self._value_within(policy, error)
        value = self._last[1]
        if abs(self.optimum - value - tolerance * self._stakes) < 2 * error:
            return self.final_value(policy)
        return value

    def final_value(self, policy: AnyPolicy) -> float:
        """The same to ten digits, however far below the optimum it is."""
        if not (isinstance(policy, Policy) and policy.reads_labels_alone):
            return self._value_of_chain(policy)
        joint = self._join(policy)
        if not len(policy.switches):
            endless = solve(self.mdp, joint.payoffs, joint.actions(policy))
            if not horizon.cut_matters(self.mdp, endless):
                return endless.value
        return joint.value_with_cut(policy)

    def compare(self, learned: Learned, noise: float | None) -> Learned:
        noise = self.machine.spread if noise is None else noise
        differs_on = difference(self.mdp, self.machine, learned.machine, noise)
        return replace(learned, equivalent=differs_on is None, differs_on=differs_on)

    def solved_at(self, curve: Sequence[tuple[int, float]], tolerance: float) -> int | None:
        allowed = (tolerance + _SLACK) * self._stakes
        if self._stakes <= _SLACK * abs(self.optimum):
            allowed = np.inf  # Every policy is as good as any other, but for rounding.
        solved_at = None
        for step, value in reversed(curve):
            if self.optimum - value > allowed:
                break
            solved_at = step
        return solved_at

    def route(self, policy: AnyPolicy) -> tuple[int, ...]:
        if not self.mdp.grid:
            return ()
        mdp, alphabet = self.mdp, self.mdp.alphabet
        state, task_state = mdp.likeliest_start, 0
        memory: Any = 0
        route, seen = [state], set()
        while (node := (state, task_state, policy.without_clock(memory))) not in seen:
            seen.add(node)
            before, action = state, policy.act(state, memory)
            outcome = mdp.likeliest_outcome(state, action)
            state, letter = int(mdp.successor[outcome]), mdp.letter[outcome]
            route.append(state)
            is_over = mdp.ends[outcome] or not self._task.carry[task_state, letter]
            if is_over or len(route) > mdp.horizon:
                break
            task_state = int(self._task.next[task_state, letter])
            labels = alphabet.letters[letter]
            memory = policy.remember(memory, labels, before=before, action=action, after=state)
        return tuple(route)

    def _value_within(self, policy: AnyPolicy, error: float) -> float:
        if not (isinstance(policy, Policy) and policy.reads_labels_alone):
            return self._value_of_chain(policy, error / 2)
        joint = self._join(policy)
        if len(policy.switches) or self._past_horizon > error / 100:
            return joint.value_with_cut(policy, error)
        actions = joint.actions(policy)
        return policy_value(self.mdp, joint.payoffs, actions, joint.worth, 0.99 * error)

    def _value_of_chain(self, policy: AnyPolicy, negligible: float = 0.0) -> float:
        if isinstance(policy, Policy) and policy.choices is not None:
            chain = chain_of_choices(self.mdp, policy, policy.choices)
        else:
            chain = chain_by_asking(self.mdp, self._outcomes, self._task, policy)
        endless = solve(chain, self._task, negligible=negligible)
        return horizon.optimum(chain, self._task, endless, negligible)

    @cached_property
    def _best(self) -> Solution:
        return solve(self.mdp, self._task)

    @cached_property
    def _worth(self) -> Floats:
        """A bound on the size of any policy's value, by [machine state, world state]."""
        if self._task.reward.min() >= 0:
            return self._best.values
        return horizon.value_bounds(self.mdp, self._task)

    @cached_property
    def _past_horizon(self) -> float:
        """A bound on what any policy could earn or lose there."""
        most = self._worth.take(self._best.nodes).max()
        return float(self.mdp.discount**self.mdp.horizon * most)

    @cached_property
    def _stakes(self) -> float:
        """What `tolerance` is a share of."""
        spread = max(self.optimum - self.worst, 0.0)
        return min(abs(self.optimum), spread) if self.optimum else spread

    def _join(self, policy: Policy) -> _Joint:
        if self._joint is None or not self._joint.policy.remembers_like(policy):
            alphabet, size = self.mdp.alphabet, len(policy.memory)
            memory = [
                [policy.remember(memory, letter) % size for letter in alphabet.letters]
                for memory in range(size)
            ]
            payoffs, states, memories = self._task.tracking(np.array(memory), alphabet)
            self._joint = _Joint(self.mdp, policy, payoffs, memories, self._worth[states])
        return self._joint
