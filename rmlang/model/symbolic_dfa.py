"""DFAs over more labels than a table can list the sets of."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from rmlang.diagnostics import Span
from rmlang.model.alphabet import Alphabet, Trace
from rmlang.model.arrays import Bools, Ints
from rmlang.model.bdd import Diagrams, values_of
from rmlang.model.dfa import Dfa
from rmlang.model.dfa_tables import check_size
from rmlang.model.languages import (
    Complement,
    Language,
    every_subset,
)
from rmlang.model.symbolic import Automaton, automaton_of, check_states, explored
from rmlang.model.witness import shortest


class SymbolicDfa(Dfa):
    """A DFA on every set of its labels, which lists them only if `alphabet` or `next` is read."""

    rules: Language
    _automaton: Automaton
    _numbers: dict[int, int]
    """The state of each outcome of the automaton's steps, in the order of the states."""

    def __init__(
        self,
        rules: Language,
        automaton: Automaton | None = None,
        span: Span | None = None,
        *,
        empty: bool = False,
    ) -> None:
        """`automaton` is that of `rules`."""
        automaton = automaton or automaton_of(rules, span)
        seen: set[int] = set()
        outcomes = [0]
        for outcome in outcomes:
            outcomes += values_of(automaton.nodes, automaton.roots[outcome // 2], seen)
        # The empty trace does not count, so the start may be any state that acts like it.
        start = next((outcome for outcome in (0, 1) if ~outcome in seen), int(empty))
        outcomes = list(dict.fromkeys([start, *outcomes[1:]]))
        check_states(len(outcomes), span)
        vars(self).update(
            rules=rules,
            accepting=np.array(outcomes) % 2 == 1,
            _automaton=automaton,
            _numbers={outcome: state for state, outcome in enumerate(outcomes)},
        )

    @cached_property
    def alphabet(self) -> Alphabet:
        return every_subset(self.labels)

    @cached_property
    def next(self) -> Ints:
        check_size(self.states, len(self.alphabet), None)
        outcomes = np.array(list(self._numbers))
        numbers = np.zeros(2 * len(self._automaton.roots), np.int32)
        numbers[outcomes] = np.arange(self.states)
        table: Ints = numbers[self._automaton.table(self.alphabet)[outcomes // 2]]
        return table

    @property
    def labels(self) -> tuple[str, ...]:
        return self.rules.labels

    @property
    def has_every_set(self) -> bool:
        return True

    def successors(self, state: int) -> Collection[int]:
        automaton = self._automaton
        outcomes = values_of(automaton.nodes, automaton.roots[self._rule_states[state]])
        return [self._numbers[outcome] for outcome in outcomes]

    def transitions(self, states: Iterable[int]) -> tuple[Diagrams, Iterator[dict[int, int]]]:
        """For each state, the set of letters that leads to each successor."""
        diagrams = Diagrams(self._automaton.order)
        outcomes = self._automaton.outcomes(diagrams)
        rows = (diagrams.split(outcomes(self._rule_states[state])) for state in states)
        return diagrams, ({self._numbers[one]: row[one] for one in row} for row in rows)

    def _over(self, alphabet: Alphabet) -> Dfa:
        table = Dfa.from_rules(self._automaton, alphabet, empty=bool(self.accepting[0]))
        return replace(table, rules=self.rules)

    def __invert__(self) -> Dfa:
        return SymbolicDfa(Complement(self._automaton), empty=not self.accepting[0])

    def __repr__(self) -> str:
        return f"<Dfa: {self.states:,} states, every set of {len(self.labels):,} labels>"

    @cached_property
    def _rule_states(self) -> list[int]:
        return [outcome // 2 for outcome in self._numbers]

    def _letters_beside(self, other: Dfa) -> Alphabet:
        return every_subset(tuple(label for label in self.labels if label not in other.labels))

    def _shortest_to(self, goals: Bools) -> Trace | None:
        found = shortest(
            [0],
            lambda state: ((target, target) for target in self.successors(state)),
            goals.tolist().__getitem__,
        )
        if found is None:
            return None
        diagrams, rows = self.transitions([0, *found[:-1]])
        return tuple(diagrams.plainest(row[to]) for row, to in zip(rows, found, strict=True))


def automaton_of_table(dfa: Dfa) -> Automaton:
    """Of a table that has every set of its labels."""
    diagrams, labels = Diagrams(dfa.labels), dfa.labels
    columns = [dfa.alphabet.number[letter] for letter in every_subset(labels[::-1]).letters]
    leaves = ~(2 * dfa.next + dfa.accepting[dfa.next])[:, columns]

    def outcomes(state: int) -> int:
        row: list[int] = leaves[state].tolist()
        for level in reversed(range(len(labels))):
            row = [diagrams.node(level, *row[at : at + 2]) for at in range(0, len(row), 2)]
        return row[0]

    return explored(labels, diagrams, 0, outcomes)
