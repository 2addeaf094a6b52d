"""What every built-in algorithm is: a way to drive the compiled loop."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from rmlang.diagnostics import Diagnostic
lazy from rmlang.learning.engine.loop import Loop
lazy from rmlang.learning.engine.records import Records
lazy from rmlang.learning.engine.schedule import OutOfSteps
lazy from rmlang.model.payoffs import Payoffs
lazy from rmlang.model.policy import Policy
lazy from rmlang.model.results import Event, Learned
lazy from rmlang.planning.solver import best_returns

Q_SETTINGS = ("epsilon", "rate", "initial")


class LoopLearner(ABC):
    def __init__(self, loop: Loop) -> None:
        self.loop, self.settings = loop, loop.settings
        self.events: list[Event] = []

    def run(self) -> Diagnostic | None:
        with contextlib.suppress(OutOfSteps):
            self.train()
        self.conclude()
        return None

    def conclude(self) -> None:  # noqa: B027
        """Take the last steps into account."""

    def learned(self) -> Learned | None:
        return None

    def policies_on_trial(self) -> contextlib.nullcontext[list[Policy]]:
        return contextlib.nullcontext(self.policies())

    def stored(self, policy: Policy) -> Policy:
        return policy

    @abstractmethod
    def train(self) -> None:
        """Advance the loop until it raises `OutOfSteps`."""

    @abstractmethod
    def policies(self) -> list[Policy]: ...

    def follow_alphabet(self, tabulate: Callable[[], None]) -> None:
        """Set the loop's memory now, and again whenever a stepped world yields a new letter. That
        can reveal machine states, which then learn from all the steps so far."""
        loop = self.loop
        history: list[Records] = []

        def catch_up() -> None:
            with loop.action_kept():
                tabulate()
            loop.flush()
            loop.relearn(history)

        loop.foresee_letters()
        tabulate()
        if loop.meets_new_letters:
            loop.record(history.append)
            loop.on_new_letter = catch_up

    def optimism(self, payoffs: Payoffs) -> float:
        """The first Q-value: unless the user chose one, the most that the known rewards allow."""
        if self.settings.initial is not None:
            return self.settings.initial
        if not payoffs.reward.any():
            return 1.0  # With no reward to compare it to, any positive value explores alike.
        return float(best_returns(payoffs, self.loop.discount).max())

    def greedy(self, memory: Payoffs, first: int = 0) -> Policy:
        """For the part of the loop's memory that begins at the memory state `first`."""
        alphabet, q = self.loop.alphabet, self.loop.q_values(range(first, first + len(memory)))
        following = memory.widened(len(alphabet)).next
        return Policy(alphabet, following, q.argmax(axis=2).astype(np.int32))
