"""What a table must fit, and the part of it that a search or a solver works on."""

from dataclasses import dataclass

import numpy as np

from rmlang.machine_inference import kernels
from rmlang.machine_inference.observations import (
    END,
    ENDED,
    STAYS,
    WENT_ON,
    Cells,
    Constraints,
    Nodes,
)
from rmlang.model.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Problem:
    nodes: Nodes
    constraints: Constraints
    noise: float
    fatal: Bools
    """The letters that have ended an episode, and never let one go on."""
    free: Ints
    """The letters whose targets are to be found. The others are fatal, or self-loops."""

    @classmethod
    def of(cls, nodes: Nodes, constraints: Constraints, noise: float, idle: int | None) -> Problem:
        """`idle` is a letter that is assumed to change nothing."""
        shown = np.zeros((constraints.next.shape[1], 2 * STAYS), np.bool_)
        shown[nodes.letter[1:], nodes.flags[1:]] = True
        flags = np.bitwise_or.reduce(shown * np.arange(2 * STAYS), axis=1)
        fatal = flags & (WENT_ON | ENDED) == ENDED
        # Advice also speaks of letters that no episode has had.
        free = ~fatal if len(constraints.starts) else flags & WENT_ON > 0
        if idle is not None:
            free[idle] = False
        return cls(nodes, constraints, noise, fatal, np.flatnonzero(free).astype(np.int32))

    @property
    def letters(self) -> int:
        return len(self.fatal)

    def blank(self, states: int = 1) -> Ints:
        """The table in which nothing happens but what must."""
        loops = np.arange(states)[:, None]
        return np.where(self.fatal, END, loops).astype(np.int32)

    def adopt(self, table: Ints) -> Ints:
        """A table from an earlier problem, without its guesses at endings."""
        adopted = self.blank(len(table))
        known = self.free[self.free < table.shape[1]]
        adopted[:, known] = np.where(table[:, known] == END, adopted[:, known], table[:, known])
        return adopted

    def witnesses(self, table: Ints) -> Ints:
        """Pairs of nodes that show that the table does not fit, the shallowest first."""
        found = self._judge(table)[1]
        found = found[found[:, 0] > 0]
        return found[np.argsort(self.nodes.depth[found].sum(axis=1), kind="stable")]

    def cells(self, table: Ints) -> Cells:
        scratch = self._judge(table)[0]
        return Cells(scratch.low, scratch.high, scratch.flags)

    def states(self, table: Ints) -> Ints:
        """The state after each node."""
        return self._judge(table)[0].after // self.letters

    def _judge(self, table: Ints) -> tuple[kernels.Scratch, Ints]:
        found = np.zeros((table.size, 2), np.int32)
        scratch = self.scratch(len(self.nodes.parent), len(table))
        kernels.witnesses(table, self.nodes, self.constraints, self.noise, scratch, found)
        return scratch, found

    def scratch(self, nodes: int, states: int) -> kernels.Scratch:
        cells = states * self.letters
        return kernels.Scratch(
            after=np.zeros(nodes, np.int32),
            jump=np.empty(cells, np.int32),
            low=np.empty(cells),
            high=np.empty(cells),
            flags=np.empty(cells, np.int32),
            forbidden=np.empty(cells, np.int32),
            totals=np.empty(cells, np.int32),
            counts=np.empty(cells * kernels.KINDS, np.int32),
            work=np.zeros((4, (states + 1) * (len(self.constraints.next) + 1)), np.int32),
        )
