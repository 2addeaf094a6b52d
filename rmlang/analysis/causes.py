"""Causes: whether they are true, and which episodes they show to be already decided."""

import functools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rmlang.diagnostics import Diagnostic
from rmlang.model.advice import Cause
from rmlang.model.alphabet import Letter, format_trace
from rmlang.model.arrays import Floats
from rmlang.model.machine import RewardMachine
from rmlang.model.mdp import Mdp
from rmlang.model.payoffs import Payoffs
from rmlang.model.reward import ZERO, Reward
from rmlang.model.rules import pair_up
from rmlang.planning.paths import shortest_path
from rmlang.planning.solver import best_returns


def false_causes(mdp: Mdp, causes: Sequence[Cause]) -> Iterator[Diagnostic]:
    """An error for each statement that the world can break, with the shortest run that does."""
    for cause in causes:
        dfa = cause.dfa.over(mdp.alphabet)
        watcher = Payoffs(dfa.next, np.zeros(dfa.next.shape), np.ones(dfa.next.shape))
        if path := shortest_path(mdp, watcher, ~dfa.accepting[dfa.next]):
            yield Diagnostic(
                f"the cause `{cause.text}` is false in this environment",
                cause.span,
                notes=(
                    f"{len(path.trace)} steps from {mdp.describe(path.states[0])} break it",
                    f"actions: {'; '.join(path.actions)}",
                    f"labels: {format_trace(path.trace)}",
                    *path.caveats,
                ),
            )


@dataclass(frozen=True, eq=False)
class Foresight:
    """A machine run beside the causes, and the future return of each pair that has only one."""

    machine: RewardMachine
    """Its states are the pairs. A letter that the causes forbid leads where it may."""
    allowed: list[list[bool]]
    settled: Floats
    """NaN where the future is still open, and in final states."""
    discount: float

    @classmethod
    def of(
        cls, task: RewardMachine, causes: Sequence[Cause], discount: float, may_end: bool
    ) -> Foresight:
        """`may_end` says whether the environment can end an episode by itself."""
        alphabet = task.alphabet
        prefixes = functools.reduce(operator.and_, (cause.dfa.over(alphabet) for cause in causes))
        prefixes = prefixes.over(alphabet)
        going = np.broadcast_to(~task.final[:, None], task.next.shape)
        following, states, known = pair_up(task.next, prefixes.next, going, alphabet)
        allowed = prefixes.accepting[prefixes.next[known]]
        final = task.final[states]

        # A forbidden letter stands in for an allowed one, so that it offers no other future.
        letters = np.where(allowed, np.arange(len(alphabet)), allowed.argmax(axis=1)[:, None])
        open_ = (allowed.any(axis=1) & ~final)[:, None]
        futures = Payoffs(
            np.take_along_axis(following, letters, axis=1),
            task.means[states[:, None], letters] * open_,
            np.where(task.ends[states[:, None], letters], 0.0, open_),
        )
        most, least = (best_returns(one, discount, may_end) for one in (futures, -futures))
        one_future = np.isclose(most, -least, rtol=1e-9, atol=0) & ~final
        if may_end:  # It may end on the very step that gets here, and then nothing more is paid.
            one_future &= most == 0
        machine = RewardMachine(
            task.name,
            alphabet,
            tuple(task.states[state] for state in states),
            final,
            following,
            tuple(task.rewards[state] for state in states),
            span=task.span,
        )
        return cls(machine, allowed.tolist(), np.where(one_future, most, np.nan), discount)

    def cut_machine(self) -> RewardMachine:
        """The task, but it pays a settled future at once and ends the episode."""
        return RewardMachine.from_rules(self.machine.name, _Cut(self), self.machine.alphabet)


_ENDED = -1


@dataclass(frozen=True)
class _Cut:
    foresight: Foresight
    start: int = 0

    def step(self, state: int, letter: Letter) -> tuple[int, Reward]:
        machine = self.foresight.machine
        if state == _ENDED:
            return state, ZERO
        number = machine.alphabet.number[letter]
        target, reward = int(machine.next[state, number]), machine.rewards[state][number]
        if not self.foresight.allowed[state][number] or machine.final[target]:
            return _ENDED, reward
        if np.isnan(future := self.foresight.settled[target]):
            return target, reward
        return _ENDED, reward.plus(self.foresight.discount * float(future))

    def is_final(self, state: int) -> bool:
        return state == _ENDED

    def name_of(self, state: int) -> str:
        return "ended" if state == _ENDED else self.foresight.machine.states[state]
