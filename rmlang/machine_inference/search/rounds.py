"""What a proposer is, and the rule by which proposers share a search's budget.

A search goes in rounds. In each, the proposers take turns, for as many shares as the stage gives
them. One that does not suit the sample leaves its shares to the next.
"""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import numpy as np

from rmlang.machine_inference.evidence.problem import Problem
from rmlang.machine_inference.search.annealer import Annealer
from rmlang.machine_inference.tuning import TUNING, Stage
from rmlang.model.arrays import Ints

type Turn = Iterator[object]
"""Yields wherever the search may pause. What it yields is ignored."""
type Proposers = Mapping[str, Callable[[Search], Proposer]]
"""By their names in the stages. One that is left out is switched off."""


class Proposer(ABC):
    """A way to come up with tables. It is made as its first stage begins, and lasts for one search.

    It hands its tables to the annealer's `judge` or `repair`, which keep any that fits, and adds
    whatever other work it does to the annealer's `work`.
    """

    def __init__(self, search: Search) -> None:
        self.search, self.annealer, self.problem = search, search.annealer, search.annealer.problem

    def suits(self) -> bool:
        """Whether the sample is of the kind that this method is for."""
        return True

    @abstractmethod
    def propose(self, shares: int) -> Turn:
        """Take one turn, whose length grows with the shares."""


class Search:
    """Looks for any table that fits. If `start` does, no proposer gets a turn."""

    def __init__(
        self, problem: Problem, start: Ints, most_states: int, seed: int, proposers: Proposers
    ) -> None:
        self.annealer = Annealer(problem, most_states, seed)
        self.proposers = proposers
        self.start = start if len(start) <= most_states else problem.blank()
        self.annealer.offer(self.start)
        self.current = self.start
        """Where annealing goes on from. A proposer may put a more promising table here."""
        self.progress_at = 0.0
        """The work done when the search last came clearly closer to a fit."""
        self._least_misfit = math.inf
        self._made: dict[str, Proposer] = {}
        self._turns = self._all_rounds()

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.annealer.random.view(np.uint64))

    def find(self, work: float) -> bool:
        """Whether a table fits before this much work is done in all. A later call resumes."""
        while self.annealer.best is None and self.annealer.work < work:
            next(self._turns)
        return self.annealer.best is not None

    def note_progress(self) -> None:
        """Say that the last table judged is a serious try. Progress earns a search more budget."""
        if 0 < self.annealer.misfit < TUNING.progress * self._least_misfit:
            self._least_misfit, self.progress_at = self.annealer.misfit, self.annealer.work

    def _all_rounds(self) -> Turn:
        annealer = self.annealer
        for stage in TUNING.stages:
            if stage.typical:
                annealer.paths.include_first(TUNING.typical_nodes)
                yield from annealer.judge(annealer.problem.blank())
                self._least_misfit = TUNING.chance_misfit * annealer.misfit
            for name in stage.shares:
                if name in self.proposers and name not in self._made:
                    self._made[name] = self.proposers[name](self)
            for _ in itertools.islice(itertools.count(), stage.rounds):
                before = annealer.work
                yield from self._round(stage)
                if annealer.work == before:  # Or rounds that nobody uses would never end.
                    annealer.work += TUNING.call_work
                    yield None

    def _round(self, stage: Stage) -> Turn:
        shares = 0
        for name, own in stage.shares.items():
            if (proposer := self._made.get(name)) is None:
                continue
            shares += own
            if proposer.suits():
                yield from proposer.propose(shares)
                shares = 0
