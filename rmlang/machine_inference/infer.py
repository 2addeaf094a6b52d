"""Keeps a small machine that fits a growing sample."""

import math
from collections.abc import Sequence

import numpy as np

from rmlang import limits
from rmlang.machine_inference.evidence.advice import Watch, joined
from rmlang.machine_inference.evidence.prefix_tree import ASSUMPTIONS
from rmlang.machine_inference.evidence.steps import step_count
from rmlang.machine_inference.explain import conflict_at
from rmlang.machine_inference.explain import explain as explain
from rmlang.machine_inference.hypothesis import Hypothesis
from rmlang.machine_inference.minimise import Minimiser
from rmlang.machine_inference.observations import Constraints
from rmlang.machine_inference.search.proposers import PROPOSERS
from rmlang.machine_inference.search.rounds import Proposers
from rmlang.machine_inference.tuning import TUNING
from rmlang.machine_inference.verdicts import Conflict, Fit, GaveUp, Refutation
from rmlang.model.advice import Advice
from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Ints
from rmlang.model.sample import Sample


class Inference:
    """Call `fit` as often as you like, with a sample that only grows.

    `effort` scales the budgets for finding, shrinking and proving a machine, and `proof_effort`
    that for proving alone. Budgets count work, not time, so the same samples give the same
    machines.
    """

    proposers: Proposers = PROPOSERS
    """A subclass may leave some out, or put others in their place."""

    def __init__(
        self,
        noise: float = 0,
        advice: Sequence[Advice] = (),
        max_states: int | None = None,
        prove: bool = False,
        effort: float = 1,
        proof_effort: float = 1,
    ) -> None:
        self.noise = float(noise)
        self.max_states = max_states or limits.INFERRED_STATES
        self._minimiser = Minimiser(
            self.noise, self.max_states, math.inf if prove else proof_effort, effort, self.proposers
        )
        self._alphabet = Alphabet((), ())
        self._hypothesis = Hypothesis(np.zeros((1, 0), np.int32), self.noise)
        self._advice = list(advice)
        """The advice that still stands."""
        self._watches: list[Watch] = []
        self._heeding = True
        """False while the advice is set aside, because no compatible machine was found."""
        self._unreported: list[Refutation] = []
        self._searched_at = 0

    def fit(
        self,
        sample: Sample,
        is_final: bool = False,
        start: Ints | None = None,
        persists: bool = True,
    ) -> Fit | Conflict | GaveUp:
        """Every answer is as good as a final one. `start` is a table to search from, in place of
        the last. Unless it `persists`, the search gets only its first tries."""
        self._minimiser.persists = persists
        if sample.alphabet != self._alphabet:
            self._alphabet = sample.alphabet
            self._hypothesis = self._hypothesis.widened(len(sample.alphabet))
            self._watches = [Watch(one, self._alphabet, self.noise) for one in self._advice]
        self._drop_refuted(sample)
        self._hypothesis.read(sample)
        stale = start is not None or self._unreported or self._review_is_due(sample)
        if (stale or not self._hypothesis.fits(self._constraints())) and (
            failure := self._revise(sample, start)
        ):
            return failure
        dropped, self._unreported = tuple(self._unreported), []
        assumes = [watch.advice.name for watch in self._watches if self._heeding]
        if len(self._hypothesis.table) > 1:
            assumes += ASSUMPTIONS[self._minimiser.view.tree.gap]
        machine = self._hypothesis.machine(sample.alphabet, self._constraints())
        return Fit(machine, self._is_minimal(), tuple(assumes), dropped)

    def _constraints(self) -> Constraints:
        heeded = [watch.constraints for watch in self._watches if self._heeding]
        return joined(heeded, len(self._alphabet))

    def _is_minimal(self) -> bool:
        return len(self._hypothesis.table) <= self._minimiser.view.fewest_states

    def _review_is_due(self, sample: Sample) -> bool:
        """More data may bring a proof in reach, or part noisy rewards that seemed alike."""
        noisy = self.noise > 0 and len(self._hypothesis.table) > 1
        unsettled = noisy or not self._is_minimal() or not self._heeding
        return unsettled and step_count(sample) > TUNING.review_growth * self._searched_at

    def _drop_refuted(self, sample: Sample) -> None:
        for watch in list(self._watches):
            if refutation := watch.read(sample):
                self._watches.remove(watch)
                self._advice.remove(watch.advice)
                self._unreported.append(refutation)
                self._minimiser.forget_proofs()

    def _revise(self, sample: Sample, start: Ints | None) -> Conflict | GaveUp | None:
        minimiser, old = self._minimiser, self._hypothesis.table
        if (step := minimiser.clash(sample)) is not None:
            return conflict_at(sample, step, self.noise)
        if self._review_is_due(sample) or self._unreported:
            self._heeding = True
        self._searched_at = step_count(sample)
        start = old if start is None else start
        table = minimiser.table(sample, self._constraints(), start)
        if table is None and self._watches and self._heeding:
            # A budget that ran out says nothing against the advice, so it is only set aside.
            self._heeding = False
            minimiser.forget_proofs()
            table = minimiser.table(sample, self._constraints(), start)
        if table is None:
            return GaveUp(self.max_states)
        if not np.array_equal(table, old):
            self._hypothesis = Hypothesis(table, self.noise)
            self._hypothesis.read(sample)
        return None
