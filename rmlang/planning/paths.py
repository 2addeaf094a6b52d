"""Witnesses in a world. `model.witness` searches automata; worlds are too large for Python."""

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
    lucky_steps: int
    """How many steps have an outcome that is not their likeliest."""

    @property
    def caveats(self) -> tuple[str, ...]:
        luck = f"the likeliest outcome fails to come at {self.lucky_steps:,} of its steps"
        return (f"it takes luck: {luck}",) * bool(self.lucky_steps)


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
    nodes = mdp.states * len(automaton)
    work, log_odds = np.full((4, nodes + 1), -1, np.int32), np.zeros(nodes)
    log_odds[mdp.starts] = np.log(mdp.start_probability)
    node, last = bellman.search_breadth_first(
        product, mdp.starts, goals, work, log_odds, np.log(mdp.probability)
    )
    if node < 0:
        return None
    outcomes, (parent, via) = [last], work[:2]
    while parent[node] >= 0:
        outcomes.append(via[node])
        node = parent[node]
    outcomes.reverse()
    pairs = mdp.offsets.searchsorted(outcomes, "right") - 1
    likeliest = np.maximum.reduceat(np.append(mdp.probability, 0), mdp.offsets[:-1])[pairs]
    visible = [letter.intersection(mdp.alphabet.labels) for letter in mdp.alphabet.letters]
    return Path(
        states=(int(node), *mdp.successor[outcomes].tolist()),
        actions=tuple(mdp.actions[action] for action in pairs % len(mdp.actions)),
        trace=tuple(visible[letter] for letter in mdp.letter[outcomes]),
        lucky_steps=int(np.count_nonzero(mdp.probability[outcomes] < likeliest)),
    )
