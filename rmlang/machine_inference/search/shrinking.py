"""Improves a table that fits: fewer states, then fewer edges."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from rmlang.machine_inference.observations import END, Cells
from rmlang.machine_inference.search.annealer import Annealer
from rmlang.machine_inference.search.state_graph import Graph, Scratch, merge, representatives
from rmlang.machine_inference.tuning import TUNING
from rmlang.model.arrays import Ints


def shrink(annealer: Annealer, fewest_states: int, patience: int, work: float) -> Ints:
    """Merge states, then anneal again from low prices, until that stops giving better tables."""
    work += annealer.work
    failures = 0
    _merge_states(annealer, fewest_states)
    if annealer.settled:
        return annealer.best_table
    while (before := annealer.best) and failures < patience and annealer.work < work:
        table, size = before.table, len(before.table)
        moves = annealer.sweep(size)
        annealer.finish(annealer.anneal(table, size, TUNING.strict_price, moves), work)
        if annealer.best is before and size > fewest_states:
            longer = moves * (1 + failures // 2)
            for price in TUNING.shrinking_prices[failures % 2 :]:
                table = annealer.finish(annealer.anneal(table, size + 1, price, longer), work)
        failures = failures + 1 if annealer.best is before else 0
        if failures and size <= fewest_states:
            break
    return annealer.best_table


def separate_rewards(annealer: Annealer, work: float) -> Ints:
    """Under noise, part rewards that plainly differ, where that takes no further state."""
    nodes, table = annealer.problem.nodes, annealer.best_table
    paying = np.flatnonzero((nodes.low != 0) | (nodes.high != 0)).astype(np.int32)
    paying = paying[np.argsort(nodes.depth[paying], kind="stable")]
    annealer.paths.include(paying[np.cumsum(nodes.depth[paying]) < TUNING.paying_nodes])
    annealer.paths.include_first(TUNING.ordinary_nodes)
    annealer.entropy_price, annealer.best = TUNING.entropy_price, None
    moves = TUNING.separating_sweeps * annealer.sweep(len(table))
    run = annealer.anneal(table, len(table), TUNING.strict_price, moves)
    annealer.finish(run, annealer.work + work)
    return annealer.best_table


def mergers(table: Ints, cells: Cells, noise: float) -> Iterator[Ints]:
    """Tables that fit the same steps, in which some states can no longer be reached."""
    graph, scratch = _graph(table, cells, noise)
    for one, other in combinations(range(len(table)), 2):
        if merge(graph, one, other, scratch, False):
            merged = Graph._make(column.copy() for column in graph)
            merge(merged, one, other, scratch, True)
            yield _quotient(table, merged)


def states_left(table: Ints, cells: Cells, noise: float) -> int:
    """How many states remain if each pair that can be merged is, in turn."""
    graph, scratch = _graph(table, cells, noise)
    for one, other in combinations(range(len(table)), 2):
        merge(graph, one, other, scratch, True)
    return len(np.unique(representatives(graph)[: len(table)]))


def _merge_states(annealer: Annealer, fewest_states: int) -> None:
    """Annealing cannot merge two states if their successors would have to merge too."""
    problem, before = annealer.problem, None
    while annealer.best is not before and len(table := annealer.best_table) > fewest_states:
        before = annealer.best
        for merged in mergers(table, problem.cells(table), problem.noise):
            annealer.offer(merged)
            if annealer.best is not before:
                break


def _graph(table: Ints, cells: Cells, noise: float) -> tuple[Graph, Scratch]:
    graph = Graph.of_table(table, cells, noise)
    return graph, Scratch.of(len(graph.flags), table.size, work=0)


def _quotient(table: Ints, graph: Graph) -> Ints:
    """The table in which the first of each set of merged states stands for all of them."""
    states, standing = len(table), representatives(graph)
    edges = graph.edges[standing[:states]]
    targets = np.where((edges > 0) & (standing[edges] < states), standing[edges], table)
    _, firsts, groups = np.unique(standing[:states], return_index=True, return_inverse=True)
    return np.where(targets == END, END, firsts[groups][targets]).astype(np.int32)
