"""A spec's machine, put on any Gymnasium environment."""

import contextlib
import copy
import itertools
from random import Random
from typing import Any, NamedTuple

import gymnasium
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from rmlang import limits
from rmlang.diagnostics import RmlangError, did_you_mean, error
from rmlang.gym.faults import checked_reset, refuse_old_step
from rmlang.gym.labelling import Env, Labelling, PythonLabeller
from rmlang.gym.making import labeller_on, require_environment
from rmlang.gym.numbers import own_reward
from rmlang.gym.tasks import Moves, draw
from rmlang.model.external import Labeller
from rmlang.model.machine import RewardMachine
from rmlang.model.spec import Spec

_STEPS_TRIED = 32_768
"""States times letters, in the search for all the states of a machine."""


class Experience(NamedTuple):
    """What a step would have been, had the machine been in some state."""

    observation: dict[str, Any]
    action: Any
    reward: float
    """The mean, where the machine pays a distribution."""
    next_observation: dict[str, Any]
    terminated: bool


class RewardMachineWrapper(gymnasium.Wrapper[dict[str, Any], Any, Any, Any], RecordConstructorArgs):
    """Pays the machine's rewards in place of the environment's, and shows the machine's state.

    An observation is `{"world": the environment's own, "machine": a state's number}`. A `Dict`
    observation gets the key `machine` beside its own, since few libraries take nested ones.
    `label` may be left out where the spec has a Gymnasium environment, whose labels then serve.
    """

    def __init__(
        self,
        env: Env,
        spec: Spec,
        label: Labelling | None = None,
        *,
        task: str | None = None,
        counterfactuals: bool = False,
    ) -> None:
        RecordConstructorArgs.__init__(
            self,
            spec=spec,
            label=label,
            task=task,
            counterfactuals=counterfactuals,
            _disable_deepcopy=True,
        )
        require_environment(env)
        super().__init__(env)
        self._labeller = self._labeller_for(spec, label)
        self.machine = self._machine_for(spec, task)
        self._moves, self._counterfactuals = Moves(self.machine), counterfactuals
        self._live = [state for state, final in enumerate(self.machine.final) if not final]
        self._random = Random()
        self._state: int | None = None
        own = env.observation_space
        self._is_dict = isinstance(own, spaces.Dict) and "machine" not in own.spaces
        parts = (
            dict(own.spaces) if isinstance(own, spaces.Dict) and self._is_dict else {"world": own}
        )
        parts["machine"] = spaces.Discrete(len(self.machine.states))
        self.observation_space = spaces.Dict(parts)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        observation, info = checked_reset(self.env, seed=seed, options=options)
        if seed is not None:
            self._random.seed(seed)
        self._before, self._state = copy.deepcopy(observation), 0
        return self._joined(observation, 0), {**info, "machine_state": self.machine.states[0]}

    def step(self, action: Any) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        if self._state is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        try:
            observation, reward, ended, truncated, info = self.env.step(action)
        except ValueError as failure:
            refuse_old_step(failure)
            raise
        # An environment may hand out the same array again, changed.
        before, self._before = self._before, copy.deepcopy(observation)
        own = own_reward(reward)
        letter = self._labeller(before, action, observation, own, info)
        moves = self._moves[letter]
        if len(moves) > len(self.machine.states):
            raise error(
                f"machine `{self.machine.name}` has states that only a step with as many as "
                f"{len(letter)} labels reaches, so the observation space has no room for them",
                self.machine.span,
            )
        self._state, paid, finished = moves[self._state]
        info = {
            **info,
            "labels": letter,
            "machine_state": self.machine.states[self._state],
            "environment_reward": own,
        }
        if self._counterfactuals:
            info["counterfactuals"] = [
                Experience(
                    self._joined(before, state),
                    action,
                    moves[state].reward.mean,
                    self._joined(self._before, moves[state].target),
                    bool(ended or moves[state].ends),
                )
                for state in self._live
            ]
        terminated = bool(ended or finished)
        joined, reward = self._joined(observation, self._state), draw(paid, self._random)
        return joined, reward, terminated, bool(truncated) and not terminated, info

    def _joined(self, observation: Any, state: int) -> dict[str, Any]:
        if self._is_dict:
            return {**observation, "machine": state}
        return {"world": observation, "machine": state}

    def _labeller_for(self, spec: Spec, label: Labelling | None) -> Labeller:
        if label:
            return PythonLabeller(label, spec.labels, self.env)
        if spec.gymnasium:
            return labeller_on(self.env, spec.gymnasium)[0]
        raise error(
            f"the labels of {spec.source.name} do not speak of a Gymnasium environment",
            help="pass a labelling function, such as `lambda observation: {...}`",
        )

    def _machine_for(self, spec: Spec, task: str | None) -> RewardMachine:
        return _with_every_state(chosen_machine(spec, task), [*spec.labels])


def chosen_machine(spec: Spec, task: str | None) -> RewardMachine:
    names = ", ".join(spec.machines)
    if not spec.machines:
        raise error(f"{spec.source.name} has no machine")
    if task is None and len(spec.machines) > 1:
        raise error(f"{spec.source.name} has several machines", help=f"pass task= one of {names}")
    if task is not None and task not in spec.machines:
        hint = did_you_mean(str(task), spec.machines) or f"its machines are {names}"
        raise error(f"{spec.source.name} has no machine `{task}`", help=hint)
    return spec.machines[task or next(iter(spec.machines))]


def _with_every_state(machine: RewardMachine, labels: list[str]) -> RewardMachine:
    """The observation space is fixed before any letter comes, so look for the states that other
    letters than the table's would reach: all letters, or the smallest where there are too many."""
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
