"""Telling time-outs from the task's endings, in a log that marks both as done.

An ending is doubtful if the same labels and reward were also seen on a step that went on. Whether
the doubtful ones are time-outs is decided by which account of the episodes is the shorter.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rmlang.machine_inference.verdicts import Conflict, Fit, GaveUp
from rmlang.model.arrays import Bools
from rmlang.model.machine import RewardMachine
from rmlang.model.sample import End, Sample
lazy from rmlang.machine_inference.kernels import allowed_means

_PATTERN = 3
"""Fewer episodes than this may be alike by chance."""
_PLAIN_BITS = 10
"""Odds of a thousand to one."""


class TimeOuts(NamedTuple):
    sample: Sample
    """The episodes to learn from. An ending that may be a time-out is unobserved in them."""
    assumed: tuple[int, ...] = ()
    """The episodes that are taken to have timed out."""
    suspected: tuple[int, ...] = ()
    """Those that may have too, where the data does not make it plain."""


def time_outs(
    sample: Sample, noise: float, fit: Callable[[Sample], Fit | Conflict | GaveUp]
) -> TimeOuts:
    # The last episode may have been under way when the log was closed.
    if not (sample.ends[:-1] == End.MACHINE).all():
        return TimeOuts(sample)
    doubtful, lengths = _doubtful(sample, noise), np.diff(sample.offsets)
    if not doubtful.any():
        return TimeOuts(sample)

    # A time limit shows as a pile of episodes at the greatest length.
    strict, at_limit = sample, doubtful & (lengths == lengths.max())
    if at_limit.sum() >= _PATTERN:
        strict = _unobserved(sample, at_limit)
    first = fit(strict)
    timed_out = np.zeros(len(sample), np.bool_)
    if isinstance(first, Fit):
        timed_out = _unexplained(sample, first.machine)
    elif strict is not sample:
        timed_out = at_limit
    kept = TimeOuts(strict, _numbers(timed_out)) if timed_out.any() else TimeOuts(sample)
    if not (doubtful & ~timed_out).any():
        return kept

    loose = _unobserved(sample, doubtful)
    if not isinstance(second := fit(loose), Fit):
        return kept
    cut = _unexplained(sample, second.machine)
    more = cut & ~timed_out
    saved = math.inf if isinstance(first, Conflict) else 0.0
    if isinstance(first, Fit):
        saved = (
            _bits(first.machine, sample)
            - _bits(second.machine, sample)
            - _bits_to_place(sample, more)
        )
    if saved < 0 or not more.any():
        return kept
    if saved >= _PLAIN_BITS and more.sum() >= _PATTERN and _ignores_labels(sample, more):
        return TimeOuts(loose, _numbers(cut))
    return kept._replace(suspected=_numbers(more))


def _doubtful(sample: Sample, noise: float) -> Bools:
    last = sample.offsets[1:] - 1
    letters, rewards = np.delete(sample.letters, last), np.delete(sample.rewards, last)
    doubtful = np.zeros(len(sample), np.bool_)
    for letter in np.unique(sample.letters[last]):
        went_on, episodes = np.unique(rewards[letters == letter]), sample.letters[last] == letter
        paid = sample.rewards[last[episodes]]
        least, most = allowed_means(paid, paid, noise)
        floors, ceilings = allowed_means(went_on, went_on, noise)
        doubtful[episodes] = floors.searchsorted(most, "right") > ceilings.searchsorted(least)
    doubtful &= sample.ends == End.MACHINE
    return doubtful


def _unobserved(sample: Sample, episodes: Bools) -> Sample:
    return replace(sample, ends=np.where(episodes, End.WORLD, sample.ends).astype(np.int32))


def _unexplained(sample: Sample, machine: RewardMachine) -> Bools:
    """The episodes that are marked done where the machine would go on."""
    machine = machine.over(sample.alphabet)
    table, ended = machine.next.tolist(), []
    for episode in range(len(sample)):
        state = 0
        for letter in sample.letters[sample.steps(episode)].tolist():
            state = table[state][letter]
        ended.append(machine.final[state])
    unexplained: Bools = (sample.ends == End.MACHINE) & ~np.array(ended)
    return unexplained


def _bits(machine: RewardMachine, sample: Sample) -> float:
    """To write its table down."""
    states = machine.live_states
    return states * len(sample.alphabet) * math.log2(states + 1)


def _bits_to_place(sample: Sample, cut: Bools) -> float:
    """To say at which of all the steps these episodes were cut."""
    steps, cuts = len(sample.letters), int(cut.sum())
    ways = math.lgamma(steps + 1) - math.lgamma(cuts + 1) - math.lgamma(steps - cuts + 1)
    return ways / math.log(2)


def _ignores_labels(sample: Sample, cut: Bools) -> bool:
    """A clock cuts at any labels, about as often as they occur. A task ends on certain ones."""
    last, size = sample.offsets[1:] - 1, len(sample.alphabet)
    usual = np.bincount(np.delete(sample.letters, last[~cut]), minlength=size)
    seen = np.bincount(sample.letters[last[cut]], minlength=size)
    expected = usual * (seen.sum() / usual.sum())
    met = seen > 0
    divergence = float(np.sum(seen[met] * np.log2(seen[met] / expected[met])))
    # Chance alone gives under a bit for each letter.
    return divergence < int(np.count_nonzero(usual)) + _PLAIN_BITS


def _numbers(episodes: Bools) -> tuple[int, ...]:
    return tuple(np.flatnonzero(episodes).tolist())
