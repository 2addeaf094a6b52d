"""The episodes that a learner has seen."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rmlang.learning.engine import records
from rmlang.learning.engine.loop import Loop
from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Floats, Ints
from rmlang.model.sample import End, Sample
lazy from rmlang.learning.engine.python_loop import PythonLoop

_PLENTY_OF_STEPS = 4_000_000


class _Growing:
    """An array that is cheap to append to."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._room = np.empty(1024, dtype)
        self.filled: NDArray[Any] = self._room[:0]

    def extend(self, values: NDArray[Any]) -> None:
        start, stop = len(self.filled), len(self.filled) + len(values)
        if stop > len(self._room):
            self._room = np.empty(2 * stop, self._room.dtype)
            self._room[:start] = self.filled
        self._room[start:stop] = values
        self.filled = self._room[:stop]


class Episodes:
    """The labels, rewards and endings of logged steps."""

    def __init__(self) -> None:
        self._letters, self._rewards = _Growing(np.int32), _Growing(np.float64)
        self._ends, self._firsts = _Growing(np.int8), _Growing(np.int64)

    def __len__(self) -> int:
        return len(self._letters.filled)

    def add(self, steps: records.Records) -> None:
        self._firsts.extend(np.flatnonzero(steps["first"]) + len(self))
        self._letters.extend(steps["letter"])
        self._rewards.extend(steps["reward"])
        self._ends.extend(steps["end"])

    def latest(self) -> tuple[Ints, Floats, End]:
        """The letters, rewards and ending of the last episode."""
        first = self._firsts.filled[-1]
        return (
            self._letters.filled[first:],
            self._rewards.filled[first:],
            End(self._ends.filled[-1]),
        )

    def sample(self, alphabet: Alphabet) -> Sample:
        offsets = np.append(self._firsts.filled, len(self))
        ends = self._ends.filled[offsets[1:] - 1].astype(np.int32)
        return Sample(alphabet, self._letters.filled, self._rewards.filled, offsets, ends)


class TaskLog:
    """Every training episode, kept for the user. With several tasks, episodes take turns."""

    def __init__(self, loop: Loop | PythonLoop, tasks: int) -> None:
        self._loop, self._begun = loop, 0
        self._episodes = [Episodes() for _ in range(tasks)]
        loop.record(self._add)

    def sample(self, task: int, were_cut: bool) -> Sample:
        """Where causes cut episodes short, an ending says nothing about the task's own."""
        sample = self._episodes[task].sample(self._loop.alphabet)
        if were_cut:
            sample.ends[sample.ends == End.MACHINE] = End.WORLD
        return sample

    def _add(self, steps: records.Records) -> None:
        episode = self._begun - 1 + steps["first"].cumsum()
        self._begun = episode[-1] + 1
        for task, episodes in enumerate(self._episodes):
            episodes.add(steps[episode % len(self._episodes) == task])


def kept_episodes(loop: Loop) -> Episodes:
    """The evidence for a hypothesis, which grows as the loop goes on."""
    episodes = Episodes()

    def add(steps: records.Records) -> None:
        # A counterexample is in a log's first or last episode. The others add little by now.
        if len(episodes) > _PLENTY_OF_STEPS and len(firsts := np.flatnonzero(steps["first"])):
            episodes.add(steps[: firsts[0]])
            steps = steps[firsts[-1] :]
        episodes.add(steps)

    loop.record(add)
    return episodes
