"""A world that can only be stepped, as any simulator can."""

import sys
from typing import Protocol

from rmlang.model.alphabet import Letter
from rmlang.model.sample import End

UNMET = sys.maxsize
"""The number of a state that training has not met. No policy has a row for it."""


class SteppedWorld(Protocol):
    """An environment together with its task. States are numbered densely from 0, and a state
    keeps its number. Where the environment and the machine end at once, the end is `End.WORLD`."""

    @property
    def states(self) -> int | None:
        """None where they are too many to count, and are numbered as they are met."""

    @property
    def actions(self) -> int: ...

    @property
    def first_action(self) -> int:
        """What the environment calls the action that `step` numbers 0."""

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that are known beforehand. Letters may bring others."""

    @property
    def discount(self) -> float: ...

    @property
    def horizon(self) -> int:
        """The learner cuts episodes at this length, and may call `reset` sooner."""

    @property
    def truncated(self) -> bool:
        """Whether the world cut the episode at the last step. Like the horizon, that is no end."""

    def reset(self) -> int: ...

    def step(self, action: int, /) -> tuple[int, Letter, float, End]:
        """The next state, the letter, the reward, and what ended the episode, if anything."""
