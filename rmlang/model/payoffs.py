"""A machine reduced to the numbers that planning and learning need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Floats, Ints
from rmlang.model.machine import RewardMachine
from rmlang.model.rules import pair_up


@dataclass(frozen=True, eq=False)
class Payoffs:
    """Three tables indexed by [state, letter]. There are no final states, only final steps."""

    next: Ints
    """A step that ends the episode stays where it is."""
    reward: Floats
    carry: Floats
    """How much the future counts after the step, before discounting: 0 where the step is final."""

    @classmethod
    def of(cls, machine: RewardMachine) -> Payoffs:
        """The states that are not final, in their order."""
        live = ~machine.final
        live[0] = True
        number = np.cumsum(live) - 1
        ends = machine.ends[live]
        stay = np.arange(len(ends))[:, None]
        following = np.where(ends, stay, number[machine.next[live]]).astype(np.int32)
        return cls(following, machine.means[live], (~ends).astype(np.float64))

    @classmethod
    def side_by_side(cls, parts: Sequence[Payoffs]) -> tuple[Payoffs, list[int]]:
        """One table that holds every part, and the number of each part's first state in it."""
        firsts = np.cumsum([0, *map(len, parts)])[:-1].tolist()
        whole = cls(
            np.vstack([part.next + first for part, first in zip(parts, firsts, strict=True)]),
            np.vstack([part.reward for part in parts]),
            np.vstack([part.carry for part in parts]),
        )
        return whole, firsts

    def __len__(self) -> int:
        return len(self.next)

    def __neg__(self) -> Payoffs:
        return replace(self, reward=-self.reward)

    def tracking(self, other: Ints, alphabet: Alphabet) -> tuple[Payoffs, Ints, Ints]:
        """The same payoffs over pairs of states that also follow another table. With them come
        each pair's own state, and its state in the other table."""
        following, own, others = pair_up(self.next, other, self.carry > 0, alphabet)
        return Payoffs(following, self.reward[own], self.carry[own]), own, others

    def widened(self, letters: int) -> Payoffs:
        """With columns for that many letters. The new ones change nothing and pay nothing."""
        more = (len(self), letters - self.next.shape[1])
        if not more[1]:
            return self
        stay = np.broadcast_to(np.arange(len(self), dtype=np.int32)[:, None], more)
        return Payoffs(
            np.hstack([self.next, stay]),
            np.hstack([self.reward, np.zeros(more)]),
            np.hstack([self.carry, np.ones(more)]),
        )

    def is_near(self, other: Payoffs, tolerance: float) -> bool:
        """Whether the tables are the same, but for rewards that differ by `tolerance` at most."""
        return (
            np.array_equal(self.next, other.next)
            and np.array_equal(self.carry, other.carry)
            and np.allclose(self.reward, other.reward, rtol=1e-9, atol=tolerance)
        )
