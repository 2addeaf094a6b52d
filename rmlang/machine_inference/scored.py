"""Inference from the world as it is: every method proposes, and one score chooses."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rmlang import limits
from rmlang.machine_inference.evidence.steps import step_count
from rmlang.machine_inference.guards.cells import Cells
from rmlang.machine_inference.guards.rules import Rules
from rmlang.machine_inference.guards.search import Budget
from rmlang.machine_inference.predictions import Predictions
from rmlang.machine_inference.projected import ProjectedInference
from rmlang.machine_inference.proposals import Proposals
from rmlang.machine_inference.standing_advice import StandingAdvice
from rmlang.machine_inference.verdicts import Conflict, Fit, GaveUp
from rmlang.model.advice import Advice
from rmlang.model.machine import RewardMachine
from rmlang.model.sample import Sample


class Manner(NamedTuple):
    """How much a caller can wait for, and what it loses by taking real behaviour for a mistake."""

    glance: Budget
    """For rules, before exact inference has its first try."""
    search: Budget
    effort: float
    """Of exact inference."""
    margin: float
    """Nats by which rules that leave steps unexplained must beat those that explain all."""


FOR_A_LOG = Manner(Budget(1.5e7, 1.5e7), Budget(8e8, 1.8e9), effort=5, margin=2)
FOR_A_LEARNER = Manner(Budget(2e7, 6e7), Budget(1e8, 5e8), effort=1, margin=15)
"""A learner infers dozens of times. It can try again what it saw only once, so it believes that."""

_FIRST_LOOK, _SECOND_THOUGHTS = Budget(6e8, 8e8), Budget(3e8, 6e8)
"""At a log that is not plain: enough to tell which labels matter, and if they are reliable."""
_PLAIN_LETTERS = 12
"""Up to this many, none with two labels, exact inference does not need to be told which matter."""
_RECURRENCE, _MOST_RECURRENCES = 5.0, 8
"""The score lets a repeated mistake become cheap. These nats for each take that back, so that what
recurs consistently is kept."""
_FEW_EPISODES, _SMALL_SAMPLE_MARGIN = 30, 15.0
"""In fewer, much that is real happens once."""
_FEW_MISTAKES = 0.15
"""The share of episodes with a mistake up to which the mistakes are few."""
_REVIEW_GROWTH, _NOISY_REVIEW_GROWTH = 3.0, 1.25
"""A machine is reviewed when the sample has grown this much; sooner if its rewards are estimates,
or if it does not fit."""


class ScoredInference:
    """Call `fit` as often as you like, with a sample that only grows.

    A `noise` of None is unknown. With `exact`, no step may stay unexplained.
    """

    def __init__(
        self,
        noise: float | None = None,
        advice: Sequence[Advice] = (),
        max_states: int | None = None,
        exact: bool = False,
        manner: Manner = FOR_A_LEARNER,
    ) -> None:
        self._noise, self._exact, self._manner = noise, exact, manner
        self._max_states = max_states or limits.INFERRED_STATES
        self._advice = StandingAdvice(advice, noise)
        self._projected = ProjectedInference(noise, self._max_states)
        self._fit = Fit(RewardMachine.from_transitions({}), minimal=True)
        self._predictions = Predictions(self._fit, noise)
        self._rules = Rules.none()
        self._counterexamples: list[int] = []
        self._revised_at = self._revisions = self._proved_at = 0

    def fit(self, sample: Sample, is_final: bool = False) -> Fit | Conflict | GaveUp:
        """GaveUp and Conflict are answers only where no step may stay unexplained, or too many do.
        `is_final` asks for the last word on the means, and on whether the machine is minimal."""
        steps, dropped = step_count(sample), self._advice.refuted_by(sample)
        wrong, fit = self._predictions.wrong_episodes(sample), self._fit
        is_rough = bool(fit.misfits or fit.is_noisy)
        growth = _NOISY_REVIEW_GROWTH if is_rough else math.inf if fit.minimal else _REVIEW_GROWTH
        is_due = steps > growth * self._revised_at > 0
        is_due |= is_final and math.isfinite(growth) and steps > self._proved_at
        if steps and (dropped or is_due or (wrong and not fit.misfits)):
            self._counterexamples = list(dict.fromkeys([*self._counterexamples, *wrong[:10]]))
            verdict = self._revised(sample, is_final)
            if not isinstance(verdict, Fit):
                return verdict
            self._fit, self._revised_at = verdict, steps
            self._proved_at = steps if is_final else self._proved_at
            self._predictions = Predictions(verdict, self._noise, sample)
        return replace(self._fit, dropped=dropped)

    def _revised(self, sample: Sample, is_final: bool) -> Fit | Conflict | GaveUp:
        self._revisions += 1
        proposals = Proposals(
            sample,
            self._noise,
            self._max_states,
            self._rules,
            self._counterexamples,
            self._projected,
            self._advice,
            seed=self._revisions,
        )
        manner, is_plain = self._manner, self._is_plain(proposals)
        insists = manner is FOR_A_LEARNER
        proposals.by_guards(manner.glance if is_plain or insists else _FIRST_LOOK, insists)
        senses_first = proposals.is_large and not (self._exact or insists or is_plain)
        if senses_first and (sensed := self._behind_sensors(proposals, manner.search)):
            return sensed
        if not proposals.exact and self._doubts_exactness(proposals) < 2:
            proposals.by_exact_search(is_plain, effort=1, persists=False)
        is_rough = proposals.categories.is_noisy.any() and not insists
        if is_rough or not proposals.fits or self._prefers_inexact(proposals):
            proposals.by_guards(manner.search, insists)
        if not proposals.fits and (self._exact or not self._doubts_exactness(proposals)):
            proposals.by_exact_search(is_plain, manner.effort, persists=True)
        is_inexact = not proposals.fits or (self._prefers_inexact(proposals) and not self._exact)
        if (is_inexact or is_rough) and not (self._exact or insists or senses_first):
            budget = manner.search if proposals.is_large else _SECOND_THOUGHTS
            if sensed := self._behind_sensors(proposals, budget):
                return sensed
        if not proposals.fits or (self._prefers_inexact(proposals) and not self._exact):
            return self._inexact(proposals)
        is_unproved = not (proposals.table and proposals.table.minimal)
        if proposals.breaks_advice or (is_final and is_unproved):
            proposals.by_exact_search(is_plain, manner.effort, persists=True)
        fit, self._rules = proposals.best_exact(is_plain)
        return fit

    def _behind_sensors(self, proposals: Proposals, budget: Budget) -> Fit | None:
        if proposals.best.is_exact and not proposals.best.is_noisy.any():
            return None
        if not (found := proposals.by_sensors(budget)):
            return None
        cells, rates = found
        is_few = len(cells.unexplained_episodes) <= _FEW_MISTAKES * len(proposals.sample) / 2
        return replace(proposals.fit_of(cells), label_errors=None if is_few else rates)

    def _is_plain(self, proposals: Proposals) -> bool:
        letters = proposals.sample.alphabet.letters
        is_plain = len(letters) <= _PLAIN_LETTERS and all(len(one) < 2 for one in letters)
        return is_plain and not proposals.categories.is_noisy.any()

    def _prefers_inexact(self, proposals: Proposals) -> bool:
        exact, best = proposals.exact, proposals.best
        if exact is None or exact is best:
            return False
        margin = self._manner.margin + _RECURRENCE * min(best.rules.misfits - 1, _MOST_RECURRENCES)
        if len(proposals.sample) < _FEW_EPISODES:
            margin = max(margin, _SMALL_SAMPLE_MARGIN)
        return not best.is_exact and best.rules.score + margin < exact.rules.score

    def _doubts_exactness(self, proposals: Proposals) -> int:
        """0 if nothing speaks against an exact machine, 1 if something does, and 2 if much does."""
        best, episodes = proposals.best, len(proposals.sample)
        if isinstance(proposals.failure, Conflict) or (self._noise is None and _is_noise(best)):
            return 2
        wrong = len(best.unexplained_episodes)
        is_few = episodes >= _FEW_EPISODES and 0 < wrong <= _FEW_MISTAKES * episodes
        return int(is_few and self._manner is FOR_A_LOG and not best.by_chance.any())

    def _inexact(self, proposals: Proposals) -> Fit | Conflict | GaveUp:
        best, failure = proposals.best, proposals.failure or GaveUp(self._max_states)
        is_for_a_log = self._manner is FOR_A_LOG
        if len(best.unexplained) or self._noise is not None:
            if self._exact and (is_for_a_log or isinstance(failure, Conflict)):
                return failure
            if is_for_a_log and len(best.unexplained_episodes) > _FEW_MISTAKES * len(
                proposals.sample
            ):
                return failure
        self._rules = best.rules
        return proposals.fit_of(best)


def _is_noise(cells: Cells) -> bool:
    """Whether rewards vary by more than their categories tell."""
    return bool(cells.is_noisy.any() and cells.rules.misfits > _FEW_EPISODES)
