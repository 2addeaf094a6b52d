"""A language and compiler for reinforcement learning with reward machines."""

from rmlang.diagnostics import RmlangError
lazy from rmlang.compiler.formulas.standalone import ltl, regex
lazy from rmlang.experiment.adopting import convert, from_gymnasium
lazy from rmlang.experiment.checking import check
lazy from rmlang.experiment.exporting import RewardMachineWrapper, state_numbers, to_gymnasium
lazy from rmlang.experiment.inferring import infer
lazy from rmlang.experiment.loading import load, loads
lazy from rmlang.experiment.running import run
lazy from rmlang.experiment.stored import open_run
lazy from rmlang.experiment.tracing import trace, walk

__version__ = "0.1.0"
__all__ = [
    "RewardMachineWrapper",
    "RmlangError",
    "check",
    "convert",
    "from_gymnasium",
    "infer",
    "load",
    "loads",
    "ltl",
    "open_run",
    "regex",
    "run",
    "state_numbers",
    "to_gymnasium",
    "trace",
    "walk",
]
