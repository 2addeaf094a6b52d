"""Sorts rewards into a few categories: values that recur exactly, and clusters of noisy ones."""

from typing import NamedTuple

import numpy as np

from rmlang.model.arrays import Bools, Floats, Ints, Offsets

MOST_VALUES = 12
"""More different rewards than this are noise, unless they stand out by how often they recur."""
_MOST_CLUSTERS = 6
_STANDS_OUT = 4
"""An exact value is this many times as frequent as its neighbours, unlike one that was rounded."""
_ROUND_DIGITS = 6
_GAP = 2.0
"""Clusters lie this many of their deviations apart. Gaps in the tails of one are much smaller."""
_LEAST_CLUSTER = 8
"""Fewer values show no deviation to judge a gap by."""


class Categories(NamedTuple):
    of_step: Ints
    means: Floats
    deviations: Floats
    """0 for a value that recurs exactly."""

    @property
    def is_noisy(self) -> Bools:
        return self.deviations > 0


def categories_of(rewards: Floats, noise: float | None) -> Categories:
    """With a `noise` of 0, every value is exact, as far as there is room. With a bound, rewards
    within it are never taken to differ for sure."""
    values, counts = np.unique(rewards, return_counts=True)
    is_exact = _exact_values(values, counts, noise)
    category = np.zeros(len(values), np.int32)
    category[is_exact] = np.arange(exact := np.count_nonzero(is_exact))
    noisy = np.flatnonzero(~is_exact)
    for place, cluster in enumerate(_clusters(noisy, values, counts, noise or 0.0)):
        category[cluster] = exact + place
    sizes = np.bincount(category, counts)
    means = np.bincount(category, counts * values) / sizes
    means[:exact] = values[is_exact]
    deviations = np.sqrt(np.bincount(category, counts * (values - means[category]) ** 2) / sizes)
    deviations[np.bincount(category) == 1] = 0
    return Categories(category[values.searchsorted(rewards)], means, deviations)


def _exact_values(values: Floats, counts: Offsets, noise: float | None) -> Bools:
    if noise == 0 or len(values) < 2:
        is_exact = np.ones(len(values), np.bool_)
    elif len(values) <= MOST_VALUES:
        is_round = [float(f"{value:.{_ROUND_DIGITS}g}") == value for value in values.tolist()]
        is_exact = np.array(is_round) | (counts > 1)
    else:
        beside = np.pad(counts, 1)
        is_exact = counts >= _STANDS_OUT * np.maximum(beside[:-2], beside[2:])
    if noise:
        gaps = np.diff(values, prepend=-np.inf, append=np.inf)
        is_exact &= np.minimum(gaps[:-1], gaps[1:]) > noise
    is_exact[np.argsort(-counts * is_exact, kind="stable")[MOST_VALUES:]] = False
    return is_exact


def _clusters(places: Offsets, values: Floats, counts: Offsets, noise: float) -> list[Offsets]:
    def deviation(part: Offsets) -> float:
        mean = np.average(values[part], weights=counts[part])
        return float(np.sqrt(np.average((values[part] - mean) ** 2, weights=counts[part])))

    def split(part: Offsets, room: int) -> list[Offsets]:
        if room < 2 or len(part) < (2 if noise else _LEAST_CLUSTER):
            return [part]
        gaps = np.diff(values[part])
        low, high = np.split(part, [int(gaps.argmax()) + 1])
        lower = split(low, room - 1)
        parts = lower + split(high, room - len(lower))
        if noise:
            return parts if gaps.max() > noise else [part]
        near = parts[len(lower) - 1 : len(lower) + 1]
        is_known = max(map(len, near)) >= _LEAST_CLUSTER
        return parts if is_known and gaps.max() > _GAP * max(map(deviation, near)) else [part]

    return split(places, _MOST_CLUSTERS) if len(places) else []
