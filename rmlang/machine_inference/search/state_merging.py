"""Proposes tables by evidence-driven state merging on the prefix tree, with random restarts.

One wrong merge makes a table grow without end. So each try scales the scores by random factors, and
a size is believed only once several tries have reached it and none has done better.
"""

import numpy as np

from rmlang.machine_inference.evidence.problem import Problem
from rmlang.machine_inference.evidence.working_set import WorkingSet
from rmlang.machine_inference.kernels import KINDS
from rmlang.machine_inference.observations import Nodes
from rmlang.machine_inference.search.annealer import Annealer
from rmlang.machine_inference.search.rounds import Proposer, Search, Turn
from rmlang.machine_inference.search.state_graph import (
    PAUSED,
    Fringe,
    Graph,
    Scoring,
    Scratch,
    red_blue,
    weigh,
)
from rmlang.machine_inference.tuning import TUNING
from rmlang.model.arrays import Floats, Ints


class StateMerging(Proposer):
    """A share is a fixed amount of work."""

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self._random = search.random
        self._most_states, self._reached = self.annealer.most_states, 0
        self._nodes, self._evidence = first_nodes(self.problem, TUNING.typical_nodes)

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
        random = self._random
        limit = min(self._most_states, int(random.choice(TUNING.merging_states)))
        factors = random.lognormal(0, TUNING.merging_deviation, TUNING.merging_factors)
        scoring = Scoring(TUNING.loop_factor, TUNING.loop_bonus, factors)
        merger = Merger(self.annealer, self._nodes, self._evidence, scoring, limit)
        if (size := merger.advance(most_work)) in (0, PAUSED):
            return None
        self._reached = self._reached + 1 if size == self._most_states else 1
        self._most_states = size
        return None if self._reached % TUNING.confirmations else merger.table()


class Merger:
    """One try at merging a tree."""

    def __init__(
        self, annealer: Annealer, nodes: Nodes, evidence: Floats, scoring: Scoring, most_states: int
    ) -> None:
        problem, count = annealer.problem, len(nodes.parent)
        self._annealer, self._scoring = annealer, scoring
        self._tree = Graph.of_tree(nodes, problem.letters, problem.noise, evidence)
        weigh(self._tree, nodes.parent)
        self._fringe = Fringe.of(count, len(problem.free), most_states)
        self._scratch = Scratch.of(count, count, work=0)
        annealer.work += TUNING.setup_work + self._tree.edges.size + self._fringe.evidence.size

    def advance(self, work: int) -> int:
        """Returns the number of states, 0 if there would be too many, or PAUSED."""
        annealer, scratch = self._annealer, self._scratch
        scratch.work_left[0] = work
        size = red_blue(self._tree, annealer.problem.free, self._scoring, self._fringe, scratch)
        annealer.work += work - int(scratch.work_left[0])
        return size

    def table(self) -> Ints:
        problem, tree, fringe = self._annealer.problem, self._tree, self._fringe
        size = fringe.counts[0]
        table, used = problem.blank(size), tree.edges[fringe.states[:size]][:, problem.free]
        targets = fringe.number[tree.merged_into[used]]
        table[:, problem.free] = np.where(used > 0, targets, table[:, problem.free])
        return table


def first_nodes(problem: Problem, count: int) -> tuple[Nodes, Floats]:
    """The earliest episodes, and what it counts for when a step of theirs agrees with another."""
    paths = WorkingSet(problem)
    paths.include_first(count)
    letter = paths.nodes.letter
    kinds = letter * KINDS + paths.kinds.kind
    share = np.bincount(kinds)[kinds] / np.bincount(letter)[letter]
    # Two steps that agree say more, the rarer what they show.
    return paths.nodes, TUNING.least_evidence - np.log(share)
