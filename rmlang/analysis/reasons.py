"""What the causes settle, in the user's terms."""

from collections.abc import Iterator, Sequence

import numpy as np

from rmlang.analysis.causes import Foresight
from rmlang.model.alphabet import EMPTY, Letter, format_trace
from rmlang.model.witness import shortest

_MOST_REASONS = 10


def reasons(foresight: Foresight) -> list[str]:
    """A sentence for each shortest way to a settled future. One that only adds labels to an
    earlier one is left out."""
    letters, table = foresight.machine.alphabet.letters, foresight.machine.next.tolist()
    told: list[Letter] = []

    def successors(node: tuple[int, Letter]) -> Iterator[tuple[int, tuple[int, Letter]]]:
        state, seen = node
        for number, letter in enumerate(letters):
            labels = (seen | letter) & EMPTY.union(*told)
            if foresight.allowed[state][number] and not any(old <= labels for old in told):
                yield number, (table[state][number], labels)

    def is_settled(node: tuple[int, Letter]) -> bool:
        return not np.isnan(foresight.settled[node[0]])

    sentences: list[str] = []
    while len(told) < _MOST_REASONS and (word := shortest([(0, EMPTY)], successors, is_settled)):
        told.append(EMPTY.union(*(letters[number] for number in word)))
        value = float(foresight.settled[_after(foresight, 0, word) or 0])
        earns = f"will earn exactly {value:.6g} more" if value else "can earn nothing"
        sentences.append(f"{_when(foresight, word, value)}, `{foresight.machine.name}` {earns}")
    return sentences


def _when(foresight: Foresight, word: Sequence[int], value: float) -> str:
    alphabet = foresight.machine.alphabet
    steps = [letter.intersection(alphabet.labels) for letter in alphabet.trace(word)]
    waited = next((count for count, step in enumerate(reversed(steps)) if step), None)
    if waited is None:
        return f"after {len(steps)} step{'s' * (len(steps) > 1)} without labels at the start"
    text = f"`{format_trace(steps[: len(steps) - waited])}`"
    text += f" and {waited} more step{'s' * (waited > 1)}" * bool(waited)

    def holds_without(labels: Sequence[str]) -> bool:
        return _always_settles(foresight, word, value, frozenset(labels))

    if holds_without([]):
        return f"after {text}"
    if each := [f"`{label}`" for label in alphabet.labels if holds_without([label])]:
        return f"after {text} without {', or without '.join(each)}"
    needed = list(alphabet.labels)
    if not holds_without(needed):
        return f"after starting with {text}"
    for label in alphabet.labels:
        if holds_without(fewer := [other for other in needed if other != label]):
            needed = fewer
    return f"after {text} with none of {', '.join(f'`{label}`' for label in needed)}"


def _always_settles(
    foresight: Foresight, word: Sequence[int], value: float, absent: Letter
) -> bool:
    """Whether the word settles that value after any past in which these labels never held."""
    numbers = [
        n for n, letter in enumerate(foresight.machine.alphabet.letters) if not letter & absent
    ]

    def successors(state: int) -> Iterator[tuple[int, int]]:
        for number in numbers:
            target = _after(foresight, state, [number])
            if target is not None and np.isnan(foresight.settled[target]):
                yield number, target

    def escapes(state: int) -> bool:
        target = _after(foresight, state, word)
        return target is not None and foresight.settled[target] != value

    return shortest([0], successors, escapes) is None


def _after(foresight: Foresight, state: int, word: Sequence[int]) -> int | None:
    """None where the word cannot come, or ends the task."""
    for number in word:
        if not foresight.allowed[state][number] or foresight.machine.ends[state, number]:
            return None
        state = int(foresight.machine.next[state, number])
    return state
