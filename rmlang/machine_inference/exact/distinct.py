"""A proof without a solver: nodes that clash with each other need a state each."""

from itertools import combinations

import numpy as np

from rmlang.machine_inference.evidence.problem import Problem
from rmlang.machine_inference.observations import Nodes
from rmlang.machine_inference.search.state_graph import Graph, Scratch, merge, weigh
from rmlang.machine_inference.tuning import TUNING
from rmlang.model.arrays import Ints


def needs_every_state(problem: Problem, table: Ints, budget: float) -> bool:
    """Whether the nodes that most episodes reach each state by all clash, for a table that fits."""
    cells = min(TUNING.distinct_cells, TUNING.distinct_cells_per_unit * budget)
    count = int(cells) // problem.letters + 1
    nodes = Nodes._make(column[:count] for column in problem.nodes)
    count = len(nodes.parent)
    tree = Graph.of_tree(nodes, problem.letters, problem.noise, np.zeros(count))
    weigh(tree, nodes.parent)
    inner = np.flatnonzero(tree.weight > 1)
    inner = inner[np.argsort(-tree.weight[inner], kind="stable")]
    chosen = inner[np.unique(problem.states(table)[inner], return_index=True)[1]].tolist()
    scratch = Scratch.of(count, count, work=0)
    # The lightest are the likeliest to merge.
    chosen.sort(key=lambda node: tree.weight[node])
    return len(chosen) == len(table) and not any(
        merge(tree, other, one, scratch, False) for one, other in combinations(chosen, 2)
    )
