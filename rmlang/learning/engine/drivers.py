"""The two ways to feed the loop: from a world's tables, or by stepping it in Python."""

from collections.abc import Callable, Sequence

import numpy as np

from rmlang.jit import specialised
from rmlang.learning.engine import kernel, records
from rmlang.learning.engine.loop import Loop
from rmlang.model.alphabet import Alphabet
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.world import SteppedWorld


class TableDriver:
    """Runs wholly in the kernel. With several tasks, episodes take turns."""

    meets_new_letters = False

    def __init__(self, mdp: Mdp, tasks: Sequence[RewardMachine], seed: int) -> None:
        self.states, self.actions = mdp.states, len(mdp.actions)
        self.discount, self.horizon = mdp.discount, mdp.horizon
        self._letters = mdp.alphabet.letters
        self.alphabet = Alphabet(mdp.alphabet.labels, ()).extended(self._letters)
        self._known_as = np.full(len(self._letters), -1, np.int32)
        self._world = np.zeros(1, records.WORLD)
        self._world["random"] = np.random.SeedSequence([seed, 1]).generate_state(1, np.uint64)
        firsts = np.cumsum([0, *(len(task.states) for task in tasks)], dtype=np.int32)[:-1]
        self._tables = kernel.Tables(
            self.actions,
            mdp.offsets,
            mdp.successor,
            mdp.probability,
            mdp.letter,
            mdp.ends,
            mdp.starts,
            np.cumsum(mdp.start_probability),
            np.vstack([_task_edges(*part) for part in zip(tasks, firsts, strict=True)]),
            firsts,
        )

    def drive(self, loop: Loop, until_step: int, until_episode: int) -> int:
        while True:
            signal = kernel.drive(
                self._world,
                self._tables,
                self._known_as,
                *loop.arrays,
                until_step,
                until_episode,
            )
            if signal != kernel.NEW_LETTER:
                return signal
            new = self._world["letter"][0]
            self._known_as[new] = loop.number_of(self._letters[new])


def _task_edges(task: RewardMachine, first: int) -> records.Records:
    edges = np.zeros(task.next.shape, records.TASK_EDGE)
    edges["next"], edges["ends"] = task.next + first, task.ends
    rows = {
        reward: (kernel.SHAPES.index(reward.shape), *reward.parameters, 0, 0)[:4]
        for reward in set().union(*task.rewards)
    }
    rewards = np.array([[rows[reward] for reward in row] for row in task.rewards], np.float64)
    edges["kind"], edges["first"], edges["second"], edges["third"] = np.moveaxis(rewards, 2, 0)
    return edges


class StepDriver:
    """Calls the world and the kernel in turn. States and letters are met as it goes."""

    meets_new_letters = True

    def __init__(self, world: SteppedWorld) -> None:
        self.states, self.actions = 1, world.actions
        self.discount, self.horizon = world.discount, world.horizon
        self.alphabet = Alphabet(world.labels, ())
        self._world = world
        self._tick: Callable[..., int] | None = None

    def drive(self, loop: Loop, until_step: int, until_episode: int) -> int:
        tick = self._tick = self._tick or specialised(kernel.tick, *loop.arrays, 0, 0, 0.0, 0)
        agent, world, step = loop.agent, self._world, self._world.step
        action = loop.agents["action"].data  # The cheapest way to read one field.
        episodes, starting = int(agent["episodes"]), agent["episode_steps"] < 0
        for _ in range(int(agent["steps"]), until_step):
            if starting:
                if episodes >= until_episode:
                    break
                state = world.reset()
                loop.begin_episode(state)
            state, letter, reward, end = step(action[0])
            if state >= loop.states:
                loop.make_room_for(state)
            if (number := loop.alphabet.number.get(letter)) is None:
                number = loop.number_of(letter)
            if world.truncated:
                agent["horizon"] = 0  # The kernel cuts this episode as it would any other.
            signal = tick(*loop.arrays, state, number, float(reward), int(end))
            if signal & (kernel.REFUTED | kernel.FULL):
                return signal
            starting = bool(signal)
            episodes += starting
        return 0
