"""Recorded episodes: all that inference ever sees."""

from dataclasses import dataclass
from enum import IntEnum

from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Floats, Ints, Offsets


class End(IntEnum):
    """What ended an episode at a step."""

    NONE = 0
    """Nothing did: the episode goes on, or was merely cut at the horizon."""
    MACHINE = 1
    WORLD = 2
    """The environment ended it, so whether the machine would have is unobserved."""


ENDINGS = frozendict(
    {End.NONE: (False, False), End.MACHINE: (True, False), End.WORLD: (True, True)}
)
"""Each as the `done` and `truncated` of a recorded step."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Episode e is the steps `offsets[e]:offsets[e + 1]`, at least one. Steps before an episode's
    last never end it."""

    alphabet: Alphabet
    letters: Ints
    rewards: Floats
    offsets: Offsets
    ends: Ints
    """An `End` for each episode's last step."""

    def __len__(self) -> int:
        return len(self.ends)

    def steps(self, episode: int) -> slice:
        return slice(int(self.offsets[episode]), int(self.offsets[episode + 1]))
