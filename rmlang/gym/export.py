"""Any spec as a Gymnasium environment: its world times one of its machines."""

import functools
from dataclasses import replace
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import TimeLimit

from rmlang.diagnostics import error
from rmlang.gym.making import make
from rmlang.gym.numbers import with_floats
from rmlang.gym.spaces import actions_of
from rmlang.gym.wrapper import RewardMachineWrapper
from rmlang.model.alphabet import format_letter
from rmlang.model.external import Labeller
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.policy import whole_number
from rmlang.model.simulation import Outcomes
from rmlang.model.spec import Spec
from rmlang.views.worlds.text import world_text


def exported(
    spec: Spec, task: str | None, counterfactuals: bool, render_mode: str | None
) -> SpecEnv:
    env = SpecEnv(spec, task, counterfactuals, render_mode)
    # With this, `gymnasium.make(env.spec)` and `make_vec` make more of the same.
    again = functools.partial(SpecEnv, spec, task, counterfactuals)
    env.spec = EnvSpec("rmlang/Spec-v0", again, kwargs={"render_mode": render_mode})
    return env


class SpecEnv(gymnasium.Env[dict[str, Any], Any]):
    """No wrapper, so that `unwrapped` does not strip the task off."""

    metadata = {"render_modes": ["ansi", "human"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self, spec: Spec, task: str | None, counterfactuals: bool, render_mode: str | None = None
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise error(f"there is no render mode `{render_mode}`", help="use `ansi` or `human`")
        wrapper = RewardMachineWrapper
        self._names: tuple[str, ...] = ()
        if spec.gymnasium:
            world, self.horizon, *_ = make(spec.gymnasium)
            self.discount = spec.gymnasium.discount
            self._actions = actions_of(world, spec.gymnasium)
        elif spec.mdp:
            world, wrapper = _TableWorld(spec.mdp), _OnTables
            self.horizon, self.discount = spec.mdp.horizon, spec.mdp.discount
            self._actions, self._names = range(len(spec.mdp.actions)), spec.mdp.actions
        else:
            raise error(
                f"{spec.source.name} has no environment",
                help="put its machine on one of yours with rmlang.RewardMachineWrapper",
            )
        if render_mode and "ansi" in world.metadata.get("render_modes", ()):
            world.unwrapped.render_mode = "ansi"
        limited = TimeLimit(world, self.horizon)
        self._product = wrapper(limited, spec, task=task, counterfactuals=counterfactuals)
        self.machine, self.render_mode = self._product.machine, render_mode
        self.observation_space = self._product.observation_space
        self.action_space = self._product.action_space
        self._last: tuple[dict[str, Any], dict[str, Any]] | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        super().reset(seed=seed)
        observation, info = self._product.reset(seed=seed, options=options)
        self._show(observation, info)
        return observation, with_floats(info)

    def step(self, action: Any) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        if (number := whole_number(action)) is None or number not in self._actions:
            names = f", for {', '.join(self._names)}" if self._names else ""
            hint = f"they are the whole numbers {self._actions[0]} to {self._actions[-1]}{names}"
            raise error(f"there is no action {action!r:.80}", help=hint)
        observation, reward, terminated, truncated, info = self._product.step(number)
        self._show(observation, info)
        return observation, reward, terminated, truncated, with_floats(info)

    def render(self) -> Any:
        if not self.render_mode:
            return None
        if not self._last:
            raise gymnasium.error.ResetNeeded("call reset() before render()")
        (observation, info), world = self._last, self._product.env
        picture = world.render() if world.render_mode == "ansi" else observation
        labels = f", after {format_letter(info['labels'])}" if "labels" in info else ""
        text = f"{str(picture).rstrip()}\n{self.machine.name}: {info['machine_state']}{labels}\n"
        if self.render_mode == "ansi":
            return text
        print(text)
        return None

    def close(self) -> None:
        self._product.close()

    def _show(self, observation: dict[str, Any], info: dict[str, Any]) -> None:
        self._last = observation, info
        if self.render_mode == "human":
            self.render()


class _TableWorld(gymnasium.Env[Any, Any]):
    """Samples a world's tables. It pays nothing, and gives each step's labels in `info`."""

    metadata = {"render_modes": ["ansi"]}  # noqa: RUF012

    def __init__(self, mdp: Mdp) -> None:
        self._mdp, self._outcomes = mdp, Outcomes(mdp)
        self.observation_space = gymnasium.spaces.Discrete(mdp.states)
        self.action_space = gymnasium.spaces.Discrete(len(mdp.actions))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._state = self._outcomes.draw_start(self.np_random.random)
        return self._state, {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if not self._outcomes[self._state, action]:
            raise gymnasium.error.ResetNeeded("the episode has ended: call reset()")
        outcome = self._outcomes.draw(self._state, action, self.np_random.random)
        self._state = outcome.after
        return self._state, 0.0, outcome.ends, False, {"labels": outcome.letter}

    def render(self) -> Any:
        mdp, state = self._mdp, self._state
        if not mdp.grid:
            return mdp.describe(state)
        x, y = (int(mdp.variables[axis].values[state]) for axis in "xy")
        rows = [row.replace("@", ".") for row in mdp.grid.rows]
        rows[y] = f"{rows[y][:x]}@{rows[y][x + 1 :]}"
        moved = replace(mdp, grid=replace(mdp.grid, rows=tuple(rows)))
        return f"{world_text(moved).replace('@ = start', '@ = agent')}\n{mdp.describe(state)}"


class _OnTables(RewardMachineWrapper):
    """Here the world gives the letters, and the machine's table already covers them all."""

    def _labeller_for(self, spec: Spec, label: object) -> Labeller:
        return _labels_in_info

    def _machine_for(self, spec: Spec, task: str | None) -> RewardMachine:
        return spec.machine_named(task)


def _labels_in_info(before: Any, action: int, after: Any, reward: float, info: Any, /) -> Any:
    return info["labels"]
