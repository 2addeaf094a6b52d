"""The best rules for a sample whose labels may be missed or imagined."""

from rmlang.machine_inference.guards.cells import Cells
from rmlang.machine_inference.guards.search import Budget, GuardSearch
from rmlang.machine_inference.guards.sensors import Rates, SensorScorer
from rmlang.machine_inference.proposals import PRUNING, SEARCHED_STEPS, Proposals

MANY_ERRORS = 0.01
"""With fewer wrong labels, counting has found all but some needless rules."""
_CONVINCING = 15.0
"""Nats that the rates of wrong labels must earn."""
_MORE_UNDER_NOISE = 2
"""Times the steps and the work, as a noisy reward tells less."""
_JUDGED_STEPS = 40_000


def behind_sensors(proposals: Proposals, budget: Budget) -> tuple[Cells, Rates] | None:
    """None if wrong labels explain the steps no better than the `proposals` do."""
    sample, chooser, random = proposals.sample, proposals.chooser, proposals.random
    starts = [proposals.best.rules, *proposals.searched]
    labels, more = proposals.likely_labels, _MORE_UNDER_NOISE if proposals.is_noisy else 1

    def scorer_on(steps: int) -> SensorScorer:
        episodes, seed = chooser.typical(steps, labels), int(random.integers(2**32))
        most = proposals.max_states
        return SensorScorer(sample, proposals.categories, labels, episodes, most, seed)

    scorer = scorer_on(more * SEARCHED_STEPS)
    reliable = min(scorer.counted(one).score for one in starts)
    search = GuardSearch(scorer, random)
    for start in starts:
        scorer.scored(start.without_deadlines())
    search.prune(PRUNING)
    scorer.fit_rates(scorer.best)
    for _ in range(2 if sum(scorer.rates) >= MANY_ERRORS else 0):
        search.run([], Budget(more * budget.least / 2, more * budget.most / 2))
        scorer.fit_rates(scorer.best)
    proposals.consider(rules := scorer.best)
    if rules.score > reliable or scorer.gain() < _CONVINCING:
        return None
    scorer = scorer_on(_JUDGED_STEPS)
    scorer.fit_rates(rules)
    GuardSearch(scorer, random).prune(2 * PRUNING)
    shares = scorer.true_shares(rules := scorer.best)
    noise = proposals.projected.noise
    return Cells(rules, sample, proposals.categories, noise, shares), scorer.rates
