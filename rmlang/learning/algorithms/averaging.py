"""The naive baseline for noisy rewards: replay each counterexample, and infer from the averages."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rmlang.diagnostics import Diagnostic
from rmlang.learning.algorithms.hidden import (
    HIDDEN_SETTINGS,
    HiddenMachineLearner,
    published_needs_noise,
)
from rmlang.learning.algorithms.jirp import Jirp
from rmlang.learning.algorithms.model_based import ModelBased
from rmlang.learning.algorithms.registry import Given, Learner, algorithm
from rmlang.model.alphabet import EMPTY
from rmlang.model.arrays import Floats, Ints
from rmlang.model.settings import standard
lazy from rmlang.learning.engine import records
lazy from rmlang.learning.engine.experience import Episodes
lazy from rmlang.learning.engine.loop import Loop
lazy from rmlang.learning.engine.stages import Stage
lazy from rmlang.learning.exploration.words import Word
lazy from rmlang.machine_inference.verdicts import Conflict
lazy from rmlang.model.results import Learned
lazy from rmlang.model.sample import End, Sample

_REPLAYS = 20
_MOST_ATTEMPTS = 5 * _REPLAYS
_NOISE_LEFT = 0.5
"""The share of `noise` that two averages of one reward may differ by. For uniform noise, that is
more than five standard deviations of their difference."""
_DEVIATIONS, _REMEASURED = 3.5, 1.3
"""Without `noise`, it is so many deviations, as for uniform noise. It is taken anew if replays show
it to be this many times as large."""


@algorithm(
    "averaging",
    standard(*HIDDEN_SETTINGS, "noise", "paper"),
    infers=True,
    implied=published_needs_noise,
)
def averaging(loop: Loop, given: Given) -> Learner:
    return (Averaging if loop.settings.paper else ModelBasedAveraging)(loop, given)


class _FromAverages(HiddenMachineLearner):
    def __init__(self, loop: Loop, given: Given) -> None:
        super().__init__(loop, given)
        self.inference = self.new_inference((self.settings.noise or 0.0) * _NOISE_LEFT)
        self._averaged = Episodes()

    def evidence(self) -> Sample:
        return self._averaged.sample(self.loop.alphabet)

    def learned(self) -> Learned:
        learned = super().learned()
        return replace(learned, assumes=(*learned.assumes, "the averages are near their means"))

    def explained(self, verdict: Conflict, sample: Sample) -> Diagnostic:
        return Diagnostic(
            "no reward machine explains the averaged rewards",
            help=f"an average of {_REPLAYS} replays can be far off; `srmi` needs no averages,"
            " and names any other cause",
        )

    def _record(self, letters: Ints, rewards: Floats, end: End) -> None:
        steps = np.zeros(len(letters), records.STEP)
        steps["letter"], steps["reward"] = letters, rewards
        steps["first"][0], steps["end"][-1] = True, end
        self._averaged.add(steps)


class Averaging(_FromAverages, Jirp):
    """It repeats a counterexample's very actions, for as long as it takes."""

    def __init__(self, loop: Loop, given: Given) -> None:
        super().__init__(loop, given)
        self._actions: list[int] = []
        loop.record(self._note_actions)

    def run_qrm_until_counterexample(self, steps: int | None = None) -> None:
        super().run_qrm_until_counterexample(steps)
        loop = self.loop
        letters, rewards, end = self.episodes.latest()
        loop.follow([[Stage(0, 0.0, 1, action=one) for one in self._actions]])
        samples = [rewards]
        loop.watch_for_counterexamples(False)
        while len(samples) < _REPLAYS:
            loop.advance(episodes=1)
            replayed, rewards, _ = self.episodes.latest()
            if np.array_equal(replayed, letters):
                samples.append(rewards)
        loop.watch_for_counterexamples(True)
        self._record(letters, np.mean(samples, axis=0), end)

    def _note_actions(self, steps: records.Records) -> None:
        """Those of the latest episode."""
        if len(firsts := np.flatnonzero(steps["first"])):
            self._actions, steps = [], steps[firsts[-1] :]
        self._actions += steps["action"].tolist()


class ModelBasedAveraging(_FromAverages, ModelBased):
    """It plans a way to a counterexample's labels, and drops one that it cannot reproduce."""

    _deviation = 0.0
    """Without `noise`: that of a reward, as the replays have shown it."""

    def tolerances(self) -> Mapping[float, tuple[float, float]]:
        margin, means = _DEVIATIONS * self._deviation, np.unique(self.hypothesis.reward).tolist()
        return {mean: (mean - margin, mean + margin) for mean in means}

    def is_worth_shrinking(self, word: Word) -> bool:
        return False

    def on_counterexample(self) -> None:
        (letters, rewards, end), word = self.episodes.latest(), self.latest_word()
        super().on_counterexample()
        self.planner.replan(self.hypothesis)
        places = self._places(letters)
        totals, counts = (
            np.bincount(places, rewards, 2 * len(word) + 1),
            np.bincount(places, None, 2 * len(word) + 1),
        )
        replays, squares = 1, np.bincount(places, rewards**2, len(totals))
        for _ in range(_MOST_ATTEMPTS):
            if (replay := self._replay(word)) is None:
                continue
            np.add.at(totals, replay[0], replay[1])
            np.add.at(counts, replay[0], 1)
            np.add.at(squares, replay[0], replay[1] ** 2)
            replays += 1
            if replays == _REPLAYS:
                # Replays take direct routes, and may have no empty steps where the original had.
                kept = counts[places] >= _REPLAYS / 2
                means = totals[places[kept]] / counts[places[kept]]
                if kept.any():
                    self._note_spread(squares[places[kept]] / counts[places[kept]], means)
                    self._record(letters[kept], means, end if kept[-1] else End.NONE)
                return

    def _note_spread(self, mean_squares: Floats, means: Floats) -> None:
        variances = mean_squares - means**2
        variances = variances[variances > 1e-9 * mean_squares]
        if self.settings.noise is not None or not len(variances):
            return
        if (deviation := math.sqrt(variances.mean())) > _REMEASURED * self._deviation:
            self._deviation = deviation
            self.inference = self.new_inference(_DEVIATIONS * deviation * _NOISE_LEFT)

    def _replay(self, word: Word) -> tuple[Ints, Floats] | None:
        """The place and reward of each step, if the world let the word be produced exactly."""
        self.loop.follow([self.planner.spell(word)])
        self.loop.advance(1)
        self.loop.finish_episode()
        letters, rewards, _ = self.episodes.latest()
        return (self._places(letters), rewards) if self.latest_word() == word else None

    def _places(self, letters: Ints) -> Ints:
        """Number the steps so that replays line up: 1, 3, 5… for the word's letters, and the even
        numbers for the empty steps between them."""
        labelled = letters != self.loop.alphabet.number.get(EMPTY)
        places: Ints = 2 * labelled.cumsum() - labelled
        return places
