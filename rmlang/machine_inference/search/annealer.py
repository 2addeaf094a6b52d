"""Judges and anneals tables for one search, counts the work, and keeps the best table that fits.

Tables are judged on a working set of paths. One that fits those is tried on the whole tree, and the
shortest paths that it fails on join the set.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from rmlang.machine_inference import kernels
from rmlang.machine_inference.evidence.problem import Problem
from rmlang.machine_inference.evidence.working_set import WorkingSet
from rmlang.machine_inference.tuning import TUNING, Price
from rmlang.model.arrays import Ints

type Run = Generator[Ints, None, Ints]
"""Yields the table reached so far, often enough for budgets and Ctrl-C, and returns the last."""

_MOVES = kernels.Moves.of(TUNING.move_odds)


@dataclass(frozen=True, eq=False)
class Found:
    table: Ints
    rank: float
    """Orders tables by their states, then by the price of their edges."""


class Annealer:
    def __init__(self, problem: Problem, most_states: int, seed: int) -> None:
        self.problem, self.most_states = problem, most_states
        self.paths = WorkingSet(problem)
        self.random = np.array([seed], np.int64)
        self.best: Found | None = None
        self.work = 0.0
        self.misfit = math.inf
        """Of the last table reached, on the working set."""
        self.entropy_price = 0.0
        self.settled = False
        """Whether the best table is large, dense and well supported. Annealing cannot shrink such
        a table, and would only trade its likeliest edges for self-loops."""

    @property
    def best_table(self) -> Ints:
        assert self.best, "only a search that has found a table can improve it"
        return self.best.table

    def offer(self, table: Ints) -> None:
        """Keep a table if it fits and is the best so far."""
        self.finish(self.judge(table), math.inf)

    def judge(self, table: Ints) -> Run:
        """`offer` as a run, which returns the table without the states that are never reached."""
        return self.anneal(table, len(table), TUNING.strict_price, 0)

    def repair(self, table: Ints) -> Run:
        """Anneal a table that nearly fits."""
        return self.grow(table, TUNING.repair_price)

    def grow(self, table: Ints, price: Price, sweeps: int = 1) -> Run:
        """Anneal with room for a few more states."""
        most = min(self.most_states, len(table) + TUNING.new_states)
        moves = sweeps * self.sweep(min(len(table), TUNING.longest_run_states) + 1)
        return self.anneal(table, most, price, moves)

    def sweep(self, states: int) -> int:
        """About how many moves lead away from a table."""
        return states * (states + TUNING.structural_moves) * len(self.problem.free)

    def finish(self, run: Run, work: float) -> Ints:
        """The table that a run reaches, at its end or when this much work is done in all."""
        table = next(run)
        while self.work < work and (later := next(run, None)) is not None:
            table = later
        return table

    def anneal(self, table: Ints, most_states: int, price: Price, moves: int) -> Run:
        problem, paths, size = self.problem, self.paths, len(table)
        left = moves if len(problem.free) else 0
        tables = np.zeros((3, max(size, most_states) + 1, problem.letters), np.int32)
        tables[0, :size] = table
        while True:
            cells, objective = size * problem.letters, self._objective(most_states, price)
            each = (
                len(paths)
                + TUNING.unusual_node_work * len(paths.kinds.unusual)
                + cells * (TUNING.judged_cell_work + len(problem.constraints.next))
            )
            size, made, judged, self.misfit, rank = kernels.anneal(
                tables,
                size,
                paths.nodes,
                paths.kinds,
                problem.constraints,
                problem.free,
                problem.noise,
                objective,
                _MOVES,
                min(left, TUNING.work_per_call // each + 1),
                self.random,
                problem.scratch(len(paths), len(tables[0])),
            )
            self.work += TUNING.call_work + judged * each + made * TUNING.moved_cell_work * cells
            left -= max(made, 1)
            table = tables[0, :size].copy()
            if self.misfit == 0 and rank < objective.bar:
                self._check(Found(table, rank))
            yield table
            if left <= 0:
                return table

    def _objective(self, most_states: int, price: Price) -> kernels.Objective:
        too_large = (self.most_states + 1) * kernels.STATE_RANK
        return kernels.Objective(
            most_states=most_states,
            weight=price.weight,
            knee=price.knee,
            entropy_price=self.entropy_price,
            reset_price=TUNING.reset_price,
            least_clash_misfit=TUNING.least_clash_misfit,
            advice_misfit=TUNING.advice_misfit,
            idle_misfit=TUNING.idle_misfit,
            temperature=TUNING.temperature,
            bar=self.best.rank - 1e-6 if self.best else too_large,
        )

    def _check(self, found: Found) -> None:
        """Keep a table that fits the whole tree, or else learn from its counterexamples."""
        witnesses = self.problem.witnesses(found.table)
        self.work += TUNING.call_work + TUNING.checked_node_work * len(self.problem.nodes.parent)
        if len(witnesses):
            self.paths.include(witnesses[: TUNING.counterexamples].ravel())
            self.work += TUNING.setup_work + TUNING.included_node_work * len(self.paths)
        else:
            self.best = found
