"""Merging two states along with the states that they lead to, in a prefix tree or in a table."""

import math
from typing import NamedTuple

import numpy as np

from rmlang.jit import inline, lean_kernel
from rmlang.machine_inference.kernels import allowed_means
from rmlang.machine_inference.observations import ENDED, WENT_ON, Cells, Nodes
from rmlang.model.arrays import Floats, Ints

PAUSED = -1
"""The work ran out. A further call goes on from there."""


class Graph(NamedTuple):
    """Nodes that can be merged. An edge has the number of the node that it first led to."""

    edges: Ints
    """Indexed by [node, letter]; 0 where there is none. Nodes past the last row have no edges."""
    merged_into: Ints
    """For each node, itself or one that has taken its place."""
    means: Floats
    """For each edge, the least and the greatest mean that its rewards allow."""
    flags: Ints
    weight: Ints
    """How many nodes lay behind each edge and those merged into it."""
    evidence: Floats
    """What it counts for when an edge agrees with another."""

    @classmethod
    def of_tree(cls, nodes: Nodes, letters: int, noise: float, evidence: Floats) -> Graph:
        numbers = np.arange(len(nodes.parent), dtype=np.int32)
        edges = np.zeros((len(numbers), letters), np.int32)
        edges[nodes.parent[1:], nodes.letter[1:]] = numbers[1:]
        means = np.stack(allowed_means(nodes.low, nodes.high, noise), axis=1)
        return cls(edges, numbers, means, nodes.flags.copy(), np.ones_like(numbers), evidence)

    @classmethod
    def of_table(cls, table: Ints, cells: Cells, noise: float) -> Graph:
        """The states, then a node for each cell that was seen. That node is merged into the
        cell's target only if an episode went on from there: otherwise the target is a guess."""
        states, seen = len(table), np.flatnonzero(cells.low <= cells.high)
        low, high = (np.pad(rewards[seen], (states, 0)) for rewards in (cells.low, cells.high))
        flags = np.pad(cells.flags[seen], (states, 0))
        numbers = np.arange(len(flags), dtype=np.int32)
        edges = np.zeros(table.shape, np.int32)
        edges.flat[seen] = numbers[states:]
        numbers[flags & WENT_ON > 0] = table.ravel()[cells.flags & WENT_ON > 0]
        means = np.stack(allowed_means(low, high, noise), axis=1)
        return cls(edges, numbers, means, flags, np.ones_like(numbers), np.zeros(len(flags)))


class Scratch(NamedTuple):
    """Room for one merge, and for undoing it."""

    pending: Ints
    old_nodes: Ints
    old_edges: Ints
    old_means: Floats
    work_left: Ints

    @classmethod
    def of(cls, nodes: int, edge_changes: int, work: int) -> Scratch:
        return cls(
            np.empty((nodes, 2), np.int32),
            np.empty(nodes, np.int32),
            np.empty((edge_changes, 4), np.int32),
            np.empty((edge_changes, 2)),
            np.array([work], np.int32),
        )


@inline
def _representative(merged_into: Ints, node: int) -> int:
    while merged_into[node] != node:
        node = merged_into[node]
    return node


@inline
def _merge(graph: Graph, state: int, node: int, scratch: Scratch, keep: bool) -> float:
    """Merge a node into a state. Returns the evidence for that, or -1 on a clash.

    Without `keep` the graph is left as it was. Only a merge without a clash may be kept.
    """
    edges, merged_into, means, flags, weight, evidence = graph
    pending, old_nodes, old_edges, old_means, work_left = scratch
    pending[0, 0], pending[0, 1] = state, node
    waiting, merges, changes, total = 1, 0, 0, 0.0
    while waiting and total >= 0:
        waiting -= 1
        here = _representative(merged_into, pending[waiting, 0])
        there = _representative(merged_into, pending[waiting, 1])
        if here == there:
            continue
        if here >= len(edges):
            here, there = there, here
        merged_into[there], old_nodes[merges] = here, there
        merges += 1
        if there >= len(edges):
            continue
        work_left[0] -= 10 + edges.shape[1]
        for letter in range(edges.shape[1]):
            own, other = edges[here, letter], edges[there, letter]
            if not other:
                continue
            old_edges[changes, 0], old_edges[changes, 1] = here, letter
            old_edges[changes, 2], old_edges[changes, 3] = own, flags[own]
            old_means[changes, 0], old_means[changes, 1] = means[own, 0], means[own, 1]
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
            pending[waiting, 0], pending[waiting, 1] = own, other
            waiting += 1
    if not keep:
        for index in range(merges):
            merged_into[old_nodes[index]] = old_nodes[index]
        for change in range(changes - 1, -1, -1):
            own = old_edges[change, 2]
            edges[old_edges[change, 0], old_edges[change, 1]] = own
            flags[own] = old_edges[change, 3]
            means[own, 0], means[own, 1] = old_means[change, 0], old_means[change, 1]
    return total


@lean_kernel
def merge(graph: Graph, state: int, other: int, scratch: Scratch, keep: bool) -> bool:
    """Whether two states merge without a clash. If so, and with `keep`, they stay merged."""
    fits = _merge(graph, state, other, scratch, False) >= 0
    if fits and keep:
        _merge(graph, state, other, scratch, True)
    return fits


class Scoring(NamedTuple):
    """From a merge's evidence to its score, and from scores to the next merge."""

    loop_factor: float
    loop_bonus: float
    random_factors: Floats
    rival_share: float = 0.0
    """A node's lead is its best score, less this share of its second best."""
    plain_lead: float = math.inf
    """A merge with such a lead is made without bringing the other scores up to date."""


class Fringe(NamedTuple):
    """The states so far, and what is known of merging the nodes next to them."""

    states: Ints
    """The nodes that became states."""
    number: Ints
    """For each node, its place among the states, or -1."""
    evidence: Floats
    """Indexed by [state, free letter, target]: what `_merge` last gave, or else infinity."""
    scored_at: Ints
    """Indexed by [state, free letter]: how many merges had been made by then."""
    counts: Ints
    """Of states and of merges."""

    @classmethod
    def of(cls, nodes: int, free_letters: int, most_states: int) -> Fringe:
        number = np.full(nodes, -1, np.int32)
        number[0] = 0
        return cls(
            np.zeros(most_states, np.int32),
            number,
            np.full((most_states, free_letters, most_states), math.inf),
            np.zeros((most_states, free_letters), np.int32),
            np.array([1, 0], np.int32),
        )


@lean_kernel
def weigh(tree: Graph, parent: Ints) -> None:
    """Count the nodes behind each node of a new tree."""
    for node in range(len(parent) - 1, 0, -1):
        tree.weight[parent[node]] += tree.weight[node]


@lean_kernel
def red_blue(tree: Graph, free: Ints, scoring: Scoring, fringe: Fringe, scratch: Scratch) -> int:
    """Merge a weighed tree. Returns the number of states, 0 if it runs out of them, or PAUSED.

    In each round, a node next to the states that fits none of them becomes one. If there is no
    such node, the one with the greatest lead is merged. Merges only add to what a state has shown,
    so a pair that has clashed is never tried again.
    """
    states, number, evidence, scored_at, counts = fringe
    factors, eager = scoring.random_factors, scoring.plain_lead == math.inf
    afresh, tried = eager, 0
    while True:
        size, merges = counts[0], counts[1]
        new = origin = by = into = 0
        best = -math.inf
        for source in range(size):
            for index in range(len(free)):
                node = tree.edges[states[source], free[index]]
                if not node or number[tree.merged_into[node]] >= 0:
                    continue
                known = evidence[source, index]
                stale = known[0] == math.inf or (afresh and scored_at[source, index] < merges)
                first, second, target = -1.0, 0.0, 0
                scratch.work_left[0] -= size
                for state in range(size):
                    if known[state] == math.inf or (stale and known[state] >= 0):
                        known[state] = _merge(tree, states[state], node, scratch, False)
                    score = known[state]
                    if score < 0:
                        continue
                    if state == source:
                        score = score * scoring.loop_factor + scoring.loop_bonus
                    tried += 1
                    score *= factors[tried % len(factors)]
                    second = max(second, min(first, score))
                    if score > first:
                        first, target = score, state
                if stale:
                    scored_at[source, index] = merges
                if scratch.work_left[0] < 0:
                    return PAUSED
                lead = first - scoring.rival_share * second
                if first < 0:
                    if not new or tree.weight[node] > tree.weight[new]:
                        new = node
                elif lead > best:
                    best, origin, by, into = lead, source, index, target
        if new:
            if size == len(states):
                return 0
            states[size], number[new] = new, size
            counts[0] += 1
        elif best == -math.inf:
            return int(size)
        elif best < scoring.plain_lead and not afresh:
            afresh = True
            continue
        else:
            node = tree.edges[states[origin], free[by]]
            if afresh or _merge(tree, states[into], node, scratch, False) >= 0:
                _merge(tree, states[into], node, scratch, True)
                counts[1] += 1
            else:
                evidence[origin, by, into] = -1.0
        afresh = eager


def representatives(graph: Graph) -> Ints:
    """For each node, the one that stands for it after all merges."""
    found = graph.merged_into
    while not np.array_equal(further := found[found], found):
        found = further
    return found
