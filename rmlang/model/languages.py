"""Rules for languages that are defined on every letter, and their Boolean combinations."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from rmlang import limits
from rmlang.diagnostics import Span, error
from rmlang.model.alphabet import EMPTY, Alphabet, Letter
from rmlang.model.rules import Rules

ALWAYS, NEVER = "<always>", "<never>"
"""States from which every longer trace is accepted, or rejected."""

type Connective = Literal["&", "|", "^"]


class Language(ABC):
    """Rules whose output says whether the trace is now accepted, and that read only `labels`."""

    labels: tuple[str, ...]
    start: Hashable
    text: str | None = None
    """The formula as it was understood, where these rules are a whole formula's."""

    def step(self, state: Hashable, letter: Letter) -> tuple[Hashable, bool]:
        if state in (ALWAYS, NEVER):
            return state, state == ALWAYS
        return self.advance(state, letter)

    def run(self, trace: Iterable[Letter]) -> Iterator[bool]:
        state = self.start
        for letter in trace:
            state, accepted = self.step(state, letter)
            yield accepted

    def accepts(self, trace: Iterable[Letter]) -> bool:
        return [False, *self.run(trace)][-1]

    @abstractmethod
    def advance(self, state: Any, letter: Letter) -> tuple[Hashable, bool]:
        """A step from any state but `ALWAYS` and `NEVER`."""


@dataclass(eq=False)
class Borrowed(Language):
    """Any other rules, as a part of a combination."""

    rules: Rules[Any, bool]
    labels: tuple[str, ...]

    def __post_init__(self) -> None:
        self.start = self.rules.start

    def advance(self, state: Hashable, letter: Letter) -> tuple[Hashable, bool]:
        return self.rules.step(state, letter)


class Complement(Language):
    def __init__(self, part: Language) -> None:
        self.part, self.labels, self.start = part, part.labels, _opposite(part.start)

    def advance(self, state: Hashable, letter: Letter) -> tuple[Hashable, bool]:
        target, accepted = self.part.advance(state, letter)
        return _opposite(target), not accepted


class Combination(Language):
    """Its parts run side by side, until their verdict can no longer change."""

    def __init__(self, connective: Connective, parts: Iterable[Language]) -> None:
        self.connective, self.parts = connective, tuple(parts)
        self.labels = tuple(dict.fromkeys(label for part in self.parts for label in part.labels))
        self.start = tuple(part.start for part in self.parts)

    def advance(self, state: tuple[Hashable, ...], letter: Letter) -> tuple[Hashable, bool]:
        steps = [part.step(own, letter) for part, own in zip(self.parts, state, strict=True)]
        targets, verdicts = zip(*steps, strict=True)
        if self.connective == "^":
            return targets, sum(verdicts) % 2 == 1
        if self.connective == "&":
            decisive, neutral, accepted = NEVER, ALWAYS, all(verdicts)
        else:
            decisive, neutral, accepted = ALWAYS, NEVER, any(verdicts)
        if decisive in targets:
            return decisive, accepted
        return neutral if targets.count(neutral) == len(targets) else targets, accepted


def every_subset(labels: tuple[str, ...], span: Span | None = None) -> Alphabet:
    """The alphabet in which any labels may come together."""
    if 2 ** len(labels) > limits.ALPHABET_LETTERS:
        raise error(
            f"the sets of {len(labels)} labels are more letters than the limit of "
            f"{limits.ALPHABET_LETTERS:,}",
            span,
            "in an environment that has a model, only the label sets that can occur count",
        )
    return Alphabet.of_all_subsets(labels)


def one_at_a_time(labels: tuple[str, ...]) -> Alphabet:
    return Alphabet(labels, (EMPTY, *(frozenset([label]) for label in labels)))


def _opposite(state: Hashable) -> Hashable:
    return NEVER if state == ALWAYS else ALWAYS if state == NEVER else state
