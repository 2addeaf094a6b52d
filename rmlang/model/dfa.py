"""Complete deterministic finite automata over letters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from rmlang import limits
from rmlang.diagnostics import Span, error
from rmlang.model.alphabet import Alphabet, Labels, Letter, Trace, letters_of
from rmlang.model.arrays import Bools, Ints
from rmlang.model.languages import Borrowed, Combination, Complement, Connective, Language
from rmlang.model.rules import Rules, tabulate
from rmlang.model.tables import equivalence_classes, leading_to, quotient
from rmlang.model.witness import shortest

_Table: TypeAlias = tuple[Ints, Bools]
_WHAT = "this automaton"
_OPERATORS = {"&": np.logical_and, "|": np.logical_or, "^": np.logical_xor}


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
        table, accepting = _table_of(rules, alphabet, span)
        if table.all():
            accepting[0] = empty
        return cls(alphabet, table, accepting, rules)

    @property
    def states(self) -> int:
        return len(self.next)

    @cached_property
    def live(self) -> Bools:
        """Which states accept, or lead to one that does."""
        return leading_to(self.next, self.accepting)

    def over(self, alphabet: Alphabet) -> Dfa:
        """The same language as a table over another alphabet. States are numbered afresh."""
        if alphabet == self.alphabet:
            return self
        return self.from_rules(self._language, alphabet, empty=bool(self.accepting[0]))

    def run(self, trace: Iterable[Labels]) -> Iterator[bool]:
        """For each step, whether the trace up to it is accepted. Any letter may come."""
        rules = self._language
        state = rules.start
        for letter in letters_of(trace):
            state, accepted = rules.step(state, letter)
            yield accepted

    def accepts(self, trace: Iterable[Labels]) -> bool:
        """Whether the trace, a list of steps, is accepted. The empty one never is."""
        return [False, *self.run(trace)][-1]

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
        from rmlang.views.diagrams import dfa_svg

        return dfa_svg(self)

    @cached_property
    def _language(self) -> Language:
        if isinstance(self.rules, Language):
            return self.rules
        names = [*self.alphabet.labels, *sorted(frozenset().union(*self.alphabet.letters))]
        return Borrowed(self.rules or _TableRules(self), tuple(dict.fromkeys(names)))

    def _combined(self, connective: Connective, other: Dfa) -> Dfa:
        alphabet = _joint(self.alphabet, other.alphabet)
        left, right = self.over(alphabet), other.over(alphabet)
        table = _product(connective, (left.next, left.accepting), (right.next, right.accepting))
        return Dfa(alphabet, *table, Combination(connective, [self._language, other._language]))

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


def _table_of(rules: Rules[Any, bool], alphabet: Alphabet, span: Span | None) -> _Table:
    """Combinations are built part by part, so that every table on the way is minimal."""
    if not isinstance(rules, Language):
        return _tabulated(rules, alphabet, span)
    distinct, columns = alphabet.seen_through(rules.labels)
    if isinstance(rules, Complement):
        table, accepting = _table_of(rules.part, distinct, span)
        accepting = ~accepting
    elif isinstance(rules, Combination):
        table, accepting = _table_of(rules.parts[0], distinct, span)
        for part in rules.parts[1:]:
            own = _table_of(part, distinct, span)
            table, accepting = _product(rules.connective, (table, accepting), own, span)
    else:
        table, accepting = _tabulated(rules, distinct, span)
    _check_size(len(table), len(alphabet), span)
    return np.ascontiguousarray(table[:, columns]), accepting


def _tabulated(rules: Rules[Any, bool], alphabet: Alphabet, span: Span | None) -> _Table:
    table = tabulate(rules, alphabet, what=_WHAT, span=span)
    # Rules give their verdict on a step, so each state comes in two copies: rejecting, accepting.
    steps = 2 * table.next + np.array(table.outputs, np.int32)
    return _minimal(np.repeat(steps, 2, axis=0), np.tile([False, True], len(steps)))


def _product(
    connective: Connective, left: _Table, right: _Table, span: Span | None = None
) -> _Table:
    width = len(right[0])
    number, frontier, rows = {0: 0}, [0], []
    while frontier:
        firsts, seconds = np.divmod(frontier, width)
        targets = left[0][firsts] * np.int64(width) + right[0][seconds]
        pairs, places = np.unique(targets, return_inverse=True)
        frontier = [pair for pair in pairs.tolist() if pair not in number]
        number.update((pair, len(number)) for pair in frontier)
        _check_size(len(number), left[0].shape[1], span)
        rows.append(np.array([number[pair] for pair in pairs.tolist()], np.int32)[places])
    firsts, seconds = np.divmod(list(number), width)
    accepting = _OPERATORS[connective](left[1][firsts], right[1][seconds])
    return _minimal(np.concatenate(rows), accepting)


def _minimal(table: Ints, accepting: Bools) -> _Table:
    classes = equivalence_classes(table, accepting.tolist())
    table, firsts, _ = quotient(table, classes)
    accepting = accepting[firsts]
    # The empty trace does not count, so a start that nothing returns to can give way to a state
    # that differs from it in acceptance alone.
    twins = np.flatnonzero((table == table[0]).all(axis=1))
    if table.all() and len(twins) > 1:
        table, firsts, _ = quotient(table, np.arange(len(table), dtype=np.int32), int(twins[1]))
        accepting = accepting[firsts]
    return table, accepting


def _check_size(states: int, letters: int, span: Span | None) -> None:
    most = min(limits.AUTOMATON_STATES, limits.AUTOMATON_CELLS // letters)
    if states > most:
        cells = f"it has {letters:,} letters, and a table at most {limits.AUTOMATON_CELLS:,} cells"
        notes = [cells] if most < limits.AUTOMATON_STATES else []
        raise error(f"{_WHAT} has more states than the limit of {most:,}", span, notes=notes)


def _joint(left: Alphabet, right: Alphabet) -> Alphabet:
    """The unions of a letter of each that agree on the labels that both know."""
    if left == right:
        return left
    shared = frozenset(left.labels).intersection(right.labels)
    partners = defaultdict(list)
    for letter in right.letters:
        partners[letter & shared].append(letter)
    count = sum(len(partners[letter & shared]) for letter in left.letters)
    if count > limits.ALPHABET_LETTERS:
        raise error(
            f"together these automata have more letters than the limit of "
            f"{limits.ALPHABET_LETTERS:,}"
        )
    if not count:
        raise error("these automata have no letter in common")
    letters = (one | other for one in left.letters for other in partners[one & shared])
    labels = dict.fromkeys([*left.labels, *right.labels])
    return Alphabet(tuple(labels), tuple(dict.fromkeys(letters)))
