"""What inference answers."""

from dataclasses import dataclass

from rmlang.model.machine import RewardMachine


@dataclass(frozen=True, eq=False)
class Fit:
    """A machine over the sample's alphabet that explains the episodes.

    Its states that are not final come first, then at most one final state. Each reward is a
    constant: the mean of all that the sample paid there, and 0 where it paid nothing yet.
    """

    machine: RewardMachine
    minimal: bool
    """Whether a solver proved that no smaller machine fits, given `assumes`."""
    assumes: tuple[str, ...] = ()
    dropped: tuple[Refutation, ...] = ()
    """The advice that this sample made inference give up."""
    misfits: int = 0
    """How many steps it does not explain."""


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
