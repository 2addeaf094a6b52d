"""QRM (Toro Icarte et al., 2018): a Q-table for each machine state, all taught by every step.

For each state u, the loop moves Q[u](s, a) toward r(u, ℓ) + γ·max Q[next(u, ℓ)](s′, ·).
"""

import numpy as np

from rmlang.diagnostics import Span, error
from rmlang.learning.algorithms.learner import Q_SETTINGS, LoopLearner
from rmlang.learning.algorithms.registry import Given, Learner, algorithm
from rmlang.model.algorithm import Values, always
from rmlang.model.arrays import Floats
from rmlang.model.settings import standard
lazy from rmlang.learning.algorithms.model_based_qrm import ModelBasedQrm
lazy from rmlang.learning.engine.loop import Loop
lazy from rmlang.learning.engine.stages import Stage
lazy from rmlang.model.payoffs import Payoffs
lazy from rmlang.model.policy import Policy
lazy from rmlang.planning.solver import best_returns

_WITHOUT_PLANNING = ("paper", "rate", "shaping")


def _whether_it_plans(written: Values, swept: Values, span: Span | None) -> Values:
    """A block that tunes Q-learning asks for Q-learning, as does each point of a sweep of
    `shaping`: they must all be one learner."""
    given = {**written, **swept}
    against = [name for name in _WITHOUT_PLANNING if given.get(name)]
    against += ["shaping"] * ("shaping" in swept)
    if against and swept.get("plan"):
        raise error(
            f"cannot sweep `plan` over `true`: `{against[0]}` is for `qrm` without planning",
            help="give the learner that plans a `learn` block of its own",
        )
    if written.get("plan") and (tuned := [one for one in _WITHOUT_PLANNING if written.get(one)]):
        message = f"`{tuned[0]}` is for `qrm` without planning, and `plan = true` is set"
        raise error(message, span, "leave one of them out")
    by_default = not (written.get("paper") or "shaping" in written)
    return {"plan": given.get("plan", by_default) and not against}


@algorithm(
    "qrm",
    standard(*Q_SETTINGS, "plan", "shaping", "causes", "paper"),
    sees_machine=always,
    learns_tasks_together=True,
    implied=_whether_it_plans,
)
def qrm(loop: Loop, given: Given) -> Learner:
    return (ModelBasedQrm if loop.settings.plan else Qrm)(loop, given)


class Qrm(LoopLearner):
    def __init__(self, loop: Loop, given: Given) -> None:
        super().__init__(loop)
        self._tasks = given.played
        self.follow_alphabet(self._tabulate)

    def train(self) -> None:
        self.loop.advance()

    def policies(self) -> list[Policy]:
        return list(map(self.greedy, self._parts, self._firsts, strict=True))

    def _tabulate(self) -> None:
        """The states of all tasks learn side by side, and episodes take turns."""
        loop, epsilon = self.loop, self.settings.epsilon
        self._tasks = [task.over(loop.alphabet) for task in self._tasks]
        self._parts = [Payoffs.of(task) for task in self._tasks]
        memory, self._firsts = Payoffs.side_by_side(self._parts)
        loop.use_memory(memory, np.concatenate([self._initial(part) for part in self._parts]))
        loop.take_turns([Stage(first, epsilon, tracks=True) for first in self._firsts])

    def _initial(self, task: Payoffs) -> Floats:
        if self.settings.shaping and task.reward.any():
            # Shaping by a potential makes the same updates as starting from that potential.
            return best_returns(task, self.loop.discount) + (self.settings.initial or 0.0)
        return np.full(len(task), self.optimism(task))
