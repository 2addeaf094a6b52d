"""Kernels that go through an episode step by step: backward for the best values, and forward for
a policy's. Both visit only the nodes where something is happening."""

from typing import NamedTuple

import numpy as np

from rmlang.jit import inline, lean_kernel
from rmlang.model.arrays import Floats, Ints, Offsets

_UNDERFLOW = 1e-300
_MOSTLY = 3
"""Once one node in so many has changed, visiting all costs less than finding their sources."""


class Graph(NamedTuple):
    """A product's nodes within the horizon, nearest first.

    Row `node * choices + action` is worth its `constant` plus each term's `weight * value[term]`.
    """

    choices: int
    depth: Ints
    """The fewest steps to each node."""
    constant: Floats
    last_term: Offsets
    term: Ints
    weight: Floats


class Backward(NamedTuple):
    """Where a backward induction stands."""

    value: Floats
    choice: Ints
    """Empty where only the values are wanted."""
    due: Ints
    """The nodes to visit at the coming step."""
    changed: Ints
    changed_value: Floats
    listed_at: Offsets
    """For each node, the last step at which it was due."""
    last_source: Offsets
    source: Ints
    """The nodes that lead to each node."""


@inline
def _worth(graph: Graph, value: Floats, row: int) -> float:
    total: float = graph.constant[np.uint64(row)]
    for term in range(graph.last_term[np.uint64(row)], graph.last_term[np.uint64(row + 1)]):
        total += graph.weight[np.uint64(term)] * value[np.uint32(graph.term[np.uint64(term)])]
    return total


@lean_kernel
def induct_backward(
    graph: Graph,
    at: Backward,
    switches: Offsets,
    step: int,
    due: int,
    precision: float,
    budget: int,
) -> tuple[int, int, int]:
    """Work out the values from `step` down to 0, or until they no longer change.

    Returns the step and the number of nodes due to resume with, once about `budget` nodes have been
    visited, and how many `switches` were written. Each is (step, node, action): a choice that
    holds from that step on, in place of the one before.
    """
    value, written = at.value, 0
    while (
        step >= 0 and due and budget > 0 and (written + due <= len(switches) or not len(at.choice))
    ):
        changes = 0
        for node in at.due[:due]:
            if graph.depth[node] > step:
                continue
            best, action, first = -np.inf, 0, node * graph.choices
            for other in range(graph.choices):
                worth = _worth(graph, value, first + other)
                action, best = other if worth > best else action, max(best, worth)
            if len(at.choice) and action != at.choice[node]:
                gain = best - _worth(graph, value, first + at.choice[node])
                if gain > precision * abs(best):
                    switch = switches[written]
                    switch[0], switch[1], switch[2] = step + 1, node, at.choice[node]
                    at.choice[node], written = action, written + 1
            if abs(best - value[node]) > precision * abs(best) + _UNDERFLOW:
                at.changed[changes], at.changed_value[changes] = node, best
                changes += 1
        budget, step, due = budget - due - 1, step - 1, 0
        for index in range(changes):
            value[at.changed[index]] = at.changed_value[index]
        if changes * _MOSTLY > len(value):
            due = len(value)
            for node in range(due):
                at.due[node] = node
            continue
        for node in at.changed[:changes]:
            for source in at.source[at.last_source[node] : at.last_source[node + 1]]:
                if at.listed_at[source] != step:
                    at.listed_at[source], at.due[due] = step, source
                    due += 1
    return step, due, written


class Forward(NamedTuple):
    """Where a policy's episodes stand: the discounted `mass` of each of the `occupied` nodes."""

    choice: Ints
    occupied: Ints
    mass: Floats
    reached: Ints
    arriving: Floats
    """For each node. It is zero between steps."""


@lean_kernel
def follow_forward(
    graph: Graph,
    at: Forward,
    switches: Offsets,
    worth: Floats,
    horizon: int,
    relative: float,
    absolute: float,
    step: int,
    count: int,
    earned: float,
    budget: int,
) -> tuple[int, int, float]:
    """Add up what is earned, until the horizon or until what is left can be `worth` too little.

    Returns the step, the number of occupied nodes and the earnings to resume with, once about
    `budget` nodes have been visited. `switches` are those from `step` on.
    """
    applied = 0
    while step < horizon and count and budget > 0:
        while applied < len(switches) and switches[applied, 0] <= step:
            at.choice[switches[applied, 1]] = switches[applied, 2]
            applied += 1
        reached = 0
        for index in range(count):
            node, mass = at.occupied[index], at.mass[index]
            row = np.uint64(node * graph.choices + at.choice[node])
            earned += mass * graph.constant[row]
            for term in range(graph.last_term[row], graph.last_term[row + np.uint64(1)]):
                target = np.uint32(graph.term[np.uint64(term)])
                at.reached[reached] = target
                reached += at.arriving[target] == 0
                at.arriving[target] += mass * graph.weight[np.uint64(term)] + _UNDERFLOW
        # Half the error goes to what is dropped on the way, and half to what is left at the end.
        allowed = (relative * abs(earned) + absolute) / 2
        least, left = allowed / horizon / max(reached, 1), 0.0
        budget, step, count = budget - count, step + 1, 0
        for node in at.reached[:reached]:
            mass, at.arriving[node] = at.arriving[node], 0.0
            at.occupied[count], at.mass[count] = node, mass
            count += (mass * worth[node] > least) & (mass > 1e6 * _UNDERFLOW)
            left += mass * worth[node]
        count = count if left > allowed else 0
    return step, count, earned
