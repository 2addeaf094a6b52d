"""A policy with a finite memory."""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rmlang.diagnostics import error
from rmlang.model.alphabet import Alphabet, Labels, letter_of
from rmlang.model.arrays import Ints


@dataclass(frozen=True, eq=False)
class Policy:
    """Memory starts at 0. A letter outside the alphabet leaves it as it is."""

    alphabet: Alphabet
    memory: Ints
    """The next memory, indexed by [memory, letter]."""
    actions: Ints
    """Indexed by [state, memory]."""

    def act(self, state: int, memory: int = 0) -> int:
        """The action to take; the first one in a state that training never met."""
        if (number := whole_number(state)) is None or number < 0:
            raise error(
                f"a policy knows states by number, and {state!r:.80} is not one",
                help="`rmlang.state_numbers(spec)` gives the function from an observation to its "
                'number; in an exported environment, the observation is under "world"',
            )
        state, memory = number, self._checked(memory)
        return int(self.actions[state, memory]) if state < len(self.actions) else 0

    def remember(self, memory: int, labels: Labels) -> int:
        """The memory after a step that yielded these labels."""
        memory = self._checked(memory)
        letter = self.alphabet.number.get(letter_of(labels).intersection(self.alphabet.labels))
        return memory if letter is None else int(self.memory[memory, letter])

    def remembers_like(self, other: Policy) -> bool:
        return self.alphabet == other.alphabet and np.array_equal(self.memory, other.memory)

    def acts_like(self, other: Policy) -> bool:
        return self.remembers_like(other) and np.array_equal(self.actions, other.actions)

    def _checked(self, memory: int) -> int:
        if (number := whole_number(memory)) is None or not 0 <= number < len(self.memory):
            raise error(
                f"this policy has no memory state {memory!r:.80}",
                help="memory starts at 0, and `remember(memory, labels)` gives the next",
            )
        return number


def whole_number(value: Any) -> int | None:
    """A state or an action as any library may hold it. None for all else, 1.7 included."""
    try:
        return operator.index(value)
    except TypeError:
        return None
