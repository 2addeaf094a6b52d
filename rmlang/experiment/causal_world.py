"""Causes in a world without a model: trusted on request, and checked at every step."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from rmlang.analysis.causes import Foresight
from rmlang.diagnostics import RmlangError, error
from rmlang.model.advice import Cause
from rmlang.model.alphabet import Alphabet, Letter, format_trace
from rmlang.model.machine import RewardMachine
from rmlang.model.sample import End
from rmlang.model.spec import Spec
from rmlang.model.world import SteppedWorld

_MOST_LABELS = 10


def foresee_without_model(spec: Spec, task: RewardMachine, discount: float) -> Foresight:
    """Any set of labels may come, but for those that the machine itself rejects as ambiguous."""
    if len(spec.labels) > _MOST_LABELS:
        raise error(
            f"without a model of the environment, causes work with {_MOST_LABELS} labels at most",
            spec.causes[0].span,
        )
    every = Alphabet.of_all_subsets([*spec.labels])
    letters = tuple(letter for letter in every.letters if _can_read(task, letter))
    return Foresight.of(task.over(Alphabet(every.labels, letters)), spec.causes, discount, True)


def _can_read(task: RewardMachine, letter: Letter) -> bool:
    try:
        task.over(Alphabet(task.alphabet.labels, (letter,)))
    except RmlangError:
        return False
    return True


class CausalWorld:
    """Ends an episode once it can earn nothing more."""

    def __init__(
        self, world: SteppedWorld, causes: Sequence[Cause], foresights: Sequence[Foresight]
    ) -> None:
        self.actions, self.labels = world.actions, world.labels
        self.discount, self.horizon = world.discount, world.horizon
        self._world, self._causes, self._turns = world, causes, itertools.cycle(foresights)

    @property
    def truncated(self) -> bool:
        return self._world.truncated

    def reset(self) -> int:
        self._foresight, self._state = next(self._turns), 0
        self._trace: list[Letter] = []
        return self._world.reset()

    def step(self, action: int) -> tuple[int, Letter, float, End]:
        state, letter, reward, end = self._world.step(action)
        self._trace.append(letter)
        foresight = self._foresight
        number = foresight.machine.alphabet.number[letter]
        if not foresight.allowed[self._state][number]:
            cause = next(cause for cause in self._causes if not cause.dfa.accepts(self._trace))
            raise error(
                f"the cause `{cause.text}` is false: an episode broke it",
                cause.span,
                notes=[f"labels: {format_trace(self._trace)}"],
            )
        self._state = foresight.machine.next[self._state, number]
        if not end and not np.isnan(foresight.settled[self._state]):
            return state, letter, reward, End.MACHINE
        return state, letter, reward, end
