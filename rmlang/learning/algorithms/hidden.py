"""What all learners of a hidden machine share: a hypothesis, revised as the evidence grows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from rmlang.diagnostics import Diagnostic, Span, error
from rmlang.learning.algorithms.learner import Q_SETTINGS, LoopLearner
from rmlang.learning.algorithms.registry import Given
from rmlang.machine_inference.plugged import PluggedInference
from rmlang.model.advice import Advice
from rmlang.model.algorithm import Values
from rmlang.model.alphabet import EMPTY, Alphabet
from rmlang.model.machine import RewardMachine
from rmlang.model.settings import OWN_INFERENCE
lazy from rmlang.learning.engine.experience import kept_episodes
lazy from rmlang.learning.engine.loop import Loop
lazy from rmlang.machine_inference.explain import explain
lazy from rmlang.machine_inference.for_learners import RunningInference
lazy from rmlang.machine_inference.infer import Inference
lazy from rmlang.machine_inference.predictions import Predictions
lazy from rmlang.machine_inference.varying import varying_rewards
lazy from rmlang.machine_inference.verdicts import Conflict, Fit, GaveUp, Refutation
lazy from rmlang.model.payoffs import Payoffs
lazy from rmlang.model.results import Event, Learned
lazy from rmlang.model.sample import Sample

HIDDEN_SETTINGS = (*Q_SETTINGS, "max_states", "prove", "inference")
_PUBLISHED_PROOF_EFFORT = 10
"""The papers prove each hypothesis minimal, which under noise can take hours. This is a second."""
_EARLY_STEPS = 300_000
"""Rewards that vary show it long before, and looking takes a pass over all steps."""
_SAME_MEAN = 0.1
"""Means that move by less than this share of the noise's range make no new hypothesis."""


def exact_unless_scored(written: Values, swept: Values, span: Span | None) -> Values:
    """Only scored inference can work out the noise."""
    given = {**written, **swept}
    is_other = given.get("inference", OWN_INFERENCE) != OWN_INFERENCE
    is_exact = "noise" not in given and (given.get("paper") or given.get("prove") or is_other)
    return {"noise": 0.0} if is_exact else {}


def published_needs_noise(written: Values, swept: Values, span: Span | None) -> Values:
    if (given := {**written, **swept}).get("paper") and "noise" not in given:
        hint = "give the full width of the reward noise, as in `noise = 0.2`"
        raise error("with `paper = true`, this algorithm needs `noise`", span, hint)
    return exact_unless_scored(written, swept, span)


class HypothesisFinder(Protocol):
    def fit(self, sample: Sample, is_final: bool = False) -> Fit | Conflict | GaveUp: ...


class _Unexplained(Exception):
    """The rewards do not follow from the labels, so learning cannot go on."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic


class HiddenMachineLearner(LoopLearner):
    def __init__(self, loop: Loop, given: Given) -> None:
        super().__init__(loop)
        loop.watch_for_counterexamples(True)
        self._method = given.method
        self._is_scored = not (self._method or self.settings.paper or self.settings.prove)
        if self._is_scored:
            loop.on_new_letter = self._predict_new_letter
        self.episodes = kept_episodes(loop)
        self.advice = list(given.advice)
        """The advice that still stands."""
        self.inference = self.new_inference(self.settings.noise, given.advice)
        pays_nothing = RewardMachine(
            "learned", loop.alphabet, ("s0",), np.zeros(1, bool), np.zeros((1, 0), np.int32), ((),)
        )
        self.fit = Fit(pays_nothing, minimal=True)
        self.hypothesis = Payoffs.of(pays_nothing)
        self._retry_at = 0

    def run(self) -> Diagnostic | None:
        try:
            super().run()
        except _Unexplained as failure:
            self.fit = replace(self.fit, minimal=False)
            return failure.diagnostic
        return None

    def learned(self) -> Learned:
        fit, alphabet = self.fit, self.loop.alphabet
        if self._is_scored:  # It shows only the labels that it reads.
            alphabet = alphabet.seen_through(fit.machine.alphabet.labels)[0].extended([EMPTY])
        machine = fit.machine.over(alphabet).as_table()
        return Learned(
            machine, fit.minimal, fit.assumes, misfits=fit.misfits, is_noisy=fit.is_noisy
        )

    def new_inference(self, noise: float | None, advice: Sequence[Advice] = ()) -> HypothesisFinder:
        settings = self.settings
        if self._is_scored:
            return RunningInference(noise, advice, settings.max_states)
        limits = settings.max_states, settings.prove
        if self._method:
            return PluggedInference(self._method, noise or 0.0, advice, *limits)
        effort = _PUBLISHED_PROOF_EFFORT if settings.paper else 1
        return Inference(noise or 0.0, advice, *limits, proof_effort=effort)

    def evidence(self) -> Sample:
        return self.episodes.sample(self.loop.alphabet)

    def explained(self, verdict: Conflict, sample: Sample) -> Diagnostic:
        return explain(verdict, sample, self.settings.noise or 0.0)

    def tolerances(self) -> Mapping[float, tuple[float, float]]:
        return self.fit.tolerances

    def revise(self) -> bool:
        """Fit the hypothesis to the evidence. Returns whether more than its means changed."""
        loop, settings = self.loop, self.settings
        is_final = loop.steps >= settings.steps
        if loop.steps < self._retry_at and not is_final:
            return False
        sample = self.evidence()
        self._refuse_varying_rewards(sample)
        verdict = self.inference.fit(sample, is_final)
        if isinstance(verdict, Conflict):
            raise _Unexplained(self.explained(verdict, sample))
        if isinstance(verdict, GaveUp):
            # More episodes often make a machine plain, or show two that no machine explains.
            misfits = len(Predictions(self.fit, settings.noise).wrong_steps(sample))
            verdict = replace(self.fit, minimal=False, dropped=(), misfits=misfits)
            self._retry_at = 2 * loop.steps
        self._drop(verdict.dropped, sample)
        before = self.hypothesis.widened(len(loop.alphabet))
        if self._is_scored:
            before = Payoffs.of(self.fit.machine.over(loop.alphabet))
        self.fit, self.hypothesis = verdict, Payoffs.of(verdict.machine.over(loop.alphabet))
        # Where it is known not to fit, nearly every step would stop the loop.
        loop.watch_for_counterexamples(not verdict.misfits)
        loop.tolerate(self.tolerances())
        ranges = (_SAME_MEAN * (high - low) for low, high in verdict.tolerances.values())
        if self.hypothesis.is_near(before, (settings.noise or 0) / 2 or max(ranges, default=0)):
            return False
        self.events.append(Event(loop.steps, "hypothesis", len(self.hypothesis)))
        return True

    def conclude(self) -> None:
        self.revise()

    def _refuse_varying_rewards(self, sample: Sample) -> None:
        settings = self.settings
        if settings.noise != 0 or self._method or len(sample.letters) > _EARLY_STEPS:
            return
        if problem := varying_rewards(sample, allows_clocks=settings.max_states is not None):
            raise _Unexplained(problem)

    def _drop(self, refutations: Sequence[Refutation], sample: Sample) -> None:
        for refutation in refutations:
            trace = None
            if refutation.episode is not None:
                letters = sample.letters[sample.steps(refutation.episode)]
                trace = sample.alphabet.trace(letters[: refutation.step + 1])
            event = Event(self.loop.steps, "dropped", advice=refutation.advice, trace=trace)
            self.events.append(event)
            self.advice = [advice for advice in self.advice if advice.name != refutation.advice]

    def _predict_new_letter(self) -> None:
        """Guards tell what a new mix of labels does, so it need be no counterexample."""
        alphabet, size = self.loop.alphabet, len(self.hypothesis)
        machine = self.fit.machine.over(Alphabet(alphabet.labels, alphabet.letters[-1:]))
        if len(column := Payoffs.of(machine)) == size:
            self.loop.predict_newest_letter(column)
