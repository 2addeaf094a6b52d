"""A world and its machine, stepped from Python. The kernel does the same for built-in learners."""

import contextlib
import itertools
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from rmlang import limits
from rmlang.diagnostics import RmlangError
from rmlang.model.alphabet import Letter
from rmlang.model.machine import Moves, RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.sample import End

_STEPS_TRIED = 32_768
"""States times letters, in the search for all the states of a machine."""
_NONE, _MACHINE, _WORLD = End.NONE, End.MACHINE, End.WORLD


class Task:
    """A machine that follows an episode, and pays for it."""

    def __init__(self, machine: RewardMachine, random: Random) -> None:
        self.moves, self.state, self._random = Moves(machine), 0, random

    def step(self, letter: Letter, world_ended: bool) -> tuple[float, End]:
        self.state, reward, ends = self.moves[letter][self.state]
        end = _WORLD if world_ended else _MACHINE if ends else _NONE
        return reward.draw(self._random), end


class Outcome(NamedTuple):
    chance: float
    after: int
    letter: Letter
    ends: bool
    reward: float
    """The environment's own."""
    number: int
    """Its place in the world's tables."""


class Outcomes(dict[tuple[int, int], list[Outcome]]):
    """`outcomes[state, action]`, read from a world's tables when it is first asked for."""

    def __init__(self, mdp: Mdp) -> None:
        self._mdp = mdp
        self._start_cumulative = np.cumsum(mdp.start_probability)[:-1]

    def __missing__(self, pair: tuple[int, int]) -> list[Outcome]:
        mdp = self._mdp
        found = self[pair] = [
            Outcome(
                float(mdp.probability[number]),
                int(mdp.successor[number]),
                mdp.alphabet.letters[mdp.letter[number]],
                bool(mdp.ends[number]),
                0.0 if mdp.reward is None else float(mdp.reward[number]),
                number,
            )
            for number in mdp.outcomes(*pair)
        ]
        return found

    def draw_start(self, uniform: Callable[[], float]) -> int:
        return int(self._mdp.starts[self._start_cumulative.searchsorted(uniform(), side="right")])

    def draw(self, state: int, action: int, uniform: Callable[[], float]) -> Outcome:
        left = uniform()
        for outcome in self[state, action]:
            if (left := left - outcome[0]) < 0:
                break
        return outcome


class TableWorld:
    """A `SteppedWorld` that samples a model. Without a machine, it pays the model's own rewards."""

    first_action, truncated = 0, False

    def __init__(self, mdp: Mdp, machine: RewardMachine | None, seed: int) -> None:
        self.states, self.actions, self.labels = mdp.states, len(mdp.actions), mdp.alphabet.labels
        self.discount, self.horizon = mdp.discount, mdp.horizon
        random = Random(np.random.SeedSequence([seed, 1]).generate_state(1).item())
        self._outcomes, self._uniform = Outcomes(mdp), random.random
        self._task = Task(machine, random) if machine else None

    def reset(self) -> int:
        if self._task:
            self._task.state = 0
        self._state = self._outcomes.draw_start(self._uniform)
        return self._state

    def step(self, action: int, /) -> tuple[int, Letter, float, End]:
        _, after, letter, ends, reward, _ = self._outcomes.draw(self._state, action, self._uniform)
        self._state = after
        if self._task is None:
            return after, letter, reward, _WORLD if ends else _NONE
        reward, end = self._task.step(letter, ends)
        return after, letter, reward, end


def with_every_state(machine: RewardMachine, labels: Sequence[str]) -> RewardMachine:
    """For tables whose size is fixed before any letter comes. It looks for the states that other
    letters than the machine's would reach: all letters, or the smallest where they are too many."""
    if not (rules := machine.rules):
        return machine
    sets = (one for size in range(len(labels) + 1) for one in itertools.combinations(labels, size))
    letters = list(map(frozenset, itertools.islice(sets, _STEPS_TRIED // len(machine.states))))
    states, met = list(machine.rule_states), set(machine.rule_states)
    for state in states:
        for letter in letters:
            # Guards that overlap on a letter are an error only if that letter comes.
            with contextlib.suppress(RmlangError):
                target, _ = rules.step(state, letter)
                states += [] if target in met else [target]
                met.add(target)
        if len(states) > limits.AUTOMATON_STATES:
            break
    return RewardMachine.from_rules(machine.name, rules, machine.alphabet, machine.span, states)
