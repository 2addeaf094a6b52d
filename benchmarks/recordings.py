"""Random reward machines, and episodes recorded from them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rmlang.model.alphabet import Alphabet
from rmlang.model.machine import RewardMachine
from rmlang.model.sample import End, Sample

ENDS = -1


class Episode(NamedTuple):
    letters: list[int]
    rewards: list[float]
    end: End


class Table(NamedTuple):
    """A machine as lists, indexed by [state][letter]."""

    next: list[list[int]]
    pays: list[list[float]]

    @classmethod
    def of(cls, machine: RewardMachine) -> Table:
        live = machine.live_states
        targets = np.where(machine.ends, ENDS, machine.next)
        return cls(targets[:live].tolist(), machine.means[:live].tolist())

    @classmethod
    def idle(cls, states: int, letters: int, cost: float = 0.0) -> Table:
        return cls(
            [[state] * letters for state in range(states)],
            [[cost] * letters for _ in range(states)],
        )

    def run(self, word: Sequence[int]) -> Episode:
        state, rewards = 0, []
        for letter in word:
            rewards.append(self.pays[state][letter])
            state = self.next[state][letter]
            if state == ENDS:
                return Episode(list(word[: len(rewards)]), rewards, End.MACHINE)
        return Episode(list(word), rewards, End.NONE)


def dense(states: int, letters: int, random: np.random.Generator) -> Table:
    """Every transition leads anywhere, and pays 0, 1 or 2."""
    while True:
        targets, reached = random.integers(states, size=(states, letters)), {0}
        for _ in range(states):
            reached.update(targets[sorted(reached)].ravel().tolist())
        if len(reached) == states:
            return Table(targets.tolist(), (1.0 * random.integers(3, size=targets.shape)).tolist())


def task(states: int, letters: int, random: np.random.Generator) -> Table:
    """A tree of subgoals with a few more edges. Its leaves pay, and then end or start again."""
    table = Table.idle(states, letters)

    def unused(state: int) -> list[int]:
        return [letter for letter in range(letters) if table.next[state][letter] == state]

    for state in range(1, states):
        parent = int(random.integers(max(state - 2, 0), state))
        table.next[parent][random.choice(unused(parent))] = state
    for state in range(states):
        if len(unused(state)) == letters:
            goal = random.integers(letters)
            table.next[state][goal], table.pays[state][goal] = int(random.choice([ENDS, 0])), 1.0
    for state in random.choice(states, states // 3, replace=False).tolist():
        table.next[state][random.choice(unused(state))] = int(random.integers(states))
    return table


def sequence(goals: Sequence[int], letters: int, cost: float = 0.0) -> Table:
    table = Table.idle(len(goals), letters, cost)
    for state, goal in enumerate(goals):
        table.next[state][goal] = state + 1
    table.next[-1][goals[-1]], table.pays[-1][goals[-1]] = ENDS, 1.0
    return table


def words(
    count: int, letters: int, longest: int, random: np.random.Generator
) -> Iterator[list[int]]:
    for _ in range(count):
        yield random.integers(letters, size=random.integers(1, longest + 1)).tolist()


def alphabet_of(names: Iterable[str]) -> Alphabet:
    """One letter for each name, where `_` is the step without labels."""
    return Alphabet((), ()).extended(frozenset({name} - {"_"}) for name in names)


def sample_of(alphabet: Alphabet, episodes: Sequence[Episode]) -> Sample:
    return Sample(
        alphabet,
        np.array([letter for episode in episodes for letter in episode.letters], np.int32),
        np.array([reward for episode in episodes for reward in episode.rewards], np.float64),
        np.cumsum([0, *(len(episode.letters) for episode in episodes)], dtype=np.int64),
        np.array([episode.end for episode in episodes], np.int32),
    )
