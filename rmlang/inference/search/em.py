"""Fits a machine whose transitions are probabilities, by expectation maximisation, and rounds it.

Annealing changes one edge at a time, and is lost where no single edge explains anything. Here all
edges move at once, and with states to spare the probabilities tend to end as zeros and ones.
"""

import numpy as np
from numpy.typing import NDArray

from rmlang.inference.observations import Nodes
from rmlang.jit import lean_kernel
from rmlang.model.arrays import Ints

Weights = NDArray[np.float32]

STATES = 32
_STAYING_STARTS = 0.7
_TINY = np.float32(1e-12)
_NEGLIGIBLE = np.float32(1e-4)


class ProbabilisticMachine:
    def __init__(
        self, nodes: Nodes, kinds: Ints, letters: int, random: np.random.Generator
    ) -> None:
        """At first a step goes to one of a few random states or, in most starts, as often stays."""
        self._nodes, self._kinds = nodes, kinds
        few = np.square(np.square(np.square(random.random((letters, STATES, STATES))))) + 1e-7
        stays = np.eye(STATES) * (random.random() < _STAYING_STARTS)
        self._moves = self._before = _shares(_shares(few, 2) + stays, 2)
        """Indexed by [letter, state, next state]."""
        self._shows = np.ones((letters, kinds.max() + 1, STATES), np.float32)
        self._room = np.empty((2, len(kinds), STATES), np.float32)

    def improve(self) -> None:
        moves, nodes = self._moves, self._nodes
        moved, shown = np.zeros_like(moves), np.zeros_like(self._shows)
        back = np.ascontiguousarray(moves.transpose(0, 2, 1))
        below, before = self._room
        _explain(nodes.parent, nodes.letter, self._kinds, back, self._shows, below, before)
        _count(nodes.parent, nodes.letter, self._kinds, moves, below, before, moved, shown)
        # Momentum: most of the last round's change is made again.
        trend = np.sqrt(np.clip(moves / self._before, 0.3, 3))
        trend *= np.sqrt(trend)
        self._before = moves
        self._moves = _shares(_shares((moved * moves + 1e-4) * trend, 2) + 1e-7, 2)
        self._shows = _shares(shown + 1e-4, 1)

    def rounded(self) -> Ints:
        table: Ints = self._moves.argmax(axis=2).T.astype(np.int32, order="C")
        return table


def _shares(weights: NDArray[np.floating], axis: int) -> Weights:
    shares: Weights = (weights / weights.sum(axis=axis, keepdims=True)).astype(np.float32)
    return shares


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
        for p in range(STATES):
            below[node, p], before[node, p] = 1, 0
    for node in range(len(parent) - 1, 0, -1):
        into, own, sums, up = back[letter[node]], below[node], before[node], below[parent[node]]
        for q in range(0, STATES, 4):
            a, b, c, d = own[q], own[q + 1], own[q + 2], own[q + 3]
            for p in range(STATES):
                sums[p] += (
                    a * into[q, p] + b * into[q + 1, p] + c * into[q + 2, p] + d * into[q + 3, p]
                )
        likely, total = shows[letter[node], kind[node]], np.float32(0)
        for p in range(STATES):
            up[p] *= sums[p] * likely[p]
        for p in range(STATES):
            total += up[p]
        scale = np.float32(1) / total
        for p in range(STATES):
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
    for p in range(STATES):
        chance[0, p] = p == 0
    weight = below[0]
    for node in range(1, len(parent)):
        up, own, after = chance[parent[node]], below[node], chance[node]
        leaves, used = moves[letter[node]], moved[letter[node]]
        seen = shown[letter[node], kind[node]]
        for p in range(STATES):
            seen[p] += up[p]
            weight[p], after[p] = up[p] / after[p], 0
        for p in range(STATES):
            if up[p] > _NEGLIGIBLE:
                share = weight[p]
                for q in range(STATES):
                    after[q] += share * leaves[p, q]
                for q in range(STATES):
                    used[p, q] += share * own[q]
        for q in range(STATES):
            after[q] *= own[q]
