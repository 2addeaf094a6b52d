"""How a planning learner divides its steps."""

from collections.abc import Callable, Mapping

from rmlang.learning.engine.loop import Loop

type Activity = Callable[[int], None]
"""Spends about that many steps."""

EARNING_SHARE = 3
"""The weight of following the best plan. The other activities' are set beside it."""
REPLAN_GROWTH = 1.1
"""A plan is made anew when the steps have grown by this factor, so plans cost little in all."""


class Turns:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._owed: dict[Activity, float] = {}

    def take(self, shares: Mapping[Activity, float]) -> None:
        """Give a turn to the activity that is furthest behind its share of the steps."""
        owed = self._owed = {activity: self._owed.get(activity, 0.0) for activity in shares}
        activity, before = max(owed, key=owed.__getitem__), self._loop.steps
        activity(50 + before // 20)
        spent = self._loop.steps - before
        owed[activity] -= spent
        for other, share in shares.items():
            owed[other] += spent * share / sum(shares.values())
