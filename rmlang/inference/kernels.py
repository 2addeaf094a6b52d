"""The compiled loops of inference. They call each other, so Numba's cache needs them in one file.

A *table* holds the next state for each *cell*, which is a state and a letter. It has no outputs:
a table fits when no two observations that fall into one cell clash.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rmlang.inference.observations import (
    END,
    ENDED,
    STAYS,
    WENT_ON,
    Bans,
    Cells,
    Nodes,
    clash,
    signs,
)
from rmlang.jit import inline, kernel
from rmlang.model.arrays import Bools, Floats, Ints, Offsets

_clash = inline(clash)
_signs = inline(signs)

KINDS = 16
"""How many kinds of observation the search tells apart for each letter."""
STATE_RANK = 1e6
"""What a state adds to a table's rank, so that no saving in edges outweighs one."""
_BAN_MISFIT = 1.0


@kernel
def grow_tree(
    nodes: Nodes,
    links: Ints,
    cursor: Offsets,
    letters: Ints,
    rewards: Floats,
    flags: Ints,
    first: Bools,
    empty: int,
    gap: int,
    noise: float,
) -> int:
    """Add steps to a prefix tree. Returns the first that clashes with an earlier one, or -1.

    `links` holds each node's first child and next sibling. `cursor` holds the tree's size, the
    current node, and how many steps without labels led to it.
    """
    parent, letter, low, high, seen, depth = nodes
    size, at, run = cursor[0], cursor[1], cursor[2]
    for step in range(len(letters)):
        if first[step]:
            at = run = 0
        run = run + 1 if letters[step] == empty else 0
        node = links[at, 0]
        while node and letter[node] != letters[step]:
            node = links[node, 1]
        if not node:
            node, size = size, size + 1
            links[node, 0], links[node, 1] = 0, links[at, 0]
            links[at, 0] = node
            parent[node], letter[node], depth[node] = at, letters[step], depth[at] + 1
            low[node] = high[node] = rewards[step]
            seen[node] = 0
        low[node], high[node] = min(low[node], rewards[step]), max(high[node], rewards[step])
        seen[node] |= flags[step]
        if _clash(low[node], high[node], seen[node], noise):
            return step
        if run > gap:
            seen[node] |= STAYS
        else:
            at = node
    cursor[0], cursor[1], cursor[2] = size, at, run
    return -1


@kernel
def walk(table: Ints, state: int, letters: Ints, first: Bools, visited: Ints) -> int:
    """Note the cell that each step falls into, and return the state after the last."""
    for step in range(len(letters)):
        if first[step]:
            state = 0
        visited[step] = state * table.shape[1] + letters[step]
        if table[state, letters[step]] != END:
            state = table[state, letters[step]]
    return state


@kernel
def tally(
    cells: Cells, counts: Floats, totals: Floats, visited: Ints, rewards: Floats, flags: Ints
) -> None:
    """Add steps to what their cells have seen."""
    low, high, seen = cells
    for step in range(len(visited)):
        cell = visited[step]
        low[cell], high[cell] = min(low[cell], rewards[step]), max(high[cell], rewards[step])
        seen[cell] |= flags[step]
        counts[cell] += 1
        totals[cell] += rewards[step]


@kernel
def ban(table: Ints, size: int, flags: Ints, bans: Bans, banned: Ints) -> None:
    """Note the signs that advice bans in each cell, from a walk of its product with the table."""
    starts, moves, against = bans
    width, others = table.shape[1], len(moves)
    for cell in range(size * width):
        banned[cell] = 0
    if not others:
        return
    reached = np.zeros(size * others, np.int32)
    queue = np.zeros(size * others, np.int32)
    for index in range(len(starts)):
        queue[index], reached[starts[index]] = starts[index], 1
    head, tail = 0, len(starts)
    while head < tail:
        state, other = queue[head] // others, queue[head] % others
        head += 1
        for letter in range(width):
            banned[state * width + letter] |= against[other, letter]
            if table[state, letter] != END and not flags[state * width + letter] & ENDED:
                pair = table[state, letter] * others + moves[other, letter]
                if not reached[pair]:
                    queue[tail], reached[pair] = pair, 1
                    tail += 1


class Scratch(NamedTuple):
    """Room for judging a table: the first by node, the others by cell."""

    after: Ints
    """The first cell of the state that the node reaches."""
    jump: Ints
    low: Floats
    high: Floats
    flags: Ints
    banned: Ints
    counts: Ints
    """Indexed by cell * KINDS + kind."""


@inline
def _pour(table: Ints, size: int, nodes: Nodes, kinds: Ints, room: Scratch) -> None:
    """Run a table over a tree, and gather the nodes in their cells."""
    parent, letter, lows, highs, seen, _ = nodes
    after, jump, low, high, flags, _, counts = room
    width = table.shape[1]
    for state in range(size):
        for one in range(width):
            cell, target = state * width + one, table[state, one]
            jump[cell] = width * (state if target == END else target)
            low[cell], high[cell] = math.inf, -math.inf
            flags[cell] = ENDED if target == END else 0
    for cell in range(size * width * KINDS):
        counts[cell] = 0
    # Unsigned indices spare Numba's test for negative ones, in the loop where the time goes.
    for node in range(1, len(parent)):
        at = np.uint32(after[np.uint32(parent[node])] + letter[node])
        after[node] = jump[at]
        low[at], high[at] = min(low[at], lows[node]), max(high[at], highs[node])
        flags[at] |= seen[node]
        counts[np.uint32(at * KINDS + kinds[node])] += 1


@inline
def _strays(flags: int, moves: bool) -> bool:
    return moves and flags & (STAYS | ENDED) == STAYS


@kernel
def witnesses(
    table: Ints, nodes: Nodes, kinds: Ints, bans: Bans, noise: float, room: Scratch, found: Ints
) -> None:
    """For each cell that does not fit, the two shallowest nodes that show it, or 0."""
    parent, letter, lows, highs, seen, depth = nodes
    after, jump, low, high, flags, banned, _ = room
    size, width = table.shape
    _pour(table, size, nodes, kinds, room)
    ban(table, size, flags, bans, banned)
    for side in range(2):
        for node in range(1, len(parent)):
            cell = after[parent[node]] + letter[node]
            best, other = found[cell, side], found[cell, 0]
            if (best and depth[best] <= depth[node]) or (side and not other):
                continue
            if side:
                least, most, both = lows[other], highs[other], seen[other]
            else:
                least, most, both = low[cell], high[cell], flags[cell]
            both = (both | seen[node]) if seen[node] & (WENT_ON | ENDED) else 0
            if (
                _clash(lows[node], most, both, noise)
                or _clash(least, highs[node], both, noise)
                or _signs(lows[node], highs[node], noise) & banned[cell]
                or (seen[node] & STAYS and _strays(flags[cell], jump[cell] != after[parent[node]]))
            ):
                found[cell, side] = node


@kernel
def mark_paths(parent: Ints, ends: Ints, marked: Bools) -> None:
    """Mark some nodes and all that lead to them. The root is marked already."""
    for node in ends:
        while not marked[node]:
            marked[node] = True
            node = parent[node]


@inline
def _misfit(
    table: Ints, size: int, bans: Bans, noise: float, room: Scratch, logs: Floats
) -> tuple[float, float]:
    """The entropy of the cells that do not fit, which is 0 only if all do; and that of the rest."""
    _, jump, low, high, flags, banned, counts = room
    width = table.shape[1]
    ban(table, size, flags, bans, banned)
    misfit = blur = 0.0
    for state in range(size):
        for cell in range(state * width, (state + 1) * width):
            if low[cell] > high[cell]:
                continue
            wrong = _clash(low[cell], high[cell], flags[cell], noise)
            entropy, total = 0.0, 0
            if wrong or noise > 0:
                for kind in range(cell * KINDS, (cell + 1) * KINDS):
                    entropy -= logs[counts[kind]]
                    total += counts[kind]
                entropy += logs[total]
            if wrong:
                misfit += max(entropy, 1.0)
            else:
                blur += entropy
            if _signs(low[cell], high[cell], noise) & banned[cell]:
                misfit += _BAN_MISFIT
            if _strays(flags[cell], jump[cell] != state * width):
                misfit += 2.0
    return misfit, blur


@inline
def _edges(table: Ints, size: int, free: Ints, votes: Ints) -> float:
    """The price of a table's edges. A letter that leads everywhere to one state is cheap."""
    price = 0.0
    for letter in free:
        for state in range(size + 1):
            votes[state] = 0
        edges = most = 0
        for state in range(size):
            target = table[state, letter]
            edges += target != state
            votes[target + 1] += 1
            most = max(most, votes[target + 1])
        price += min(edges, 1.5 + size - most)
    return price


@inline
def _draw(random: Offsets, below: int) -> int:
    random[0] = random[0] * 6364136223846793005 + 1442695040888963407
    return int(((random[0] >> 33) & 0x7FFFFFFF) * below >> 31)


@inline
def _copy_row(table: Ints, source: int, to: int) -> None:
    for letter in range(table.shape[1]):
        table[to, letter] = to if table[source, letter] == source else table[source, letter]


@inline
def _mutate(table: Ints, size: int, may_grow: bool, free: Ints, random: Offsets) -> int:
    """Change a table at random, perhaps using row `size` for a new state. Returns the start."""
    state, other, new = _draw(random, size), _draw(random, size), size
    letter, second = free[_draw(random, len(free))], free[_draw(random, len(free))]
    move = _draw(random, 20 if may_grow else 12)
    # Half of the moves are about an edge, since most cells of a task are self-loops.
    edge = letter
    for _ in range(len(free)):
        if table[state, edge] != state and table[state, edge] != END:
            break
        edge = free[_draw(random, len(free))]
    successor = state if table[state, edge] == END else table[state, edge]
    if move < 4:
        table[state, letter] = other
    elif move < 6:
        table[state, edge] = state if move == 4 else other
    elif move == 6:
        table[state, edge], table[state, letter] = table[state, letter], table[state, edge]
    elif move == 7:  # A letter resets the task, or does nothing.
        idle = _draw(random, 2)
        for row in range(size):
            table[row, letter] = row if idle else other
    elif move == 8:  # A state lasts one step.
        for one in free:
            if table[state, one] == state:
                table[state, one] = other
    elif move < 12:  # Another state takes this one's place, and perhaps its edges.
        heir = other if move == 9 else successor
        if move == 11:
            state, heir = heir, state
        inherits = move == 11 or _draw(random, 2)
        for one in free:
            for row in range(size):
                if table[row, one] == state:
                    table[row, one] = heir
            if inherits and table[heir, one] == heir:
                table[heir, one] = table[state, one]
        return heir if state == 0 else 0
    elif move < 16:  # One more letter is needed before the state's edges apply.
        _copy_row(table, state, new)
        for one in free:
            if table[state, one] > state or move == 12:
                table[state, one] = state
        table[state, letter] = new
    elif move < 18:  # An edge leads to a copy of its target.
        _copy_row(table, state if table[state, letter] == END else table[state, letter], new)
        table[state, letter] = new
        if move == 17:
            table[new, second] = other
    else:  # Two letters may also come in the other order.
        for _ in range(len(free)):
            if table[successor, letter] != successor:
                break
            letter = free[_draw(random, len(free))]
        _copy_row(table, state, new)
        table[new, edge] = table[successor, letter]
        table[new, letter] = table[state, letter] = new
    return 0


@inline
def _renumber(table: Ints, rows: int, start: int, into: Ints, order: Ints, number: Ints) -> int:
    """Copy the states that the start reaches, in breadth-first order. Returns how many."""
    for state in range(rows):
        number[state] = -1
    order[0], number[start] = start, 0
    state, size = 0, 1
    while state < size:
        for letter in range(table.shape[1]):
            target = table[order[state], letter]
            if target != END and number[target] < 0:
                order[size], number[target] = target, size
                size += 1
            into[state, letter] = END if target == END else number[target]
        state += 1
    return size


class Climate(NamedTuple):
    """What one stretch of annealing aims at. Prices are in edges."""

    most_states: int
    weight: float
    """The price of a unit of misfit."""
    sharpness: float
    """The price of a unit of entropy in cells that fit."""
    temperature: float
    bar: float
    """The rank to beat."""


@kernel
def anneal(
    tables: Ints,
    size: int,
    nodes: Nodes,
    kinds: Ints,
    bans: Bans,
    free: Ints,
    noise: float,
    climate: Climate,
    moves: int,
    random: Offsets,
    room: Scratch,
    logs: Floats,
) -> tuple[int, int, float, float]:
    """Change the `free` letters of `tables[0]` until it fits and beats the bar, or moves run out.

    Returns its size, the moves made, its misfit and its rank. `logs[n]` is n log n.
    """
    table, draft, trial = tables[0], tables[1], tables[2]
    order, number = np.zeros(len(table) + 1, np.int32), np.zeros(len(table) + 1, np.int32)
    cost = misfit = rank = math.inf
    for move in range(moves + 1):
        for state in range(size):
            for letter in range(table.shape[1]):
                draft[state, letter] = table[state, letter]
        start = _mutate(draft, size, size < climate.most_states, free, random) if move else 0
        states = _renumber(draft, size + 1, start, trial, order, number)
        price = _edges(trial, states, free, order)
        limit = cost - climate.temperature * math.log((_draw(random, 1 << 30) + 1) / (1 << 30))
        if price + states > limit:
            continue
        same = move > 0 and states == size
        for state in range(size):
            for letter in range(table.shape[1]):
                same &= trial[state, letter] == table[state, letter]
        if same:
            continue
        _pour(trial, states, nodes, kinds, room)
        wrong, blur = _misfit(trial, states, bans, noise, room, logs)
        price += climate.sharpness * blur
        wins = wrong == 0 and states * STATE_RANK + price < climate.bar
        if wins or price + states + climate.weight * wrong <= limit:
            size, misfit, rank = states, wrong, states * STATE_RANK + price
            cost = price + states + climate.weight * wrong
            for state in range(size):
                for letter in range(table.shape[1]):
                    table[state, letter] = trial[state, letter]
            if wins:
                return size, move, misfit, rank
    return size, moves, misfit, rank
