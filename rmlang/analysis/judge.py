"""What a run asks of whoever scores it. No answer goes back to the learner."""

from collections.abc import Sequence
from typing import Protocol

from rmlang.model.python_policy import AnyPolicy
from rmlang.model.results import Learned
from rmlang.model.settings import Settings


class Judge(Protocol):
    @property
    def optimum(self) -> float | None:
        """None where the world has no model."""

    def point(self, policy: AnyPolicy, step: int, settings: Settings) -> float | None:
        """The policy's value for the curve, or None if it is too soon for another."""

    def final_estimate(self, policy: AnyPolicy, steps: int) -> tuple[float, float | None]:
        """The value after a run of `steps` and, unless that is exact, its standard error."""

    def solved_at(self, curve: Sequence[tuple[int, float]], tolerance: float) -> int | None:
        """The first step of the curve from which every value is near enough to the optimum."""

    def compare(self, learned: Learned, noise: float | None) -> Learned:
        """With a verdict on its equivalence. `noise` is the width that the learner was told."""

    def route(self, policy: AnyPolicy) -> tuple[int, ...]:
        """On a grid, the states passed when each step has its likeliest outcome."""
