"""From an algorithm's name to its strategy."""

from collections.abc import Sequence

from rmlang.learning.algorithms.learner import Strategy
from rmlang.learning.engine.loop import Loop
from rmlang.model.advice import Advice
from rmlang.model.machine import RewardMachine
lazy from rmlang.learning.algorithms.active import Active
lazy from rmlang.learning.algorithms.averaging import Averaging, PublishedAveraging
lazy from rmlang.learning.algorithms.jirp import Published
lazy from rmlang.learning.algorithms.model_based import Replanning
lazy from rmlang.learning.algorithms.model_based_qrm import PlanningQrm
lazy from rmlang.learning.algorithms.qlearning import QLearning
lazy from rmlang.learning.algorithms.qrm import Qrm


def strategy_for(
    algorithm: str, loop: Loop, given: Sequence[RewardMachine], advice: Sequence[Advice]
) -> Strategy:
    """`given` holds the machines that the algorithm may see. Only one module is imported."""
    if algorithm == "qrm":
        plans = loop.settings.plan and not loop.settings.paper
        return (PlanningQrm if plans else Qrm)(loop, given)
    if algorithm == "qlearning":
        return QLearning(loop, given[0] if given else None)
    if algorithm == "active":
        return Active(loop, advice)
    if algorithm == "averaging":
        return (PublishedAveraging if loop.settings.paper else Averaging)(loop)
    if loop.settings.paper:
        return Published(loop, advice)
    return Replanning(loop, advice)
