"""A step's labels as one cell of a traces file: `key "pick up"`. Quotes are as in a spec."""

import functools
import re
import unicodedata

from rmlang import limits
from rmlang.files.spreadsheet import Unreadable
from rmlang.model.alphabet import NAMING_RULE, Letter, can_name_a_label

_WORD = re.compile(r'"(?P<quoted>[^"\n]+)"(?![^\s,])|[^\s,]+')


@functools.lru_cache(limits.ALPHABET_LETTERS)
def letter_in(cell: str) -> Letter:
    return frozenset(word["quoted"] or _bare(word[0]) for word in _WORD.finditer(cell))


@functools.lru_cache(limits.ALPHABET_LETTERS)
def checked_letter(names: Letter) -> Letter:
    """Names that are already apart need no quotes, but a spec must be able to write them."""
    for name in sorted(names):
        if not can_name_a_label(name):
            raise Unreadable(f"{name!r} cannot name a label", NAMING_RULE)
    return frozenset(_composed(name) if name.isidentifier() else name for name in names)


def cell_of(letter: Letter) -> str:
    """It begins as a name does, or with a quote, so no spreadsheet takes it for a formula."""
    return " ".join(
        name if name.isidentifier() and name == _composed(name) else f'"{name}"'
        for name in sorted(letter)
    )


def _bare(word: str) -> str:
    if not (name := _composed(word)).isidentifier():
        raise Unreadable(
            f"`{name}` cannot name a label",
            "names stand between spaces, and have letters, digits and `_`, with no digit first;"
            ' any other needs quotes of its own, as in `key "pick up"`;'
            " a step without labels has none",
        )
    return name


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
