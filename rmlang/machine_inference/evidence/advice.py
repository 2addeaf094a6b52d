"""Advice as inference uses it: where it forbids a reward, and what refutes it."""

from collections.abc import Sequence

import numpy as np

from rmlang.machine_inference import kernels
from rmlang.machine_inference.evidence.steps import locate, step_count, steps_from, walk
from rmlang.machine_inference.observations import NEGATIVE, POSITIVE, Constraints
from rmlang.machine_inference.verdicts import Refutation
from rmlang.model.advice import Advice
from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Floats, Ints
from rmlang.model.sample import Sample

_SIGNS = frozendict({"positive": POSITIVE, "negative": NEGATIVE, "nonzero": POSITIVE | NEGATIVE})
_STAKE = 0.9
_CONVINCING = 40.0
"""Luck takes a fair bet's winnings to e^40 times the stake less than once in 10^17 runs."""


class Watch:
    """Follows a growing sample for evidence against one advice."""

    def __init__(self, advice: Advice, alphabet: Alphabet, noise: float) -> None:
        self.advice, self._noise = advice, noise
        dfa = advice.dfa.over(alphabet)
        against = (_SIGNS[advice.sign] * ~dfa.accepting[dfa.next]).astype(np.int32)
        self.constraints = Constraints(
            np.zeros(1, np.int32), np.array(dfa.next, np.int32, order="C"), against
        )
        self._winnings = np.zeros((2, len(alphabet)))
        self._read = self._state = 0

    def read(self, sample: Sample) -> Refutation | None:
        """Take in the steps that are new since the last call."""
        for start, letters, rewards, _, first in steps_from(sample, self._read):
            visited = np.empty(len(letters), np.int32)
            self._state = walk(self.constraints.next, self._state, letters, first, visited)
            steps = np.flatnonzero(rewards)
            paid, forbidden = rewards[steps], self.constraints.signs.flat[visited[steps]]
            if len(refuting := steps[kernels.signs(paid, paid, self._noise) & forbidden > 0]):
                return Refutation(self.advice.name, *locate(sample, start + int(refuting[0])))
            if self._noise and self._bets_win(letters[steps], paid, forbidden):
                return Refutation(self.advice.name, None)
        self._read = step_count(sample)
        return None

    def _bets_win(self, letters: Ints, rewards: Floats, forbidden: Ints) -> bool:
        """Small rewards refute advice together: bet, letter by letter, on the sign that it forbids.

        If the advice is right, no such bet gains on average, however skewed the noise is. Losses
        are capped at the noise's width, which only spares a transition that can never win.
        """
        for winnings, sign, side in zip(self._winnings, (POSITIVE, NEGATIVE), (1, -1), strict=True):
            bets = forbidden & sign > 0
            gains = np.log1p(_STAKE * np.maximum(side * rewards[bets] / self._noise, -1))
            winnings += np.bincount(letters[bets], gains, len(winnings))
        return bool(self._winnings.max() > _CONVINCING)


def joined(parts: Sequence[Constraints], letters: int) -> Constraints:
    starts = np.cumsum([0, *(len(part.next) for part in parts)], dtype=np.int32)[:-1]
    none = np.zeros((0, letters), np.int32)
    moves = [part.next + start for part, start in zip(parts, starts, strict=True)]
    signs = [part.signs for part in parts]
    stacked = (np.ascontiguousarray(np.vstack([none, *tables])) for tables in (moves, signs))
    return Constraints(starts, *stacked)


def forbidden_signs(table: Ints, flags: Ints, constraints: Constraints) -> Ints:
    """The signs that advice forbids in each cell."""
    forbidden = np.zeros(table.size, np.int32)
    work = np.zeros((2, len(table) * len(constraints.next)), np.int32)
    kernels.forbid(table, len(table), flags, constraints, forbidden, work)
    return forbidden
