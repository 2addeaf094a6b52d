"""Proposes roundings of a probabilistic machine, which is fitted by expectation maximisation.

Annealing changes one edge at a time, and is lost where no single edge explains anything. Here all
edges move at once, and with states to spare the probabilities tend to end as zeros and ones.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rmlang.jit import lean_kernel
from rmlang.machine_inference.observations import Nodes
from rmlang.machine_inference.search.rounds import Proposer, Search, Turn
from rmlang.machine_inference.tuning import TUNING
from rmlang.model.arrays import Ints

Weights = NDArray[np.float32]

_STATES = 32
"""A constant, so that the kernels' loops vectorise."""
_TINY = np.float32(1e-12)
_NEGLIGIBLE = np.float32(1e-4)


class ExpectationMaximisation(Proposer):
    """Every few shares are one fresh start."""

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        paths = self.annealer.paths
        self._varied = len(paths.kinds.unusual) > TUNING.em_unusual_share * len(paths)

    def suits(self) -> bool:
        return self._varied

    def propose(self, shares: int) -> Turn:
        for _ in range(math.ceil(shares / TUNING.em_shares_per_start)):
            step_work = (
                TUNING.em_node_work * len(self.annealer.paths)
                + TUNING.em_transition_work * self.problem.letters * _STATES**2
            )
            if step_work <= TUNING.work_per_call:
                yield from self._fit(step_work)
                yield from self._repair()

    def _fit(self, step_work: int) -> Turn:
        search, annealer, problem = self.search, self.annealer, self.problem
        paths = annealer.paths
        machine = ProbabilisticMachine(
            paths.nodes, paths.kinds.kind, problem.letters, search.random
        )
        misfits = []
        for _ in range(TUNING.em_roundings):
            for _ in range(TUNING.em_steps_per_rounding):
                machine.improve()
                annealer.work += step_work
            search.current = yield from annealer.judge(problem.adopt(machine.rounded()))
            misfits.append(annealer.misfit)
            settled = misfits[-TUNING.em_settled :].count(annealer.misfit) == TUNING.em_settled
            if annealer.misfit == 0 or (settled and len(search.current) > 1):
                return

    def _repair(self) -> Turn:
        """A rounding is often right but for a few edges, and low prices would waste it."""
        search, annealer, before = self.search, self.annealer, math.inf
        while annealer.misfit < TUNING.em_repair_gain * before:
            before = annealer.misfit
            search.current = yield from annealer.repair(search.current)
            search.note_progress()


class ProbabilisticMachine:
    def __init__(
        self, nodes: Nodes, kinds: Ints, letters: int, random: np.random.Generator
    ) -> None:
        """At first a step goes to one of a few random states or, in most starts, as often stays."""
        self._nodes, self._kinds = nodes, kinds
        few = np.square(np.square(np.square(random.random((letters, _STATES, _STATES)))))
        few += TUNING.em_least_chance
        stays = np.eye(_STATES) * (random.random() < TUNING.em_staying_starts)
        self._moves = self._before = _normalised(_normalised(few, 2) + stays, 2)
        """Indexed by [letter, state, next state]."""
        self._shows = np.ones((letters, kinds.max() + 1, _STATES), np.float32)
        self._scratch = np.empty((2, len(kinds), _STATES), np.float32)

    def improve(self) -> None:
        moves, nodes = self._moves, self._nodes
        moved, shown = np.zeros_like(moves), np.zeros_like(self._shows)
        back = np.ascontiguousarray(moves.transpose(0, 2, 1))
        below, before = self._scratch
        _explain(nodes.parent, nodes.letter, self._kinds, back, self._shows, below, before)
        _count(nodes.parent, nodes.letter, self._kinds, moves, below, before, moved, shown)
        # Momentum: most of the last step's change is made again.
        trend = np.sqrt(np.clip(moves / self._before, *TUNING.em_momentum_range))
        trend *= np.sqrt(trend)
        self._before = moves
        counts = (moved * moves + TUNING.em_prior_count) * trend
        self._moves = _normalised(_normalised(counts, 2) + TUNING.em_least_chance, 2)
        self._shows = _normalised(shown + TUNING.em_prior_count, 1)

    def likeliest_kinds(self) -> Ints:
        """Indexed as `rounded` is."""
        kinds: Ints = self._shows.argmax(axis=1).T.astype(np.int32)
        return kinds

    def rounded(self) -> Ints:
        table: Ints = self._moves.argmax(axis=2).T.astype(np.int32, order="C")
        return table


def _normalised(weights: NDArray[np.floating], axis: int) -> Weights:
    chances: Weights = (weights / weights.sum(axis=axis, keepdims=True)).astype(np.float32)
    return chances


# These loops add in a fixed order, so they vectorise without fast maths and agree on any processor.


@lean_kernel
def _explain(
    parent: Ints,
    letter: Ints,
    kind: Ints,
    back: Weights,
    shows: Weights,
    below: Weights,
    before: Weights,
) -> None:
    """How well each state explains what is below a node, if the machine is in it after the node's
    step (`below`) or before it (`before`)."""
    for node in range(len(parent)):
        for p in range(_STATES):
            below[node, p], before[node, p] = 1, 0
    for node in range(len(parent) - 1, 0, -1):
        into, own, sums, up = back[letter[node]], below[node], before[node], below[parent[node]]
        for q in range(0, _STATES, 4):
            a, b, c, d = own[q], own[q + 1], own[q + 2], own[q + 3]
            for p in range(_STATES):
                sums[p] += (
                    a * into[q, p] + b * into[q + 1, p] + c * into[q + 2, p] + d * into[q + 3, p]
                )
        likely, total = shows[letter[node], kind[node]], np.float32(0)
        for p in range(_STATES):
            up[p] *= sums[p] * likely[p]
        for p in range(_STATES):
            total += up[p]
        scale = np.float32(1) / total
        for p in range(_STATES):
            up[p] = up[p] * scale + _TINY


@lean_kernel
def _count(
    parent: Ints,
    letter: Ints,
    kind: Ints,
    moves: Weights,
    below: Weights,
    chance: Weights,
    moved: Weights,
    shown: Weights,
) -> None:
    """How often each transition and each observation is expected to have occurred.

    `chance` comes as `before`, and row by row turns into the chance of each state after the node.
    """
    for p in range(_STATES):
        chance[0, p] = p == 0
    weight = below[0]
    for node in range(1, len(parent)):
        up, own, after = chance[parent[node]], below[node], chance[node]
        leaves, used = moves[letter[node]], moved[letter[node]]
        seen = shown[letter[node], kind[node]]
        for p in range(_STATES):
            seen[p] += up[p]
            weight[p], after[p] = up[p] / after[p], 0
        for p in range(_STATES):
            if up[p] > _NEGLIGIBLE:
                share = weight[p]
                for q in range(_STATES):
                    after[q] += share * leaves[p, q]
                for q in range(_STATES):
                    used[p, q] += share * own[q]
        for q in range(_STATES):
            after[q] *= own[q]
