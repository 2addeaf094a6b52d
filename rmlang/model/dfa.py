"""Complete deterministic finite automata over letters."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rmlang import limits
from rmlang.diagnostics import Span
from rmlang.model.alphabet import EMPTY, Alphabet, Labels, Letter, Trace, letters_of
from rmlang.model.arrays import Bools, Ints
from rmlang.model.languages import (
    Borrowed,
    Combination,
    Complement,
    Connective,
    Language,
)
from rmlang.model.rules import Rules
from rmlang.model.tables import leading_to
from rmlang.model.witness import shortest
lazy from rmlang.model.dfa_tables import joint, minimal_table, product
lazy from rmlang.model.symbolic import Automaton
lazy from rmlang.model.symbolic_dfa import SymbolicDfa, automaton_of_table
lazy from rmlang.views.diagrams import dfa_svg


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
        return dfa_svg(self)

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
        return automaton_of_table(self)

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
