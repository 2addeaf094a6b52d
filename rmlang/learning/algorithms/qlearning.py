"""The baselines: plain Q-learning on the world and a memory, from the rewards that it is paid."""

from typing import NamedTuple

import numpy as np

from rmlang.learning.algorithms.learner import Q_SETTINGS, LoopLearner
from rmlang.learning.algorithms.registry import Given, algorithm
from rmlang.model.alphabet import EMPTY, Letter, format_letter
from rmlang.model.machine import RewardMachine
from rmlang.model.reward import ZERO, Reward
from rmlang.model.settings import Settings, standard
lazy from rmlang.learning.engine import records
lazy from rmlang.learning.engine.loop import Loop
lazy from rmlang.learning.engine.stages import Stage
lazy from rmlang.model.payoffs import Payoffs
lazy from rmlang.model.policy import Policy


class LabelsSeen(NamedTuple):
    """A memory of which of these labels have held so far."""

    labels: frozenset[str]
    start: Letter = EMPTY

    def step(self, seen: Letter, letter: Letter) -> tuple[Letter, Reward]:
        return seen | (letter & self.labels), ZERO

    def is_final(self, seen: Letter) -> bool:
        return False

    def name_of(self, seen: Letter) -> str:
        return format_letter(seen)


def _remembers_the_machine(settings: Settings) -> bool:
    return settings.memory == "machine"


@algorithm(
    "qlearning",
    standard(*Q_SETTINGS, "memory", "causes", "paper"),
    sees_machine=_remembers_the_machine,
)
class QLearning(LoopLearner):
    def __init__(self, loop: Loop, given: Given) -> None:
        super().__init__(loop)
        loop.learn_without_counterfactuals()
        loop.foresee_letters()
        self._best_paid = np.full(2, -np.inf)
        """The best reward so far of a step that did not end the episode, and of one that did."""
        if given.tasks:
            # The task alone: splitting its states by the causes would only thin the data.
            (machine,) = given.tasks
        else:
            labels = frozenset(loop.alphabet.labels if self.settings.memory == "labels" else ())
            machine = RewardMachine.from_rules("memory = labels", LabelsSeen(labels), loop.alphabet)
            loop.record(self._note_rewards)
        self._machine = machine
        self._tabulate(keep=False)
        loop.on_new_letter = self._tabulate
        loop.follow([[Stage(0, self.settings.epsilon)]])

    def train(self) -> None:
        while True:
            self.loop.advance(100 + self.loop.steps // 10)
            self._rescale()

    def policies(self) -> list[Policy]:
        return [self.greedy(self._memory)]

    def _tabulate(self, keep: bool = True) -> None:
        self._machine = self._machine.over(self.loop.alphabet)
        self._memory = Payoffs.of(self._machine)
        if not keep:
            known = self._known_rewards()
            self._initial = self.optimism(known)
            self._scale = float(np.abs(known.reward).max(initial=0))
        self.loop.use_memory(self._memory, self._initial, keep)

    def _note_rewards(self, steps: records.Records) -> None:
        for ended, rewards in enumerate(
            [steps["reward"][steps["end"] == 0], steps["reward"][steps["end"] != 0]]
        ):
            self._best_paid[ended] = rewards.max(initial=self._best_paid[ended])

    def _known_rewards(self) -> Payoffs:
        """The given machine, or else a one-state machine that pays the best rewards seen."""
        seen = np.isfinite(self._best_paid)
        if not seen.any():
            return self._memory
        rewards, carry = self._best_paid[None, seen], np.array([[1.0, 0.0]])[:, seen]
        return Payoffs(np.zeros(rewards.shape, np.int32), rewards, carry)

    def _rescale(self) -> None:
        """Start afresh when the rewards turn out far larger than the first Q-value allowed for."""
        largest = np.abs(self._known_rewards().reward).max(initial=0)
        if self.settings.initial is None and largest > 2 * self._scale:
            self._tabulate(keep=False)
