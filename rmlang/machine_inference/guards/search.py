"""Looks for the rules with the best score: rounds of annealing, from several kinds of start."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rmlang.machine_inference.guards.kernels import Move, Prices
from rmlang.machine_inference.guards.rules import Rules
from rmlang.machine_inference.guards.scoring import Scorer, moves_at
from rmlang.machine_inference.guards.starts import rounded_by_em, with_best_branch

_SIMPLIFYING = frozendict(
    {
        Move.DROP_RULE: 2,
        Move.REPLACE_GUARD: 2,
        Move.DROP_LITERAL: 1,
        Move.CHANGE_SOURCE: 2,
        Move.CHANGE_TARGET: 2,
        Move.MERGE_STATES: 2,
    }
)
_GROWING = frozendict(
    {
        Move.ADD_RULE: 4,
        Move.ADD_OTHERWISE: 1,
        Move.ADD_LITERAL: 1,
        Move.SWAP_GUARDS: 1,
        Move.REORDER: 1,
        Move.INSERT_GOAL: 4,
        Move.SPLIT_RULE: 4,
        Move.COPY_TARGET: 2,
        Move.BRANCH: 3,
        Move.ALLOW_OTHER_ORDER: 1,
        Move.ADD_GOAL_IN_ANY_ORDER: 3,
        Move.READ_LABEL_EARLIER: 2,
        Move.SPLIT_WAYS: 2,
        Move.SET_DEADLINE: 2,
    }
)
"""The odds of the moves. Most go to the ways in which tasks grow."""
_SIMPLIFYING_MOVES, _ALL_MOVES = moves_at(_SIMPLIFYING), moves_at(_SIMPLIFYING | _GROWING)

_WARM = Prices(0.4, 0.4, 0), Prices(0.15, 0.4, 0), Prices(0.4, 0.15, 0), Prices(0.4, 1.2, 0)
"""At these, a rule that explains nothing is taken now and then, which leads out of local optima."""
_INSISTING = Prices(0.4, 1.5, 2), Prices(0.4, 4, 4)
"""At these, a single counterexample pays for some states."""
_COLD, _STRICT = Prices(2, 2, 0), Prices(1, 1, 1e6)
_PATIENCE, _PATIENCE_PER_LABEL = 800, 100
"""Moves without progress that end a round: about one try of each goal in each place."""
_POLISH = 0.3
"""The share of that patience for the cold end of a round."""
_MANY_STEPS, _MOST_SIMPLIFIED = 20_000, 40
"""From so many steps, and up to so many rules, each simplification is tried in turn."""
_ROUND_WORK = 3e8
"""So that a budget has room for several starts."""
STARTS = (None, rounded_by_em, with_best_branch, None)
"""In turn. None is the best rules so far, or none at all."""
_PROGRESS, _OVERTIME = 3.0, 3
"""A search goes on for this many times the work at which the score last fell by so many nats."""


class Budget(NamedTuple):
    """In units of work, of which a second has about a billion."""

    least: float
    most: float

    @property
    def in_full(self) -> Budget:
        return Budget(self.most, self.most)


class GuardSearch:
    def __init__(self, scorer: Scorer, random: np.random.Generator, insists: bool = False) -> None:
        """With `insists`, half of the rounds strive for rules that have no misfit."""
        self.scorer, self._random, self._insists = scorer, random, insists
        self._patience = _PATIENCE + _PATIENCE_PER_LABEL * len(scorer.labels)
        self._rounds, self._is_noisy = 0, bool(scorer.steps.is_noisy.any())
        self._branched_score = math.inf
        """Of the rules whose branches were last tried. The same would give the same again."""

    def run(self, starts: Iterable[Rules], budget: Budget, settles: bool = True) -> None:
        """The scorer keeps what is found. If it `settles`, an exact fit ends the search."""
        scorer = self.scorer
        began = progress = scorer.work
        until, pending = began + budget.most, [scorer.scored(one) for one in starts]
        while scorer.work < min(until, max(began + budget.least, _OVERTIME * progress - 2 * began)):
            if settles and scorer.exact and not self._is_noisy:
                break
            before = scorer.best.score
            self._round(pending.pop(0) if pending else self._start(), until)
            if scorer.best.score < before - _PROGRESS:
                progress = scorer.work

    def polish(self, work: float) -> None:
        scorer, patience = self.scorer, int(_POLISH * self._patience)
        self._simplify()
        if exact := scorer.exact:
            scorer.annealed(exact, _ALL_MOVES, _STRICT, 2 * patience, scorer.work + work)
        if not exact or self._is_noisy or not self._insists:
            scorer.annealed(scorer.best, _ALL_MOVES, _COLD, patience, scorer.work + work)

    def prune(self, work: float) -> None:
        scorer, patience = self.scorer, int(_POLISH * self._patience)
        self._simplify()
        scorer.annealed(scorer.best, _SIMPLIFYING_MOVES, _COLD, patience, scorer.work + work)

    def _simplify(self) -> None:
        """On many steps, annealing has too few moves to be sure to try these."""
        scorer = self.scorer
        if len(scorer.steps.labels) < _MANY_STEPS or len(scorer.best.rows) > _MOST_SIMPLIFIED:
            return
        before = math.inf
        while (best := scorer.best).score < before:
            before = best.score
            for rules in best.simpler():
                scorer.scored(rules)

    def _start(self) -> Rules:
        propose = None if self._insists else STARTS[self._rounds % len(STARTS)]
        if propose is with_best_branch:
            if abs(self.scorer.best.score - self._branched_score) < _PROGRESS:
                propose = None
            self._branched_score = self.scorer.best.score
        if propose and (rules := propose(self.scorer, self._random)):
            return rules
        is_warm = not self._rounds or self._random.random() < 0.5
        return self.scorer.best if is_warm else self.scorer.blank

    def _round(self, start: Rules, until: float) -> None:
        scorer = self.scorer
        insists = self._insists and not scorer.exact and self._rounds % 2 == 0
        choices = _INSISTING if insists else _WARM
        prices = choices[self._random.integers(len(choices)) if self._rounds else 0]
        self._rounds += 1
        soon = min(until, scorer.work + _ROUND_WORK)
        rules = scorer.annealed(start, _ALL_MOVES, prices, self._patience, soon)
        soon = min(until, soon + _POLISH * _ROUND_WORK)
        scorer.annealed(rules, _ALL_MOVES, _COLD, int(_POLISH * self._patience), soon)
