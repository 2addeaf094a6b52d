"""A language and compiler for reinforcement learning with reward machines."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rmlang.diagnostics import RmlangError as RmlangError

if TYPE_CHECKING:
    from rmlang.compiler.formulas.standalone import ltl as ltl
    from rmlang.compiler.formulas.standalone import regex as regex
    from rmlang.experiment.adopting import convert as convert
    from rmlang.experiment.adopting import from_gymnasium as from_gymnasium
    from rmlang.experiment.checking import check as check
    from rmlang.experiment.exporting import RewardMachineWrapper as RewardMachineWrapper
    from rmlang.experiment.exporting import state_numbers as state_numbers
    from rmlang.experiment.exporting import to_gymnasium as to_gymnasium
    from rmlang.experiment.inferring import infer as infer
    from rmlang.experiment.loading import load as load
    from rmlang.experiment.loading import loads as loads
    from rmlang.experiment.running import run as run
    from rmlang.experiment.stored import open_run as open_run
    from rmlang.experiment.tracing import trace as trace
    from rmlang.experiment.tracing import walk as walk

__version__ = "0.1.0"

# Each name is imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "check": "experiment.checking",
    "trace": "experiment.tracing",
    "walk": "experiment.tracing",
    "infer": "experiment.inferring",
    "run": "experiment.running",
    "open_run": "experiment.stored",
    "load": "experiment.loading",
    "loads": "experiment.loading",
    "ltl": "compiler.formulas.standalone",
    "regex": "compiler.formulas.standalone",
    "convert": "experiment.adopting",
    "from_gymnasium": "experiment.adopting",
    "to_gymnasium": "experiment.exporting",
    "RewardMachineWrapper": "experiment.exporting",
    "state_numbers": "experiment.exporting",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rmlang' has no attribute '{name}'")
    return getattr(import_module(f"rmlang.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return ["RmlangError", *_HOMES]
