"""The engine of an algorithm that steps the world itself, in Python."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
lazy from gymnasium.error import InvalidAction, ResetNeeded

from rmlang.learning.engine import records
from rmlang.learning.engine.schedule import Schedule
from rmlang.model.alphabet import Alphabet
from rmlang.model.python_policy import Step
from rmlang.model.sample import End
from rmlang.model.settings import Settings
from rmlang.model.world import SteppedWorld

_STEPS_BETWEEN_REPORTS = 256
"""Few enough for the progress of a slow learner, and too many to slow a fast one."""
_WORLD = End.WORLD


class Abort(BaseException):
    """Carries a failure that is not the learner's past any `except Exception` in its code."""

    def __init__(self, failure: Exception) -> None:
        self.failure = failure


class PythonLoop:
    """Counts the steps, cuts episodes at the horizon, and stops for evaluations."""

    def __init__(self, world: SteppedWorld, settings: Settings, seed: int) -> None:
        self._world, self.settings, self.seed = world, settings, seed
        self.states, self.actions = world.states, world.actions
        self.discount, self.horizon = world.discount, world.horizon
        self.schedule = Schedule(settings.steps)
        self.steps = self._stop = 0
        self._state: int | None = None
        """None between episodes."""
        self.seen: dict[Step, None] = {}
        """Each different step that was taken, in order."""
        self._log: list[tuple[Any, ...]] | None = None

    @property
    def alphabet(self) -> Alphabet:
        return Alphabet(self._world.labels, ()).extended(step[3] for step in self.seen)

    def reset(self) -> int:
        try:
            self._state = self._world.reset()
        except Exception as failure:
            raise Abort(failure) from None
        self._began = self.steps
        return self._state

    def step(self, given: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if (before := self._state) is None:
            raise ResetNeeded("no episode is under way: call env.reset()")
        try:
            action = operator.index(given)
        except TypeError:
            action = -1
        if not 0 <= action < self.actions:
            last = self.actions - 1
            raise InvalidAction(f"the actions are the whole numbers 0 to {last}, not {given!r:.60}")
        try:
            if self.steps >= self._stop:
                self._pause()
            after, letter, reward, end = self._world.step(action)
        except Exception as failure:
            raise Abort(failure) from None
        self.seen[before, action, after, letter] = None
        if self._log is not None:
            self._log.append(
                (reward, before, action, after, letter, end, self.steps == self._began)
            )
        self.steps += 1
        truncated = not end and (self.steps - self._began >= self.horizon or self._world.truncated)
        self._state = None if end or truncated else after
        info = {"labels": letter, "world_ended": end is _WORLD}
        return after, reward, bool(end), bool(truncated), info

    def record(self, on_steps: Callable[[records.Records], None]) -> None:
        """Log every step, and hand the log over on `flush`."""
        self._log, self._on_steps = [], on_steps

    def flush(self) -> None:
        if self._log:
            number = self.alphabet.number
            rows = [(*row[:4], number[row[4]], *row[5:]) for row in self._log]
            self._log.clear()
            self._on_steps(np.array(rows, records.STEP))

    def _pause(self) -> None:
        self.schedule.on_progress(self.steps)
        self._stop = min(self.schedule.next_stop(self.steps), self.steps + _STEPS_BETWEEN_REPORTS)
