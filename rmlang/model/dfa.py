"""Complete deterministic finite automata over letters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from rmlang.model.alphabet import Alphabet
from rmlang.model.arrays import Bools, Ints
from rmlang.model.rules import Rules


@dataclass(frozen=True, eq=False)
class Dfa:
    """A language of non-empty traces, as a table over an alphabet. State 0 is the start."""

    alphabet: Alphabet
    next: Ints
    """Indexed by [state, letter]."""
    accepting: Bools
    rules: Rules[Any, bool] | None = None
    """What the table was made from. A step's output says whether the trace is now accepted."""
