"""Finds small tables by simulated annealing, from several kinds of start. It proves nothing.

Tables are judged on a working set of paths. One that fits those is tried on the whole tree, and the
shortest paths that it fails on join the set.
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np

from rmlang.inference import kernels
from rmlang.inference.evidence.advice import joined, product
from rmlang.inference.evidence.problem import Problem
from rmlang.inference.evidence.working_set import WorkingSet
from rmlang.inference.observations import END, ENDED
from rmlang.inference.search import em
from rmlang.inference.search.grafting import grafts
from rmlang.inference.search.merging import mergers
from rmlang.inference.search.state_merging import Folder
from rmlang.model.arrays import Ints

type Stretch = Generator[Ints, None, Ints]
type Price = tuple[float, float]
"""The weight and the knee of the price of misfit."""

_TEMPERATURE = 0.5
_RISING = ((40.0, 100.0), (100.0, 100.0), (200.0, 100.0), (200.0, 20.0))
"""At the first price only states that explain much are kept; at the last, nearly any."""
_MELTING = ((20.0, 100.0), (50.0, 100.0), (120.0, 100.0), (200.0, 20.0))
_EAGER = ((40.0, 10.0), (160.0, 10.0))
_MENDING = (600.0, 100.0)
_STRICT = (1e6, 1.0)
_NEAR = 60
"""A misfit that a few more states can remove."""
_ROOM = 4
"""How many states one stretch of annealing may add."""
_LARGE = 12
"""Past this many states, stretches get no longer."""
_NEW_WITNESSES = 4
_GRAFTS = 3
_TYPICAL_NODES = 15_000
_VARIED = 0.005
"""The share of unusual steps from which a soft machine does better than annealing alone."""
_SOFT_ROUNDS = 70
_FOLDED_LETTERS = 256
_FOLDING_WORK = 10e6
_UNADVISED_WORK = 50e6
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

    def __init__(self, problem: Problem, start: Ints, most_states: int, seed: int) -> None:
        self.problem = problem
        self.best: Found | None = None
        self.work = 0.0
        self.progress_at = 0.0
        """The work done when the search last came clearly closer to a fit."""
        self._most_states = most_states
        self._random = np.array([seed], np.int64)
        self._set = WorkingSet(problem)
        self._sharpness = 0.0
        self._misfit = self._closest = math.inf
        self._steps = self._find(start if len(start) <= most_states else problem.blank())

    def find(self, work: float) -> None:
        """Look for any table that fits, until this much work is done in all. It can be resumed."""
        while self.best is None and self.work < work:
            next(self._steps)

    def offer(self, table: Ints) -> None:
        """Keep a table if it fits and is the best so far."""
        self._finish(self._anneal(table, len(table), _STRICT, 0), math.inf)

    def shrink(self, fewest_states: int, patience: int, work: float) -> Ints:
        """Melt the best table and let it set again, until that stops giving better ones."""
        work += self.work
        failures = 0
        self._merge(fewest_states)
        while (before := self.best) and failures < patience and self.work < work:
            table, size = before.table, len(before.table)
            moves = self._neighbours(size)
            self._finish(self._anneal(table, size, _STRICT, moves), work)
            if self.best is before and size > fewest_states:
                longer = moves * (1 + failures // 2)
                for price in _MELTING[failures % 2 :]:
                    table = self._finish(self._anneal(table, size + 1, price, longer), work)
            failures = failures + 1 if self.best is before else 0
            if failures and size <= fewest_states:
                break
        return self._best_table

    def sharpen(self, work: float) -> Ints:
        """Under noise, part rewards that plainly differ, where that takes no further state."""
        nodes, table = self.problem.nodes, self._best_table
        paying = np.flatnonzero((nodes.low != 0) | (nodes.high != 0)).astype(np.int32)
        paying = paying[np.argsort(nodes.depth[paying], kind="stable")]
        self._set.include(paying[np.cumsum(nodes.depth[paying]) < _SHARPENING_NODES])
        self._set.include_first(_SHARPENING_NODES // 4)
        self._sharpness, self.best = _SHARPNESS, None
        moves = 4 * self._neighbours(len(table))
        self._finish(self._anneal(table, len(table), _STRICT, moves), self.work + work)
        return self._best_table

    @property
    def _best_table(self) -> Ints:
        assert self.best, "only a search that has found a table can improve it"
        return self.best.table

    def _merge(self, fewest_states: int) -> None:
        """Annealing cannot merge two states if their successors would have to merge too."""
        problem, before = self.problem, None
        while self.best is not before and len(table := self._best_table) > fewest_states:
            before = self.best
            for merged in mergers(table, problem.cells(table), problem.noise):
                self.offer(merged)
                if self.best is not before:
                    break

    def _find(self, table: Ints) -> Iterator[Ints]:
        """First near the start and on counterexamples alone; then on typical episodes too."""
        start = table
        for price in _EAGER:
            table = yield from self._grow(table, price, 1)
        yield from self._graft(start)
        if len(self.problem.constraints.starts):
            yield from self._advise(start)
        random = np.random.default_rng(self._random.view(np.uint64))
        typical = WorkingSet(self.problem)
        typical.include_first(_TYPICAL_NODES)
        folder = Folder(self.problem, typical, self._most_states, random)
        for _ in range(2):
            yield from self._fold(folder, table, _FOLDING_WORK)
            table = yield from self._regrow(table, 2)
        self._set.include_first(_TYPICAL_NODES)
        yield from self._anneal(self.problem.blank(), 0, _STRICT, 0)
        # Explaining less than this share of the misfit is what chance alone achieves.
        self._closest = 0.75 * self._misfit
        varied = len(self._set.kinds.unusual) > _VARIED * len(self._set)
        while True:
            yield from self._fold(folder, table, 10 * _FOLDING_WORK)
            if varied:
                table = yield from self._soften(table, random)
            table = yield from self._regrow(table, 3 if varied else 6)

    def _fold(self, folder: Folder, meanwhile: Ints, work: float) -> Iterator[Ints]:
        """Try the tables that state merging agrees on. Those that nearly fit are mended."""
        work += self.work
        while self.work < work and self.problem.letters <= _FOLDED_LETTERS:
            table, spent = folder.attempt(_WORK_PER_CALL)
            self.work += spent
            yield meanwhile
            if table is not None:
                yield from self._grow(table, _MENDING, 1)

    def _graft(self, table: Ints) -> Iterator[Ints]:
        """Give the shortest paths that a table fails on states of their own, and mend the rest."""
        problem, nodes = self.problem, self.problem.nodes
        best_paid = np.flatnonzero(nodes.high[1:] >= nodes.high[1:].max() - problem.noise) + 1
        nearest_best = int(best_paid[nodes.depth[best_paid].argmin()])
        for _ in range(_GRAFTS):
            ranked = []
            for node in dict.fromkeys(
                [*problem.witnesses(table)[:1].ravel().tolist(), nearest_best]
            ):
                for graft in grafts(problem, table, node, self._most_states):
                    yield from self._anneal(graft, 0, _STRICT, 0)
                    ranked.append(graft)
            if not ranked:
                return
            # Judging them has enlarged the working set, so only now do their misfits compare.
            misfits = []
            for graft in ranked:
                yield from self._anneal(graft, 0, _STRICT, 0)
                misfits.append(self._misfit * 1.2 ** len(graft))
            table = yield from self._grow(ranked[int(np.argmin(misfits))], _MENDING, 1)

    def _advise(self, start: Ints) -> Iterator[Ints]:
        """No single move may bring a table closer to its advice, but their product obeys it."""
        problem = self.problem
        unadvised = replace(problem, constraints=joined([], problem.letters))
        plain = Search(unadvised, start, self._most_states, int(self._random[0]))
        while not plain.best and plain.work < _UNADVISED_WORK:
            before = plain.work
            plain.find(before + 1)
            self.work += plain.work - before
            yield start
        if plain.best:
            table = plain.best.table
            ends = problem.cells(table).flags.reshape(table.shape) & ENDED > 0
            joint = product(np.where(ends, END, table), problem.constraints, self._most_states)
            if joint is not None:
                blank = problem.blank(len(joint))
                blank[:, problem.free] = joint[:, problem.free]
                yield from self._anneal(blank, 0, _STRICT, 0)

    def _regrow(self, table: Ints, patience: int) -> Stretch:
        """Shed the states that explain little, then add states for as long as a fit seems near."""
        for price in _RISING:
            table = yield from self._grow(table, price, patience)
        self._note_progress()
        for _ in range(3):
            if self._misfit < _NEAR:
                table = yield from self._grow(table, _EAGER[-1], 1)
        return table

    def _note_progress(self) -> None:
        if 0 < self._misfit < 0.9 * self._closest:
            self._closest, self.progress_at = self._misfit, self.work

    def _grow(self, table: Ints, price: Price, patience: int) -> Stretch:
        most = min(self._most_states, len(table) + _ROOM)
        moves = patience * self._neighbours(min(len(table), _LARGE) + 1)
        return self._anneal(table, most, price, moves)

    def _soften(self, table: Ints, random: np.random.Generator) -> Stretch:
        """A fresh start from a soft machine, unless the sample or its alphabet is too large."""
        problem = self.problem
        each = 400 * len(self._set) + 20 * problem.letters * em.STATES**2
        if each > _WORK_PER_CALL:
            return table
        machine = em.ProbabilisticMachine(
            self._set.nodes, self._set.kinds.kind, problem.letters, random
        )
        misfits = []
        for _ in range(_SOFT_ROUNDS // 5):
            for _ in range(5):
                machine.improve()
                self.work += each
            table = yield from self._anneal(problem.adopt(machine.rounded()), 0, _STRICT, 0)
            misfits.append(self._misfit)
            if misfits[-1] == 0 or (len(table) > 1 and misfits[-3:] == [misfits[-1]] * 3):
                break
        # A rounding is often right but for a few edges near the start, which melting would waste.
        before = math.inf
        while self._misfit < 0.8 * before:
            before = self._misfit
            table = yield from self._grow(table, _MENDING, 1)
            self._note_progress()
        return table

    def _neighbours(self, states: int) -> int:
        """About how many moves lead away from a table."""
        return states * (states + 8) * len(self.problem.free)

    def _finish(self, stretch: Stretch, work: float) -> Ints:
        """The table that a stretch reaches, at its end or when this much work is done in all."""
        table = next(stretch)
        while self.work < work and (later := next(stretch, None)) is not None:
            table = later
        return table

    def _anneal(self, table: Ints, most_states: int, price: Price, moves: int) -> Stretch:
        """Yields the table reached, often enough for budgets and Ctrl-C."""
        problem, size = self.problem, len(table)
        left = moves if len(problem.free) else 0
        tables = np.zeros((3, max(size, most_states) + 1, problem.letters), np.int32)
        tables[0, :size] = table
        while True:
            nodes, kinds, cells = self._set.nodes, self._set.kinds, size * problem.letters
            each = (
                len(self._set)
                + 4 * len(kinds.unusual)
                + cells * (8 + len(problem.constraints.next))
            )
            bar = (
                self.best.rank - 1e-6 if self.best else (self._most_states + 1) * kernels.STATE_RANK
            )
            size, made, judged, self._misfit, rank = kernels.anneal(
                tables,
                size,
                nodes,
                kinds,
                problem.constraints,
                problem.free,
                problem.noise,
                kernels.Objective(most_states, *price, self._sharpness, _TEMPERATURE, bar),
                min(left, _WORK_PER_CALL // each + 1),
                self._random,
                problem.scratch(len(self._set), len(tables[0])),
            )
            self.work += 30_000 + judged * each + made * 6 * cells
            left -= max(made, 1)
            table = tables[0, :size].copy()
            if self._misfit == 0 and rank < bar:
                self._try(Found(table, rank))
            yield table
            if left <= 0:
                return table

    def _try(self, found: Found) -> None:
        witnesses = self.problem.witnesses(found.table)
        self.work += 30_000 + 5 * len(self.problem.nodes.parent)
        if len(witnesses):
            self._set.include(witnesses[:_NEW_WITNESSES].ravel())
            self.work += 100_000 + 100 * len(self._set)
        else:
            self.best = found
