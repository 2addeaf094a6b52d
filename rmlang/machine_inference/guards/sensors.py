"""Scoring rules whose labels are now and then missed or imagined.

Counting alone then favours extra states, as they predict such a sensor better. The forward
algorithm sums over what the labels may really have been, with one wrong label in a step at most.
"""

from typing import NamedTuple

import numpy as np

from rmlang.machine_inference.guards import kernels
from rmlang.machine_inference.guards.categories import Categories
from rmlang.machine_inference.guards.rules import Rules
from rmlang.machine_inference.guards.scoring import Scorer
from rmlang.model.arrays import Floats, Offsets
from rmlang.model.sample import Sample

_MISSED = (0.0, 0.002, 0.007, 0.02, 0.05, 0.1, 0.2, 0.3)
_IMAGINED = (0.0, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.06)
"""The rates that are tried, for all labels alike. The score is flat enough between them."""
_BINS = (-1.5, -0.5, 0.5, 1.5, 2.5)
"""Noisy rewards are binned at these many deviations from their mean."""
_LEAST_CHANCE, _LEAST_UNLABELLED = 1e-4, 200
_ITERATIONS, _SPURIOUS = 30, 0.3
"""A mix of labels of which less than this share seems real is taken never to be."""
_LEAKED = 0.1
"""Of the rare exact outcomes on steps without labels, most come from a missed label."""


class Rates(NamedTuple):
    missed: float
    imagined: float


class SensorScorer(Scorer):
    def __init__(
        self,
        sample: Sample,
        categories: Categories,
        labels: tuple[str, ...],
        episodes: Offsets,
        max_states: int,
        seed: int,
    ) -> None:
        super().__init__(sample, _binned(sample, categories), labels, episodes, max_states, seed)
        steps = self._counting = self.steps
        masks, letter, counts = np.unique(steps.labels, return_inverse=True, return_counts=True)
        kinds = 3 * len(steps.is_noisy)
        pairs, pair_of_step = np.unique(letter * kinds + steps.kind, return_inverse=True)
        self._holds = masks[:, None] >> np.arange(len(labels)) & 1 > 0
        self._seen, flipped = counts / counts.sum(), masks[:, None] ^ 1 << np.arange(len(labels))
        places = masks.searchsorted(flipped).clip(max=len(masks) - 1)
        self._neighbours = np.where(masks[places] == flipped, places, len(masks))
        """By [letter, label]: the letter that differs in that label, or one past the last."""
        quiet = steps.kind[steps.labels == 0]
        usual = np.bincount(quiet if len(quiet) >= _LEAST_UNLABELLED else steps.kind, None, kinds)
        if not categories.is_noisy.any():
            usual = np.where(usual == usual.max(), usual, _LEAKED * usual)
        self._sensors = kernels.Sensors(
            masks,
            np.zeros(self._holds.shape),
            (pairs // kinds).searchsorted(np.arange(len(masks) + 1)),
            pairs % kinds,
            pair_of_step,
            usual / usual.sum() + _LEAST_CHANCE,
            np.zeros((kernels.MOST_RULES + 1, kinds + 1)),
            np.zeros((len(pairs) + 2, kernels.SENSED_STATES, kernels.SENSED_STATES), np.float32),
        )
        self.rates = Rates(_MISSED[3], _IMAGINED[2])
        self._use(self.rates)

    def counted(self, rules: Rules) -> Rules:
        """Scored as if the labels were reliable."""
        machine = rules.over(self.labels).loaded()
        kernels.score(self._counting, machine, self.scratch, kernels.NO_RIVAL)
        return Rules.unloaded(machine, self.labels)

    def fit_rates(self, rules: Rules) -> None:
        """This forgets all rules but these, as their scores no longer compare."""
        least = self.scored(rules).score
        for axis, grid in enumerate((_MISSED, _IMAGINED)):
            for direction in 1, -1:
                rates = list(self.rates)
                while 0 <= (place := grid.index(rates[axis]) + direction) < len(grid):
                    rates[axis] = grid[place]
                    self._use(Rates(*rates))
                    if (score := self.scored(rules).score) >= least:
                        break
                    least, self.rates = score, Rates(*rates)
        self._use(self.rates)
        self.scored(rules)

    def gain(self) -> float:
        """What the best rules' score owes to the rates. This forgets all other rules."""
        rules = self.best
        self._use(Rates(0, 0))
        without = self.scored(rules).score
        self._use(self.rates)
        return without - self.scored(rules).score

    def true_shares(self, rules: Rules) -> Floats:
        """For each cell, the share of its steps that really were its own; 0 if it shows nothing."""
        count = len(self.scored(rules).rows)
        return self._sensors.predictions[: count + 1, -1].copy()

    def _use(self, rates: Rates) -> None:
        """Finds by EM how often each letter really occurs, and so what each one that is seen may
        have been. Labels are not taken to be independent: most never come together."""
        odds = np.where(self._holds, *(rate / (1 - rate) for rate in rates[::-1]))
        unspoilt = np.where(self._holds, 1 - rates.missed, 1 - rates.imagined).prod(axis=1)
        real, size = self._seen, len(self._seen)
        for _ in range(_ITERATIONS):
            right = real * unspoilt
            wrong = np.append(right, 0)[self._neighbours] * odds
            total = right + wrong.sum(axis=1) + 1e-300
            wrong /= total[:, None]
            moved = np.bincount(
                self._neighbours.ravel(), (wrong * self._seen[:, None]).ravel(), size + 1
            )
            real = right / total * self._seen + moved[:size]
            # EM would take for ever to reach 0, and a rule could profit from what it leaves.
            real[(real < _SPURIOUS * self._seen) & (self._holds.sum(axis=1) > 1)] = 0
        self._sensors.wrong[:] = wrong
        self.steps = self._counting._replace(sensors=self._sensors)
        self.forget()


def _binned(sample: Sample, categories: Categories) -> Categories:
    own, units = categories.of_step, np.where(categories.is_noisy, categories.deviations, np.inf)
    bins = np.digitize((sample.rewards - categories.means[own]) / units[own], _BINS)
    _, of_step, counts = np.unique(own * (len(_BINS) + 1) + bins, False, True, True)
    means = np.bincount(of_step, sample.rewards) / counts
    return Categories(of_step.astype(np.int32), means, np.zeros(len(means)), np.zeros(len(own)))
