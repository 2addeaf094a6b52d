"""A table, what the sample has shown in each of its cells, and the machine that they make."""

import math
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from rmlang.machine_inference.evidence.advice import forbidden_signs
from rmlang.machine_inference.evidence.steps import step_count, steps_from, tally, walk
from rmlang.machine_inference.kernels import clash, signs
from rmlang.machine_inference.observations import END, ENDED, Cells, Constraints
from rmlang.machine_inference.search.shrinking import states_left
from rmlang.model.alphabet import EMPTY, Alphabet, Letter
from rmlang.model.arrays import Bools, Floats, Ints
from rmlang.model.machine import RewardMachine
from rmlang.model.payoffs import Payoffs
from rmlang.model.reward import ZERO, Reward
from rmlang.model.sample import Sample


class Hypothesis:
    def __init__(self, table: Ints, noise: float) -> None:
        self.table = table
        self.noise = noise
        self.cells = Cells(
            np.full(table.size, np.inf),
            np.full(table.size, -np.inf),
            (ENDED * (table.ravel() == END)).astype(np.int32),
        )
        self._counts, self._totals = np.zeros(table.size), np.zeros(table.size)
        self._read = self._state = 0

    def widened(self, letters: int) -> Hypothesis:
        """The same table with more letters, which change nothing, and with no steps read."""
        table = np.repeat(np.arange(len(self.table), dtype=np.int32)[:, None], letters, axis=1)
        table[:, : self.table.shape[1]] = self.table
        return Hypothesis(table, self.noise)

    def read(self, sample: Sample) -> None:
        """Take in the steps that are new since the last call."""
        for _, letters, rewards, flags, first in steps_from(sample, self._read):
            visited = np.empty(len(letters), np.int32)
            self._state = walk(self.table, self._state, letters, first, visited)
            tally(self.cells, self._counts, self._totals, visited, rewards, flags)
        self._read = step_count(sample)

    def fits(self, constraints: Constraints) -> bool:
        low, high, flags = self.cells
        forbidden = forbidden_signs(self.table, flags, constraints) & signs(low, high, self.noise)
        return not (forbidden.any() or clash(low, high, flags, self.noise).any())

    def machine(self, alphabet: Alphabet, constraints: Constraints) -> RewardMachine:
        size, letters = self.table.shape
        ends = (self.cells.flags & ENDED > 0).reshape(size, letters)
        means = self._means(ends, alphabet.number.get(EMPTY), constraints)
        names = [f"u{state}" for state in range(size)]
        table = np.where(ends, size, self.table).astype(np.int32)
        # Under advice, the table's own edges are what keeps it compatible.
        if not len(constraints.starts):
            self._generalise(table, means, alphabet)
        rewards = [tuple(map(Reward.constant, row)) for row in means.tolist()]
        if ends.any():
            names.append("done")
            table = np.vstack([table, np.full(letters, size, np.int32)])
            rewards.append((ZERO,) * letters)
        final = np.arange(len(names)) == size
        return RewardMachine("learned", alphabet, tuple(names), final, table, tuple(rewards))

    def _generalise(self, table: Ints, means: Floats, alphabet: Alphabet) -> None:
        """An untried mix of labels acts like a tried letter that differs only in idle labels."""
        letters, seen = alphabet.letters, self._counts.reshape(table.shape) > 0
        untried = ~seen & np.array([len(letter) > 1 for letter in letters], np.bool_)
        for state in np.flatnonzero(untried.any(axis=1)):
            paid = np.round(means[state] / self.noise) if self.noise else means[state]
            tried = np.flatnonzero(seen[state]).tolist()
            effects = {letters[one]: (int(table[state, one]), float(paid[one])) for one in tried}
            deciding = _deciding_labels(effects, alphabet.labels)
            like = {letters[one] & deciding: one for one in tried}
            for one in np.flatnonzero(untried[state]):
                model = like.get(letters[one] & deciding, one)
                table[state, one], means[state, one] = table[state, model], means[state, model]

    def _means(self, ends: Bools, empty: int | None, constraints: Constraints) -> Floats:
        """The mean of what each cell paid, and a guess for those that no step has fallen into."""
        low, high, counts, totals = (
            column.reshape(self.table.shape)
            for column in (self.cells.low, self.cells.high, self._counts, self._totals)
        )
        seen = counts > 0
        means = np.where(seen, self._mean(totals, counts, low, high), 0.0)
        if seen.all():
            return means
        guess = np.full(means.shape, self._step_cost(means[seen & ~ends]))
        if empty is not None:
            waits = seen[:, empty] & ~ends[:, empty]
            guess[waits] = means[waits, empty, None]
        # A letter that has done the same in several states, or is always fatal, does so in all.
        least, most = low.min(axis=0), high.max(axis=0)
        known = (seen.sum(axis=0) > 1) | (ends.all(axis=0) & seen.any(axis=0))
        alike = known & ~clash(least, most, 0, self.noise)
        alike &= ends.all(axis=0) | ~ends.any(axis=0)
        guess[:, alike] = self._mean(totals.sum(axis=0), counts.sum(axis=0), least, most)[alike]
        forbidden = forbidden_signs(self.table, self.cells.flags, constraints).reshape(means.shape)
        guess[signs(guess, guess, 0.0) & forbidden > 0] = 0.0
        return np.where(seen, means, guess) + 0.0

    def _mean(self, totals: Floats, counts: Floats, low: Floats, high: Floats) -> Floats:
        """A reward that has always been the same comes out exactly."""
        means: Floats = np.minimum(np.maximum(totals / np.maximum(counts, 1), low), high)
        if self.noise:  # Digits far below the noise say nothing, and would clutter the machine.
            rounded = means.round(min(3 - math.floor(math.log10(self.noise)), 300))
            means = np.where((low == high) & (counts > 1), means, rounded)
        return means

    def _step_cost(self, means: Floats) -> float:
        """What most cells pay, if they agree."""
        if not len(means):
            return 0.0
        middle = float(np.sort(means)[len(means) // 2])
        agree = ~clash(np.minimum(means, middle), np.maximum(means, middle), 0, self.noise / 2)
        return middle if agree.sum() > max(len(means) / 2, 1) else 0.0


def _deciding_labels(effects: Mapping[Letter, Hashable], labels: Sequence[str]) -> Letter:
    """Labels that are enough to tell each letter's effect, none of which can be spared."""
    kept = frozenset(labels)
    for label in labels:
        fewer = kept - {label}
        outcomes = {(letter & fewer, effect) for letter, effect in effects.items()}
        if len(outcomes) == len({letter for letter, _ in outcomes}):
            kept = fewer
    return kept


def states_under(machine: RewardMachine, sample: Sample, noise: float) -> int:
    """How many of a machine's states this much noise would still keep apart."""
    payoffs = Payoffs.of(machine.over(sample.alphabet))
    hypothesis = Hypothesis(np.where(payoffs.carry > 0, payoffs.next, END).astype(np.int32), noise)
    hypothesis.read(sample)
    return states_left(hypothesis.table, hypothesis.cells, noise)
