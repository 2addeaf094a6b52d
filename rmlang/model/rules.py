"""Automata given as a step function, and the one way to turn them into tables."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from rmlang import limits
from rmlang.diagnostics import Span, error
from rmlang.model.alphabet import Alphabet, Letter
from rmlang.model.arrays import Bools, Ints


class Rules[State: Hashable, Output](Protocol):
    """A deterministic automaton over any letters. `step` may raise `RmlangError`."""

    @property
    def start(self) -> State: ...

    def step(self, state: State, letter: Letter, /) -> tuple[State, Output]: ...


@runtime_checkable
class _Selective(Protocol):
    """Rules that read only some labels."""

    labels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Table[State, Output]:
    """The reachable part of some rules. State 0 is the start."""

    states: tuple[State, ...]
    next: Ints
    """Indexed by [state, letter]."""
    outputs: list[list[Output]]


def tabulate[State: Hashable, Output](
    rules: Rules[State, Output],
    alphabet: Alphabet,
    known: Iterable[State] = (),
    *,
    what: str = "this automaton",
    span: Span | None = None,
) -> Table[State, Output]:
    """Explore `rules` breadth first. The `known` states of an earlier table keep their numbers."""
    states = list(dict.fromkeys([rules.start, *known]))
    number = {state: index for index, state in enumerate(states)}
    most = min(limits.AUTOMATON_STATES, limits.AUTOMATON_CELLS // max(len(alphabet), 1))
    distinct, places = alphabet, list(range(len(alphabet)))
    if isinstance(rules, _Selective):
        distinct, places = alphabet.seen_through(rules.labels)
    targets, outputs = [], []
    for state in states:
        steps = [rules.step(state, letter) for letter in distinct.letters]
        for target, _ in steps:
            if target not in number:
                number[target] = len(states)
                states.append(target)
        if len(states) > most:
            cells = (
                f"with {len(alphabet):,} letters, more would pass {limits.AUTOMATON_CELLS:,} cells"
            )
            notes = [cells] * (most < limits.AUTOMATON_STATES)
            raise error(f"{what} has more states than the limit of {most:,}", span, notes=notes)
        targets.append([number[target] for target, _ in steps])
        outputs.append([output for _, output in steps])
    table = np.array(targets, np.int32).take(places, axis=1)
    return Table(tuple(states), table, [[row[place] for place in places] for row in outputs])


def pair_up(first: Ints, second: Ints, going: Bools, alphabet: Alphabet) -> tuple[Ints, Ints, Ints]:
    """Run two tables side by side, for as long as the first is `going` at [state, letter].

    Returns the table of the reachable pairs, and each pair's first and second state.
    """
    rules = _Pairs(alphabet, first.tolist(), second.tolist(), going.tolist())
    table = tabulate(rules, alphabet, what="the product of two automata")
    firsts, seconds = np.array(table.states, np.int32).T
    return table.next, firsts, seconds


@dataclass(frozen=True)
class _Pairs:
    alphabet: Alphabet
    first: list[list[int]]
    second: list[list[int]]
    going: list[list[bool]]
    start: tuple[int, int] = (0, 0)

    def step(self, state: tuple[int, int], letter: Letter) -> tuple[tuple[int, int], None]:
        (one, other), number = state, self.alphabet.number[letter]
        if not self.going[one][number]:
            return state, None
        return (self.first[one][number], self.second[other][number]), None
