"""Letters (the set of labels that one step yields), traces, and alphabets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from rmlang.diagnostics import error

type Letter = frozenset[str]
type Trace = tuple[Letter, ...]
type Labels = Iterable[str] | Mapping[str, object] | str | None
"""One step's labels, in any form that a user may give."""

EMPTY: Letter = frozenset()
NAMING_RULE = "a name is not empty, and has no double quote or control character"


@dataclass(frozen=True)
class Alphabet:
    """The letters that can occur, numbered. Tables are indexed by these, never by all subsets."""

    labels: tuple[str, ...]
    letters: tuple[Letter, ...]

    @classmethod
    def of_all_subsets(cls, labels: Sequence[str]) -> Alphabet:
        """Letter number n holds label i when bit i of n is set."""
        letters = [EMPTY]
        for label in labels:
            letters += [letter | {label} for letter in letters]
        return cls(tuple(labels), tuple(letters))

    @cached_property
    def number(self) -> dict[Letter, int]:
        return {letter: number for number, letter in enumerate(self.letters)}

    @cached_property
    def has_every_set(self) -> bool:
        """Whether each set of the labels is a letter, and nothing else is."""
        labels = frozenset(self.labels)
        return len(self) == 2 ** len(labels) and all(one <= labels for one in self.letters)

    def __len__(self) -> int:
        return len(self.letters)

    def extended(self, letters: Iterable[Letter]) -> Alphabet:
        """This alphabet with more letters, and their labels. Existing numbers stay."""
        new = [letter for letter in dict.fromkeys(letters) if letter not in self.number]
        if not new:
            return self
        labels = dict.fromkeys([*self.labels, *(name for one in new for name in sorted(one))])
        return Alphabet(tuple(labels), (*self.letters, *new))

    def seen_through(self, labels: Iterable[str]) -> tuple[Alphabet, list[int]]:
        """The letters that these labels tell apart, and which of those each original one is."""
        labels = tuple(labels)
        kept = frozenset(labels)
        seen = [letter & kept for letter in self.letters]
        distinct = Alphabet(labels, tuple(dict.fromkeys(seen)))
        return distinct, [distinct.number[letter] for letter in seen]

    def trace(self, numbers: Iterable[int]) -> Trace:
        return tuple(self.letters[number] for number in numbers)


def can_name_a_label(name: str) -> bool:
    """Whether a spec could write it, in quotes if need be."""
    return bool(name) and '"' not in name and name.isprintable()


def letter_of(labels: Labels, what: str = "a step holds") -> Letter:
    if labels is None:
        return EMPTY
    if isinstance(labels, str):
        return frozenset([labels]) if labels else EMPTY
    if isinstance(labels, Mapping):
        labels = [name for name, holds in labels.items() if holds]
    if isinstance(labels, Iterable):
        names = list(labels)
        if all(isinstance(name, str) for name in names):
            return frozenset(names)
    raise error(
        f"{what} {labels!r:.80}, not labels",
        help="give a set of names, one name, a dict from names to truth values, or None",
    )


def letters_of(trace: Iterable[Labels]) -> Iterator[Letter]:
    """Text, a set and a dict can be iterated over too, but not by steps."""
    if isinstance(trace, str | Set | Mapping) or not isinstance(trace, Iterable):
        raise error(
            f"expected a list of steps, not {trace!r:.80}",
            help='`["a", None, {"b", "c"}]` is three steps',
        )
    return map(letter_of, trace)


def format_letter(letter: Letter) -> str:
    return "{" + ", ".join(sorted(letter)) + "}"


def format_trace(trace: Iterable[Letter]) -> str:
    """The notation of the command line: `a; ; b, c` is three steps."""
    return "; ".join(", ".join(sorted(letter)) for letter in trace)
