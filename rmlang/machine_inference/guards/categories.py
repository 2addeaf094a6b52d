"""Sorts rewards into a few categories: values that recur exactly, and clusters of noisy ones."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rmlang.model.arrays import Bools, Floats, Ints, Offsets

_FEW_VALUES, _MOST_VALUES = 12, 64
"""More than few different rewards are noise, unless they recur. No more than the most are exact."""
_SELDOM_ONCE = 0.2
"""Rewards recur if, besides the commonest, at most this share of the steps has one of its own."""
_ROUNDING = 1e-9
_MOST_CLUSTERS = 6
_STANDS_OUT = 4
"""An exact value is this many times as frequent as its neighbours, unlike one that was rounded."""
_CLEAR = 0.1
"""Under a bound, the one value that recurs is exact if no other lies within this share of it."""
_ROUND_DIGITS = 6
_GAP = 2.0
"""Clusters lie this many of their deviations apart, and further than their own tails reach."""
_LEAST_CLUSTER = 8
"""Fewer values show no deviation to judge a gap by."""
_NORMAL_SCORES = np.linspace(-5.5, 5.5, 441)
_NORMAL_SHARES = np.array([math.erfc(-score / math.sqrt(2)) / 2 for score in _NORMAL_SCORES])


class Categories(NamedTuple):
    of_step: Ints
    means: Floats
    deviations: Floats
    """0 for a value that recurs exactly."""
    scores: Floats
    """Each step's reward as a normal score in its category, so that no skew or tail misleads."""

    @property
    def is_noisy(self) -> Bools:
        return self.deviations > 0


def categories_of(
    rewards: Floats, noise: float | None, has_conflict: Callable[[], object] = lambda: True
) -> Categories:
    """With a `noise` of 0, every value is exact, as far as there is room. With a bound, values
    that recur within it are not taken to differ. Without one, many values that recur are exact
    unless the sample `has_conflict`: then they are noise that was rounded."""
    values, counts, lows = _distinct(rewards)
    recur = np.count_nonzero(counts == 1) <= _SELDOM_ONCE * (counts.sum() - counts.max())
    if noise is None and _FEW_VALUES < len(values) <= _MOST_VALUES and recur and not has_conflict():
        noise = 0.0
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
    places = lows.searchsorted(rewards, "right") - 1
    scores = np.zeros(len(values))
    for noisy_one in np.flatnonzero(deviations):
        scores[category == noisy_one] = _normal_scores(counts[category == noisy_one])
    return Categories(category[places], means, deviations, scores[places])


def _distinct(rewards: Floats) -> tuple[Floats, Offsets, Floats]:
    """Values that differ only by rounding count as one. Also the least that each stands for."""
    values, counts = np.unique(rewards, return_counts=True)
    firsts = np.flatnonzero(np.diff(values, prepend=-np.inf) > _ROUNDING * np.abs(values))
    merged = values[firsts]
    for place in np.flatnonzero(np.diff(firsts, append=len(values)) > 1):
        merged[place] = float(f"{merged[place]:.10g}")
    return merged, np.add.reduceat(counts, firsts), values[firsts]


def _normal_scores(counts: Offsets) -> Floats:
    """Where each value would lie, by its rank, if they were normal."""
    shares = (counts.cumsum() - counts / 2) / counts.sum()
    return np.interp(shares, _NORMAL_SHARES, _NORMAL_SCORES)


def _exact_values(values: Floats, counts: Offsets, noise: float | None) -> Bools:
    if noise == 0 or len(values) < 2:
        is_exact = np.ones(len(values), np.bool_)
    elif len(values) <= _FEW_VALUES:
        is_round = [float(f"{value:.{_ROUND_DIGITS}g}") == value for value in values.tolist()]
        is_exact = np.array(is_round) | (counts > 1)
    else:
        beside = np.pad(counts, 1)
        is_exact = counts >= _STANDS_OUT * np.maximum(beside[:-2], beside[2:])
    if noise:
        gaps = np.diff(values, prepend=-np.inf, append=np.inf)
        is_alone = np.count_nonzero(is_exact) == 1 and counts[is_exact] >= _LEAST_CLUSTER
        is_exact &= np.minimum(gaps[:-1], gaps[1:]) > noise * (_CLEAR if is_alone else 1)
    is_exact[np.argsort(-counts * is_exact, kind="stable")[_MOST_VALUES:]] = False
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
        below, above = (values[one] for one in near)
        reach = max(below[-1] - np.median(below), np.median(above) - above[0])
        is_apart = gaps.max() > max(_GAP * max(map(deviation, near)), reach)
        return parts if is_known and is_apart else [part]

    return split(places, _MOST_CLUSTERS) if len(places) else []
