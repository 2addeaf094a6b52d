"""Starts for annealing, which lie further from the best rules than its moves reach."""

import itertools
from dataclasses import replace

import numpy as np

from rmlang.machine_inference.guards.choosing import commonest, few_letters
from rmlang.machine_inference.guards.kernels import MOST_RULES, MOST_STATES
from rmlang.machine_inference.guards.rules import Rules
from rmlang.machine_inference.guards.scoring import Scorer
from rmlang.machine_inference.observations import Nodes
from rmlang.machine_inference.search.em import ProbabilisticMachine
from rmlang.machine_inference.tuning import TUNING
from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Ints
from rmlang.model.transition_tables import reachable

_STEPS, _ITERATIONS = 6000, 50
"""A third of a second's worth."""
_BRANCHES = 1500
"""As many as take about a fifth of a second."""
_LEAST_STEPS = 500
_NOISY_KINDS = (-1.5, 1.5)
"""Standardised rewards beyond these count as other outcomes."""


def rounded_by_em(scorer: Scorer, random: np.random.Generator) -> Rules | None:
    """The rounding of a probabilistic machine. Expectation maximisation needs no exact fit, and
    finds trees of subgoals that annealing does not, if the labels are reliable."""
    steps = scorer.steps
    masks = steps.labels & _labels_to_read(scorer, random)
    kept = np.flatnonzero(masks)[:_STEPS]
    if len(kept) < _LEAST_STEPS or len(steps.sensors.letters):
        return None
    distinct, letters = np.unique(masks[kept], return_inverse=True)
    shown = steps.kind[kept] * 3 + np.digitize(steps.value[kept], _NOISY_KINDS)
    _, kinds, counts = np.unique(shown, return_inverse=True, return_counts=True)
    parents = np.arange(len(kept))
    parents[np.diff(steps.offsets.searchsorted(kept, "right"), prepend=0) > 0] = 0
    nodes = Nodes(_rooted(parents), _rooted(letters), *[np.zeros(0)] * 4)  # type: ignore[arg-type]
    machine = ProbabilisticMachine(nodes, _rooted(kinds), len(distinct), random)
    for _ in range(_ITERATIONS):
        machine.improve()
    scorer.scratch.work[0] += _ITERATIONS * TUNING.em_node_work * len(kept)

    table, outcomes = machine.rounded(), machine.likeliest_kinds()
    states = list(reachable(table))
    number = np.zeros(len(table), np.int32)
    number[states] = np.arange(len(states))
    outcomes = np.where(outcomes == counts.argmax(), 0, outcomes + 1)
    # What a rare mix of labels does is mostly chance, and would only add rules.
    sizes = np.bitwise_count(distinct)
    common = np.union1d(commonest(np.bincount(letters)), np.flatnonzero(sizes == 1))
    names = [
        frozenset(name for bit, name in enumerate(scorer.labels) if mask >> bit & 1)
        for mask in distinct[common].tolist()
    ]
    alphabet, cells = Alphabet(scorer.labels, tuple(names)), np.ix_(states, common)
    return Rules.of_table(number[table[cells]], outcomes[cells], alphabet, scorer.labels)


def with_best_branch(scorer: Scorer, random: np.random.Generator) -> Rules | None:
    """The best rules, with the best way of two goals from one state to another. Its first goal
    alone only does harm, and annealing seldom draws all four parts at once."""
    best, read = scorer.best, _labels_to_read(scorer, random)
    bits = [1 << bit for bit in range(len(scorer.labels)) if read >> bit & 1]
    states = range(new := best.states)
    if new >= MOST_STATES or len(best.rows) + 2 > MOST_RULES:
        return None
    ways = list(itertools.product(states, bits, bits, states))
    ways.sort(key=lambda way: (way[0] > 0, random.random()))  # Most ways part at the start.
    branched = (
        replace(
            best,
            rows=np.vstack([[(source, one, 0, new, 0), (new, two, 0, target, 0)], best.rows]),
            states=new + 1,
        )
        for source, one, two, target in ways[:_BRANCHES]
    )
    return scorer.best_of(branched)


def _labels_to_read(scorer: Scorer, random: np.random.Generator) -> int:
    used, bits = scorer.best.used_labels, random.permutation(len(scorer.labels)).tolist()
    read = sum(1 << bit for bit, name in enumerate(scorer.labels) if name in used)
    return few_letters(*np.unique(scorer.steps.labels, return_counts=True), read, bits)


def _rooted(values: np.ndarray) -> Ints:
    return np.append(0, values).astype(np.int32)
