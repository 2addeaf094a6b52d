"""Follows a growing sample for the steps that a machine mispredicts."""

import numpy as np

from rmlang.machine_inference.evidence.steps import step_count, steps_from, walk
from rmlang.machine_inference.observations import ENDED, WENT_ON
from rmlang.machine_inference.verdicts import Fit
from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Offsets
from rmlang.model.sample import Sample


class Predictions:
    def __init__(self, fit: Fit, noise: float | None, known: Sample | None = None) -> None:
        """The steps of `known` are passed over."""
        self._fit, self._noise = fit, noise or 0.0
        self._alphabet: Alphabet | None = None
        self._read = self._state = 0
        if known is not None:
            self.wrong_steps(known)

    def wrong_episodes(self, sample: Sample) -> list[int]:
        episodes = sample.offsets.searchsorted(self.wrong_steps(sample), "right") - 1
        return list(np.unique(episodes).tolist())

    def wrong_steps(self, sample: Sample) -> Offsets:
        """Among those that are new since the last call."""
        if sample.alphabet != self._alphabet:
            self._alphabet, self._machine = sample.alphabet, self._fit.machine.over(sample.alphabet)
            self._table = np.array(self._machine.next, np.int32, order="C")
            self._low, self._high = self._fit.expected(self._machine.means, self._noise)
        found = [np.zeros(0, np.int64)]
        for start, letters, rewards, flags, first in steps_from(sample, self._read):
            cells = np.empty(len(letters), np.int32)
            self._state = walk(self._table, self._state, letters, first, cells)
            is_off = (rewards < self._low.flat[cells]) | (rewards > self._high.flat[cells])
            against = np.where(self._machine.ends.flat[cells], WENT_ON, ENDED)
            found.append(start + np.flatnonzero(is_off | (flags & against > 0)))
        self._read = step_count(sample)
        return np.concatenate(found)
