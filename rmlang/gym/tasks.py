"""A machine that is stepped from Python, on letters that come as they may."""

from random import Random
from typing import NamedTuple

from rmlang.model.alphabet import Alphabet, Letter
from rmlang.model.machine import RewardMachine
from rmlang.model.reward import Reward


class Move(NamedTuple):
    target: int
    reward: Reward
    ends: bool


class Moves(dict[Letter, list[Move]]):
    """`moves[letter][state]`. A new letter is checked against the guards when it first comes."""

    def __init__(self, machine: RewardMachine) -> None:
        self._machine = machine

    def __missing__(self, letter: Letter) -> list[Move]:
        column = self._machine.over(Alphabet(self._machine.alphabet.labels, (letter,)))
        if len(column.states) > len(self._machine.states):
            self._machine = column
            self.clear()
        targets, ends = column.next[:, 0].tolist(), column.ends[:, 0].tolist()
        moves = self[letter] = list(
            map(Move, targets, (row[0] for row in column.rewards), ends, strict=True)
        )
        return moves


def draw(reward: Reward, random: Random) -> float:
    low, high, mode = reward
    if low == high:
        return low
    return random.uniform(low, high) if mode is None else random.triangular(low, high, mode)
