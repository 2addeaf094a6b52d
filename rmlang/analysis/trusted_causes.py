"""A task beside its causes, where there is no model and so any set of labels may come."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Any, cast

from rmlang.diagnostics import RmlangError
from rmlang.model.advice import Cause
from rmlang.model.alphabet import EMPTY, Alphabet, Letter
from rmlang.model.bdd import Diagrams
from rmlang.model.languages import Combination, Language
from rmlang.model.machine import BranchingRules, RewardMachine
from rmlang.model.reward import ZERO, Reward
from rmlang.model.symbolic import Cases, merged_order, order_of
from rmlang.model.witness import settle

type Pair = tuple[Hashable, Hashable] | None
"""The states of the task and of the causes. None is the end."""

_EARNING = "<earning>"
_SEARCH_STEPS = 20_000
"""A fraction of a second. An episode goes on where a longer search might have cut it."""


class CutTask:
    """The task, but it ends once no trace that the causes allow earns anything more."""

    def __init__(self, task: RewardMachine, causes: Sequence[Cause]) -> None:
        self.causes, self._name = causes, task.name
        self._task = cast(BranchingRules[Any], task.rules)
        self._allowed = Combination("&", (cast(Language, cause.dfa.rules) for cause in causes))
        self.start: Pair = self._task.start, self._allowed.start
        self._can_earn: dict[Hashable, bool] = {_EARNING: True}
        self._moves: dict[tuple[Pair, Letter], tuple[Pair, Reward, bool]] = {}

    def machine(self, labels: tuple[str, ...]) -> RewardMachine:
        return RewardMachine.from_rules(self._name, self, Alphabet(labels, (EMPTY,)))

    def move(self, state: Pair, letter: Letter) -> tuple[Pair, Reward, bool]:
        """Also says whether the causes allow the step."""
        if state is None:
            return None, ZERO, True
        if (state, letter) not in self._moves:
            own, reward = self._task.step(state[0], letter)
            known, is_allowed = self._allowed.step(state[1], letter)
            goes_on = is_allowed and not self._task.is_final(own) and self._is_open((own, known))
            self._moves[state, letter] = (own, known) if goes_on else None, reward, is_allowed
        return self._moves[state, letter]

    def step(self, state: Pair, letter: Letter, /) -> tuple[Pair, Reward]:
        return self.move(state, letter)[:2]

    def is_final(self, state: Pair, /) -> bool:
        return state is None

    def name_of(self, state: Pair, /) -> str:
        return "ended" if state is None else self._task.name_of(state[0])

    def _is_open(self, start: Hashable) -> bool:
        if start not in self._can_earn:
            with suppress(RmlangError):  # A search that passes a limit settles nothing.
                self._search(start)
        return self._can_earn.setdefault(start, True)

    def _search(self, start: Hashable) -> None:
        diagrams = Diagrams(merged_order([self._task.order, order_of(self._allowed)]))
        branches, cases = self._task.branches(diagrams), Cases(self._allowed, diagrams)

        def successors(pair: Any) -> Iterator[Hashable]:
            for letters, own, reward in branches(pair[0]):
                for case in cases(pair[1], letters):
                    known, is_allowed = self._allowed.step(pair[1], diagrams.plainest(case))
                    if is_allowed and reward.mean:
                        yield _EARNING
                    else:
                        yield (own, known) if is_allowed and not self._task.is_final(own) else pair

        settle(start, successors, self._can_earn, _SEARCH_STEPS)
