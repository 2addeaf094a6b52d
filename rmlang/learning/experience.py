"""All that a learner has seen: its episodes, and how often each action led where."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rmlang.learning import kernel
from rmlang.learning.loop import Loop
from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Floats, Ints
from rmlang.model.mdp import Mdp
from rmlang.model.sample import End, Sample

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

    def add(self, steps: kernel.Records) -> None:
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

    def __init__(self, loop: Loop, tasks: int) -> None:
        self._loop, self._begun = loop, 0
        self._episodes = [Episodes() for _ in range(tasks)]
        loop.record(self._add)

    def sample(self, task: int, were_cut: bool) -> Sample:
        """Where causes cut episodes short, an ending says nothing about the task's own."""
        sample = self._episodes[task].sample(self._loop.alphabet)
        if were_cut:
            sample.ends[sample.ends == End.MACHINE] = End.WORLD
        return sample

    def _add(self, steps: kernel.Records) -> None:
        episode = self._begun - 1 + steps["first"].cumsum()
        self._begun = episode[-1] + 1
        for task, episodes in enumerate(self._episodes):
            episodes.add(steps[episode % len(self._episodes) == task])


class Experience:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self.episodes = Episodes()
        self._uncounted: list[kernel.Records] = []
        # Each outcome seen is a key: (state, action, successor, letter) within this shape.
        self._shape = (1, 1, 1, 1)
        self._keys = np.zeros(0, np.int64)
        self._counts, self._continued = np.zeros(0), np.zeros(0, np.bool_)
        self._start_counts = np.zeros(0)
        loop.record(self._add)

    def model(self, at_least: int = 1) -> Mdp:
        """The world as counted. An action that was tried fewer times has no outcomes."""
        self._count()
        loop = self._loop
        state, action, successor, letter = np.unravel_index(self._keys, self._shape)
        pair, pairs = state * loop.actions + action, loop.states * loop.actions
        tries = np.bincount(pair, self._counts, pairs)[pair]
        kept = tries >= at_least
        starts = np.flatnonzero(self._start_counts)
        return Mdp(
            actions=("",) * loop.actions,
            alphabet=loop.alphabet,
            offsets=np.append(0, np.bincount(pair[kept], minlength=pairs).cumsum()),
            successor=successor[kept].astype(np.int32),
            probability=(self._counts / tries)[kept],
            letter=letter[kept].astype(np.int32),
            ends=~self._continued[kept],
            starts=starts.astype(np.int32),
            start_probability=self._start_counts[starts] / self._start_counts.sum(),
            discount=loop.discount,
            horizon=loop.horizon,
        )

    def _add(self, steps: kernel.Records) -> None:
        self._uncounted.append(steps)
        if len(self.episodes) > _PLENTY_OF_STEPS:
            self._count()
            # A surprise is in a log's first or last episode. The others add little by now.
            firsts = np.flatnonzero(steps["first"])
            if len(firsts):
                self.episodes.add(steps[: firsts[0]])
                steps = steps[firsts[-1] :]
        self.episodes.add(steps)

    def _count(self) -> None:
        loop = self._loop
        shape = (loop.states, loop.actions, loop.states, max(len(loop.alphabet), 1))
        if shape != self._shape:
            self._keys = np.ravel_multi_index(np.unravel_index(self._keys, self._shape), shape)
            self._shape = shape
            self._start_counts = np.pad(self._start_counts, (0, shape[0] - len(self._start_counts)))
        while self._uncounted:
            steps = self._uncounted.pop()
            columns = [steps[name] for name in ("state", "action", "successor", "letter")]
            keys = np.ravel_multi_index(columns, shape)
            distinct, counts = np.unique(keys, return_counts=True)
            self._make_room_for(distinct)
            places = self._keys.searchsorted(distinct)
            self._counts[places] += counts
            # An outcome ends the episode only if it has done so every time.
            ended = np.sort(keys[steps["end"] == End.WORLD])
            endings = ended.searchsorted(distinct, "right") - ended.searchsorted(distinct)
            self._continued[places] |= endings < counts
            np.add.at(self._start_counts, steps["state"][steps["first"]], 1)

    def _make_room_for(self, keys: NDArray[np.intp]) -> None:
        places = self._keys.searchsorted(keys)
        new = places == self._keys.searchsorted(keys, "right")
        if new.any():
            self._keys = np.insert(self._keys, places[new], keys[new])
            self._counts = np.insert(self._counts, places[new], 0)
            self._continued = np.insert(self._continued, places[new], False)
