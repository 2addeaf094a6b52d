"""Estimated scores, for a world that has no model."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence

from rmlang.model.policy import Policy
from rmlang.model.results import Learned
from rmlang.model.world import SteppedWorld

_CURVE_STEPS, _FINAL_STEPS = 200, 50_000
_MOST_EPISODES = 1000


class SampledJudge:
    """Plays episodes in a world of its own, which numbers states as the learner's does.

    It answers the exact judge's questions, but mostly with "unknown".
    """

    optimum = None

    def __init__(self, world: SteppedWorld) -> None:
        self._world = world
        # Past this, the discount leaves under a millionth of any reward.
        self._length = min(world.horizon, math.ceil(math.log(1e-6, world.discount)))

    def value(self, policy: Policy, tolerance: float) -> float:
        """A rough value, for a point on a curve."""
        return self._mean_return(policy, _CURVE_STEPS)

    def final_value(self, policy: Policy) -> float:
        return self._mean_return(policy, _FINAL_STEPS)

    def compare(self, learned: Learned, noise: float) -> Learned:
        return learned

    def solved_at(self, curve: Sequence[tuple[int, float]], tolerance: float) -> None:
        return None

    def route(self, policy: Policy) -> tuple[int, ...]:
        return ()

    def _mean_return(self, policy: Policy, budget: int) -> float:
        returns: list[float] = []
        while budget > 0 and len(returns) < _MOST_EPISODES:
            earned, steps = self._play(policy)
            returns.append(earned)
            budget -= steps
        return statistics.fmean(returns)

    def _play(self, policy: Policy) -> tuple[float, int]:
        state, memory, earned = self._world.reset(), 0, 0.0
        for step in range(self._length):
            state, letter, reward, end = self._world.step(policy.act(state, memory))
            earned += self._world.discount**step * reward
            if end or self._world.truncated:
                break
            memory = policy.remember(memory, letter)
        return earned, step + 1
