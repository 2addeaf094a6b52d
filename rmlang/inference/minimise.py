"""The smallest table within reach: search first, then let a solver prove it minimal or beat it."""

from dataclasses import dataclass

import numpy as np

from rmlang.inference import kernels
from rmlang.inference.evidence.prefix_tree import ASSUMPTIONS, WHOLE, PrefixTree
from rmlang.inference.evidence.problem import Problem
from rmlang.inference.exact import encoding
from rmlang.inference.observations import Constraints, Nodes
from rmlang.inference.search.annealer import Search
from rmlang.model.alphabet import EMPTY
from rmlang.model.arrays import Ints
from rmlang.model.sample import Sample

# Budgets for the search, in nodes and cells visited.
_FIRST_TRY = 20e6
_FIND = 700e6
_OVERTIME = 6
"""How many times `_FIND` a search may take while it keeps coming closer."""
_SHRINK = 100e6
_GLANCE = 1e5
"""For another assumption than the one in force, times the square of the states, up to 7."""
_PATIENCE = 3
_PROVE = 20_000
"""In the solvers' units."""
_DECIDABLE = 16
"""Up to this `max_states`, a solver may soon show that nothing fits."""
_SMALL_TREE = 2000


@dataclass(eq=False)
class View:
    """The sample under one assumption on steps without labels, and what is proved of it."""

    tree: PrefixTree
    fewest_states: int = 1
    """Proved, under the advice in force."""
    unproved: tuple[int, int] = (0, 0)
    """The size at which the solver last ran out of budget, and the tree's size then."""


class Minimiser:
    """Prefers the strongest assumption, unless a weaker one saves a state."""

    def __init__(self, noise: float, most_states: int, proof_effort: float, effort: float) -> None:
        self._noise, self._most_states = noise, most_states
        self._proof_effort, self._effort = proof_effort, effort
        self._patience = round(_PATIENCE + 2 * (effort - 1))
        self._views = [View(PrefixTree(gap, noise)) for gap in ASSUMPTIONS]
        self.view = self._views[0]
        """The view that the last table was found in."""
        self._searches = 0

    def forget_proofs(self) -> None:
        for view in self._views:
            view.fewest_states, view.unproved = 1, (0, 0)

    def clash(self, sample: Sample) -> int | None:
        """A step that disagrees with an earlier episode on the same labels, if there is one."""
        return None if any(self._holds(view, sample) for view in self._views) else self._whole.clash

    def table(self, sample: Sample, constraints: Constraints, start: Ints) -> Ints | None:
        """`start` is where the search begins."""
        if not (found := self._any_table(sample, constraints, start)):
            return None
        first, search = found
        self.view, best = first, self._improved(first, search)
        for view in self._views:
            # Long traces rarely refute an assumption outright: the table would just keep growing.
            stronger = view.tree.gap < self.view.tree.gap
            weaker = view.tree.gap > self.view.tree.gap and len(best) > max(len(start), 1)
            if view.tree.gap == WHOLE and len(sample.letters) > _SMALL_TREE:
                continue
            most = len(best) - weaker
            if (stronger or weaker) and view is not first and most >= view.fewest_states:
                if not self._holds(view, sample):
                    continue
                search = self._search(view, sample, constraints, best, most)
                search.find(_GLANCE * min(most, 7) ** 2 * self._effort)
                if search.best:
                    self.view, best = view, self._improved(view, search)
        return best

    @property
    def _whole(self) -> PrefixTree:
        return self._views[-1].tree

    def _holds(self, view: View, sample: Sample) -> bool:
        """Whether an assumption has steps to apply to, and no two episodes refute it."""
        if view.tree.gap != WHOLE and EMPTY not in sample.alphabet.number:
            return False
        view.tree.read(sample)
        return view.tree.clash is None

    def _any_table(
        self, sample: Sample, constraints: Constraints, start: Ints
    ) -> tuple[View, Search] | None:
        searches: dict[View, Search] = {}
        for view in sorted(self._views, key=lambda view: view is not self.view):
            if self._holds(view, sample):
                search = searches[view] = self._search(
                    view, sample, constraints, start, self._most_states
                )
                search.find(_FIRST_TRY * (4 * self._effort if len(searches) == 1 else 1))
                if search.best:
                    return view, search
                if _fewest_by_rewards(search.problem.nodes, self._noise) > self._most_states:
                    return None
        for place, (view, search) in enumerate(searches.items()):
            if self._most_states <= _DECIDABLE:
                answer = encoding.solve(search.problem, self._most_states, 5 * _PROVE)
                if not isinstance(answer, str):
                    search.offer(answer)
                elif answer == "none":
                    continue
            budget = _FIND * (1 + self._effort) / 2 / 4**place
            search.find(budget)
            while not search.best and search.work < (
                overtime := min(self._patience * search.progress_at, _OVERTIME * _FIND / 4**place)
            ):
                search.find(overtime)
            if search.best:
                return view, search
        return None

    def _search(
        self, view: View, sample: Sample, constraints: Constraints, start: Ints, most: int
    ) -> Search:
        idle = sample.alphabet.number[EMPTY] if view.tree.gap == 0 else None
        problem = Problem.of(view.tree.nodes, constraints, self._noise, idle)
        self._searches += 1
        return Search(problem, problem.adopt(start), most, seed=self._searches)

    def _improved(self, view: View, search: Search) -> Ints:
        nodes = len(search.problem.nodes.parent)
        budget = _PROVE * self._proof_effort * self._effort**2
        table = search.shrink(view.fewest_states, _PATIENCE, _SHRINK)
        while len(table) > view.fewest_states:
            if 0 < view.unproved[0] < len(table) and nodes < 2 * view.unproved[1]:
                break
            answer = encoding.solve(search.problem, len(table) - 1, budget)
            if not isinstance(answer, str):
                search.offer(answer)
                table = search.shrink(view.fewest_states, _PATIENCE, _SHRINK)
            elif answer == "none":
                view.fewest_states = len(table)
            else:
                view.unproved = (len(table) - 1, nodes)
                break
        if len(table) > view.fewest_states and self._effort > 1:
            table = search.shrink(view.fewest_states, self._patience, 2 * _SHRINK * self._effort)
        return search.sharpen(_SHRINK * self._effort / 4) if self._noise else table


def _fewest_by_rewards(nodes: Nodes, noise: float) -> int:
    """Rewards of one letter that clash with each other need a state each."""
    order = np.lexsort((nodes.low[1:], nodes.letter[1:])) + 1
    letter, value = nodes.letter[order], nodes.low[order]
    # Rewards two bins apart differ by more than the noise, so every other bin counts.
    bins = np.floor(value / noise) if noise else value
    fresh = (np.diff(bins) > 0) & kernels.clash(value[:-1], value[1:], 0, 0.0)
    return int(np.bincount(letter[1:][fresh & (np.diff(letter) == 0)], minlength=1).max()) // 2 + 1
