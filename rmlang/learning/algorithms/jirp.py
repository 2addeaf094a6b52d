"""JIRP (Xu et al., 2020): QRM on a hypothesis, which each counterexample replaces."""

import numpy as np

from rmlang.learning.algorithms.hidden import HIDDEN_SETTINGS, HiddenMachineLearner
from rmlang.learning.algorithms.registry import Given, Learner, algorithm
from rmlang.model.arrays import Bools, Floats
from rmlang.model.settings import standard
lazy from rmlang.learning.algorithms.model_based import ModelBased
lazy from rmlang.learning.engine.loop import Loop
lazy from rmlang.learning.engine.stages import NEVER, Stage
lazy from rmlang.model.payoffs import Payoffs
lazy from rmlang.model.policy import Policy


@algorithm("jirp", standard(*HIDDEN_SETTINGS, "paper"), infers=True)
def jirp(loop: Loop, given: Given) -> Learner:
    return (Jirp if loop.settings.paper else ModelBased)(loop, given)


class Jirp(HiddenMachineLearner):
    def train(self) -> None:
        self.start_afresh()
        while True:
            self.run_qrm_until_counterexample()
            old, old_q = self.hypothesis, self.loop.q_values()
            self.revise()  # Infer a minimal machine that is consistent with the episodes.
            self.start_afresh()
            self.transfer_q_values(old, old_q)

    def run_qrm_until_counterexample(self, steps: int | None = None) -> None:
        """The episode in which the hypothesis mispredicts a step is played to its end. One
        that is known not to fit gets as many steps again."""
        self.loop.follow([[Stage(0, self.settings.epsilon)]])
        self.loop.advance(steps or (self.loop.steps if self.fit.misfits else NEVER))
        self.loop.finish_episode()

    def start_afresh(self) -> None:
        """One Q-table for each state of the hypothesis, all optimistic."""
        hypothesis = self.hypothesis.widened(len(self.loop.alphabet))
        self.loop.use_memory(hypothesis, self.optimism(hypothesis))

    def transfer_q_values(self, old: Payoffs, old_q: Floats) -> None:
        """A state that is equivalent to one of the old hypothesis takes over its Q-table."""
        letters, tolerance = len(self.loop.alphabet), (self.settings.noise or 0.0) / 2
        alike = equivalent_states(self.hypothesis.widened(letters), old.widened(letters), tolerance)
        for state, old_state in np.argwhere(alike):
            self.loop.set_q_values(state, old_q[:, [old_state]])

    def policies(self) -> list[Policy]:
        return [self.greedy(self.hypothesis)]

    def conclude(self) -> None:
        """A last, unfinished episode is not worth new and untrained Q-values."""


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
