"""Finds small tables by simulated annealing. It proves nothing.

Tables are judged on a working set of paths through the tree. One that fits those is tried on the
whole tree, and the shortest paths that it fails on join the set.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from rmlang.inference import kernels
from rmlang.inference.observations import ENDED, Nodes
from rmlang.inference.problem import Problem, scratch
from rmlang.model.arrays import Ints

_W0, _M0, _GROW, _LIGHT, _MELT, _EXTRA, _M1 = 2.0, 2, 1.5, 4, 1.0, 2, 4
_TEMPERATURE = 0.3
_HEAVIEST = 20.0
"""The price of a unit of misfit at the end of a sweep, in edges."""
_STAGES = 8
_NEW_WITNESSES = 4
_WORK_PER_CALL = 20_000_000
_SHARPNESS = 1 / 8
"""Under noise, an edge is worth having if it makes the rewards e^8 times as likely."""
_SHARPENING_NODES = 4000


@dataclass(frozen=True, eq=False)
class Found:
    table: Ints
    rank: float
    """Orders tables by their states, then by the price of their edges."""


class Search:
    """Work is counted in nodes and cells visited, so that results do not depend on the clock."""

    def __init__(self, problem: Problem, seed: int, paths: Ints) -> None:
        self.problem = problem
        self.work = 0
        self.best: Found | None = None
        self.paths = np.zeros(0, np.int32)
        """The last nodes of the working set's paths."""
        self._random = np.array([seed], np.int64)
        self._marked = np.zeros(len(problem.nodes.parent), np.bool_)
        self._marked[0] = True
        self._sharpness = 0.0
        self._include(paths)

    def find(self, start: Ints, most_states: int, budget: float) -> None:
        """Look for any table that fits: first near `start`, then ever further and longer."""
        budget += self.work
        moves = self._neighbours(len(start) + 1)
        reached = self._sweep(start, most_states, _W0, moves * _M0, budget, True)
        while self.best is None and self.work < budget:
            moves *= _GROW
            lightest = _LIGHT / max(self._blank_misfit(), 2)
            reached = self._sweep(reached, most_states, lightest, moves * 4, budget, True)

    def offer(self, table: Ints) -> None:
        """Keep a table if it fits and is the best so far."""
        self._anneal(table, len(table), _HEAVIEST, 0, math.inf)

    def shrink(self, fewest_states: int, patience: float, budget: float) -> None:
        """Melt the best table and let it set again, until that stops giving better ones."""
        budget += self.work
        failures = 0
        while self.best is not None and failures < patience and self.work < budget:
            before = self.best
            size = len(before.table)
            moves = self._neighbours(size)
            self._anneal(before.table, size, _HEAVIEST, moves, budget)
            if len(self.best.table) <= fewest_states and self.best is before:
                failures += 1
            lightest = _MELT / 2.5 ** (failures % 3)
            self._sweep(self.best.table, size + _EXTRA, lightest, moves * _M1, budget, False)
            failures = failures + 1 if self.best is before else 0

    def sharpen(self, budget: float) -> None:
        """Under noise, part rewards that plainly differ, where that takes no further state."""
        if self.best is None:
            return
        nodes, table = self.problem.nodes, self.best.table
        paying = np.flatnonzero((nodes.low != 0) | (nodes.high != 0)).astype(np.int32)
        paying = paying[np.argsort(nodes.depth[paying], kind="stable")]
        self._include(paying[np.cumsum(nodes.depth[paying]) < 4 * _SHARPENING_NODES])
        self._include(np.arange(min(len(nodes.parent), _SHARPENING_NODES // 4), dtype=np.int32))
        self._sharpness, self.best = _SHARPNESS, None
        moves = 4 * self._neighbours(len(table))
        self._anneal(table, len(table), _HEAVIEST, moves, self.work + budget)

    def _neighbours(self, states: int) -> float:
        """About how many moves lead away from a table."""
        return states * (states + 8) * len(self.problem.free)

    def _sweep(
        self, table: Ints, most_states: int, weight: float, moves: float, budget: float, hasty: bool
    ) -> Ints:
        """Anneal while misfit grows dearer. At first states and edges that explain little go."""
        for stage in np.geomspace(weight, _HEAVIEST, _STAGES):
            table = self._anneal(table, most_states, stage, moves / _STAGES, budget, hasty)
            if self.work >= budget or (hasty and self.best):
                break
        return table

    def _anneal(
        self,
        table: Ints,
        most_states: int,
        weight: float,
        moves: float,
        budget: float,
        hasty: bool = False,
    ) -> Ints:
        """Returns the table reached. A hasty search stops at the first that fits."""
        problem, size = self.problem, len(table)
        left = int(moves) if len(problem.free) else 0
        tables = np.zeros((3, max(size, most_states) + 1, problem.letters), np.int32)
        tables[0, :size] = table
        while True:
            nodes = len(self._kinds)
            each = nodes + size * problem.letters * (6 + len(problem.bans.next))
            bar = self.best.rank - 1e-6 if self.best else (most_states + 1) * kernels.STATE_RANK
            size, made, misfit, rank = kernels.anneal(
                tables,
                size,
                self._nodes,
                self._kinds,
                problem.bans,
                problem.free,
                problem.noise,
                kernels.Climate(most_states, float(weight), self._sharpness, _TEMPERATURE, bar),
                min(left, _WORK_PER_CALL // each + 1),
                self._random,
                scratch(nodes, tables[0].size),
                self._logs,
            )
            self.work += (made + 1) * each
            self._misfit = misfit
            left -= made
            table = tables[0, :size].copy()
            if misfit == 0 and rank < bar:
                witnesses = problem.witnesses(table)
                self.work += 3 * len(self._marked)
                if len(witnesses):
                    self._include(witnesses[:_NEW_WITNESSES].ravel())
                    left -= 1
                else:
                    self.best = Found(table, rank)
            if left <= 0 or self.work >= budget or (hasty and self.best):
                return table

    def _blank_misfit(self) -> float:
        self._anneal(self.problem.blank(), 1, _HEAVIEST, 0, math.inf)
        return self._misfit

    def _include(self, paths: Ints) -> None:
        whole, noise = self.problem.nodes, self.problem.noise
        self.paths = np.concatenate([self.paths, paths])
        kernels.mark_paths(whole.parent, paths, self._marked)
        chosen = np.flatnonzero(self._marked)
        nodes = Nodes._make(column[chosen] for column in whole)
        self._nodes = nodes._replace(parent=np.searchsorted(chosen, nodes.parent).astype(np.int32))
        self._kinds = _kinds(nodes, noise)
        counts = np.arange(len(chosen) + 1)
        self._logs = counts * np.log(np.maximum(counts, 1))
        self.work += 50_000 + 30 * len(chosen)


def _kinds(nodes: Nodes, noise: float) -> Ints:
    """Sorts each letter's observations into a few kinds, whose mixing the search avoids."""
    value = nodes.low / 2 + nodes.high / 2
    if noise:
        value = np.where(value == 0, 0, np.floor(value / noise * 2) + 0.5)
    ranks = np.searchsorted(np.unique(value), value) * 2 + (nodes.flags & ENDED > 0)
    keys = nodes.letter.astype(np.int64) * 2 * len(value) + ranks
    kinds: Ints = (np.searchsorted(np.unique(keys), keys) % kernels.KINDS).astype(np.int32)
    return kinds
