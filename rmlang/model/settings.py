"""The settings of a `learn` block: their values, and which values each may have."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple, NoReturn

from rmlang import limits
from rmlang.diagnostics import Span, error

OWN_REWARDS = "environment"
"""The task that stands for a Gymnasium environment's own rewards."""
OWN_INFERENCE = "default"
"""The value of `inference` that stands for rmlang's own."""


class Settings(SimpleNamespace):
    """`vars(settings)` holds those that the algorithm takes. Any other below reads as its default.

    None means that the algorithm chooses, from what it sees.
    """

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
    noise: float | None = 0.0
    """The full width of the reward noise. An algorithm that takes it has None by default."""
    advice: tuple[str, ...] = ()
    max_states: int | None = None
    prove: bool = False
    """Insist on a proof that each hypothesis is minimal, whatever it costs."""
    inference: str = OWN_INFERENCE
    paper: bool = False
    """Run the algorithm as published."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(vars(self).items()))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("settings are frozen")


class Bounds(NamedTuple):
    wording: str = "a number"
    low: float = -math.inf
    high: float = math.inf
    excludes_low: bool = False

    def check(self, name: str, value: float, span: Span | None) -> None:
        if not self.low <= value <= self.high or (self.excludes_low and value == self.low):
            raise error(f"`{name}` must be {self.wording}, not {value:.12g}", span)


COUNT, SHARE = Bounds("at least 1", 1), Bounds("between 0 and 1", 0, 1)

type Kind = Literal["number", "whole", "truth", "word", "any", "advice", "inference"]


@dataclass(frozen=True)
class Setting:
    """What one setting of an algorithm may be."""

    kind: Kind
    default: Any = None
    bounds: Bounds = Bounds()  # noqa: RUF009 (immutable)
    choices: tuple[Any, ...] = ()
    """If there are any, the only values."""
    keeps_whole: bool = False
    """Whether a number that is whole is an `int`."""
    is_list: bool = False
    may_be_none: bool = False
    if_missing: str | None = None
    """For a setting without a default: what to tell the user who left it out."""


def _standard(**kinds: Setting) -> frozendict[str, Setting]:
    return frozendict(
        {name: replace(one, default=getattr(Settings, name)) for name, one in kinds.items()}
    )


STANDARD = _standard(
    steps=Setting("whole", bounds=COUNT),
    seeds=Setting("whole", bounds=COUNT),
    tolerance=Setting("number", bounds=SHARE),
    epsilon=Setting("number", bounds=SHARE),
    rate=Setting("number", bounds=Bounds("above 0 and at most 1", 0, 1, excludes_low=True)),
    initial=Setting("number"),
    memory=Setting("word", choices=("machine", "labels", "none")),
    plan=Setting("truth"),
    shaping=Setting("truth"),
    causes=Setting("truth"),
    noise=Setting("number", bounds=Bounds("at least 0", 0)),
    advice=Setting("advice"),
    max_states=Setting("whole", bounds=COUNT),
    prove=Setting("truth"),
    inference=Setting("inference"),
    paper=Setting("truth"),
)
STANDARD |= {"noise": replace(STANDARD["noise"], default=None)}
"""The settings of the built-in algorithms."""

ENVIRONMENT = frozendict(
    discount=Setting(
        "number", bounds=Bounds(f"above 0 and at most {limits.DISCOUNT}", 0, limits.DISCOUNT, True)
    ),
    horizon=Setting("whole", bounds=COUNT),
)
"""The numbers that every environment has."""


def standard(*names: str, **special: Setting) -> frozendict[str, Setting]:
    """An algorithm's settings: those that all take, these standard ones, and others."""
    taken = {"steps", "seeds", "tolerance", *names, *special}
    return frozendict({name: one for name, one in STANDARD.items() if name in taken} | special)


def changed_settings(settings: Settings, taken: Mapping[str, Setting]) -> tuple[str, ...]:
    return tuple(name for name, value in vars(settings).items() if value != taken[name].default)
