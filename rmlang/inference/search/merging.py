"""Merges states of a table that the sample does not tell apart."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from rmlang.inference.observations import END, Cells
from rmlang.inference.search.state_graph import Graph, Scratch, merge, representatives
from rmlang.model.arrays import Ints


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
