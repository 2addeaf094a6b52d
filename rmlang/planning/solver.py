"""Values of a world under a machine: the best ones, or those of a given policy."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rmlang import limits
from rmlang.diagnostics import error
from rmlang.model.alphabet import EMPTY, Alphabet
from rmlang.model.arrays import Floats, Ints
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.planning import bellman

_ANY_ACTION = np.empty((0, 0), np.int32)
_OUTCOMES_PER_CALL = 10_000_000
"""Kernels ignore Ctrl-C, so each call is kept short."""


@dataclass(frozen=True, eq=False)
class Solution:
    value: float
    """Averaged over the starts."""
    values: Floats
    """Indexed by [machine state, world state]. Only nodes that were solved for mean anything."""
    product: bellman.Product

    def action_values(self) -> Floats:
        """Indexed by [world state, machine state, action]."""
        q = np.empty((*self.values.shape[::-1], self.product.actions))
        bellman.fill_action_values(self.product, self.values, q)
        return q


def solve(
    mdp: Mdp,
    payoffs: Payoffs,
    policy: Ints | None = None,
    warm: Floats | None = None,
    *,
    everywhere: bool = False,
    unknown: float = 0.0,
    precision: float = 1e-10,
    negligible: float = 0.0,
) -> Solution:
    """Solve the nodes that the start can reach or, with `everywhere`, all of them.

    `policy` is indexed by [world state, machine state]. `warm` is an earlier solution's `values`.
    An action without outcomes is worth `unknown`. A value's error is about `precision` of itself
    plus `negligible`, so that the tiny values of a distant goal are as exact as any others.
    """
    product, nodes = product_of(mdp, payoffs, policy, unknown), mdp.states * len(payoffs)
    roots = np.arange(nodes, dtype=np.int32) if everywhere else mdp.starts
    order, bounds = np.empty(nodes, np.int32), np.zeros(nodes + 1, np.int32)
    count = bellman.find_components(product, roots, order, bounds, np.zeros((5, nodes), np.int32))
    bounds = bounds[: count + 1]

    shape = (len(payoffs), mdp.states)
    values = warm.copy() if warm is not None and warm.shape == shape else _idling(mdp, payoffs)
    changes = np.empty(nodes)
    relative = max(precision * (1 - mdp.discount), 1e-15)
    absolute = negligible * (1 - mdp.discount)
    budget = _OUTCOMES_PER_CALL * mdp.states // (len(mdp.successor) + mdp.states) + 1
    component = sweep = 0
    while component < count:
        component, sweep = bellman.settle(
            product, order, bounds, values, changes, relative, absolute, component, sweep, budget
        )
    return Solution(float(values[0, mdp.starts] @ mdp.start_probability), values, product)


def product_of(
    mdp: Mdp, payoffs: Payoffs, policy: Ints | None = None, unknown: float = 0.0
) -> bellman.Product:
    if mdp.states * len(payoffs) > limits.PRODUCT_STATES:
        raise error(
            f"{mdp.states:,} world states times {len(payoffs):,} machine states is past the limit "
            f"of {limits.PRODUCT_STATES:,}"
        )
    return bellman.Product(
        len(mdp.actions),
        float(mdp.discount),
        mdp.offsets,
        mdp.successor,
        mdp.probability,
        mdp.letter,
        mdp.ends,
        payoffs.next,
        payoffs.reward,
        payoffs.carry,
        _ANY_ACTION if policy is None else np.ascontiguousarray(policy, np.int32),
        float(unknown),
    )


def _idling(mdp: Mdp, payoffs: Payoffs) -> Floats:
    """What yielding no label for ever would earn. Far from any goal, this is the answer already."""
    idle = np.zeros(len(payoffs))
    if (empty := mdp.alphabet.number.get(EMPTY)) is not None:
        idle = payoffs.reward[:, empty] / (1 - mdp.discount * payoffs.carry[:, empty])
    return np.repeat(idle[:, None], mdp.states, axis=1)


def best_returns(payoffs: Payoffs, discount: float, may_end: bool = True) -> Floats:
    """The most that each machine state can earn in any world: one that yields whichever letter is
    wanted, and with `may_end` also ends the episode when that is wanted."""
    letters = payoffs.next.shape[1]
    choices = letters * (2 if may_end else 1)
    obliging_world = Mdp(
        actions=("",) * choices,
        alphabet=Alphabet((), ()),
        offsets=np.arange(choices + 1),
        successor=np.zeros(choices, np.int32),
        probability=np.ones(choices),
        letter=np.arange(choices, dtype=np.int32) % letters,
        ends=np.arange(choices) >= letters,
        starts=np.zeros(1, np.int32),
        start_probability=np.ones(1),
        discount=discount,
        horizon=1,
    )
    return solve(obliging_world, payoffs, everywhere=True).values[:, 0]
