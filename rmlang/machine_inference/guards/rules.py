"""A machine as an ordered list of rules, and the table that it stands for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rmlang.machine_inference.guards import kernels
from rmlang.machine_inference.guards.kernels import AFTER, ANY, BAN, NEED, SOURCE, STAY, TARGET
from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Ints, Offsets


class Table(NamedTuple):
    """Both indexed by [state, letter]. A deadline is unrolled into a state for each step."""

    next: Ints
    cell: Ints
    """The rule that takes the step, or the number of rules where none does."""


@dataclass(frozen=True, eq=False)
class Rules:
    labels: tuple[str, ...]
    """What the bits of a guard stand for."""
    rows: Offsets
    states: int = 1
    description: float = np.inf
    surprise: float = np.inf
    misfits: int = 0
    """These three are as it was last scored."""

    @classmethod
    def none(cls) -> Rules:
        return cls((), np.zeros((0, 5), np.int64))

    @classmethod
    def of_table(
        cls, table: Ints, outcomes: Ints, alphabet: Alphabet, labels: tuple[str, ...]
    ) -> Rules | None:
        """`outcomes` numbers what each transition shows: 0 for the usual.
        None if the rules would be too many."""
        masks = bits_of(alphabet, labels).tolist()
        by_size = sorted(range(len(masks)), key=lambda letter: masks[letter].bit_count())
        rows: list[tuple[int, ...]] = []
        for state, (targets, shown) in enumerate(
            zip(table.tolist(), outcomes.tolist(), strict=True)
        ):
            own: list[tuple[int, tuple[int, int]]] = []
            if all(masks):  # No step is without labels, so the commonest effect takes that place.
                ((usual, _),) = Counter(zip(targets, shown, strict=True)).most_common(1)
                own += [(0, usual)] * (usual != (state, 0))
            for letter in by_size:
                mask, effect = masks[letter], (targets[letter], shown[letter])
                so_far = next((one for need, one in own if mask & need == need), (state, 0))
                if effect != so_far:
                    own.insert(0, (mask, effect))
            rows += [(state, need, 0, STAY if to == state else to, 0) for need, (to, _) in own]
            if len(rows) > kernels.MOST_RULES or state >= kernels.MOST_STATES:
                return None
        return cls(labels, np.array(rows, np.int64).reshape(-1, 5), len(table))

    @property
    def score(self) -> float:
        return self.description + self.surprise

    @property
    def used_labels(self) -> frozenset[str]:
        bits = int(np.bitwise_or.reduce(self.rows[:, NEED] | self.rows[:, BAN], initial=0))
        return frozenset(name for bit, name in enumerate(self.labels) if bits >> bit & 1)

    @property
    def unrolled_states(self) -> int:
        return self.states + int(np.maximum(self.rows[:, AFTER] - 1, 0).sum())

    def without_deadlines(self) -> Rules:
        return replace(self, rows=self.rows[self.rows[:, AFTER] == 0])

    def simpler(self) -> Iterator[Rules]:
        """Each way to drop a rule or a literal, or to let one stand for its like in all states."""
        rows = self.rows
        for index, rule in enumerate(rows):
            yield replace(self, rows=np.delete(rows, index, axis=0))
            for column in NEED, BAN:
                for bit in range(len(self.labels)):
                    if rule[column] >> bit & 1:
                        yield self._without(index, column, bit)
            alike = np.flatnonzero((rows[:, NEED:] == rule[NEED:]).all(axis=1))
            if len(alike) > 1 and alike[0] == index and not rule[AFTER]:
                shared = np.delete(rows, alike[1:], axis=0)
                shared[index, SOURCE] = ANY
                yield replace(self, rows=shared)

    def _without(self, index: int, column: int, bit: int) -> Rules:
        rows = self.rows.copy()
        rows[index, column] ^= 1 << bit
        return replace(self, rows=rows)

    def over(self, labels: tuple[str, ...]) -> Rules:
        """With the bits of other labels, among which are those that it uses."""
        if labels == self.labels:
            return self
        rows = self.rows.copy()
        rows[:, [NEED, BAN]] = 0
        for name in self.used_labels:
            had = self.rows[:, [NEED, BAN]] >> self.labels.index(name) & 1
            rows[:, [NEED, BAN]] |= had << labels.index(name)
        return replace(self, labels=labels, rows=rows)

    def table(self, alphabet: Alphabet) -> Table:
        machine, scratch, masks = self.loaded(), scratch_for(1), bits_of(alphabet, self.labels)
        kernels.arrange(machine, scratch)
        deadlines = self.rows[self.rows[:, AFTER] > 0]
        spans = np.ones(self.states, np.int64)
        np.maximum.at(spans, deadlines[:, SOURCE], deadlines[:, AFTER])
        firsts = np.append(0, spans.cumsum())
        following, cell = np.empty((2, firsts[-1], len(masks)), np.int32)
        targets = np.append(self.rows[:, TARGET], STAY)
        for state, span in enumerate(spans.tolist()):
            for elapsed, row in enumerate(range(firsts[state], firsts[state + 1]), 1):
                kernels.match_all(machine, scratch, state, elapsed, masks, cell[row])
                target = targets[cell[row]]
                following[row] = np.where(target == STAY, row + (elapsed < span), firsts[target])
        return Table(following, np.where(cell < 0, len(self.rows), cell).astype(np.int32))

    def loaded(self) -> kernels.Machine:
        rows = np.zeros((kernels.MOST_RULES, 5), np.int64)
        rows[: len(self.rows)] = self.rows
        costs = np.array([self.description, self.surprise, self.misfits, np.inf])
        return kernels.Machine(rows, np.array([len(self.rows), self.states], np.int64), costs)

    @classmethod
    def unloaded(cls, machine: kernels.Machine, labels: tuple[str, ...]) -> Rules:
        (count, states), (description, surprise, misfits, _) = machine.size, machine.costs.tolist()
        rows = machine.rules[:count].copy()
        return cls(labels, rows, int(states), description, surprise, round(misfits))


def bits_of(alphabet: Alphabet, labels: Sequence[str]) -> Offsets:
    bit = {name: 1 << place for place, name in enumerate(labels)}
    return np.array([sum(bit.get(name, 0) for name in one) for one in alphabet.letters], np.int64)


def scratch_for(categories: int, seed: int = 0) -> kernels.Scratch:
    states = kernels.MOST_STATES + 1
    return kernels.Scratch(
        cells=np.zeros((kernels.MOST_RULES + 1, 5 * categories)),
        order=np.zeros((states, kernels.MOST_RULES + 1), np.int32),
        triggers=np.zeros((states, 2), np.int64),
        number=np.zeros(states, np.int32),
        random=np.random.SeedSequence(seed).generate_state(1, np.uint64).view(np.int64),
        work=np.zeros(1, np.int64),
    )
