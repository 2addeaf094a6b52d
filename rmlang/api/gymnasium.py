"""Gymnasium environments in, and specs out as environments."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from rmlang.api.load import SpecOrPath, as_spec, by_name
from rmlang.compiler.semantics.settings import swept_value
from rmlang.diagnostics import Source, error
from rmlang.experiment.variants import compiled
from rmlang.files.text import read_text
from rmlang.gym import stepped, wrapper
from rmlang.gym.export import SpecEnv, exported
from rmlang.gym.labelling import Env, Labelling
from rmlang.gym.making import register
from rmlang.model.external import EnvironmentObject
from rmlang.model.machine import RewardMachine
from rmlang.model.settings import ENVIRONMENT
from rmlang.model.spec import Spec


def from_gymnasium(
    env: Env | Callable[[], Env],
    label: Labelling | None,
    spec: str | os.PathLike[str],
    *,
    discount: float | None = None,
    horizon: int | None = None,
    set: Mapping[str, object] | None = None,
) -> Spec:
    """Compile `spec` (a `.rm` file's path, or the text of one) with `env` as its environment.

    `env` is an environment, which is copied and never stepped, or a function that makes one.
    `label` gives a step's labels, which the spec lists by name; or it is None, and the spec
    defines them as it would for `environment gymnasium`.
    """
    if not isinstance(spec, str | os.PathLike):
        raise error(f"expected a spec's text or path, not {type(spec).__name__}")
    text = os.fspath(spec)
    is_path = not isinstance(spec, str) or ("\n" not in text and text.endswith(".rm"))
    source = Source(text, read_text(text)) if is_path else Source("<string>", text)
    numbers = {
        name: None if value is None else swept_value(name, ENVIRONMENT[name], value)
        for name, value in (("discount", discount), ("horizon", horizon))
    }
    handed = EnvironmentObject(register(env, label), **numbers, has_labelling_function=bool(label))
    return compiled(source, by_name(set, "set"), handed)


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
