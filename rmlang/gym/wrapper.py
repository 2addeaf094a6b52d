"""A spec's machine, put on any Gymnasium environment."""

import copy
from random import Random
from typing import Any, NamedTuple

import gymnasium
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from rmlang.diagnostics import error
from rmlang.gym.labelling import Env, Labelling, PythonLabeller
from rmlang.gym.making import labeller_on, require_environment
from rmlang.gym.numbers import own_reward
from rmlang.gym.old_api import checked_reset, refuse_old_step
from rmlang.model.external import Labeller
from rmlang.model.machine import RewardMachine
from rmlang.model.simulation import Task, with_every_state
from rmlang.model.spec import Spec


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
        self._random = Random()
        self._task, self._counterfactuals = Task(self.machine, self._random), counterfactuals
        self._live = [state for state, final in enumerate(self.machine.final) if not final]
        self._has_begun = False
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
        self._before, self._task.state, self._has_begun = copy.deepcopy(observation), 0, True
        return self._joined(observation, 0), {**info, "machine_state": self.machine.states[0]}

    def step(self, action: Any) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        if not self._has_begun:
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
        moves = self._task.moves[letter]
        if len(moves) > len(self.machine.states):
            raise error(
                f"machine `{self.machine.name}` has states that only a step with as many as "
                f"{len(letter)} labels reaches, so the observation space has no room for them",
                self.machine.span,
            )
        reward, end = self._task.step(letter, ended)
        info = {
            **info,
            "labels": letter,
            "machine_state": self.machine.states[self._task.state],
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
        joined = self._joined(observation, self._task.state)
        return joined, reward, bool(end), bool(truncated) and not end, info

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
        return with_every_state(spec.machine_named(task), [*spec.labels])
