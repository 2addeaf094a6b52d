"""The one way from an automaton to edges with short guards. Every format prints these.

A state's guards are disjoint and complete on all label sets, so they paste back under a larger
alphabet. Beyond that, the sets that the alphabet lacks go wherever the guards come out shortest.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import and_
from typing import NamedTuple

import numpy as np

from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Ints
from rmlang.model.dfa import Dfa, SymbolicDfa
from rmlang.model.reward import ZERO, Reward
from rmlang.views.automata.guards import Cube, Guard, Test, any_of, length, none_of
lazy from rmlang.views.automata.symbolic_guards import GuardWriter


class Edge(NamedTuple):
    source: int
    target: int
    reward: Reward
    guard: Guard
    """Its labels are numbered as in the alphabet."""
    otherwise: bool
    """Whether this is the state's last edge, which takes what the others leave."""

    @property
    def idle(self) -> bool:
        return self.source == self.target and self.reward == ZERO


def dfa_edges(dfa: Dfa, states: Sequence[int]) -> Iterator[list[Edge]]:
    if type(dfa) is Dfa:
        yield from edges(dfa.alphabet, dfa.next, states)
        return
    assert isinstance(dfa, SymbolicDfa)
    diagrams, rows = dfa.transitions(states)
    guard = GuardWriter(diagrams, dfa.labels)
    for state, row in zip(states, rows, strict=True):
        idle, *others = row
        yield [Edge(state, to, ZERO, guard(row[to]), to == idle) for to in (*others, idle)]


def edges(
    alphabet: Alphabet,
    targets: Ints,
    states: Sequence[int],
    rewards: Sequence[Sequence[Reward]] | None = None,
) -> Iterator[list[Edge]]:
    """The edges of each of these states."""
    prizes = {ZERO: 0}
    effects = targets[list(states)].astype(np.int64)
    if rewards is not None:
        paid = [[prizes.setdefault(one, len(prizes)) for one in rewards[state]] for state in states]
        effects += len(targets) * np.array(paid, np.int64).reshape(effects.shape)
    letters = _Letters(alphabet, effects)
    rows = [_grouped(row[letters.columns].tolist()) for row in effects]
    # An edge that many states share chooses its guard first, and so reads the same in all of them.
    popularity = Counter(group for row in rows for group in row.items())
    by_number = list(prizes)
    for state, row in zip(states, rows, strict=True):
        last = _fallback(row, state, letters)
        order = sorted(row, key=lambda effect: (effect == last, -popularity[effect, row[effect]]))
        guards = dict(zip(order, letters.guards([row[effect] for effect in order]), strict=True))
        yield [
            Edge(
                state,
                effect % len(targets),
                by_number[effect // len(targets)],
                guards[effect],
                effect == last,
            )
            for effect in sorted(row, key=lambda effect: effect == last)
        ]


def _grouped(effects: list[int]) -> dict[int, int]:
    """For each effect, the letters that have it, as bits."""
    groups: dict[int, int] = defaultdict(int)
    for letter, effect in enumerate(effects):
        groups[effect] |= 1 << letter
    return groups


def _fallback(row: dict[int, int], stay: int, letters: _Letters) -> int:
    """The effect of a step without labels or, where there is no such step, the likeliest."""
    if not letters.sets[0]:
        return next(iter(row))
    return max(row, key=lambda effect: (effect == stay, row[effect].bit_count()))


class _Letters:
    """The letters without the labels that make no difference."""

    def __init__(self, alphabet: Alphabet, effects: np.ndarray) -> None:
        number = {label: index for index, label in enumerate(alphabet.labels)}
        column: dict[frozenset[int], int] = {}
        for index, letter in sorted(enumerate(alphabet.letters), key=lambda pair: len(pair[1])):
            column.setdefault(frozenset(number[name] for name in letter if name in number), index)
        self.labels = []
        behaviour = [one.tobytes() for one in effects.T]
        for label in number.values():
            twins = [
                (own, column.get(one - {label})) for one, own in column.items() if label in one
            ]
            if any(twin is None or behaviour[twin] != behaviour[own] for own, twin in twins):
                self.labels.append(label)
            else:
                column = {one: own for one, own in column.items() if label not in one}
        self.sets = sorted(column, key=lambda one: (len(one), sorted(one)))
        self.columns = [column[one] for one in self.sets]
        self._complete = len(self.sets) == 2 ** len(self.labels)
        self._all = (1 << len(self.sets)) - 1
        self._passing: dict[Test, int] = {}
        for label in self.labels:
            bits = int("".join("01"[label in one] for one in reversed(self.sets)), 2)
            self._passing[Test(False, label)] = bits
            self._passing[Test(True, label)] = self._all & ~bits
        self._dropping_order = sorted(self._passing, reverse=True)
        self._known: dict[tuple[int, ...], list[Guard]] = {}

    def guards(self, groups: list[int]) -> list[Guard]:
        """A guard for each group of letters. The last takes all that the others leave."""
        key = tuple(groups)
        if key not in self._known:
            taken: list[Cube] = []
            guards = []
            for group in groups[:-1]:
                # With every set in the alphabet, exact guards cannot overlap.
                cubes = self._cover(group, [] if self._complete else taken)
                guards.append(any_of(cubes))
                taken += cubes
            rest = [none_of(taken)]
            if self._complete and length(rest[0]) > 1:
                rest.append(any_of(self._cover(groups[-1], [])))
            self._known[key] = [*guards, min(rest, key=length)]
        return self._known[key]

    def _cover(self, group: int, taken: list[Cube]) -> list[Cube]:
        found: list[tuple[Cube, int]] = []
        missing = group
        while missing:
            plainest = self.sets[(missing & -missing).bit_length() - 1]
            found.append(self._widened(plainest, self._all & ~group, taken))
            missing &= ~found[-1][1]
        # Drop each cube that the earlier ones kept and the later ones make needless.
        later = list(accumulate((bits for _, bits in reversed(found)), int.__or__, initial=0))[
            -2::-1
        ]
        cubes, covered = [], 0
        for (cube, bits), others in zip(found, later, strict=True):
            if bits & ~(covered | others):
                cubes.append(cube)
                covered |= bits
        return cubes

    def _widened(self, letter: frozenset[int], wrong: int, taken: list[Cube]) -> tuple[Cube, int]:
        """Of the tests that pin down a letter, those needed to keep off `wrong` and `taken`."""
        tests = [test for test in self._dropping_order if test.absent != (test.label in letter)]
        # Each taken cube is kept apart by some test on which the letter fails it.
        separators = defaultdict(list)
        for cube in taken:
            clash = {test.label for test in cube if test.absent == (test.label in letter)}
            for label in clash:
                separators[label].append(clash)
        passing = [self._passing[test] for test in tests]
        later = list(accumulate(reversed(passing), and_, initial=self._all))[-2::-1]
        kept, covered = [], self._all
        for test, own, rest in zip(tests, passing, later, strict=True):
            clashes = separators.get(test.label, ())
            if covered & rest & wrong or any(len(clash) == 1 for clash in clashes):
                kept.append(test)
                covered &= own
            else:
                for clash in clashes:
                    clash.remove(test.label)
        return frozenset(kept), covered
