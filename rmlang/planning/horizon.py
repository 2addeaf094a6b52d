"""Values of episodes that are cut at the world's `horizon`.

Mostly the cut makes no difference, and a bound shows that from the values of endless episodes.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from rmlang.model.arrays import Floats, Ints, Offsets, offsets_of
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.model.policy import NO_SWITCHES
from rmlang.planning import bellman
from rmlang.planning.solver import PRECISION, Solution, product_of, solve
lazy from rmlang.planning import induction

_NODES_PER_CALL = 2_000_000
"""Kernels ignore Ctrl-C, so each call is kept short."""


def cut_matters(
    mdp: Mdp, endless: Solution, precision: float = PRECISION, negligible: float = 0.0
) -> bool:
    """Whether the cut could move the value by more than `precision` of it, plus `negligible`."""
    if not (weight := mdp.discount**mdp.horizon):
        return False
    largest = float(np.abs(endless.values.take(endless.nodes)).max(initial=0))
    return bool(weight * largest > precision * (abs(endless.value) or largest) + negligible)


def optimum(mdp: Mdp, payoffs: Payoffs, endless: Solution, negligible: float = 0.0) -> float:
    """The best value of any policy, even one that counts steps. `endless` has no cut."""
    if not cut_matters(mdp, endless, negligible=negligible):
        return endless.value
    if payoffs.reward.min() >= 0:
        # The cut can only take away, and takes nothing from a policy that is done in time.
        allowed = PRECISION * endless.value + negligible
        greedy = Unrolled(mdp, payoffs, endless.action_values().argmax(axis=2).astype(np.int32))
        if endless.value - greedy.value(endless.values, negligible=allowed / 2) <= allowed:
            return endless.value
    return Unrolled(mdp, payoffs).optimum()


def value_bounds(mdp: Mdp, payoffs: Payoffs) -> Floats:
    """A bound on the size of any policy's value, wherever it is cut, by [machine state, state]."""
    return solve(mdp, replace(payoffs, reward=np.abs(payoffs.reward)), precision=1e-3).values * 1.01


class Unrolled:
    """The nodes of world × machine that an episode can reach, with their equations written out.

    With `policy`, indexed by [world state, machine state], only its actions are open.
    An action without outcomes is worth `unknown`.
    """

    def __init__(
        self, mdp: Mdp, payoffs: Payoffs, policy: Ints | None = None, unknown: float = 0.0
    ) -> None:
        self._mdp, size = mdp, mdp.states * len(payoffs)
        product = product_of(mdp, payoffs, policy)
        work, no_goal = (
            np.full((4, size + 1), -1, np.int32),
            np.zeros((*product.next.shape, 2), bool),
        )
        bellman.search_breadth_first(
            product, mdp.starts, no_goal, work, np.zeros(size), np.zeros(len(mdp.letter))
        )
        depth, queue = work[2, :size], work[3]
        nodes = queue[: np.count_nonzero((depth >= 0) & (depth < mdp.horizon))]
        self.memories, self.states = np.divmod(nodes, mdp.states)
        self._place = np.full(size, -1, np.int32)
        self._place[nodes] = np.arange(len(nodes))

        open_ = np.arange(len(mdp.actions)) if policy is None else self.at_nodes(policy)[:, None]
        pairs = (self.states[:, None] * np.int64(len(mdp.actions)) + open_).ravel()
        choices, counts = open_.shape[-1], mdp.offsets[pairs + 1] - mdp.offsets[pairs]
        row = np.arange(len(pairs), dtype=np.int32).repeat(counts)
        outcome = np.arange(len(row)) + (mdp.offsets[pairs] - counts.cumsum() + counts)[row]
        cell = self.memories[row // choices] * payoffs.next.shape[1] + mdp.letter[outcome]
        chance = mdp.probability[outcome]
        constant = np.bincount(row, chance * payoffs.reward.take(cell), len(pairs))
        weight = chance * mdp.discount * payoffs.carry.take(cell) * ~mdp.ends[outcome]
        term = self._place[payoffs.next.take(cell) * mdp.states + mdp.successor[outcome]]
        kept = (weight > 0) & (term >= 0)
        self.graph = induction.Graph(
            choices,
            depth[nodes],
            np.where(counts > 0, constant, float(unknown)),
            offsets_of(row[kept], len(pairs)),
            term[kept],
            weight[kept],
        )

    def at_nodes(self, table: Ints) -> Ints:
        """From a table indexed by [world state, machine state]."""
        return table[self.states, self.memories].astype(np.int32)

    def optimum(self) -> float:
        return self._induct(np.zeros(0, np.int32), PRECISION)[0]

    def plan(self, actions: Ints, precision: float) -> tuple[float, Ints, Offsets]:
        """The best value, and the `actions` and `switches` of a `Policy` that comes within
        `precision` of it. It departs from the given actions only where that gains something."""
        choice = self.at_nodes(actions)
        value, (steps, nodes, later) = self._induct(choice, precision)
        actions = actions.copy()
        actions[self.states, self.memories] = choice
        switches = np.column_stack([steps, self.states[nodes], self.memories[nodes], later])
        return value, actions, switches[steps < self._mdp.horizon][::-1]

    def value(
        self,
        worth: Floats,
        actions: Ints | None = None,
        switches: Offsets = NO_SWITCHES,
        negligible: float = 0.0,
    ) -> float:
        """Of a policy. `worth` bounds the size of its values, by [machine state, world state]."""
        mdp, size = self._mdp, len(self.states)
        steps, states, memories, later = switches.T
        nodes = self._place[memories * mdp.states + states]
        pending = np.column_stack([steps, nodes, later])[nodes >= 0]
        at = induction.Forward(
            np.zeros(size, np.int32) if actions is None else self.at_nodes(actions),
            np.arange(size + 1, dtype=np.int32),  # The starts come first.
            np.resize(mdp.start_probability, size + 1),
            np.empty(size + 1, np.int32),
            np.zeros(size),
        )
        bounds = worth[self.memories, self.states], mdp.horizon, PRECISION / 10, float(negligible)
        step, count, earned = 0, len(mdp.starts), 0.0
        while step < mdp.horizon and count:
            pending = pending[pending[:, 0].searchsorted(step) :]
            step, count, earned = induction.follow_forward(
                self.graph, at, pending, *bounds, step, count, earned, _NODES_PER_CALL
            )
        return earned

    def _induct(self, choice: Ints, precision: float) -> tuple[float, Offsets]:
        mdp, size = self._mdp, len(self.states)
        at = induction.Backward(
            np.zeros(size),
            choice,
            np.arange(size, dtype=np.int32),
            np.empty(size, np.int32),
            np.empty(size),
            np.full(size, -2, np.int64),
            *self._sources,
        )
        each_step = precision / min(mdp.horizon, 1 / (1 - mdp.discount))
        step, due, found = mdp.horizon - 1, size, [np.zeros((0, 3), np.int64)]
        while step >= 0 and due:
            switches = np.empty((4 * len(choice), 3), np.int64)
            step, due, written = induction.induct_backward(
                self.graph, at, switches, step, due, each_step, _NODES_PER_CALL
            )
            found.append(switches[:written].copy())
        return float(at.value[: len(mdp.starts)] @ mdp.start_probability), np.concatenate(found).T

    @cached_property
    def _sources(self) -> tuple[Offsets, Ints]:
        graph, size = self.graph, len(self.states)
        source = np.arange(size, dtype=np.int32).repeat(np.diff(graph.last_term[:: graph.choices]))
        return offsets_of(graph.term, size), source[graph.term.argsort(kind="stable")]
