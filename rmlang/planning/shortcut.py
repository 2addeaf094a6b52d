"""Policy iteration by a dense solve, for a component whose sweeps crawl at a discount near 1."""

import numpy as np

from rmlang.planning.bellman import Equations

_LARGEST = 3000
_SWEEP_COST = 300
"""What a term of a sweep costs, in operations of a dense solve."""


class Shortcut:
    """It only moves the values. The sweeps go on from there, and decide when they are exact."""

    def __init__(self, equations: Equations, choices: int) -> None:
        self._equations, self._choices = equations, choices
        self._component, self._sweeps, self._greedy = -1, 0, np.zeros(0, np.int64)
        """As they were at the last solve."""

    def offer(self, component: int, size: int, sweeps: int) -> None:
        """Solve for the greedy policy's values, once the sweeps have cost more than that will."""
        equations, rows = self._equations, size * self._choices
        terms = int(equations.last_term[rows])
        if component != self._component:
            self._component, self._sweeps, self._greedy = component, 0, self._greedy[:0]
        if size > _LARGEST or (sweeps - self._sweeps) * terms * _SWEEP_COST < size**3:
            return
        row = np.arange(rows).repeat(np.diff(equations.last_term[: rows + 1]))
        term, weight = equations.term[:terms], equations.weight[:terms]
        worth = equations.constant[:rows] + np.bincount(row, weight * equations.value[term], rows)
        greedy = np.arange(0, rows, self._choices) + worth.reshape(size, -1).argmax(axis=1)
        if np.array_equal(greedy, self._greedy):
            return
        self._sweeps, self._greedy = sweeps, greedy
        chosen = row == greedy[row // self._choices]
        matrix = np.eye(size)
        np.subtract.at(matrix, (row[chosen] // self._choices, term[chosen]), weight[chosen])
        equations.value[:size] = np.linalg.solve(matrix, equations.constant[greedy])
