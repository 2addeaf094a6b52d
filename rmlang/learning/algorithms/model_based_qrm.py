"""QRM as it runs by default: it counts where its actions lead, and plans on those counts."""

import math
import operator
from dataclasses import replace
from functools import partial

import numpy as np

from rmlang.learning.algorithms.learner import LoopLearner
from rmlang.learning.algorithms.registry import Given
from rmlang.learning.engine.counts import Counts
from rmlang.learning.engine.loop import Loop
from rmlang.learning.engine.stages import NEVER, Stage
from rmlang.learning.exploration.activities import EARNING_SHARE, REPLAN_GROWTH, Activity, Turns
from rmlang.learning.exploration.earning import Earning
from rmlang.learning.exploration.survey import Survey
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.model.policy import Policy
from rmlang.planning.solver import solve

_DETOURS = 4
"""A survey takes no straight way, so its episodes may be this many times as long as the plan's."""
_SURE, _PATIENT = 0.9, 0.9999
"""A chance of finishing that counts as sure, and the discount at which it is estimated."""


class ModelBasedQrm(LoopLearner):
    def __init__(self, loop: Loop, given: Given) -> None:
        super().__init__(loop)
        tasks = given.played
        self._tasks, self._counts = tasks, Counts(loop, endings_are_sure=True)
        self._survey, self._earnings = Survey(loop, self._counts), [Earning(loop) for _ in tasks]
        self._follow, self._prizes = self._follow_survey, list(map(_prize, tasks))
        loop.foresee_letters()
        self._tabulate()
        loop.on_new_letter = self._catch_up

    def train(self) -> None:
        turns = Turns(self.loop)
        while True:
            shares: dict[Activity, float] = {self._explore: self._survey.share}
            if self._knows_a_reward():
                shares[self._earn] = EARNING_SHARE
            turns.take(shares)
            if self.loop.steps > REPLAN_GROWTH * self._planned_at:
                self._replan()

    def conclude(self) -> None:
        self._replan()

    def policies(self) -> list[Policy]:
        return [earning.policy for earning in self._earnings]

    def _knows_a_reward(self) -> bool:
        values = (earning.value for earning in self._earnings)
        return any(map(operator.gt, values, self._unknown, strict=True))

    def _explore(self, steps: int) -> None:
        self._follow, tries = self._follow_survey, self._survey.tries
        self._survey.replan()
        self._survey.run(steps, self._follow)
        if tries == 1 < self._survey.tries:
            self._replan()

    def _earn(self, steps: int) -> None:
        self._follow = self._follow_plans
        self._follow()
        self.loop.advance(steps)

    def _follow_survey(self) -> None:
        self.loop.learn_only(self._survey.states)
        reaches = (min(reach * self._survey.thoroughness, NEVER) for reach in self._reaches)
        stages = zip(self._survey.stages, reaches, strict=True)
        self.loop.take_turns([stage._replace(steps=reach) for stage, reach in stages])

    def _reach(self, model: Mdp, task: Payoffs, prize: float, earning: Earning) -> int:
        """How many steps a survey's episode is worth at first. Where the plan is all but sure to
        finish, the discount leaves too little of a distant `prize` to beat it."""
        if not 0 < earning.value <= prize < math.inf or self.settings.initial is not None:
            return NEVER
        finishing = Payoffs(task.next, np.sign(task.reward), task.carry)
        patient = replace(model, discount=_PATIENT)
        if solve(patient, finishing, earning.policy.actions, precision=0.01).value < _SURE:
            return NEVER
        return math.ceil(_DETOURS * (math.log(earning.value / prize, model.discount) + 1))

    def _follow_plans(self) -> None:
        self.loop.learn_only(range(self._survey.states.start))
        self.loop.take_turns(
            [Stage(one, self.settings.epsilon, tracks=True) for one in self._firsts]
        )

    def _tabulate(self) -> None:
        loop = self.loop
        self._tasks = [task.over(loop.alphabet) for task in self._tasks]
        self._prizes = list(map(max, self._prizes, map(_prize, self._tasks), strict=True))
        self._parts = [Payoffs.of(task) for task in self._tasks]
        self._unknown = list(map(Earning.unknown, self._earnings, self._parts, strict=True))
        sizes = list(map(len, self._parts))
        survey = self._survey.role(self._parts, sum(sizes))
        memory, (*self._firsts, _) = Payoffs.side_by_side([*self._parts, survey])
        loop.use_memory(memory, np.repeat([*self._unknown, 1.0], [*sizes, len(survey)]))
        self._replan()

    def _replan(self) -> None:
        model, self._planned_at = self._counts.model(), self.loop.steps
        for earning, part, unknown, first in zip(
            self._earnings, self._parts, self._unknown, self._firsts, strict=True
        ):
            earning.replan(model, part, unknown)
            self.loop.set_q_values(first, earning.q)
        tasks = self._parts, self._prizes, self._earnings
        self._reaches = list(map(partial(self._reach, model), *tasks, strict=True))

    def _catch_up(self) -> None:
        """A new letter can reveal machine states. The step that yielded it is not over yet."""
        self._tabulate()
        self._survey.replan()
        with self.loop.action_kept():
            self._follow()


def _prize(task: RewardMachine) -> float:
    """The most that it pays, if it pays only at its end and fines nothing. Otherwise infinite."""
    is_plain = task.means.min(initial=0) == 0 and not task.means[~task.ends].any()
    return float(task.means.max(initial=0)) if is_plain else math.inf
