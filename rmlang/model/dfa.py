"""Complete deterministic finite automata over letters: as tables, or as decision diagrams."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rmlang import limits
from rmlang.diagnostics import Span
from rmlang.model.alphabet import EMPTY, Alphabet, Labels, Letter, Trace, letters_of
from rmlang.model.arrays import Bools, Ints
from rmlang.model.display import views
from rmlang.model.languages import (
    Borrowed,
    Combination,
    Complement,
    Connective,
    Language,
    every_subset,
)
from rmlang.model.rules import Rules
from rmlang.model.transition_tables import leading_to
from rmlang.model.witness import shortest
lazy from rmlang.model.bdd import Diagrams, values_of
lazy from rmlang.model.dfa_tables import check_size, joint, minimal_table, product
lazy from rmlang.model.symbolic import Automaton, automaton_of, check_states, explored


@dataclass(frozen=True, eq=False, repr=False)
class Dfa:
    """A language of non-empty traces, as a table over an alphabet. State 0 is the start.

    `&`, `|`, `^`, `-` and `~` combine languages. Where two alphabets differ, the result reads
    the letters that agree with both.
    """

    alphabet: Alphabet
    next: Ints
    """Indexed by [state, letter]."""
    accepting: Bools
    """Says nothing of the empty trace: read it after a step."""
    rules: Rules[Any, bool] | None = None
    """What the table was made from. A step's output says whether the trace is now accepted.
    Without rules, an unknown letter changes nothing."""

    @classmethod
    def from_rules(
        cls,
        rules: Rules[Any, bool],
        alphabet: Alphabet,
        span: Span | None = None,
        *,
        empty: bool = False,
    ) -> Dfa:
        """The smallest complete DFA. A start that nothing returns to accepts if `empty` is set."""
        table, accepting = minimal_table(rules, alphabet, span)
        if table.all():
            accepting[0] = empty
        return cls(alphabet, table, accepting, rules)

    @property
    def states(self) -> int:
        return len(self.accepting)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.alphabet.labels

    @property
    def has_every_set(self) -> bool:
        """Whether its states are those that it needs on every set of its labels."""
        return self.alphabet.has_every_set

    def successors(self, state: int) -> Collection[int]:
        return dict.fromkeys(self.next[state].tolist())

    @cached_property
    def live(self) -> Bools:
        """Which states accept, or lead to one that does."""
        return leading_to(map(self.successors, range(self.states)), self.accepting)

    def over(self, alphabet: Alphabet | Iterable[Labels]) -> Dfa:
        """The same language as a table over other letters. States are numbered afresh."""
        if not isinstance(alphabet, Alphabet):
            alphabet = Alphabet(self.labels, ()).extended([EMPTY, *letters_of(alphabet)])
        return self._over(alphabet)

    def _over(self, alphabet: Alphabet) -> Dfa:
        if alphabet == self.alphabet:
            return self
        return self.from_rules(self._language, alphabet, empty=bool(self.accepting[0]))

    def run(self, trace: Iterable[Labels]) -> Iterator[bool]:
        """For each step, whether the trace up to it is accepted. Any letter may come."""
        return self._language.run(letters_of(trace))

    def accepts(self, trace: Iterable[Labels]) -> bool:
        """Whether the trace, a list of steps, is accepted. The empty one never is."""
        return self._language.accepts(letters_of(trace))

    def shortest_accepted(self) -> Trace | None:
        return self._shortest_to(self.accepting)

    def shortest_rejected(self) -> Trace | None:
        return self._shortest_to(~self.accepting)

    def differs_from(self, other: Dfa) -> Trace | None:
        """A shortest trace that just one of the two accepts; None if they are equivalent."""
        return (self ^ other).shortest_accepted()

    def exceeds(self, other: Dfa) -> Trace | None:
        """A shortest trace that this accepts and `other` rejects; None if this implies `other`."""
        return (self - other).shortest_accepted()

    def __invert__(self) -> Dfa:
        return replace(self, accepting=~self.accepting, rules=Complement(self._language))

    def __and__(self, other: Dfa) -> Dfa:
        return self._combined("&", other)

    def __or__(self, other: Dfa) -> Dfa:
        return self._combined("|", other)

    def __xor__(self, other: Dfa) -> Dfa:
        return self._combined("^", other)

    def __sub__(self, other: Dfa) -> Dfa:
        return self & ~other

    def __repr__(self) -> str:
        return f"<Dfa: {self.states:,} states, {len(self.alphabet):,} letters>"

    def _repr_svg_(self) -> str:
        return views["dfa_svg"](self)

    @cached_property
    def _language(self) -> Language:
        if isinstance(self.rules, Language):
            return self.rules
        names = [*self.alphabet.labels, *sorted(frozenset().union(*self.alphabet.letters))]
        return Borrowed(self.rules or _TableRules(self), tuple(dict.fromkeys(names)))

    def _combined(self, connective: Connective, other: Dfa) -> Dfa:
        many = len({*self.labels, *other.labels}) > limits.SUBSET_LABELS
        if many and self.has_every_set and other.has_every_set:
            return SymbolicDfa(Combination(connective, [self._automaton, other._automaton]))
        alphabet = joint(self._letters_beside(other), other._letters_beside(self))
        left, right = self.over(alphabet), other.over(alphabet)
        table = product(connective, (left.next, left.accepting), (right.next, right.accepting))
        return Dfa(alphabet, *table, Combination(connective, [self._language, other._language]))

    def _letters_beside(self, other: Dfa) -> Alphabet:
        return self.alphabet

    @cached_property
    def _automaton(self) -> Automaton:
        return _automaton_of_table(self)

    def _shortest_to(self, goals: Bools) -> Trace | None:
        letters = self.alphabet.letters
        plainest = np.argsort([len(letter) for letter in letters], kind="stable")

        def successors(state: int) -> Iterator[tuple[int, int]]:
            row = self.next[state, plainest]
            firsts = np.sort(np.unique(row, return_index=True)[1])
            return zip(plainest[firsts].tolist(), row[firsts].tolist(), strict=True)

        found = shortest([0], successors, goals.tolist().__getitem__)
        if found is None:
            return None
        return tuple(letters[number].intersection(self.alphabet.labels) for number in found)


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


def _automaton_of_table(dfa: Dfa) -> Automaton:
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


@dataclass(frozen=True)
class _TableRules:
    dfa: Dfa
    start: int = 0

    def step(self, state: int, letter: Letter) -> tuple[int, bool]:
        alphabet = self.dfa.alphabet
        number = alphabet.number.get(letter)
        if number is None:
            number = alphabet.number.get(letter.intersection(alphabet.labels))
        target = state if number is None else int(self.dfa.next[state, number])
        return target, bool(self.dfa.accepting[target])
