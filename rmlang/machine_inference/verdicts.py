"""What inference answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rmlang.model.arrays import Floats, Offsets
from rmlang.model.machine import RewardMachine


@dataclass(frozen=True, eq=False)
class Fit:
    """A machine that explains the episodes. Its alphabet may lack the labels that it ignores.

    Each reward is a constant: the mean of what the sample paid there.
    """

    machine: RewardMachine
    minimal: bool
    """Whether it is proved that no smaller machine fits, given `assumes`."""
    assumes: tuple[str, ...] = ()
    dropped: tuple[Refutation, ...] = ()
    """The advice that this sample made inference give up."""
    misfits: int = 0
    """How many steps it does not explain."""
    unexplained: Offsets = field(default_factory=lambda: np.zeros(0, np.int64))
    """Their numbers in the sample."""
    is_noisy: bool = False
    """Whether its rewards are estimates of means."""
    by_chance: bool = False
    """Whether some transition pays one of several exact values."""
    tolerances: Mapping[float, tuple[float, float]] = frozendict()
    """For a mean, the least and the greatest reward to expect, where the noise has no bound."""
    label_errors: tuple[float, float] | None = None
    """About how often a label is missed and imagined, if they are unreliable."""

    def expected(self, means: Floats, noise: float) -> tuple[Floats, Floats]:
        """The least and the greatest reward that each of these transitions may pay."""
        margin = noise + 1e-9 * np.abs(means)
        low, high = means - margin, means + margin
        for mean, (least, most) in () if noise else self.tolerances.items():
            low[means == mean], high[means == mean] = least, most
        return low, high


@dataclass(frozen=True)
class Refutation:
    advice: str
    episode: int | None
    """None where no single step refutes it, but many noisy ones do together."""
    step: int = 0


@dataclass(frozen=True)
class Conflict:
    """Two episodes that have the same labels up to `step` (from 0), and disagree there."""

    episodes: tuple[int, int]
    step: int


@dataclass(frozen=True)
class GaveUp:
    """No machine of up to this many states was found within the budget."""

    states: int
