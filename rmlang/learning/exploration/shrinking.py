"""Replaying a counterexample with parts left out."""

from collections.abc import Callable

from rmlang.learning.exploration.words import Word

_ATTEMPTS = 3
"""How often to try a word that the world keeps from being produced."""

type Attempt = Callable[[Word], tuple[bool, Word]]
"""Spends an episode on a word. Gives whether that refuted the hypothesis, and the word it made."""


def shrink(word: Word, attempt: Attempt) -> None:
    """Inference gets a short counterexample, and the near misses that show why each letter is
    needed."""
    size = len(word) - 1
    while size > 0:
        start = 0
        while start < len(word) - 1:
            shorter = word[:start] + word[min(start + size, len(word) - 1) :]
            if (shown := _counterexample_from(shorter, attempt)) is None:
                start += size
            else:
                word = shown
        size = min(size // 2, len(word) - 1) if size != 3 else 1


def _counterexample_from(word: Word, attempt: Attempt) -> Word | None:
    """The word, or an even shorter one, if it refutes the hypothesis at its last letter."""
    for _ in range(_ATTEMPTS):
        refuted, produced = attempt(word)
        if refuted and produced[-1:] == word[-1:]:
            return min(word, produced, key=len)
        remaining = iter(produced)
        if all(letter in remaining for letter in word):
            break
    return None
