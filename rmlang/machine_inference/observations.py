"""What steps show about a machine, in the arrays that the kernels read."""

from typing import NamedTuple

from rmlang.model.arrays import Floats, Ints

END = -1
"""In a table, in place of a next state: the episode ends."""

WENT_ON, ENDED, STAYS = 1, 2, 4
"""Flags of an observation. STAYS marks a step that is assumed to change nothing."""
POSITIVE, NEGATIVE = 1, 2


class Nodes(NamedTuple):
    """A prefix tree. Node 0 is the root; any other is a step after its parent, an earlier node."""

    parent: Ints
    letter: Ints
    low: Floats
    high: Floats
    flags: Ints
    depth: Ints


class Cells(NamedTuple):
    """What the steps in each cell showed, indexed by state * letters + letter."""

    low: Floats
    high: Floats
    flags: Ints


class Constraints(NamedTuple):
    """The DFAs of all advice in one table."""

    starts: Ints
    next: Ints
    signs: Ints
    """The signs that a reward may not have, indexed by [state, letter] as `next` is."""
