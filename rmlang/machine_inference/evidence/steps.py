"""Reads a sample's steps, and follows them through a table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rmlang.jit import lean_kernel
from rmlang.machine_inference.observations import END, ENDED, WENT_ON, Cells
from rmlang.model.arrays import Bools, Floats, Ints, Offsets
from rmlang.model.sample import End, Sample

_CHUNK = 1 << 18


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


@lean_kernel
def walk(table: Ints, state: int, letters: Ints, first: Bools, visited: Ints) -> int:
    """Note the cell that each step falls into, and return the state after the last."""
    for step in range(len(letters)):
        if first[step]:
            state = 0
        visited[step] = state * table.shape[1] + letters[step]
        if table[state, letters[step]] != END:
            state = table[state, letters[step]]
    return state


@lean_kernel
def tally(
    cells: Cells, counts: Floats, totals: Floats, visited: Ints, rewards: Floats, flags: Ints
) -> None:
    """Add steps to what their cells have seen."""
    low, high, seen = cells
    for step in range(len(visited)):
        cell = visited[step]
        low[cell], high[cell] = min(low[cell], rewards[step]), max(high[cell], rewards[step])
        seen[cell] |= flags[step]
        counts[cell] += 1
        totals[cell] += rewards[step]
