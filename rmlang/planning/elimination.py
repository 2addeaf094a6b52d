"""Policy iteration by Gaussian elimination, for a component whose sweeps crawl.

They do at a discount near 1, and along a long way with setbacks: each sweep allows for one more.
"""

from typing import NamedTuple

import numpy as np

from rmlang.jit import inline, lean_kernel
from rmlang.model.arrays import Floats, Ints, Offsets
from rmlang.planning.bellman import Equations

_UNDERFLOW = 1e-300
_MOST_WORK = 2_000_000_000
"""Some seconds, since a kernel ignores Ctrl-C."""
_DEARER = 4
"""How many terms of a sweep take as long as one of an elimination."""
_HEAD_START = 0.001
"""The share of its budget that an elimination may run ahead of its progress."""
_FILL = 4
"""How many times its own terms a component's eliminated rows may take, or else `_LEAST_ROOM`."""
_LEAST_ROOM = 4_000_000


class _Rows(NamedTuple):
    """Each node's value as a constant plus weighted values of later nodes."""

    constant: Floats
    last_term: Offsets
    term: Ints
    weight: Floats


class Elimination:
    """It only moves the values. The sweeps go on from there, and decide when they are exact."""

    def __init__(self, equations: Equations, choices: int) -> None:
        self._equations, self._choices = equations, choices
        self._component, self._last, self._due = -1, 0, 0

    def offer(self, component: int, size: int, sweeps: int) -> None:
        """Solve for the greedy policy's values, if that takes less than the sweeps have."""
        if component != self._component:
            self._component, self._last, self._due = component, 0, 0
        if sweeps < self._due:
            return
        terms = int(self._equations.last_term[size * self._choices])
        room, budget = (
            max(_FILL * terms, _LEAST_ROOM),
            min((sweeps - self._last) * terms // _DEARER, _MOST_WORK),
        )
        rows = _Rows(
            np.empty(size), np.zeros(size + 1, np.int64), np.empty(room, np.int32), np.empty(room)
        )
        if _eliminate(self._equations, self._choices, rows, np.zeros(size), budget):
            self._last = sweeps
        else:
            self._due = 2 * sweeps - self._last


@inline
def _greedy(equations: Equations, node: int, choices: int) -> int:
    """Where values have yet to arrive, a tie goes to what heads for the first, better nodes."""
    best, most_headway, greedy = -np.inf, -np.inf, 0
    for choice in range(node * choices, (node + 1) * choices):
        total, headway = equations.constant[choice], 0.0
        for term in range(equations.last_term[choice], equations.last_term[choice + 1]):
            total += equations.weight[term] * equations.value[equations.term[term]]
            headway += equations.weight[term] * (node - equations.term[term])
        if total > best or (total == best and headway > most_headway):
            best, most_headway, greedy = total, headway, choice
    return greedy


@lean_kernel
def _eliminate(equations: Equations, choices: int, rows: _Rows, row: Floats, budget: int) -> bool:
    """False, with nothing changed, as soon as it is clear that `budget` or `rows` will not do.

    All weights are positive, so even the tiniest value keeps its digits. `row` holds zeros.
    """
    size, used, work, value = len(row), 0, 0, equations.value
    for node in range(size):
        greedy = _greedy(equations, node, choices)
        # Later nodes are listed as they come, and earlier ones are substituted in their order.
        constant, earliest, first = equations.constant[greedy], node, used
        terms, weights, share, earlier = equations.term, equations.weight, 1.0, -1
        start, stop = equations.last_term[greedy], equations.last_term[greedy + 1]
        while earlier < node:
            work += stop - start + 1
            if used + stop - start > len(rows.term):
                return False
            for term in range(start, stop):
                other = terms[term]
                rows.term[used] = other
                used += other > node and row[other] == 0
                row[other] += share * weights[term] + _UNDERFLOW
                earliest = min(earliest, other)
            earlier = max(earlier + 1, earliest)
            if earlier < node:
                terms, weights, share, row[earlier] = rows.term, rows.weight, row[earlier], 0.0
                start = rows.last_term[earlier]
                stop = rows.last_term[earlier + 1] if share else start
                constant += share * rows.constant[earlier]

        leaving, row[node] = 1 - row[node], 0.0
        for term in range(first, used):
            rows.weight[term], row[rows.term[term]] = row[rows.term[term]] / leaving, 0.0
        rows.constant[node] = constant / leaving if abs(constant) > _UNDERFLOW else 0.0
        rows.last_term[node + 1] = used
        if work > budget * min(_HEAD_START + node / size, 1.0):
            return False

    for node in range(size - 1, -1, -1):
        total = rows.constant[node]
        for term in range(rows.last_term[node], rows.last_term[node + 1]):
            total += rows.weight[term] * value[rows.term[term]]
        value[node] = total if abs(total) > _UNDERFLOW else 0.0
    return True
