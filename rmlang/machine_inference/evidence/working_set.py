"""The few paths of a prefix tree on which the search judges its tables."""

import numpy as np

from rmlang.jit import lean_kernel
from rmlang.machine_inference import kernels
from rmlang.machine_inference.evidence.problem import Problem
from rmlang.machine_inference.observations import ENDED, Nodes
from rmlang.model.arrays import Bools, Ints


class WorkingSet:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._marked = np.zeros(len(problem.nodes.parent), np.bool_)
        self._marked[0] = True
        self.include(np.zeros(0, np.int32))

    def __len__(self) -> int:
        return len(self.nodes.parent)

    def include_first(self, count: int) -> None:
        """The earliest episodes, which unlike counterexamples are typical ones."""
        self.include(np.arange(min(count, len(self._marked)), dtype=np.int32))

    def include(self, ends: Ints) -> None:
        """The paths to some nodes of the whole tree."""
        whole = self._problem.nodes
        _mark_paths(whole.parent, ends, self._marked)
        chosen = np.flatnonzero(self._marked)
        # By depth, so that the processor can follow many paths at once.
        order = np.argsort(whole.depth[chosen], kind="stable")
        place = np.empty(len(chosen), np.int32)
        place[order] = np.arange(len(chosen))
        nodes = Nodes._make(column[chosen[order]] for column in whole)
        self.nodes: Nodes = nodes._replace(parent=place[np.searchsorted(chosen, nodes.parent)])
        self.kinds = _kinds(nodes, self._problem.letters, self._problem.noise)


@lean_kernel
def _mark_paths(parent: Ints, ends: Ints, marked: Bools) -> None:
    """Mark some nodes and all that lead to them. The root is marked already."""
    for node in ends:
        while not marked[node]:
            marked[node] = True
            node = parent[node]


def _kinds(nodes: Nodes, letters: int, noise: float) -> kernels.Kinds:
    """Sorts each letter's observations into a few kinds, whose mixing the search avoids."""
    value = nodes.low / 2 + nodes.high / 2
    if noise:
        value = np.where(value == 0, 0, np.floor(value / noise * 2) + 0.5)
    ranks = np.searchsorted(np.sort(value), value) * 2 + (nodes.flags & ENDED > 0)
    keys = nodes.letter.astype(np.int64) * 2 * len(value) + ranks
    _, firsts, groups, counts = np.unique(keys[1:], True, True, True)
    usual = np.zeros(letters, np.int32)
    commonest_last = firsts[np.argsort(counts, kind="stable")] + 1
    usual[nodes.letter[commonest_last]] = commonest_last
    model = usual[nodes.letter[1:]]
    same = [column[1:] == column[model] for column in (nodes.low, nodes.high, nodes.flags)]
    kind = np.zeros(len(value), np.int32)
    kind[1:] = (groups - groups[model - 1]) % kernels.KINDS
    return kernels.Kinds(usual, np.flatnonzero(~np.all(same, axis=0)).astype(np.int32) + 1, kind)
