"""From an algorithm's name to its strategy."""

from __future__ import annotations

from collections.abc import Sequence

from rmlang.learning.loop import Loop
from rmlang.learning.strategy import Strategy
from rmlang.model.advice import Advice
from rmlang.model.machine import RewardMachine


def strategy_for(
    algorithm: str, loop: Loop, given: Sequence[RewardMachine], advice: Sequence[Advice]
) -> Strategy:
    """`given` holds the machines that the algorithm may see. Only one module is imported."""
    if algorithm == "qrm":
        from rmlang.learning.qrm import Qrm

        return Qrm(loop, given)
    if algorithm == "qlearning":
        from rmlang.learning.qlearning import QLearning

        return QLearning(loop, given[0] if given else None)
    if algorithm == "active":
        from rmlang.learning.active import Active

        return Active(loop, advice)
    if algorithm == "averaging":
        from rmlang.learning.averaging import Averaging

        return Averaging(loop)
    if loop.settings.paper:
        from rmlang.learning.published import Published

        return Published(loop, advice)
    from rmlang.learning.replanning import Replanning

    return Replanning(loop, advice)
