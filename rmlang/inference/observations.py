"""What steps show about a machine, in the arrays that the kernels read."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rmlang.model.arrays import Bools, Floats, Ints, Offsets
from rmlang.model.sample import End, Sample

END = -1
"""In a table, in place of a next state: the episode ends."""

WENT_ON, ENDED, STAYS = 1, 2, 4
"""Flags of an observation. STAYS marks a step that a shortcut takes to change nothing."""
POSITIVE, NEGATIVE = 1, 2

SLACK = 1e-9
_CHUNK = 1 << 18


class Nodes(NamedTuple):
    """A prefix tree. Node 0 is the root; any other is a step after its parent, an earlier node."""

    parent: Ints
    letter: Ints
    low: Floats
    high: Floats
    flags: Ints
    depth: Ints


class Cells(NamedTuple):
    """What the steps in each cell showed, indexed by state * letters + letter."""

    low: Floats
    high: Floats
    flags: Ints


class Bans(NamedTuple):
    """The DFAs of all advice in one table."""

    starts: Ints
    next: Ints
    signs: Ints
    """The signs that a reward may not have, indexed by [state, letter] as `next` is."""


class Steps(NamedTuple):
    """A stretch of a sample, from step `start` on."""

    start: int
    letters: Ints
    rewards: Floats
    flags: Ints
    first: Bools
    """Whether the step begins an episode."""


def flags_of(ends: Ints) -> Offsets:
    """Where the world ended an episode, the machine showed neither flag."""
    return np.where(ends == End.NONE, WENT_ON, ENDED * (ends == End.MACHINE))


def steps_from(sample: Sample, start: int) -> Iterator[Steps]:
    """The sample's steps from one on, in stretches short enough for Ctrl-C."""
    offsets, total = sample.offsets, step_count(sample)
    for begin in range(start, total, _CHUNK):
        stop = min(begin + _CHUNK, total)
        first = np.zeros(stop - begin, np.bool_)
        low, high = np.searchsorted(offsets, (begin, stop))
        first[offsets[low:high] - begin] = True
        flags = np.full(stop - begin, WENT_ON, np.int32)
        low, high = np.searchsorted(offsets, (begin, stop), "right")
        flags[offsets[low:high] - 1 - begin] = flags_of(sample.ends[low - 1 : high - 1])
        # Copies, so that the kernels are compiled for one type of array, whatever the sample's.
        letters = sample.letters[begin:stop].astype(np.int32)
        yield Steps(begin, letters, sample.rewards[begin:stop].astype(np.float64), flags, first)


def step_count(sample: Sample) -> int:
    return int(sample.offsets[-1]) if len(sample) else 0


def locate(sample: Sample, step: int) -> tuple[int, int]:
    """The episode that a step of the sample belongs to, and its place in it."""
    episode = int(np.searchsorted(sample.offsets, step, "right")) - 1
    return episode, step - int(sample.offsets[episode])
