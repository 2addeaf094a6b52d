"""Some of a sample's episodes, in the form in which rules are scored on them."""

import math
from collections.abc import Iterable

import numpy as np

from rmlang.machine_inference.guards import kernels
from rmlang.machine_inference.guards.categories import Categories
from rmlang.machine_inference.guards.kernels import Move, Prices
from rmlang.machine_inference.guards.rules import Rules, bits_of, scratch_for
from rmlang.model.arrays import Floats, Ints, Offsets
from rmlang.model.sample import Sample

_WORK_PER_CALL = 100_000_000
"""Kernels ignore Ctrl-C, so each call is kept short."""
_NONE, _NO_TABLE = np.zeros(0, np.int64), np.zeros((0, 0))
_RELIABLE = kernels.Sensors(
    _NONE, _NO_TABLE, _NONE, _NONE, _NONE, np.zeros(0), _NO_TABLE, np.zeros((0, 0, 0), np.float32)
)


def moves_at(odds: dict[Move, int] | frozendict[Move, int]) -> Ints:
    return np.repeat(np.array(list(odds), np.int32), list(odds.values()))


class Scorer:
    """It remembers the best rules that it has scored, and the best that have no misfit."""

    def __init__(
        self,
        sample: Sample,
        categories: Categories,
        labels: tuple[str, ...],
        episodes: Offsets,
        most_states: int,
        seed: int,
    ) -> None:
        self.labels, self.episodes, self._most_states = labels, episodes, most_states
        self.steps = _steps_of(sample, categories, labels, episodes)
        self.scratch = scratch_for(len(categories.means), seed)
        self.forget()

    def forget(self) -> None:
        self._best, self._exact, self._trial = (Rules.none().loaded() for _ in range(3))
        self.blank = self.scored(Rules.none())

    @property
    def work(self) -> int:
        return int(self.scratch.work[0])

    @property
    def best(self) -> Rules:
        return Rules.unloaded(self._best, self.labels)

    @property
    def exact(self) -> Rules | None:
        found = Rules.unloaded(self._exact, self.labels)
        return found if math.isfinite(found.score) else None

    def scored(self, rules: Rules) -> Rules:
        return self._scored(rules.over(self.labels).loaded(), kernels.NO_RIVAL)

    def best_of(self, candidates: Iterable[Rules]) -> Rules | None:
        """Each is given up where it is plainly no match for the best before it."""
        best, rival = None, kernels.NO_RIVAL
        for candidate in candidates:
            rules = self._scored(machine := candidate.over(self.labels).loaded(), rival)
            if rules.score < (best.score if best else math.inf):
                best, rival = rules, machine.costs
        return best

    def _scored(self, machine: kernels.Machine, rival: Floats) -> Rules:
        kernels.score(self.steps, machine, self.scratch, rival)
        rules = Rules.unloaded(machine, self.labels)
        if rules.unrolled_states <= self._most_states:
            if rules.score < self._best.costs[:2].sum():
                self._best = rules.loaded()
            if not rules.misfits and rules.score < self._exact.costs[:2].sum():
                self._exact = rules.loaded()
        return rules

    def annealed(
        self, rules: Rules, moves: Ints, prices: Prices, patience: int, until_work: float
    ) -> Rules:
        """Where annealing from these rules ends."""
        current, left = self.scored(rules).loaded(), patience
        kernels.score(self.steps, current, self.scratch, kernels.NO_RIVAL)
        machines = current, self._trial, self._best, self._exact
        while left and self.work < until_work:
            until = int(min(until_work, self.work + _WORK_PER_CALL))
            settings = moves, Prices(*map(float, prices)), self._most_states, left, until
            left = kernels.anneal(self.steps, machines, self.scratch, *settings)
        return Rules.unloaded(current, self.labels)


def steps_in(sample: Sample, episodes: Offsets) -> tuple[Offsets, Offsets]:
    """The numbers of these episodes' steps, and where each episode begins among them."""
    lengths = np.diff(sample.offsets)[episodes]
    offsets = np.append(0, lengths.cumsum())
    return np.arange(offsets[-1]) + (sample.offsets[episodes] - offsets[:-1]).repeat(
        lengths
    ), offsets


def _steps_of(
    sample: Sample, categories: Categories, labels: tuple[str, ...], episodes: Offsets
) -> kernels.Steps:
    chosen, offsets = steps_in(sample, episodes)
    masks = bits_of(sample.alphabet, labels)[sample.letters[chosen]]
    category, count = categories.of_step[chosen], len(categories.means)
    kind = category.copy()
    kind[offsets[1:] - 1] += count * sample.ends[episodes]
    value = categories.scores[chosen]
    kinds = np.bincount(kind, minlength=3 * count).astype(np.float64)
    went_on, ended, unobserved = kinds.reshape(3, count)
    endings = np.array([went_on.sum(), ended.sum()])
    moments = [np.bincount(category, value**power, count) for power in (1, 2)]
    # Never quite 0, so that its logarithm exists.
    shares = [(one + 1e-9) / (one + 1e-9).sum() for one in (went_on + unobserved, ended, endings)]
    place = np.flatnonzero(masks)
    return kernels.Steps(
        masks,
        kind,
        value,
        offsets,
        masks[place],
        place,
        np.append(0, (masks != 0).cumsum()),
        categories.is_noisy,
        np.concatenate([kinds, *moments]),
        np.concatenate(shares),
        max(len(labels), 1),
        int(np.diff(offsets).max()),
        _RELIABLE,
    )
