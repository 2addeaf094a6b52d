"""The reward machine of a formula: pay once it is met, and end once it cannot be."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from rmlang import limits
from rmlang.diagnostics import Span, error
from rmlang.model.alphabet import Alphabet, Letter
from rmlang.model.bdd import Diagrams
from rmlang.model.languages import NEVER, Language
from rmlang.model.machine import Branches, RewardMachine
from rmlang.model.reward import ZERO, Reward
from rmlang.model.rules import tabulate
from rmlang.model.symbolic import Cases, order_of
from rmlang.model.transition_tables import equivalence_classes, leading_to, quotient, successors_of
from rmlang.model.witness import settle

DONE, FAILED = "done", "failed"


def first_acceptance(
    name: str, language: Language, reward: Reward, alphabet: Alphabet, known: bool, span: Span
) -> RewardMachine:
    """`known` says that the world yields no other letters than the alphabet's."""
    letters, columns = alphabet.seen_through(language.labels)
    complete = len(letters) == 2 ** len(language.labels)
    closed = known or complete
    task = _Task(language, reward, letters.letters if closed else None, span)
    what = f"machine `{name}`"
    table = tabulate(_UntilAccepted(language), letters, [FAILED], what=what, span=span)

    live = leading_to(successors_of(table.next), np.array([one == DONE for one in table.states]))
    found = zip(table.states, live.tolist(), strict=True)
    task.live.update((state, alive) for state, alive in found if alive or closed)
    live = np.array([task.can_succeed(state) for state in table.states])
    steps = np.where(live[table.next], table.next, np.int32(table.states.index(FAILED)))

    # While other letters may come, states that these letters do not tell apart must stay apart.
    classes = np.arange(len(steps), dtype=np.int32)
    if closed:
        kinds = [task.is_final(state) and state for state in table.states]
        classes = equivalence_classes(steps, kinds)
    steps, firsts, numbers = quotient(steps, classes)
    states = tuple(table.states[first] for first in firsts)
    names = tuple(map(task.name_of, states))
    for index in np.flatnonzero(live):
        task.names[table.states[index]] = names[numbers[index]]
        if complete:
            task.merged[table.states[index]] = states[numbers[index]]

    steps = np.ascontiguousarray(steps[:, columns])
    final = np.array([task.is_final(state) for state in states])
    prizes = [reward if state == DONE else ZERO for state in states]
    rewards = tuple(
        (ZERO,) * len(row) if ended else tuple(prizes[target] for target in row)
        for row, ended in zip(steps.tolist(), final, strict=True)
    )
    return RewardMachine(name, alphabet, names, final, steps, rewards, task, states, span)


@dataclass(eq=False)
class _UntilAccepted:
    language: Language

    @property
    def start(self) -> Hashable:
        return self.language.start

    def is_final(self, state: Hashable) -> bool:
        return state in (DONE, FAILED)

    def step(self, state: Hashable, letter: Letter) -> tuple[Hashable, Reward]:
        if state in (DONE, FAILED):
            return state, ZERO
        target, accepted = self.language.step(state, letter)
        return DONE if accepted else FAILED if target == NEVER else target, ZERO


@dataclass(eq=False)
class _Task(_UntilAccepted):
    """Follows the language's own states, so that it is right on letters that no table lists."""

    reward: Reward
    letters: tuple[Letter, ...] | None
    """What a continuation can be made of. None is every set of the labels."""
    span: Span
    live: dict[Hashable, bool] = field(default_factory=lambda: {DONE: True, FAILED: False})
    merged: dict[Hashable, Hashable] = field(default_factory=dict)
    names: dict[Hashable, str] = field(default_factory=dict)

    def step(self, state: Hashable, letter: Letter) -> tuple[Hashable, Reward]:
        target, _ = super().step(state, letter)
        if not self.can_succeed(target):
            return FAILED, ZERO
        paid = target == DONE and state != DONE
        return self.merged.get(target, target), self.reward if paid else ZERO

    def name_of(self, state: Hashable) -> str:
        if self.is_final(state):
            return str(state)
        return self.names.setdefault(state, f"q{len(self.names)}")

    @property
    def order(self) -> Sequence[str]:
        return order_of(self.language)

    def branches(self, diagrams: Diagrams) -> Branches[Hashable]:
        cases = Cases(self.language, diagrams)
        return lambda state: (
            (case, *self.step(state, diagrams.plainest(case))) for case in cases(state)
        )

    def can_succeed(self, state: Hashable) -> bool:
        if state not in self.live:
            settle(state, self._successors(), self.live, limits.CONTINUATION_STEPS)
        if state not in self.live:
            raise error(
                "deciding whether this formula can still be met takes more steps than the limit of "
                f"{limits.CONTINUATION_STEPS:,}",
                self.span,
                "mention fewer labels, or use an environment that has a model",
            )
        return self.live[state]

    def _successors(self) -> Callable[[Hashable], Iterator[Hashable]]:
        step, letters = super().step, self.letters
        if letters is not None:
            return lambda state: (step(state, letter)[0] for letter in letters)
        diagrams = Diagrams(self.order, self.span)
        cases = Cases(self.language, diagrams)
        return lambda state: (step(state, diagrams.plainest(case))[0] for case in cases(state))
