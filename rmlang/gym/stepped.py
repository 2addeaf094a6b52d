"""A Gymnasium environment and its task, as a world that the learner steps."""

import copy
import itertools
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np

from rmlang import limits
from rmlang.diagnostics import error
from rmlang.faults import fault
from rmlang.gym.making import Made, make
from rmlang.gym.numbers import own_reward
from rmlang.gym.old_api import checked_reset, refuse_old_step
from rmlang.gym.spaces import Observations, actions_of
from rmlang.model.alphabet import Letter
from rmlang.model.external import GymDeclaration
from rmlang.model.machine import RewardMachine
from rmlang.model.policy import whole_number
from rmlang.model.sample import End
from rmlang.model.settings import OWN_REWARDS
from rmlang.model.simulation import Task
from rmlang.model.spec import Spec
from rmlang.model.world import UNMET, SteppedWorld

_NONE, _MACHINE, _WORLD = End.NONE, End.MACHINE, End.WORLD


def worlds_for(
    spec: Spec, task_names: Sequence[str], seed: int
) -> tuple[SteppedWorld, list[SteppedWorld]]:
    """The world to train in, and a world for each task in which to try a policy."""
    declaration = spec.gymnasium
    assert declaration
    tasks = [None if name == OWN_REWARDS else spec.machines[name] for name in task_names]
    first, *seeds = np.random.SeedSequence([seed, 1]).generate_state(len(tasks) + 1).tolist()
    made = make(declaration)
    places = _Places(Observations(made.env, declaration))
    return _World(declaration, made, places, tasks, first, trains=True), [
        _World(declaration, make(declaration), places, [task], own, trains=False)
        for task, own in zip(tasks, seeds, strict=True)
    ]


def state_numbers(spec: Spec) -> Callable[[Any], int]:
    """The function from an observation to the state that the spec's policies know it as."""
    if not (declaration := spec.gymnasium):
        raise error(f"{spec.source.name} has no Gymnasium environment")
    if spec.mdp:
        observed = spec.mdp.variables["observation"].values.tolist()
        states = {observation: state for state, observation in enumerate(observed)}

        def state_of(observation: Any) -> int:
            if (number := whole_number(observation)) is None:
                raise error(f"{observation!r:.80} is not an observation of {declaration.name}")
            return states.get(number, UNMET)

        return state_of
    with make(declaration).env as env:
        observations = Observations(env, declaration)
    if observations.count > limits.NUMBERED_OBSERVATIONS:
        raise error(
            f"{declaration.name} has more than {limits.NUMBERED_OBSERVATIONS:,} possible "
            "observations, so each run numbers them as it meets them",
            help="declare a tighter observation space",
        )
    return observations.number


@dataclass(eq=False, slots=True)
class _Place:
    observation: Any
    state: int
    letters: dict[tuple[int, _Place], tuple[Any, Letter]] = field(default_factory=dict)
    """For each action and next place, the last reward seen and the letter that came with it."""


class _Places(dict[Hashable, _Place]):
    """The observations that any of a run's worlds has given."""

    def __init__(self, observations: Observations) -> None:
        self.observations = observations
        self._is_small = observations.count <= limits.NUMBERED_OBSERVATIONS
        self.count = observations.count if self._is_small else None
        self._numbers = itertools.count()

    def enter(self, observation: Any, trains: bool) -> _Place:
        """In a large space, only training gives out numbers: trials must not affect it."""
        try:
            key = self.observations.key(observation)
            place = self.get(key)
        except TypeError, ValueError, LookupError, OverflowError:
            raise self.observations.outside(observation) from None
        if place is None:
            number = self.observations.number(observation)
            # An environment may hand out the same array again, changed.
            place = _Place(copy.deepcopy(observation), number if self._is_small else UNMET)
            self[key] = place
        if trains and place.state == UNMET:
            place.state = next(self._numbers)
        return place


class _World:
    """With several tasks, episodes take turns. None stands for the environment's own rewards."""

    def __init__(
        self,
        declaration: GymDeclaration,
        made: Made,
        places: _Places,
        tasks: Sequence[RewardMachine | None],
        seed: int,
        trains: bool,
    ) -> None:
        self._env, self.horizon, self._labeller, self._uses_info, _ = made
        self._actions = tuple(actions_of(self._env, declaration))
        self.actions, self.first_action = len(self._actions), self._actions[0]
        self.states, self.labels = places.count, declaration.labels
        self.discount, self.truncated = declaration.discount, False
        self._declaration = declaration
        self._places, self._key, self._trains = places, places.observations.key, trains
        random = Random(seed)
        self._turns = itertools.cycle([Task(task, random) if task else None for task in tasks])
        self._seed: int | None = seed
        self._went_on: set[tuple[_Place, int, _Place]] = set()

    def reset(self) -> int:
        try:
            observation, _ = checked_reset(self._env, seed=self._seed)
        except Exception as failure:
            what = f"{self._declaration.name} failed to reset"
            raise fault(what, failure, self._declaration.span) from failure
        self._seed, self.truncated = None, False
        self._task = next(self._turns)
        if self._task:
            self._task.state = 0
        self._place = self._places.enter(observation, self._trains)
        return self._place.state

    def step(self, action: int, /) -> tuple[int, Letter, float, End]:
        before, action = self._place, self._actions[action]
        try:
            observation, reward, terminated, self.truncated, info = self._env.step(action)
            reward = reward if type(reward) is float else own_reward(reward)
        except Exception as failure:
            refuse_old_step(failure)
            what = f"{self._declaration.name} failed on action {action} at {before.observation!r}"
            raise fault(what, failure, self._declaration.span) from failure

        try:
            after = self._places[self._key(observation)]
        except TypeError, ValueError, LookupError, OverflowError:
            after = self._places.enter(observation, self._trains)
        if after.state == UNMET:
            self._places.enter(observation, self._trains)
        self._place = after

        known = before.letters.get((action, after))
        if type(reward) is not float:
            letter = self._label_without_number(before, action, after, reward, info)
        elif known and known[0] == reward:
            letter = known[1]
        else:
            letter = self._label(before, action, after, reward, info)

        if self._task is not None:
            reward, end = self._task.step(letter, terminated)
            return after.state, letter, reward, end
        if not terminated:
            self._went_on.add((before, action, after))
            return after.state, letter, reward, _NONE
        # A step that has also been survived ends the episode only because of the history.
        end = _MACHINE if (before, action, after) in self._went_on else _WORLD
        return after.state, letter, reward, end

    def _label_without_number(
        self, before: _Place, action: int, after: _Place, reward: Any, info: Any
    ) -> Letter:
        if self._task is None:
            raise error(
                f"`task = {OWN_REWARDS}` needs rewards that are numbers,"
                f" and {self._declaration.name} gave {reward!r:.60}",
                self._declaration.span,
                "make each one number with a wrapper, or give the spec a machine as its task",
            )
        return self._labeller(before.observation, action, after.observation, reward, info)

    def _label(
        self, before: _Place, action: int, after: _Place, reward: float, info: Any
    ) -> Letter:
        declaration = self._declaration
        if not math.isfinite(reward):
            raise error(f"{declaration.name} gave a reward of {reward}", declaration.span)
        letter = self._labeller(before.observation, action, after.observation, reward, info)
        if not self._uses_info:
            before.letters[action, after] = reward, letter
        return letter
