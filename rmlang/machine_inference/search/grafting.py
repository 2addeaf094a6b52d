"""Proposes tables that spell out one path with new states.

Annealing adds a state at a time, so it misses a branch whose states explain nothing until all of
them are there. Yet such a branch is often simply the shortest path that the table gets wrong.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from rmlang.machine_inference.evidence.problem import Problem
from rmlang.machine_inference.search.rounds import Proposer, Turn
from rmlang.machine_inference.tuning import TUNING
from rmlang.model.arrays import Ints


class Grafting(Proposer):
    """A share is one graft, on the last machine or on what the graft before made of it."""

    def propose(self, shares: int) -> Turn:
        problem, annealer, table = self.problem, self.annealer, self.search.start
        nodes = problem.nodes
        best_paid = np.flatnonzero(nodes.high[1:] >= nodes.high[1:].max() - problem.noise) + 1
        nearest_best = int(best_paid[nodes.depth[best_paid].argmin()])
        for _ in range(shares):
            ends = dict.fromkeys([*problem.witnesses(table)[:1].ravel().tolist(), nearest_best])
            tried = []
            for node in ends:
                for graft in _grafts(problem, table, node, annealer.most_states):
                    yield from annealer.judge(graft)
                    tried.append(graft)
            if not tried:
                return
            # Judging them has enlarged the working set, so their misfits do not compare yet.
            misfits = []
            for graft in tried:
                yield from annealer.judge(graft)
                misfits.append(annealer.misfit * TUNING.graft_state_factor ** len(graft))
            table = yield from annealer.repair(tried[int(np.argmin(misfits))])


def _grafts(problem: Problem, table: Ints, node: int, most_states: int) -> Iterator[Ints]:
    """The path to `node` as a chain of its own, perhaps with a stretch in any order; or as a branch
    from any state along it. A short branch may also lead back to any state."""
    if problem.nodes.depth[node] > TUNING.longest_graft:
        return
    word: list[int] = []
    while node := problem.nodes.parent[node]:
        word.insert(0, problem.nodes.letter[node])
    if len(word) < most_states:
        yield _with_branch(problem, problem.blank(), 0, word)
    for first, last in combinations(range(len(word) + 1), 2):
        count = last - first
        if len({*word[first:last]}) == count > 1 and 2**count + len(word) - count <= most_states:
            yield _in_any_order(problem, word, first, last)
    state = 0
    for place, letter in enumerate(word):
        rest = word[place:]
        if len(table) + len(rest) <= most_states:
            yield _with_branch(problem, table, state, rest)
        too_long = min(len(rest), TUNING.longest_rejoining, most_states - len(table) + 1)
        for length in range(1, too_long):
            branched = _with_branch(problem, table, state, rest[:length])
            for target in range(len(table)):
                branched[-1, rest[length]] = target
                yield branched.copy()
        state = table[state, letter]


def _in_any_order(problem: Problem, word: list[int], first: int, last: int) -> Ints:
    """A chain in which the letters `first:last` have a state for each of their subsets."""
    subsets = np.arange(2 ** (last - first))
    table = _with_branch(problem, problem.blank(), 0, word[:first])
    table = np.vstack([table, problem.blank(first + len(subsets))[first + 1 :]])
    for bit, letter in enumerate(word[first:last]):
        table[first + subsets, letter] = first + (subsets | 1 << bit)
    return _with_branch(problem, table, len(table) - 1, word[last:])


def _with_branch(problem: Problem, table: Ints, state: int, word: list[int]) -> Ints:
    grown = problem.blank(len(table) + len(word))
    grown[: len(table)] = table
    new = np.arange(len(table), len(grown))
    grown[np.append(state, new)[:-1], word] = new
    return grown
