"""A language and compiler for reinforcement learning with reward machines."""

from rmlang.api.display import install_views
from rmlang.diagnostics import RmlangError
from rmlang.version import VERSION
lazy from rmlang.api.check import check
lazy from rmlang.api.gymnasium import RewardMachineWrapper, state_numbers, to_gymnasium
lazy from rmlang.api.infer import infer
lazy from rmlang.api.trace import trace, walk
lazy from rmlang.compiler.formulas.standalone import ltl, regex
lazy from rmlang.experiment.adopting import convert, from_gymnasium
lazy from rmlang.experiment.loading import load, loads
lazy from rmlang.experiment.resume import open_run
lazy from rmlang.experiment.run import run

install_views()

__version__ = VERSION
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
