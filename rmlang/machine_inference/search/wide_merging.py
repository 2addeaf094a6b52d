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
        self._most_states = self._tries = 0
        leaves = len(parent) - np.count_nonzero(np.bincount(parent))
        if len(parent) > TUNING.wide_nodes_per_leaf * leaves or not len(problem.free):
            return
        self._nodes, self._evidence = first_nodes(problem, TUNING.wide_cells // problem.letters)
        self.annealer.work += TUNING.setup_work + TUNING.included_node_work * len(self._evidence)
        sizes = np.arange(1, min(self.annealer.most_states, TUNING.wide_states) + 1)
        lengths = len(problem.free) * sizes * np.log(sizes)
        self._most_states = int(np.sum(TUNING.wide_compression * lengths <= self._evidence.sum()))

    def suits(self) -> bool:
        return self._most_states > TUNING.large_states

    def propose(self, shares: int) -> Turn:
        best, reached, left = None, 0, shares
        while left and reached < TUNING.confirmations:
            left -= 1
            table = yield from self._attempt(self._most_states if best is None else len(best))
            if table is None:
                continue
            if best is None or len(table) < len(best):
                best, reached, left = table, 0, TUNING.wide_patience
            reached += 1
        if best is None:
            return
        annealer, free = self.annealer, self.problem.free
        annealer.offer(best)
        if annealer.best is None:
            # It breaks advice, or the episodes that were left out. Further tries would too.
            self._most_states = 0
            yield from annealer.repair(best)
        elif len(best) > TUNING.large_states:
            loops = np.mean(best[:, free] == np.arange(len(best))[:, None])
            annealer.settled = bool(loops < TUNING.task_loop_share)
        yield None

    def _attempt(self, most_states: int) -> Generator[None, None, Ints | None]:
        annealer, random = self.annealer, self.search.random
        deviation = TUNING.wide_deviation if self._tries else 0.0
        self._tries += 1
        factors = random.lognormal(0, deviation, TUNING.merging_factors)
        scoring = Scoring(
            1.0, TUNING.wide_loop_bonus, factors, TUNING.rival_share, TUNING.plain_lead
        )
        until = annealer.work + TUNING.wide_node_work * len(self._evidence)
        merger, size = Merger(annealer, self._nodes, self._evidence, scoring, most_states), PAUSED
        while size == PAUSED and annealer.work < until:
            size = merger.advance(TUNING.work_per_call)
            yield None
        return merger.table() if size > 0 else None
