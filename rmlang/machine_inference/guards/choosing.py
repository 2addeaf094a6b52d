"""Which of a sample's episodes and labels a search looks at, where it cannot afford all."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmlang.machine_inference.guards.categories import Categories
from rmlang.machine_inference.guards.kernels import MOST_LABELS
from rmlang.machine_inference.guards.rules import bits_of
from rmlang.model.alphabet import EMPTY
from rmlang.model.arrays import Bools, Floats, Offsets
from rmlang.model.sample import Sample

_COMMON, _NEW_LETTERS, _MOST_LETTERS = 0.93, 2, 24
"""The letters that make up this share of the steps are the common ones."""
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
        self.sizes = self._sizes(None)

    def _sizes(self, labels: tuple[str, ...] | None) -> Floats:
        """What each episode costs to score, in steps with one of these labels."""
        sample = self._sample
        read = frozenset(sample.alphabet.labels if labels is None else labels)
        is_read = np.array([not read.isdisjoint(letter) for letter in sample.alphabet.letters])
        labelled = np.add.reduceat(is_read[sample.letters], sample.offsets[:-1], dtype=np.int64)
        sizes: Floats = labelled + _UNLABELLED_WEIGHT * np.diff(sample.offsets)
        return sizes

    def episodes(self, steps: int, wanted: list[int], labels: tuple[str, ...] | None) -> Offsets:
        """About that many steps' worth: the latest of those `wanted`, then some with a rare
        outcome, then any. Each kind has a third of the room, and what the earlier ones leave."""
        sizes = self.sizes if labels is None else self._sizes(labels)
        chosen = np.zeros(len(sizes), np.bool_)
        if sizes.sum() <= steps:
            return np.flatnonzero(~chosen)
        latest = np.array(wanted[::-1], np.int64)
        chosen[latest[: sizes[latest].cumsum().searchsorted(steps / 3) + 1]] = True
        for share, kind in (2 / 3, self._has_rare), (1, ~self._has_rare), (1, self._has_rare):
            others, room = np.flatnonzero(kind & ~chosen), share * steps - sizes[chosen].sum()
            if len(others) and room > 0:
                count = int(np.ceil(len(others) * min(room / sizes[others].sum(), 1)))
                chosen[others[np.linspace(0, len(others) - 1, count).astype(int)]] = True
        return np.flatnonzero(chosen)

    def typical(self, steps: int, labels: tuple[str, ...]) -> Offsets:
        """Chosen without a look at their outcomes, as the forward pass needs them to be."""
        sizes = self._sizes(labels)
        count = int(np.ceil(len(sizes) * min(steps / sizes.sum(), 1)))
        return np.linspace(0, len(sizes) - 1, count).astype(np.int64)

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

    def likely(self, labels: tuple[str, ...], in_use: frozenset[str]) -> tuple[str, ...]:
        """Those in use, and others while they make few more letters, as a task's labels seldom
        come together."""
        alphabet, counts = self._sample.alphabet, np.bincount(self._sample.letters)
        masks = bits_of(alphabet, labels)[: len(counts)]
        read = sum(1 << bit for bit, name in enumerate(labels) if name in in_use)
        read = few_letters(masks, counts, read, range(len(labels)))
        return tuple(name for bit, name in enumerate(labels) if read >> bit & 1)


def few_letters(masks: Offsets, counts: Offsets, read: int, bits: Iterable[int]) -> int:
    """`read`, with each of these bits that adds no more than a couple of common letters."""

    def letters(read: int) -> int:
        return len(commonest(np.bincount(np.unique(masks & read, return_inverse=True)[1], counts)))

    so_far = letters(read)
    for bit in bits:
        if (more := letters(read | 1 << bit)) <= min(so_far + _NEW_LETTERS, _MOST_LETTERS):
            read, so_far = read | 1 << bit, more
    return read


def commonest(counts: NDArray[Any]) -> Offsets:
    order = np.argsort(-counts, kind="stable")
    return order[: counts[order].cumsum().searchsorted(_COMMON * counts.sum()) + 1]
