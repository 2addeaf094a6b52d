"""The world as a learner has counted it: how often each action led where."""

import numpy as np

from rmlang.learning.engine.loop import Loop
from rmlang.model.arrays import offsets_of
from rmlang.model.mdp import Mdp


class Counts:
    def __init__(self, loop: Loop, endings_are_sure: bool) -> None:
        """Without `endings_are_sure`, what seemed the world's ending may have been the task's."""
        self._loop, self._endings_are_sure = loop, endings_are_sure
        self._order = np.zeros(0, np.intp)
        """The outcomes, by state and action."""
        loop.count_outcomes()

    def tried(self, at_most: int) -> int:
        """How many steps there have been, if no action counts more often than `at_most`."""
        outcomes = self._loop.outcomes
        return int(np.minimum(np.bincount(outcomes["pair"], outcomes["count"]), at_most).sum())

    def model(self, at_least: int = 1) -> Mdp:
        """An action that was tried fewer times has no outcomes."""
        loop, outcomes = self._loop, self._loop.outcomes
        if len(self._order) < len(outcomes):
            order = np.append(self._order, np.arange(len(self._order), len(outcomes)))
            self._order = order[outcomes["pair"][order].argsort(kind="stable")]
        pairs = loop.states * loop.actions
        tries = np.bincount(outcomes["pair"], outcomes["count"], pairs)
        outcomes = outcomes.take(self._order[tries[outcomes["pair"][self._order]] >= at_least])
        counts, endings = outcomes["count"], outcomes["endings"]
        ends = endings == counts
        if self._endings_are_sure and (mixed := (endings > 0) & ~ends).any():
            # An outcome that ends the episode only at times becomes two.
            copies = np.arange(len(outcomes)).repeat(1 + mixed)
            is_second = np.append(False, copies[1:] == copies[:-1])
            counts = np.where(is_second, endings[copies], (counts - endings * mixed)[copies])
            outcomes, ends = outcomes.take(copies), ends[copies] | is_second
        starts = np.flatnonzero(loop.start_counts)
        return Mdp(
            actions=("",) * loop.actions,
            alphabet=loop.alphabet,
            offsets=offsets_of(outcomes["pair"], pairs),
            successor=outcomes["successor"].copy(),
            probability=counts / tries[outcomes["pair"]],
            letter=outcomes["letter"].copy(),
            ends=ends,
            starts=starts.astype(np.int32),
            start_probability=loop.start_counts[starts] / loop.start_counts.sum(),
            discount=loop.discount,
            horizon=loop.horizon,
        )
