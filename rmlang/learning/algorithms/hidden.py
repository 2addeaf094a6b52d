"""What all learners of a hidden machine share: a hypothesis, revised as the evidence grows."""

from collections.abc import Sequence

import numpy as np

from rmlang.diagnostics import Diagnostic
from rmlang.learning.algorithms.learner import Q_SETTINGS, LoopLearner
from rmlang.learning.algorithms.registry import Given
from rmlang.machine_inference.plugged import PluggedInference
from rmlang.model.advice import Advice
from rmlang.model.machine import RewardMachine
lazy from rmlang.learning.engine.experience import kept_episodes
lazy from rmlang.learning.engine.loop import Loop
lazy from rmlang.machine_inference.explain import explain
lazy from rmlang.machine_inference.infer import Inference
lazy from rmlang.machine_inference.verdicts import Conflict, Fit, GaveUp
lazy from rmlang.model.payoffs import Payoffs
lazy from rmlang.model.results import Event, Learned
lazy from rmlang.model.sample import Sample

HIDDEN_SETTINGS = (*Q_SETTINGS, "max_states", "prove", "inference")
_RETRIES = 2
_PUBLISHED_PROOF_EFFORT = 10
"""The papers prove each hypothesis minimal, which under noise can take hours. This is a second."""


class _Unexplained(Exception):
    """No machine explains the rewards, so learning cannot go on."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic


class HiddenMachineLearner(LoopLearner):
    def __init__(self, loop: Loop, given: Given) -> None:
        super().__init__(loop)
        loop.watch_for_counterexamples(True)
        self._method = given.method
        self.episodes = kept_episodes(loop)
        self.advice = list(given.advice)
        """The advice that still stands."""
        self.inference = self.new_inference(self.settings.noise, given.advice)
        pays_nothing = RewardMachine(
            "learned", loop.alphabet, ("s0",), np.zeros(1, bool), np.zeros((1, 0), np.int32), ((),)
        )
        self.fit = Fit(pays_nothing, minimal=True)
        self.hypothesis = Payoffs.of(pays_nothing)
        self._gave_up_at: list[int] = []

    def run(self) -> Diagnostic | None:
        try:
            super().run()
        except _Unexplained as failure:
            self.fit = Fit(self.fit.machine, minimal=False)
            return failure.diagnostic
        return None

    def learned(self) -> Learned:
        return Learned(
            self.fit.machine.over(self.loop.alphabet),
            self.fit.minimal,
            self.fit.assumes,
            misfits=self.fit.misfits,
        )

    def new_inference(
        self, noise: float, advice: Sequence[Advice] = ()
    ) -> Inference | PluggedInference:
        settings = self.settings
        if self._method:
            return PluggedInference(
                self._method, noise, advice, settings.max_states, settings.prove
            )
        effort = _PUBLISHED_PROOF_EFFORT if settings.paper else 1
        return Inference(noise, advice, settings.max_states, settings.prove, proof_effort=effort)

    def evidence(self) -> Sample:
        return self.episodes.sample(self.loop.alphabet)

    def explained(self, verdict: Conflict | GaveUp, sample: Sample) -> Diagnostic:
        return explain(verdict, sample, self.settings.noise)

    def revise(self) -> bool:
        """Fit the hypothesis to the evidence. Returns whether more than its means changed."""
        steps, more_to_come = self.loop.steps, self.loop.steps < self.settings.steps
        if more_to_come and self._gave_up_at and steps < 2 * self._gave_up_at[-1]:
            return False
        sample = self.evidence()
        verdict = self.inference.fit(sample)
        if isinstance(verdict, GaveUp) and more_to_come and len(self._gave_up_at) < _RETRIES:
            # More episodes often make a machine plain, or show two that no machine explains.
            self._gave_up_at.append(steps)
            return False
        self._gave_up_at = []
        if not isinstance(verdict, Fit):
            raise _Unexplained(self.explained(verdict, sample))
        for refutation in verdict.dropped:
            trace = None
            if refutation.episode is not None:
                letters = sample.letters[sample.steps(refutation.episode)]
                trace = sample.alphabet.trace(letters[: refutation.step + 1])
            self.events.append(
                Event(self.loop.steps, "dropped", advice=refutation.advice, trace=trace)
            )
            self.advice = [advice for advice in self.advice if advice.name != refutation.advice]
        before = self.hypothesis.widened(len(sample.alphabet))
        self.fit, self.hypothesis = verdict, Payoffs.of(verdict.machine)
        # Where it is known not to fit, nearly every step would stop the loop.
        self.loop.watch_for_counterexamples(not verdict.misfits)
        changed = not self.hypothesis.is_near(before, self.settings.noise / 2)
        if changed:
            self.events.append(Event(self.loop.steps, "hypothesis", len(self.hypothesis)))
        return changed

    def conclude(self) -> None:
        self.revise()
