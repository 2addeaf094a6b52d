"""A language and compiler for reinforcement learning with reward machines."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rmlang.diagnostics import RmlangError as RmlangError

if TYPE_CHECKING:
    from rmlang.analysis.checks import check as check
    from rmlang.compiler.standalone import ltl as ltl
    from rmlang.compiler.standalone import regex as regex
    from rmlang.experiment.loading import load as load
    from rmlang.experiment.loading import loads as loads
    from rmlang.experiment.tracing import trace as trace
    from rmlang.experiment.tracing import walk as walk

__version__ = "0.1.0"

# Each name is imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "check": "analysis.checks",
    "trace": "experiment.tracing",
    "walk": "experiment.tracing",
    "load": "experiment.loading",
    "loads": "experiment.loading",
    "ltl": "compiler.standalone",
    "regex": "compiler.standalone",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rmlang' has no attribute '{name}'")
    return getattr(import_module(f"rmlang.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return ["RmlangError", *_HOMES]
