"""The smallest table within reach: search first, then let a solver prove it minimal or beat it."""

import math
from dataclasses import dataclass

import numpy as np

from rmlang.machine_inference import kernels
from rmlang.machine_inference.evidence.prefix_tree import ASSUMPTIONS, WHOLE, PrefixTree
from rmlang.machine_inference.evidence.problem import Problem
from rmlang.machine_inference.exact import encoding
from rmlang.machine_inference.exact.distinct import needs_every_state
from rmlang.machine_inference.observations import Constraints, Nodes
from rmlang.machine_inference.search.annealer import Annealer
from rmlang.machine_inference.search.rounds import Proposers, Search
from rmlang.machine_inference.search.shrinking import separate_rewards, shrink
from rmlang.machine_inference.tuning import TUNING
from rmlang.model.alphabet import EMPTY
from rmlang.model.arrays import Ints
from rmlang.model.sample import Sample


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

    def __init__(
        self,
        noise: float,
        most_states: int,
        proof_effort: float,
        effort: float,
        proposers: Proposers,
    ) -> None:
        self._noise, self._most_states, self._proposers = noise, most_states, proposers
        self._proof_effort, self._effort = proof_effort, effort
        self._patience = round(TUNING.patience + TUNING.patience_per_effort * (effort - 1))
        self._views = [View(PrefixTree(gap, noise)) for gap in ASSUMPTIONS]
        self.view = self._views[0]
        """The view that the last table was found in."""
        self.persists = True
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
        self.view, best = first, self._improved(first, search.annealer)
        for view in self._views:
            # Long traces rarely refute an assumption outright: the table would just keep growing.
            stronger = view.tree.gap < self.view.tree.gap
            weaker = view.tree.gap > self.view.tree.gap and len(best) > max(len(start), 1)
            if view.tree.gap == WHOLE and len(sample.letters) > TUNING.uncompressed_steps:
                continue
            most = len(best) - weaker
            if (stronger or weaker) and view is not first and most >= view.fewest_states:
                if not self._holds(view, sample):
                    continue
                search = self._search(view, sample, constraints, best, most)
                size = min(most, TUNING.other_assumption_states)
                if search.find(TUNING.other_assumption * size**2 * self._effort):
                    self.view, best = view, self._improved(view, search.annealer)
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
                in_force = TUNING.first_try_in_force * self._effort
                if search.find(in_force if len(searches) == 1 else TUNING.first_try):
                    return view, search
                if _fewest_by_rewards(view.tree.nodes, self._noise) > self._most_states:
                    return None
        for place, (view, search) in enumerate(searches.items() if self.persists else ()):
            if self._most_states <= TUNING.decidable_states:
                answer = encoding.solve(search.annealer.problem, self._most_states, TUNING.decide)
                if not isinstance(answer, str):
                    search.annealer.offer(answer)
                elif answer == "none":
                    continue
            if self._persist(search, TUNING.find / TUNING.find_divisor**place):
                return view, search
        return None

    def _persist(self, search: Search, budget: float) -> bool:
        """Whether a table is found within the budget, or in overtime while one seems nearer."""
        work = budget * (1 + self._effort) / 2
        while not search.find(work):
            work = min(self._patience * search.progress_at, TUNING.overtime * budget)
            if search.annealer.work >= work:
                return False
        return True

    def _search(
        self, view: View, sample: Sample, constraints: Constraints, start: Ints, most: int
    ) -> Search:
        idle = sample.alphabet.number[EMPTY] if view.tree.gap == 0 else None
        problem = Problem.of(view.tree.nodes, constraints, self._noise, idle)
        self._searches += 1
        return Search(problem, problem.adopt(start), most, self._searches, self._proposers)

    def _improved(self, view: View, annealer: Annealer) -> Ints:
        nodes = len(annealer.problem.nodes.parent)
        budget = TUNING.prove * self._proof_effort * self._effort**2
        table = annealer.best_table
        if len(table) > view.fewest_states and needs_every_state(annealer.problem, table, budget):
            view.fewest_states = len(table)
        table = shrink(annealer, view.fewest_states, TUNING.patience, TUNING.shrink)
        if annealer.settled and len(table) > TUNING.provable_states and budget < math.inf:
            budget = 0
        while len(table) > view.fewest_states:
            tried_states, tried_nodes = view.unproved
            if 0 < tried_states < len(table) and nodes < TUNING.proof_retry_growth * tried_nodes:
                break
            answer = encoding.solve(annealer.problem, len(table) - 1, budget)
            if not isinstance(answer, str):
                annealer.offer(answer)
                table = shrink(annealer, view.fewest_states, TUNING.patience, TUNING.shrink)
            elif answer == "none":
                view.fewest_states = len(table)
            else:
                view.unproved = (len(table) - 1, nodes)
                break
        if len(table) > view.fewest_states and self._effort > 1:
            work = TUNING.long_shrink * self._effort
            table = shrink(annealer, view.fewest_states, self._patience, work)
        if self._noise:
            table = separate_rewards(annealer, TUNING.separate_rewards * self._effort)
        return table


def _fewest_by_rewards(nodes: Nodes, noise: float) -> int:
    """Rewards of one letter that clash with each other need a state each."""
    order = np.lexsort((nodes.low[1:], nodes.letter[1:])) + 1
    letter, value = nodes.letter[order], nodes.low[order]
    # Rewards two bins apart differ by more than the noise, so every other bin counts.
    bins = np.floor(value / noise) if noise else value
    fresh = (np.diff(bins) > 0) & kernels.clash(value[:-1], value[1:], 0, 0.0)
    return int(np.bincount(letter[1:][fresh & (np.diff(letter) == 0)], minlength=1).max()) // 2 + 1
