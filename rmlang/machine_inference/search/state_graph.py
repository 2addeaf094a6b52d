"""Merging two states along with the states that they lead to, in a prefix tree or in a table."""

import math
from typing import NamedTuple

import numpy as np

from rmlang.jit import inline, lean_kernel
from rmlang.machine_inference.kernels import allowed_means
from rmlang.machine_inference.observations import ENDED, WENT_ON, Cells, Nodes
from rmlang.model.arrays import Floats, Ints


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
    """From a merge's evidence to its score."""

    loop_factor: float
    loop_bonus: float
    random_factors: Floats


@lean_kernel
def red_blue(
    tree: Graph,
    parent: Ints,
    free: Ints,
    scoring: Scoring,
    states: Ints,
    number: Ints,
    scratch: Scratch,
) -> int:
    """Merge a whole tree. Returns the number of states, or 0 if it runs out of states or of work.

    In each round, a node next to the states that fits none of them becomes one. If there is no
    such node, the merge with the best score is made. `states` gets the nodes that became states,
    and `number`, which comes filled with -1, each one's place among them.
    """
    weight, factors = tree.weight, scoring.random_factors
    for node in range(len(parent) - 1, 0, -1):
        weight[parent[node]] += weight[node]
    number[0], size, tried = 0, 1, 0
    while True:
        chosen = into = new = 0
        best = -math.inf
        for source in states[:size]:
            for letter in free:
                node = tree.edges[source, letter]
                if not node or number[tree.merged_into[node]] >= 0:
                    continue
                fits = False
                for state in states[:size]:
                    score = _merge(tree, state, node, scratch, False)
                    if scratch.work_left[0] < 0:
                        return 0
                    if score >= 0:
                        fits, tried = True, tried + 1
                        if state == source:
                            score = score * scoring.loop_factor + scoring.loop_bonus
                        score *= factors[tried % len(factors)]
                        if score > best:
                            best, chosen, into = score, node, state
                if not fits and (not new or weight[node] > weight[new]):
                    new = node
        if new:
            if size == len(states):
                return 0
            states[size], number[new] = new, size
            size += 1
        elif chosen:
            _merge(tree, into, chosen, scratch, True)
        else:
            return size


def representatives(graph: Graph) -> Ints:
    """For each node, the one that stands for it after all merges."""
    found = graph.merged_into
    while not np.array_equal(further := found[found], found):
        found = further
    return found
