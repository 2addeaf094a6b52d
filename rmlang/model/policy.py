"""A policy with a finite memory."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rmlang.model.alphabet import Alphabet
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
        return int(self.actions[state, memory]) if state < len(self.actions) else 0

    def remember(self, memory: int, labels: Iterable[str]) -> int:
        """The memory after a step that yielded these labels."""
        letter = self.alphabet.number.get(frozenset(labels).intersection(self.alphabet.labels))
        return memory if letter is None else int(self.memory[memory, letter])

    def remembers_like(self, other: Policy) -> bool:
        return self.alphabet == other.alphabet and np.array_equal(self.memory, other.memory)

    def acts_like(self, other: Policy) -> bool:
        return self.remembers_like(other) and np.array_equal(self.actions, other.actions)
