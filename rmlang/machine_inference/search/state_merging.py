"""Proposes tables by evidence-driven state merging on the prefix tree, with random restarts.

One wrong merge makes a table grow without end. So each try scales the scores by random factors, and
a size is believed only once several tries have reached it and none has done better.
"""

import numpy as np

from rmlang.machine_inference.evidence.working_set import WorkingSet
from rmlang.machine_inference.kernels import KINDS
from rmlang.machine_inference.search.rounds import Proposer, Search, Turn
from rmlang.machine_inference.search.state_graph import Graph, Scoring, Scratch, red_blue
from rmlang.machine_inference.tuning import TUNING
from rmlang.model.arrays import Ints


class StateMerging(Proposer):
    """A share is a fixed amount of work."""

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self._random = search.random
        self._most_states, self._reached = self.annealer.most_states, 0
        paths = WorkingSet(self.problem)
        paths.include_first(TUNING.typical_nodes)
        self._nodes = nodes = paths.nodes
        kinds = nodes.letter * KINDS + paths.kinds.kind
        share = np.bincount(kinds)[kinds] / np.bincount(nodes.letter)[nodes.letter]
        # Two steps that agree say more, the rarer what they show.
        self._evidence = TUNING.least_evidence - np.log(share)

    def propose(self, shares: int) -> Turn:
        annealer = self.annealer
        until = annealer.work + shares * TUNING.merging_work_per_share
        while annealer.work < until and self.problem.letters <= TUNING.merging_letters:
            table = self.attempt(TUNING.work_per_call)
            yield None
            if table is not None:
                yield from annealer.repair(table)

    def attempt(self, most_work: int) -> Ints | None:
        """Merge the tree once. Returns the table if that confirms its size."""
        problem, nodes, random = self.problem, self._nodes, self._random
        count, limit = len(nodes.parent), int(random.choice(TUNING.merging_states))
        tree = Graph.of_tree(nodes, problem.letters, problem.noise, self._evidence)
        states = np.zeros(min(self._most_states, limit), np.int32)
        number, scratch = np.full(count, -1, np.int32), Scratch.of(count, count, most_work)
        factors = random.lognormal(0, TUNING.merging_deviation, TUNING.merging_factors)
        scoring = Scoring(TUNING.loop_factor, TUNING.loop_bonus, factors)
        size = red_blue(tree, nodes.parent, problem.free, scoring, states, number, scratch)
        spent = most_work - int(scratch.work_left[0])
        self.annealer.work += TUNING.setup_work + tree.edges.size + spent
        if not size:
            return None
        self._reached = self._reached + 1 if size == self._most_states else 1
        self._most_states = size
        if self._reached % TUNING.confirmations:
            return None
        table, used = problem.blank(size), tree.edges[states[:size]][:, problem.free]
        targets = number[tree.merged_into[used]]
        table[:, problem.free] = np.where(used > 0, targets, table[:, problem.free])
        return table
