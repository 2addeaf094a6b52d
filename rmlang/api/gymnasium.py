"""A spec, or the file of one, on its way out to Gymnasium."""

from collections.abc import Callable
from typing import Any

from rmlang.diagnostics import error
from rmlang.experiment.loading import SpecOrPath, as_spec
from rmlang.gym import stepped, wrapper
from rmlang.gym.export import SpecEnv, exported
from rmlang.gym.labelling import Env, Labelling
from rmlang.model.machine import RewardMachine


def to_gymnasium(
    spec: SpecOrPath,
    task: str | None = None,
    *,
    counterfactuals: bool = False,
    render_mode: str | None = None,
) -> SpecEnv:
    """The spec as an environment, whose observations and `info` are `RewardMachineWrapper`'s.

    An episode is terminated by the machine or the world, and truncated at the horizon.
    """
    return exported(as_spec(spec), task, counterfactuals, render_mode)


def state_numbers(spec: SpecOrPath) -> Callable[[Any], int]:
    """The function from an observation to the state that the spec's policies know it as."""
    return stepped.state_numbers(as_spec(spec))


class RewardMachineWrapper(wrapper.RewardMachineWrapper):
    __doc__ = wrapper.RewardMachineWrapper.__doc__

    def __init__(
        self,
        env: Env,
        spec: SpecOrPath,
        label: Labelling | None = None,
        *,
        task: str | None = None,
        counterfactuals: bool = False,
    ) -> None:
        if isinstance(spec, RewardMachine):
            hint = f'pass the spec itself, and choose the machine with task="{spec.name}"'
            raise error("expected a spec, not one of its machines", help=hint)
        super().__init__(env, as_spec(spec), label, task=task, counterfactuals=counterfactuals)
