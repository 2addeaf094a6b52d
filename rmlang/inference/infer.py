"""Keeps a small machine that fits a growing sample: search first, then prove or improve."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rmlang import limits
from rmlang.inference import proof
from rmlang.inference.bans import bans_of, joined, refutation
from rmlang.inference.explain import conflict_at
from rmlang.inference.explain import explain as explain
from rmlang.inference.hypothesis import Hypothesis
from rmlang.inference.observations import END, Bans, step_count
from rmlang.inference.problem import Problem
from rmlang.inference.search import Found, Search
from rmlang.inference.tree import SHORTCUTS, WHOLE, PrefixTree
from rmlang.inference.verdicts import Conflict, Fit, GaveUp, Refutation
from rmlang.model.advice import Advice
from rmlang.model.alphabet import EMPTY, Alphabet
from rmlang.model.arrays import Ints
from rmlang.model.sample import Sample

_FIND = 200e6
_SHRINK = 60e6
_PATIENCE = 3
_PROVE = 20_000
_REVIEW_GROWTH = 3


@dataclass(eq=False)
class _View:
    """The sample under one shortcut, and what is known about the machines that fit it."""

    tree: PrefixTree
    fewest_states: int = 1
    """Proved, under the advice in force."""
    unproved: tuple[int, int] = (0, 0)
    """The size at which the solver last ran out of budget, and the tree's size then."""
    paths: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    """Where the last search's working set ended."""


class Inference:
    """Call `fit` as often as you like, with a sample that only grows.

    `effort` scales every budget. Budgets count work, not time, so the same samples give the same
    machines anywhere.
    """

    def __init__(
        self,
        noise: float = 0,
        advice: Sequence[Advice] = (),
        max_states: int | None = None,
        prove: bool = False,
        effort: float = 1,
    ) -> None:
        self.noise = float(noise)
        self.advice = tuple(advice)
        """The advice that still stands."""
        self.max_states = max_states or limits.INFERRED_STATES
        self.prove = prove
        self.effort = effort
        self._views = [_View(PrefixTree(gap, self.noise)) for gap in SHORTCUTS]
        self._view = self._views[0]
        self._hypothesis: Hypothesis | None = None
        self._alphabet: Alphabet | None = None
        self._bans: dict[Advice, Bans] = {}
        self._heeded = self.advice
        """The advice that the hypothesis is compatible with."""
        self._unreported: list[Refutation] = []
        self._episodes = self._searches = self._searched_at = 0

    def fit(self, sample: Sample) -> Fit | Conflict | GaveUp:
        self._follow_alphabet(sample.alphabet)
        dropped = self._drop_refuted(sample)
        hypothesis = self._hypothesis
        if hypothesis:
            hypothesis.read(sample)
        fits = hypothesis is not None and hypothesis.fits(self._joined(self._heeded))
        if not hypothesis or not fits or dropped or self._review_is_due(sample):
            found = self._infer(sample, fits)
            if isinstance(found, Conflict | GaveUp):
                return found
            if not hypothesis or not np.array_equal(found, hypothesis.table):
                hypothesis = self._hypothesis = Hypothesis(found, self.noise)
                hypothesis.read(sample)
        reported, self._unreported = tuple(self._unreported), []
        shortcut = len(hypothesis.table) > 1 and EMPTY in sample.alphabet.number
        return Fit(
            hypothesis.machine(sample.alphabet, self._joined(self._heeded)),
            self._is_minimal(),
            (
                *(advice.name for advice in self._heeded),
                *(SHORTCUTS[self._view.tree.gap] if shortcut else ()),
            ),
            reported,
        )

    def _is_minimal(self) -> bool:
        hypothesis = self._hypothesis
        return hypothesis is not None and len(hypothesis.table) <= self._view.fewest_states

    def _review_is_due(self, sample: Sample) -> bool:
        """More data may bring a proof in reach, or part noisy rewards that seemed alike."""
        unsettled = self.noise > 0 or not self._is_minimal() or self._heeded != self.advice
        return unsettled and step_count(sample) > _REVIEW_GROWTH * self._searched_at

    def _follow_alphabet(self, alphabet: Alphabet) -> None:
        if alphabet == self._alphabet:
            return
        self._alphabet = alphabet
        self._bans = {advice: bans_of(advice, alphabet) for advice in self.advice}
        if self._hypothesis:
            old = self._hypothesis.table
            table = np.repeat(np.arange(len(old), dtype=np.int32)[:, None], len(alphabet), axis=1)
            table[:, : old.shape[1]] = old
            self._hypothesis = Hypothesis(table, self.noise)

    def _joined(self, advice: Sequence[Advice]) -> Bans:
        return joined([self._bans[one] for one in advice], len(self._alphabet or ()))

    def _drop_refuted(self, sample: Sample) -> bool:
        standing = self.advice
        since, self._episodes = max(self._episodes - 1, 0), len(sample)
        for advice in standing if len(sample) else ():
            if found := refutation(advice.name, self._bans[advice], sample, since, self.noise):
                self._drop(advice, found)
        return self.advice != standing

    def _drop(self, advice: Advice, why: Refutation) -> None:
        self.advice = tuple(other for other in self.advice if other is not advice)
        self._unreported.append(why)
        self._heed(self.advice)

    def _heed(self, advice: tuple[Advice, ...]) -> None:
        if not set(self._heeded) <= set(advice):
            for view in self._views:
                view.fewest_states, view.unproved = 1, (0, 0)
        self._heeded = advice

    def _infer(self, sample: Sample, fits: bool) -> Ints | Conflict | GaveUp:
        self._searched_at = step_count(sample)
        views = self._views if EMPTY in sample.alphabet.number else self._views[-1:]
        for view in views:
            view.tree.read(sample)
            if view.tree.clash is None:
                break
        else:
            return conflict_at(sample, views[-1].tree.clash or 0, self.noise)
        views = views[views.index(view) :]
        self._heed(self.advice)
        table = self._smallest(sample, views)
        if table is None and self.advice:
            # A budget that ran out says nothing against the advice: it is only set aside.
            self._heed(())
            table = self._smallest(sample, views)
        return GaveUp(self.max_states) if table is None else table

    def _smallest(self, sample: Sample, views: list[_View]) -> Ints | None:
        """The best table under the strongest shortcut, unless a weaker one saves a state."""
        before = len(self._hypothesis.table) if self._hypothesis else 1
        best: Ints | None = None
        held = self._view
        for view in views:
            if best is not None:
                grew = len(best) > before or view is held
                if len(best) <= 2 or not grew or (view.tree.gap == WHOLE and view is not held):
                    continue
            view.tree.read(sample)
            share = 1.0 if view is held or view is views[0] else 0.25
            most = self.max_states if best is None else len(best) - 1
            table = self._solve(
                view, most, share * self.effort, best is not None and view is not held
            )
            if table is not None:
                best, self._view = table, view
        return best

    def _solve(self, view: _View, most: int, effort: float, glance: bool) -> Ints | None:
        empty = self._alphabet.number.get(EMPTY) if self._alphabet else None
        idle = empty if view.tree.gap == 0 else None
        problem = Problem.of(view.tree.nodes, self._joined(self._heeded), self.noise, idle)
        self._searches += 1
        search = Search(problem, self._searches, view.paths[-16:])
        start = problem.adopt(self._hypothesis.table) if self._hypothesis else problem.blank()
        if len(start) > most:
            start = problem.blank()
        search.find(start, most, effort * (most**2 * 4e5 if glance else _FIND))
        view.paths = search.paths
        if search.best is None:
            return None
        search.shrink(view.fewest_states, _PATIENCE, _SHRINK * effort)
        while (size := len(search.best.table)) > view.fewest_states:
            budget = math.inf if self.prove else _PROVE * effort
            nodes = len(problem.nodes.parent)
            if 0 < view.unproved[0] < size and nodes < 2 * view.unproved[1]:
                break
            answer = proof.solve(problem, size - 1, budget)
            if not isinstance(answer, str):
                search.offer(answer)
                search.shrink(view.fewest_states, _PATIENCE, _SHRINK * effort)
            elif answer == "none":
                view.fewest_states = size
            else:
                view.unproved = (size - 1, nodes)
                break
        if self.noise:
            search.sharpen(_SHRINK * effort / 4)
        view.paths = search.paths
        return search.best.table
