"""JIRP, SRMI and AdvisoRL as their papers give them: QRM on a hypothesis that is inferred anew
after each episode that contradicts it."""

import numpy as np

from rmlang.learning.algorithms.hidden import HiddenMachineLearner
from rmlang.learning.engine.stages import NEVER, Cue
from rmlang.model.arrays import Bools
from rmlang.model.payoffs import Payoffs
from rmlang.model.policy import Policy


class Published(HiddenMachineLearner):
    def train(self) -> None:
        loop = self.loop
        loop.remember(self.hypothesis, self.optimism(self.hypothesis))
        while True:
            self.gather_evidence()
            self._adopt_new_hypothesis()

    def gather_evidence(self) -> None:
        """Run QRM until an episode is a counterexample."""
        loop = self.loop
        loop.follow([[Cue(0, self.settings.epsilon)]])
        # Noisy outputs are estimated again now and then, from all the episodes.
        loop.advance(1000 + loop.steps // 10 if self.settings.noise else NEVER)
        loop.finish_episode()

    def policies(self) -> list[Policy]:
        return [self.greedy(self.hypothesis, self.loop.q)]

    def conclude(self) -> None:
        """A last, unfinished episode is not worth new and untrained Q-values."""

    def _adopt_new_hypothesis(self) -> None:
        loop = self.loop
        old, old_q = self.hypothesis.widened(len(loop.alphabet)), loop.q
        self.revise()
        new = self.hypothesis.widened(len(loop.alphabet))
        loop.remember(new, self.optimism(new))
        alike = equivalent_states(new, old, self.settings.noise / 2)
        for state, old_state in np.argwhere(alike):
            loop.q[:, state] = old_q[:, old_state]


def equivalent_states(one: Payoffs, other: Payoffs, tolerance: float) -> Bools:
    """Which pairs of states pay alike, within `tolerance`, and end alike on every trace."""
    final = (one.carry == 0)[:, None]
    steps_alike = np.isclose(one.reward[:, None], other.reward, rtol=1e-9, atol=tolerance)
    alike: Bools = np.all(steps_alike & (one.carry[:, None] == other.carry), axis=2)
    while True:
        still = alike & np.all(alike[one.next[:, None], other.next] | final, axis=2)
        if np.array_equal(still, alike):
            return alike
        alike = still
