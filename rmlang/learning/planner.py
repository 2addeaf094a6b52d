"""Plans made on the counted world, and loaded into the loop as roles that a script can call on.

The loop's memory holds three kinds of role side by side: the hypothesis, to earn rewards; a copy
that pays only for actions that were seldom tried; and one state for each letter, to produce it.
All of them go on learning between plans, as QRM's states do.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rmlang.learning.experience import Experience
from rmlang.learning.loop import Loop
from rmlang.learning.script import Cue, Episode
from rmlang.model.alphabet import EMPTY
from rmlang.model.arrays import Floats
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.planning.solver import best_returns, solve

_ERRAND_DISCOUNT = 0.95
"""Only orders routes by their length, so the world's own discount plays no part."""
_STRAY_LABEL, _FATAL_LABEL = 0.2, 1e-4
"""The share of an errand's worth that is left after another letter on the way."""
_MOST_ERRANDS = 128


class Planner:
    def __init__(self, loop: Loop, experience: Experience) -> None:
        self._loop, self._experience = loop, experience
        self.tries = 1
        """The survey seeks actions that were tried fewer times than this."""
        self.errands: dict[int, Cue] = {}
        """For each letter that can be produced, the stage that does."""

    def replan(self, hypothesis: Payoffs) -> None:
        """Plan every role afresh. Call this between episodes."""
        loop, model = self._loop, self._experience.model()
        hypothesis = hypothesis.widened(len(loop.alphabet))
        letters = self._letters_to_seek()
        self._survey = self._unhurried(replace(hypothesis, reward=np.zeros_like(hypothesis.reward)))
        errands = self._unhurried(self._errands(hypothesis, letters))
        memory, (_, self._first_survey, first_errand) = Payoffs.side_by_side(
            [hypothesis, self._survey, errands]
        )
        # Only the survey goes after the unknown; earning counts on the worst from it.
        unknown = loop.settings.initial
        if unknown is None:
            unknown = -float(best_returns(-hypothesis, loop.discount).max())
        sizes = [len(hypothesis), len(self._survey), len(errands)]
        loop.remember(memory, np.repeat([unknown, 1.0, 0.0], sizes))

        self.earning = _plan(model, hypothesis, unknown, precision=1e-4)
        """The planned Q-values of the hypothesis, which learning between plans leaves alone."""
        loop.q[:, : len(hypothesis)] = self.earning
        self.errands = {}
        if letters:
            loop.q[:, first_errand:] = plans = _plan(model, errands, 0.0)
            attainable = plans[model.starts].max(axis=(0, 2)) > 0
            self.errands = {
                letter: Cue(first_errand + index, 0.0, seeks=True)
                for index, letter in enumerate(letters)
                if attainable[index]
            }
        self.replan_survey()

    def replan_survey(self) -> None:
        model = self._experience.model(at_least=self.tries)
        plan = _plan(model, self._survey.widened(len(model.alphabet)), 1.0)
        self._loop.q[:, self._first_survey : self._first_survey + len(self._survey)] = plan
        self.survey_is_done = bool(len(model.starts)) and not plan[model.starts, 0].any()

    def earn(self) -> Cue:
        return Cue(0, self._loop.settings.epsilon, tracks=True)

    def survey(self) -> Cue:
        return Cue(self._first_survey, 0.0, tracks=True, seeks=True)

    def wander(self, steps: int) -> Cue:
        return Cue(0, 1.0, steps, tracks=True)

    def spell(self, word: Iterable[int]) -> Episode:
        """Produce these letters in order, and as few others as can be."""
        return [self.errands[letter] for letter in word if letter in self.errands] or [
            self.wander(1)
        ]

    def _letters_to_seek(self) -> list[int]:
        letters = len(self._loop.alphabet)
        if letters <= _MOST_ERRANDS:
            return list(range(letters))
        return sorted(self._loop.random.choice(letters, _MOST_ERRANDS, replace=False).tolist())

    def _errands(self, hypothesis: Payoffs, letters: list[int]) -> Payoffs:
        price = np.where((hypothesis.carry == 0).any(axis=0), _FATAL_LABEL, _STRAY_LABEL)
        if (empty := self._loop.alphabet.number.get(EMPTY)) is not None:
            price[empty] = 1.0
        wanted = np.array(letters, int)[:, None] == np.arange(len(price))
        stay = np.indices(wanted.shape, np.int32)[0]
        return Payoffs(stay, wanted.astype(float), np.where(wanted, 0.0, price))

    def _unhurried(self, role: Payoffs) -> Payoffs:
        return replace(role, carry=role.carry * (_ERRAND_DISCOUNT / self._loop.discount))


def _plan(model: Mdp, role: Payoffs, unknown: float, precision: float = 0.1) -> Floats:
    return solve(model, role, everywhere=True, unknown=unknown, precision=precision).action_values()
