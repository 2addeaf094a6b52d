"""The Office deliver task for `pyrewardmachines`, written to be as cheap for it as it allows."""

import enum
import time

import gymnasium
import numpy as np
from pycrm.agents.tabular.cql import CounterfactualQLearningAgent
from pycrm.automaton import RewardMachine
from pycrm.crossproduct import CrossProduct
from pycrm.label import LabellingFunction

from rmlang.model.mdp import Mdp

Event = enum.Enum("Event", "COFFEE MAIL OFFICE PLANT")
_END = -1
_TRANSITIONS = {
    0: {"COFFEE": 1, "MAIL": 2, "PLANT": _END, "not PLANT": 0},
    1: {"MAIL": 3, "PLANT": _END, "not PLANT": 1},
    2: {"COFFEE": 3, "PLANT": _END, "not PLANT": 2},
    3: {"OFFICE": _END, "PLANT": _END, "not PLANT": 3},
}


class Office(gymnasium.Env):
    def __init__(self, mdp: Mdp) -> None:
        self.start, self.moves = int(mdp.starts[0]), mdp.successor.reshape(-1, 4).tolist()

    def reset(self, **_):
        self.state = self.start
        return np.array([self.state]), {}

    def step(self, action):
        self.state = self.moves[self.state][action]
        return np.array([self.state]), 0.0, False, False, {}


class Labels(LabellingFunction):
    def __init__(self, mdp: Mdp) -> None:
        self.at = {
            state: {event for event in Event if event.name.lower() in mdp.alphabet.letters[letter]}
            for state, letter in zip(mdp.successor.tolist(), mdp.letter, strict=True)
        }

    def __call__(self, before, action, after):
        return self.at[int(after[0])]


class Deliver(RewardMachine):
    u_0 = 0

    def _get_state_transition_function(self):
        return _TRANSITIONS

    def _get_reward_transition_function(self):
        return {
            state: {guard: float(guard == "OFFICE") for guard in row}
            for state, row in _TRANSITIONS.items()
        }


class Counted(CrossProduct):
    action_space = gymnasium.spaces.Discrete(4)
    total = 0

    def step(self, action):
        self.total += 1
        return super().step(action)


def steps_per_second(mdp: Mdp, seconds: float = 8) -> float:
    """Training alone: the peer's start-up is not counted, and it evaluates nothing."""
    np.random.seed(0)
    world = Counted(Office(mdp), Deliver(Event), Labels(mdp), mdp.horizon)
    agent = CounterfactualQLearningAgent(world, 0.1, 0.5, mdp.discount)
    started = time.perf_counter()
    while time.perf_counter() - started < seconds:
        agent.learn(50)
    return world.total / (time.perf_counter() - started)
