"""The reward machine: a Mealy machine that reads letters and pays rewards."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from rmlang.diagnostics import Span
from rmlang.model.alphabet import Alphabet, Labels, Letter, letters_of
from rmlang.model.arrays import Bools, Floats, Ints
from rmlang.model.display import views
from rmlang.model.reward import ZERO, Reward
from rmlang.model.rules import Rules, tabulate
lazy from rmlang.model.bdd import Diagrams


class MachineRules[State: Hashable](Rules[State, Reward], Protocol):
    """Rules that pay rewards. A final state stays where it is and pays nothing."""

    def is_final(self, state: State, /) -> bool: ...

    def name_of(self, state: State, /) -> str: ...


type Branches[State] = Callable[[State], Iterator[tuple[int, State, Reward]]]
"""From a state to sets of letters, with the step that each takes."""


class BranchingRules[State: Hashable](MachineRules[State], Protocol):
    """Rules that can take all letters at once, as those of every machine in a spec can."""

    @property
    def order(self) -> Sequence[str]: ...

    def branches(self, diagrams: Diagrams) -> Branches[State]: ...


@dataclass(frozen=True, eq=False, repr=False)
class RewardMachine:
    """A table over an alphabet. State 0 is the start; entering a final state ends the episode."""

    name: str
    alphabet: Alphabet
    states: tuple[str, ...]
    final: Bools
    next: Ints
    """Indexed by [state, letter], as `rewards` is."""
    rewards: tuple[tuple[Reward, ...], ...]
    rules: MachineRules[Any] | None = None
    """What the table was made from. Without rules, an unknown letter changes nothing."""
    rule_states: tuple[Hashable, ...] = ()
    span: Span | None = None

    @classmethod
    def from_rules(
        cls,
        name: str,
        rules: MachineRules[Any],
        alphabet: Alphabet,
        span: Span | None = None,
        known: Iterable[Hashable] = (),
    ) -> RewardMachine:
        table = tabulate(rules, alphabet, known, what=f"machine `{name}`", span=span)
        return cls(
            name,
            alphabet,
            states=tuple(rules.name_of(state) for state in table.states),
            final=np.array([rules.is_final(state) for state in table.states]),
            next=table.next,
            rewards=tuple(map(tuple, table.outputs)),
            rules=rules,
            rule_states=table.states,
            span=span,
        )

    @cached_property
    def means(self) -> Floats:
        """The expected reward, indexed by [state, letter]."""
        return np.array([[reward.mean for reward in row] for row in self.rewards], np.float64)

    @cached_property
    def ends(self) -> Bools:
        """Whether the step ends the episode, indexed by [state, letter]."""
        return self.final[self.next]

    @property
    def live_states(self) -> int:
        """How many states are not final."""
        return int(np.count_nonzero(~self.final))

    def over(self, alphabet: Alphabet) -> RewardMachine:
        """The same machine as a table over another alphabet. States keep their numbers."""
        if alphabet == self.alphabet:
            return self
        known = self.rule_states or range(len(self.states))
        return self.from_rules(
            self.name, self.rules or _TableRules(self), alphabet, self.span, known
        )

    def run(self, trace: Iterable[Labels]) -> Iterator[tuple[str, Reward, bool]]:
        """For each step: the state entered, the reward, and whether that state is final."""
        rules: MachineRules[Any] = self.rules or _TableRules(self)
        state = rules.start
        for letter in letters_of(trace):
            state, reward = rules.step(state, letter)
            yield rules.name_of(state), reward, rules.is_final(state)

    def __repr__(self) -> str:
        return f"<RewardMachine {self.name}: {len(self.states)} states, {self.final.sum()} final>"

    def _repr_svg_(self) -> str:
        return views["machine_svg"](self)


@dataclass(frozen=True)
class _TableRules:
    machine: RewardMachine
    start: int = 0

    def step(self, state: int, letter: Letter) -> tuple[int, Reward]:
        machine = self.machine
        number = machine.alphabet.number.get(letter.intersection(machine.alphabet.labels))
        if number is None:
            return state, ZERO
        return int(machine.next[state, number]), machine.rewards[state][number]

    def is_final(self, state: int) -> bool:
        return bool(self.machine.final[state])

    def name_of(self, state: int) -> str:
        return self.machine.states[state]
