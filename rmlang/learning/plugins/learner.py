"""A user's algorithm, as a `Learner`."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rmlang.diagnostics import Diagnostic
from rmlang.faults import users_code
from rmlang.learning.algorithms.registry import Given
from rmlang.learning.engine.python_loop import Abort, PythonLoop
from rmlang.learning.engine.schedule import OutOfSteps
from rmlang.learning.plugins.chance import draws_undone
from rmlang.learning.plugins.environment import environment_of
from rmlang.learning.plugins.problem import Problem
from rmlang.model.alphabet import EMPTY
from rmlang.model.machine import RewardMachine
from rmlang.model.payoffs import Payoffs
from rmlang.model.policy import Policy
from rmlang.model.python_policy import PythonPolicy
from rmlang.model.redaction import without_source_text
from rmlang.model.results import Event, Learned


class PluggedLearner:
    def __init__(
        self,
        name: str,
        build: Callable[..., Any],
        keywords: Sequence[str],
        loop: PythonLoop,
        given: Given,
    ) -> None:
        self._loop, self._whose = loop, f"the algorithm `{name}`"
        self._random = np.random.default_rng([loop.seed, 2])
        self.events: list[Event] = []
        self._hypothesis: RewardMachine | None = None
        problem = Problem(
            loop.states,
            loop.actions,
            loop.discount,
            loop.horizon,
            loop.settings.steps,
            without_source_text(tuple(given.advice)),
            self._random,
            without_source_text(given.tasks[0]) if given.tasks else None,
        )
        with users_code(self._whose):
            self._own = build(problem, **{one: getattr(loop.settings, one) for one in keywords})

    def run(self) -> Diagnostic | None:
        try:
            with (
                environment_of(self._loop) as env,
                contextlib.suppress(OutOfSteps),
                users_code(self._whose),
            ):
                self._own.train(env)
        except Abort as abort:
            raise abort.failure from abort.failure.__cause__
        self._loop.flush()
        if (taken := self._loop.steps) < (steps := self._loop.settings.steps):
            return Diagnostic(
                f"{self._whose} returned from `train` after {taken:,} of its {steps:,} steps",
                help="loop with `while True`: `env.step` ends the run when the steps are spent",
            )
        return None

    @contextlib.contextmanager
    def policies_on_trial(self) -> Iterator[Sequence[PythonPolicy]]:
        """A policy may break ties at random, and being scored must not change the run."""
        with draws_undone(self._random):
            self._note_hypothesis()
            with users_code(self._whose):
                policy = self._own.policy()
            yield [PythonPolicy(policy, self._loop.actions, f"the policy of {self._whose}")]

    def stored(self, policy: PythonPolicy) -> Policy:
        loop = self._loop
        met = (max(before, after) for before, _, after, _ in loop.seen)
        return policy.tabulated(loop.states or max(met, default=0) + 1, loop.alphabet, loop.seen)

    def learned(self) -> Learned | None:
        if (machine := self._hypothesis) is None:
            return None
        alphabet = self._loop.alphabet.extended([EMPTY, *machine.alphabet.letters])
        return Learned(replace(machine.over(alphabet), span=None), minimal=False)

    def _note_hypothesis(self) -> None:
        with users_code(self._whose):
            found = self._own.learned() if hasattr(self._own, "learned") else None
        if found is None:
            return
        before = self._hypothesis or RewardMachine.from_transitions({})
        self._hypothesis = now = RewardMachine.checked(found, f"{self._whose} learned")
        if now is not before:
            alphabet = now.alphabet.extended(before.alphabet.letters)
            old, new = (Payoffs.of(one.over(alphabet)) for one in (before, now))
            if not new.is_near(old, 0):
                self.events.append(Event(self._loop.steps, "hypothesis", len(new)))
