"""One inference from recorded episodes, which may have noise, mistakes or unreliable labels."""

from collections.abc import Sequence
from dataclasses import replace

from rmlang import limits
from rmlang.machine_inference.guards.cells import TOLERATED, Cells, stretches
from rmlang.machine_inference.guards.search import Budget
from rmlang.machine_inference.projected import ProjectedInference
from rmlang.machine_inference.proposals import Proposals
from rmlang.machine_inference.standing_advice import StandingAdvice
from rmlang.machine_inference.unreliable import MANY_ERRORS, behind_sensors
from rmlang.machine_inference.verdicts import Conflict, Fit, GaveUp
from rmlang.model.advice import Advice
from rmlang.model.sample import Sample

EFFORT, _EFFORT_IF_SURE = 5, 2
"""Of exact inference. One inference is all that the user waits for, where a learner needs dozens.
What many steps bear out is seldom beaten, so its proof gets less."""
_GLANCE, _FIRST_LOOK = Budget(1.5e7, 1.5e7), Budget(6e8, 8e8)
"""For rules, before exact inference: where that needs no help, and where it must be told which
labels matter."""
_SEARCH, _SECOND_THOUGHTS = Budget(8e8, 1.8e9), Budget(3e8, 6e8)
"""About two seconds for rules, and less to doubt the labels of a small sample."""
_SENSING = Budget(6e8, 1.3e9)
"""For a large sample behind unreliable labels, where a unit of work takes longer."""
_MARGIN, _WIDE_MARGIN = 1.0, 60.0
"""Nats by which rules that leave steps unexplained must beat those that explain all: where many
steps speak against each mistake, and where they do not."""
_FEW_EPISODES = 30
"""In fewer, much that is real happens once."""
_FEW_MISTAKES = 0.06
"""The share of the episodes with a mistake up to which they need no other account."""
_UNPROVED_CHANCES = 2
"""With no two episodes in conflict, more transitions left to chance are a failed search."""


def fit_log(
    sample: Sample, noise: float | None, advice: Sequence[Advice], max_states: int, exact: bool
) -> Fit | Conflict | GaveUp:
    """A `noise` of None is unknown. With `exact`, no step may stay unexplained."""
    standing = StandingAdvice(advice, noise)
    dropped = standing.refuted_by(sample)
    proposals = Proposals(sample, ProjectedInference(noise, max_states), standing)
    verdict = _Log(proposals, exact).verdict()
    if not isinstance(verdict, Fit):
        return verdict
    if dropped and verdict.misfits:  # A mistake refutes nothing.
        rewards, standing = sample.rewards.copy(), StandingAdvice(advice, noise)
        rewards[verdict.unexplained] = 0
        dropped = standing.refuted_by(replace(sample, rewards=rewards))
        verdict = replace(verdict, assumes=standing.kept_by(verdict.machine, sample))
    return replace(verdict, dropped=dropped)


class _Log:
    def __init__(self, proposals: Proposals, exact: bool) -> None:
        self._proposals, self._exact = proposals, exact

    def verdict(self) -> Fit | Conflict | GaveUp:
        proposals = self._proposals
        if not (proposals.is_plain and proposals.is_dense):
            proposals.by_guards(_GLANCE if proposals.is_plain else _FIRST_LOOK)
        # Wrong labels spoil the counting score of a large sample, so that gets little more time.
        senses_first = proposals.is_large and not proposals.is_plain
        if senses_first and (proposals.is_noisy or not proposals.exact):
            if self._has_idle_labels():
                proposals.by_guards(_FIRST_LOOK, labels=proposals.likely_labels)
            if sensed := self._behind_sensors(_SENSING):
                return sensed
        self._search()
        sensed = None
        if not senses_first and (proposals.is_noisy or not self._is_exact()):
            sensed = self._behind_sensors(_SEARCH if proposals.is_large else _SECOND_THOUGHTS)
        if not (proposals.fits or isinstance(proposals.failure, Conflict)):
            # What seem mistakes may be a part of the task that exact inference would explain.
            is_brief = self._has_few_mistakes() or bool(sensed and not sensed.label_errors)
            proposals.by_exact_search(1 if is_brief else EFFORT, not is_brief, repairs=True)
        if sensed and (proposals.is_noisy or not self._is_exact()):
            return sensed
        if not self._is_exact():
            if self._is_tolerable(best := proposals.best_without_memorising()):
                return proposals.fit_of(best)
            return proposals.failure or GaveUp(proposals.max_states)
        is_sure = proposals.exact and proposals.exact.is_well_supported
        return proposals.best_exact(_EFFORT_IF_SURE if is_sure else EFFORT, proves=True)[0]

    def _search(self) -> None:
        proposals = self._proposals
        if not (proposals.exact or self._has_few_mistakes()):
            proposals.by_exact_search(effort=1, persists=False)
        if (proposals.is_noisy or not self._is_exact()) and self._has_idle_labels():
            proposals.by_guards(_SEARCH, labels=proposals.likely_labels)
            budget = _FIRST_LOOK
        else:
            budget = _SEARCH
        if proposals.is_noisy or not self._is_exact():
            proposals.by_guards(budget)

    def _has_idle_labels(self) -> bool:
        return 2 * len(self._proposals.likely_labels) < len(self._proposals.labels)

    def _behind_sensors(self, budget: Budget) -> Fit | None:
        proposals = self._proposals
        if self._exact or (proposals.best.is_exact and not proposals.is_noisy):
            return None
        if not (found := behind_sensors(proposals, budget)):
            return None
        if found[0].rules.states == proposals.max_states:
            return None  # Wrong labels would stand in for the states that it may not have.
        cells, rates = found
        if sum(rates) >= MANY_ERRORS and (proposals.is_noisy or not self._are_few(cells)):
            return replace(proposals.fit_of(cells), label_errors=rates)
        return (
            proposals.fit_of(cells) if self._are_few(cells) and self._is_tolerable(cells) else None
        )

    def _is_exact(self) -> bool:
        """Whether something fits, and is more than the best rules with their mistakes memorised."""
        proposals, best = self._proposals, self._proposals.best
        if self._exact or not proposals.fits:
            return proposals.fits
        is_plain = stretches(proposals.sample) >= _FEW_EPISODES and best.outvotes_mistakes
        margin = _MARGIN if is_plain else _WIDE_MARGIN
        return not (proposals.memorises(margin) and self._is_tolerable(best))

    def _is_tolerable(self, cells: Cells) -> bool:
        """Whether these rules could be the answer, though they are not exact."""
        proposals, wrong = self._proposals, cells.flawed_share
        if self._exact:
            return False
        if cells.by_chance.any() and not proposals.projected.conflict(proposals.sample):
            return not wrong and int(cells.by_chance.sum()) <= _UNPROVED_CHANCES
        if proposals.max_states < limits.INFERRED_STATES and not cells.outvotes_mistakes:
            return not wrong  # What a machine that is too small gets wrong are no mistakes.
        return wrong <= TOLERATED

    def _has_few_mistakes(self) -> bool:
        if self._exact or stretches(self._proposals.sample) < _FEW_EPISODES:
            return False
        best = self._proposals.best_without_memorising()
        is_plain = best.outvotes_mistakes and not best.by_chance.any()
        return is_plain and len(best.unexplained) > 0 and self._are_few(best)

    def _are_few(self, cells: Cells) -> bool:
        return cells.flawed_share <= _FEW_MISTAKES
