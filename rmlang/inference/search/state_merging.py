"""Folds a prefix tree into a table, by evidence-driven state merging with random restarts.

One wrong merge makes a table grow without end. So the evidence is shaken anew for each try, and a
size is believed only once several tries have reached it and none has done better.
"""

import numpy as np

from rmlang.inference import kernels
from rmlang.inference.evidence.problem import Problem
from rmlang.inference.evidence.working_set import WorkingSet
from rmlang.inference.search.state_graph import Graph, Scoring, Scratch, red_blue
from rmlang.model.arrays import Ints

_SHAKE = 0.3
"""The standard deviation of the logarithm of the factor on each merge's evidence."""
_LOOP_FACTOR, _LOOP_BONUS = 1.2, 3.0
"""Most cells of a task are self-loops, so those need less evidence."""
_CONFIRMATIONS = 3
_ROOM = (16, 16, 16, 16, 16, 16, 32, 64)
"""The states that a try may use. A bad one costs more, the longer it may go on."""


class Folder:
    def __init__(
        self, problem: Problem, paths: WorkingSet, most_states: int, random: np.random.Generator
    ) -> None:
        self._problem, self._random = problem, random
        self._nodes = nodes = paths.nodes
        self._most_states, self._reached = most_states, 0
        kinds = nodes.letter * kernels.KINDS + paths.kinds.kind
        share = np.bincount(kinds)[kinds] / np.bincount(nodes.letter)[nodes.letter]
        # Two steps that agree say more, the rarer what they show.
        self._evidence = 1e-3 - np.log(share)

    def attempt(self, most_work: int) -> tuple[Ints | None, int]:
        """A table whose size is now confirmed, if there is one, and the work that it took."""
        problem, nodes, count = self._problem, self._nodes, len(self._nodes.parent)
        graph = Graph.of_tree(nodes, problem.letters, problem.noise, self._evidence)
        states = np.zeros(min(self._most_states, int(self._random.choice(_ROOM))), np.int32)
        number, scratch = np.full(count, -1, np.int32), Scratch.of(count, count, most_work)
        scoring = Scoring(_LOOP_FACTOR, _LOOP_BONUS, self._random.lognormal(0, _SHAKE, 1021))
        size = red_blue(graph, nodes.parent, problem.free, scoring, states, number, scratch)
        work = 100_000 + graph.edges.size + most_work - int(scratch.work_left[0])
        if not size:
            return None, work
        self._reached = self._reached + 1 if size == self._most_states else 1
        self._most_states = size
        if self._reached % _CONFIRMATIONS:
            return None, work
        table, used = problem.blank(size), graph.edges[states[:size]][:, problem.free]
        targets = number[graph.merged_into[used]]
        table[:, problem.free] = np.where(used > 0, targets, table[:, problem.free])
        return table, work
