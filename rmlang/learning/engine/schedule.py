"""When a run stops to be evaluated, and when it is over."""

from collections.abc import Callable

_LEAST_GAP, _GAP_DIVISOR = 100, 20
"""Evaluations lie 100 steps or a twentieth apart, whichever is more."""


class OutOfSteps(BaseException):
    """The run has taken all its steps. Like an interrupt, it passes a user's `except Exception`."""


class Schedule:
    def __init__(self, steps: int) -> None:
        self.on_checkpoint: Callable[[], None] = lambda: None
        self.on_progress: Callable[[int], None] = lambda steps: None
        self._steps, self._checkpoint = steps, 0

    def next_stop(self, steps: int) -> int:
        """Do what is due before one more step is taken. Returns when to ask again."""
        if steps >= self._steps:
            raise OutOfSteps
        if steps >= self._checkpoint:
            self.on_checkpoint()
            self._checkpoint += max(_LEAST_GAP, self._checkpoint // _GAP_DIVISOR)
        return min(self._checkpoint, self._steps)
