"""JIRP, SRMI and AdvisoRL as they run by default.

The world's dynamics do not depend on the hypothesis, so each new hypothesis gets its Q-values by
planning on the transitions counted so far. The learner's steps are shared among a few activities.
"""

import contextlib
import functools
import operator
import random
from collections.abc import Iterable
from dataclasses import replace

from rmlang.diagnostics import RmlangError
from rmlang.learning.algorithms.hidden import HiddenMachineLearner
from rmlang.learning.algorithms.registry import Given
from rmlang.model.advice import Advice
from rmlang.model.alphabet import EMPTY
lazy from rmlang.learning.engine.loop import Loop
lazy from rmlang.learning.engine.stages import Episode
lazy from rmlang.learning.exploration.activities import (
    EARNING_SHARE,
    REPLAN_GROWTH,
    Activity,
    Turns,
)
lazy from rmlang.learning.exploration.options import OptionPlanner
lazy from rmlang.learning.exploration.shrinking import shrink
lazy from rmlang.learning.exploration.words import Word, WordSampler
lazy from rmlang.machine_inference.verdicts import Fit
lazy from rmlang.model.dfa import Dfa
lazy from rmlang.model.payoffs import Payoffs
lazy from rmlang.model.policy import Policy

_MOST_STAGES = 500
"""More would cost more to write than to play, so these are repeated."""
_FEW_LETTERS = 10
"""With more in a counterexample, too many small machines explain it to refute them one by one."""
_GRACE = 30
"""How long an episode goes on after a counterexample, in case there is more to see."""


class ModelBased(HiddenMachineLearner):
    def __init__(self, loop: Loop, given: Given) -> None:
        super().__init__(loop, given)
        self.planner = OptionPlanner(loop)
        self.chance = random.Random(int(loop.random.integers(2**63)))
        self._unadvised = self.new_inference(self.settings.noise)
        self._refuted = False
        self._counterexample: Word = ()
        self._replan()

    def train(self) -> None:
        turns = Turns(self.loop)
        while True:
            turns.take(self.activities())
            if self._refuted or self.loop.steps > REPLAN_GROWTH * self._planned_at:
                self.update()

    def policies(self) -> list[Policy]:
        return [self._policy]

    def conclude(self) -> None:
        self.revise()
        self._replan()

    def activities(self) -> dict[Activity, float]:
        """What to do now, and each activity's share of the steps."""
        shares: dict[Activity, float] = {self.survey: self.planner.survey.share}
        if self.planner.options:
            shares[self.explore] = 2
        if self.hypothesis.reward.any():
            shares[self.earn] = EARNING_SHARE
            if self.advice:
                shares[self.doubt_advice] = 0.5
        return shares

    def update(self) -> None:
        """Revise the hypothesis and plan again, then try a new hypothesis out at once."""
        if self._counterexample and self.is_worth_shrinking(self._counterexample):
            self.planner.replan(self.hypothesis)
            shrink(self._counterexample, self.attempt)
        while True:
            self._refuted = False
            self._counterexample = ()
            changed = self.revise()
            self._replan(changed)
            if not changed or self.planner.earning.q[:, 0].max() <= 0:
                return
            self.play([[self.planner.earn()]], 1)
            if not self._refuted:
                return

    def earn(self, steps: int) -> None:
        self.play([[self.planner.earn()]], steps)

    def survey(self, steps: int) -> None:
        survey = self.planner.survey
        if survey.run(steps, lambda: self.loop.follow([survey.stages])):
            self.on_counterexample()

    def explore(self, steps: int) -> None:
        """Produce labels in random orders, which advice guides, and now and then act at random."""
        sampler, guides, chance = self.word_sampler(), self._guides(), self.chance
        episodes, stages = [], 0
        while stages < min(steps // 8, _MOST_STAGES):
            length = self._tour_length()
            advised = (
                guides and chance.random() < 0.7 and sampler.advised(chance.choice(guides), length)
            )
            episode = [*self.planner.spell(advised or sampler.tour(length))]
            if chance.random() < 0.25:
                episode.insert(chance.randrange(len(episode)), self.planner.wander(4 * length))
            episodes.append(episode)
            stages += len(episode)
        self.play(episodes, steps)

    def doubt_advice(self, steps: int) -> None:
        """Wrong advice confirms itself. So infer without any, and try what it would forbid."""
        rival, words = self._unadvised.fit(self.evidence()), []
        if isinstance(rival, Fit):
            sampler = WordSampler(
                Payoffs.of(rival.machine.over(self.loop.alphabet)),
                [*self.planner.options],
                self.chance,
            )
            words = [
                word for advice in self._tabulated_advice() if (word := sampler.defying(advice))
            ]
        for word in words:
            self.play([self.planner.spell(word)], 1)
        if not words:
            self.earn(steps)

    def play(self, episodes: Iterable[Episode], steps: int) -> None:
        """Play whole episodes, until `steps` have passed or one is a counterexample."""
        loop = self.loop
        loop.follow(episodes)
        if loop.advance(steps) or (loop.in_episode and loop.advance(episodes=1)):
            self.on_counterexample()

    def attempt(self, word: Word) -> tuple[bool, Word]:
        """Spend one episode on a word. Returns whether it refuted, and the word that it made."""
        self.loop.follow([self.planner.spell(word)])
        refuted = self.loop.advance(episodes=1)
        self.loop.cut_episode()
        return refuted, self.latest_word()

    def latest_word(self) -> Word:
        """The last episode's letters, but for the empty ones."""
        letters, _, _ = self.episodes.latest()
        return tuple(letters[letters != self.loop.alphabet.number.get(EMPTY)].tolist())

    def on_counterexample(self) -> None:
        self._refuted, self._counterexample = True, self.latest_word()
        self.loop.finish_episode(within=_GRACE)

    def is_worth_shrinking(self, word: Word) -> bool:
        return len(set(word)) > _FEW_LETTERS

    def word_sampler(self) -> WordSampler:
        hypothesis = self.hypothesis.widened(len(self.loop.alphabet))
        return WordSampler(hypothesis, [*self.planner.options], self.chance)

    def _tabulated_advice(self) -> list[Advice]:
        self.advice = [replace(one, dfa=one.dfa.over(self.loop.alphabet)) for one in self.advice]
        return self.advice

    def _guides(self) -> list[Dfa]:
        """Mostly all the advice at once, but each alone too, in case another is wrong."""
        dfas = [advice.dfa for advice in self._tabulated_advice() if advice.sign != "negative"]
        if len(dfas) > 1:
            with contextlib.suppress(RmlangError):  # Together they may be past the size limit.
                return dfas + [functools.reduce(operator.and_, dfas)] * 3 * len(dfas)
        return dfas

    def _tour_length(self) -> int:
        """Long tours finish long tasks, and short ones waste less after a fatal choice."""
        length = 8
        while length < self.loop.horizon and self.chance.random() < 0.6:
            length *= 2
        return length

    def _replan(self, is_new: bool = False) -> None:
        self.planner.replan(self.hypothesis, is_new)
        self._policy, self._planned_at = self.planner.earning.policy, self.loop.steps
