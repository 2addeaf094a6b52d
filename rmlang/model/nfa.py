"""Nondeterministic automata, determinised as they run. A set of states is an int's bits."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property, reduce

from rmlang.diagnostics import Span
from rmlang.model.alphabet import Letter
from rmlang.model.bdd import FALSE, Diagrams, value_at
from rmlang.model.languages import ALWAYS, NEVER
from rmlang.model.symbolic import Automaton, Symbolic

type Moves = Iterable[tuple[int, int]]
"""Outcomes, each with the set of letters that allows it."""

_SIMULATED_STATES = 200
"""Comparing states takes time that grows with the cube of their number."""


class Projection(Symbolic):
    """Accepts what `automaton` does for some values of its labels beyond the first few."""

    def __init__(self, automaton: Automaton, labels: tuple[str, ...], span: Span) -> None:
        self.labels, self.start = labels, 1
        whole = Diagrams(automaton.order, span)
        outcomes = automaton.outcomes(whole)
        self._order = [label for label in whole.labels if label in labels]
        diagrams = Diagrams(self._order, span)

        def without_guess(level: int, absent: int, present: int) -> int:
            if (label := whole.labels[level]) in diagrams.level:
                return diagrams.node(diagrams.level[label], absent, present)
            return diagrams.either(absent, present)

        projected = diagrams.copier(whole.nodes, without_guess)
        self._safe = sum(1 << state for state, end in automaton.sinks.items() if end == ALWAYS)

        def as_set(outcome: int) -> int:
            is_live = automaton.sinks.get(outcome // 2) != NEVER
            return is_live << outcome // 2 + 1 | outcome % 2

        self._nodes = diagrams.nodes
        self._edges = [
            [
                (as_set(outcome), projected(guard))
                for outcome, guard in whole.split(outcomes(state)).items()
                if as_set(outcome)
            ]
            for state in range(len(automaton.roots))
        ]
        self._steps: dict[tuple[int, Letter], int] = {}

    @property
    def order(self) -> Sequence[str]:
        return self._order

    def advance(self, state: int, letter: Letter) -> tuple[Hashable, bool]:
        outcome = 0
        for one in bits(state):
            if (one, letter) not in self._steps:
                allowed = (
                    own
                    for own, guard in self._edges[one]
                    if value_at(self._nodes, self._order, guard, letter)
                )
                self._steps[one, letter] = reduce(int.__or__, allowed, 0)
            outcome |= self._steps[one, letter]
        return ALWAYS if outcome >> 1 & self._safe else outcome >> 1 or NEVER, outcome % 2 == 1

    def outcomes(self, diagrams: Diagrams) -> Callable[[int], int]:
        copy = diagrams.copier(self._nodes, diagrams.chooser(self._order))
        union = subset_outcomes(diagrams, self._covered)
        return lambda state: union(
            (outcome, copy(guard)) for one in bits(state) for outcome, guard in self._edges[one]
        )

    @cached_property
    def _covered(self) -> list[int]:
        """For each state, the others that it can follow step by step: the largest simulation."""
        states = range(len(self._edges))
        if len(states) > _SIMULATED_STATES:
            return [0] * len(states)
        diagrams = Diagrams(self._order)
        copy = diagrams.copier(self._nodes, diagrams.node)
        edges = [[(outcome, copy(guard)) for outcome, guard in row] for row in self._edges]
        follows = [(1 << len(states)) - 1] * len(states)

        def followed(state: int) -> int:
            # An outcome matches those that accept no sooner, and whose state it can follow.
            offers = [
                (sum(follows[one] for one in bits(outcome >> 1)) << 1 | outcome % 2, guard)
                for outcome, guard in edges[state]
            ]
            matching: dict[int, int] = {}

            def is_matched(outcome: int, guard: int) -> bool:
                if outcome not in matching:
                    guards = (own for matched, own in offers if not outcome & ~matched)
                    matching[outcome] = reduce(diagrams.either, guards, FALSE)
                return diagrams.either(guard, matching[outcome]) == matching[outcome]

            return sum(
                1 << other
                for other in bits(follows[state])
                if all(is_matched(*edge) for edge in edges[other])
            )

        before: list[int] = []
        while follows != before:
            before = follows.copy()
            for state in reversed(states):
                follows[state] = followed(state)
        # Of two that follow each other, the earlier stays.
        return [
            sum(
                1 << one
                for one in bits(follows[state])
                if one > state or not follows[one] >> state & 1
            )
            for state in states
        ]


def subset_outcomes(diagrams: Diagrams, covered: Sequence[int]) -> Callable[[Moves], int]:
    """From moves to the diagram of their union, less the states that others in it cover."""

    def joined(one: int, other: int) -> int:
        return pruned((one | other) >> 1, covered) << 1 | (one | other) & 1

    union = diagrams.lifted(joined, neutral=FALSE)
    where = diagrams.lifted(int.__mul__, decisive=FALSE)

    def outcomes(moves: Moves) -> int:
        guards: dict[int, int] = {}
        for outcome, guard in moves:
            guards[outcome] = diagrams.either(guards.get(outcome, FALSE), guard)
        return reduce(
            union, (where(guard, ~joined(one, 0)) for one, guard in guards.items()), FALSE
        )

    return outcomes


def pruned(states: int, covered: Sequence[int]) -> int:
    needless = 0
    for state in bits(states):
        needless |= covered[state]
    return states & ~needless


def bits(mask: int) -> Iterator[int]:
    while mask:
        position = mask.bit_length() - 1
        yield position
        mask ^= 1 << position
