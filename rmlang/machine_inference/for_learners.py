"""A learner's inference: it keeps the best hypothesis for a growing sample, and never gives up."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rmlang import limits
from rmlang.machine_inference.evidence.steps import step_count
from rmlang.machine_inference.guards.rules import Rules
from rmlang.machine_inference.guards.search import Budget
from rmlang.machine_inference.predictions import Predictions
from rmlang.machine_inference.projected import ProjectedInference
from rmlang.machine_inference.proposals import Proposals
from rmlang.machine_inference.standing_advice import StandingAdvice
from rmlang.machine_inference.verdicts import Conflict, Fit
from rmlang.model.advice import Advice
from rmlang.model.machine import RewardMachine
from rmlang.model.sample import Sample

_GLANCE, _SEARCH = Budget(1e7, 5e7), Budget(3e7, 4e8)
"""For rules: after any counterexample, and now and then in earnest."""
_GLANCE_GROWTH, _SEARCH_GROWTH, _FIRST_SEARCH = 2.0, 4.0, 500
"""Without a counterexample, each is due when the steps have grown this much."""
_REVIEW_GROWTH, _ROUGH_REVIEW_GROWTH = 3.0, 1.25
"""A machine is reviewed when the sample has grown this much; sooner if its rewards are estimates,
or if it does not fit."""
_MARGIN = 60.0
"""Nats by which chance must beat an exact machine. A learner can try again what it saw only once,
so it believes that."""
_TRUSTED_STATES, _RULES_PER_STATE = 8, 1.4
"""Exact inference is the quickest on a few plain letters. Past this size without a proof, or with
more rules than this, a machine may be memorising what a guard or a deadline says in brief."""
_NEW_COUNTEREXAMPLES = 10


class RunningInference:
    """Call `fit` as often as you like, with a sample that only grows.

    A `noise` of None is unknown. With a number, two episodes that break it are a `Conflict`.
    """

    def __init__(
        self, noise: float | None, advice: Sequence[Advice] = (), max_states: int | None = None
    ) -> None:
        self._noise, self._advice = noise, StandingAdvice(advice, noise)
        self._projected = ProjectedInference(noise, max_states or limits.INFERRED_STATES)
        self._fit = Fit(RewardMachine.from_transitions({}), minimal=True)
        self._predictions, self._rules = Predictions(self._fit, noise), Rules.none()
        self._counterexamples: list[int] = []
        self._trusts_tables = True
        self._revised_at = self._glanced_at = self._searched_at = 0

    def fit(self, sample: Sample, is_final: bool = False) -> Fit | Conflict:
        """`is_final` asks for the last word on the means, and on whether the machine is minimal."""
        steps, dropped = step_count(sample), self._advice.refuted_by(sample)
        wrong, fit = self._predictions.wrong_episodes(sample), self._fit
        growth = math.inf if fit.minimal else _REVIEW_GROWTH
        if fit.misfits or fit.is_noisy:
            growth = _ROUGH_REVIEW_GROWTH
        is_due = 0 < growth * self._revised_at < steps or (is_final and math.isfinite(growth))
        if steps and (dropped or is_due or (wrong and not fit.misfits)):
            new = wrong[:_NEW_COUNTEREXAMPLES]
            self._counterexamples = list(dict.fromkeys([*self._counterexamples, *new]))
            fit = self._revised(sample, bool(wrong), is_final)
            is_broken = fit.misfits and self._noise is not None
            if is_broken and (conflict := self._projected.conflict(sample)):
                return conflict
            self._fit, self._revised_at = fit, steps
            self._predictions = Predictions(fit, self._noise, sample)
        return replace(self._fit, dropped=dropped)

    def _revised(self, sample: Sample, is_refuted: bool, is_final: bool) -> Fit:
        proposals = Proposals(
            sample,
            self._projected,
            self._advice,
            self._rules,
            self._counterexamples,
            is_provisional=not is_final,
        )
        if not self._table_will_do(proposals):
            self._search(proposals, is_refuted, is_final)
        if proposals.fits and not (self._noise is None and proposals.memorises(_MARGIN)):
            fit, self._rules = proposals.best_exact(effort=1, proves=is_final)
            return self._within_bound(proposals, fit) if fit.misfits and self._noise else fit
        self._rules = proposals.best.rules
        return proposals.fit_of(proposals.best)

    def _within_bound(self, proposals: Proposals, fit: Fit) -> Fit:
        """Two rewards that break the bound prove a difference long before the score sees it. A
        table that needs more than one new state for that is memorising them."""
        if not proposals.table:
            proposals.by_exact_search(effort=1, persists=False)
        table = proposals.table
        if table and table.machine.live_states <= fit.machine.live_states + 1:
            return replace(table, is_noisy=True)
        return fit

    def _table_will_do(self, proposals: Proposals) -> bool:
        if not (proposals.is_plain and self._trusts_tables) or self._is_chance(proposals):
            return False
        proposals.by_exact_search(effort=1, persists=False)
        table = proposals.table
        self._trusts_tables = bool(
            table and (table.minimal or table.machine.live_states <= _TRUSTED_STATES)
        )
        return self._trusts_tables

    def _search(self, proposals: Proposals, is_refuted: bool, is_final: bool) -> None:
        steps = step_count(proposals.sample)
        is_routine = proposals.exact and not (is_final or is_refuted)
        is_sure = proposals.exact and proposals.exact.is_well_supported
        if not is_routine or (steps >= _GLANCE_GROWTH * self._glanced_at and not is_sure):
            proposals.by_guards(_GLANCE, insists=True)
            self._glanced_at = steps
        if not (proposals.fits or proposals.failure or self._is_chance(proposals)):
            proposals.by_exact_search(effort=1, persists=False)
        is_unfit = not proposals.exact or len(proposals.exact.unexplained) > 0
        growth = _GLANCE_GROWTH if is_unfit else _SEARCH_GROWTH
        is_due = is_final or steps > growth * max(self._searched_at, _FIRST_SEARCH)
        if not proposals.fits:
            proposals.by_guards(_SEARCH, insists=True)
        elif is_due and (proposals.is_noisy or _may_memorise(proposals)):
            is_brief = proposals.is_noisy and not is_unfit
            proposals.by_guards(_SEARCH if is_brief else _SEARCH.in_full, settles=False)
        if is_due:
            self._searched_at = steps
            if not (proposals.fits or self._is_chance(proposals)):
                proposals.by_exact_search(effort=1, persists=True)

    def _is_chance(self, proposals: Proposals) -> bool:
        """Whether the same labels were paid differently, so that no exact machine can be found."""
        if self._noise is not None or proposals.is_noisy:
            return False
        return bool(self._projected.conflict(proposals.sample))


def _may_memorise(proposals: Proposals) -> bool:
    if not (exact := proposals.exact):
        return True
    return len(exact.rules.rows) > max(_RULES_PER_STATE * exact.rules.states, _TRUSTED_STATES)
