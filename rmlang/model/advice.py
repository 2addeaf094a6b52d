"""What a user believes: about when rewards occur (advice), and about the world (causes)."""

from dataclasses import dataclass
from typing import Literal

from rmlang.diagnostics import Span
from rmlang.model.arrays import Bools, Floats
from rmlang.model.dfa import Dfa

type Sign = Literal["positive", "negative", "nonzero"]


@dataclass(frozen=True, eq=False)
class Advice:
    """A step's mean reward has this sign only if `dfa` accepts the trace up to that step."""

    name: str
    dfa: Dfa
    sign: Sign = "positive"
    span: Span | None = None

    def covers(self, rewards: Floats, margin: float = 0.0) -> Bools:
        """Which rewards lie more than `margin` past zero, on a side that the advice speaks of."""
        above, below = rewards > margin, rewards < -margin
        return {"positive": above, "negative": below, "nonzero": above | below}[self.sign]


@dataclass(frozen=True, eq=False)
class Cause:
    """One statement `φ => ψ`. Its DFA accepts the prefixes that do not yet break it."""

    text: str
    dfa: Dfa
    span: Span | None = None
