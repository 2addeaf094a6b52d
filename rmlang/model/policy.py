"""A policy with a finite memory."""

import operator
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rmlang.diagnostics import error
from rmlang.model.alphabet import Alphabet, Labels, letter_of
from rmlang.model.arrays import Ints, Offsets

NO_SWITCHES: Offsets = np.zeros((0, 4), np.int64)


@dataclass(frozen=True, eq=False)
class Policy:
    """Memory starts at 0. A letter outside the alphabet leaves the machine's part of it as it is.

    A policy with `switches` watches the clock. Its memory is then the machine's state, plus the
    steps taken times the number of those states.
    """

    alphabet: Alphabet
    memory: Ints
    """The machine's next state, indexed by [state of the machine, letter]."""
    actions: Ints
    """At the first step, indexed by [world state, state of the machine]."""
    switches: Offsets = field(default_factory=NO_SWITCHES.copy)
    """Rows of (step, world state, state of the machine, action from that step on), by step."""
    first_action: int = 0
    """What the environment calls the action that the tables number 0."""
    choices: Ints | None = None
    """If the memory depends on where a step begins: what it turns into before it reads the step's
    letter, indexed as `actions` is."""
    moves: Offsets | None = None
    """If the memory reads whole steps: rows of (memory, state before, action, state after, letter,
    next memory), for the steps that `memory` does not tell."""

    @classmethod
    def committing(cls, alphabet: Alphabet, memory: Ints, actions: Ints, choices: Ints) -> Policy:
        """The policy that acts on `choices`. It keeps them only if they vary with the state."""
        actions = np.take_along_axis(actions, choices, axis=1)
        if (choices == choices[0]).all():
            return cls(alphabet, memory[choices[0]], actions)
        return cls(alphabet, memory, actions, choices=choices)

    def act(self, state: int, memory: int = 0) -> int:
        """The action to take; the first one in a state that training never met."""
        if (number := whole_number(state)) is None or number < 0:
            raise error(
                f"a policy knows states by number, and {state!r:.80} is not one",
                help="`rmlang.state_numbers(spec)` gives the function from an observation to its "
                'number; in an exported environment, the observation is under "world"',
            )
        step, own = self._parts(memory)
        action = int(self.actions[number, own]) if number < len(self.actions) else 0
        if step and (later := self._switches_at.get((number, own))):
            passed = bisect_right(later, step, key=operator.itemgetter(0))
            action = later[passed - 1][1] if passed else action
        return self.first_action + action

    def remember(
        self,
        memory: int,
        labels: Labels,
        *,
        before: int | None = None,
        action: int | None = None,
        after: int | None = None,
    ) -> int:
        """The memory after a step that yielded these labels. Some policies read the step too."""
        step, own = self._parts(memory)
        letter = self.alphabet.number.get(letter_of(labels).intersection(self.alphabet.labels))
        if self.choices is not None:
            (before,) = _step_numbers(before=before)
            own = int(self.choices[min(before, len(self.choices) - 1), own])
        if self.moves is not None:
            before, action, after = _step_numbers(before=before, action=action, after=after)
            whole_step = own, before, action - self.first_action, after, letter
            if whole_step in self._moves:
                return self._moves[whole_step]
        own = own if letter is None else int(self.memory[own, letter])
        return min(step + 1, self._last_switch) * len(self.memory) + own

    @property
    def reads_labels_alone(self) -> bool:
        return self.choices is None and self.moves is None

    def without_clock(self, memory: int) -> int:
        return memory % len(self.memory)

    def remembers_like(self, other: Policy) -> bool:
        """But for the clock."""
        return self.alphabet == other.alphabet and np.array_equal(self.memory, other.memory)

    def acts_like(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Policy)
            and self.remembers_like(other)
            and np.array_equal(self.actions, other.actions)
            and np.array_equal(self.switches, other.switches)
            and _are_equal(self.choices, other.choices)
            and _are_equal(self.moves, other.moves)
        )

    @cached_property
    def _last_switch(self) -> int:
        return int(self.switches[:, 0].max(initial=0))

    @cached_property
    def _switches_at(self) -> dict[tuple[int, int], list[tuple[int, int]]]:
        found: dict[tuple[int, int], list[tuple[int, int]]] = {}
        for step, state, own, action in self.switches.tolist():
            found.setdefault((state, own), []).append((step, action))
        return found

    @cached_property
    def _moves(self) -> dict[tuple[int | None, ...], int]:
        rows = [] if self.moves is None else self.moves.tolist()
        return {tuple(step): following for *step, following in rows}

    def _parts(self, memory: int) -> tuple[int, int]:
        """The step, and the machine's state."""
        size = len(self.memory)
        if (number := whole_number(memory)) is None or not 0 <= number // size <= self._last_switch:
            raise error(
                f"this policy has no memory state {memory!r:.80}",
                help="memory starts at 0, and `remember(memory, labels)` gives the next",
            )
        return divmod(number, size)


def _step_numbers(**parts: object) -> list[int]:
    numbers = [number for one in parts.values() if (number := whole_number(one)) is not None]
    if len(numbers) < len(parts):
        raise error(
            "this policy's memory reads the step, and not only its labels",
            help="call `remember(memory, labels, before=state, action=action, after=next_state)`",
        )
    return numbers


def _are_equal(one: Ints | Offsets | None, other: Ints | Offsets | None) -> bool:
    return one is other or (one is not None and other is not None and np.array_equal(one, other))


def whole_number(value: Any) -> int | None:
    """A state or an action as any library may hold it. None for all else, 1.7 included."""
    try:
        return operator.index(value)
    except TypeError:
        return None
