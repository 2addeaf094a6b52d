"""The Bellman kernels. A node of the product is `machine state * world states + world state`.

The product is never stored whole: its edges are read off the world's and the machine's tables.
"""

from typing import NamedTuple

import numpy as np

from rmlang.jit import inline, lean_kernel
from rmlang.model.arrays import Bools, Floats, Ints, Offsets

_SETTLED = np.iinfo(np.int32).max
_UNDERFLOW = 1e-300


class Product(NamedTuple):
    states: int
    actions: int
    discount: float
    offsets: Offsets
    successor: Ints
    probability: Floats
    letter: Ints
    ends: Bools
    next: Ints
    reward: Floats
    carry: Floats
    policy: Ints
    """Indexed by [world state, machine state]; empty where every action is open."""
    unknown: float
    """The value of an action that has no outcomes."""


class Equations(NamedTuple):
    """Room for one component's equations, laid out in the order of its sweeps.

    An action is worth its `constant` plus `weight * value[term]` over its terms.
    """

    place: Ints
    """Each node's index in the order of all nodes."""
    value: Floats
    change: Floats
    constant: Floats
    last_term: Offsets
    term: Ints
    weight: Floats


@inline
def _open_pairs(product: Product, node: int | np.uint32) -> tuple[int, int, int]:
    """The node's machine state, and the range of the (state, action) pairs that it may choose."""
    # Unsigned numbers spare Numba its checks for negative ones, here and in every index below.
    memory, state = divmod(np.uint32(node), np.uint32(product.states))
    first = int(state) * product.actions
    if product.policy.size == 0:
        return int(memory), first, first + product.actions
    first += product.policy[state, memory]
    return int(memory), first, first + 1


@inline
def _edge(product: Product, memory: int, outcome: int) -> tuple[np.uint32, float, float]:
    """The node that an outcome leads to, how much that node's value counts, and the reward.
    Both are weighted by the outcome's probability."""
    at = np.uint64(outcome)
    cell, chance = (np.uint32(memory), np.uint32(product.letter[at])), product.probability[at]
    weight = 0.0 if product.ends[at] else chance * product.discount * product.carry[cell]
    target = np.uint32(product.next[cell] * product.states + product.successor[at])
    return target, weight, chance * product.reward[cell]


@lean_kernel
def find_components(product: Product, roots: Ints, order: Ints, bounds: Ints, work: Ints) -> int:
    """Tarjan's search from `roots`. Returns the number of strongly connected components.

    Component c is `order[bounds[c]:bounds[c + 1]]`, and leads only to earlier ones.
    `work` is five zeroed rows, with a column for each node.
    """
    rank, low, waiting, path, progress = work[0], work[1], work[2], work[3], work[4]
    ranked = waiters = placed = components = 0
    for root in roots:
        if rank[root]:
            continue
        depth, path[0] = 0, root
        while depth >= 0:
            node = path[depth]
            memory, first, last = _open_pairs(product, node)
            if rank[node] == 0:
                ranked += 1
                rank[node] = low[depth] = ranked
                progress[depth] = product.offsets[first]
            outcome, stop = progress[depth], product.offsets[last]
            while outcome < stop:
                target, weight, _ = _edge(product, memory, outcome)
                if weight > 0:
                    if rank[target] == 0:
                        path[depth + 1] = target
                        break
                    low[depth] = min(low[depth], rank[target])
                outcome += 1
            if outcome < stop:
                progress[depth] = outcome + 1
                depth += 1
                continue
            waiting[waiters] = node
            waiters += 1
            if low[depth] == rank[node]:
                first = waiters - 1
                while first > 0 and rank[waiting[first - 1]] > low[depth]:
                    first -= 1
                for index in range(first, waiters):
                    order[placed], rank[waiting[index]] = waiting[index], _SETTLED
                    placed += 1
                waiters = first
                components += 1
                bounds[components] = placed
            else:
                low[depth - 1] = min(low[depth - 1], low[depth])
            depth -= 1
    return components


@inline
def _write_equations(
    product: Product, nodes: Ints, start: int, values: Floats, equations: Equations
) -> None:
    """Earlier components become constants, and staying put is solved for at once."""
    for index, node in enumerate(nodes):
        equations.place[node] = start + index
    row = terms = 0
    for node in nodes:
        memory, first, last = _open_pairs(product, node)
        for pair in range(first, last):
            outcomes = range(product.offsets[pair], product.offsets[pair + 1])
            constant, staying, first_term = (0.0 if len(outcomes) else product.unknown), 0.0, terms
            for outcome in outcomes:
                target, weight, reward = _edge(product, memory, outcome)
                constant += reward
                if target == node or weight == 0:
                    staying += weight
                elif equations.place[target] < start:
                    constant += weight * values[target]
                else:
                    equations.term[terms] = equations.place[target] - start
                    equations.weight[terms] = weight
                    terms += 1
            for term in range(first_term, terms if staying else 0):
                equations.weight[term] /= 1 - staying
            equations.constant[row], equations.last_term[row + 1] = constant / (1 - staying), terms
            row += 1


@inline
def _sort_best_first(nodes: Ints, value: Floats) -> None:
    """Shell sort: quick on nearly sorted nodes, and far quicker to compile than NumPy's sort."""
    gap = len(nodes)
    while gap > 1:
        gap = gap * 5 // 13 | 1
        for index in range(gap, len(nodes)):
            node, own, place = nodes[index], value[index], index
            while place >= gap and value[place - gap] < own:
                nodes[place], value[place] = nodes[place - gap], value[place - gap]
                place -= gap
            nodes[place], value[place] = node, own


@inline
def _sweep(
    equations: Equations, size: int, choices: int, sweep: int, relative: float, absolute: float
) -> bool:
    """Update each node once. Returns whether any moved by more than is allowed."""
    _, value, change, constant, last_term, terms, weight = equations
    measuring, moved, least, most = sweep % 8 == 5, False, np.inf, -np.inf
    for step in range(size):
        index = size - 1 - step if sweep == 1 else step
        best = -np.inf
        for row in range(index * choices, (index + 1) * choices):
            total = constant[np.uint64(row)]
            for term in range(last_term[np.uint64(row)], last_term[np.uint64(row + 1)]):
                total += weight[np.uint64(term)] * value[np.uint32(terms[np.uint64(term)])]
            best = max(best, total)
        best = best if abs(best) > _UNDERFLOW else 0.0
        moving = best - value[index]
        if abs(moving) > relative * abs(best) + absolute:
            moved = True
            if measuring:
                least, most = min(least, moving / change[index]), max(most, moving / change[index])
        value[index], change[index] = best, moving
    # When all changes shrink at one rate, their geometric series can be added at once.
    if measuring and moved and least > 0 and most - least < (1 - most) / 4:
        for index in range(size):
            value[index] += change[index] * least / (1 - least)
    return moved


@lean_kernel
def settle(
    product: Product,
    order: Ints,
    bounds: Ints,
    values: Floats,
    equations: Equations,
    relative: float,
    absolute: float,
    component: int,
    sweep: int,
    budget: int,
) -> tuple[int, int]:
    """Gauss-Seidel sweeps, one component at a time, until no value moves by more than allowed.

    Returns the (component, sweep) to resume from once about `budget` nodes have been updated.
    """
    choices = 1 if product.policy.size else product.actions
    while component < len(bounds) - 1 and budget > 0:
        nodes = order[bounds[component] : bounds[component + 1]]
        if sweep == 0:
            for index, node in enumerate(nodes):
                equations.value[index] = values[node]
        # Values flow from better nodes to worse ones. A sweep out and one back rank them.
        if sweep == 0 or sweep == 2 or sweep == 14 or sweep % 256 == 70:
            _sort_best_first(nodes[: len(nodes) if sweep else 0], equations.value)
            _write_equations(product, nodes, bounds[component], values, equations)
            budget -= 4 * len(nodes)
        moved = _sweep(equations, len(nodes), choices, sweep, relative, absolute)
        budget -= len(nodes)
        sweep += 1
        if not moved or len(nodes) == 1 or sweep * (1 - product.discount) > 100:
            for index, node in enumerate(nodes):
                # A value that still shrinks steadily after so many sweeps is on its way to 0.
                value, change = equations.value[index], equations.change[index]
                values[node] = 0.0 if moved and sweep > 1 and change / value < -1e-6 else value
            component, sweep = component + 1, 0
    return component, sweep


@lean_kernel
def fill_action_values(product: Product, values: Floats, q: Floats) -> None:
    for state in range(q.shape[0]):
        for memory in range(q.shape[1]):
            for action in range(product.actions):
                pair = state * product.actions + action
                outcomes = range(product.offsets[pair], product.offsets[pair + 1])
                total = 0.0 if len(outcomes) else product.unknown
                for outcome in outcomes:
                    target, weight, reward = _edge(product, memory, outcome)
                    total += reward + weight * values[target]
                q[state, memory, action] = total


@lean_kernel
def spread_forward(
    product: Product,
    worth: Floats,
    mass: Floats,
    met: Ints,
    count: int,
    queue: Ints,
    enough: float,
    budget: int,
) -> float:
    """A policy's return from the discounted `mass` that lies on the first `count` nodes of `met`.
    Other nodes hold -1. `queue` has room for more than all nodes.

    The masses that can be `worth` most move along the policy's steps, and earn their rewards,
    until what is left is worth `enough` at most. NaN if that takes over `budget` moves.
    """
    earned = 0.0
    while True:
        left = largest = 0.0
        for node in met[:count]:
            left, largest = left + mass[node] * worth[node], max(largest, mass[node] * worth[node])
        if left <= enough:
            return earned
        large, head, tail = largest / 4, 0, 0
        for node in met[:count]:
            queue[tail] = node
            tail += mass[node] * worth[node] >= large
        while head != tail:
            node, head = np.uint32(queue[head]), head + 1 if head + 1 < len(queue) else 0
            moving, mass[node] = mass[node], 0.0
            memory, pair, _ = _open_pairs(product, node)
            for outcome in range(product.offsets[pair], product.offsets[pair + 1]):
                target, weight, reward = _edge(product, memory, outcome)
                earned += moving * reward
                if mass[target] < 0:
                    met[count], mass[target] = target, 0.0
                    count += 1
                was_small = mass[target] * worth[target] < large
                mass[target] += moving * weight
                queue[tail] = target
                tail += was_small & (mass[target] * worth[target] >= large)
                tail = tail if tail < len(queue) else 0
            budget -= 1
            if budget < 0:
                return np.nan


@lean_kernel
def search_breadth_first(
    product: Product, roots: Ints, goal: Bools, work: Ints, odds: Floats, log_probability: Floats
) -> tuple[int, int]:
    """The nearest (node, outcome) whose step is a `goal`, by the likeliest of the shortest ways.
    It is (-1, -1) if there is none.

    `goal` is indexed by [machine state, letter, whether the world ends]. `work` is four rows of -1.
    In the first two, each node found gets its parent, and the outcome taken there.
    """
    parent, via, depth, queue = work[0], work[1], work[2], work[3]
    head = tail = 0
    for root in roots:
        queue[tail], depth[root] = root, 0
        tail += 1
    found, best = (-1, -1), -np.inf
    while head < tail and (found[0] < 0 or depth[queue[head]] == depth[found[0]]):
        node = int(queue[head])
        head += 1
        memory, first, last = _open_pairs(product, node)
        for outcome in range(product.offsets[first], product.offsets[last]):
            target, weight, _ = _edge(product, memory, outcome)
            arrives = goal[memory, product.letter[outcome], 1 if product.ends[outcome] else 0]
            if not arrives and (weight == 0 or 0 <= depth[target] <= depth[node]):
                continue
            likelihood = odds[node] + log_probability[outcome]
            if arrives:
                if likelihood > best:
                    found, best = (node, outcome), likelihood
            elif depth[target] < 0 or likelihood > odds[target]:
                queue[tail] = target
                tail += depth[target] < 0
                parent[target], via[target], odds[target] = node, outcome, likelihood
                depth[target] = depth[node] + 1
    return found
