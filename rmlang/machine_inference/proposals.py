"""The candidates for one sample, from every proposer, and the score's choice among them."""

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
from rmlang.machine_inference.projected import ProjectedInference, rules_of
from rmlang.machine_inference.standing_advice import StandingAdvice
from rmlang.machine_inference.verdicts import Conflict, Fit, GaveUp
from rmlang.model.sample import Sample

SEARCHED_STEPS, _JUDGED_STEPS = 9_000, 200_000
"""Labelled steps: on which annealing runs, and on which candidates are compared."""
_POLISHING, PRUNING = 1.5e7, 1e8
"""Work to tidy rules that were a table: with exact rewards, and where more is to be pooled."""
_RETRIES, _NEW_COUNTEREXAMPLES = 4, 10
"""Rules that fit the episodes searched may fail on others, of which so many then join those."""
_PLAIN_LETTERS = 12
"""Up to this many, none with two labels, exact inference does not need to be told which matter."""
_FIRST_TABLE_LETTERS, _TABLE_LETTERS = 32, 128
"""The most for a table over all labels, at the first try and later. More would only memorise."""
_DENSE = 0.7
"""Where no reward has this share of the steps, rules are no shorter than a table."""
_TABLE_PRICE, _CLEARLY = 20.0, 3.0
"""Nats: to say that a machine is a table, and by which rules must beat one to replace it."""
_RECURRENCE, _MOST_RECURRENCES = 5.0, 8
"""The score lets a repeated mistake become cheap. These nats for each take that back, so that what
recurs consistently is kept."""
_KNOWN_MISTAKE = 4.0
"""Nats, for one more where there are some. It is less than any rule."""
_MOST_SIMPLIFIED = 60
"""With more rules, trying to drop each in turn takes too long."""


class Proposals:
    def __init__(
        self,
        sample: Sample,
        projected: ProjectedInference,
        advice: StandingAdvice,
        start: Rules = Rules.none(),  # noqa: B008 (immutable)
        counterexamples: list[int] | None = None,
        is_provisional: bool = False,
    ) -> None:
        """The episodes in `counterexamples` are searched first, and more are added to them.

        For an answer that `is_provisional`, it is enough that rules part the categories of reward.
        """
        self.sample, self.projected, self._advice = sample, projected, advice
        self.max_states, self._noise = projected.max_states, projected.noise
        self._start, self._is_provisional = start, is_provisional
        self._counterexamples = [] if counterexamples is None else counterexamples
        self.categories = categories_of(
            sample.rewards, self._noise, lambda: projected.conflict(sample)
        )
        self.chooser = Chooser(sample, self.categories)
        self.labels = self.chooser.labels(start.used_labels)
        self.random = np.random.default_rng(len(sample.letters))
        self.is_noisy, letters = bool(self.categories.is_noisy.any()), sample.alphabet.letters
        self.is_plain = max(map(len, letters)) < 2 and not self.is_noisy
        self.is_plain &= len(letters) <= _PLAIN_LETTERS or self._has_a_price_for_most_letters()
        self._judge = self._scorer(_JUDGED_STEPS)
        self.searched: list[Rules] = []
        """What each search for rules came to, on the episodes that it saw."""
        self.best = self._cells(self._judge.blank)
        self.exact: Cells | None = self.best if self._is_exact(self.best) else None
        """The best that explains every step."""
        self.table: Fit | None = None
        """What exact inference found, or else its `failure`."""
        self.failure: Conflict | GaveUp | None = None
        self._table_score = math.inf
        self.consider(start)

    @property
    def is_large(self) -> bool:
        """Whether there are steps enough for extra states to pay, by predicting wrong labels."""
        return bool(self.chooser.sizes.sum() > 2 * SEARCHED_STEPS)

    @property
    def is_dense(self) -> bool:
        counts = np.bincount(self.categories.of_step)
        return bool(counts.max() < _DENSE * counts.sum())

    @property
    def fits(self) -> bool:
        return bool(self.exact or self.table)

    @property
    def likely_labels(self) -> tuple[str, ...]:
        rules = [
            self.best.rules,
            self._start,
            *self.searched,
            *([self.exact.rules] if self.exact else []),
        ]
        used = frozenset().union(*(one.used_labels for one in rules))
        return self.chooser.likely(self.labels, used)

    def by_guards(
        self,
        budget: Budget,
        insists: bool = False,
        settles: bool = True,
        labels: tuple[str, ...] | None = None,
    ) -> None:
        """If it `insists`, one counterexample can pay for states. Unless it `settles`, rules that
        fit do not end the search. `labels` narrows it to some."""
        for _ in range(_RETRIES):
            scorer, starts = self._scorer(SEARCHED_STEPS, labels), [self.best.rules, self._start]
            if self.exact:
                # Rules that fit by memorising would end the search at once.
                starts = starts[:1] if settles or self.is_noisy else [Rules.none(), starts[0]]
            search = GuardSearch(scorer, self.random, insists)
            search.run(starts, budget, settles)
            search.polish(budget.most / 8)
            self.searched.append(scorer.best)
            self.consider(scorer.best)
            if not (exact := scorer.exact) or self._is_exact(cells := self.consider(exact)):
                break
            if not len(wrong := np.setdiff1d(cells.unexplained_episodes, scorer.episodes)):
                break
            shortest = wrong[np.argsort(self.chooser.sizes[wrong], kind="stable")]
            self._counterexamples += shortest[:_NEW_COUNTEREXAMPLES].tolist()
            self._start = exact
        is_done = insists and self.exact and not self.is_noisy
        if len(scorer.episodes) < len(self._judge.episodes) and not is_done:
            self._polish(budget.most / 8)

    def by_exact_search(self, effort: float, persists: bool, repairs: bool = False) -> None:
        """On the labels that seem to matter, and if that fails, on all. If it `repairs`, it starts
        from the best rules."""
        start = self.exact.rules if self.exact else None if self.is_plain else self._start
        if self.table and not self.exact:
            start = rules_of(self.table.machine, self.categories, self.labels)
        for labels in self._labels_for_tables(persists):
            verdict = self.projected.fit(
                self.sample,
                self.categories,
                labels,
                self._advice.standing,
                self.best.rules if repairs else start,
                effort,
                persists,
            )
            if isinstance(verdict, Fit):
                self._take(verdict)
                return
            is_whole = len(labels) == len(self.sample.alphabet.labels)
            is_final = is_whole or isinstance(verdict, GaveUp)
            self.failure = verdict if is_final else self.projected.conflict(self.sample)

    def consider(self, rules: Rules) -> Cells:
        rules = self._judge.scored(rules)
        known = (one for one in (self.best, self.exact) if one)
        cells = next((one for one in known if np.array_equal(one.rules.rows, rules.rows)), None)
        cells = cells or self._cells(rules)
        if rules.unrolled_states <= self.max_states:
            if rules.score < self.best.rules.score:
                self.best = cells
            if self._is_exact(cells) and not (self.exact and self.exact.rules.score <= rules.score):
                self.exact = cells
        return cells

    def memorises(self, margin: float) -> bool:
        """Whether the best rules beat what fits, though they leave steps to mistakes or chance."""
        machine = self.exact.machine() if self.exact else self.table and self.table.machine
        if not machine or self.best.is_pure:
            return False
        states, letters = machine.live_states, len(machine.alphabet)
        score = _TABLE_PRICE + states * letters * math.log(states + 2)
        if self.exact:
            score = min(self.exact.rules.description, score) + self.exact.rules.surprise
        margin += _RECURRENCE * min(self.best.rules.misfits - 1, _MOST_RECURRENCES)
        return self.best.rules.score + margin < score

    def best_without_memorising(self) -> Cells:
        """Where there are mistakes, a rule that explains a single step is one more of them."""
        cells = self.best
        if self.is_noisy or cells.by_chance.any() or len(cells.rules.rows) > _MOST_SIMPLIFIED:
            return cells

        def length(rules: Rules) -> float:
            return rules.description + _KNOWN_MISTAKE * rules.misfits

        rules = cells.rules
        while rules.misfits:
            simpler = min(map(self._judge.scored, rules.simpler()), key=length, default=rules)
            if length(simpler) >= length(rules) or simpler.misfits > rules.misfits + 1:
                break
            rules = simpler
        return cells if rules is cells.rules else self._cells(rules)

    def best_exact(self, effort: float, proves: bool) -> tuple[Fit, Rules]:
        """Of those that fit, with the rules that a later search starts from. Exact inference gets
        another turn if the best rules break advice, or if it `proves` them minimal."""
        is_provable = self._noise is not None or not self.is_noisy
        proves &= is_provable and not (self.table and self.table.minimal)
        if proves or (self.exact and not self.table and not self._keeps_advice(self.exact)):
            self.by_exact_search(effort, persists=proves)
        table, exact = self.table, self.exact
        if not table:
            assert exact
            return self.fit_of(exact), exact.rules
        if exact and (not self.is_plain or self._beats(exact, table)):
            fit = self.fit_of(exact)
            if set(fit.assumes) >= set(table.assumes) & self._advice.names:
                is_minimal = table.minimal and fit.machine.live_states <= table.machine.live_states
                is_minimal &= is_provable
                assumes = tuple(dict.fromkeys(fit.assumes + table.assumes * is_minimal))
                return replace(fit, minimal=is_minimal, assumes=assumes), exact.rules
        rules = rules_of(table.machine, self.categories, self.labels)
        if rules and not is_provable:  # The table pays its categories' means, which are too coarse.
            return self.fit_of(self._cells(rules)), rules
        return replace(
            table, dropped=(), is_noisy=self.is_noisy and self._noise != 0
        ), rules or self.best.rules

    def fit_of(self, cells: Cells) -> Fit:
        machine = (cells if self._is_provisional else cells.with_named_goals()).machine()
        return Fit(
            machine,
            minimal=machine.live_states == 1 and cells.is_exact,
            assumes=self._advice.kept_by(machine, self.sample),
            misfits=len(cells.unexplained),
            unexplained=cells.unexplained,
            is_noisy=self._noise != 0 and bool(cells.is_noisy.any()),
            by_chance=bool(cells.by_chance.any()),
            tolerances=cells.tolerances(),
        )

    def _has_a_price_for_most_letters(self) -> bool:
        """With as many rewards as letters, few letters can be idle."""
        values = len(self.categories.means)
        return values > _PLAIN_LETTERS / 2 and len(self.sample.alphabet) - values <= _PLAIN_LETTERS

    def _labels_for_tables(self, persists: bool) -> list[Collection[str]]:
        everything = self.sample.alphabet.labels
        if self.is_plain:
            return [everything]
        used = (self.exact or self.best).rules.used_labels
        likely = used if self.exact else self.chooser.likely(self.labels, used)
        most = _TABLE_LETTERS if persists else _FIRST_TABLE_LETTERS
        if len(likely) < len(everything) and len(self.sample.alphabet) <= most:
            return [likely, everything]
        return [likely]

    def _beats(self, cells: Cells, table: Fit) -> bool:
        """Where episodes are alike, counting their steps can be shorter than naming their labels,
        but rewards that follow from the labels alone need no states."""
        if table.machine.live_states == 1 < cells.rules.unrolled_states:
            return False
        return cells.rules.score + _CLEARLY < self._table_score

    def _keeps_advice(self, cells: Cells) -> bool:
        names = self._advice.names
        return not names or names == set(self._advice.kept_by(cells.machine(), self.sample))

    def _take(self, table: Fit) -> None:
        self.table, self.failure = table, None
        if not (rules := rules_of(table.machine, self.categories, self.labels)):
            return
        cells = self.consider(rules)
        self._table_score = cells.rules.score
        is_sure = cells.is_well_supported and len(self.sample.letters) > SEARCHED_STEPS
        if not self.is_plain:
            self._polish(PRUNING if self.is_noisy else _POLISHING)
        elif not (self._is_provisional or is_sure):
            self._polish(_POLISHING / 2)
        if self._noise and self.exact is not self.best:
            self._simplify_within_noise()

    def _simplify_within_noise(self) -> None:
        """Annealing does not see the bound, so it may pass over the simplest rules that keep it."""
        before = None
        while (exact := self.exact) and exact is not before:
            before = exact
            if len(exact.rules.rows) > _MOST_SIMPLIFIED:
                return
            simpler = map(self._judge.scored, exact.rules.simpler())
            for rules in sorted(simpler, key=lambda one: one.score):
                if rules.score >= exact.rules.score or self.consider(rules) is self.exact:
                    break

    def _polish(self, work: float) -> None:
        GuardSearch(self._judge, self.random).polish(work)
        for rules in filter(None, (self._judge.best, self._judge.exact)):
            self.consider(rules)

    def _is_exact(self, cells: Cells) -> bool:
        return cells.is_pure if self._is_provisional else cells.is_exact

    def _cells(self, rules: Rules) -> Cells:
        return Cells(rules, self.sample, self.categories, self._noise)

    def _scorer(self, steps: int, labels: tuple[str, ...] | None = None) -> Scorer:
        episodes = self.chooser.episodes(steps, self._counterexamples, labels)
        seed = int(self.random.integers(2**32))
        return Scorer(
            self.sample, self.categories, labels or self.labels, episodes, self.max_states, seed
        )
