"""Folds a prefix tree into a table, by evidence-driven state merging with random restarts.

One wrong merge makes a table grow without end. So the evidence is shaken anew for each try, and a
size is believed only once several tries have reached it and none has done better.
"""

import math
from typing import NamedTuple

import numpy as np

from rmlang.inference import kernels
from rmlang.inference.evidence.problem import Problem
from rmlang.inference.evidence.working_set import WorkingSet
from rmlang.inference.observations import ENDED, SLACK, WENT_ON
from rmlang.jit import inline, lean_kernel
from rmlang.model.arrays import Floats, Ints

_SHAKE = 0.3
"""The standard deviation of the logarithm of the factor on each merge's evidence."""
_LOOP_FACTOR, _LOOP_BONUS = 1.2, 3.0
"""Most cells of a task are self-loops, so those need less evidence."""
_CONFIRMATIONS = 3
_ROOM = (16, 16, 16, 16, 16, 16, 32, 64)
"""The states that a try may use. A bad one costs more, the longer it may go on."""


class Graph(NamedTuple):
    """The tree as it is being folded. An edge has the number of the node that it first led to."""

    edges: Ints
    """Indexed by [node, letter]; 0 where there is none."""
    target: Ints
    means: Floats
    """For each edge, the least and the greatest mean that its rewards allow."""
    flags: Ints
    weight: Ints
    """How many nodes lay behind each edge and those folded into it."""


class Room(NamedTuple):
    states: Ints
    """The nodes that have become states."""
    number: Ints
    """For each node, its place among those, or -1."""
    pending: Ints
    undo: Ints
    undo_means: Floats
    work: Ints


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
        margin = problem.noise / 2 + SLACK * (problem.noise + abs(nodes.high)) / 2
        self._means = np.stack([nodes.high - margin, nodes.low + margin], axis=1)

    def attempt(self, most_work: int) -> tuple[Ints | None, int]:
        """A table whose size is now confirmed, if there is one, and the work that it took."""
        problem, nodes, count = self._problem, self._nodes, len(self._nodes.parent)
        numbers = np.arange(count, dtype=np.int32)
        edges = np.zeros((count, problem.letters), np.int32)
        edges[nodes.parent[1:], nodes.letter[1:]] = numbers[1:]
        graph = Graph(edges, numbers, self._means.copy(), nodes.flags.copy(), np.ones_like(numbers))
        room = Room(
            states=np.zeros(min(self._most_states, int(self._random.choice(_ROOM))), np.int32),
            number=np.full(count, -1, np.int32),
            pending=np.empty((count, 2), np.int32),
            undo=np.empty((count, 4), np.int32),
            undo_means=np.empty((count, 2)),
            work=np.array([most_work], np.int32),
        )
        shakes = self._random.lognormal(0, _SHAKE, 1021)
        size = _fold_tree(graph, nodes.parent, self._evidence, shakes, problem.free, room)
        work = 100_000 + edges.size + most_work - int(room.work[0])
        if not size:
            return None, work
        self._reached = self._reached + 1 if size == self._most_states else 1
        self._most_states = size
        if self._reached % _CONFIRMATIONS:
            return None, work
        table, used = problem.blank(size), edges[room.states[:size]][:, problem.free]
        targets = room.number[graph.target[used]]
        table[:, problem.free] = np.where(used > 0, targets, table[:, problem.free])
        return table, work


@inline
def _merge(graph: Graph, state: int, node: int, evidence: Floats, room: Room, keep: bool) -> float:
    """Fold a node's subtree into a state. Returns the evidence for that, or -1 on a clash."""
    edges, target, means, flags, weight = graph
    pending, undo, undo_means = room.pending, room.undo, room.undo_means
    target[node] = state
    pending[0, 0], pending[0, 1] = state, node
    waiting, changes, total = 1, 0, 0.0
    while waiting and total >= 0:
        waiting -= 1
        here, there = pending[waiting, 0], pending[waiting, 1]
        room.work[0] -= 10 + edges.shape[1]
        for letter in range(edges.shape[1]):
            own, other = edges[here, letter], edges[there, letter]
            if not other:
                continue
            undo[changes, 0], undo[changes, 1] = here, letter
            undo[changes, 2], undo[changes, 3] = own, flags[own]
            undo_means[changes, 0], undo_means[changes, 1] = means[own, 0], means[own, 1]
            changes += 1
            if not own:
                edges[here, letter] = other
                continue
            means[own, 0] = max(means[own, 0], means[other, 0])
            means[own, 1] = min(means[own, 1], means[other, 1])
            flags[own] |= flags[other]
            if means[own, 0] > means[own, 1] or flags[own] & (WENT_ON | ENDED) == WENT_ON | ENDED:
                total = -1.0
                break
            total += evidence[other]
            weight[own] += keep * weight[other]
            pending[waiting, 0], pending[waiting, 1] = target[own], other
            waiting += 1
    if not keep:
        target[node] = node
        for change in range(changes - 1, -1, -1):
            own = undo[change, 2]
            edges[undo[change, 0], undo[change, 1]], flags[own] = own, undo[change, 3]
            means[own, 0], means[own, 1] = undo_means[change, 0], undo_means[change, 1]
    return total


@lean_kernel
def _fold_tree(
    graph: Graph, parent: Ints, evidence: Floats, shakes: Floats, free: Ints, room: Room
) -> int:
    """Returns the number of states, or 0 if it runs out of states or of work.

    In each round, a node next to the states that fits none of them becomes one. If there is no
    such node, the merge with the most evidence is made.
    """
    states, number, weight = room.states, room.number, graph.weight
    for node in range(len(parent) - 1, 0, -1):
        weight[parent[node]] += weight[node]
    number[0], size, tried = 0, 1, 0
    while True:
        chosen = heir = new = 0
        best = -math.inf
        for source in states[:size]:
            for letter in free:
                node = graph.edges[source, letter]
                if not node or number[graph.target[node]] >= 0:
                    continue
                fits = False
                for state in states[:size]:
                    score = _merge(graph, state, node, evidence, room, False)
                    if room.work[0] < 0:
                        return 0
                    if score >= 0:
                        fits, tried = True, tried + 1
                        if state == source:
                            score = score * _LOOP_FACTOR + _LOOP_BONUS
                        score *= shakes[tried % len(shakes)]
                        if score > best:
                            best, chosen, heir = score, node, state
                if not fits and (not new or weight[node] > weight[new]):
                    new = node
        if new:
            if size == len(states):
                return 0
            states[size], number[new] = new, size
            size += 1
        elif chosen:
            _merge(graph, heir, chosen, evidence, room, True)
        else:
            return size
