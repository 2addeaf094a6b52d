"""Which of a sample's episodes and labels a search looks at, where it cannot afford all."""

import numpy as np

from rmlang.machine_inference.guards.categories import Categories
from rmlang.machine_inference.guards.kernels import MOST_LABELS
from rmlang.model.alphabet import EMPTY
from rmlang.model.arrays import Bools, Offsets
from rmlang.model.sample import Sample

_RARE = 0.05
_FAR = 3.5
"""Deviations from its category's mean at which a noisy reward is a rare outcome."""
_UNLABELLED_WEIGHT = 0.1
"""Scoring skips most such steps."""


class Chooser:
    def __init__(self, sample: Sample, categories: Categories) -> None:
        self._sample, category = sample, categories.of_step
        is_rare = (np.bincount(category) < _RARE * len(category))[category]
        if categories.is_noisy.any():
            off = np.abs(sample.rewards - categories.means[category])
            is_rare |= (
                off > _FAR * np.where(categories.is_noisy, categories.deviations, 1)[category]
            )
        firsts = sample.offsets[:-1]
        self._has_rare: Bools = np.logical_or.reduceat(is_rare, firsts)
        is_labelled = sample.letters != sample.alphabet.number.get(EMPTY, -1)
        labelled = np.add.reduceat(is_labelled, firsts, dtype=np.int64)
        self.sizes = labelled + _UNLABELLED_WEIGHT * np.diff(sample.offsets)

    def episodes(self, steps: int, wanted: list[int]) -> Offsets:
        """About that many steps' worth: the latest of those `wanted`, then some with a rare
        outcome, then any. Each kind has a third of the room, and what the earlier ones leave."""
        chosen = np.zeros(len(self.sizes), np.bool_)
        if self.sizes.sum() <= steps:
            return np.flatnonzero(~chosen)
        latest = np.array(wanted[::-1], np.int64)
        chosen[latest[: self.sizes[latest].cumsum().searchsorted(steps / 3) + 1]] = True
        for share, kind in (2 / 3, self._has_rare), (1, ~self._has_rare), (1, self._has_rare):
            others, room = np.flatnonzero(kind & ~chosen), share * steps - self.sizes[chosen].sum()
            if len(others) and room > 0:
                count = int(np.ceil(len(others) * min(room / self.sizes[others].sum(), 1)))
                chosen[others[np.linspace(0, len(others) - 1, count).astype(int)]] = True
        return np.flatnonzero(chosen)

    def labels(self, in_use: frozenset[str]) -> tuple[str, ...]:
        """If there are too many: those in use, then those in most episodes with a rare outcome."""
        sample, alphabet = self._sample, self._sample.alphabet
        if len(alphabet.labels) <= MOST_LABELS:
            return alphabet.labels
        met = dict.fromkeys(alphabet.labels, 0)
        for episode in np.flatnonzero(self._has_rare)[:1000].tolist():
            for name in EMPTY.union(
                *alphabet.trace(np.unique(sample.letters[sample.steps(episode)]))
            ):
                met[name] += 1
        return tuple(sorted(met, key=lambda name: (name not in in_use, -met[name]))[:MOST_LABELS])
