"""HRM (Toro Icarte et al., 2022): an option for each edge of the machine, and a controller.

Every option learns from every step, by Q-learning toward its own edge. The controller learns, from
the machine's rewards, which option to follow from where it entered a machine state. Each option
takes the nearest way to its edge, so HRM learns fast, and can settle below the optimum.
"""

from collections.abc import Iterator

import numpy as np

from rmlang.learning.algorithms.learner import Q_SETTINGS, LoopLearner
from rmlang.learning.algorithms.registry import Given, algorithm
from rmlang.model.algorithm import always
from rmlang.model.arrays import Bools, Floats, Ints
from rmlang.model.settings import standard
lazy from rmlang.learning.engine.loop import Loop
lazy from rmlang.learning.engine.stages import Stage
lazy from rmlang.model.payoffs import Payoffs
lazy from rmlang.model.policy import Policy
lazy from rmlang.planning.solver import best_returns


@algorithm("hrm", standard(*Q_SETTINGS, "causes", "paper"), sees_machine=always)
class Hrm(LoopLearner):
    """The loop's memory holds the machine's states, which learn nothing, and then the options."""

    def __init__(self, loop: Loop, given: Given) -> None:
        super().__init__(loop)
        (self._machine,) = given.played
        loop.follow([[Stage(0, self.settings.epsilon)]])
        self.follow_alphabet(self._tabulate)

    def train(self) -> None:
        self.loop.advance()

    def policies(self) -> list[Policy]:
        """Memory u has just entered that state. On its first step it commits to an option."""
        loop, size = self.loop, len(self._task)
        values, tries = loop.controller_values()
        following = self._task.next[np.append(np.arange(size), self._owners)]
        following[size:] = np.where(
            self._stays, size + np.arange(len(self._owners))[:, None], following[size:]
        )
        choices = np.tile(np.arange(len(following), dtype=np.int32), (loop.states, 1))
        for state in range(size):
            own = np.flatnonzero(self._owners == state)
            best, entries = own[values[:, own].argmax(axis=1)], tries[:, own].sum(axis=1)
            # Where this state was never entered, do as where it is entered most.
            choices[:, state] = size + np.where(entries > 0, best, best[entries.argmax()])
        actions = loop.q_values().argmax(axis=2).astype(np.int32)
        return [Policy.committing(loop.alphabet, following, actions, choices)]

    def _tabulate(self) -> None:
        loop = self.loop
        self._machine = self._machine.over(loop.alphabet)
        self._task = task = Payoffs.of(self._machine)
        stays = (task.next == np.arange(len(task))[:, None]) & (task.carry > 0)
        owners, goals = zip(*_subgoals(task, stays, loop.discount), strict=True)
        self._owners, self._stays = np.array(owners), stays[list(owners)]
        options = _options(task, self._owners, np.array(goals), self._stays, loop.discount)
        memory, _ = Payoffs.side_by_side([task, options])
        initial: Floats | float | None = self.settings.initial
        if initial is None:
            initial = np.append(np.zeros(len(task)), best_returns(options, loop.discount))
        loop.use_memory(memory, initial)
        loop.learn_only(range(len(task), len(memory)))
        loop.use_controller(self._owners, self.optimism(task))


def _subgoals(task: Payoffs, stays: Bools, discount: float) -> Iterator[tuple[int, Bools]]:
    """Each option's machine state, and the letters that take its edge."""
    bounds = _bounds(task, discount)
    for state, stay in enumerate(stays):
        loops = task.reward[state, stay]
        idle = loops.min(initial=0) / (1 - discount)
        # An edge that can never pay more than staying for ever, such as a fatal one, is no goal.
        worthwhile = ~stay & (bounds[state] > idle)
        edges = np.stack([task.next[state], task.carry[state], task.reward[state]], axis=1)
        for edge in np.unique(edges[worthwhile], axis=0):
            yield state, (edges == edge).all(axis=1)
        if loops.max(initial=0) > 0 or not worthwhile.any():
            yield state, np.zeros_like(stay)  # The option to stay.


def _options(task: Payoffs, owners: Ints, goals: Bools, stays: Bools, discount: float) -> Payoffs:
    """An option is paid the machine's rewards, and ends when the machine leaves its state.

    The paper adds tuned constants, r+ for the option's edge and r− for the others. Here that edge
    pays the most that it could lead to, so that risks on the way keep their true weight.
    """
    reward, bounds = task.reward[owners], _bounds(task, discount)[owners]
    staying = np.max(reward, axis=1, keepdims=True, where=stays, initial=-np.inf) / (1 - discount)
    staying[~stays.any(axis=1)] = 0
    # Where staying pays more, the option must still want to leave.
    prize = staying + np.where(bounds == staying, 1.0, np.abs(bounds - staying))
    reward = np.where(goals, prize, np.where(stays, reward, np.minimum(reward, staying)))
    return Payoffs(np.indices(stays.shape, np.int32)[0], reward, stays.astype(np.float64))


def _bounds(task: Payoffs, discount: float) -> Floats:
    """The most that each transition could lead to, in a world that yielded any label at will."""
    return task.reward + discount * task.carry * best_returns(task, discount)[task.next]
