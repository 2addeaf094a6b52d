"""The naive baseline for noisy rewards: replay each counterexample, and infer from the averages."""

from dataclasses import replace

import numpy as np

from rmlang.diagnostics import Diagnostic
from rmlang.inference.verdicts import Conflict, GaveUp
from rmlang.learning.algorithms.hidden import HiddenMachineLearner
from rmlang.learning.algorithms.jirp import Published
from rmlang.learning.algorithms.model_based import Replanning
from rmlang.learning.engine import records
from rmlang.learning.engine.experience import Episodes
from rmlang.learning.engine.loop import Loop
from rmlang.learning.engine.stages import Cue
from rmlang.learning.exploration.words import Word
from rmlang.model.alphabet import EMPTY
from rmlang.model.arrays import Floats, Ints
from rmlang.model.results import Learned
from rmlang.model.sample import End, Sample

_REPLAYS = 20
_MOST_ATTEMPTS = 5 * _REPLAYS
_NOISE_LEFT = 0.5
"""The share of `noise` that two averages of one reward may differ by. For uniform noise, that is
more than five standard deviations of their difference."""


class _FromAverages(HiddenMachineLearner):
    def __init__(self, loop: Loop) -> None:
        super().__init__(loop)
        self.inference = self.new_inference(self.settings.noise * _NOISE_LEFT)
        self._averaged = Episodes()

    def evidence(self) -> Sample:
        return self._averaged.sample(self.loop.alphabet)

    def learned(self) -> Learned:
        learned = super().learned()
        return replace(learned, assumes=(*learned.assumes, "the averages are near their means"))

    def explained(self, verdict: Conflict | GaveUp, sample: Sample) -> Diagnostic:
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


class PublishedAveraging(_FromAverages, Published):
    """It repeats a counterexample's very actions, for as long as it takes."""

    def __init__(self, loop: Loop) -> None:
        super().__init__(loop)
        self._actions: list[int] = []
        loop.record(self._note_actions)

    def gather_evidence(self) -> None:
        loop = self.loop
        loop.follow([[Cue(0, self.settings.epsilon)]])
        loop.advance()
        loop.finish_episode()
        letters, rewards, end = self.episodes.latest()
        loop.follow([[Cue(0, 0.0, 1, action=one) for one in self._actions]])
        samples, loop.agent["watching"] = [rewards], False
        while len(samples) < _REPLAYS:
            loop.advance(episodes=1)
            replayed, rewards, _ = self.episodes.latest()
            if np.array_equal(replayed, letters):
                samples.append(rewards)
        loop.agent["watching"] = True
        self._record(letters, np.mean(samples, axis=0), end)

    def _note_actions(self, steps: records.Records) -> None:
        """Those of the latest episode."""
        if len(firsts := np.flatnonzero(steps["first"])):
            self._actions, steps = [], steps[firsts[-1] :]
        self._actions += steps["action"].tolist()


class Averaging(_FromAverages, Replanning):
    """It plans a way to a counterexample's labels, and drops one that it cannot reproduce."""

    def on_surprise(self) -> None:
        (letters, rewards, end), word = self.episodes.latest(), self.latest_word()
        super().on_surprise()
        self.planner.replan(self.hypothesis)
        stages = self._stages(letters)
        totals, counts = (
            np.bincount(stages, rewards, 2 * len(word) + 1),
            np.bincount(stages, None, 2 * len(word) + 1),
        )
        replays = 1
        for _ in range(_MOST_ATTEMPTS):
            if (replay := self._replay(word)) is None:
                continue
            np.add.at(totals, replay[0], replay[1])
            np.add.at(counts, replay[0], 1)
            replays += 1
            if replays == _REPLAYS:
                # Replays take direct routes, and may have no empty steps where the original had.
                kept = counts[stages] >= _REPLAYS / 2
                means = totals[stages[kept]] / counts[stages[kept]]
                if kept.any():
                    self._record(letters[kept], means, end if kept[-1] else End.NONE)
                return

    def _replay(self, word: Word) -> tuple[Ints, Floats] | None:
        """The stage and reward of each step, if the world let the word be produced exactly."""
        self.loop.follow([self.planner.spell(word)])
        self.loop.advance(1)
        self.loop.finish_episode()
        letters, rewards, _ = self.episodes.latest()
        return (self._stages(letters), rewards) if self.latest_word() == word else None

    def _stages(self, letters: Ints) -> Ints:
        """Number the steps so that replays line up: 1, 3, 5… for the word's letters, and the even
        numbers for the empty steps between them."""
        labelled = letters != self.loop.alphabet.number.get(EMPTY)
        stages: Ints = 2 * labelled.cumsum() - labelled
        return stages
