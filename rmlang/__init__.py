"""A language and compiler for reinforcement learning with reward machines."""

from rmlang.api.display import install_views
from rmlang.diagnostics import RmlangError
from rmlang.version import VERSION
lazy from rmlang.api.check import check
lazy from rmlang.api.convert import convert
lazy from rmlang.api.gymnasium import (
    RewardMachineWrapper,
    from_gymnasium,
    state_numbers,
    to_gymnasium,
)
lazy from rmlang.api.infer import infer
lazy from rmlang.api.load import load, loads
lazy from rmlang.api.plugins import algorithm, inference
lazy from rmlang.api.run import open_run, run
lazy from rmlang.api.trace import trace, walk
lazy from rmlang.api.value import value
lazy from rmlang.compiler.formulas.standalone import ltl, regex
lazy from rmlang.learning.plugins.problem import Problem
lazy from rmlang.model.machine import RewardMachine

install_views()

__version__ = VERSION
__all__ = [
    "Problem",
    "RewardMachine",
    "RewardMachineWrapper",
    "RmlangError",
    "algorithm",
    "check",
    "convert",
    "from_gymnasium",
    "infer",
    "inference",
    "load",
    "loads",
    "ltl",
    "open_run",
    "regex",
    "run",
    "state_numbers",
    "to_gymnasium",
    "trace",
    "value",
    "walk",
]
