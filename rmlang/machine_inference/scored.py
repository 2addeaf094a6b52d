"""Inference from the world as it is: every method proposes, and one score chooses."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rmlang import limits
from rmlang.machine_inference.evidence.steps import step_count
from rmlang.machine_inference.guards.rules import Rules
from rmlang.machine_inference.guards.search import Budget
from rmlang.machine_inference.predictions import Predictions
from rmlang.machine_inference.projected import ProjectedInference
from rmlang.machine_inference.proposals import MANY_ERRORS, Proposals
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


FOR_A_LOG = Manner(Budget(1.5e7, 1.5e7), Budget(8e8, 1.8e9), effort=5, margin=1)
FOR_A_LEARNER = Manner(Budget(1e7, 5e7), Budget(3e7, 4e8), effort=1, margin=60)
"""A learner infers dozens of times. It can try again what it saw only once, so it believes that."""

_FIRST_LOOK, _SECOND_THOUGHTS = Budget(6e8, 8e8), Budget(3e8, 6e8)
"""At a log that is not plain: enough to tell which labels matter, and if they are reliable."""
_RECURRENCE, _MOST_RECURRENCES = 5.0, 8
"""The score lets a repeated mistake become cheap. These nats for each take that back, so that what
recurs consistently is kept."""
_FEW_EPISODES, _WIDE_MARGIN = 30, 60.0
"""In fewer, much that is real happens once, so the rules that fit must be far worse to lose."""
_EFFORT_IF_SURE = 2
_FEW_MISTAKES, _TOLERATED = 0.06, 0.15
"""Shares of the episodes with a mistake: few enough to need no other account, and to be an answer."""
_GLANCE_GROWTH, _SEARCH_GROWTH, _FIRST_SEARCH = 2.0, 4.0, 500
"""Without a counterexample, a learner looks for better rules when the steps have grown this much:
briefly, and in earnest."""
_RULES_PER_STATE = 1.4
_TRUSTED_STATES = 8
"""Exact inference is the quickest on a few plain letters. Past this size without a proof, it may be
memorising what guards or a deadline say in brief."""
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
        self._revised_at = self._revisions = self._proved_at = self._searched_at = (
            self._glanced_at
        ) = 0
        self._trusts_tables, self._is_refuted = True, False

    def fit(self, sample: Sample, is_final: bool = False) -> Fit | Conflict | GaveUp:
        """GaveUp and Conflict are answers only where no step may stay unexplained, or too many do.
        `is_final` asks for the last word on the means, and on whether the machine is minimal."""
        steps, dropped = step_count(sample), self._advice.refuted_by(sample)
        wrong, fit = self._predictions.wrong_episodes(sample), self._fit
        is_rough = bool(fit.misfits or fit.is_noisy)
        growth = _NOISY_REVIEW_GROWTH if is_rough else math.inf if fit.minimal else _REVIEW_GROWTH
        is_due = self._revised_at > 0 and steps > growth * self._revised_at
        is_due |= is_final and math.isfinite(growth) and steps > self._proved_at
        if steps and (dropped or is_due or (wrong and not fit.misfits)):
            self._counterexamples = list(dict.fromkeys([*self._counterexamples, *wrong[:10]]))
            self._is_refuted = bool(wrong)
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
            lenient=self._manner is FOR_A_LEARNER and not (is_final and self._noise),
        )
        if self._manner is FOR_A_LEARNER:
            self._search_as_a_learner(proposals, is_final)
        elif sensed := self._search_a_log(proposals):
            return sensed
        if not proposals.fits or self._prefers_inexact(proposals):
            return self._inexact(proposals)
        is_unproved = not (proposals.table and proposals.table.minimal)
        is_provable = self._noise is not None or not proposals.is_noisy
        if proposals.breaks_advice or (is_final and is_unproved and is_provable):
            # What many steps bear out is seldom beaten, so the proof gets less.
            is_sure = proposals.exact and proposals.exact.is_well_supported
            effort = min(self._manner.effort, _EFFORT_IF_SURE if is_sure else math.inf)
            proposals.by_exact_search(effort, persists=is_final)
        fit, self._rules = proposals.best_exact()
        return self._conflict_in(sample, fit) or fit

    def _search_as_a_learner(self, proposals: Proposals, is_final: bool) -> None:
        manner, steps = self._manner, step_count(proposals.sample)
        if proposals.is_plain and self._trusts_tables and not self._prefers_chance(proposals):
            proposals.by_exact_search(manner.effort, persists=False)
            table = proposals.table
            if table and (table.minimal or table.machine.live_states <= _TRUSTED_STATES):
                return
            self._trusts_tables = False
        is_routine = proposals.exact and not (is_final or self._is_refuted)
        if not (is_routine and steps < _GLANCE_GROWTH * self._glanced_at):
            proposals.by_guards(manner.glance, insists=True)
            self._glanced_at = steps
        if not (proposals.fits or proposals.failure or self._prefers_chance(proposals)):
            proposals.by_exact_search(manner.effort, persists=False)
        is_unfit = not proposals.exact or len(proposals.exact.unexplained) > 0
        growth = _GLANCE_GROWTH if is_unfit else _SEARCH_GROWTH
        is_due = is_final or steps > growth * max(self._searched_at, _FIRST_SEARCH)
        if not proposals.fits:
            proposals.by_guards(manner.search, insists=True)
        elif is_due and (proposals.is_noisy or self._may_memorise(proposals)):
            least = (
                manner.search.most if is_unfit or not proposals.is_noisy else manner.search.least
            )
            proposals.by_guards(manner.search._replace(least=least), insists=False, settles=False)
        self._searched_at = steps if is_due else self._searched_at
        if is_due and not (proposals.fits or self._prefers_chance(proposals)):
            proposals.by_exact_search(manner.effort, persists=True)

    def _search_a_log(self, proposals: Proposals) -> Fit | None:
        """Returns the answer, if that is to doubt the labels."""
        manner = self._manner
        if not (proposals.is_plain and proposals.is_dense):
            proposals.by_guards(manner.glance if proposals.is_plain else _FIRST_LOOK, insists=False)
        # Wrong labels spoil the counting score of a large sample, so that gets no more time first.
        senses_first = proposals.is_large and not proposals.is_plain
        if senses_first and (sensed := self._behind_sensors(proposals, manner.search)):
            return sensed
        if not proposals.exact and (self._exact or not self._has_few_mistakes(proposals)):
            proposals.by_exact_search(effort=1, persists=False)
        if proposals.is_noisy or not proposals.fits or self._prefers_inexact(proposals):
            proposals.by_guards(manner.search, insists=False)
        is_refuted = isinstance(proposals.failure, Conflict)
        if not (proposals.fits or is_refuted):
            # What seem mistakes may be a part of the task that a small repair would explain.
            is_brief = self._has_few_mistakes(proposals)
            proposals.by_exact_search(1 if is_brief else manner.effort, not is_brief, repairs=True)
        is_doubtful = proposals.is_noisy or not proposals.fits or self._prefers_inexact(proposals)
        if is_doubtful and not senses_first:
            budget = manner.search if proposals.is_large else _SECOND_THOUGHTS
            return self._behind_sensors(proposals, budget)
        return None

    def _behind_sensors(self, proposals: Proposals, budget: Budget) -> Fit | None:
        if self._exact or (proposals.best.is_exact and not proposals.is_noisy):
            return None
        if not (found := proposals.by_sensors(budget)):
            return None
        cells, rates = found
        is_few = len(cells.unexplained) <= _FEW_MISTAKES * len(proposals.sample)
        is_few &= not proposals.is_noisy or sum(rates) < MANY_ERRORS
        return replace(proposals.fit_of(cells), label_errors=None if is_few else rates)

    def _may_memorise(self, proposals: Proposals) -> bool:
        """Whether the best rules that fit spend as much on each state as a table would."""
        if not (exact := proposals.exact):
            return True
        return len(exact.rules.rows) > max(_RULES_PER_STATE * exact.rules.states, _TRUSTED_STATES)

    def _prefers_inexact(self, proposals: Proposals) -> bool:
        best = proposals.best
        if self._exact or not proposals.fits or best.is_pure or not self._is_tolerable(proposals):
            return False
        margin = self._manner.margin + _RECURRENCE * min(best.rules.misfits - 1, _MOST_RECURRENCES)
        if len(proposals.sample) < _FEW_EPISODES or not best.outvotes_mistakes:
            margin = max(margin, _WIDE_MARGIN)
        return best.rules.score + margin < proposals.exact_score

    def _prefers_chance(self, proposals: Proposals) -> bool:
        """Whether the same labels were paid differently, which then needs no explaining."""
        if self._noise is not None or proposals.is_noisy:
            return False
        return bool(self._projected.conflict(proposals.sample))

    def _is_tolerable(self, proposals: Proposals) -> bool:
        """Whether the best rules could be the answer, though they are not exact."""
        if self._manner is FOR_A_LEARNER:
            return True
        best = proposals.best
        is_capped = self._max_states < limits.INFERRED_STATES and not best.outvotes_mistakes
        most = 0 if self._exact or is_capped else _TOLERATED * len(proposals.sample)
        return len(best.unexplained_episodes) <= most

    def _has_few_mistakes(self, proposals: Proposals) -> bool:
        best, episodes = proposals.best, len(proposals.sample)
        is_few = 0 < len(best.unexplained_episodes) <= _FEW_MISTAKES * episodes
        is_few &= episodes >= _FEW_EPISODES and best.outvotes_mistakes
        return is_few and not (self._exact or best.by_chance.any())

    def _inexact(self, proposals: Proposals) -> Fit | Conflict | GaveUp:
        best, sample = proposals.best, proposals.sample
        fit, self._rules = proposals.fit_of(best), best.rules
        if not self._is_tolerable(proposals):
            return proposals.failure or GaveUp(self._max_states)
        return self._conflict_in(sample, fit) or fit

    def _conflict_in(self, sample: Sample, fit: Fit) -> Conflict | None:
        return self._projected.conflict(sample) if self._exact and fit.misfits else None
