"""The candidates for one sample, from every proposer, each with its score."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from rmlang.machine_inference.guards.categories import categories_of
from rmlang.machine_inference.guards.cells import Cells
from rmlang.machine_inference.guards.choosing import Chooser
from rmlang.machine_inference.guards.rules import Rules
from rmlang.machine_inference.guards.scoring import Scorer
from rmlang.machine_inference.guards.search import Budget, GuardSearch
from rmlang.machine_inference.guards.sensors import Rates, SensorScorer
from rmlang.machine_inference.projected import ProjectedInference, rules_of
from rmlang.machine_inference.standing_advice import StandingAdvice
from rmlang.machine_inference.verdicts import Conflict, Fit, GaveUp
from rmlang.model.arrays import Offsets
from rmlang.model.sample import Sample

_SEARCHED_STEPS, _JUDGED_STEPS, _SENSOR_STEPS = 9_000, 200_000, 40_000
"""Labelled steps: on which annealing runs, candidates are compared, and the forward pass runs."""
_RETRIES, _NEW_COUNTEREXAMPLES = 4, 10
"""Rules that fit the episodes searched may fail on others, of which so many then join those."""
_TABLE_LETTERS = (32, 128)
"""The most for a table over all labels, at the first try and later. More would only memorise."""
_PLAIN_LETTERS = 12
"""Up to this many, none with two labels, exact inference does not need to be told which matter."""
_POLISHING, _PRUNING = 1.5e7, 1e8
MANY_ERRORS = 0.01
"""With fewer wrong labels, counting has found all but some needless rules."""
_CONVINCING = 15.0
"""Nats that the rates of wrong labels must earn."""
_MOST_SIMPLIFIED = 60
_DENSE = 0.7
_TABLE_PRICE = 20.0
"""Nats, to say that a machine is a table, and what it pays."""
_CLEARLY = 3.0
"""Nats by which rules must beat a table that fits, to replace it."""


class Proposals:
    search = GuardSearch

    def __init__(
        self,
        sample: Sample,
        noise: float | None,
        max_states: int,
        start: Rules,
        counterexamples: list[int],
        projected: ProjectedInference,
        advice: StandingAdvice,
        seed: int,
        lenient: bool,
    ) -> None:
        """If `lenient`, rules count as exact though their rewards spread more than they should."""
        self._lenient = lenient
        self.sample, self.categories = sample, categories_of(sample.rewards, noise)
        self._noise, self._max_states, self._counterexamples = noise, max_states, counterexamples
        self._projected, self._advice = projected, advice
        self._random, self._chooser = np.random.default_rng(seed), Chooser(sample, self.categories)
        self._labels = self._chooser.labels(start.used_labels)
        self.is_noisy, letters = bool(self.categories.is_noisy.any()), sample.alphabet.letters
        self.is_plain = not self.is_noisy and len(letters) <= _PLAIN_LETTERS
        self.is_plain &= all(len(letter) < 2 for letter in letters)
        self._judge = self._scorer(_JUDGED_STEPS)
        self._searched: list[Rules] = []
        self.best = self._cells(self._judge.blank)
        self.exact: Cells | None = self.best if self._is_exact(self.best) else None
        """The best that explains every step."""
        self.table: Fit | None = None
        """What exact inference found, or else its `failure`."""
        self.failure: Conflict | GaveUp | None = None
        self._table_score = np.inf
        self._consider(start)
        self._start = start

    @property
    def is_large(self) -> bool:
        """Whether there are steps enough for extra states to pay, by predicting wrong labels."""
        return bool(self._chooser.sizes.sum() > _SENSOR_STEPS / 2)

    @property
    def is_dense(self) -> bool:
        """Whether most steps differ in what they pay, which rules describe no better than a table."""
        counts = np.bincount(self.categories.of_step)
        return bool(counts.max() < _DENSE * counts.sum())

    @property
    def fits(self) -> bool:
        return bool(self.exact or self.table)

    @property
    def exact_score(self) -> float:
        """Of the best that fits. Where most letters lead somewhere, a table is the shorter way to
        describe it."""
        machine = self.exact.machine() if self.exact else self.table and self.table.machine
        assert machine
        states, letters = machine.live_states, len(machine.alphabet)
        description = _TABLE_PRICE + states * letters * math.log(states + 2)
        if not self.exact:
            return description
        return min(self.exact.rules.description, description) + self.exact.rules.surprise

    @property
    def breaks_advice(self) -> bool:
        if not self._advice.standing or self.table or not self.exact:
            return False
        return len(self._advice.kept_by(self.exact.machine(), self.sample)) < len(
            self._advice.standing
        )

    def by_guards(self, budget: Budget, insists: bool, settles: bool = True) -> None:
        for _ in range(_RETRIES):
            scorer = self._scorer(_SEARCHED_STEPS)
            starts = [*([self.exact.rules] if self.exact else []), self.best.rules, self._start]
            if self.exact and self.best is not self.exact:
                starts = [self.best.rules]  # Rules that memorise would end the search at once.
            search = self.search(scorer, self._random, insists)
            if not (settles or self.is_noisy):
                starts = [Rules.none(), starts[0]]
            search.run(starts, budget, settles=settles)
            self._searched.append(scorer.best)
            self._consider(scorer.best)
            if not (exact := scorer.exact) or self._is_exact(cells := self._consider(exact)):
                break
            wrong = np.setdiff1d(cells.unexplained_episodes, scorer.episodes)
            if not len(wrong):
                break
            shortest = wrong[np.argsort(self._chooser.sizes[wrong], kind="stable")]
            self._counterexamples += shortest[:_NEW_COUNTEREXAMPLES].tolist()
            self._start = exact
        if len(scorer.episodes) < len(self._judge.episodes):
            self._polish(budget.most / 8)

    def by_exact_search(self, effort: float, persists: bool, repairs: bool = False) -> None:
        """On the labels that the best rules read, and if that fails, on all."""
        everything, used = self.sample.alphabet.labels, (self.exact or self.best).rules.used_labels
        choices: list[Collection[str]] = [everything] * (
            len(self.sample.alphabet) <= _TABLE_LETTERS[persists]
        )
        if not self.is_plain:
            likely = used if self.exact else self._chooser.likely(self._labels, used)
            choices = [likely, *choices] if len(likely) < len(everything) else [everything]
        start = self.exact.rules if self.exact else None if self.is_plain else self._start
        if repairs:
            start = self.best.rules
        if self.table and not self.exact:
            start = rules_of(self.table.machine, self.categories, self._labels) or start
        for labels in choices:
            verdict = self._projected.fit(
                self.sample, self.categories, labels, self._advice.standing, start, effort, persists
            )
            if isinstance(verdict, Fit):
                self._take(verdict)
                return
            is_whole = labels is everything or isinstance(verdict, GaveUp)
            self.failure = verdict if is_whole else self._projected.conflict(self.sample)

    def best_exact(self) -> tuple[Fit, Rules]:
        """With the rules that a later search starts from."""
        table, exact = self.table, self.exact
        if not table:
            assert exact
            return self.fit_of(exact), exact.rules
        rules = rules_of(table.machine, self.categories, self._labels)
        is_noisy = self.is_noisy
        if exact and (
            is_noisy or not self.is_plain or exact.rules.score + _CLEARLY < self._table_score
        ):
            fit = self.fit_of(exact)
            if set(fit.assumes) >= set(table.assumes) & self._advice.names:
                is_minimal = table.minimal and fit.machine.live_states <= table.machine.live_states
                assumes = table.assumes if is_minimal else fit.assumes
                return replace(fit, minimal=is_minimal, assumes=assumes), exact.rules
        if rules and is_noisy and self._noise is None:
            return replace(self.fit_of(self._cells(rules)), assumes=table.assumes), rules
        return replace(table, dropped=(), is_noisy=is_noisy), rules or self.best.rules

    def by_sensors(self, budget: Budget) -> tuple[Cells, Rates] | None:
        """The best rules if labels may be wrong. None if that explains the steps no better."""
        used = frozenset().union(*(one.used_labels for one in (self.best.rules, *self._searched)))
        labels = self._chooser.likely(self._labels, used)

        def scorer_on(steps: int) -> SensorScorer:
            episodes, seed = self._chooser.typical(steps), int(self._random.integers(2**32))
            return SensorScorer(
                self.sample, self.categories, labels, episodes, self._max_states, seed
            )

        scorer, starts = scorer_on(_SEARCHED_STEPS), [self.best.rules, *self._searched]
        reliable = min(scorer.counted(one).score for one in starts)
        search = self.search(scorer, self._random, insists=False)
        for start in starts:
            scorer.scored(start.without_deadlines())
        search.prune(_PRUNING)
        scorer.fit_rates(scorer.best)
        for _ in range(2 if sum(scorer.rates) >= MANY_ERRORS else 0):
            search.run([], Budget(budget.least / 2, budget.most / 2), polishes=False)
            scorer.fit_rates(scorer.best)
        self._consider(scorer.best)
        if scorer.best.score > reliable or scorer.gain() < _CONVINCING:
            return None
        rules, scorer = scorer.best, scorer_on(_SENSOR_STEPS)
        scorer.fit_rates(rules)
        self.search(scorer, self._random, insists=False).prune(2 * _PRUNING)
        shares = scorer.true_shares(rules := scorer.best)
        return Cells(rules, self.sample, self.categories, self._noise, shares), scorer.rates

    def fit_of(self, cells: Cells) -> Fit:
        machine = cells.machine()
        return Fit(
            machine,
            minimal=machine.live_states == 1 and cells.is_exact,
            assumes=self._advice.kept_by(machine, self.sample),
            misfits=len(cells.unexplained),
            unexplained=cells.unexplained,
            is_noisy=bool(cells.is_noisy.any()),
            by_chance=bool(cells.by_chance.any()),
            tolerances=cells.tolerances(),
        )

    def _take(self, table: Fit) -> None:
        self.table, self.failure = table, None
        if rules := rules_of(table.machine, self.categories, self._labels):
            cells = self._consider(rules)
            self._table_score = cells.rules.score
            is_sure = cells.is_well_supported and len(self.sample.letters) > _SEARCHED_STEPS
            if not self.is_plain:
                self._polish(_PRUNING if self.is_noisy else _POLISHING)
            elif not (self._lenient or is_sure):
                self._polish(_POLISHING / 2)
            if self._noise and self.exact is not self.best:
                self._simplify_within_noise()

    def _simplify_within_noise(self) -> None:
        """Annealing does not see the bound, so it may pass over the simplest rules that keep it."""
        before = None
        while (
            (exact := self.exact) is not before
            and exact
            and len(exact.rules.rows) <= _MOST_SIMPLIFIED
        ):
            before = exact
            simpler = sorted(
                map(self._judge.scored, exact.rules.simpler()), key=lambda one: one.score
            )
            for rules in simpler:
                if rules.score >= exact.rules.score or self._consider(rules) is self.exact:
                    break

    def _polish(self, work: float) -> None:
        self.search(self._judge, self._random, insists=False).polish(work)
        for rules in self._judge.best, self._judge.exact:
            if rules:
                self._consider(rules)

    def _consider(self, rules: Rules) -> Cells:
        rules = self._judge.scored(rules)
        known = (one for one in (self.best, self.exact) if one)
        cells = next((one for one in known if np.array_equal(one.rules.rows, rules.rows)), None)
        cells = cells or self._cells(rules)
        if rules.unrolled_states <= self._max_states:
            if rules.score < self.best.rules.score:
                self.best = cells
            if self._is_exact(cells) and not (self.exact and self.exact.rules.score <= rules.score):
                self.exact = cells
        return cells

    def _is_exact(self, cells: Cells) -> bool:
        return cells.is_pure if self._lenient else cells.is_exact

    def _cells(self, rules: Rules) -> Cells:
        return Cells(rules, self.sample, self.categories, self._noise)

    def _episodes(self, steps: int) -> Offsets:
        return self._chooser.episodes(steps, self._counterexamples)

    def _scorer(self, steps: int) -> Scorer:
        episodes, seed = self._episodes(steps), int(self._random.integers(2**32))
        return Scorer(self.sample, self.categories, self._labels, episodes, self._max_states, seed)
