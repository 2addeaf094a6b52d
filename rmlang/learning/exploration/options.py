"""Plans made on the counted world, and loaded into the loop as roles that a stage can act on.

The loop's memory holds three kinds of role side by side: the hypothesis, to earn rewards; a copy
that pays only for actions that were seldom tried; and an option for each letter, to produce it.
All of them go on learning between plans, as QRM's states do.
"""

from collections.abc import Iterable

import numpy as np

from rmlang.learning.engine.counts import Counts
from rmlang.learning.engine.loop import Loop
from rmlang.learning.engine.stages import Episode, Stage
from rmlang.learning.exploration.earning import Earning
from rmlang.learning.exploration.survey import Survey, rough_plan, unhurried
from rmlang.model.alphabet import EMPTY
from rmlang.model.payoffs import Payoffs

_STRAY_LABEL, _FATAL_LABEL = 0.2, 1e-4
"""The share of an option's worth that is left after another letter on the way."""
_MOST_OPTIONS = 128


class OptionPlanner:
    def __init__(self, loop: Loop) -> None:
        self._loop, self._counts = loop, Counts(loop, endings_are_sure=False)
        self.earning, self.survey = Earning(loop), Survey(loop, self._counts)
        self.options: dict[int, Stage] = {}
        """For each letter that can be produced, the stage that does."""

    def replan(self, hypothesis: Payoffs, is_new: bool = False) -> None:
        """Plan every role afresh. Call this between episodes."""
        loop, model = self._loop, self._counts.model()
        hypothesis = hypothesis.widened(len(loop.alphabet))
        letters = self._letters_to_seek()
        survey = self.survey.role([hypothesis], len(hypothesis))
        options = unhurried(self._options(hypothesis, letters), loop)
        memory, (*_, first_option) = Payoffs.side_by_side([hypothesis, survey, options])
        unknown = self.earning.unknown(hypothesis)
        sizes = [len(hypothesis), len(survey), len(options)]
        loop.use_memory(memory, np.repeat([unknown, 1.0, 0.0], sizes))

        self.earning.replan(model, hypothesis, unknown, is_new)
        loop.set_q_values(0, self.earning.q)
        self.options = {}
        if letters:
            plans = rough_plan(model, options)
            loop.set_q_values(first_option, plans)
            attainable = plans[model.starts].max(axis=(0, 2), initial=0) > 0
            self.options = {
                letter: Stage(first_option + index, 0.0, seeks=True)
                for index, letter in enumerate(letters)
                if attainable[index]
            }
        self.survey.replan()

    def earn(self) -> Stage:
        return Stage(0, self._loop.settings.epsilon, tracks=True)

    def wander(self, steps: int) -> Stage:
        return Stage(0, 1.0, steps, tracks=True)

    def spell(self, word: Iterable[int]) -> Episode:
        """Produce these letters in order, and as few others as can be."""
        return [self.options[letter] for letter in word if letter in self.options] or [
            self.wander(1)
        ]

    def _letters_to_seek(self) -> list[int]:
        letters = len(self._loop.alphabet)
        if letters <= _MOST_OPTIONS:
            return list(range(letters))
        return sorted(self._loop.random.choice(letters, _MOST_OPTIONS, replace=False).tolist())

    def _options(self, hypothesis: Payoffs, letters: list[int]) -> Payoffs:
        price = np.where((hypothesis.carry == 0).any(axis=0), _FATAL_LABEL, _STRAY_LABEL)
        if (empty := self._loop.alphabet.number.get(EMPTY)) is not None:
            price[empty] = 1.0
        wanted = np.array(letters, int)[:, None] == np.arange(len(price))
        stay = np.indices(wanted.shape, np.int32)[0]
        return Payoffs(stay, wanted.astype(float), np.where(wanted, 0.0, price))
