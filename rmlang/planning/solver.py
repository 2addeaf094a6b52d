"""Values of endless episodes in a world under a machine: the best ones, or a given policy's."""

from dataclasses import dataclass

import numpy as np

from rmlang import limits
from rmlang.diagnostics import error
from rmlang.model.alphabet import EMPTY, Alphabet
from rmlang.model.arrays import Floats, Ints
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.planning import bellman
lazy from rmlang.planning.elimination import Elimination

PRECISION = 1e-10
"""Of an exact value, as a share of it."""
_ANY_ACTION = np.empty((0, 0), np.int32)
_OUTCOMES_PER_CALL = 10_000_000
"""Kernels ignore Ctrl-C, so each call is kept short."""


@dataclass(frozen=True, eq=False)
class Solution:
    value: float
    """Averaged over the starts."""
    values: Floats
    """Indexed by [machine state, world state]. Only nodes that were solved for mean anything."""
    nodes: Ints
    """Those, as indices into the flattened `values`."""
    product: bellman.Product

    def action_values(self) -> Floats:
        """Indexed by [world state, machine state, action]."""
        q = np.empty((*self.values.shape[::-1], self.product.actions))
        bellman.fill_action_values(self.product, self.values.ravel(), q)
        return q


def solve(
    mdp: Mdp,
    payoffs: Payoffs,
    policy: Ints | None = None,
    *,
    everywhere: bool = False,
    unknown: float = 0.0,
    precision: float = PRECISION,
    negligible: float = 0.0,
) -> Solution:
    """Solve the nodes that the start can reach or, with `everywhere`, all of them.

    `policy` is indexed by [world state, machine state].
    An action without outcomes is worth `unknown`. A value's error is about `precision` of itself
    plus `negligible`, so that the tiny values of a distant goal are as exact as any others.
    """
    product, nodes = product_of(mdp, payoffs, policy, unknown), mdp.states * len(payoffs)
    roots = np.arange(nodes, dtype=np.int32) if everywhere else mdp.starts
    order, bounds = np.empty(nodes, np.int32), np.zeros(nodes + 1, np.int32)
    count = bellman.find_components(product, roots, order, bounds, np.zeros((5, nodes), np.int32))
    bounds = bounds[: count + 1]

    values = _idling(mdp, payoffs)
    equations = _room_for(mdp, len(payoffs), int(np.diff(bounds).max()))
    allowed = max(precision * (1 - mdp.discount), 1e-15), negligible * (1 - mdp.discount)
    budget = _OUTCOMES_PER_CALL * mdp.states // (len(mdp.successor) + mdp.states) + 1
    component = sweep = 0
    elimination = None
    while component < count:
        component, sweep = bellman.settle(
            product, order, bounds, values, equations, *allowed, component, sweep, budget
        )
        if sweep:
            choices = 1 if policy is not None else len(mdp.actions)
            elimination = elimination or Elimination(equations, choices)
            elimination.offer(component, int(bounds[component + 1] - bounds[component]), sweep)
    value = float(values[mdp.starts] @ mdp.start_probability)
    return Solution(value, values.reshape(len(payoffs), mdp.states), order[: bounds[-1]], product)


def policy_value(
    mdp: Mdp, payoffs: Payoffs, policy: Ints, worth: Floats, negligible: float
) -> float:
    """The policy's value to within `negligible`. In a large world this is far quicker than
    `solve`, as it leaves out the places that the policy hardly ever gets to.

    `worth` bounds the size of any policy's value, by [machine state, world state].
    """
    product, nodes = product_of(mdp, payoffs, policy), mdp.states * len(payoffs)
    starts, mass = len(mdp.starts), np.full(nodes, -1.0)
    met, queue = np.empty((2, nodes + 1), np.int32)
    mass[mdp.starts], met[:starts] = mdp.start_probability, mdp.starts
    budget = min(200 * nodes, _OUTCOMES_PER_CALL)
    value = bellman.spread_forward(
        product, worth.ravel(), mass, met, starts, queue, negligible, budget
    )
    return solve(mdp, payoffs, policy, negligible=negligible).value if np.isnan(value) else value


def product_of(
    mdp: Mdp, payoffs: Payoffs, policy: Ints | None = None, unknown: float = 0.0
) -> bellman.Product:
    if mdp.states * len(payoffs) > limits.PRODUCT_STATES:
        raise error(
            f"{mdp.states:,} world states times {len(payoffs):,} machine states is past the limit "
            f"of {limits.PRODUCT_STATES:,}"
        )
    return bellman.Product(
        mdp.states,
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


def _room_for(mdp: Mdp, machine_states: int, size: int) -> bellman.Equations:
    """For the equations of a component of `size` nodes."""
    rows, widest = size * len(mdp.actions), np.diff(mdp.offsets[:: len(mdp.actions)]).max()
    terms = min(size * int(widest), machine_states * len(mdp.successor))
    return bellman.Equations(
        place=np.empty(machine_states * mdp.states, np.int32),
        value=np.empty(size),
        change=np.empty(size),
        constant=np.empty(rows),
        last_term=np.zeros(rows + 1, np.int64),
        term=np.empty(terms, np.int32),
        weight=np.empty(terms),
    )


def _idling(mdp: Mdp, payoffs: Payoffs) -> Floats:
    """What yielding no label for ever would earn. Far from any goal, this is the answer already."""
    idle = np.zeros(len(payoffs))
    if (empty := mdp.alphabet.number.get(EMPTY)) is not None:
        idle = payoffs.reward[:, empty] / (1 - mdp.discount * payoffs.carry[:, empty])
    return idle.repeat(mdp.states)


def best_returns(payoffs: Payoffs, discount: float, may_end: bool = True) -> Floats:
    """The most that each machine state can earn in any world: one that yields whichever letter is
    wanted, and with `may_end` also ends the episode when that is wanted."""
    letters = payoffs.next.shape[1]
    if not letters:
        return np.zeros(len(payoffs))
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
