"""The compiled loops that rest on `clash`: growing a tree, judging a table, and annealing it.
They call each other, so Numba's cache needs them in one file.

A *table* holds the next state for each *cell*, which is a state and a letter. It has no outputs:
a table fits when no two observations that fall into one cell clash.
"""

import math
from collections.abc import Callable, Mapping
from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from rmlang.jit import inline, lean_kernel
from rmlang.machine_inference.observations import (
    END,
    ENDED,
    NEGATIVE,
    POSITIVE,
    STAYS,
    WENT_ON,
    Constraints,
    Nodes,
)
from rmlang.model.arrays import Bools, Floats, Ints, Offsets

KINDS = 16
"""How many kinds of observation the search tells apart for each letter."""
STATE_RANK = 1e6
"""What a state adds to a table's rank, so that no saving in edges outweighs one."""
_SLACK = 1e-9
"""Rewards that differ by this share of their size differ only by rounding."""


def allowed_means(low: Any, high: Any, noise: float) -> tuple[Any, Any]:
    """The least and the greatest mean that rewards from `low` to `high` can have, if the noise is
    centred on the mean. Rewards clash when they allow none. Takes numbers or arrays."""
    return (
        high - (noise + _SLACK * (noise + abs(high))) / 2,
        low + (noise + _SLACK * (noise + abs(low))) / 2,
    )


def _clash_by(means: Callable[[Any, Any, float], tuple[Any, Any]]) -> Callable[..., Any]:
    """Compiled code can call only compiled code, so `clash` is made once for each."""

    def clash(low: Any, high: Any, flags: Any, noise: float) -> Any:
        """Whether no single transition can have shown all this. Takes numbers or arrays."""
        least, most = means(low, high, noise)
        return (least > most) | (flags & (WENT_ON | ENDED) == WENT_ON | ENDED)

    return clash


def signs(low: Any, high: Any, noise: float) -> Any:
    """The sign that the mean behind these rewards must have, however skewed the noise is."""
    margin = noise * (1 + _SLACK)
    return POSITIVE * (high > margin) + NEGATIVE * (low < -margin)


clash = _clash_by(allowed_means)
_clash, _signs = inline(_clash_by(inline(allowed_means))), inline(signs)


@lean_kernel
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


@lean_kernel
def forbid(
    table: Ints, size: int, flags: Ints, constraints: Constraints, forbidden: Ints, work: Ints
) -> None:
    """Note the signs that advice forbids in each cell, by walking its product with the table."""
    starts, moves, against = constraints
    width, others = table.shape[1], len(moves)
    reached, queue = work[0], work[1]
    for cell in range(size * width):
        forbidden[cell] = 0
    for index in range(len(starts)):
        queue[index], reached[starts[index]] = starts[index], 1
    head, tail = 0, len(starts)
    while head < tail:
        state, other = queue[head] // others, queue[head] % others
        head += 1
        for letter in range(width):
            forbidden[state * width + letter] |= against[other, letter]
            if table[state, letter] != END and not flags[state * width + letter] & ENDED:
                pair = table[state, letter] * others + moves[other, letter]
                if not reached[pair]:
                    queue[tail], reached[pair] = pair, 1
                    tail += 1
    for index in range(tail):
        reached[queue[index]] = 0


class Scratch(NamedTuple):
    """Room for judging a table: the first by node, the others by cell."""

    after: Ints
    """The first cell of the state that the node reaches."""
    jump: Ints
    low: Floats
    high: Floats
    flags: Ints
    forbidden: Ints
    totals: Ints
    counts: Ints
    """Indexed by cell * KINDS + kind."""
    work: Ints


class Kinds(NamedTuple):
    """Most steps show what their letter usually does, and need only be counted."""

    usual: Ints
    """For each letter, a node that shows its usual observation."""
    unusual: Ints
    """The nodes that show anything else."""
    kind: Ints
    """For each node: 0 if it is like the usual one, or else a number below KINDS."""


@inline
def _note(scratch: Scratch, cell: int, nodes: Nodes, node: int) -> None:
    scratch.low[cell] = min(scratch.low[cell], nodes.low[node])
    scratch.high[cell] = max(scratch.high[cell], nodes.high[node])
    scratch.flags[cell] |= nodes.flags[node]


@inline
def _run(table: Ints, size: int, nodes: Nodes, scratch: Scratch) -> None:
    """Find the state after each node of a tree, and count the nodes in each cell."""
    parent, letter, after, jump, totals = (
        nodes.parent,
        nodes.letter,
        scratch.after,
        scratch.jump,
        scratch.totals,
    )
    width = table.shape[1]
    for state in range(size):
        for one in range(width):
            cell, target = state * width + one, table[state, one]
            jump[cell] = width * (state if target == END else target)
            scratch.low[cell], scratch.high[cell], totals[cell] = math.inf, -math.inf, 0
            scratch.flags[cell] = ENDED if target == END else 0
    # Unsigned indices spare Numba's test for negative ones, in the loop where the time goes.
    for node in range(np.uint64(1), np.uint64(len(parent))):
        at = np.uint32(after[np.uint32(parent[node])] + letter[node])
        after[node] = jump[at]
        totals[at] += 1


@inline
def _moves_when_idle(flags: int, moves: bool) -> bool:
    return moves and flags & (STAYS | ENDED) == STAYS


@lean_kernel
def witnesses(
    table: Ints, nodes: Nodes, constraints: Constraints, noise: float, scratch: Scratch, found: Ints
) -> None:
    """For each cell that does not fit, the two shallowest nodes that show it, or 0."""
    parent, letter, lows, highs, seen, depth = nodes
    after, jump, low, high, flags, forbidden, _, _, work = scratch
    _run(table, len(table), nodes, scratch)
    for node in range(1, len(parent)):
        _note(scratch, after[parent[node]] + letter[node], nodes, node)
    forbid(table, len(table), flags, constraints, forbidden, work)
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
                or _signs(lows[node], highs[node], noise) & forbidden[cell]
                or (
                    seen[node] & STAYS
                    and _moves_when_idle(flags[cell], jump[cell] != after[parent[node]])
                )
            ):
                found[cell, side] = node


class Objective(NamedTuple):
    """What one run of annealing aims at. `Tuning` explains the prices, which are in edges."""

    most_states: int
    weight: float
    knee: float
    entropy_price: float
    reset_price: float
    least_clash_misfit: float
    advice_misfit: float
    idle_misfit: float
    temperature: float
    bar: float
    """The rank to beat."""


@inline
def _misfit(
    table: Ints,
    size: int,
    nodes: Nodes,
    kinds: Kinds,
    constraints: Constraints,
    noise: float,
    objective: Objective,
    scratch: Scratch,
) -> float:
    """How mixed the cells are that do not fit. It is 0 only if all do.

    Square roots, unlike entropy, reward every step that is parted from one rare observation.
    """
    after, jump, low, high, flags, forbidden, totals, counts, work = scratch
    width = table.shape[1]
    _run(table, size, nodes, scratch)
    for index in range(size * width * KINDS):
        counts[index] = 0
    for node in kinds.unusual:
        cell = after[nodes.parent[node]] + nodes.letter[node]
        _note(scratch, cell, nodes, node)
        counts[cell * KINDS + kinds.kind[node]] += 1
        totals[cell] -= 1
    for state in range(size):
        for letter in range(width):
            if totals[state * width + letter]:
                _note(scratch, state * width + letter, nodes, kinds.usual[letter])
                counts[(state * width + letter) * KINDS] += totals[state * width + letter]
    forbid(table, size, flags, constraints, forbidden, work)
    misfit = 0.0
    for state in range(size):
        for cell in range(state * width, (state + 1) * width):
            if _clash(low[cell], high[cell], flags[cell], noise):
                roots = total = 0.0
                for count in counts[cell * KINDS : (cell + 1) * KINDS]:
                    if count:
                        roots += math.sqrt(count)
                        total += count
                misfit += max(roots * roots - total, objective.least_clash_misfit)
            if forbidden[cell] and forbidden[cell] & _signs(low[cell], high[cell], noise):
                misfit += objective.advice_misfit
            if _moves_when_idle(flags[cell], jump[cell] != state * width):
                misfit += objective.idle_misfit
    return misfit


@inline
def _entropy(counts: Ints, cells: int) -> float:
    entropy = 0.0
    for cell in range(cells):
        total = 0
        for count in counts[cell * KINDS : (cell + 1) * KINDS]:
            if count:
                entropy -= count * math.log(count)
                total += count
        if total:
            entropy += total * math.log(total)
    return entropy


@inline
def _edges(table: Ints, size: int, free: Ints, reset_price: float, votes: Ints) -> float:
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
        price += min(edges, reset_price + size - most)
    return price


@inline
def _draw(random: Offsets, below: int) -> int:
    random[0] = random[0] * 6364136223846793005 + 1442695040888963407
    return int(((random[0] >> 33) & 0x7FFFFFFF) * below >> 31)


@inline
def _copy_row(table: Ints, source: int, to: int) -> None:
    for letter in range(table.shape[1]):
        table[to, letter] = to if table[source, letter] == source else table[source, letter]


class Move(IntEnum):
    """The changes that annealing tries. An *edge* is a cell that leads to another state."""

    REDIRECT_CELL = auto()
    DROP_EDGE = auto()
    REDIRECT_EDGE = auto()
    SWAP_LETTERS = auto()
    RESET_OR_IGNORE_LETTER = auto()
    """A letter leads to one state from everywhere, or does nothing."""
    MOVE_START_OR_DROP_LOOPS = auto()
    """The start is another state; or, three times as often, a state lasts only one step."""
    MERGE_INTO_ANY = auto()
    MERGE_INTO_SUCCESSOR = auto()
    ABSORB_SUCCESSOR = auto()
    INSERT_GOAL = auto()
    """One more letter is needed before a state's edges apply. From here on, moves add a state."""
    INSERT_GOAL_KEEPING_RESETS = auto()
    """The same, but edges to earlier states apply at once."""
    COPY_TARGET = auto()
    """A cell leads to a copy of its target."""
    COPY_AND_CHANGE_TARGET = auto()
    ALLOW_OTHER_ORDER = auto()
    """Two letters may also come in the other order."""


class Moves(NamedTuple):
    """Moves to draw from, each as often as its odds say."""

    all: Ints
    same_size: Ints
    """Those that add no state."""

    @classmethod
    def of(cls, odds: Mapping[Move, int]) -> Moves:
        moves = np.repeat(list(odds), list(odds.values())).astype(np.int32)
        return cls(moves, moves[moves < Move.INSERT_GOAL])


@inline
def _replace_state(table: Ints, size: int, free: Ints, drop: int, keep: int, edges: bool) -> int:
    """One state takes another's place, and perhaps its edges. Returns the start."""
    for letter in free:
        for row in range(size):
            if table[row, letter] == drop:
                table[row, letter] = keep
        if edges and table[keep, letter] == keep:
            table[keep, letter] = table[drop, letter]
    return keep if drop == 0 else 0


@inline
def _mutate(table: Ints, size: int, moves: Ints, free: Ints, random: Offsets) -> int:
    """Change a table at random, perhaps using row `size` for a new state. Returns the start."""
    state, other, new = _draw(random, size), _draw(random, size), size
    letter, second = free[_draw(random, len(free))], free[_draw(random, len(free))]
    move = moves[_draw(random, len(moves))]
    # Half of the moves are about an edge, since most cells of a task are self-loops.
    edge = letter
    for _ in range(len(free)):
        if table[state, edge] != state and table[state, edge] != END:
            break
        edge = free[_draw(random, len(free))]
    successor = state if table[state, edge] == END else table[state, edge]
    if move == Move.REDIRECT_CELL:
        table[state, letter] = other
    elif move == Move.DROP_EDGE:
        table[state, edge] = state
    elif move == Move.REDIRECT_EDGE:
        table[state, edge] = other
    elif move == Move.SWAP_LETTERS:
        table[state, edge], table[state, letter] = table[state, letter], table[state, edge]
    elif move == Move.RESET_OR_IGNORE_LETTER:
        ignore = _draw(random, 2)
        for row in range(size):
            table[row, letter] = row if ignore else other
    elif move == Move.MOVE_START_OR_DROP_LOOPS:
        if _draw(random, 4) == 0:
            return other
        for one in free:
            if table[state, one] == state:
                table[state, one] = other
    elif move == Move.MERGE_INTO_ANY:
        return _replace_state(table, size, free, state, other, _draw(random, 2) == 1)
    elif move == Move.MERGE_INTO_SUCCESSOR:
        return _replace_state(table, size, free, state, successor, _draw(random, 2) == 1)
    elif move == Move.ABSORB_SUCCESSOR:
        return _replace_state(table, size, free, successor, state, True)
    elif move in (Move.INSERT_GOAL, Move.INSERT_GOAL_KEEPING_RESETS):
        _copy_row(table, state, new)
        for one in free:
            if table[state, one] > state or move == Move.INSERT_GOAL:
                table[state, one] = state
        table[state, letter] = new
    elif move in (Move.COPY_TARGET, Move.COPY_AND_CHANGE_TARGET):
        _copy_row(table, state if table[state, letter] == END else table[state, letter], new)
        table[state, letter] = new
        if move == Move.COPY_AND_CHANGE_TARGET:
            table[new, second] = other
    elif move == Move.ALLOW_OTHER_ORDER:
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


@lean_kernel
def anneal(
    tables: Ints,
    size: int,
    nodes: Nodes,
    kinds: Kinds,
    constraints: Constraints,
    free: Ints,
    noise: float,
    objective: Objective,
    moves: Moves,
    count: int,
    random: Offsets,
    scratch: Scratch,
) -> tuple[int, int, int, float, float]:
    """Make up to `count` moves on the `free` letters of `tables[0]`, until it beats the bar.

    Returns its size, the moves made, how many of them were judged, its misfit and its rank.
    """
    table, draft, trial = tables[0], tables[1], tables[2]
    order, number = scratch.work[2], scratch.work[3]
    cost = misfit = rank = math.inf
    judged = 0
    for move in range(count + 1):
        for state in range(size):
            for letter in range(table.shape[1]):
                draft[state, letter] = table[state, letter]
        choices = moves.all if size < objective.most_states else moves.same_size
        start = _mutate(draft, size, choices, free, random) if move else 0
        states = _renumber(draft, size + 1, start, trial, order, number)
        price = _edges(trial, states, free, objective.reset_price, order)
        limit = cost - objective.temperature * math.log((_draw(random, 1 << 30) + 1) / (1 << 30))
        if price + states > limit:
            continue
        same = move > 0 and states == size
        for state in range(size):
            for letter in range(table.shape[1]):
                same &= trial[state, letter] == table[state, letter]
        if same:
            continue
        wrong = _misfit(trial, states, nodes, kinds, constraints, noise, objective, scratch)
        judged += 1
        if objective.entropy_price:
            price += objective.entropy_price * _entropy(scratch.counts, states * table.shape[1])
        total = price + states + objective.weight * math.log(1 + wrong / objective.knee)
        wins = wrong == 0 and states * STATE_RANK + price < objective.bar
        if wins or total <= limit:
            size, misfit, rank = states, wrong, states * STATE_RANK + price
            cost = total
            for state in range(size):
                for letter in range(table.shape[1]):
                    table[state, letter] = trial[state, letter]
            if wins:
                return size, move, judged, misfit, rank
    return size, count, judged, misfit, rank
