"""Proposes large tables, by state merging on all of a tree of many short episodes.

The merge that is furthest ahead of its node's other choices comes first. A wrong one leaves a table
about as long to write down as what the episodes showed, so only a far shorter one is believed.
"""

from collections.abc import Generator

import numpy as np

from rmlang.machine_inference.search.rounds import Proposer, Search, Turn
from rmlang.machine_inference.search.state_graph import PAUSED, Scoring
from rmlang.machine_inference.search.state_merging import Merger, first_nodes
from rmlang.machine_inference.tuning import TUNING
from rmlang.model.arrays import Ints


class WideMerging(Proposer):
    """A share is one try. Once a table is believed, tries go on until none is likely to beat it."""

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        problem, parent = self.problem, self.problem.nodes.parent
        self._most_states = self._sure_states = self._tries = 0
        leaves = len(parent) - np.count_nonzero(np.bincount(parent))
        if len(parent) > TUNING.wide_nodes_per_leaf * leaves or not len(problem.free):
            return
        self._nodes, self._evidence = first_nodes(problem, TUNING.wide_cells // problem.letters)
        self.annealer.work += TUNING.setup_work + TUNING.included_node_work * len(self._evidence)
        sizes = np.arange(1, min(self.annealer.most_states, TUNING.wide_states) + 1)
        lengths = len(problem.free) * sizes * np.log(sizes)
        shown = self._evidence.sum()
        self._most_states = int(np.sum(TUNING.wide_compression * lengths <= shown))
        self._sure_states = int(np.sum(TUNING.sure_compression * lengths <= shown))

    def suits(self) -> bool:
        return self._most_states >= TUNING.least_wide_states

    def propose(self, shares: int) -> Turn:
        for _ in range(shares):
            merger = self._merger(self._most_states)
            if (yield from self._run(merger)):
                yield from self._offer(self._smallest(merger.table()))
                return

    def _smallest(self, best: Ints) -> Ints:
        """This never pauses, or the search's budget could end with a table in hand."""
        until = self.annealer.work + TUNING.wide_shrink
        reached, left = 1, TUNING.wide_patience
        while left and self.annealer.work < until:
            if reached >= TUNING.confirmations and len(best) <= self._sure_states:
                break
            left -= 1
            merger = self._merger(len(best))
            *_, size = self._run(merger)
            reached += size == len(best)
            if 0 < size < len(best):
                best, reached, left = merger.table(), 1, TUNING.wide_patience
        return best

    def _offer(self, best: Ints) -> Turn:
        annealer, free = self.annealer, self.problem.free
        annealer.offer(best)
        if annealer.best is None:
            # It breaks advice, or the episodes that were left out. Further tries would too.
            self._most_states = 0
            yield from annealer.repair(best)
        elif len(best) > TUNING.annealed_states or (
            TUNING.large_states < len(best) <= self._sure_states
        ):
            loops = np.mean(best[:, free] == np.arange(len(best))[:, None])
            annealer.settled = bool(loops < TUNING.task_loop_share)
        yield None

    def _merger(self, most_states: int) -> Merger:
        deviations = TUNING.wide_deviations
        deviation = deviations[(self._tries - 1) % len(deviations)] if self._tries else 0.0
        self._tries += 1
        factors = self.search.random.lognormal(0, deviation, TUNING.merging_factors)
        scoring = Scoring(
            1.0, TUNING.wide_loop_bonus, factors, TUNING.rival_share, TUNING.plain_lead
        )
        return Merger(self.annealer, self._nodes, self._evidence, scoring, most_states)

    def _run(self, merger: Merger) -> Generator[int, None, bool]:
        """Yields what each call of the merger gives. Returns whether it ends with a table."""
        annealer, size = self.annealer, PAUSED
        until = annealer.work + TUNING.wide_node_work * len(self._evidence)
        while size == PAUSED and annealer.work < until:
            size = merger.advance(TUNING.work_per_call)
            yield size
        return size > 0
