"""The sample as a prefix tree, in which long runs of steps without labels may be cut short."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmlang.machine_inference import kernels
from rmlang.machine_inference.evidence.steps import step_count, steps_from
from rmlang.machine_inference.observations import Nodes
from rmlang.model.alphabet import EMPTY
from rmlang.model.sample import Sample

WHOLE = 1 << 62
ASSUMPTIONS = frozendict(
    {
        0: ("steps without labels change nothing",),
        1: ("several steps without labels in a row act as one",),
        WHOLE: (),
    }
)
"""What a tree assumes, by its gap."""


class PrefixTree:
    """After `gap` steps without labels in a row, further ones are taken to change no state.

    What they pay is still recorded, so a cost on every step does not refute that assumption.
    """

    def __init__(self, gap: int, noise: float) -> None:
        self.gap = gap
        self.noise = noise
        self.clash: int | None = None
        """The step that showed that no machine fits with this gap."""
        self._read = 0
        self._cursor = np.array([1, 0, 0], np.int64)
        self._links = np.zeros((1, 2), np.int32)
        kinds = (np.int32, np.int32, np.float64, np.float64, np.int32, np.int32)
        self._nodes = Nodes._make(np.zeros(1, kind) for kind in kinds)

    @property
    def nodes(self) -> Nodes:
        return Nodes._make(column[: self._cursor[0]] for column in self._nodes)

    def read(self, sample: Sample) -> None:
        """Add the steps that are new since the last call."""
        empty = sample.alphabet.number.get(EMPTY, -1)
        for start, letters, rewards, flags, first in steps_from(sample, self._read):
            if self.clash is not None:
                return
            self._reserve(int(self._cursor[0]) + len(letters))
            step = kernels.grow_tree(
                self._nodes,
                self._links,
                self._cursor,
                letters,
                rewards,
                flags,
                first,
                empty,
                self.gap,
                self.noise,
            )
            if step >= 0:
                self.clash = start + step
        self._read = step_count(sample)

    def _reserve(self, size: int) -> None:
        if size <= len(self._links):
            return
        used = self._cursor[0]
        old: tuple[NDArray[Any], ...] = (self._links, *self._nodes)
        new = [np.empty((2 * size, *column.shape[1:]), column.dtype) for column in old]
        for source, target in zip(old, new, strict=True):
            target[:used] = source[:used]
        self._links, self._nodes = new[0], Nodes._make(new[1:])
