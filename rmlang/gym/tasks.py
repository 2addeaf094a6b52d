"""A machine that is stepped from Python, on letters that come as they may."""

from __future__ import annotations

from random import Random
from typing import NamedTuple

from rmlang.model.alphabet import Letter
from rmlang.model.machine import RewardMachine
from rmlang.model.reward import Reward


class Move(NamedTuple):
    target: int
    reward: Reward
    ends: bool


class Moves(dict[Letter, list[Move]]):
    """`moves[letter][state]`. A new letter is checked against the guards when it first comes."""

    def __init__(self, machine: RewardMachine) -> None:
        self.machine = machine

    def __missing__(self, letter: Letter) -> list[Move]:
        known = len(self.machine.states)
        machine = self.machine = self.machine.over(self.machine.alphabet.extended([letter]))
        if len(machine.states) > known:
            self.clear()
        number = machine.alphabet.number[letter]
        rewards = [row[number] for row in machine.rewards]
        targets, ends = machine.next[:, number].tolist(), machine.ends[:, number].tolist()
        moves = self[letter] = list(map(Move, targets, rewards, ends))
        return moves


def draw(reward: Reward, random: Random) -> float:
    low, high, mode = reward
    if low == high:
        return low
    return random.uniform(low, high) if mode is None else random.triangular(low, high, mode)
