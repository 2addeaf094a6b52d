"""The advice that no episode has refuted, and which of it a machine keeps to."""

from collections.abc import Sequence

import numpy as np

from rmlang.machine_inference.evidence.advice import Watch, forbidden_signs
from rmlang.machine_inference.guards.categories import categories_of
from rmlang.machine_inference.kernels import signs
from rmlang.machine_inference.observations import END, ENDED
from rmlang.machine_inference.verdicts import Refutation
from rmlang.model.advice import Advice
from rmlang.model.alphabet import Alphabet
from rmlang.model.machine import RewardMachine
from rmlang.model.payoffs import Payoffs
from rmlang.model.sample import Sample

_REMEASURE_GROWTH = 1.5
_ENOUGH_REWARDS, _DEVIATIONS = 20, 7.0
"""Noise of unknown size is taken to lie within so many deviations, once so many rewards show it."""


class StandingAdvice:
    def __init__(self, advice: Sequence[Advice], noise: float | None) -> None:
        self.standing, self._noise = list(advice), noise
        self._watches: list[Watch] = []
        self._made_for: tuple[Alphabet, float] | None = None
        self._width, self._measured_at = noise or 0.0, 0

    @property
    def names(self) -> set[str]:
        return {one.name for one in self.standing}

    def refuted_by(self, sample: Sample) -> tuple[Refutation, ...]:
        """Drops the advice that the new steps refute."""
        if not (self.standing and len(sample)):
            return ()
        if self._noise is None and len(sample.letters) > _REMEASURE_GROWTH * self._measured_at:
            self._measure(sample)
        found = self._read(sample)
        if found and self._noise is None and self._measured_at < len(sample.letters):
            self._measure(sample)  # The refuting reward may be the first to show the noise.
            self._made_for = None
            found = self._read(sample)
        self._watches = [watch for watch in self._watches if watch not in found]
        self.standing = [watch.advice for watch in self._watches]
        return tuple(found.values())

    def kept_by(self, machine: RewardMachine, sample: Sample) -> tuple[str, ...]:
        """The names of the advice that the machine is compatible with."""
        if not self.standing:
            return ()
        payoffs = Payoffs.of(machine.over(sample.alphabet))
        ends, means = payoffs.carry == 0, payoffs.reward.ravel()
        table = np.ascontiguousarray(np.where(ends, END, payoffs.next), np.int32)
        flags = (ENDED * ends.ravel()).astype(np.int32)
        return tuple(
            watch.advice.name
            for watch in self._watches
            if not (
                forbidden_signs(table, flags, watch.constraints) & signs(means, means, 0.0)
            ).any()
        )

    def _read(self, sample: Sample) -> dict[Watch, Refutation]:
        if self._made_for != (sample.alphabet, self._width):
            self._made_for = sample.alphabet, self._width
            self._watches = [Watch(one, sample.alphabet, self._width) for one in self.standing]
        return {watch: refuted for watch in self._watches if (refuted := watch.read(sample))}

    def _measure(self, sample: Sample) -> None:
        categories, self._measured_at = categories_of(sample.rewards, None), len(sample.letters)
        noisy = sample.rewards[categories.is_noisy[categories.of_step]]
        self._width = _DEVIATIONS * float(categories.deviations.max())
        if 0 < len(noisy) < _ENOUGH_REWARDS:
            self._width = max(self._width, 2 * float(np.abs(noisy).max()))
