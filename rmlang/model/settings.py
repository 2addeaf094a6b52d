"""The settings of a `learn` block, and which algorithm takes which."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from rmlang.diagnostics import Span


@dataclass(frozen=True)
class Settings:
    """None means that the algorithm chooses, from what it sees."""

    steps: int = 1_000_000
    seeds: int = 1
    tolerance: float = 0.03
    """How far below the optimum still counts as solved, as a share."""
    epsilon: float = 0.1
    """The chance of a random action."""
    rate: float | None = None
    """A constant learning rate."""
    initial: float | None = None
    """The first Q-value."""
    memory: Literal["machine", "labels", "none"] = "machine"
    plan: bool = True
    """Whether `qrm` plans on the counts of its steps."""
    shaping: bool = False
    causes: bool | None = None
    """None uses the causes where the environment has a model to verify them against."""
    noise: float = 0.0
    """The full width of the reward noise."""
    advice: tuple[str, ...] = ()
    max_states: int | None = None
    prove: bool = False
    """Insist on a proof that each hypothesis is minimal, whatever it costs."""
    paper: bool = False
    """Run the algorithm as published."""


_COMMON = frozenset({"steps", "seeds", "tolerance", "epsilon", "rate", "initial"})
_HIDDEN = _COMMON | {"max_states", "prove"}

SETTINGS_OF: Mapping[str, frozenset[str]] = frozendict(
    {
        "qlearning": _COMMON | {"memory", "causes", "paper"},
        "qrm": _COMMON | {"plan", "shaping", "causes", "paper"},
        "jirp": _HIDDEN | {"paper"},
        "srmi": _HIDDEN | {"noise", "paper"},
        "advisorl": _HIDDEN | {"noise", "advice", "paper"},
        "averaging": _HIDDEN | {"noise", "paper"},
        "active": _HIDDEN | {"noise", "advice"},
    }
)
"""Every algorithm takes `task` too."""

GIVEN_THE_MACHINE = frozenset({"qlearning", "qrm"})
WITHOUT_PLANNING = ("paper", "rate", "shaping")
"""The settings with which `qrm` does not plan."""
NEEDS_NOISE = frozenset({"srmi", "averaging"})
OWN_REWARDS = "environment"
"""The task that stands for a Gymnasium environment's own rewards."""


@dataclass(frozen=True)
class Learn:
    """One experiment, with `defaults` applied and its tasks and advice resolved to names."""

    name: str
    algorithm: str
    tasks: tuple[str, ...]
    settings: Settings
    span: Span | None = None
