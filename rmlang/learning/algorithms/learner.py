"""What every algorithm is: a way to drive the loop."""

import contextlib
from abc import ABC, abstractmethod

import numpy as np

from rmlang.diagnostics import Diagnostic
from rmlang.learning.engine.loop import Loop, OutOfSteps
from rmlang.model.arrays import Floats
from rmlang.model.payoffs import Payoffs
from rmlang.model.policy import Policy
from rmlang.model.results import Event, Learned
from rmlang.planning.solver import best_returns


class Strategy(ABC):
    def __init__(self, loop: Loop) -> None:
        self.loop, self.settings = loop, loop.settings
        self.events: list[Event] = []

    def run(self) -> Diagnostic | None:
        """Take all the run's steps, or return why that could not be done."""
        with contextlib.suppress(OutOfSteps):
            self.train()
        self.conclude()
        return None

    def conclude(self) -> None:  # noqa: B027
        """Take the last steps into account."""

    def learned(self) -> Learned | None:
        """The hypothesis, where the machine is hidden."""
        return None

    @abstractmethod
    def train(self) -> None:
        """Advance the loop until it raises `OutOfSteps`."""

    @abstractmethod
    def policies(self) -> list[Policy]:
        """The greedy policy for each task, as it stands. This must change nothing."""

    def optimism(self, payoffs: Payoffs) -> float:
        """The first Q-value: unless the user chose one, the most that the known rewards allow."""
        if self.settings.initial is not None:
            return self.settings.initial
        if not payoffs.reward.any():
            return 1.0  # With no reward to compare it to, any positive value explores alike.
        return float(best_returns(payoffs, self.loop.discount).max())

    def greedy(self, memory: Payoffs, q: Floats) -> Policy:
        alphabet = self.loop.alphabet
        following = memory.widened(len(alphabet)).next
        return Policy(alphabet, following, q.argmax(axis=2).astype(np.int32))
