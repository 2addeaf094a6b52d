"""Witnesses in a world. `model.witness` searches automata; worlds are too large for Python."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rmlang.model.alphabet import Trace
from rmlang.model.arrays import Bools
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.planning import bellman
from rmlang.planning.solver import product_of


@dataclass(frozen=True)
class Path:
    """One way that an episode can go."""

    states: tuple[int, ...]
    """From the start, so there is one more than there are steps."""
    actions: tuple[str, ...]
    trace: Trace


def shortest_path(
    mdp: Mdp, automaton: Payoffs, goal: Bools, goal_at_world_end: Bools | None = None
) -> Path | None:
    """The fewest steps that end in a `goal` at [automaton state, letter], or None.

    `goal_at_world_end` replaces `goal` at the steps where the world ends the episode.
    """
    product = product_of(mdp, automaton)
    goals = np.dstack([goal, goal if goal_at_world_end is None else goal_at_world_end])
    if not goals.any():
        return None
    parent, via, queue = np.full((3, mdp.states * len(automaton)), -1, np.int32)
    node, last = bellman.search_breadth_first(product, mdp.starts, goals, parent, via, queue)
    if node < 0:
        return None
    outcomes = [last]
    while parent[node] != node:
        outcomes.append(via[node])
        node = parent[node]
    outcomes.reverse()
    actions = (mdp.offsets.searchsorted(outcomes, "right") - 1) % len(mdp.actions)
    visible = [letter.intersection(mdp.alphabet.labels) for letter in mdp.alphabet.letters]
    return Path(
        states=(int(node), *mdp.successor[outcomes].tolist()),
        actions=tuple(mdp.actions[action] for action in actions),
        trace=tuple(visible[letter] for letter in mdp.letter[outcomes]),
    )
