"""Estimated scores, for a world that has no model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rmlang.model.python_policy import AnyPolicy
from rmlang.model.results import Learned
from rmlang.model.settings import Settings
from rmlang.model.world import SteppedWorld

_SHARE = 0.1
"""Of a run's training steps: what its curve may take in all, and its final value again."""
_LEAST_CURVE_STEPS, _LEAST_FINAL_STEPS, _LEAST_FINAL_EPISODES = 5_000, 10_000, 30
_NOISY_POINTS = 10
"""Where episodes vary, a few good points say more than many that are mostly noise."""
_REPEATED_STEPS = 5_000
"""How long the final episodes must repeat exactly before chance is ruled out."""


class SampledJudge:
    """Plays episodes in a world of its own, which numbers states as the learner's does."""

    optimum = None

    def __init__(self, world: SteppedWorld) -> None:
        self._world = world
        # Past this, the discount leaves under a millionth of any reward.
        self._length = min(world.horizon, math.ceil(math.log(1e-6, world.discount)))
        self._steps_played = 0
        self._has_varied = False
        """Whether two episodes of one policy have ever differed."""
        self._last: tuple[AnyPolicy, float] | None = None

    def point(self, policy: AnyPolicy, step: int, settings: Settings) -> float | None:
        """The effort is spread evenly along a logarithmic axis, as the curve is drawn."""
        steps = settings.steps
        budget = max(_SHARE * steps, _LEAST_CURVE_STEPS)
        allowed = budget * math.log1p(step / 100) / math.log1p(steps / 100)
        if self._last and self._steps_played > allowed:
            known, value = self._last
            return value if not self._has_varied and known.acts_like(policy) else None
        # The first point is taken in full, since two episodes may be alike by chance.
        each = budget / _NOISY_POINTS
        value, _ = self._estimate(policy, each, 2, 0 if self._last else each)
        self._last = policy, value
        return value

    def final_estimate(self, policy: AnyPolicy, steps: int) -> tuple[float, float]:
        budget = max(_SHARE * steps, _LEAST_FINAL_STEPS)
        return self._estimate(policy, budget, _LEAST_FINAL_EPISODES, _REPEATED_STEPS)

    def compare(self, learned: Learned, noise: float | None) -> Learned:
        return learned

    def solved_at(self, curve: Sequence[tuple[int, float]], tolerance: float) -> None:
        return None

    def route(self, policy: AnyPolicy) -> tuple[int, ...]:
        return ()

    def _estimate(
        self, policy: AnyPolicy, budget: float, least_episodes: int, repeated_steps: float
    ) -> tuple[float, float]:
        began, first = self._steps_played, self._play(policy)
        returns = [first[0]]
        while self._steps_played - began < budget or len(returns) < least_episodes:
            episode = self._play(policy)
            returns.append(episode[0])
            self._has_varied |= episode != first
            if not self._has_varied and self._steps_played - began >= repeated_steps:
                break
        if min(returns) == max(returns):
            return returns[0], 0.0
        return float(np.mean(returns)), float(np.std(returns, ddof=1)) / math.sqrt(len(returns))

    def _play(self, policy: AnyPolicy) -> tuple[float, list[int]]:
        """An episode's return, and its states."""
        states, earned = [self._world.reset()], 0.0
        memory: Any = 0
        for step in range(self._length):
            action = policy.act(before := states[-1], memory)
            state, letter, reward, end = self._world.step(action)
            states.append(state)
            earned += self._world.discount**step * reward
            if end or self._world.truncated:
                break
            memory = policy.remember(memory, letter, before=before, action=action, after=state)
        self._steps_played += len(states) - 1
        return earned, states
