"""The Bellman kernels. A node of the product is `machine state * world states + world state`.

The product is never stored: its edges are read off the world's and the machine's tables.
"""

from typing import NamedTuple

import numpy as np

from rmlang.jit import inline, lean_kernel
from rmlang.model.arrays import Bools, Floats, Ints, Offsets

_SETTLED = np.iinfo(np.int32).max


class Product(NamedTuple):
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


@inline
def _open_pairs(product: Product, state: int, memory: int) -> tuple[int, int]:
    first = state * product.actions
    if product.policy.size == 0:
        return first, first + product.actions
    first += product.policy[state, memory]
    return first, first + 1


@inline
def _action_value(
    product: Product, values: Floats, state: int, memory: int, pair: int
) -> tuple[float, float]:
    """The action's value but for what it gets by staying put, and the weight of staying put."""
    first, last = product.offsets[pair], product.offsets[pair + 1]
    value, staying = (product.unknown if first == last else 0.0), 0.0
    for signed in range(first, last):
        # Unsigned indices spare Numba its check for negative ones.
        outcome, row = np.uint64(signed), np.uint64(memory)
        letter, chance = np.uint32(product.letter[outcome]), product.probability[outcome]
        successor, following = product.successor[outcome], product.next[row, letter]
        weight = 0.0 if product.ends[outcome] else product.discount * product.carry[row, letter]
        value += chance * product.reward[row, letter]
        if successor == state and following == memory:
            staying += chance * weight
        else:
            value += chance * weight * values[np.uint32(following), np.uint32(successor)]
    return value, staying


@lean_kernel
def find_components(product: Product, roots: Ints, order: Ints, bounds: Ints, work: Ints) -> int:
    """Tarjan's search from `roots`. Returns the number of strongly connected components.

    Component c is `order[bounds[c]:bounds[c + 1]]`, and leads only to earlier ones.
    `work` is five zeroed rows, with a column for each node.
    """
    states = (len(product.offsets) - 1) // product.actions
    rank, low, waiting, path, progress = work[0], work[1], work[2], work[3], work[4]
    ranked = waiters = placed = components = 0
    for root in roots:
        if rank[root]:
            continue
        depth, path[0] = 0, root
        while depth >= 0:
            node = path[depth]
            memory, state = divmod(node, states)
            first, last = _open_pairs(product, state, memory)
            if rank[node] == 0:
                ranked += 1
                rank[node] = low[depth] = ranked
                progress[depth] = product.offsets[first]
            outcome, stop = progress[depth], product.offsets[last]
            while outcome < stop:
                letter = product.letter[outcome]
                if product.carry[memory, letter] > 0 and not product.ends[outcome]:
                    target = product.next[memory, letter] * states + product.successor[outcome]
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
def _sort_best_first(nodes: Ints, values: Floats) -> None:
    """Shell sort: quick on nearly sorted nodes, and far quicker to compile than NumPy's sort."""
    gap = len(nodes)
    while gap > 1:
        gap = gap * 5 // 13 | 1
        for index in range(gap, len(nodes)):
            node, place = nodes[index], index
            while place >= gap and values[nodes[place - gap]] < values[node]:
                nodes[place] = nodes[place - gap]
                place -= gap
            nodes[place] = node


@lean_kernel
def settle(
    product: Product,
    order: Ints,
    bounds: Ints,
    values: Floats,
    changes: Floats,
    relative: float,
    absolute: float,
    component: int,
    sweep: int,
    budget: int,
) -> tuple[int, int]:
    """Gauss-Seidel sweeps, one component at a time, until no value moves by more than allowed.

    Returns the (component, sweep) to resume from once about `budget` nodes have been updated.
    """
    states, flat = np.uint32(values.shape[1]), values.reshape(values.size)
    most_sweeps = 100 / (1 - product.discount)
    while component < len(bounds) - 1 and budget > 0:
        nodes = order[bounds[component] : bounds[component + 1]]
        # Values flow from better nodes to worse ones. A sweep out and one back rank them.
        if sweep == 2 or sweep == 6 or sweep == 22 or sweep % 128 == 70:
            _sort_best_first(nodes, flat)
        measuring = sweep % 8 == 5
        moved, least, most = False, np.inf, -np.inf
        for index in range(len(nodes)):
            node = np.uint32(nodes[len(nodes) - 1 - index if sweep == 1 else index])
            memory, state = int(node // states), int(node % states)
            first, last = _open_pairs(product, state, memory)
            best = -np.inf
            for pair in range(first, last):
                value, staying = _action_value(product, values, state, memory, pair)
                best = max(best, value / (1 - staying) if staying else value)
            change = best - flat[node]
            if abs(change) > relative * abs(best) + absolute:
                moved = True
                if measuring:
                    least = min(least, change / changes[index])
                    most = max(most, change / changes[index])
            flat[node], changes[index] = best, change
        # When all changes shrink at one rate, their geometric series can be added at once.
        if measuring and moved and least > 0 and most - least < (1 - most) / 4:
            for index in range(len(nodes)):
                flat[nodes[index]] += changes[index] * least / (1 - least)
        budget -= len(nodes)
        sweep += 1
        if not moved or len(nodes) == 1 or sweep > most_sweeps:
            component, sweep = component + 1, 0
    return component, sweep


@lean_kernel
def fill_action_values(product: Product, values: Floats, q: Floats) -> None:
    for state in range(q.shape[0]):
        for memory in range(q.shape[1]):
            for action in range(product.actions):
                pair = state * product.actions + action
                value, staying = _action_value(product, values, state, memory, pair)
                q[state, memory, action] = value + staying * values[memory, state]


@lean_kernel
def search_breadth_first(
    product: Product, roots: Ints, goal: Bools, parent: Ints, via: Ints, queue: Ints
) -> tuple[int, int]:
    """The nearest (node, outcome) whose step is a `goal`; (-1, -1) if there is none.

    `goal` is indexed by [machine state, letter, whether the world ends]. `parent` starts as -1
    throughout. Each node found gets its parent (itself, for a root) and the outcome taken there.
    """
    states = (len(product.offsets) - 1) // product.actions
    head = tail = 0
    for root in roots:
        queue[tail] = parent[root] = root
        tail += 1
    while head < tail:
        node = queue[head]
        head += 1
        memory, state = divmod(node, states)
        first, last = _open_pairs(product, state, memory)
        for outcome in range(product.offsets[first], product.offsets[last]):
            letter, ends = product.letter[outcome], product.ends[outcome]
            if goal[memory, letter, 1 if ends else 0]:
                return node, outcome
            target = product.next[memory, letter] * states + product.successor[outcome]
            if product.carry[memory, letter] > 0 and not ends and parent[target] < 0:
                parent[target], via[target], queue[tail] = node, outcome, target
                tail += 1
    return -1, -1
