"""The reward machine: a Mealy machine that reads letters and pays rewards."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, Protocol

import numpy as np

from rmlang.diagnostics import Span, error
from rmlang.model.alphabet import Alphabet, Labels, Letter, letter_of, letters_of
from rmlang.model.arrays import Bools, Floats, Ints
from rmlang.model.display import views
from rmlang.model.listed import ListedRules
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

    @classmethod
    def from_transitions[State: Hashable](
        cls,
        transitions: Mapping[tuple[State, Any], tuple[State, float]],
        *,
        start: State | None = None,
        final: Collection[State] = (),
        name: str = "learned",
    ) -> RewardMachine:
        """From `{(state, labels): (next state, reward)}`, where `labels` are all that a step has.
        A step that is not listed changes nothing and pays nothing.

        `start` is by default the state 0 if there is one, and otherwise the first listed.
        """
        rules = ListedRules(transitions, start, final)
        return cls.from_rules(name, rules, rules.alphabet, known=rules.states)

    @classmethod
    def checked(cls, found: object, what: str) -> RewardMachine:
        """What a user's code gave for a machine. That of `rmlang.infer` may come in its result."""
        if not isinstance(machine := getattr(found, "machine", found), RewardMachine):
            hint = "build one with rmlang.RewardMachine.from_transitions"
            raise error(f"{what} {found!r:.60}, not a reward machine", help=hint)
        return machine

    @cached_property
    def means(self) -> Floats:
        """The expected reward, indexed by [state, letter]."""
        return np.array([[reward.mean for reward in row] for row in self.rewards], np.float64)

    @cached_property
    def ends(self) -> Bools:
        """Whether the step ends the episode, indexed by [state, letter]."""
        return self.final[self.next]

    @property
    def spread(self) -> float:
        """Its largest bound or deviation: a bounded reward's width, a normal one's deviation."""
        rewards = set().union(*self.rewards)
        return max((one.width if one.is_bounded else one.deviation for one in rewards), default=0.0)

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

    def as_table(self) -> RewardMachine:
        """Without what it was made from. A letter outside its alphabet then changes nothing."""
        return replace(self, rules=None, rule_states=(), span=None)

    def step(self, state: int, labels: Labels) -> tuple[int, float, bool]:
        """From a state's number: the next one's, the mean reward, and whether the episode ends."""
        try:
            if state >= 0:
                return self._steps[labels][state]
        except LookupError, TypeError:
            pass
        if (letter := letter_of(labels)) not in self._steps:
            moves = self._moves[letter]
            if len(moves) > len(next(iter(self._steps.values()), moves)):
                self._steps.clear()
            self._steps[letter] = [(one.target, one.reward.mean, one.ends) for one in moves]
        if not (isinstance(state, Integral) and 0 <= state < len(self._steps[letter])):
            raise error(
                f"`{self.name}` has no state {state!r:.60}",
                help=f"its states are the numbers 0 to {len(self.states) - 1}, and `step` returns "
                "(state, reward, ends)",
            )
        return self._steps[letter][state]

    @cached_property
    def _moves(self) -> Moves:
        return Moves(self)

    @cached_property
    def _steps(self) -> dict[Labels, list[tuple[int, float, bool]]]:
        return {}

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


class Move(NamedTuple):
    target: int
    reward: Reward
    ends: bool


class Moves(dict[Letter, list[Move]]):
    """`moves[letter][state]`. A new letter is checked against the guards when it first comes."""

    def __init__(self, machine: RewardMachine) -> None:
        self._machine = machine

    def __missing__(self, letter: Letter) -> list[Move]:
        column = self._machine.over(Alphabet(self._machine.alphabet.labels, (letter,)))
        if len(column.states) > len(self._machine.states):
            self._machine = column
            self.clear()
        targets, ends = column.next[:, 0].tolist(), column.ends[:, 0].tolist()
        moves = self[letter] = list(
            map(Move, targets, (row[0] for row in column.rewards), ends, strict=True)
        )
        return moves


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
